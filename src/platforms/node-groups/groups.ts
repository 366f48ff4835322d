// Finds a cluster's node groups, in whichever form its platform has them, and amends them with the user's NodeGroups.
import { type Document, type Documents, refOf } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { MachineSize, NodeTemplate } from '../../model/node-group.ts';
import { makeNode, type Node } from '../../model/node.ts';
import { type Labels, ZONE } from '../../model/objects.ts';
import { parseDuration } from '../../model/quantity.ts';
import { selects } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { annotatedPool, nodesInPool } from '../node-pool.ts';
import { withoutUndefined } from '../operators/read.ts';
import { designIn } from '../topology/design.ts';
import { topologyNodes } from '../topology/nodes.ts';
import { cloudGroups } from './cloud-groups.ts';
import {
  amended,
  EXPENDABLE_BELOW,
  limitAt,
  type ManagedGroup,
  membersOf,
  namesOf,
  nodesOf,
  systemTemplate,
  templateLike,
  templatesLike,
} from './group.ts';
import { capacityOf, INSTANCE_TYPE, instanceType } from './instance-types.ts';
import { karpenterGroups } from './karpenter.ts';
import { machineGroups } from './machine-sets.ts';
import type { NodeGroupObject, NodeGroupSpec } from './node-group.ts';

export interface FoundGroups {
  groups: ManagedGroup[];
  /** The cluster autoscaler's groups of which nothing is known but their names. */
  unmatched: string[];
}

type Written = NonNullable<NodeGroupSpec['template']>;

/** The pools of a Topology that an autoscaler may grow. They keep what their labels say about their platform. */
function withDesignedPools(documents: Documents, groups: readonly ManagedGroup[]): ManagedGroup[] {
  const design = designIn(documents);
  const nodes = documents.derived(nodesOf);
  if (!design || !nodes.every(annotatedPool)) return [...groups];
  const { object, source } = design;
  const grown = object.spec.pools.flatMap((pool): ManagedGroup[] => {
    if (pool.maxCount === undefined) return [];
    const members = nodes.filter((node) => annotatedPool(node) === pool.name);
    const sample = { ...pool, hosts: undefined, count: pool.zones?.length || 1 };
    const templates = topologyNodes({ source, object: { ...object, spec: { ...object.spec, pools: [sample] } } })
      .map(makeNode)
      .map(templateLike);
    const ref = refOf(object);
    const limit = {
      resource: 'nodes',
      most: pool.maxCount,
      used: members.length,
      object: ref,
      field: `maxCount of the pool ${pool.name}`,
    };
    const labelled = groups.find((group) => group.members.includes(members[0]?.name ?? ''));
    return [
      {
        ...labelled,
        name: pool.name,
        ref,
        source,
        members: namesOf(members),
        templates,
        autoscaling: { limits: [{ ...limit, raise: poolRaise(design, pool.name) }], minPriority: EXPENDABLE_BELOW },
      },
    ];
  });
  const taken = new Set(grown.flatMap(({ members }) => members));
  return [...grown, ...groups.filter(({ members }) => !members.some((name) => taken.has(name)))];
}

function poolRaise(
  design: NonNullable<ReturnType<typeof designIn>>,
  name: string,
): ReturnType<typeof limitAt>['raise'] {
  const path = ['spec', 'pools', design.object.spec.pools.findIndex((pool) => pool.name === name), 'maxCount'];
  return (value) => ({ document: design, edit: { op: 'set', path, value } });
}

/** What the template says of a node's size, over what the group's nodes have. The reservation for the system stays as it is. */
function sizesOf(
  { instanceType: name, cpu, memory, disk, pods, resources }: Written,
  known: readonly MachineSize[],
): readonly MachineSize[] {
  const type = instanceType(name);
  const stated = withoutUndefined({
    ...(type && capacityOf(type, pods ?? 110)),
    ...resources,
    ...withoutUndefined({ cpu, memory, pods, 'ephemeral-storage': disk }),
  }) as MachineSize['capacity'];
  if (Object.keys(stated).length === 0) return name === undefined ? known : known.filter((size) => size.name === name);
  const [like] = known;
  const defaults = { pods: 110, 'ephemeral-storage': '100Gi' };
  const size = {
    name,
    capacity: { ...defaults, ...like?.capacity, ...stated },
    allocatable: { ...defaults, ...like?.allocatable, ...stated },
  };
  return 'cpu' in size.capacity && 'memory' in size.capacity ? [size] : [];
}

function templatesOf(
  documents: Documents,
  known: readonly NodeTemplate[],
  written: Written,
  selected: Labels | undefined,
): NodeTemplate[] {
  const { zones, architecture = instanceType(written.instanceType)?.architecture } = written;
  const inZone = (zone: string | undefined): NodeTemplate[] => {
    const there = known.filter(({ labels }) => labels[ZONE] === zone);
    const system = systemTemplate(documents, zone, architecture);
    return there.length > 0 ? there : [known[0] ? amended(known[0], system.labels, []) : amended(system, selected, [])];
  };
  const all = zones?.flatMap(inZone) ?? (known.length > 0 ? known : inZone(undefined));
  const labels = {
    ...(architecture && { 'kubernetes.io/arch': architecture }),
    ...(written.instanceType && { [INSTANCE_TYPE]: written.instanceType }),
    ...written.labels,
  };
  return all.map((each) => ({ ...amended(each, labels, written.taints), sizes: sizesOf(written, each.sizes) }));
}

function membersFor(
  documents: Documents,
  {
    object: {
      metadata: { name },
      spec,
    },
    source,
  }: Document<NodeGroupObject>,
  base: ManagedGroup | undefined,
  groups: readonly ManagedGroup[],
): Node[] {
  if (spec.nodes) return membersOf(documents, name, ({ labels }) => selects(spec.nodes, labels));
  const named = new Set(base?.members ?? namesOf(nodesInPool(documents.derived(nodesOf), name)));
  const members = membersOf(documents, name, (node) => named.has(node.name));
  if (base || members.length > 0 || spec.template || documents.derived(nodesOf).length === 0) return members;
  const known =
    groups.length > 0
      ? `; the groups are ${listOf(
          groups.map((group) => group.name),
          8,
        )}`
      : '';
  throw new InputError(`there is no node group ${name}, so spec.nodes or spec.template is needed${known}`, source);
}

function upgradeOf({ spec }: NodeGroupObject, base: ManagedGroup | undefined): ManagedGroup['upgrade'] {
  const { drainTimeout, ...upgrade } = spec.upgrade ?? {};
  return { ...base?.upgrade, ...upgrade, ...(drainTimeout && { drainSeconds: parseDuration(drainTimeout) }) };
}

function declaredGroup(
  documents: Documents,
  document: Document<NodeGroupObject>,
  groups: readonly ManagedGroup[],
): ManagedGroup {
  const {
    metadata: { name },
    spec,
  } = document.object;
  const named = groups.find((group) => group.name === name);
  const members = membersFor(documents, document, named, groups);
  const base = named ?? groups.find((group) => group.members.includes(members[0]?.name ?? ''));
  const known = named && !spec.nodes ? named.templates : templatesLike(members);

  const own = { ref: refOf(document.object), source: document.source };
  return {
    ...base,
    ...(named?.document ? { ref: named.ref, source: named.source } : own),
    name,
    members: namesOf(members),
    templates: templatesOf(documents, known, spec.template ?? {}, spec.nodes?.matchLabels),
    ...rangeOf(document, base, members.length),
    ...(spec.count !== undefined && { wanted: { count: spec.count, field: 'count', document } }),
    ...(!named?.declaredIn && {
      declaredIn: { labels: `spec.template.labels of NodeGroup ${name}`, sizes: `spec.template of NodeGroup ${name}` },
    }),
    upgrade: upgradeOf(document.object, base),
  };
}

function rangeOf(
  document: Document<NodeGroupObject>,
  base: ManagedGroup | undefined,
  used: number,
): Pick<ManagedGroup, 'minCount' | 'autoscaling'> {
  const { minCount = base?.minCount, maxCount: most } = document.object.spec;
  if (most === undefined) return { minCount };
  // The group's own maximum comes first among its limits.
  const kept = (base?.autoscaling?.limits ?? []).filter(({ resource }, at) => at > 0 || resource !== 'nodes');
  const limits = [limitAt(document, ['spec', 'maxCount'], { resource: 'nodes', most, used }), ...kept];
  return { minCount, autoscaling: { minPriority: EXPENDABLE_BELOW, ...base?.autoscaling, limits } };
}

export function nodeGroupsDeclaredIn(documents: Documents): readonly Document<NodeGroupObject>[] {
  return documents.of<NodeGroupObject>('NodeGroup', 'stowage.dev');
}

/** Use it through `documents.derived`. */
export function nodeGroupsIn(documents: Documents): FoundGroups {
  const described = [...karpenterGroups(documents), ...machineGroups(documents)];
  const cloud = cloudGroups(documents, new Set(described.flatMap(({ members }) => members)));
  const found = withDesignedPools(documents, [...described, ...cloud.groups]);
  const declared = nodeGroupsDeclaredIn(documents).map((document) => declaredGroup(documents, document, found));
  const taken = new Set(declared.flatMap(({ members }) => members));
  const others = found
    .filter(
      ({ name, members }) =>
        declared.every((each) => each.name !== name) &&
        !(members.length > 0 && members.every((each) => taken.has(each))),
    )
    .map((group) => ({ ...group, members: group.members.filter((name) => !taken.has(name)) }));
  return {
    groups: [...declared, ...others],
    unmatched: cloud.unmatched.filter((own) => declared.every(({ name }) => !own.includes(name))),
  };
}
