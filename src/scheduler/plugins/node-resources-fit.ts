import { CPU, MEMORY, PODS } from '../../model/cluster.ts';
import type { Resource } from '../../model/nodes.ts';
import { allocatableOf } from '../../model/node.ts';
import type { Request } from '../../model/pod.ts';
import { formatAmount } from '../../model/quantity.ts';
import { scoredRequest } from '../../model/requests.ts';
import { STATIC } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin, ScorePlugin } from '../framework.ts';

/** Upstream lists a node's shortfalls in this order, and extended resources after them. */
const ORDER = ['pods', 'cpu', 'memory', 'ephemeral-storage'];
const rank = (name: string): number => (ORDER.includes(name) ? ORDER.indexOf(name) : ORDER.length);

type Need = Omit<Resource, 'leastFree'> & Request;

/** Tests three resources a pass, which is all that most pods ask for. */
function withCapacity(nodes: Int32Array, needs: readonly Need[]): Int32Array {
  let length = nodes.length;
  for (let from = 0; from < needs.length; from += 3) {
    const first = needs[from]!;
    const { amount: a, allocatable: allA, requested: usedA } = first;
    const { amount: b, allocatable: allB, requested: usedB } = needs[from + 1] ?? first;
    const { amount: c, allocatable: allC, requested: usedC } = needs[from + 2] ?? first;
    let kept = 0;
    for (let at = 0; at < length; at++) {
      const node = nodes[at]!;
      const fits =
        a <= allA[node]! - usedA[node]! && b <= allB[node]! - usedB[node]! && c <= allC[node]! - usedC[node]!;
      if (fits) nodes[kept++] = node;
    }
    length = kept;
  }
  return nodes.subarray(0, length);
}

function filter({ cluster }: Context): FilterPlugin {
  return ({ template }) => {
    const needs = template.requests.map(({ resource, amount }) => {
      const { name, allocatable, requested } = cluster.resources[resource]!;
      return { resource, amount, name, allocatable, requested };
    });
    return {
      passes: (node) => {
        for (let at = 0; at < needs.length; at++) {
          const need = needs[at]!;
          if (need.amount > need.allocatable[node]! - need.requested[node]!) return false;
        }
        return true;
      },
      narrow: (nodes) =>
        withCapacity(
          nodes,
          needs.filter(({ resource, amount }) => amount > cluster.resources[resource]!.leastFree),
        ),
      reject: ({ index }) => {
        const short = needs
          .map((need) => ({
            ...need,
            all: need.allocatable[index]!,
            free: need.allocatable[index]! - need.requested[index]!,
          }))
          .filter(({ amount, free }) => amount > free)
          .sort((a, b) => rank(a.name) - rank(b.name));
        return {
          reasons: short.map(({ resource, name }) => (resource === PODS ? 'Too many pods' : `Insufficient ${name}`)),
          resolvable: short.every(({ resource, amount, all }) => resource === PODS || amount <= all),
          details: () =>
            short.map(({ resource, name, amount, free, all }) => {
              const show = (value: number): string => formatAmount(name, value);
              if (resource === PODS) return `all ${all} pod slots are taken`;
              return `${name} is ${show(amount - free)} short: needs ${show(amount)}, with ${show(Math.max(0, free))} free of ${show(all)}`;
            }),
        };
      },
    };
  };
}

const EXACT_UP_TO = Number.MAX_SAFE_INTEGER / 100;

function percent(part: number, whole: number): number {
  return whole <= EXACT_UP_TO ? Math.floor((part * 100) / whole) : Number((BigInt(part) * 100n) / BigInt(whole));
}

function score({ cluster, scoring }: Context): ScorePlugin {
  const [usedCpu, usedMemory] = cluster.scored;
  const allCpu = cluster.resources[CPU]!.allocatable;
  const allMemory = cluster.resources[MEMORY]!.allocatable;
  const packs = scoring === 'MostAllocated';
  const share = (used: number, all: number): number => {
    if (all === 0) return 0;
    return percent(packs ? Math.min(used, all) : Math.max(0, all - used), all);
  };
  return {
    weight: 1,
    local: true,
    score: ({ template: { spec, scored } }, nodes, out) => {
      const cpu = spec.resources ? scoredRequest(spec, 'cpu', false) : scored[CPU];
      const memory = spec.resources ? scoredRequest(spec, 'memory', false) : scored[MEMORY];
      for (let at = 0; at < nodes.length; at++) {
        const node = nodes[at]!;
        const total = share(usedCpu[node]! + cpu, allCpu[node]!) + share(usedMemory[node]! + memory, allMemory[node]!);
        // A resource that the node lacks is left out of the average.
        out[at] = allCpu[node] === 0 || allMemory[node] === 0 ? total : total >> 1;
      }
      return out;
    },
  };
}

export const nodeResourcesFit: Plugin = {
  name: 'NodeResourcesFit',
  filter,
  score,
  kubelet: true,
  tests: 'capacity',
  declares: {
    ...STATIC,
    scope: 'node',
    constraints: (_, passes) => [{ kind: 'capacity', passes: passes! }],
    reads: () => (node) => allocatableOf(node.document.object),
  },
};
