import { NodeState } from '../../model/node.ts';
import { STATIC } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin } from '../framework.ts';

function filter({ cluster, nodeSets }: Context): FilterPlugin {
  return (pod) => {
    const barredBy = nodeSets.of(pod.template).barredBy & NodeState.Unschedulable;
    return {
      passes: (node) => (cluster.state[node]! & barredBy) === 0,
      reject: () => ({
        reasons: ['node(s) were unschedulable'],
        resolvable: false,
        details: () => ['the node is cordoned'],
      }),
    };
  };
}

export const nodeUnschedulable: Plugin = {
  name: 'NodeUnschedulable',
  filter,
  precomputed: true,
  tests: 'taints',
  // A cordon is part of a node's state, which proofs always compare.
  declares: { ...STATIC, reads: () => () => undefined },
};
