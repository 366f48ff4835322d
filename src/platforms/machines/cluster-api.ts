// Reads control planes from Cluster API's Cluster, KubeadmControlPlane and Machine objects.
import { compareText, groupBy, unique } from '../../model/collections.ts';
import { controllerOf, qualifiedName, refOf } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { KubeObject } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import { scaled } from '../../model/quantity.ts';
import { labelOf } from '../../model/selector.ts';
import { domainOfZone, machineLifecycle, missingMachines } from './control-plane.ts';
import type { ControlPlane, Machine } from './control-plane.ts';
import { CLUSTER_API, ETCD_CONDITIONS, KUBEADM, POD_CONDITIONS } from './kinds.ts';
import type { ClusterObject, KubeadmObject, MachineObject } from './kinds.ts';

const KCP = 'KubeadmControlPlane';
const DAY = 86_400_000;

/** The objects that belong to one cluster. The input has at least one of them. */
interface ClusterObjects {
  name: string;
  cluster?: Document<ClusterObject>;
  kubeadm?: Document<KubeadmObject>;
  machines: Document<MachineObject>[];
}

function label({ metadata }: KubeObject, key: string): string | undefined {
  return labelOf(metadata.labels, `${CLUSTER_API}/${key}`);
}

/** The name of the Cluster that a KubeadmControlPlane belongs to. `clusters` are those in its namespace. */
function clusterNameOf(kubeadm: KubeadmObject, clusters: readonly Document<ClusterObject>[] = []): string {
  const { name, ownerReferences } = kubeadm.metadata;
  const referrer = clusters.find(({ object }) => object.spec?.controlPlaneRef?.name === name);
  const owner = ownerReferences?.find(({ kind }) => kind === 'Cluster');
  return referrer?.object.metadata.name ?? owner?.name ?? label(kubeadm, 'cluster-name') ?? name;
}

/** The name of the Cluster whose control plane includes this Machine. A worker has none. */
function clusterOfMachine(
  machine: MachineObject,
  clusterByControlPlane: ReadonlyMap<string, string>,
): string | undefined {
  const owner = controllerOf(machine);
  if (label(machine, 'control-plane') === undefined && owner?.kind !== KCP) return undefined;
  const name = owner?.name ?? label(machine, 'control-plane-name') ?? '';
  const viaControlPlane = clusterByControlPlane.get(qualifiedName({ namespace: machine.metadata.namespace, name }));
  return viaControlPlane ?? machine.spec?.clusterName ?? label(machine, 'cluster-name') ?? '';
}

function groupByCluster(documents: Documents): ClusterObjects[] {
  const all = new Map<string, ClusterObjects>();
  const partsOf = ({ metadata: { namespace } }: KubeObject, name: string): ClusterObjects => {
    const key = qualifiedName({ namespace, name });
    return all.get(key) ?? all.set(key, { name, machines: [] }).get(key)!;
  };
  const clusters = documents.of<ClusterObject>('Cluster', CLUSTER_API);
  for (const cluster of clusters) partsOf(cluster.object, cluster.object.metadata.name).cluster = cluster;
  const byNamespace = groupBy(clusters, ({ object }) => object.metadata.namespace);
  const clusterOf = new Map<string, string>();
  for (const kubeadm of documents.of<KubeadmObject>(KCP, KUBEADM)) {
    const { object } = kubeadm;
    const parts = partsOf(object, clusterNameOf(object, byNamespace.get(object.metadata.namespace)));
    parts.kubeadm = kubeadm;
    clusterOf.set(qualifiedName(object.metadata), parts.name);
  }
  for (const machine of documents.of<MachineObject>('Machine', CLUSTER_API)) {
    const name = clusterOfMachine(machine.object, clusterOf);
    if (name !== undefined) partsOf(machine.object, name).machines.push(machine);
  }
  return [...all.values()];
}

type KubeadmSpec = NonNullable<KubeadmObject['spec']>;

function hasOtherVersion({ spec }: MachineObject, { version }: KubeadmSpec): boolean {
  return !!version && !!spec?.version && version.replace(/^v/, '') !== spec.version.replace(/^v/, '');
}

function templateChanged({ object, previous }: Document<KubeadmObject>): boolean {
  const template = ({ spec }: KubeadmObject): unknown =>
    (spec?.machineTemplate?.spec ?? spec?.machineTemplate)?.infrastructureRef;
  return previous !== undefined && !sameValue(template(previous), template(object));
}

function isRolloutDue({ metadata }: MachineObject, wanted: KubeadmSpec, now = Infinity): boolean {
  const after = Date.parse(wanted.rollout?.after ?? wanted.rolloutAfter ?? '');
  return Date.parse(metadata.creationTimestamp ?? '') < after && after <= now;
}

function certificatesExpireSoon({ status }: MachineObject, wanted: KubeadmSpec, now = NaN): boolean {
  const days = (wanted.rollout?.before ?? wanted.rolloutBefore)?.certificatesExpiryDays ?? NaN;
  return Date.parse(status?.certificatesExpiryDate ?? '') - days * DAY < now;
}

function isOutdated(
  machine: MachineObject,
  kubeadm: Document<KubeadmObject> | undefined,
  now: number | undefined,
): boolean {
  if (!kubeadm) return false;
  const wanted = kubeadm.object.spec ?? {};
  return (
    hasOtherVersion(machine, wanted) ||
    templateChanged(kubeadm) ||
    isRolloutDue(machine, wanted, now) ||
    certificatesExpireSoon(machine, wanted, now)
  );
}

function zoneOf(
  { spec, status }: MachineObject,
  node: Node | undefined,
  domains: readonly string[],
): string | undefined {
  // A provider's failure domains need not be named after its zones, so an unknown zone does not override the spec.
  return status?.failureDomain ?? domainOfZone(node?.zone, domains) ?? spec?.failureDomain ?? node?.zone;
}

function machineOf(
  object: MachineObject,
  node: Node | undefined,
  plane: Pick<ControlPlane, 'domains' | 'stacked'>,
): Machine {
  const { metadata, spec, status } = object;
  const conditions = [...(status?.conditions ?? []), ...(status?.v1beta2?.conditions ?? [])];
  const fails = (...types: string[]): boolean =>
    conditions.some((each) => each.status === 'False' && types.includes(each.type));
  const domain = spec?.failureDomain;
  const etcdDown = plane.stacked && fails(...ETCD_CONDITIONS);
  return {
    ...machineLifecycle(metadata, status?.phase),
    node,
    domain,
    zone: zoneOf(object, node, plane.domains),
    outdated: fails('UpToDate'),
    marked: labelOf(metadata.annotations, `${CLUSTER_API}/delete-machine`) !== undefined,
    unhealthy: etcdDown || fails(...POD_CONDITIONS),
    etcdDown,
  };
}

function whyUnreadable({ name, cluster, kubeadm, machines }: ClusterObjects): string | undefined {
  if (!cluster) {
    return `its Cluster ${name}, which lists the failure domains, is not in the input; add the output of \`kubectl get clusters.${CLUSTER_API} -A -o yaml\``;
  }
  const { controlPlane, controlPlaneReady, initialization } = cluster.object.status ?? {};
  const counted = kubeadm?.object.status?.replicas ?? controlPlane?.replicas;
  if (
    counted === undefined &&
    machines.length === 0 &&
    (controlPlaneReady || initialization?.controlPlaneInitialized)
  ) {
    return `it is running, but the input has none of its machines; add the output of \`kubectl get machines.${CLUSTER_API} -A -o yaml\``;
  }
  return missingMachines(counted, machines.length, `machines.${CLUSTER_API}`);
}

function failureDomainNote({ status }: ClusterObject): string | undefined {
  if (!status) return 'The Cluster has no status yet; its provider lists the failure domains once it is provisioned.';
  const { failureDomains = [] } = status;
  const noneUsable = failureDomains.length > 0 && failureDomains.every(({ controlPlane }) => !controlPlane);
  return noneUsable ? "None of the Cluster's failure domains is marked controlPlane." : undefined;
}

function notesOn({ cluster, kubeadm }: ClusterObjects): string[] {
  const spec = cluster?.object.spec;
  const kind = spec?.controlPlaneRef?.kind ?? KCP;
  return [
    cluster && failureDomainNote(cluster.object),
    spec?.paused && 'The Cluster is paused, so no machine is added or removed until it is resumed.',
    !kubeadm && kind !== KCP && `Its ${kind} is assumed to choose failure domains as a ${KCP} does.`,
  ].filter((note) => typeof note === 'string');
}

/** A managed or hosted control plane has no machines to place. */
function hasMachines({ cluster, kubeadm, machines }: ClusterObjects): boolean {
  const { controlPlaneRef, topology } = cluster?.object.spec ?? {};
  const planned = controlPlaneRef ? controlPlaneRef.kind === KCP : topology?.controlPlane?.replicas !== undefined;
  return kubeadm !== undefined || machines.length > 0 || planned;
}

function controlPlaneDomains(cluster: Document<ClusterObject> | undefined): string[] {
  const listed = cluster?.object.status?.failureDomains ?? [];
  return unique(listed.filter(({ controlPlane }) => controlPlane).map(({ name }) => name)).sort(compareText);
}

function desiredReplicas({ cluster, kubeadm }: ClusterObjects, machines: readonly Machine[]): number {
  const written = kubeadm?.object.spec?.replicas ?? cluster?.object.spec?.topology?.controlPlane?.replicas;
  return Math.max(1, written ?? machines.filter(({ deleting }) => !deleting).length);
}

function maxSurgeOf(spec: KubeadmSpec, replicas: number): number {
  const surge = (spec.rollout?.strategy ?? spec.rolloutStrategy)?.rollingUpdate?.maxSurge ?? 1;
  return Math.min(1, scaled(surge, replicas, 'up'));
}

/**
 * `now` decides whether a timed rollout is due. Without it, `rollout.after` is assumed to have passed, and certificate
 * expiry is ignored.
 */
export function clusterApiPlanes(documents: Documents, nodes: readonly Node[], now?: number): ControlPlane[] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const byMachine = new Map(
    nodes.map((node) => [labelOf(node.document.object.metadata.annotations, `${CLUSTER_API}/machine`), node]),
  );
  const planeOf = (parts: ClusterObjects): ControlPlane => {
    const { cluster, kubeadm } = parts;
    const spec = kubeadm?.object.spec ?? {};
    const domains = controlPlaneDomains(cluster);
    const stacked = spec.kubeadmConfigSpec?.clusterConfiguration?.etcd?.external === undefined;
    const machines = parts.machines.map(({ object }) => {
      const node = byMachine.get(object.metadata.name) ?? byName.get(object.status?.nodeRef?.name ?? '');
      const machine = machineOf(object, node, { domains, stacked });
      return { ...machine, outdated: machine.outdated || isOutdated(object, kubeadm, now) };
    });
    const { object, source } = kubeadm ?? cluster ?? parts.machines[0]!;
    const replicas = desiredReplicas(parts, machines);
    return {
      ref: kubeadm ? refOf(object) : { ...refOf(object), kind: 'Cluster', name: parts.name },
      source,
      manager: { kind: KCP, maxSurge: maxSurgeOf(spec, replicas) },
      replicas,
      stacked,
      domains,
      machines,
      unreadable: whyUnreadable(parts),
      notes: notesOn(parts),
    };
  };
  return groupByCluster(documents).filter(hasMachines).map(planeOf);
}
