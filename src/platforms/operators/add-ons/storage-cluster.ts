// OpenShift Data Foundation's StorageCluster. Once it is installed, the CephCluster that it makes stands for it.
import { unique } from '../../../model/collections.ts';
import { flag, integer, oneOf, someFields, text } from '../../../model/decode.ts';
import { type Documents, isExported, qualifiedName } from '../../../model/document.ts';
import {
  type ClaimSpec,
  HOSTNAME,
  type KubeObject,
  type Labels,
  type LabelSelector,
  type NodeObject,
  type PodSpec,
  type Toleration,
  ZONE,
} from '../../../model/objects.ts';
import { labelSelector } from '../../../model/schema/metadata.ts';
import { claimSpec } from '../../../model/schema/pod.ts';
import { requirementsOf, selects } from '../../../model/selector.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import { clusterConfig } from '../../openshift/config.ts';
import { isCloud, MASTER, WORKER } from '../../topology/roles.ts';
import type { Budget, OperatorKind, ResourceContext } from '../operator-kind.ts';
import { keptApart, withDirectPods, withNodeSelector, withOperated, withPodSpec } from '../read.ts';
import { cephBudgets, cephBudgetsDuringDrain } from '../rook/kinds.ts';
import type { PodsDeclaration } from '../workload-kind.ts';
import { withDefaultRequests } from './requests.ts';

interface StorageSpec {
  resourceProfile?: string;
  flexibleScaling?: boolean;
  labelSelector?: LabelSelector;
  externalStorage?: { enable?: boolean };
  arbiter?: { enable?: boolean };
  nodeTopologies?: { arbiterLocation?: string };
  multiCloudGateway?: { reconcileStrategy?: string };
}

interface DeviceSet {
  count?: number;
  replica?: number;
  dataPVCTemplate?: { spec?: ClaimSpec };
}

const KIND = { group: 'ocs.openshift.io', kind: 'StorageCluster' };
const STORAGE_LABEL = 'cluster.ocs.openshift.io/openshift-storage';
const STORAGE_TAINT: Toleration = {
  key: 'node.ocs.openshift.io/storage',
  operator: 'Equal',
  value: 'true',
  effect: 'NoSchedule',
};
const PROFILES = ['lean', 'balanced', 'performance'];

/** Cores/GiB by profile, then on two nodes. */
const REQUESTS: Record<string, string> = {
  mon: '.5/1 1/2 1.5/3 .1/250Mi',
  mgr: '.5/1 1/1.5 1.5/2 .1/250Mi',
  osd: '1.5/3 2/5 4/8 .35/2',
  mds: '1/2 2/6 3/8 .1/2',
  rgw: '1/1 2/2 2/4',
  'noobaa-core': '.999/4',
  'noobaa-db': '.5/4',
  'noobaa-endpoint': '.999/2',
};

function daemon(
  name: string,
  defaultReplicas: number,
  at = `spec.placement.${name}`,
): PodsDeclaration & { name: string } {
  const parts = ['nodeAffinity', 'podAffinity', 'podAntiAffinity', 'tolerations', 'topologySpreadConstraints'];
  return {
    name,
    defaultReplicas,
    labels: { app: name.startsWith('noobaa') ? name : `rook-ceph-${name}` },
    fields: {
      ...Object.fromEntries(parts.map((part) => [part, `${at}.${part}`])),
      resources: `spec.resources.${name}`,
    },
    rollout: { maxSurge: 0, maxUnavailable: 1 },
  };
}

const osd = daemon('osd', 1, 'item.placement');
const specOf = ({ spec }: KubeObject): StorageSpec => (spec ?? {}) as StorageSpec;
const isTwoNode = (documents: Documents): boolean => clusterConfig(documents).controlPlaneTopology === 'DualReplica';

function isInstalled({ object, documents }: ResourceContext): boolean {
  const { namespace } = object.metadata;
  return (
    isExported(object) ||
    documents.of('CephCluster', 'ceph.rook.io').some((each) => each.object.metadata.namespace === namespace)
  );
}

/** The console labels the nodes when it makes the resource, which a described cluster cannot show. */
function storageNodes({ object, documents }: ResourceContext): {
  selector: LabelSelector;
  labels: Labels[];
  isAssumed: boolean;
} {
  const nodes = documents.of<NodeObject>('Node');
  const matching = (selector: LabelSelector): Labels[] =>
    nodes.map((each) => each.object.metadata.labels ?? {}).filter((each) => selects(selector, each));
  const having = (key: string): LabelSelector => ({ matchExpressions: [{ key, operator: 'Exists' }] });
  const wanted = specOf(object).labelSelector ?? having(STORAGE_LABEL);
  const isAssumed = matching(wanted).length === 0 && nodes.every(({ generated }) => generated);
  const selector = isAssumed ? having(WORKER) : wanted;
  return { selector, labels: matching(selector), isAssumed };
}

const zonesOf = (labels: readonly Labels[]): string[] => unique(labels.flatMap((each) => each[ZONE] ?? []));

function defaultSpread(
  { selector }: WorkloadSpec,
  type: string,
  context: ResourceContext,
): PodSpec['topologySpreadConstraints'] {
  if (type === 'mgr' || type.startsWith('noobaa')) return undefined;
  const { flexibleScaling, arbiter } = specOf(context.object);
  const topologyKey =
    !flexibleScaling && zonesOf(storageNodes(context).labels).length >= (arbiter?.enable ? 2 : 3) ? ZONE : HOSTNAME;
  return [
    { maxSkew: 1, topologyKey, whenUnsatisfiable: 'DoNotSchedule', labelSelector: selector, nodeTaintsPolicy: 'Honor' },
  ];
}

/** With fewer than three zones the operator deals the nodes into racks, which is modelled by host. */
function placed(workload: WorkloadSpec, type: string, context: ResourceContext): WorkloadSpec {
  const { selector, isAssumed } = storageNodes(context);
  const { affinity, tolerations = [], topologySpreadConstraints } = workload.template.spec!;

  const matchExpressions = requirementsOf(selector);
  const isApart = type === 'mon' && !isTwoNode(context.documents);
  const own: PodSpec = {
    tolerations: [STORAGE_TAINT, ...tolerations],
    affinity: {
      ...(matchExpressions.length > 0 && {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
      }),
      podAntiAffinity: keptApart(workload.selector!.matchLabels!, isApart),
      ...affinity,
    },
    topologySpreadConstraints: topologySpreadConstraints ?? defaultSpread(workload, type, context),
    priorityClassName:
      type === 'mon' || type === 'osd' || type === 'mgr' ? 'system-node-critical' : 'openshift-user-critical',
  };
  const assumes = isAssumed ? `every worker is assumed to get the label ${STORAGE_LABEL}` : undefined;
  return withOperated(withPodSpec(workload, own), { assumes, redundant: type === 'mon' || type === 'osd' });
}

/** A stretch cluster has two mons in each zone of data, and one on any node of the third, even a master. */
function stretchedMons(workload: WorkloadSpec, context: ResourceContext): WorkloadSpec[] {
  const location = specOf(context.object).nodeTopologies?.arbiterLocation ?? '';
  const inZone = (zone: string, replicas: number, spec: PodSpec = {}): WorkloadSpec => ({
    ...withNodeSelector(withPodSpec(workload, { topologySpreadConstraints: undefined, ...spec }), { [ZONE]: zone }),
    ref: { ...workload.ref, component: `mon in ${zone}` },
    replicas,
  });
  const { affinity, tolerations = [] } = workload.template.spec!;
  const onMaster = { key: MASTER, operator: 'Exists' as const, effect: 'NoSchedule' as const };
  const data = zonesOf(storageNodes(context).labels).filter((zone) => zone !== location);
  return [
    ...data.slice(0, 2).map((zone) => inZone(zone, 2)),
    inZone(location, 1, {
      affinity: { podAntiAffinity: affinity?.podAntiAffinity },
      tolerations: [...tolerations, onMaster],
    }),
  ];
}

function onDisks(workload: WorkloadSpec, { count = 1, replica = 3, dataPVCTemplate }: DeviceSet): WorkloadSpec {
  const claims = [{ metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], ...dataPVCTemplate?.spec } }];
  return { ...workload, replicas: count * replica, stateful: { ...workload.stateful!, claims } };
}

function isAbsent(type: string, context: ResourceContext): boolean {
  const { externalStorage, multiCloudGateway: { reconcileStrategy } = {} } = specOf(context.object);
  if (isInstalled(context)) return true;
  if (type.startsWith('noobaa')) return reconcileStrategy === 'ignore' || isTwoNode(context.documents);
  if (externalStorage?.enable || reconcileStrategy === 'standalone') return true;
  return type === 'rgw' && isCloud(clusterConfig(context.documents).provider);
}

function requestsOf(type: string, profile: string, twoNode: boolean): string | undefined {
  const sizes = REQUESTS[type]!.split(' ');
  return sizes[twoNode ? 3 : -1] ?? sizes[PROFILES.indexOf(profile)] ?? sizes[0];
}

function refine(declared: WorkloadSpec, context: ResourceContext & { item: unknown }): WorkloadSpec | WorkloadSpec[] {
  const type = context.item ? 'osd' : declared.ref.component!;
  if (isAbsent(type, context)) return [];
  const { resourceProfile = 'balanced', arbiter } = specOf(context.object);

  const twoNode = isTwoNode(context.documents);
  const size = requestsOf(type, resourceProfile, twoNode);
  const workload = withDirectPods(placed(withDefaultRequests(declared, size), type, context));
  if (context.item) return onDisks(workload, { ...(twoNode && { replica: 2 }), ...(context.item as DeviceSet) });
  // On two nodes the third mon floats between them on a replicated disk, so the quorum outlives either.
  if (twoNode) return type === 'mgr' ? { ...workload, replicas: 1 } : withOperated(workload, { quorum: undefined });
  return arbiter?.enable ? stretched(workload, type, context) : workload;
}

function stretched(workload: WorkloadSpec, type: string, context: ResourceContext): WorkloadSpec | WorkloadSpec[] {
  if (type === 'mon') return stretchedMons(workload, context);
  return type === 'rgw' ? { ...workload, replicas: 2 } : workload;
}

function budgets(context: ResourceContext & { workloads: WorkloadSpec[] }): Budget[] {
  const hasCeph = context.workloads.some(({ operated }) => operated?.quorum);
  return hasCeph ? cephBudgets(context.workloads) : [];
}

function gaps(documents: Documents): string[] {
  return documents.of(KIND.kind, KIND.group).flatMap(({ object, previous }) => {
    const name = `StorageCluster ${qualifiedName(object.metadata)}`;
    if (!isInstalled({ object, documents })) return [];
    return previous
      ? `The change to ${name} is not judged, as it runs already. Give the CephCluster as it would be after the change.`
      : [];
  });
}

export const STORAGE_CLUSTER: OperatorKind = {
  ...KIND,
  components: [
    { ...daemon('mon', 3), quorum: 'Majority' },
    daemon('mgr', 2),
    {
      ...osd,
      forEach: 'spec.storageDeviceSets',
      name: 'item.name',
      identity: 'Stable',
      labels: { app: 'rook-ceph-osd', 'ceph.rook.io/DeviceSet': '{component}' },
      fields: { ...osd.fields, resources: 'item.resources' },
    },
    daemon('mds', 2),
    daemon('rgw', 1),
    ...['noobaa-core', 'noobaa-db', 'noobaa-endpoint'].map((name) => daemon(name, 1)),
  ],
  reads: {
    'spec.resourceProfile': (value) => oneOf(...PROFILES)(text(value).toLowerCase() || 'balanced'),
    'spec.flexibleScaling': flag,
    'spec.labelSelector': labelSelector,
    'spec.externalStorage.enable': flag,
    'spec.arbiter.enable': flag,
    'spec.nodeTopologies.arbiterLocation': text,
    'spec.multiCloudGateway.reconcileStrategy': text,
    'spec.storageDeviceSets[].count': integer(0),
    'spec.storageDeviceSets[].replica': integer(0),
    'spec.storageDeviceSets[].dataPVCTemplate': someFields({ spec: claimSpec }),
  },
  refine,
  budgets,
  duringDrain: cephBudgetsDuringDrain,
  gaps,
};
