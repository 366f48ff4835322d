// The pods of a Rook CephCluster. Each daemon that a dump shows is a workload of its own, as it is a Deployment of its own.
import { groupBy } from '../../../model/collections.ts';
import type { Documents } from '../../../model/document.ts';
import { makeNode } from '../../../model/node.ts';
import {
  type ClaimSpec,
  HOSTNAME,
  type KubeObject,
  type Labels,
  type NodeObject,
  type PodObject,
  type PodSpec,
  ZONE,
} from '../../../model/objects.ts';
import { valueAt } from '../../../model/patch.ts';
import { selectsNode } from '../../../model/selector.ts';
import { barringTaints, isConditionTaint, UNREACHABLE } from '../../../model/taints.ts';
import { CONTROLLERS } from '../../../model/controller.ts';
import type { ClaimTemplate, WorkloadSpec } from '../../../model/workload-spec.ts';
import type { ResourceContext } from '../operator-kind.ts';
import {
  keptApart,
  withDirectPods,
  withNodeSelector,
  withOperated,
  withoutUndefined,
  withPodLabels,
  withPodSpec,
} from '../read.ts';

type Placement = NonNullable<PodSpec['affinity']> & Pick<PodSpec, 'tolerations' | 'topologySpreadConstraints'>;

interface DaemonSpec {
  allowMultiplePerNode?: boolean;
  volumeClaimTemplate?: { spec?: ClaimSpec };
  stretchCluster?: { failureDomainLabel?: string; zones?: { name?: string; arbiter?: boolean }[] };
}

interface DeviceSet {
  name?: string;
  portable?: boolean;
  volumeClaimTemplates?: ClaimTemplate[];
  preparePlacement?: Placement;
}

export interface CephSpec {
  mon?: DaemonSpec;
  mgr?: DaemonSpec;
  external?: { enable?: boolean };
  placement?: Record<string, Placement | undefined>;
  priorityClassNames?: Record<string, string | undefined>;
  disruptionManagement?: { managePodBudgets?: boolean };
  storage?: {
    useAllNodes?: boolean;
    nodes?: { name?: string; devices?: object[] }[];
    storageClassDeviceSets?: DeviceSet[];
  };
}

export const cephSpec = (object: KubeObject): CephSpec => (object.spec ?? {}) as CephSpec;
const DEVICE_SET = 'ceph.rook.io/DeviceSet';
const ID_LABELS: Record<string, string[]> = {
  mon: ['ceph_daemon_id', 'mon'],
  mgr: ['ceph_daemon_id', 'mgr'],
  osd: ['ceph-osd-id'],
};

/** The pod labels of every Ceph daemon in the input, by namespace and `app`. */
export function daemonLabels(documents: Documents): Map<string, Labels[]> {
  const all = [
    ...documents.of('Deployment', 'apps').map(({ object }) => ({
      object,
      labels: valueAt(object, ['spec', 'template', 'metadata', 'labels']) as Labels | undefined,
    })),
    ...documents.of<PodObject>('Pod').map(({ object }) => ({ object, labels: object.metadata.labels })),
  ].filter(({ labels }) => labels?.['app']?.startsWith('rook-ceph-') && !labels['mon_canary']);
  const grouped = groupBy(all, ({ object, labels }) => `${object.metadata.namespace} ${labels!['app']}`);
  return new Map([...grouped].map(([key, own]) => [key, own.map(({ labels }) => labels!)]));
}

/** What the daemon's own placement leaves out comes from a wider one. Tolerations add up. */
function placed(
  workload: WorkloadSpec,
  { nodeAffinity, podAffinity, podAntiAffinity, tolerations = [], topologySpreadConstraints }: Placement = {},
): WorkloadSpec {
  const own = workload.template.spec!;
  return withPodSpec(workload, {
    affinity: withoutUndefined({ nodeAffinity, podAffinity, podAntiAffinity, ...own.affinity }),
    tolerations: [...(own.tolerations ?? []), ...tolerations],
    topologySpreadConstraints: own.topologySpreadConstraints ?? topologySpreadConstraints,
  });
}

function named(workload: WorkloadSpec, component: string, labels: Labels): WorkloadSpec {
  const selector = { matchLabels: { app: workload.selector!.matchLabels!['app']!, ...labels } };
  return {
    ...withOperated(withPodLabels(workload, labels), { adopts: selector }),
    ref: { ...workload.ref, component },
    selector,
    replicas: 1,
  };
}

/** Daemons on claims leave an unreachable node after five seconds. */
function onClaims(workload: WorkloadSpec, claims: ClaimTemplate[]): WorkloadSpec {
  const { tolerations = [] } = workload.template.spec!;
  const hasty = { key: UNREACHABLE, operator: 'Exists' as const, effect: 'NoExecute' as const, tolerationSeconds: 5 };
  const stateful = {
    name: `rook-ceph-${workload.ref.component}`,
    ordered: false,
    start: 0,
    claims: claims.map(({ metadata, spec }) => ({
      metadata: { name: 'data', ...metadata },
      spec: { accessModes: ['ReadWriteOnce'], ...spec },
    })),
  };
  const strategy = { ...workload.strategy!, type: 'RollingUpdate' as const, maxSurge: 0, maxUnavailable: 1 };
  return withDirectPods({
    ...withPodSpec(workload, { tolerations: [...tolerations, hasty] }),
    controller: CONTROLLERS.StatefulSet,
    stateful,
    strategy,
  });
}

function hostOsds(workload: WorkloadSpec, { object, documents }: ResourceContext): WorkloadSpec[] {
  const { useAllNodes, nodes: listed = [] } = cephSpec(object).storage ?? {};
  const spec = workload.template.spec!;
  const assumes = 'a node is assumed to have one OSD, unless spec.storage.nodes lists its devices';
  return documents
    .of<NodeObject>('Node')
    .map(makeNode)
    .flatMap((node) => {
      const host = node.labels[HOSTNAME];
      const entry = listed.find(({ name }) => name === host || name === node.name);
      const suits = selectsNode(spec, node) && barringTaints(spec.tolerations, node.taints).every(isConditionTaint);
      if (!host || !suits || !(useAllNodes || entry)) return [];
      const own = withNodeSelector(named(workload, `osd on ${node.name}`, { 'topology-location-host': host }), {
        [HOSTNAME]: host,
      });
      return { ...withOperated(own, { assumes }), replicas: entry?.devices?.length || 1 };
    });
}

/** A stretch cluster has one mon in its arbiter's zone, and two in each of the others. */
function stretched(workload: WorkloadSpec, { mon, placement = {} }: CephSpec): WorkloadSpec[] {
  const { failureDomainLabel = ZONE, zones = [] } = mon?.stretchCluster ?? {};
  if (zones.length === 0) return [workload];
  return zones.map(({ name = '', arbiter }) => {
    const own = withNodeSelector(named(workload, `mon in ${name}`, { 'stretch-zone': name }), {
      [failureDomainLabel]: name,
    });
    const { tolerations } = (arbiter && placement['arbiter']) || {};
    return {
      ...(tolerations ? withPodSpec(own, { tolerations }) : own),
      replicas: arbiter || workload.replicas === 3 ? 1 : 2,
    };
  });
}

function planned(workload: WorkloadSpec, type: string, context: ResourceContext & { item: unknown }): WorkloadSpec[] {
  const spec = cephSpec(context.object);
  const set = context.item as DeviceSet | undefined;
  if (set) {
    // An OSD stays in the zone where its prepare job put its volume, so that job's spread is the OSD's.
    const prepared = (set.preparePlacement?.topologySpreadConstraints ?? []).map((each) => ({
      ...each,
      labelSelector: workload.selector,
    }));
    const own = workload.template.spec!.topologySpreadConstraints ?? [];
    const added = prepared.filter(({ topologyKey }) => own.every((each) => each.topologyKey !== topologyKey));
    const topologySpreadConstraints = [
      ...own,
      ...added.map((each) => ({ ...each, whenUnsatisfiable: 'ScheduleAnyway' as const })),
    ];
    return [onClaims(withPodSpec(workload, { topologySpreadConstraints }), set.volumeClaimTemplates ?? [])];
  }
  if (type === 'osd') return hostOsds(workload, context);
  const { allowMultiplePerNode, volumeClaimTemplate: claim } = (type === 'mon' ? spec.mon : spec.mgr) ?? {};
  const { affinity } = workload.template.spec!;
  const podAntiAffinity = {
    ...affinity?.podAntiAffinity,
    ...keptApart(workload.selector!.matchLabels!, !allowMultiplePerNode),
  };
  const apart = withPodSpec(workload, { affinity: { ...affinity, podAntiAffinity } });
  return (type === 'mon' ? stretched(apart, spec) : [apart]).map((each) => (claim ? onClaims(each, [claim]) : each));
}

function withCommonSettings(declared: WorkloadSpec, type: string, object: KubeObject): WorkloadSpec {
  const { placement, priorityClassNames } = cephSpec(object);
  const priorityClassName = priorityClassNames?.[type] ?? priorityClassNames?.['all'];
  const steered = withPodSpec(placed(declared, placement?.['all']), { priorityClassName });
  return withDirectPods(
    withOperated(withPodLabels(steered, { rook_cluster: object.metadata.namespace ?? '' }), { redundant: true }),
  );
}

export function refineDaemons(declared: WorkloadSpec, context: ResourceContext & { item: unknown }): WorkloadSpec[] {
  const { object, documents, item } = context;
  const { external, storage } = cephSpec(object);
  if (external?.enable) return [];
  const type = item ? 'osd' : declared.ref.component!;
  const workload = withCommonSettings(declared, type, object);
  const seen = documents.derived(daemonLabels).get(`${object.metadata.namespace} rook-ceph-${type}`);
  if (!seen) return planned(workload, type, { ...context, item: item || undefined });
  const isListed = (name: string | undefined): boolean =>
    storage?.storageClassDeviceSets?.some((set) => set.name === name) ?? false;
  const own = seen.filter((labels) =>
    item ? labels[DEVICE_SET] === declared.ref.component : !isListed(labels[DEVICE_SET]),
  );
  const daemons = new Map<string, WorkloadSpec>();
  for (const labels of own) {
    const key = ID_LABELS[type]!.find((each) => labels[each] !== undefined);
    if (key) daemons.set(labels[key]!, named(workload, `${type}-${labels[key]}`, { [key]: labels[key]! }));
  }
  const missing = type === 'osd' && !item ? 0 : (declared.replicas ?? 0) - daemons.size;
  // What the resource asks for beyond that is still to be made.
  const more = missing > 0 ? planned({ ...workload, replicas: missing }, type, context).slice(0, 1) : [];
  return [...daemons.values(), ...more.map((each) => ({ ...each, replicas: missing }))];
}
