// Proves that an arriving pod cannot fit. Such a pod is Pending in every run, and takes no capacity from the others.
import { templatesFor } from '../../control-plane/autoscaler/launch.ts';
import type { World } from '../../control-plane/world.ts';
import { memo } from '../../model/collections.ts';
import type { Pod, Template } from '../../model/pod.ts';
import type { Movement } from '../../scenario/phase.ts';
import type { Constraint } from '../../scheduler/declaration.ts';
import { Bounds } from './scheduling.ts';

/** Whether a node that fails it can pass only once a pod has left that very node. */
function onlyTightens(constraint: Constraint): boolean {
  if (constraint.kind === 'exclusion') return constraint.topology?.perNode ?? true;
  return constraint.kind === 'fixed' || constraint.kind === 'capacity';
}

/** It holds as long as pods leave only nodes that are closed to this one, and none is preempted. */
function fitsNowhere(world: World, pod: Pod, leaving: readonly Pod[]): boolean {
  const { cluster, scheduler } = world;
  const { barredBy } = scheduler.nodeSets.of(pod.template);
  return (
    scheduler.feasible(pod).length === 0 &&
    leaving.every(({ node }) => !node || cluster.is(node, barredBy)) &&
    (scheduler.constraints(pod)?.every(onlyTightens) ?? false) &&
    templatesFor(world, pod).length === 0 &&
    !scheduler.preemptionCandidates(pod)
  );
}

export function boundsWithoutStuck(
  world: World,
  { arrivals, leaving, entangled }: Movement,
  isProved: (bounds: Bounds, pod: Pod) => boolean,
): { bounds: Bounds; stuck: ReadonlySet<Pod> } {
  const pods = arrivals.map(({ pod }) => pod);
  const plain = { bounds: new Bounds(world, pods, leaving), stuck: new Set<Pod>() };
  if (entangled || pods.every((pod) => isProved(plain.bounds, pod))) return plain;
  const known = new Map<Template, boolean>();
  const isStuck = (pod: Pod): boolean =>
    pod.pinnedTo === undefined &&
    pod.nodeName === undefined &&
    pod.template.claims.length === 0 &&
    !pod.template.workload.controller.runsToCompletion &&
    memo(known, pod.template, () => !plain.bounds.alwaysPlaced(pod) && fitsNowhere(world, pod, leaving));
  const stuck = new Set(pods.filter(isStuck));
  if (stuck.size === 0) return plain;
  const others = pods.filter((pod) => !stuck.has(pod));
  const bounds = new Bounds(world, others, leaving);
  const { lowestPriority } = world.cluster.templates;
  return others.every((pod) => pod.template.priority <= lowestPriority || bounds.alwaysPlaced(pod))
    ? { bounds, stuck }
    : plain;
}
