import type { World } from '../../control-plane/world.ts';
import { groupBy, unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { byId } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import type { Strategy } from '../../model/workload-spec.ts';
import type { Task } from '../phase.ts';
import { goneTask } from '../scheduling.ts';
import { deleteOld } from './strategy.ts';
import type { Roller, Rolling } from './strategy.ts';

interface Slot {
  node: Node;
  old: Pod | undefined;
  /** Further old pods, as a surge that never ended leaves them. */
  surplus: Pod[];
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

  // A node that was tainted later keeps its pod until the update, and gets no new one.
  const wanted = new Set(nodes);
  const pinned = [...workload.pods].flatMap(({ pinnedTo }) => world.cluster.node(pinnedTo) ?? []);
  const reached = unique([...nodes, ...pinned]);

  const slots = (): Slot[] => {
    const byNode = groupBy(workload.pods, (pod) => pod.pinnedTo);
    return reached.map((node) => {
      const pods = byNode.get(node.name) ?? [];
      const active = pods.filter((pod) => !pod.terminating);
      const [old, ...surplus] = active.filter(isOld).sort((a, b) => Number(!a.node) - Number(!b.node) || byId(a, b));
      const empty = (surge > 0 ? active : pods).length === 0;
      return { node, old, surplus, fresh: active.find((pod) => !isOld(pod)), empty };
    });
  };
  const create = ({ node }: Slot): void => {
    if (wanted.has(node)) world.controllers.create(workload, { pinnedTo: node.name });
  };

  // What costs no availability happens at once.
  const sync = (): void => {
    for (const slot of slots()) {
      const { node, old, surplus, fresh, empty } = slot;
      for (const pod of surplus) deleteOld(rolling, pod, false);
      if (empty) create(slot);
      else if (!old) continue;
      else if (surge > 0 && !wanted.has(node)) {
        if (old.ready) deleteOld(rolling, old, false);
      } else if (!old.ready) {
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
      const all = slots().filter(({ node, old }) => wanted.has(node) || old?.ready);
      const replaced = all.find(({ old, fresh }) => old && fresh?.ready);
      if (surge > 0 && !replaced && world.quotas.waiting.has(workload)) return undefined;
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
