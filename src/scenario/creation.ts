// Pods that a ResourceQuota refused, and that their controllers create once there is room.
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { byId, type Pod, type Workload } from '../model/pod.ts';
import type { Problem } from './outcome.ts';
import { type Movement, single, type Task } from './phase.ts';
import { isSteady, missingPods } from './quota-room.ts';

/** A task for each waiting controller. `syncOf` gives the sync of one that is in a rollout. */
export function creationTasks(
  world: World,
  tierOf: (workload: Workload) => number = () => 0,
  syncOf?: (workload: Workload) => (() => void) | undefined,
): Task[] {
  const { quotas, controllers } = world;
  if (quotas.waiting.size === 0) return [];
  return [...quotas.waiting.keys()].sort(byId).map((workload) => ({
    name: 'create',
    tier: tierOf(workload),
    options: () => {
      const next = quotas.waiting.get(workload);
      const take = (): void => controllers.retry(workload, syncOf?.(workload));
      return next && quotas.hasRoomFor(next.template) ? single(take) : undefined;
    },
  }));
}

/** For pods that reach the scheduler together: all are created before any is scheduled, and a DaemonSet's before the others. */
export function creationsFirst(world: World): Task[] {
  const tasks = creationTasks(world, ({ controller }) => -(2 ** 40) - (controller.perNode ? 2 : 1));
  // A controller that a quota has refused backs off, so it may be slow to use the room that a victim leaves.
  const mayLag = world.cluster.lastChange?.preemption !== undefined;
  return tasks.map((task) => ({ ...task, stage: `create ${task.tier}`, mayLag }));
}

/** Hands out the room that there is in one of the possible ways, for a caller that plays no run. */
export function createWaiting(world: World): void {
  for (const task of creationTasks(world))
    for (let next = task.options('best'); next; next = task.options('best')) next.take(0);
}

/** A problem for each workload that lost one of these pods and is refused a replacement. */
export function refusedProblems(world: World, pods: readonly Pod[], since: number, drained?: Node): Problem[] {
  const { controllers, quotas } = world;
  if (quotas.waiting.size + controllers.rejected.size === 0) return [];
  const gone = pods.filter(({ exists, terminating }) => terminating || !exists);
  return unique(gone.map(({ template }) => template.workload)).flatMap((workload): Problem[] => {
    const own = gone.filter(({ template }) => template.workload === workload);
    const missing = own.length - [...workload.pods].filter(({ id }) => id >= since).length;
    if (missing <= 0) return [];
    // A webhook that is down refuses pods too, which is a problem of its own.
    const successors = controllers.rejected.has(workload) ? own.map((pod) => controllers.successor(pod)) : [];
    const refusal = successors.find((each) => each && 'rejected' in each) ?? quotas.refusalOf(workload);
    if (!refusal || !('rejected' in refusal)) return [];
    world.log({ action: 'note', message: `${refKey(workload.ref)} gets no replacement: ${refusal.rejected}` });
    return [{ kind: 'refused', workload, refusal, missing, drained }];
  });
}

/** Puts in doubt the pods whose replacement may be refused, and adds the waiting pods that may take their share of a quota. */
export function withRefusals(world: World, movement: Movement): Movement {
  const { leaving, arrivals, doubtful } = movement;
  const replaced = new Set(arrivals.map(({ of }) => of));
  const unsteady = leaving.filter(({ template }) => !isSteady(world, template.quotas));
  const rejected = leaving.filter(
    (pod) => !replaced.has(pod) && 'rejected' in (world.controllers.successor(pod) ?? {}),
  );
  const waiting = unique(unsteady.map(({ template }) => template.quotas))
    .flatMap((quotas) => world.quotas.waitingIn(quotas))
    .flatMap(({ template }) => missingPods(world, template.workload));
  return {
    ...movement,
    arrivals: [...arrivals, ...waiting.map((pod) => ({ pod, of: pod }))],
    doubtful: unique([...doubtful, ...unsteady, ...rejected, ...waiting]),
  };
}
