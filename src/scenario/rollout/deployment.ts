import { tally } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { activePods, byId } from '../../model/pod.ts';
import type { Pod } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import type { Strategy } from '../../model/workload-spec.ts';
import type { Task } from '../phase.ts';
import { goneTask } from '../scheduling.ts';
import { deleteOld } from './strategy.ts';
import type { Roller, Rolling } from './strategy.ts';

export function rollingLimits(
  { maxSurge, maxUnavailable }: Strategy,
  replicas: number,
): { surge: number; unavailable: number } {
  const surge = scaled(maxSurge, replicas, 'up');
  const unavailable = Math.min(replicas, scaled(maxUnavailable, replicas, 'down'));
  return { surge, unavailable: surge === 0 && unavailable === 0 ? 1 : unavailable };
}

function keepLeast(pods: Pod[], measure: (pod: Pod) => number): Pod[] {
  const least = pods.reduce((lowest, pod) => Math.min(lowest, measure(pod)), Infinity);
  return pods.filter((pod) => measure(pod) === least);
}

/**
 * The pods that a ReplicaSet may delete next, of `pods`. Age breaks the last ties, and is left open here. It ranks
 * nodes once for a whole batch, so in `batches` a node that has just lost a pod may lose another.
 */
export function scaleDownChoices(pods: Pod[], siblings: Iterable<Pod>, batches = false): Pod[] {
  const crowding = new Map<Node | undefined, number>();
  const emptying = new Set<Node | undefined>();
  for (const pod of siblings) {
    if (pod.terminating) emptying.add(pod.node);
    else tally(crowding, pod.node);
  }
  const weakest = keepLeast(pods, (pod) => (!pod.node ? 0 : pod.starting ? 1 : pod.ready ? 3 : 2));
  const cheapest = keepLeast(weakest, (pod) => pod.deletionCost);
  const crowded = keepLeast(cheapest, (pod) => -crowding.get(pod.node)!);
  return batches ? [...new Set([...crowded, ...cheapest.filter((pod) => emptying.has(pod.node))])] : crowded;
}

export function rollDeployment(rolling: Rolling): Roller {
  const { world, workload, strategy, isOld } = rolling;
  const { replicas } = workload;
  const recreates = strategy.type === 'Recreate';
  const { surge, unavailable } = recreates ? { surge: 0, unavailable: replicas } : rollingLimits(strategy, replicas);

  const census = (): { old: Pod[]; fresh: number; available: number; leaving: Pod[] } => {
    const found = { old: [] as Pod[], fresh: 0, available: 0, leaving: [] as Pod[] };
    for (const pod of workload.pods) {
      if (pod.held?.ended) continue;
      if (pod.terminating) found.leaving.push(pod);
      else if (isOld(pod)) found.old.push(pod);
      else found.fresh++;
      if (pod.ready && !isOld(pod)) found.available++;
    }
    return found;
  };

  const sync = (): void => {
    const { old, fresh, leaving } = census();
    // Terminating pods are outside a rolling update's arithmetic, though they still hold their capacity.
    if (recreates && old.length + leaving.length > 0) return;
    const allowed = Math.min(replicas - fresh, replicas + surge - old.length - fresh);
    for (let made = 0; made < allowed; made++) if (!world.controllers.create(workload)) return;
  };

  const scaleDown: Task = {
    name: 'scale-down',
    disrupts: true,
    options: () => {
      const { old, available } = census();
      if (old.length === 0 || old.length + available <= replicas - unavailable) return undefined;
      if (strategy.keepsOld && available < replicas) return undefined;
      old.sort(byId);
      const choices = recreates ? old.slice(0, 1) : scaleDownChoices(old, workload.pods, surge + unavailable > 1);
      const take = (choice: number): void => {
        deleteOld(rolling, choices[choice]!, false);
        sync();
      };
      return { count: choices.length, take, subject: (choice) => choices[choice]! };
    },
  };

  return {
    sync,
    tasks: () => [
      scaleDown,
      ...census()
        .leaving.sort(byId)
        .map((pod) => goneTask(world, pod, false, sync)),
    ],
    unfinished: () => {
      const { old, fresh, available } = census();
      if (old.length === 0 && available >= replicas) return undefined;
      const pending = activePods(workload).filter((pod) => !isOld(pod) && !pod.node).length;
      const states = [`${old.length} old`, `${available} new`, pending && `${pending} Pending`];
      const unready = fresh - available - pending;
      const rolls = strategy.keepsOld
        ? 'the old pods stay until all new ones are Ready'
        : `maxSurge ${surge}, maxUnavailable ${unavailable}`;
      const limits = recreates ? 'Recreate' : rolls;
      return `${[...states, unready && `${unready} unready`].filter(Boolean).join(', ')} (${limits})`;
    },
  };
}
