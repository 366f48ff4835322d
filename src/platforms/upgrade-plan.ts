// The order in which an upgrade updates nodes, and how many it may take out of service at a time.
import { sum } from '../model/collections.ts';
import type { ObjectRef, Source } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';

/** How a pool's nodes are updated. Each platform's procedure is a choice of these values. */
export interface Procedure {
  /** Who carries it out, such as `EKS`. */
  manager?: string;
  /** An old node reboots, or is deleted once it is drained, or is deleted when the whole pool is. */
  oldNodes: 'reboot' | 'deleted' | 'deleted-last';
  /** How many nodes are added before any is drained. */
  maxSurge: number;
  /** Surge nodes take the place of the first old ones, or are spread over the zones and removed at the end. */
  surgeNodes: 'stay' | 'removed';
  /** Whether surge nodes let as many more be drained at once. */
  surgeWidens: boolean;
  /** Whether a surge node that does not complete a set of one for each zone comes up in any zone. */
  anyZone?: boolean;
  /** Only an autoscaler adds nodes, and it disrupts none until the pods there have somewhere to go. */
  onDemand?: boolean;
  /** What is done to all old nodes at the start. */
  marks?: 'cordon' | 'soft-taint';
  order: 'fixed' | 'by-zone' | 'any';
  /** After this long, a drain fails the upgrade or is forced. Without it, a drain waits for ever. */
  drainSeconds?: number;
  forces?: boolean;
  /** The wait after each batch, and after the last. */
  soakSeconds?: { batch: number; pool: number };
}

export const IN_PLACE: Procedure = {
  oldNodes: 'reboot',
  maxSurge: 0,
  surgeNodes: 'removed',
  surgeWidens: true,
  order: 'fixed',
};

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
  procedure: Procedure;
  /** The zone of a node's replacement, where that is not its own. */
  newZones?: ReadonlyMap<Node, string>;
  /** A node that runs a matching pod is updated last. */
  holdsBack?: (pod: Pod) => boolean;
}

/** Why a node is unavailable before the upgrade reaches it. */
export interface Unavailable {
  reason: string;
  /** `resumes`: its update is under way. `stays`: it is never updated. */
  fate: 'resumes' | 'stays';
  /** Set where the node itself is healthy. */
  remedy?: string;
}

export interface UpgradePlan {
  /** Each lane is a list of pools that are updated one after another. Different lanes are updated in parallel. */
  lanes: UpgradePool[][];
  unavailable: ReadonlyMap<Node, Unavailable>;
  /**
   * Whether an operator runs the upgrade. It counts nodes that are already unavailable against their pool's
   * `maxUnavailable`, and it uncordons a node even if that was cordoned before. Otherwise the control plane goes first.
   */
  byOperator: boolean;
}

export function atOnce({ maxUnavailable, procedure: { maxSurge, surgeWidens } }: UpgradePool): number {
  return Math.max(1, maxUnavailable + (surgeWidens ? maxSurge : 0));
}

export function activePools({ lanes }: UpgradePlan): UpgradePool[] {
  return lanes.flat().filter(({ paused }) => !paused);
}

/** The largest number of matching nodes that these lanes can make unavailable at the same time. */
export function mostOut(lanes: readonly UpgradePool[][], among: (node: Node) => boolean): number {
  const out = (pool: UpgradePool): number =>
    pool.paused ? 0 : Math.min(atOnce(pool), pool.nodes.filter(among).length);
  return sum(lanes, (pools) => Math.max(...pools.map(out)));
}

/** How many more nodes a pool may make unavailable. The control plane's pools of one lane wait for each other. */
export function slotsOf(lane: readonly UpgradePool[], pool: UpgradePool, isOut: (node: Node) => boolean): number {
  if (pool.controlPlane && lane.some((other) => other !== pool && other.controlPlane && other.nodes.some(isOut)))
    return 0;
  return atOnce(pool) - pool.nodes.filter(isOut).length;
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
        return [
          {
            pool,
            nodes: lane
              .filter((each) => each === pool || (each.controlPlane && pool.controlPlane))
              .flatMap(({ nodes }) => nodes.filter(holdsSlot)),
            starved: true,
          },
        ];
      const nodes = pool.nodes.filter((node) => unavailable.get(node)?.fate === 'stays');
      return nodes.length > 0 ? [{ pool, nodes, starved: false }] : [];
    }),
  );
}

/** Something that stops an upgrade, apart from a drain. */
export interface Gate {
  about: { ref: ObjectRef; source: Source };
  message: string;
  remedy: string;
  nodes?: string[];
}
