// The groups that a cloud keeps outside the cluster. Node labels name them, and the cluster autoscaler gives their range.
import { groupBy } from '../../model/collections.ts';
import { type Document, type Documents, type ObjectRef, refOf } from '../../model/document.ts';
import type { Container, KubeObject } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { EXPENDABLE_BELOW, type ManagedGroup, type GroupManager, namesOf, nodesOf, templatesLike } from './group.ts';
import { NODE_POOL } from './karpenter.ts';
import { STATUS_GROUP } from './kinds.ts';

/** Each label, with who manages its nodes, and how long that takes to delete a lost one. */
const GROUP_LABELS: [label: string, manager: GroupManager, repairSeconds?: number][] = [
  [NODE_POOL, 'Karpenter', 120],
  ['eks.amazonaws.com/nodegroup', 'EKS', 300],
  ['alpha.eksctl.io/nodegroup-name', 'EKS', 300],
  ['cloud.google.com/gke-nodepool', 'GKE', 600],
  ['kubernetes.azure.com/agentpool', 'AKS', 600],
  ['kops.k8s.io/instancegroup', 'kOps', 300],
  ['hypershift.openshift.io/nodePool', 'HyperShift'],
];

/** One of the cloud's own groups, such as an Auto Scaling group. */
interface ScalingRange {
  name: string;
  min: number;
  max: number;
  object: ObjectRef;
  field: string;
}

function flagsOf({ object }: Document): string[] {
  const containers = (valueAt(object, ['spec', 'template', 'spec', 'containers']) ?? []) as Container[];
  return containers.flatMap(({ command = [], args = [] }) => [...command, ...args]);
}

function scalingRanges(documents: Documents): ScalingRange[] {
  const flagged = documents.of('Deployment', 'apps').flatMap((document) =>
    flagsOf(document).map((flag) => {
      const [min, max, ...name] = flag.slice('--nodes='.length).split(':');
      return {
        name: name.join(':'),
        min: Number(min),
        max: Number(max),
        object: refOf(document.object),
        field: 'maximum in --nodes',
      };
    }),
  );
  const reported = documents
    .of<KubeObject & { groups?: { name: string; min: number; max: number }[] }>('AutoscalerStatus', STATUS_GROUP)
    .flatMap(({ object }) => object.groups ?? []);
  const unflagged = reported.filter(({ name }) => flagged.every((each) => each.name !== name));
  return [
    ...flagged,
    ...unflagged.map((each) => ({
      ...each,
      object: { kind: 'NodeGroup', namespace: '', name: each.name },
      field: 'maximum size in the cloud',
    })),
  ];
}

/** The clouds build their own names around the group's, as in `eks-NAME-UUID`, `aks-NAME-HASH-vmss` and `gke-CLUSTER-NAME-HASH-grp`. */
function ownerOf({ name }: ScalingRange, groups: readonly ManagedGroup[]): ManagedGroup | undefined {
  const own = name.replace(/^.*\//, '');
  const words = `-${own.replace(/^(eks|aks|gke|eksctl)-/, '').replaceAll('.', '-')}-`;
  const stem = own.replace(/-grp$/, '');
  const named = groups.filter((group) => words.includes(`-${group.name.replaceAll('.', '-')}-`));
  const byNode = groups.find(({ members }) =>
    members.some((node) => /^(gke|aks)-/.test(node) && node.startsWith(stem)),
  );
  return byNode ?? named.sort((a, b) => b.name.length - a.name.length)[0];
}

/** A pool over several zones can be one of the cloud's groups for each. */
function withRanges(group: ManagedGroup, ranges: readonly ScalingRange[] = []): ManagedGroup {
  const [first] = ranges;
  if (!first) return group;
  const total = (end: 'min' | 'max'): number => ranges.reduce((sum, each) => sum + each[end], 0);
  const object = first.object.kind === 'NodeGroup' ? group.ref : first.object;
  const limit = { resource: 'nodes', most: total('max'), used: group.members.length, object, field: first.field };
  const zones = new Set(group.templates.map(({ labels }) => labels['topology.kubernetes.io/zone'])).size;
  const caveats =
    zones > ranges.length
      ? [
          'it spans zones, and its new nodes are assumed to come up in the zone that a pod needs, which the cluster autoscaler cannot ask for',
        ]
      : [];
  return { ...group, minCount: total('min'), autoscaling: { limits: [limit], minPriority: EXPENDABLE_BELOW }, caveats };
}

/** `taken` are the nodes of groups that have an object. `unmatched` are the autoscaler's groups that have no node to go by. */
export function cloudGroups(
  documents: Documents,
  taken: ReadonlySet<string>,
): { groups: ManagedGroup[]; unmatched: string[] } {
  const labelled = documents.derived(nodesOf).flatMap((node) => {
    const found = taken.has(node.name) ? undefined : GROUP_LABELS.find(([label]) => node.labels[label] !== undefined);
    return found ? { node, name: node.labels[found[0]]!, manager: found[1], repairSeconds: found[2] } : [];
  });
  const groups = [...groupBy(labelled, ({ manager, name }) => `${manager} ${name}`).values()].map(
    (own): ManagedGroup => {
      const { node, name, manager, repairSeconds } = own[0]!;
      const members = own.map((each) => each.node);
      return {
        name,
        manager,
        repairSeconds,
        ref: { kind: 'NodeGroup', namespace: '', name },
        source: node.document.source,
        members: namesOf(members),
        templates: templatesLike(members),
      };
    },
  );
  const scalable = groups.filter(({ manager }) => manager !== 'Karpenter');
  const ranges = groupBy(scalingRanges(documents), (range) => ownerOf(range, scalable));
  // Cluster API's groups are listed too, by their kind, and have objects of their own.
  const unmatched = (ranges.get(undefined) ?? []).filter(
    ({ name, max }) => max > 0 && !/^Machine(Set|Deployment)\//.test(name),
  );
  return {
    groups: groups.map((group) => withRanges(group, ranges.get(group))),
    unmatched: unmatched.map(({ name }) => name),
  };
}
