// Rook's CephCluster, with the PodDisruptionBudgets that it keeps for mons and OSDs.
import type { Cluster } from '../../../model/cluster.ts';
import { sum } from '../../../model/collections.ts';
import { type Decoder, someFields, flag, list, text } from '../../../model/decode.ts';
import { type Documents, qualifiedName } from '../../../model/document.ts';
import { type Node, NodeState } from '../../../model/node.ts';
import { HOSTNAME, type KubeObject, REGION, ZONE } from '../../../model/objects.ts';
import type { Pod } from '../../../model/pod.ts';
import { labels } from '../../../model/schema/metadata.ts';
import * as pod from '../../../model/schema/pod.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import type { Budget, OperatorKind, ResourceContext } from '../operator-kind.ts';
import type { PodsDeclaration } from '../workload-kind.ts';
import { cephSpec, daemonLabels, refineDaemons } from './daemons.ts';

type Context = ResourceContext & { workloads: WorkloadSpec[] };

const GROUP = 'ceph.rook.io';
const OSD = 'rook-ceph-osd';
/** From the smallest failure domain up. */
const DOMAINS = ['host', 'chassis', 'rack', 'row', 'pdu', 'pod', 'room', 'datacenter', 'zone', 'region'];
const NODE_LABELS: Record<string, string> = { host: HOSTNAME, zone: ZONE, region: REGION };

const claim = someFields({ metadata: someFields({ name: text }), spec: pod.claimSpec });
const placement: Decoder = (value, manifest) => {
  const { tolerations, topologySpreadConstraints, ...affinity } = someFields({
    nodeAffinity: (each) => each,
    podAffinity: (each) => each,
    podAntiAffinity: (each) => each,
    tolerations: pod.tolerations,
    topologySpreadConstraints: pod.topologySpreadConstraints,
  })(value, manifest) as Record<string, unknown>;
  return {
    ...pod.affinity(affinity, manifest),
    ...(tolerations ? { tolerations } : {}),
    ...(topologySpreadConstraints ? { topologySpreadConstraints } : {}),
  };
};

/** The smallest failure domain of any pool. A dump's blocking PodDisruptionBudgets are named after it. */
function failureDomain(present: readonly Budget[], { object, documents }: Context): string {
  const pools = documents
    .of<KubeObject<{ failureDomain?: string }>>('CephBlockPool', GROUP)
    .filter((pool) => pool.object.metadata.namespace === object.metadata.namespace);
  const used = pools.map((pool) => pool.object.spec?.failureDomain ?? 'host');
  const blocking = DOMAINS.find((type) => present.some(({ name }) => name.startsWith(`${OSD}-${type}-`)));
  return blocking ?? DOMAINS.find((type) => used.includes(type)) ?? 'host';
}

/** Whether every OSD that is down lies in the pod's own failure domain. */
function isOnlyDomainDown(type: string, leaving: Pod, cluster: Cluster): boolean {
  const ofNode = (node: Node | undefined): string | undefined =>
    node?.labels[NODE_LABELS[type] ?? `topology.rook.io/${type}`] ?? node?.name;
  const ofPod = ({ template, node }: Pod): string | undefined =>
    template.labels[`topology-location-${type}`] ?? ofNode(node);
  // A Pending OSD that is on no record came from a node that is out.
  const isHere = [...cluster.altered].every(
    (node) => (cluster.isUp(node) && !cluster.is(node, NodeState.Cordoned)) || ofNode(node) === ofNode(leaving.node),
  );
  const osds = leaving.template.pdbs.flatMap(({ workloads }) => [...workloads.keys()].flatMap(({ pods }) => [...pods]));
  return osds.every((osd) => osd.ready || (ofPod(osd) === undefined ? isHere : ofPod(osd) === ofPod(leaving)));
}

export function cephBudgets(workloads: readonly WorkloadSpec[]): Budget[] {
  const mons = sum(workloads, ({ operated, replicas = 1 }) => (operated?.quorum ? replicas : 0));
  const of = (name: string, app: string, maxUnavailable: number): Budget => ({
    name,
    spec: { selector: { matchLabels: { app } }, maxUnavailable },
  });
  return [...(mons >= 3 ? [of('rook-ceph-mon-pdb', 'rook-ceph-mon', mons >= 5 ? 2 : 1)] : []), of(OSD, OSD, 1)];
}

function hasPortableOsds({ metadata, spec }: KubeObject, documents: Documents): boolean {
  const seen = documents.derived(daemonLabels).get(`${metadata.namespace} ${OSD}`);
  return (
    seen?.some((each) => each['portable'] === 'true') ??
    Boolean(cephSpec({ spec } as KubeObject).storage?.storageClassDeviceSets?.length)
  );
}

/** Once an OSD is down, Rook lets the rest of its failure domain go, and blocks every other until the data is clean. */
export function cephBudgetsDuringDrain(present: Budget[], context: Context): Budget[] {
  const others = present.filter(({ name }) => !name.startsWith(OSD));
  if (others.length === present.length) return present;
  const type = failureDomain(present, context);
  const osds: Budget = {
    name: OSD,
    spec: { selector: { matchLabels: { app: OSD } }, maxUnavailable: 0 },
    cause: `Rook lets the OSDs of only one ${type} be down at a time, and an OSD of another ${type} is down`,
    remedy: `Bring back or remove the OSD of ${context.object.kind} ${qualifiedName(context.object.metadata)} that is down, and wait until Ceph's placement groups are clean. Drain one ${type} at a time.`,
    lifts: (leaving, cluster) => isOnlyDomainDown(type, leaving, cluster),
    // A portable OSD is a host of its own.
    outAtOnce: { most: type === 'host' && hasPortableOsds(context.object, context.documents) ? 0 : 1 },
  };
  return [...others, osds];
}

function daemon(type: string, at = `spec.placement.${type}`): PodsDeclaration & { name: string } {
  const parts = ['nodeAffinity', 'podAffinity', 'podAntiAffinity', 'tolerations', 'topologySpreadConstraints'];
  return {
    name: type,
    container: type,
    labels: { app: `rook-ceph-${type}` },
    fields: {
      ...Object.fromEntries(parts.map((part) => [part, `${at}.${part}`])),
      resources: `spec.resources.${type}`,
    },
    rollout: { maxSurge: 0, maxUnavailable: 1 },
  };
}

const deviceSet = daemon('osd', 'item.placement');

export const ROOK: OperatorKind[] = [
  {
    group: GROUP,
    kind: 'CephCluster',
    components: [
      { ...daemon('mon'), replicas: 'spec.mon.count', defaultReplicas: 3, quorum: 'Majority' },
      { ...daemon('mgr'), replicas: 'spec.mgr.count' },
      daemon('osd'),
      {
        ...deviceSet,
        forEach: 'spec.storage.storageClassDeviceSets',
        name: 'item.name',
        replicas: 'item.count',
        labels: { app: OSD, 'ceph.rook.io/DeviceSet': '{component}' },
        fields: { ...deviceSet.fields, resources: 'item.resources' },
      },
    ],
    reads: {
      'spec.external.enable': flag,
      'spec.disruptionManagement.managePodBudgets': flag,
      'spec.placement.all': placement,
      'spec.placement.arbiter': placement,
      'spec.priorityClassNames': labels,
      'spec.mon.allowMultiplePerNode': flag,
      'spec.mon.volumeClaimTemplate': claim,
      'spec.mon.stretchCluster': someFields({
        failureDomainLabel: text,
        zones: list(someFields({ name: text, arbiter: flag })),
      }),
      'spec.mgr.allowMultiplePerNode': flag,
      'spec.storage.useAllNodes': flag,
      'spec.storage.nodes': list(someFields({ name: text, devices: list(someFields({})) })),
      'spec.storage.storageClassDeviceSets[].volumeClaimTemplates': list(claim),
      'spec.storage.storageClassDeviceSets[].preparePlacement.topologySpreadConstraints': pod.topologySpreadConstraints,
    },
    refine: refineDaemons,
    budgets: ({ object, workloads }) =>
      cephSpec(object).disruptionManagement?.managePodBudgets ? cephBudgets(workloads) : [],
    duringDrain: cephBudgetsDuringDrain,
  },
  { group: GROUP, kind: 'CephBlockPool', ignore: true, reads: { 'spec.failureDomain': text } },
];
