// Which pods and workloads cannot bear on each other, so that each set can be searched alone.
import { isOpen } from '../control-plane/autoscaler/launch.ts';
import { quorumOf } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { DisjointSets, groupBy, unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { type Pod, staysOnNode, type Template, type Workload } from '../model/pod.ts';
import { isSteady } from '../scenario/quota-room.ts';
import { isHard } from '../scheduler/spread-domains.ts';

/** Joins two templates if they share a workload, a PodDisruptionBudget or a quota that may run out, or if one holds a key that the other watches. */
function linked(world: World, templates: readonly Template[]): DisjointSets<unknown> {
  const { conflicts } = world.scheduler;
  const watches = new Map(templates.map((each) => [each, conflicts.watched(each)]));
  const watched = new Set([...watches.values()].flat());
  const sets = new DisjointSets<unknown>();
  for (const [template, keys] of watches) {
    const held = [...conflicts.held(template)].filter((key) => watched.has(key));
    for (const link of [template.workload, ...template.pdbs, ...keys, ...held]) sets.join(template, link);
    if (!isSteady(world, template.quotas)) sets.join(template, template.quotas);
  }
  return sets;
}

/** Splits pods into sets that bear on each other only by using up capacity. */
export function components(world: World, pods: readonly Pod[]): Pod[][] {
  const sets = linked(world, unique(pods.map((pod) => pod.template)));
  return [...groupBy(pods, (pod) => sets.root(pod.template)).values()];
}

/** The templates of the pods that a workload has, and of the next one that it would make. */
export function templatesOf({ controllers }: World, workload: Workload): Template[] {
  const next = workload.spec?.controller && controllers.specimen(workload);
  const pods = next && !('rejected' in next) ? [...workload.pods, next] : [...workload.pods];
  return unique(pods.map(({ template }) => template));
}

function linkCounted(world: World, workloads: readonly Workload[], sets: DisjointSets<unknown>): void {
  for (const workload of workloads.filter(({ controller }) => !controller.perNode))
    for (const { members } of [...world.requirements.of(workload), quorumOf(world, workload) ?? { members: [] }])
      sets.join(workload, members.find(({ controller }) => !controller.perNode) ?? workload);
}

/** Splits workloads in the same way. */
export function workloadComponents(world: World, workloads: readonly Workload[]): Workload[][] {
  const sets = linked(
    world,
    workloads.flatMap((workload) => templatesOf(world, workload)),
  );
  linkCounted(world, workloads, sets);
  return [...groupBy(workloads, (workload) => sets.root(workload)).values()];
}

/** Joins the templates that may get nodes of one group, or under one limit. */
function linkByGrowth(world: World, templates: readonly Template[], sets: DisjointSets<unknown>): void {
  const open = new Set(world.cluster.nodeGroups.autoscaled.filter((each) => isOpen(world, each)));
  if (open.size === 0) return;
  for (const { group } of open) for (const limit of group.autoscaling!.limits) sets.join(limit, group);
  for (const template of templates.filter(({ workload }) => !staysOnNode(workload))) {
    // A new node is a new domain of a spread, even to a pod that cannot run on it.
    const bearing = template.spread.some(isHard) ? open : world.scheduler.nodeSets.of(template).future;
    for (const each of bearing) if (open.has(each)) sets.join(template, each.group);
  }
}

/**
 * Names the partition of a workload or node. Partitions share no constraint and no node that a pod could move to, so
 * nothing in one bears on another. Use it through `world.derived`.
 */
export function partitionsOf(world: World): (subject: Workload | Node) => unknown {
  const { cluster, scheduler } = world;
  const templates = cluster.workloads.flatMap((workload) => templatesOf(world, workload));
  const sets = linked(world, templates);
  // Partitions outlast changes of scale, after which any quota may run out.
  for (const template of templates)
    if (template.charges.size > 0 && !template.workload.controller.perNode) sets.join(template, template.quotas);
  const mobile = templates.filter(({ workload }) => !workload.controller.perNode);
  for (const [{ candidates }, own] of groupBy(mobile, (template) => scheduler.nodeSets.of(template))) {
    const movable = own.filter(({ workload }) => !staysOnNode(workload));
    if (!movable[0]) continue;
    for (const template of movable) sets.join(template, movable[0]);
    for (const index of candidates) sets.join(cluster.nodes[index], movable[0]);
  }
  linkByGrowth(world, mobile, sets);
  linkCounted(world, cluster.workloads, sets);
  for (const { template, node, nodeName } of cluster.pods()) {
    const own = node ?? cluster.node(nodeName);
    if (own && !template.workload.controller.perNode) sets.join(template, own);
  }
  return (subject) => sets.root(subject);
}
