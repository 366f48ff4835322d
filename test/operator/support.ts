import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { ref, until } from '../cluster/support/control-plane.ts';
import type { ControlPlane } from '../cluster/support/control-plane.ts';

export const SYSTEM = 'stowage-system';

export function placement(name: string, spec: object, namespaces = ['default']): any {
  const workloads = { namespaces, selector: { matchLabels: { app: name } } };
  return { apiVersion: 'stowage.dev/v1', kind: 'Placement', metadata: { name }, spec: { workloads, ...spec } };
}

export async function kubectl(plane: ControlPlane, ...args: string[]) {
  const { code, stdout, stderr } = await plane.kubectl(args);
  if (code !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
  return stdout;
}

/** Applies deploy/ as a user does. Tests run the operator themselves, so its Deployment gets no replicas. */
export async function install(plane: ControlPlane) {
  await kubectl(plane, 'apply', '-k', 'deploy');
  await plane.api.patch(ref('apps/v1', 'Deployment', 'stowage-operator', SYSTEM), { spec: { replicas: 0 } });
  await until(() => plane.api.list('stowage.dev/v1', 'Placement'));
}

export const label = (plane: ControlPlane, node: string, labels: object) =>
  plane.api.patch(ref('v1', 'Node', node), { metadata: { labels } });

/** Waits until the operator has judged the Placement's current spec so, and gives its status. */
export function reaches(plane: ControlPlane, name: string, reason: string) {
  const judged = async () => {
    const { metadata, status } = (await plane.api.get(ref('stowage.dev/v1', 'Placement', name)))!;
    return status.observedGeneration === metadata.generation && status.conditions[0].reason === reason && status;
  };
  return until(judged, { what: `Placement ${name} to be ${reason}`, timeoutMs: 120_000 });
}

/** Writes a new self-signed tls.crt and tls.key for 127.0.0.1, and gives the certificate. */
export function issueCertificate(dir: string) {
  const fresh = join(dir, 'fresh');
  mkdirSync(fresh, { recursive: true });
  const request = 'req -x509 -nodes -days 2 -newkey rsa:2048 -subj /CN=stowage -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} -keyout tls.key -out tls.crt`.split(' '), { cwd: fresh, stdio: 'ignore' });
  for (const file of ['tls.key', 'tls.crt']) renameSync(join(fresh, file), join(dir, file));
  return readFileSync(join(dir, 'tls.crt'));
}

export const tlsFlags = (dir: string) => [
  '--webhook-listen=127.0.0.1:0',
  `--tls-cert-file=${join(dir, 'tls.crt')}`,
  `--tls-private-key-file=${join(dir, 'tls.key')}`,
];

/** Starts the built operator under its own service account. `args` is its command line, without the addresses. */
export async function startOperator(plane: ControlPlane, args = ['operator']) {
  const kubeconfig = plane.kubeconfigFor(await plane.tokenFor(SYSTEM, 'stowage-operator'), SYSTEM);
  return spawnOperator(args, { KUBECONFIG: kubeconfig });
}

/** Starts the built operator with only this environment, and waits until it has read the cluster. */
export async function spawnOperator(args: string[], env: NodeJS.ProcessEnv) {
  const child = spawn(process.execPath, [resolve('dist/cli.js'), ...args, '--listen=127.0.0.1:0'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const kill = () => void child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'close').finally(() => process.off('exit', kill));
  const lines = createInterface({ input: child.stderr });
  const raw: string[] = [];
  lines.on('line', (line) => raw.push(line));
  const logs = (message?: string): any[] =>
    raw.map((line) => JSON.parse(line)).filter(({ msg }) => message === undefined || msg === message);
  await until(() => child.exitCode !== null || logs('has read the cluster').length > 0).catch(kill);
  if (child.exitCode !== null || child.killed) throw new Error(`The operator did not start:\n${raw.join('\n')}`);
  const [{ identity, port, webhookPort }] = logs('started');
  const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
  return {
    child,
    lines,
    logs,
    get,
    identity: identity as string,
    webhookPort: webhookPort as number,
    /** The sum of the series that start with this text. */
    async metric(start: string) {
      const series = (await (await get('/metrics')).text()).split('\n').filter((line) => line.startsWith(start));
      return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
    /** Gives the exit code. */
    async stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export type Operator = Awaited<ReturnType<typeof startOperator>>;
