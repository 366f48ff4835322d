import { groupBy, unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { byId } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import type { Strategy } from '../../model/workload-spec.ts';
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

/** The arithmetic of a DaemonSet's update. */
export interface DaemonUpdate {
  /** The nodes that it must reach, and that answer. */
  nodes: Node[];
  /** How many nodes it must reach in all. */
  desired: number;
  surge: number;
  /** How many nodes may be in the middle of their update. */
  limit: number;
  /** Nodes that do not answer, and so never let go of their pod. Without a surge, each counts against the limit. */
  down: Node[];
  /** Whether those keep it from ever completing. */
  heldUp: boolean;
}

export function daemonUpdate({ controllers, cluster }: World, workload: Workload, strategy: Strategy): DaemonUpdate {
  const targets = controllers.targets(workload);
  const nodes = targets.filter((node) => cluster.isUp(node));
  const occupied = [...workload.pods].flatMap(({ node }) => node ?? []);
  const down = unique([...targets, ...occupied].filter((node) => !cluster.isUp(node)));
  const desired = targets.length;
  const surge = scaled(strategy.maxSurge, desired, 'up');
  const limit = surge || scaled(strategy.maxUnavailable, desired, 'up') || 1;
  const heldUp = nodes.length < desired || (surge === 0 && desired > 0 && down.length >= limit);
  return { nodes, desired, surge, limit, down, heldUp };
}

export function rollDaemonSet(rolling: Rolling): Roller {
  const { world, workload, strategy, isOld } = rolling;
  const { nodes, desired, surge, limit, down } = daemonUpdate(world, workload, strategy);
  const free = surge > 0 ? limit : limit - down.length;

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
      const choices = replaced ? [replaced] : busy < free ? all.filter(({ old, fresh }) => old && !fresh) : [];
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
      return done === desired
        ? undefined
        : `${done} of ${desired} nodes updated (${surge > 0 ? 'maxSurge' : 'maxUnavailable'} ${limit})`;
    },
  };
}
