// Proves that a set of nodes is too small. For each measure, such as CPU, no placement exists if the pods need more
// than the nodes offer after the worst loss. Every measure understates the need, so exceeding one is a proof, while
// passing them all proves nothing.
import type { World } from '../control-plane/world.ts';
import { groupBy, memo, sum, unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Template } from '../model/pod.ts';
import { assumeRunning, Converge } from '../scenario/converge.ts';
import type { NodeSet } from '../scheduler/node-sets.ts';
import { lossesOf, movesOnLoss, openNodes } from './trial.ts';
import type { Survive } from './trial.ts';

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
interface Batch {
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
  batches: readonly Batch[],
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
function* resourceMeasures(world: World, batches: readonly Batch[], free: readonly Float64Array[]): Generator<Measure> {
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
function onePerNodeReason({ terms, groups, ports }: Template): string | undefined {
  const repels = terms.some(
    ({ anti, required, group, topology }) =>
      anti && required && groups.includes(group) && topology.perNode && !topology.domainOf.includes(-1),
  );
  return repels ? 'anti-affinity' : ports.length > 0 ? 'host ports' : undefined;
}

function* onePerNodeMeasures(world: World, batches: readonly Batch[]): Generator<Measure> {
  const apart = batches.filter(({ pod }) => onePerNodeReason(pod.template));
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
    yield measureOf(onePerNodeReason(pod.template)!, offers, own, () => 1);
  }
}

/** The node that the pod runs on in the input or, unless the pod may stay Pending, the only node that it can run on. */
function assignedNode({ cluster }: World, pod: Pod, mayStayPending: boolean): Node | undefined {
  return (pod.source && pod.node) ?? (mayStayPending ? undefined : cluster.node(pod.pinnedTo ?? pod.nodeName));
}

/**
 * Takes the measures before any pod is scheduled. Pods that run in the input, and DaemonSet and static pods, stay on
 * their nodes. The `excused` workloads may stay Pending, so they are not counted.
 */
export function measuresOf(world: World, excused: ReadonlySet<string> = new Set()): Measure[] {
  const { cluster } = world;
  return world.trial(() => {
    new Converge(world).begin();
    assumeRunning(world);
    const free = cluster.resources.map(({ allocatable }) => allocatable.slice());
    const byTemplate = new Map<Template, Batch>();
    for (const pod of cluster.workloads.flatMap(({ pods }) => [...pods])) {
      const { template } = pod;
      const isExcused = excused.has(refKey(template.workload.ref));
      const node = assignedNode(world, pod, isExcused);
      if (node) for (const { resource, amount } of template.requests) free[resource]![node.index]! -= amount;
      if (isExcused || !movesOnLoss(world, pod)) continue;
      const batch = memo(byTemplate, template, (): Batch => ({ pod, waiting: 0, running: [] }));
      if (node) batch.running.push(node);
      else batch.waiting++;
    }
    const batches = [...byTemplate.values()];
    return [...resourceMeasures(world, batches, free), ...onePerNodeMeasures(world, batches)];
  });
}

/** Returns how much of a measure the worst loss costs: what its nodes offer, plus what their pods need elsewhere. */
export function worstLoss(world: World, survive: Survive): (measure: Measure) => number {
  const losses = lossesOf(world, survive);
  return ({ offers, displaces }) =>
    losses.reduce(
      (worst, { nodes }) =>
        Math.max(
          worst,
          sum(nodes, ({ index }) => offers[index]! + displaces[index]!),
        ),
      0,
    );
}

/** Lists the resources and constraints that are insufficient for every possible placement of the pods. */
export function provedShortOf(world: World, survive: Survive, excused: ReadonlySet<string>): string[] {
  const lost = worstLoss(world, survive);
  const exceeded = measuresOf(world, excused).filter(
    (measure) => measure.need > sum(measure.offers, (offer) => offer) - lost(measure),
  );
  return unique(exceeded.map(({ limitedBy }) => limitedBy));
}
