// What a new node of a group would be: its DaemonSet pods, the sizes that hold a pod, and the limits in the way.
import { memo } from '../../model/collections.ts';
import { chargeOf, type GroupTemplate, type Launch, type NodeLimit, type MachineSize } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import { BETA_ZONE, type ResourceList, ZONE } from '../../model/objects.ts';
import type { Pod, Request, Workload } from '../../model/pod.ts';
import { amountOf, milli } from '../../model/quantity.ts';
import type { World } from '../world.ts';

/** Amounts by resource index. */
export type Load = readonly number[];

const newLoads = (): Map<GroupTemplate, Load> => new Map();
const envelopes = new WeakMap<readonly MachineSize[], MachineSize>();

function daemonSetsOf({ cluster }: World): Workload[] {
  return cluster.workloads.filter(({ controller, nodeBound }) => controller.perNode && !nodeBound);
}

/** Adds a Ready node with the DaemonSet pods that fit on it, those of the highest priority first. The others are dropped, or given to `onUnfit`. */
export function startNode(world: World, launch: Launch, onUnfit?: (pod: Pod) => void): Node {
  const { cluster, controllers, scheduler } = world;
  // The list is the same with one more node, and would otherwise be worked out again.
  const daemonSets = world.derived(daemonSetsOf);
  const node = cluster.addNode(launch);
  const agents = daemonSets
    .filter((workload) => controllers.isTarget(workload, node))
    .flatMap((workload) => controllers.create(workload, { pinnedTo: node.name }) ?? []);
  for (const pod of agents.sort((a, b) => b.template.priority - a.template.priority)) {
    if (scheduler.feasible(pod).length > 0) scheduler.bind(pod, node);
    else if (onUnfit) onUnfit(pod);
    else cluster.remove(pod);
  }
  return node;
}

/** A size with the most of each resource that any of the sizes has. It stands in until the real size is chosen. */
export function envelopeOf({ sizes }: GroupTemplate): MachineSize {
  return memo(envelopes, sizes, () => {
    const allocatable: ResourceList = {};
    for (const [name, amount] of sizes.flatMap((size) => Object.entries(size.allocatable)))
      if (milli(amount) > milli(allocatable[name])) allocatable[name] = amount;
    return { capacity: {}, allocatable };
  });
}

/** Looks at a new node of the template, of any size, and takes it away again. */
export function onNewNode<T>(world: World, template: GroupTemplate, look: (node: Node) => T): T {
  return world.trial(() => look(startNode(world, { template, size: envelopeOf(template) })));
}

export function loadOf({ cluster }: World, { index }: Node): Load {
  return cluster.resources.map(({ requested }) => requested[index]!);
}

/** What the DaemonSets request on a new node. */
export function daemonLoad(world: World, template: GroupTemplate): Load {
  return memo(world.derived(newLoads), template, () => onNewNode(world, template, (node) => loadOf(world, node)));
}

export function withRequests(load: Load, requests: readonly Request[]): Load {
  const total = [...load];
  for (const { resource, amount } of requests) total[resource] = (total[resource] ?? 0) + amount;
  return total;
}

export function holds({ cluster }: World, { allocatable }: MachineSize, load: Load): boolean {
  return load.every((amount, resource) => {
    const { name } = cluster.resources[resource]!;
    return amount === 0 || amount <= amountOf(name, allocatable[name]);
  });
}

export function limitsOf({ group }: GroupTemplate): readonly NodeLimit[] {
  return group.autoscaling?.limits ?? [];
}

/** The first limit that one more node of this size would exceed.  */
export function limitInTheWay({ cluster }: World, template: GroupTemplate, size: MachineSize): NodeLimit | undefined {
  return limitsOf(template).find((limit) => chargeOf(limit, size.capacity) > cluster.nodeGroups.left(limit));
}

export function zoneOfTemplate({ labels }: GroupTemplate): string | undefined {
  return labels[ZONE] ?? labels[BETA_ZONE];
}

export function isInLostZone({ cluster }: World, template: GroupTemplate): boolean {
  return cluster.lostZones.some((zone) => zone === zoneOfTemplate(template));
}

/** Whether the autoscaler could add a node from the template now. */
export function isOpen(world: World, template: GroupTemplate): boolean {
  return (
    template.group.autoscaling !== undefined &&
    !isInLostZone(world, template) &&
    template.sizes.some((size) => !limitInTheWay(world, template, size))
  );
}

/** A pod that waits for one node, or for a scheduling gate, is not marked as unschedulable in a way that a new node helps. */
export function mayGetNewNode({ pinnedTo, nodeName, template }: Pod): boolean {
  return pinnedTo === undefined && nodeName === undefined && !template.spec.schedulingGates?.length;
}

export function outranksCutoff({ template: { priority } }: Pod, { group }: GroupTemplate): boolean {
  return priority >= (group.autoscaling?.minPriority ?? -Infinity);
}

/** The templates from which a node may be added for the pod, going by its selectors, tolerations and priority. */
export function templatesFor(world: World, pod: Pod): GroupTemplate[] {
  if (!mayGetNewNode(pod)) return [];
  const { future } = world.scheduler.nodeSets.of(pod.template);
  return future.filter((template) => outranksCutoff(pod, template) && isOpen(world, template));
}

/** The sizes that hold the pod beside the DaemonSets, smallest first. */
export function sizesFor(world: World, template: GroupTemplate, pod: Pod): MachineSize[] {
  const load = withRequests(daemonLoad(world, template), pod.template.requests);
  return template.sizes.filter((size) => holds(world, size, load));
}

/** Says that a result rests on new nodes of the group. */
export function assumeSupply(world: World, { group }: GroupTemplate): void {
  world.assume(group.ref, `the cloud is assumed to supply the new nodes of the group ${group.name}`);
}
