import type { Cluster } from '../model/cluster.ts';
import type { Preemption } from './victims.ts';

/** The victims on each node for pods of one size and priority, kept until that node's pods or their PodDisruptionBudgets change. */
export class KnownVictims {
  readonly #turnover: Float64Array;
  readonly #priority: number;
  /** By node index. */
  readonly #ways: (Preemption | undefined)[];
  readonly #foundAt: Float64Array;

  constructor({ turnover }: Cluster, priority: number) {
    this.#turnover = turnover;
    this.#priority = priority;
    this.#ways = Array.from(turnover, () => undefined);
    this.#foundAt = new Float64Array(turnover.length).fill(-1);
  }

  on(node: number, find: (node: number) => Preemption | undefined): Preemption | undefined {
    if (this.#foundAt[node] === this.#turnover[node]) return this.#ways[node];
    const way = (this.#ways[node] = find(node));
    for (const { template } of way ? way.node.pods : [])
      if (template.priority < this.#priority) for (const pdb of template.pdbs) pdb.readFor.add(node);
    this.#foundAt[node] = this.#turnover[node]!;
    return way;
  }
}
