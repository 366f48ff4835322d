// Proves that a set of nodes is too small. For each measure, such as CPU, no placement exists if the pods need more
// than the nodes offer. Every measure understates the need, so exceeding one is a proof, while
// passing them all proves nothing.
import type { World } from '../../control-plane/world.ts';
import { groupBy, sum, unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import type { Pod, Template } from '../../model/pod.ts';
import type { NodeSet } from '../../scheduler/node-sets.ts';

/** A quantity that pods consume, counted so that every possible placement needs at least `need` of it. */
export interface Measure {
  limitedBy: string;
  need: number;
  /** By node index, what the node offers. */
  offers: number[];
  /** By node index, what the node's running pods will need elsewhere if it is lost. */
  displaces: number[];
}

/** The pods of one template: how many still need a node, and the nodes on which the others run. */
export interface PodBatch {
  pod: Pod;
  waiting: number;
  running: Node[];
}

/** At most this many node sets, request sizes and workloads are measured. Skipping the rest only weakens the bound. */
const MAX_MEASURED = 16;

function largest<T>(items: Iterable<T>, size: (item: T) => number): T[] {
  return [...items].sort((a, b) => size(b) - size(a)).slice(0, MAX_MEASURED);
}

function measureOf(
  limitedBy: string,
  offers: number[],
  batches: readonly PodBatch[],
  weight: (template: Template) => number,
): Measure {
  const measure = { limitedBy, need: 0, offers, displaces: offers.map(() => 0) };
  for (const { pod, waiting, running } of batches) {
    const each = weight(pod.template);
    measure.need += each * waiting;
    for (const { index } of running) measure.displaces[index]! += each;
  }
  return measure;
}

/**
 * Measures each resource in whole units of a request size: a node with 8 CPUs holds two pods of 3 CPUs, and the
 * remainder is useless to them. Pods that are restricted to some nodes are also measured against those nodes alone.
 */
function* resourceMeasures(
  world: World,
  batches: readonly PodBatch[],
  free: readonly Float64Array[],
): Generator<Measure> {
  const { cluster, scheduler } = world;
  const bySet = groupBy(batches, ({ pod }): NodeSet => scheduler.nodeSets.of(pod.template));
  const groups = [...bySet.values()].map((own) => ({ own, nodes: new Set(openNodes(world, own[0]!.pod)) }));
  const everywhere = new Set(groups.flatMap(({ nodes }) => [...nodes]));
  const commonest = largest(groups, ({ own }) => sum(own, ({ waiting }) => waiting)).map(({ nodes }) => nodes);
  for (const within of [everywhere, ...commonest.filter(({ size }) => size < everywhere.size)]) {
    const confined = groups
      .filter(({ nodes }) => [...nodes].every((node) => within.has(node)))
      .flatMap(({ own }) => own);
    for (const [resource, { name }] of cluster.resources.entries()) {
      const request = ({ requests }: Template): number =>
        requests.find((each) => each.resource === resource)?.amount ?? 0;
      const sizes = unique(confined.map(({ pod }) => request(pod.template))).filter((size) => size > 1);
      for (const unit of [1, ...largest(sizes, (size) => size)]) {
        const offers = cluster.nodes.map((node) =>
          within.has(node) ? Math.max(0, Math.floor(free[resource]![node.index]! / unit)) : 0,
        );
        yield measureOf(name, offers, confined, (template) => Math.floor(request(template) / unit));
      }
    }
  }
}

/** Names the constraint that keeps two pods of the template off the same node, if there is one. */
function onePerNodeReason({ scheduler }: World, pod: Pod): string | undefined {
  const held = scheduler.conflicts.held(pod.template);
  const exclusions = scheduler.constraints(pod)?.filter((each) => each.kind === 'exclusion');
  return exclusions?.findLast(
    ({ key, topology }) => held.has(key) && (!topology || (topology.perNode && topology.complete)),
  )?.cause;
}

function* onePerNodeMeasures(world: World, batches: readonly PodBatch[]): Generator<Measure> {
  const apart = batches.filter(({ pod }) => onePerNodeReason(world, pod));
  const families = groupBy(apart, ({ pod: { template } }) => {
    const { workload, terms, ports } = template;
    const rules = [terms.map(({ written }) => written), ports, world.scheduler.nodeSets.of(template).id];
    return `${workload.id} ${template.labels['pod-template-hash']} ${JSON.stringify(rules)}`;
  });
  for (const own of largest(families.values(), (family) =>
    sum(family, ({ waiting, running }) => waiting + running.length),
  )) {
    const { pod } = own[0]!;
    const open = new Set(openNodes(world, pod));
    for (const node of own.flatMap(({ running }) => running)) open.delete(node);
    const offers = world.cluster.nodes.map((node) => Number(open.has(node)));
    yield measureOf(onePerNodeReason(world, pod)!, offers, own, () => 1);
  }
}

/** The nodes that are up, and that the pod's selectors and tolerations allow. */
export function openNodes({ cluster, scheduler }: World, pod: Pod): Node[] {
  const { barredBy } = scheduler.nodeSets.of(pod.template);
  return [...scheduler.candidates(pod)]
    .map((index) => cluster.nodes[index]!)
    .filter((node) => !cluster.is(node, barredBy));
}

/** `free` is what each node has left, by resource index and then node index. */
export function packingMeasures(world: World, batches: readonly PodBatch[], free: readonly Float64Array[]): Measure[] {
  return [...resourceMeasures(world, batches, free), ...onePerNodeMeasures(world, batches)];
}
