import { sum } from '../model/collections.ts';
import type { ObjectRef, Source } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';

/** Nodes that are updated in turn, a few at a time. */
export interface UpgradePool {
  /** Its MachineConfigPool, or the cluster where there is none to edit. */
  about: { ref: ObjectRef; source: Source };
  name: string;
  /** In the order in which they go. */
  nodes: Node[];
  maxUnavailable: number;
  paused: boolean;
  controlPlane: boolean;
  /** A node that runs such a pod goes last. */
  holdsBack?: (pod: Pod) => boolean;
}

/** Why a node is unavailable before the upgrade reaches it. */
export interface Unavailable {
  reason: string;
  /** It is in the middle of its update and carries on, it waits for its turn, or it is never updated. */
  fate: 'resumes' | 'waits' | 'stays';
}

export interface UpgradePlan {
  /** Lanes roll side by side. Within a lane, each pool waits for those before it. */
  lanes: UpgradePool[][];
  unavailable: ReadonlyMap<Node, Unavailable>;
  /** An operator counts unavailable nodes against their pools, and uncordons even a node that it found cordoned. */
  byOperator: boolean;
}

export function activePools({ lanes }: UpgradePlan): UpgradePool[] {
  return lanes.flat().filter(({ paused }) => !paused);
}

/** The most of some nodes that these lanes can have out at one time. */
export function mostOut(lanes: readonly UpgradePool[][], among: (node: Node) => boolean): number {
  const out = ({ nodes, maxUnavailable, paused }: UpgradePool): number =>
    paused ? 0 : Math.min(maxUnavailable, nodes.filter(among).length);
  return sum(lanes, (pools) => Math.max(...pools.map(out)));
}

/** How many more nodes a pool may take out. A node that is out elsewhere in its lane leaves it none. */
export function slotsOf(lane: readonly UpgradePool[], pool: UpgradePool, isOut: (node: Node) => boolean): number {
  if (lane.some((other) => other !== pool && other.nodes.some(isOut))) return 0;
  return pool.maxUnavailable - pool.nodes.filter(isOut).length;
}

/** A pool that cannot finish, whatever its pods do. */
export interface Stall {
  pool: UpgradePool;
  /** The nodes to blame. None means that the pool is paused. */
  nodes: Node[];
  /** Whether none of its other nodes gets a turn. */
  starved: boolean;
}

export function stallsOf({ lanes, unavailable, byOperator }: UpgradePlan): Stall[] {
  return lanes.flatMap((lane) =>
    lane.flatMap((pool): Stall[] => {
      // A cluster is not upgraded until its control plane is, whereas workers may be left behind on purpose.
      if (pool.paused) return pool.controlPlane ? [{ pool, nodes: [], starved: true }] : [];
      const holdsSlot = (node: Node): boolean => byOperator && (unavailable.get(node)?.fate ?? 'resumes') !== 'resumes';
      if (slotsOf(lane, pool, holdsSlot) <= 0)
        return [{ pool, nodes: lane.flatMap(({ nodes }) => nodes.filter(holdsSlot)), starved: true }];
      const nodes = pool.nodes.filter((node) => unavailable.get(node)?.fate === 'stays');
      return nodes.length > 0 ? [{ pool, nodes, starved: false }] : [];
    }),
  );
}
