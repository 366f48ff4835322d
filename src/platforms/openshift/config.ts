import type { Document, Documents } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { EtcdProfile } from '../topology/topology.ts';
import type { ClusterVersion } from './upgrade-kinds.ts';

export const CONFIG_GROUP = 'config.openshift.io';

export type Infrastructure = KubeObject<
  undefined,
  {
    controlPlaneTopology?: string;
    infrastructureTopology?: string;
    cpuPartitioning?: string;
    platform?: string;
    platformStatus?: { type?: string };
  }
>;
export type SchedulerConfig = KubeObject<{
  mastersSchedulable?: boolean;
  defaultNodeSelector?: string;
  profile?: string;
}>;
export type IngressConfig = KubeObject<undefined, { defaultPlacement?: string }>;
type NodeConfig = KubeObject<{ workerLatencyProfile?: string }>;
type Etcd = KubeObject<{ controlPlaneHardwareSpeed?: EtcdProfile | '' }>;

/** The settings from the cluster's configuration objects. A field is absent if no object sets it. */
export interface ClusterConfig {
  controlPlaneTopology?: string;
  infrastructureTopology?: string;
  provider?: string;
  cpuPartitioningMode?: string;
  mastersSchedulable?: boolean;
  defaultNodeSelector?: string;
  schedulerProfile?: string;
  ingressPlacement?: string;
  workerLatencyProfile?: string;
  etcdProfile?: EtcdProfile;
  version?: string;
}

/** Operators read only the object named `cluster`. */
export function configObject<T extends KubeObject>(
  documents: Documents,
  kind: string,
  group = CONFIG_GROUP,
): Document<T> | undefined {
  return documents.of<T>(kind, group).find(({ object }) => object.metadata.name === 'cluster');
}

function infrastructureSettings(documents: Documents): ClusterConfig {
  const status = configObject<Infrastructure>(documents, 'Infrastructure')?.object.status ?? {};
  return {
    controlPlaneTopology: status.controlPlaneTopology || undefined,
    infrastructureTopology: status.infrastructureTopology || undefined,
    cpuPartitioningMode: status.cpuPartitioning,
    provider: status.platformStatus?.type || status.platform || undefined,
  };
}

function schedulerSettings(documents: Documents): ClusterConfig {
  const spec = configObject<SchedulerConfig>(documents, 'Scheduler')?.object.spec ?? {};
  return {
    mastersSchedulable: spec.mastersSchedulable,
    defaultNodeSelector: spec.defaultNodeSelector,
    schedulerProfile: spec.profile,
  };
}

const STATED_RELEASE = 'StatedRelease';

/** Puts the release that the user gave among the documents, where each operator's model finds it. */
export function withRelease(all: Document[], version: string | undefined): Document[] {
  if (version === undefined) return all;
  const object = {
    apiVersion: `${CONFIG_GROUP}/v1`,
    kind: STATED_RELEASE,
    metadata: { name: 'version' },
    status: { desired: { version } },
  };
  return [...all, { object, source: { file: '--openshift-version', line: 0 }, generated: true }];
}

export function clusterConfig(documents: Documents): ClusterConfig {
  const etcd = configObject<Etcd>(documents, 'Etcd', 'operator.openshift.io')?.object.spec;
  return {
    ...infrastructureSettings(documents),
    ...schedulerSettings(documents),
    ingressPlacement: configObject<IngressConfig>(documents, 'Ingress')?.object.status?.defaultPlacement,
    workerLatencyProfile: configObject<NodeConfig>(documents, 'Node')?.object.spec?.workerLatencyProfile,
    etcdProfile: etcd?.controlPlaneHardwareSpeed || undefined,
    version: (
      documents.of<ClusterVersion>(STATED_RELEASE, CONFIG_GROUP)[0] ??
      documents.of<ClusterVersion>('ClusterVersion', CONFIG_GROUP)[0]
    )?.object.status?.desired?.version,
  };
}

/** Whether a release, such as `4.19.3`, is known to be older than 4.`minor`. */
export function isBefore(version: string | undefined, minor: number): boolean {
  return Number(/^v?4\.(\d+)/.exec(version ?? '')?.[1]) < minor;
}
