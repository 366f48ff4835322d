import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon, freePort, retryingTakenPorts } from './daemon.ts';

export interface SchedulerOptions {
  /** Calls a second to the API server: 1,000 unless given, where Kubernetes has 50. */
  readonly qps?: number;
  readonly percentageOfNodesToScore?: number;
  /** Further fields of the KubeSchedulerConfiguration. */
  readonly config?: object;
  readonly flags?: readonly string[];
}

export interface ControllerOptions {
  /** Names as `--controllers` takes them; WORKLOAD_CONTROLLERS unless given. */
  readonly names?: readonly string[];
  readonly flags?: readonly string[];
}

/** What drains, rollouts and node losses need. Add `garbagecollector` or `namespace` for deletions that cascade. */
export const WORKLOAD_CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'daemonset',
  'disruption',
  'nodelifecycle',
  'taint-eviction-controller',
];

export function startEtcd(dir: string): Promise<{ daemon: Daemon; url: string }> {
  return retryingTakenPorts(async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    const peer = `http://127.0.0.1:${await freePort()}`;
    const flags = [
      `--data-dir=${join(dir, 'etcd')}`,
      `--listen-client-urls=${url}`,
      `--advertise-client-urls=${url}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ];
    const daemon = new Daemon('etcd', flags, dir);
    await daemon.ready(() => daemon.log().includes('ready to serve client requests'));
    return { daemon, url };
  });
}

export function startScheduler(dir: string, kubeconfig: string, options: SchedulerOptions): Promise<Daemon> {
  const { qps = 1000, percentageOfNodesToScore, config, flags = [] } = options;
  const file = join(dir, 'scheduler.json');
  const configuration = {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    clientConnection: { kubeconfig, qps, burst: 2 * qps },
    leaderElection: { leaderElect: false },
    percentageOfNodesToScore,
    ...config,
  };
  writeFileSync(file, JSON.stringify(configuration));
  const daemon = new Daemon('kube-scheduler', [`--config=${file}`, '--secure-port=0', ...flags], dir);
  return daemon.ready(() => daemon.log().includes('Starting Kubernetes Scheduler'));
}

export function startControllers(dir: string, kubeconfig: string, options: ControllerOptions): Promise<Daemon> {
  const { names = WORKLOAD_CONTROLLERS, flags = [] } = options;
  const defaults = [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${names.join(',')}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=1000',
    '--kube-api-burst=2000',
    // Nodes stay Ready without heartbeats, and those marked otherwise are tainted without delay.
    '--node-monitor-grace-period=24h',
    '--node-startup-grace-period=24h',
    '--node-monitor-period=500ms',
    '--node-eviction-rate=1000',
    '--secondary-node-eviction-rate=1000',
    '--large-cluster-size-threshold=0',
  ];
  const daemon = new Daemon('kube-controller-manager', [...defaults, ...flags], dir);
  return daemon.ready(() => daemon.log().includes('Started controller'));
}
