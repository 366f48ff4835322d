import { NodeState } from '../../model/node.ts';
import type { Context, FilterPlugin } from '../framework.ts';

export function nodeUnschedulable({ cluster, nodeSets }: Context): FilterPlugin {
  return (pod) => {
    const barredBy = nodeSets.of(pod.template).barredBy & NodeState.Unschedulable;
    return {
      plugin: 'NodeUnschedulable',
      passes: (node) => (cluster.state[node]! & barredBy) === 0,
      reject: () => ({
        reasons: ['node(s) were unschedulable'],
        resolvable: false,
        details: () => ['the node is cordoned'],
      }),
    };
  };
}
