import { CPU, MEMORY } from '../../model/cluster.ts';
import { allocatableOf } from '../../model/node.ts';
import { STATIC } from '../declaration.ts';
import type { Context, Plugin, ScorePlugin } from '../framework.ts';

function score({ cluster }: Context): ScorePlugin {
  const { allocatable: allCpu, requested: usedCpu } = cluster.resources[CPU]!;
  const { allocatable: allMemory, requested: usedMemory } = cluster.resources[MEMORY]!;
  return {
    weight: 1,
    local: true,
    score: ({ template: { requests } }, nodes, out) => {
      const cpu = requests.find(({ resource }) => resource === CPU)?.amount ?? 0;
      const memory = requests.find(({ resource }) => resource === MEMORY)?.amount ?? 0;
      if (cpu === 0 && memory === 0) return undefined;
      for (let at = 0; at < nodes.length; at++) {
        const node = nodes[at]!;
        if (allCpu[node] === 0 || allMemory[node] === 0) {
          out[at] = 100;
          continue;
        }
        const cpuShare = Math.min(1, (usedCpu[node]! + cpu) / allCpu[node]!);
        const memoryShare = Math.min(1, (usedMemory[node]! + memory) / allMemory[node]!);
        // This order of operations matters: shares of 0.8 and 0.6 must give 89.
        out[at] = Math.trunc((1 - Math.abs((cpuShare - memoryShare) / 2)) * 100);
      }
      return out;
    },
  };
}

export const nodeResourcesBalancedAllocation: Plugin = {
  name: 'NodeResourcesBalancedAllocation',
  score: (context) => (context.scoring === 'MostAllocated' ? undefined : score(context)),
  declares: { ...STATIC, reads: () => (node) => allocatableOf(node.document.object) },
};
