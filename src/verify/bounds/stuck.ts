// Proves that an arriving pod cannot fit. Such a pod is Pending in every run, and takes no capacity from the others.
import { isOpen } from '../../control-plane/autoscaler/launch.ts';
import type { World } from '../../control-plane/world.ts';
import { memo, unique } from '../../model/collections.ts';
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
function fitsNowhere(world: World, pod: Pod): boolean {
  const { scheduler } = world;
  return (
    scheduler.feasible(pod).length === 0 &&
    (scheduler.constraints(pod)?.every(onlyTightens) ?? false) &&
    !scheduler.nodeSets.of(pod.template).future.some((template) => isOpen(world, template)) &&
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
  const states = unique(leaving.flatMap(({ node }) => (node ? world.cluster.state[node.index]! : [])));
  const staysClosed = ({ template }: Pod): boolean =>
    states.every((state) => state & world.scheduler.nodeSets.of(template).barredBy);
  const isStuck = (pod: Pod): boolean =>
    pod.pinnedTo === undefined &&
    pod.nodeName === undefined &&
    pod.template.claims.length === 0 &&
    !pod.template.workload.controller.runsToCompletion &&
    memo(known, pod.template, () => staysClosed(pod) && !plain.bounds.alwaysPlaced(pod) && fitsNowhere(world, pod));
  const stuck = new Set(pods.filter(isStuck));
  if (stuck.size === 0) return plain;
  const others = pods.filter((pod) => !stuck.has(pod));
  const bounds = new Bounds(world, others, leaving);
  return bounds.nonePreempts(others) ? { bounds, stuck } : plain;
}
