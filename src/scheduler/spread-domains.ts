import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import type { Spread, Template } from '../model/pod.ts';
import type { NodeSets } from './node-sets.ts';

interface FixedDomains {
  eligible: Uint8Array;
  /** Eligible nodes, by domain. */
  sizes: Int32Array;
  count: number;
}

/** The nodes and domains over which one spread constraint is measured. */
export interface Domains {
  isEligible: (node: number) => boolean;
  /** How many domains have an eligible node. */
  count: number;
  has: (domain: number) => boolean;
}

export function isHard({ constraint }: Spread): boolean {
  return constraint.whenUnsatisfiable === 'DoNotSchedule';
}

export class SpreadDomains {
  readonly #cluster: Cluster;
  readonly #nodeSets: NodeSets;
  readonly #byKey = new Map<string, FixedDomains>();
  readonly #bySpread = new Map<Spread, FixedDomains>();

  constructor(cluster: Cluster, nodeSets: NodeSets) {
    this.#cluster = cluster;
    this.#nodeSets = nodeSets;
  }

  /** A node counts only if it has the key of every constraint in `together`. */
  of(template: Template, spread: Spread, together: readonly Spread[]): Domains {
    const cluster = this.#cluster;
    const { eligible, sizes, count } = memo(this.#bySpread, spread, () => this.#fixed(template, spread, together));
    const honorsTaints = spread.constraint.nodeTaintsPolicy === 'Honor';
    const barredBy = honorsTaints
      ? this.#nodeSets.asWritten(template).barredBy & ~NodeState.Unschedulable
      : NodeState.Deleted;
    const left = new Map<number, number>();
    let emptied = 0;
    for (const { index } of cluster.altered) {
      if (!eligible[index] || (cluster.state[index]! & barredBy) === 0) continue;
      const domain = spread.topology.domainOf[index]!;
      const remaining = (left.get(domain) ?? sizes[domain]!) - 1;
      left.set(domain, remaining);
      if (remaining === 0) emptied++;
    }
    return {
      isEligible: (node) => eligible[node] === 1 && (cluster.state[node]! & barredBy) === 0,
      count: count - emptied,
      has: (domain) => (left.get(domain) ?? sizes[domain]!) > 0,
    };
  }

  /** Whether a skew of 1 puts one of the workload's pods in every domain, wherever they are first scheduled. */
  areAllFilled(template: Template): boolean {
    const hard = template.spread.filter(isHard);
    return hard.some(
      (each) => each.constraint.maxSkew === 1 && template.workload.replicas >= this.of(template, each, hard).count,
    );
  }

  #fixed(template: Template, { constraint, topology }: Spread, together: readonly Spread[]): FixedDomains {
    const { id, selected, tolerated } = this.#nodeSets.asWritten(template);
    const honorsAffinity = constraint.nodeAffinityPolicy !== 'Ignore';
    const honorsTaints = constraint.nodeTaintsPolicy === 'Honor';
    const key = [id, honorsAffinity, honorsTaints, topology.key, ...together.map((each) => each.topology.key)].join(
      ' ',
    );
    return memo(this.#byKey, key, () => {
      const { nodes, slots } = this.#cluster;
      const fixed = { eligible: new Uint8Array(slots), sizes: new Int32Array(slots), count: 0 };
      const count = ({ index }: Node, by: 1 | -1): void => {
        const domain = topology.domainOf[index]!;
        const passes =
          domain >= 0 &&
          together.every((each) => each.topology.domainOf[index]! >= 0) &&
          (!honorsAffinity || selected[index] === 1) &&
          (!honorsTaints || tolerated[index] === 1);
        fixed.eligible[index] = Number(passes);
        if (passes && (fixed.sizes[domain]! += by) === Number(by > 0)) fixed.count += by;
      };
      for (const node of nodes) count(node, 1);
      this.#cluster.follow(count);
      return fixed;
    });
  }
}

/** The matching pods of each domain that has any. */
export function countByDomain({ group, topology }: Spread, { isEligible }: Domains): Map<number, number> {
  const counts = new Map<number, number>();
  for (const [{ index }, pods] of group?.active ?? new Map<Node, number>()) {
    const domain = topology.domainOf[index]!;
    if (isEligible(index)) counts.set(domain, (counts.get(domain) ?? 0) + pods);
  }
  return counts;
}

/** The count from which skew is measured. */
export function leastCount({ constraint }: Spread, domains: Domains, counts: ReadonlyMap<number, number>): number {
  if (domains.count < (constraint.minDomains ?? 1) || counts.size < domains.count) return 0;
  let least = Infinity;
  for (const count of counts.values()) least = Math.min(least, count);
  return least;
}
