import type { World } from '../../control-plane/world.ts';
import { unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { byId } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import type { Strategy } from '../../model/workload-spec.ts';
import type { Task } from '../phase.ts';
import { goneTask } from '../scheduling.ts';
import { DaemonSlots, type DaemonSlot } from './daemon-slots.ts';
import { deleteOld } from './strategy.ts';
import type { Roller, Rolling } from './strategy.ts';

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
  const { world, workload, strategy } = rolling;
  const { nodes, desired, surge, limit, down } = daemonUpdate(world, workload, strategy);
  const free = surge > 0 ? limit : limit - down.length;

  const wanted = new Set(nodes);
  const slots = new DaemonSlots(rolling, wanted);
  const onNoSlot = [...workload.pods].filter(({ pinnedTo }) => !world.cluster.node(pinnedTo));

  const isEmpty = ({ pods, old, fresh }: DaemonSlot): boolean => (surge > 0 ? !old && !fresh : pods.length === 0);
  const create = ({ node }: DaemonSlot): void => {
    if (wanted.has(node)) world.controllers.create(workload, { pinnedTo: node.name });
  };

  // What costs no availability happens at once.
  const sync = (): void => {
    for (const slot of slots.refresh().busy()) {
      const { node, old, surplus, fresh } = slot;
      for (const pod of surplus) deleteOld(rolling, pod, false);
      if (isEmpty(slot)) create(slot);
      else if (!old) continue;
      else if (surge > 0 && !wanted.has(node)) deleteOld(rolling, old, false);
      else if (!old.ready) {
        deleteOld(rolling, old, false);
        if (!fresh && (surge > 0 || !old.exists)) create(slot);
      }
    }
  };

  const advance: Task = {
    name: 'advance',
    disrupts: true,
    options: () => {
      if (world.controllers.rejected.has(workload)) return undefined;
      const all = slots
        .refresh()
        .busy()
        .filter(({ node, old }) => wanted.has(node) || old?.ready);
      const replaced = all.find(({ old, fresh }) => old && fresh?.ready);
      if (surge > 0 && !replaced && world.quotas.waiting.has(workload)) return undefined;
      const busy = all.filter(({ old, fresh }) => (surge > 0 ? old && fresh : !old && !fresh?.ready)).length;
      const others = replaced ? [replaced] : busy < free ? all.filter(({ old, fresh }) => old && !fresh) : [];
      const count = others.length + (!replaced && busy < free ? slots.untouched.length : 0);
      const slotAt = (choice: number): DaemonSlot =>
        others[choice] ?? slots.of(slots.untouched[choice - others.length]!);
      const take = (choice: number): void => {
        const slot = slotAt(choice);
        if (surge > 0 && !replaced) create(slot);
        else deleteOld(rolling, slot.old!, false);
      };
      return count === 0 ? undefined : { count, take, subject: (choice) => slotAt(choice).node };
    },
  };

  return {
    sync,
    tasks: () => [
      advance,
      ...[
        ...onNoSlot,
        ...slots
          .refresh()
          .busy()
          .flatMap(({ pods }) => pods),
      ]
        .filter((pod) => pod.exists && pod.terminating)
        .sort(byId)
        .map((pod) => goneTask(world, pod, false, sync)),
    ],
    unfinished: () => {
      const done = slots
        .refresh()
        .all()
        .filter(({ old, fresh }) => !old && fresh?.ready).length;
      return done === desired
        ? undefined
        : `${done} of ${desired} nodes updated (${surge > 0 ? 'maxSurge' : 'maxUnavailable'} ${limit})`;
    },
  };
}
