import { byId } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import type { Pod } from '../../model/pod.ts';
import { single } from '../phase.ts';
import type { Task } from '../phase.ts';
import { goneTask } from '../scheduling.ts';
import { deleteOld } from './strategy.ts';
import type { Roller, Rolling } from './strategy.ts';

type Slots = readonly (Pod | undefined)[];

/** One pod at a time: the highest ordinal that is old, once those above it are Ready. */
function nextPod({ strategy, isOld }: Rolling, pods: Slots): Pod[] {
  const pod = pods.slice(strategy.partition).findLast((each) => !each?.ready || isOld(each));
  return pod && isOld(pod) && !pod.terminating ? [pod] : [];
}

/** As many as `maxUnavailable` has room for. A pod that is not Ready counts against it, whatever its ordinal. */
function nextBatch({ world, workload, strategy, isOld }: Rolling, pods: Slots): Pod[] {
  const limit = Math.max(1, scaled(strategy.maxUnavailable, pods.length, 'down'));
  const room = Math.max(0, limit - pods.filter((pod) => !pod?.ready).length);
  const old = pods
    .slice(strategy.partition)
    .flatMap((pod) => (pod && isOld(pod) && !pod.terminating ? pod : []))
    .reverse();
  if (workload.spec?.stateful?.ordered || !world.cluster.features.brokenPodsRollFirst) return old.slice(0, room);
  return [...old.filter(({ ready }) => !ready), ...old.filter(({ ready }) => ready).slice(0, room)];
}

/** From the highest ordinal down to the partition, with no surge. `Recreate` ends every old pod first. */
export function rollStatefulSet(rolling: Rolling): Roller {
  const { world, workload, strategy, isOld } = rolling;
  const { start = 0, ordered = false } = workload.spec?.stateful ?? {};

  const slots = (): (Pod | undefined)[] => {
    const pods = Array.from({ length: workload.replicas }, (): Pod | undefined => undefined);
    for (const pod of workload.pods)
      if (pod.ordinal >= start && pod.ordinal - start < pods.length) pods[pod.ordinal - start] = pod;
    return pods;
  };

  const update: Task = {
    name: 'update',
    disrupts: true,
    options: () => {
      const pods = slots();
      if (ordered && !pods.every((pod) => pod?.ready)) return undefined;
      const next = (world.cluster.features.maxUnavailableStatefulSet ? nextBatch : nextPod)(rolling, pods);
      return next.length > 0 ? single(() => next.forEach((pod) => deleteOld(rolling, pod, true))) : undefined;
    },
  };

  const recreates = strategy.type === 'Recreate';
  const sync = (): void => {
    const old = (): Pod[] => (recreates ? [...workload.pods].filter(isOld).sort(byId) : []);
    for (const pod of old()) if (!pod.terminating) deleteOld(rolling, pod, false);
    if (old().length === 0) world.controllers.reconcile(workload);
  };

  return {
    sync,
    tasks: () => [
      update,
      ...[...workload.pods]
        .filter((pod) => pod.terminating)
        .sort(byId)
        .map((pod) => (recreates ? goneTask(world, pod, false, sync) : goneTask(world, pod))),
    ],
    unfinished: () => {
      const pods = slots();
      const old = pods.slice(strategy.partition).filter((pod) => pod && isOld(pod)).length;
      const ready = pods.filter((pod) => pod?.ready).length;
      return old === 0 && ready === pods.length ? undefined : `${old} old, with ${ready} of ${pods.length} ready`;
    },
  };
}
