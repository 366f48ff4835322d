import { once } from 'node:events';
import type { Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../input/live/client.ts';
import { accessOf, type ClusterAccess } from '../input/options.ts';
import { InputError } from '../model/errors.ts';
import { Election } from './leader/election.ts';
import { WriteDeadline } from './leader/write-deadline.ts';
import { createLogger } from './log.ts';
import { type FromController, startWorker, type ToController } from './messages.ts';
import { PodWebhook } from './serve/admission.ts';
import { Metrics } from './serve/metrics.ts';
import { type Address, healthServer, type KeyPairFiles, listen, webhookServer } from './serve/servers.ts';

export interface OperatorOptions extends ClusterAccess {
  /** Where the Lease is. The operator watches every namespace. */
  namespace?: string;
  listen?: Address;
  webhookListen: Address;
  tlsCertFile?: string;
  tlsPrivateKeyFile?: string;
  dryRun?: boolean;
  leaseDuration: number;
  checkInterval: number;
  logLevel: string;
}

/** How long a pass may take to end before the Lease is left to expire instead. */
const STOP_MS = 10_000;

function keyPairOf({ tlsCertFile: cert, tlsPrivateKeyFile: key }: OperatorOptions): KeyPairFiles | undefined {
  if (cert !== undefined && key !== undefined) return { cert, key };
  if (cert === key) return undefined;
  throw new InputError('the webhook needs both --tls-cert-file and --tls-private-key-file');
}

function leaseNamespace({ namespace }: OperatorOptions, client: Client): string {
  return namespace ?? client.namespace ?? 'default';
}

/** Keeps the cluster in line with its Placements, until the signal aborts. */
export async function runOperator(options: OperatorOptions, signal: AbortSignal): Promise<void> {
  const { dryRun = false, logLevel } = options;
  const keyPair = keyPairOf(options);
  const client = new Client(options);
  const namespace = leaseNamespace(options, client);
  const [log, metrics, writeDeadline] = [createLogger(logLevel), new Metrics(), new WriteDeadline()];
  const admission = new PodWebhook(namespace, dryRun);
  let synced = false;
  const health = healthServer(metrics, () => synced && !signal.aborted);
  const webhook = keyPair && webhookServer(admission, keyPair, metrics, log);
  const servers: Server[] = webhook ? [health, webhook] : [health];

  const worker = startWorker({
    role: 'controller',
    access: accessOf(options),
    writeDeadline: writeDeadline.memory,
    dryRun,
    checkSeconds: options.checkInterval,
    logLevel,
    webhook: webhook !== undefined,
  });
  const tell = (message: ToController): void => worker.postMessage(message);
  const crashed = new Promise<Error>((resolve) => worker.once('error', resolve));
  const stopped = new Promise<true>((resolve) => {
    worker.on('message', (message: FromController) => {
      if (message.type === 'pools') admission.update(message.documents);
      else if (message.type === 'pass') metrics.passed(message.result, message.seconds);
      else if (message.type === 'check') metrics.checked(message.result);
      else if (message.type === 'listed') metrics.listed(message.resource);
      else if (message.type === 'stopped') resolve(true);
      else {
        synced = true;
        log.info('has read the cluster');
      }
    });
  });
  const onChange = (leading: boolean): void => {
    metrics.leading(leading);
    if (leading) tell('leading');
  };
  const election = new Election({
    client,
    log,
    writeDeadline,
    namespace,
    leaseSeconds: options.leaseDuration,
    onChange,
  });

  try {
    const port = options.listen && (await listen(health, options.listen));
    const webhookPort = webhook && (await listen(webhook, options.webhookListen));
    log.info({ server: client.server, namespace, identity: election.identity, port, webhookPort, dryRun }, 'started');
    const resign = new AbortController();
    // A dry run takes no Lease, so that it can run beside the real operator.
    const campaign = dryRun ? undefined : election.run(resign.signal);
    const failure = await Promise.race([crashed, signal.aborted || once(signal, 'abort')]);
    resign.abort();
    await campaign;
    if (failure instanceof Error) throw failure;
    tell('stop');
    if (await Promise.race([stopped, sleep(STOP_MS, false, { ref: false })])) await election.release();
    log.info('stopped');
  } finally {
    for (const server of servers) server.close().closeAllConnections();
    client.close();
    await worker.terminate();
  }
}
