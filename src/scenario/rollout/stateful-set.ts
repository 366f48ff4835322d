import { byId } from '../../model/pod.ts';
import type { Pod } from '../../model/pod.ts';
import { single } from '../phase.ts';
import type { Task } from '../phase.ts';
import { goneTask } from '../scheduling.ts';
import { deleteOld } from './strategy.ts';
import type { Roller, Rolling } from './strategy.ts';

/** One pod at a time, from the highest ordinal down to the partition, with no surge. */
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
    options: () => {
      const pods = slots();
      if (ordered && !pods.every((pod) => pod?.ready)) return undefined;
      const next = pods.slice(strategy.partition).findLastIndex((pod) => !pod?.ready || isOld(pod));
      const pod = next < 0 ? undefined : pods[next + strategy.partition];
      return pod && isOld(pod) && !pod.terminating ? single(() => deleteOld(rolling, pod, true)) : undefined;
    },
  };

  return {
    sync: () => world.controllers.reconcile(workload),
    tasks: () => [
      update,
      ...[...workload.pods]
        .filter((pod) => pod.terminating)
        .sort(byId)
        .map((pod) => goneTask(world, pod)),
    ],
    unfinished: () => {
      const pods = slots();
      const old = pods.slice(strategy.partition).filter((pod) => pod && isOld(pod)).length;
      const ready = pods.filter((pod) => pod?.ready).length;
      return old === 0 && ready === pods.length ? undefined : `${old} old, with ${ready} of ${pods.length} ready`;
    },
  };
}
