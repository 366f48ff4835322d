// The order in which an upgrade updates nodes, and how many it may take out of service at a time.
import { sum } from '../model/collections.ts';
import type { ObjectRef, Source } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';

/** Nodes that are updated in turn, a few at a time. */
export interface UpgradePool {
  /** Its MachineConfigPool, or the cluster where there is none to edit. */
  about: { ref: ObjectRef; source: Source };
  name: string;
  /** The nodes, in the order in which they are updated. */
  nodes: Node[];
  maxUnavailable: number;
  paused: boolean;
  controlPlane: boolean;
  /** A node that runs a matching pod is updated last. */
  holdsBack?: (pod: Pod) => boolean;
}

/** Why a node is unavailable before the upgrade reaches it. */
export interface Unavailable {
  reason: string;
  /** `resumes`: its update is under way. `waits`: it waits for its turn. `stays`: it is never updated. */
  fate: 'resumes' | 'waits' | 'stays';
}

export interface UpgradePlan {
  /** Each lane is a list of pools that are updated one after another. Different lanes are updated in parallel. */
  lanes: UpgradePool[][];
  unavailable: ReadonlyMap<Node, Unavailable>;
  /**
   * Whether an operator runs the upgrade. It counts nodes that are already unavailable against their pool's
   * `maxUnavailable`, and it uncordons a node even if that was cordoned before.
   */
  byOperator: boolean;
}

export function activePools({ lanes }: UpgradePlan): UpgradePool[] {
  return lanes.flat().filter(({ paused }) => !paused);
}

/** The largest number of matching nodes that these lanes can make unavailable at the same time. */
export function mostOut(lanes: readonly UpgradePool[][], among: (node: Node) => boolean): number {
  const out = ({ nodes, maxUnavailable, paused }: UpgradePool): number =>
    paused ? 0 : Math.min(maxUnavailable, nodes.filter(among).length);
  return sum(lanes, (pools) => Math.max(...pools.map(out)));
}

/** How many more nodes a pool may make unavailable. It is 0 while another pool of its lane has one unavailable. */
export function slotsOf(lane: readonly UpgradePool[], pool: UpgradePool, isOut: (node: Node) => boolean): number {
  if (lane.some((other) => other !== pool && other.nodes.some(isOut))) return 0;
  return pool.maxUnavailable - pool.nodes.filter(isOut).length;
}

/** A pool that cannot finish, whatever its pods do. */
export interface Stall {
  pool: UpgradePool;
  /** The nodes that block the pool. The list is empty if the pool is paused. */
  nodes: Node[];
  /** Whether the pool's other nodes are never updated either. */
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
