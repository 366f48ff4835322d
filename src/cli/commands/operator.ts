import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import type { OperatorOptions } from '../../operator/operator.ts';
import type { Address } from '../../operator/serve/servers.ts';
import { wholeNumber, withExamples, withKubeconfig } from '../flags.ts';

function address(text: string): Address {
  const [, bracketed, plain, port] = /^(?:(?:\[(.+)\]|([^:]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) {
    throw new InvalidArgumentError('It must be HOST:PORT, or :PORT for every interface.');
  }
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

function seconds(least: number): (text: string) => number {
  return (text) => {
    const value = wholeNumber(text);
    if (value < least || value > 86_400) throw new InvalidArgumentError(`It must be from ${least} to 86400.`);
    return value;
  };
}

function namespaceName(text: string): string {
  if (!/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(text)) throw new InvalidArgumentError('It is not a valid name.');
  return text;
}

export function defineOperator(program: Command): void {
  const command = program
    .command('operator')
    .description('apply each Placement to the current cluster, and keep it applied')
    .option(
      '-n, --namespace <name>',
      "the namespace of its Lease (default: the context's); it watches all namespaces",
      namespaceName,
    )
    .option('--listen <host:port>', 'serve /healthz, /readyz and /metrics here', address)
    .option('--dry-run', 'log what it would change, and write nothing')
    .option('--tls-cert-file <file>', 'turn the webhook on, with this certificate')
    .option('--tls-private-key-file <file>', "the certificate's key")
    .addOption(
      new Option('--webhook-listen <host:port>', 'serve the webhook here')
        .argParser(address)
        .default({ port: 9443 }, ':9443'),
    )
    .option('--lease-duration <seconds>', 'how long a standby waits for the leader to renew the Lease', seconds(3), 15)
    .option(
      '--check-interval <seconds>',
      'the time between the checks that feed the metrics; 0 turns them off',
      seconds(0),
      300,
    )
    .addOption(
      new Option('--log-level <level>', 'the lowest level that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    );
  withExamples(withKubeconfig(command), [
    'stowage operator --dry-run',
    'stowage operator --namespace stowage-system --listen :8080',
  ]).action(async (options: OperatorOptions) => {
    const stop = new AbortController();
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
    await (await import('../../operator/operator.ts')).runOperator(options, stop.signal);
  });
}
