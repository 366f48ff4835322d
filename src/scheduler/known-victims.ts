import type { Cluster } from '../model/cluster.ts';
import type { Pdb } from '../model/pdb.ts';
import type { Preemption } from './victims.ts';

interface Entry {
  way: Preemption | undefined;
  pdbs: readonly Pdb[];
  /** That of the node and the PodDisruptionBudgets together, each of which only rises. */
  turnover: number;
}

/** The victims on each node for pods of one size and priority, kept until that node's pods or their PodDisruptionBudgets change. */
export class KnownVictims {
  readonly #cluster: Cluster;
  readonly #priority: number;
  readonly #entries = new Map<number, Entry>();

  constructor(cluster: Cluster, priority: number) {
    this.#cluster = cluster;
    this.#priority = priority;
  }

  on(node: number, find: (node: number) => Preemption | undefined): Preemption | undefined {
    const known = this.#entries.get(node);
    if (known && known.turnover === this.#turnover(node, known.pdbs)) return known.way;
    const way = find(node);
    const pdbs: Pdb[] = [];
    for (const { template } of way ? way.node.pods : [])
      if (template.priority < this.#priority) pdbs.push(...template.pdbs);
    this.#entries.set(node, { way, pdbs, turnover: this.#turnover(node, pdbs) });
    return way;
  }

  #turnover(node: number, pdbs: readonly Pdb[]): number {
    let total = this.#cluster.turnover[node]!;
    for (let at = 0; at < pdbs.length; at++) total += pdbs[at]!.turnover;
    return total;
  }
}
