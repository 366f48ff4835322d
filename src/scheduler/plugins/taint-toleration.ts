import { NodeState } from '../../model/node.ts';
import type { Taint } from '../../model/objects.ts';
import { barringTaints, formatTaint, tolerates } from '../../model/taints.ts';
import { STATIC } from '../declaration.ts';
import { normalize } from '../framework.ts';
import type { Context, FilterPlugin, Plugin, ScorePlugin } from '../framework.ts';

function filter({ cluster, nodeSets }: Context): FilterPlugin {
  return ({ template }) => {
    const { tolerated, barredBy } = nodeSets.of(template);
    const taintedBy = barredBy & ~NodeState.Unschedulable;
    return {
      passes: (node) => tolerated[node] === 1 && (cluster.state[node]! & taintedBy) === 0,
      reject: (node) => {
        const barring = (): Taint[] => barringTaints(template.spec.tolerations, cluster.taintsOf(node));
        const named = cluster.features.unnamedTaints ? undefined : barring()[0];
        return {
          reasons: [`node(s) had untolerated taint${named ? ` {${named.key}: ${named.value ?? ''}}` : '(s)'}`],
          resolvable: false,
          details: () => barring().map((taint) => `the taint ${formatTaint(taint)} is not tolerated`),
        };
      },
    };
  };
}

const OUTDATED: Taint = { key: 'UpdateInProgress', effect: 'PreferNoSchedule' };

function score({ cluster, nodeSets }: Context): ScorePlugin {
  const soft = nodeSets.taintLists.map((taints) => taints.filter(({ effect }) => effect === 'PreferNoSchedule'));
  const none = soft.every((taints) => taints.length === 0);
  return {
    weight: 3,
    score: ({ template }, nodes, out) => {
      const shuns = cluster.outdatedCount > 0 && !tolerates(template.spec.tolerations, OUTDATED);
      if (none && !shuns) return 100;
      const counts = soft.map(
        (taints) => taints.filter((taint) => !tolerates(template.spec.tolerations, taint)).length,
      );
      for (let at = 0; at < nodes.length; at++)
        out[at] = counts[nodeSets.taintListOf[nodes[at]!]!]! + (shuns ? cluster.outdated[nodes[at]!]! : 0);
      return normalize(out, nodes.length, true);
    },
  };
}

export const taintToleration: Plugin = {
  name: 'TaintToleration',
  filter,
  score,
  precomputed: true,
  tests: 'taints',
  declares: { ...STATIC, reads: () => (node) => node.taints },
};
