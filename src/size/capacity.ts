// Applies the packing bound to the losses that a size has to survive.
import type { World } from '../control-plane/world.ts';
import { memo, sum, unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Template } from '../model/pod.ts';
import { assumeRunning, Converge } from '../scenario/converge.ts';
import { packingMeasures } from '../verify/bounds/packing.ts';
import type { Measure, PodBatch } from '../verify/bounds/packing.ts';
import { lossesOf, movesOnLoss } from './trial.ts';
import type { Survive } from './trial.ts';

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
    new Converge(world).reconcile();
    assumeRunning(world);
    const free = cluster.resources.map(({ allocatable }) => allocatable.slice());
    const byTemplate = new Map<Template, PodBatch>();
    for (const pod of cluster.workloads.flatMap(({ pods }) => [...pods])) {
      const { template } = pod;
      const isExcused = excused.has(refKey(template.workload.ref));
      const node = assignedNode(world, pod, isExcused);
      if (node) for (const { resource, amount } of template.requests) free[resource]![node.index]! -= amount;
      if (isExcused || !movesOnLoss(world, pod)) continue;
      const batch = memo(byTemplate, template, (): PodBatch => ({ pod, waiting: 0, running: [] }));
      if (node) batch.running.push(node);
      else batch.waiting++;
    }
    const batches = [...byTemplate.values()];
    return packingMeasures(world, batches, free);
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
