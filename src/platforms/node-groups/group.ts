// What the readers of each platform's node groups share.
import { compareText, groupBy, sum, unique } from '../../model/collections.ts';
import { type Document, type Documents, refOf } from '../../model/document.ts';
import { formatPath } from '../../model/errors.ts';
import {
  chargeOf,
  type NodeGroup,
  type NodeLimit,
  type MachineSize,
  type NodeTemplate,
} from '../../model/node-group.ts';
import { allocatableOf, makeNode, type Node } from '../../model/node.ts';
import {
  BETA_REGION,
  HOSTNAME,
  type IntOrPercent,
  type Labels,
  type NodeObject,
  REGION,
  type Taint,
  ZONE,
} from '../../model/objects.ts';
import type { VolumeObject } from '../../model/storage.ts';
import { isConditionTaint } from '../../model/taints.ts';
import { annotatedPool, poolOf } from '../node-pool.ts';
import { INSTANCE_TYPE } from './instance-types.ts';

export type GroupManager = 'Karpenter' | 'EKS' | 'GKE' | 'AKS' | 'kOps' | 'OpenShift' | 'Cluster API' | 'HyperShift';

/** What a group's own objects say about its upgrade. The rest is its manager's default. */
export interface UpgradeSettings {
  strategy?: 'InPlace' | 'Surge' | 'BlueGreen';
  maxSurge?: IntOrPercent;
  maxUnavailable?: IntOrPercent;
  drainSeconds?: number;
  onTimeout?: 'Fail' | 'Force';
}

export interface ManagedGroup extends NodeGroup {
  manager?: GroupManager;
  /** The object that describes it, if the input has one. */
  document?: Document;
  upgrade?: UpgradeSettings;
  /** How many nodes a new or changed object asks for, and the field that does. */
  wanted?: { count: number; field: string; document: Document };
  /** Defaults and limits of the model, as clauses. */
  caveats?: string[];
}

export function nodesOf(documents: Documents): Node[] {
  return documents.of<NodeObject>('Node').map(makeNode);
}

/** The nodes that pass the test, and those that were generated for the group. */
export function membersOf(documents: Documents, name: string, isMember: (node: Node) => boolean): Node[] {
  return documents.derived(nodesOf).filter((node) => isMember(node) || annotatedPool(node) === name);
}

export const namesOf = (nodes: readonly Node[]): string[] => nodes.map(({ name }) => name);

const PASSING_TAINT =
  /^(ToBeDeletedBy|DeletionCandidateOf)ClusterAutoscaler$|^karpenter\.sh\/(disrupt|unregistered)|^(startup|status|ignore)-taint\.cluster-autoscaler|agent-not-ready$|\/uninitialized$|^UpdateInProgress$|\/(outdated-revision|scheduled-for-update|out-of-service|shutdown)$/;

export function sizeOf({ document: { object }, labels, sized }: Node): MachineSize[] {
  const allocatable = allocatableOf(object);
  return sized ? [{ name: labels[INSTANCE_TYPE], capacity: object.status?.capacity ?? allocatable, allocatable }] : [];
}

/** A new node like this one. */
export function templateLike(node: Node): NodeTemplate {
  const isOwn = (value: string): boolean => value === node.name || value === node.labels[HOSTNAME];
  const entries = Object.entries(node.labels);
  return {
    labels: Object.fromEntries(entries.filter(([, value]) => !isOwn(value))),
    nameLabels: entries.flatMap(([key, value]) => (isOwn(value) && key !== HOSTNAME ? key : [])),
    taints: node.taints.filter((taint) => !isConditionTaint(taint) && !PASSING_TAINT.test(taint.key)),
    sizes: sizeOf(node),
    like: node.name,
  };
}

/** One template for each zone and type of machine. A label or taint that only some of those nodes have was set by hand. */
export function templatesLike(members: readonly Node[]): NodeTemplate[] {
  const kinds = groupBy(
    members,
    (node) => `${node.zone} ${node.labels[INSTANCE_TYPE] ?? sizeOf(node)[0]?.capacity['cpu']}`,
  );
  return [...kinds]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, own]) => {
      const all = own.map(templateLike);
      const first =
        all[
          Math.max(
            0,
            own.findIndex(({ ready }) => ready),
          )
        ]!;
      const labels = Object.entries(first.labels).filter(([key, value]) =>
        all.every((each) => each.labels[key] === value),
      );
      const taints = first.taints.filter(({ key }) =>
        all.every((each) => each.taints.some((taint) => taint.key === key)),
      );
      return { ...first, labels: Object.fromEntries(labels), taints };
    });
}

/** The labels under which nodes and volumes name a zone, such as a CSI driver's own. */
function zoneKeys(documents: Documents): string[] {
  const ofNodes = documents
    .derived(nodesOf)
    .flatMap(({ labels, zone }) => Object.keys(labels).filter((key) => labels[key] === zone && /zone$/.test(key)));
  const terms = documents
    .of<VolumeObject>('PersistentVolume')
    .flatMap(({ object }) => object.spec?.nodeAffinity?.required?.nodeSelectorTerms ?? []);
  const ofVolumes = terms
    .flatMap(({ matchExpressions = [] }) => matchExpressions.map(({ key }) => key))
    .filter((key) => /\/zone$/.test(key));
  return unique([ZONE, ...ofNodes, ...ofVolumes]);
}

export function zonesIn(documents: Documents): string[] {
  return unique(documents.derived(nodesOf).flatMap(({ zone }) => zone ?? [])).sort(compareText);
}

/** What the kubelet, the cloud and the CSI drivers put on any new node of the zone. */
export function systemTemplate(documents: Documents, zone: string | undefined, architecture = 'amd64'): NodeTemplate {
  const nodes = documents.derived(nodesOf);
  const peer = nodes.find((node) => node.zone === zone);
  const copied = (keys: string[], from = peer ?? nodes[0]): [string, string][] =>
    Object.entries(from?.labels ?? {}).filter(([key]) => keys.includes(key));
  const platform = ['', 'beta.'].flatMap((prefix): [string, string][] => [
    [`${prefix}kubernetes.io/os`, 'linux'],
    [`${prefix}kubernetes.io/arch`, architecture],
  ]);
  const zonal = zone === undefined ? [] : documents.derived(zoneKeys).map((key): [string, string] => [key, zone]);
  const labels = [
    ...platform,
    ...copied([REGION, BETA_REGION, 'node.openshift.io/os_id']),
    ...(peer ? copied(['topology.k8s.aws/zone-id']) : []),
    ...zonal,
  ];
  return { labels: Object.fromEntries(labels), taints: [], sizes: [], like: (peer ?? nodes[0])?.name };
}

export function withTaints(taints: readonly Taint[], more: readonly Taint[] = []): Taint[] {
  return [
    ...taints.filter((taint) => !more.some(({ key, effect }) => key === taint.key && effect === taint.effect)),
    ...more,
  ];
}

export function amended(
  template: NodeTemplate,
  labels: Labels | undefined,
  taints: readonly Taint[] | undefined,
): NodeTemplate {
  return { ...template, labels: { ...template.labels, ...labels }, taints: withTaints(template.taints, taints) };
}

export function usedBy(nodes: readonly Node[], resource: string): number {
  return sum(nodes, (node) => chargeOf({ resource }, sizeOf(node)[0]?.capacity ?? {}));
}

/** A limit that a field of an object sets. `write` gives that field's value for another amount. */
export function limitAt(
  document: Document,
  path: readonly string[],
  amounts: Pick<NodeLimit, 'resource' | 'most' | 'used'>,
  write: (most: number) => string | number = (most) => most,
): NodeLimit {
  const field = path[1] === 'annotations' ? `annotation ${path[2]}` : formatPath(path);
  return {
    ...amounts,
    object: refOf(document.object),
    field,
    raise: (most) => ({ document, edit: { op: 'set', path, value: write(most) } }),
  };
}

/** The cluster autoscaler adds no node for a pod of a lower priority. */
export const EXPENDABLE_BELOW = -10;

/** Groups for the nodes that are in none, so that an upgrade can replace each with its like. */
export function groupsOfTheRest(documents: Documents, groups: readonly NodeGroup[]): NodeGroup[] {
  const taken = new Set(groups.flatMap(({ members }) => members));
  const rest = documents.derived(nodesOf).filter(({ name }) => !taken.has(name));
  const likeness = (node: Node): string => {
    const { labels, taints, sizes } = templateLike(node);
    return JSON.stringify([Object.entries(labels).filter(([, value]) => value !== node.zone), taints, sizes]);
  };
  return [...groupBy(rest, likeness).values()].map((members) => {
    const name = poolOf(members[0]!);
    const ref = { kind: 'NodeGroup', namespace: '', name };
    return {
      name,
      ref,
      source: members[0]!.document.source,
      members: namesOf(members),
      templates: templatesLike(members),
    };
  });
}
