/**
 * A real Kubernetes control plane on 127.0.0.1, without containers, for tests and benchmarks.
 *
 *     const plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
 *     await plane.api.create(readyNode('w1'));
 *     await plane.kubectl(['apply', '-f', '-'], manifest);
 *     await until(async () => (await plane.api.list('v1', 'Pod')).length === 3);
 *     await plane.stop();
 */
import { execFile } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Api } from './api.ts';
import { binary } from './binaries.ts';
import { startControllers, startEtcd, startScheduler } from './components.ts';
import type { ControllerOptions, SchedulerOptions } from './components.ts';
import { Daemon, freePort, retryingTakenPorts } from './daemon.ts';
import { Kubelet } from './kubelet.ts';
import type { KubeletOptions } from './kubelet.ts';

export { Api, ApiError, type KubeObject, ref } from './api.ts';
export { binary } from './binaries.ts';
export { WORKLOAD_CONTROLLERS } from './components.ts';
export { freePort } from './daemon.ts';
export { readyNode } from './kubelet.ts';
export { until } from './until.ts';

/** etcd and the API server always run. Each other part runs if its options are given; `{}` takes the defaults. */
export interface ControlPlaneOptions {
  readonly apiServerFlags?: readonly string[];
  readonly scheduler?: SchedulerOptions;
  readonly controllers?: ControllerOptions;
  readonly kubelet?: KubeletOptions;
}

export interface CommandResult {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const plane = new ControlPlane(options);
  try {
    await plane.start();
    return plane;
  } catch (error) {
    await plane.stop();
    throw error;
  }
}

export class ControlPlane {
  /** Holds the data and each program's log, until `stop`. */
  readonly dir = mkdtempSync(join(tmpdir(), 'stowage-plane-'));
  readonly caFile = join(this.dir, 'certs', 'apiserver.crt');
  /** The administrator's bearer token. */
  readonly token = randomUUID();
  /** https://127.0.0.1:PORT */
  url!: string;
  etcdUrl!: string;
  /** The path of the administrator's kubeconfig. */
  kubeconfig!: string;
  /** The administrator's client. */
  api!: Api;
  scheduler?: Daemon;
  controllers?: Daemon;
  kubelet?: Kubelet;
  private etcd?: Daemon;
  private apiServer?: Daemon;
  private readonly options: ControlPlaneOptions;

  constructor(options: ControlPlaneOptions) {
    this.options = options;
  }

  async start(): Promise<void> {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    writeFileSync(join(this.dir, 'sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    writeFileSync(join(this.dir, 'tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    ({ daemon: this.etcd, url: this.etcdUrl } = await startEtcd(this.dir));
    await retryingTakenPorts(async () => {
      this.url = `https://127.0.0.1:${await freePort()}`;
      await this.startApiServer();
    });
    this.api = new Api(this.url, this.caFile, this.token);
    this.kubeconfig = this.kubeconfigFor(this.token);
    const { scheduler, controllers, kubelet } = this.options;
    if (scheduler) await this.startScheduler(scheduler);
    if (controllers) this.controllers = await startControllers(this.dir, this.kubeconfig, controllers);
    if (kubelet) this.kubelet = new Kubelet(this.api, kubelet);
  }

  /** Starts the scheduler later than the rest, or afresh: for example once all pods exist, to time it. */
  async startScheduler(options: SchedulerOptions = {}): Promise<void> {
    await this.scheduler?.stop();
    this.scheduler = await startScheduler(this.dir, this.kubeconfig, options);
  }

  /** Kills the API server, awaits `whileDown`, and brings it back on the same port with the same data. */
  async restartApiServer(whileDown?: () => Promise<unknown>): Promise<void> {
    await this.apiServer?.stop();
    await whileDown?.();
    await retryingTakenPorts(() => this.startApiServer());
  }

  /** Runs kubectl as the administrator. It does not throw: look at `code`. */
  kubectl(args: readonly string[], stdin = ''): Promise<CommandResult> {
    const env = { ...process.env, KUBECONFIG: this.kubeconfig, KUBECACHEDIR: join(this.dir, 'kubectl') };
    return new Promise((resolve) => {
      const child = execFile(binary('kubectl'), args, { env, maxBuffer: 2 ** 30 }, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode ?? -1, stdout, stderr }),
      );
      // kubectl may exit without reading its input.
      child.stdin?.on('error', () => undefined).end(stdin);
    });
  }

  /** A token of an existing ServiceAccount, which RBAC confines. */
  async tokenFor(namespace: string, serviceAccount: string): Promise<string> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
    return (await this.api.call('POST', path, { spec: { expirationSeconds: 7200 } })).status.token;
  }

  /** Writes a kubeconfig that uses `token`, and gives its path. */
  kubeconfigFor(token: string, namespace?: string): string {
    const path = join(this.dir, `kubeconfig-${randomUUID()}`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server: this.url, 'certificate-authority': this.caFile } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
      'current-context': 'test',
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }

  async stop(): Promise<void> {
    this.kubelet?.stop();
    this.api?.close();
    for (const daemon of [this.scheduler, this.controllers, this.apiServer, this.etcd]) await daemon?.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  private async startApiServer(): Promise<void> {
    const flags = [
      `--etcd-servers=${this.etcdUrl}`,
      `--secure-port=${new URL(this.url).port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      `--cert-dir=${join(this.dir, 'certs')}`,
      `--token-auth-file=${join(this.dir, 'tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${join(this.dir, 'sa.key')}`,
      `--service-account-signing-key-file=${join(this.dir, 'sa.key')}`,
      '--allow-privileged',
      // Each of these waits for a controller or a kubelet that may not be running.
      '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection',
      ...(this.options.apiServerFlags ?? []),
    ];
    this.apiServer = new Daemon('kube-apiserver', flags, this.dir);
    await this.apiServer.ready(async () => {
      const probe = new Api(this.url, this.caFile, this.token);
      try {
        await probe.call('GET', '/readyz');
        await probe.call('GET', '/api/v1/namespaces/default');
        return true;
      } finally {
        probe.close();
      }
    });
  }
}
