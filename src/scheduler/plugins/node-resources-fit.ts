import { CPU, MEMORY, PODS } from '../../model/cluster.ts';
import type { Cluster } from '../../model/cluster.ts';
import type { Resource } from '../../model/nodes.ts';
import { allocatableOf } from '../../model/node.ts';
import type { Request, Template } from '../../model/pod.ts';
import type { Profile, ScoringStrategy } from '../../model/profile.ts';
import { formatAmount } from '../../model/quantity.ts';
import { scoredRequest } from '../../model/requests.ts';
import { STATIC } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin, ScorePlugin } from '../framework.ts';
import { amountsOf, type ScoredResource, scoredResources } from '../scored-resources.ts';

/** Upstream lists a node's shortfalls in this order, and extended resources after them. */
const ORDER = ['pods', 'cpu', 'memory', 'ephemeral-storage'];
const rank = (name: string): number => (ORDER.includes(name) ? ORDER.indexOf(name) : ORDER.length);

type Need = Pick<Resource, 'name' | 'allocatable' | 'requested'> & Request;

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

/** The requests that the filter tests. A profile can have it ignore extended resources. */
export function testedRequests({ resources }: Cluster, { requests }: Template, { args }: Profile): readonly Request[] {
  const { ignoredResources, ignoredResourceGroups } = args;
  if (!ignoredResources && !ignoredResourceGroups) return requests;
  return requests.filter(({ resource }) => {
    const { name } = resources[resource]!;
    const [group, own] = name.split('/');
    return !own || !(ignoredResources?.includes(name) || ignoredResourceGroups?.includes(group!));
  });
}

function filter({ cluster, profile }: Context): FilterPlugin {
  return ({ template }) => {
    const needs = testedRequests(cluster, template, profile).map(({ resource, amount }) => {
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
      shortlist: () => {
        for (const { resource, amount } of needs) {
          const { leastFree, mostFree } = cluster.resources[resource]!;
          const few = amount > leastFree && mostFree.nodesWith(amount, cluster.nodes.length);
          if (few) return few;
        }
        return undefined;
      },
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
          resolvable:
            !cluster.features.oversizedIsUnresolvable ||
            short.every(({ resource, amount, all }) => resource === PODS || amount <= all),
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

/** By utilization in percent, the score on the line through the shape's points, which give it from 0 to 10. */
function curveOf({ requestedToCapacityRatio }: ScoringStrategy): number[] {
  const points = requestedToCapacityRatio!.shape!.map((each) => ({
    x: each.utilization ?? 0,
    y: 10 * (each.score ?? 0),
  }));
  return Array.from({ length: 101 }, (_, x) => {
    const at = points.findIndex((point) => x <= point.x);
    if (at <= 0) return points.at(at)!.y;
    const [from, to] = [points[at - 1]!, points[at]!];
    return from.y + Math.trunc(((to.y - from.y) * (x - from.x)) / (to.x - from.x));
  });
}

/** For cpu and memory, this score assumes a request where a container has none. */
function withAssumedRequests(cluster: Cluster, template: Template, strategy: ScoringStrategy): ScoredResource[] {
  const { spec, scored } = template;
  const differsOncePlaced = spec.resources ?? (spec.initContainers && !cluster.features.sidecarsInScores);
  const resources = scoredResources(cluster, template, strategy.resources);
  for (const each of resources) {
    if (each.resource !== CPU && each.resource !== MEMORY) continue;
    each.requested = cluster.scored[each.resource];
    each.amount = differsOncePlaced
      ? scoredRequest(spec, each.resource === CPU ? 'cpu' : 'memory', false)
      : scored[each.resource];
  }
  return resources;
}

function score({ cluster, profile }: Context): ScorePlugin {
  const strategy = profile.args.scoringStrategy ?? {};
  const curve = strategy.type === 'RequestedToCapacityRatio' ? curveOf(strategy) : undefined;
  const countsUsed = curve !== undefined || strategy.type === 'MostAllocated';
  return {
    weight: 1,
    local: (template) => amountsOf(withAssumedRequests(cluster, template, strategy)),
    score: ({ template }, nodes, out) => {
      const resources = withAssumedRequests(cluster, template, strategy);
      for (let at = 0; at < nodes.length; at++) {
        const node = nodes[at]!;
        let total = 0;
        let weights = 0;
        for (let next = 0; next < resources.length; next++) {
          const { allocatable, requested, amount, weight } = resources[next]!;
          const all = allocatable[node]!;
          // A resource that the node lacks is left out of the average, as is one that a curve scores 0.
          if (all === 0) continue;
          const used = Math.min(all, requested[node]! + amount);
          const share = percent(countsUsed ? used : all - used, all);
          if (curve?.[share] === 0) continue;
          total += weight * (curve ? curve[share]! : share);
          weights += weight;
        }
        out[at] = weights === 0 ? 0 : curve ? Math.round(total / weights) : Math.floor(total / weights);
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
