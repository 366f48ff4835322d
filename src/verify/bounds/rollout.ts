// Proves that a rollout completes, without running it: every new pod has a node even with all old pods in place.
import type { World } from '../../control-plane/world.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { placeablePending } from '../../scenario/pending.ts';
import { daemonUpdate } from '../../scenario/rollout/daemon-set.ts';
import { rollingStrategy } from '../../scenario/rollout/rollout.ts';
import type { Constraint } from '../../scheduler/declaration.ts';
import { Bounds } from './scheduling.ts';

function newPods(world: World, workload: Workload, old: readonly Pod[]): Pod[] | undefined {
  const pods: Pod[] = [];
  const same = workload.controller.stableIdentity ? undefined : world.controllers.specimen(workload);
  for (const { ordinal } of old) {
    const pod = same ?? world.controllers.specimen(workload, { ordinal });
    if ('rejected' in pod || pod.nodeName !== undefined) return undefined;
    pods.push(pod);
  }
  return pods;
}

function isPerNode(constraint: Constraint): boolean {
  if (constraint.kind === 'exclusion') return constraint.topology?.perNode ?? true;
  return ['fixed', 'capacity', 'steady'].includes(constraint.kind);
}

/** A DaemonSet pod needs only its own node, so each node can be tested by itself. */
function fitsEveryNode(world: World, workload: Workload, old: readonly Pod[], fresh: Pod): boolean {
  if (!world.scheduler.constraints(fresh)?.every(isPerNode)) return false;
  const { nodes, surge, heldUp } = daemonUpdate(world, workload, rollingStrategy(workload)!);
  if (heldUp) return false;
  if (surge === 0) for (const pod of old) world.cluster.remove(pod);
  // A waiting pod could slip into the gap, though one of lower priority would be preempted again.
  for (const pod of world.cluster.pending) {
    if (pod.template.priority >= fresh.template.priority && world.scheduler.feasible(pod).length > 0) return false;
  }
  const feasible = new Set(world.scheduler.feasible(fresh));
  return nodes.every((node) => feasible.has(node.index));
}

/** Whether a restart completes whichever nodes are chosen, shown without running it. False only means doubt. */
export function surelyRollsOut(world: World, workload: Workload): boolean {
  const old = [...workload.pods];
  // A node agent that is not Ready is simply replaced first, unless its replacement would be no better.
  const orderly = workload.controller.perNode
    ? !world.revisions.of(workload).neverReady && old.every(({ node, terminating }) => node && !terminating)
    : old.length === workload.replicas && old.every(({ ready }) => ready);
  if (!orderly) return false;
  if (old.length === 0) return true;
  return world.trial(() => {
    world.revisions.restart(workload);
    const fresh = newPods(world, workload, old);
    if (!fresh) return false;
    if (workload.controller.perNode) return fitsEveryNode(world, workload, old, fresh[0]!);
    const bounds = new Bounds(world, [...fresh, ...placeablePending(world)], old);
    return fresh.every((pod) => bounds.alwaysPlaced(pod));
  });
}
