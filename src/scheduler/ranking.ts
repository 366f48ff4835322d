import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import type { Pod, Template } from '../model/pod.ts';
import type { ScorePlugin } from './framework.ts';

type NamedScore = ScorePlugin & { name: string };

/** By node index: the sum of the local scores, and the node's turnover when that was worked out. */
interface Kept {
  scores: Float64Array;
  at: Float64Array;
}

/** For so many kinds of pod, the local scores are kept at a time. */
const MOST_KEPT = 64;

/** Adds up the score plugins. */
export class Ranking {
  readonly #cluster: Cluster;
  readonly #plugins: readonly NamedScore[];
  readonly #local: ScorePlugin[];
  readonly #relative: ScorePlugin[];
  readonly #keys = new Map<Template, string>();
  /** Oldest first. */
  readonly #kept = new Map<string, Kept>();
  readonly #picked: Int32Array;
  readonly #out: Float64Array;
  readonly #totals: Float64Array;

  constructor(cluster: Cluster, plugins: readonly NamedScore[]) {
    const length = cluster.slots;
    this.#cluster = cluster;
    this.#plugins = plugins;
    this.#local = plugins.filter(({ local }) => local);
    this.#relative = plugins.filter(({ local }) => !local);
    this.#picked = new Int32Array(length);
    this.#out = new Float64Array(length);
    this.#totals = new Float64Array(length);
  }

  /** Those of `feasible` that tie for the top score. */
  best(pod: Pod, feasible: Int32Array): Int32Array {
    if (feasible.length < 2) return feasible.slice();
    const kept = this.#refresh(pod, feasible);
    const { totals, scale } = this.#sum(this.#relative, pod, feasible);
    const tied = this.#picked;
    let length = 0;
    let top = -1;
    for (let at = 0; at < feasible.length; at++) {
      const node = feasible[at]!;
      const total = totals[at]! * scale + kept[node]!;
      if (total < top) continue;
      if (total > top) length = 0;
      top = total;
      tied[length++] = node;
    }
    return tied.slice(0, length);
  }

  /** Each plugin's weighted score for each of `feasible`. A lone node is not scored. */
  scores(pod: Pod, feasible: Int32Array): Record<string, number>[] {
    const byNode = Array.from(feasible, (): Record<string, number> => ({}));
    if (feasible.length < 2) return byNode;
    for (const { name, score, weight } of this.#plugins) {
      const scores = score(pod, feasible, this.#out);
      if (scores === undefined) continue;
      for (const [at, own] of byNode.entries())
        own[name] = weight * (typeof scores === 'number' ? scores : scores[at]!);
    }
    return byNode;
  }

  /**
   * The weighted sum is `totals` times `scale`, so that a lone plugin costs no pass of its own. It leaves out the
   * scores that all nodes share, as they cannot change the order.
   */
  #sum(plugins: readonly ScorePlugin[], pod: Pod, nodes: Int32Array): { totals: Float64Array; scale: number } {
    const totals = this.#totals;
    let scale = 0;
    for (const { score, weight } of plugins) {
      const scores = score(pod, nodes, scale === 0 ? totals : this.#out);
      if (typeof scores !== 'object') continue;
      if (scale > 0) for (let at = 0; at < nodes.length; at++) totals[at] = totals[at]! * scale + scores[at]! * weight;
      scale = scale > 0 ? 1 : weight;
    }
    return { totals, scale };
  }

  #keptFor(template: Template): Kept {
    const own = memo(this.#keys, template, () => this.#local.map(({ local }) => local!(template)).join(' '));
    // A score may be a share of all the nodes.
    const key = this.#cluster.nodes.length === this.#cluster.given ? own : `${own} ${this.#cluster.nodes.length}`;
    return memo(this.#kept, key, () => {
      const { slots } = this.#cluster;
      const [oldest, reused] = this.#kept.size >= MOST_KEPT ? this.#kept.entries().next().value! : [];
      this.#kept.delete(oldest ?? key);
      const kept = reused ?? { scores: new Float64Array(slots), at: new Float64Array(slots) };
      kept.at.fill(-1);
      return kept;
    });
  }

  #refresh(pod: Pod, feasible: Int32Array): Float64Array {
    const { turnover } = this.#cluster;
    const { scores: kept, at: keptAt } = this.#keptFor(pod.template);
    const stale = this.#picked;
    let length = 0;
    for (let at = 0; at < feasible.length; at++) {
      const node = feasible[at]!;
      if (keptAt[node] === turnover[node]) continue;
      keptAt[node] = turnover[node]!;
      stale[length++] = node;
    }
    const { totals, scale } = this.#sum(this.#local, pod, stale.subarray(0, length));
    for (let at = 0; at < length; at++) kept[stale[at]!] = totals[at]! * scale;
    return kept;
  }
}
