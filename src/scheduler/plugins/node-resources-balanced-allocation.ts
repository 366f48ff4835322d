import { allocatableOf } from '../../model/node.ts';
import { STATIC } from '../declaration.ts';
import type { Context, Plugin, ScorePlugin } from '../framework.ts';
import { amountsOf, scoredResources } from '../scored-resources.ts';
import type { ScoredResource } from '../scored-resources.ts';

/** 100 less the standard deviation, in percent, of the node's shares in use. `added` is 1 to count the pod, or 0. */
function balance(resources: readonly ScoredResource[], node: number, added: number, shares: Float64Array): number {
  let length = 0;
  let total = 0;
  for (let at = 0; at < resources.length; at++) {
    const { allocatable, requested, amount } = resources[at]!;
    if (allocatable[node] === 0) continue;
    total += shares[length++] = Math.min(1, (requested[node]! + added * amount) / allocatable[node]!);
  }
  if (length < 2) return 100;
  // This order of operations matters: shares of 0.8 and 0.6 must give 89.
  if (length === 2) return Math.trunc((1 - Math.abs((shares[0]! - shares[1]!) / 2)) * 100);
  let squares = 0;
  for (let at = 0; at < length; at++) squares += (shares[at]! - total / length) * (shares[at]! - total / length);
  return Math.trunc((1 - Math.sqrt(squares / length)) * 100);
}

function score({ cluster, profile }: Context): ScorePlugin {
  const { balanceSkipsBestEffort, balanceScoresChange } = cluster.features;
  const shares = new Float64Array(profile.args.resources?.length || 2);
  return {
    weight: 1,
    local: (template) => amountsOf(scoredResources(cluster, template, profile.args.resources)),
    score: ({ template }, nodes, out) => {
      const resources = scoredResources(cluster, template, profile.args.resources);
      if (balanceSkipsBestEffort && resources.every(({ amount }) => amount === 0)) return undefined;
      for (let at = 0; at < nodes.length; at++) {
        const after = balance(resources, nodes[at]!, 1, shares);
        out[at] = balanceScoresChange
          ? 50 + Math.trunc((50 + after - balance(resources, nodes[at]!, 0, shares)) / 2)
          : after;
      }
      return out;
    },
  };
}

export const nodeResourcesBalancedAllocation: Plugin = {
  name: 'NodeResourcesBalancedAllocation',
  score,
  declares: { ...STATIC, reads: () => (node) => allocatableOf(node.document.object) },
};
