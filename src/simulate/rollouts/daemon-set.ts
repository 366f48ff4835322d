import { groupBy } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { byId } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { goneTask } from '../scheduling.ts';
import type { Task } from '../stage.ts';
import type { World } from '../world.ts';
import { deleteOld } from './strategy.ts';
import type { Roller, Rolling } from './strategy.ts';

interface Slot {
  node: Node;
  old: Pod | undefined;
  fresh: Pod | undefined;
  empty: boolean;
}

/** The nodes that a DaemonSet's update must reach. With only its pods to go by, those that have one. */
export function daemonNodes({ controllers, cluster }: World, workload: Workload): Node[] {
  const covered = new Set([...workload.pods].map((pod) => pod.pinnedTo));
  return controllers
    .targets(workload)
    .filter((node) => cluster.isUp(node) && (workload.spec || covered.has(node.name)));
}

export function rollDaemonSet(rolling: Rolling): Roller {
  const { world, workload, strategy, isOld } = rolling;
  const nodes = daemonNodes(world, workload);
  const surge = scaled(strategy.maxSurge, nodes.length, 'up');
  const limit = surge || scaled(strategy.maxUnavailable, nodes.length, 'up') || 1;

  const slots = (): Slot[] => {
    const byNode = groupBy(workload.pods, (pod) => pod.pinnedTo);
    return nodes.map((node) => {
      const pods = byNode.get(node.name) ?? [];
      const active = pods.filter((pod) => !pod.terminating);
      return { node, old: active.find(isOld), fresh: active.find((pod) => !isOld(pod)), empty: pods.length === 0 };
    });
  };
  const create = ({ node }: Slot): void => void world.controllers.create(workload, { pinnedTo: node.name });

  // What costs no availability happens at once.
  const sync = (): void => {
    for (const slot of slots()) {
      const { old, fresh, empty } = slot;
      if (empty || (surge > 0 && old && !old.ready && !fresh)) create(slot);
      else if (old && surge === 0 && !old.ready) {
        deleteOld(rolling, old, false);
        if (!old.exists) create(slot);
      }
    }
  };

  const advance: Task = {
    name: 'advance',
    options: () => {
      if (world.controllers.rejected.has(workload)) return undefined;
      const all = slots();
      const replaced = all.find(({ old, fresh }) => old && fresh?.ready);
      const busy = all.filter(({ old, fresh }) => (surge > 0 ? old && fresh : !old && !fresh?.ready)).length;
      const choices = replaced ? [replaced] : busy < limit ? all.filter(({ old, fresh }) => old && !fresh) : [];
      const take = (choice: number): void => {
        const slot = choices[choice]!;
        if (surge > 0 && !replaced) create(slot);
        else deleteOld(rolling, slot.old!, false);
      };
      return choices.length === 0
        ? undefined
        : { count: choices.length, take, subject: (choice) => choices[choice]!.node };
    },
  };

  return {
    sync,
    tasks: () => [
      advance,
      ...[...workload.pods]
        .filter((pod) => pod.terminating)
        .sort(byId)
        .map((pod) => goneTask(world, pod, false, sync)),
    ],
    unfinished: () => {
      const done = slots().filter(({ old, fresh }) => !old && fresh?.ready).length;
      return done === nodes.length
        ? undefined
        : `${done} of ${nodes.length} nodes updated (${surge > 0 ? 'maxSurge' : 'maxUnavailable'} ${limit})`;
    },
  };
}
