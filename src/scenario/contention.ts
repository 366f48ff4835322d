// Where the order of two things can change what happens. Only those need to race, which keeps a search small.
import type { World } from '../control-plane/world.ts';
import { singleNodeClaims } from '../model/attachment.ts';
import { groupBy, memo, tally, unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pdb } from '../model/pdb.ts';
import { awaitedNode, type Pod, type Template, type Workload } from '../model/pod.ts';
import type { ConflictKey } from '../scheduler/declaration.ts';
import { shortOfQuota } from './quota-room.ts';

function requestedBy(pods: readonly Pod[]): Map<number, number> {
  const total = new Map<number, number>();
  for (const { template } of pods) for (const { resource, amount } of template.requests) tally(total, resource, amount);
  return total;
}

function freeOn({ cluster }: World, node: number, resource: number): number {
  const { allocatable, requested } = cluster.resources[resource]!;
  return allocatable[node]! - requested[node]!;
}

/** Those of `members` that watch a key which another holds, or hold one which another watches. */
function conflicting<T>(
  { scheduler: { conflicts } }: World,
  members: ReadonlyMap<T, readonly Template[]>,
  watched: (template: Template) => ConflictKey[],
): Set<T> {
  const watchers = new Map<ConflictKey, T[]>();
  for (const [member, templates] of members)
    for (const key of templates.flatMap(watched)) memo(watchers, key, () => []).push(member);
  const found = new Set<T>();
  for (const [member, templates] of watchers.size > 0 ? members : []) {
    const held = templates.flatMap((template) => [...conflicts.held(template)]);
    const others = held.flatMap((key) => watchers.get(key) ?? []).filter((other) => other !== member);
    for (const other of others) found.add(member).add(other);
  }
  return found;
}

/** Those of the pods that wait for this node which can keep each other off it. */
function contendingOn(world: World, node: Node, pods: readonly Pod[]): Iterable<Pod> {
  const { resources } = world.cluster;
  const hopeful = pods.filter(({ template }) =>
    template.requests.every(({ resource, amount }) => amount <= resources[resource]!.allocatable[node.index]!),
  );
  if ([...requestedBy(hopeful)].some(([resource, amount]) => amount > freeOn(world, node.index, resource)))
    return hopeful;
  const members = new Map(hopeful.map((pod) => [pod, [pod.template]]));
  return conflicting(world, members, (template) => world.scheduler.conflicts.watched(template));
}

/**
 * The pinned pods that must preempt, and whose possible victims share a PodDisruptionBudget with those of another; each
 * is mapped to its possible victims. The first to preempt uses up allowed disruptions, which changes whom the next spares.
 */
export function preemptingUnderOnePdb({ cluster, scheduler }: World, pods: readonly Pod[]): Map<Pod, Pod[]> {
  const preemptors = cluster.pdbs.length > 0 && pods.length > 1 ? pods.filter((pod) => scheduler.mayPreempt(pod)) : [];
  const victims = preemptors.flatMap((pod): [Pod, Pod[]][] => {
    const node = cluster.node(awaitedNode(pod));
    if (!node || scheduler.feasible(pod).length > 0) return [];
    const lower = node.pods.filter(({ template }) => template.priority < pod.template.priority);
    return [[pod, lower]];
  });
  const pdbsOf = (lower: readonly Pod[]): Pdb[] => unique(lower.flatMap(({ template }) => template.pdbs));
  const users = new Map<Pdb, number>();
  for (const [, lower] of victims) for (const pdb of pdbsOf(lower)) tally(users, pdb, 1);
  // One that allows no disruption is the same for each of them.
  const mayRunOut = new Set([...users].flatMap(([pdb, count]) => (count > 1 && pdb.status().allowed > 0 ? pdb : [])));
  return new Map(victims.filter(([, lower]) => pdbsOf(lower).some((pdb) => mayRunOut.has(pdb))));
}

/** For pods that each wait for one node: the sets that race, by falling priority. Most hold a single pod. */
export function racesOfPinned(world: World, pods: readonly Pod[]): Pod[][] {
  const { conflicts } = world.scheduler;
  const templates = unique(pods.map(({ template }) => template));
  const keys = new Set(templates.flatMap((template) => conflicts.watchedWidely(template)));
  const wide = new Set(
    templates.filter(
      (each) => conflicts.watchedWidely(each).length > 0 || [...conflicts.held(each)].some((key) => keys.has(key)),
    ),
  );
  const linked = preemptingUnderOnePdb(world, pods);
  const raceOf = new Map<Pod, unknown>([...linked.keys()].map((pod) => [pod, wide]));
  for (const [name, own] of groupBy(pods, awaitedNode)) {
    const node = world.cluster.node(name);
    const race = own.some((pod) => wide.has(pod.template) || linked.has(pod)) ? wide : node;
    for (const pod of node && own.length > 1 ? contendingOn(world, node, own) : []) raceOf.set(pod, race);
  }
  return [...groupBy(pods, ({ template }) => template.priority)]
    .sort(([a], [b]) => b - a)
    .flatMap(([, equal]) => [
      ...groupBy(equal, (pod) => (wide.has(pod.template) ? wide : (raceOf.get(pod) ?? pod))).values(),
    ]);
}

/**
 * Whether a node keeps capacity for the pod, wherever all that is `wanted` goes. Every node has to, if other pods or
 * volumes decide which it may take.
 */
function keepsCapacity(world: World, pod: Pod, wanted: ReadonlyMap<number, number>): boolean {
  const { requests, workload, claims } = pod.template;
  // Filling a node takes a share of what is wanted of one resource, and the shares of each resource add up to 1.
  const shareOf = (node: number): number =>
    Math.min(
      ...requests.map(({ resource, amount }) => (freeOn(world, node, resource) - amount) / wanted.get(resource)!),
    );
  if (workload.controller.perNode || claims.length + world.scheduler.conflicts.watched(pod.template).length > 0)
    return world.scheduler.candidates(pod).every((node) => shareOf(node) >= 1);
  let shares = 0;
  return world.scheduler
    .feasible(pod)
    .some((node) => shareOf(node) >= 1 || (shares += shareOf(node)) > requests.length);
}

/** Whether it starts only on the node of an old pod's volume. Any other rollout can tip the scores for that node. */
function needsOldNode({ cluster }: World, pod: Pod): boolean {
  const { controller, spec } = pod.template.workload;
  return !controller.stableIdentity && spec?.strategy?.type !== 'Recreate' && singleNodeClaims(cluster, pod).length > 0;
}

/** Those of the workloads whose rollouts can take a node from each other. */
export function contendingRollouts(world: World, workloads: readonly Workload[]): Set<Workload> {
  const { controllers, scheduler, cluster } = world;
  const fresh = new Map<Workload, Pod>();
  for (const workload of workloads) {
    const pod = controllers.specimen(workload);
    if (!('rejected' in pod)) fresh.set(workload, pod);
  }
  const arriving = [...fresh].flatMap(([{ replicas, pods }, pod]) =>
    Array<Pod>(Math.max(replicas, pods.size, 1)).fill(pod),
  );
  if (shortOfQuota(world, arriving).some((workload) => fresh.has(workload))) return new Set(workloads);
  const wanted = requestedBy([...arriving, ...cluster.pending]);
  if (![...fresh.values()].every((pod) => keepsCapacity(world, pod, wanted) && !needsOldNode(world, pod)))
    return new Set(workloads);
  const templatesOf = (pod: Pod): Template[] =>
    unique([pod, ...pod.template.workload.pods].map(({ template }) => template));
  const members = new Map([...fresh].map(([workload, pod]) => [workload, templatesOf(pod)]));
  return conflicting(world, members, (template) => scheduler.conflicts.watched(template));
}
