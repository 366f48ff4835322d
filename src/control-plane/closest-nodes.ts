// Which of the nodes that one filter rejected came closest to taking a pod.
import { type Cluster, PODS } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { barringTaints, formatTaint } from '../model/taints.ts';
import type { PluginFilter } from '../scheduler/framework.ts';

/** How far each of some nodes is from taking the pod. Nodes of one kind reject it for the same cause. */
interface Gaps {
  distances: ArrayLike<number>;
  kinds: ArrayLike<string | number>;
}

export interface Closest {
  /** As many as a message names. */
  first: readonly Node[];
  count: number;
}

export const NAMED = 3;

/** The resources of which the pod asks more than the node has when it is empty. */
export function outsized({ resources }: Cluster, { template }: Pod, node: number): string[] {
  return template.requests
    .filter(({ resource, amount }) => resource !== PODS && amount > resources[resource]!.allocatable[node]!)
    .map(({ resource }) => resources[resource]!.name);
}

function isTooSmall({ resources }: Cluster, { template: { requests } }: Pod, node: number): boolean {
  for (const { resource, amount } of requests)
    if (resource !== PODS && amount > resources[resource]!.allocatable[node]!) return true;
  return false;
}

const WEIGHTS = [0, 1e2, 1e4, 1e6];

/** A full node is closer than one that is too small, and that is closer than one without the resource. */
function capacityGaps({ resources }: Cluster, { template }: Pod, indexes: Int32Array): Gaps {
  const [distances, kinds] = [new Float64Array(indexes.length), new Int32Array(indexes.length)];
  for (const [place, { resource, amount }] of template.requests.entries()) {
    const { allocatable, requested, leastFree } = resources[resource]!;
    for (let at = 0; at < indexes.length && amount > leastFree; at++) {
      const all = allocatable[indexes[at]!]!;
      const short = amount - all + requested[indexes[at]!]!;
      if (short <= 0) continue;
      const grade = amount <= all ? 1 : all > 0 ? 2 : 3;
      distances[at]! += WEIGHTS[grade]! + Math.min(10, short / amount);
      kinds[at]! += grade << (2 * place);
    }
  }
  return { distances, kinds };
}

function gapsOf(cluster: Cluster, pod: Pod, filter: PluginFilter, indexes: Int32Array): Gaps {
  if (filter.plugin.tests === 'capacity') return capacityGaps(cluster, pod, indexes);
  const causesOn = (node: Node): string[] => {
    if (filter.plugin.tests === 'taints')
      return barringTaints(pod.template.spec.tolerations, node.taints).map(formatTaint);
    const { reasons, details } = filter.reject(node);
    return filter.plugin.precomputed ? details() : reasons;
  };
  const known = new Map<unknown, { distance: number; kind: string }>();
  const gaps = { distances: new Float64Array(indexes.length), kinds: Array<string>(indexes.length) };
  for (let at = 0; at < indexes.length; at++) {
    const index = indexes[at]!;
    const likeness = typeof filter.likeness === 'function' ? filter.likeness(index) : (filter.likeness ?? index);
    let gap = known.get(likeness);
    if (!gap) {
      const causes = causesOn(cluster.nodes[index]!);
      known.set(likeness, (gap = { distance: causes.length, kind: causes.join() }));
    }
    gaps.distances[at] = gap.distance + (isTooSmall(cluster, pod, index) ? 100 : 0);
    gaps.kinds[at] = gap.kind;
  }
  return gaps;
}

/** The closest of the nodes, and then those that reject the pod for the same cause. */
export function closestNodes(cluster: Cluster, pod: Pod, filter: PluginFilter, indexes: Int32Array): Closest {
  const fitsAnyEmpty = pod.template.requests.every(
    ({ resource, amount }) => amount <= cluster.resources[resource]!.smallest,
  );
  if (filter.likeness === 'all' && fitsAnyEmpty)
    return { first: Array.from(indexes.subarray(0, NAMED), (index) => cluster.nodes[index]!), count: indexes.length };
  const { distances, kinds } = gapsOf(cluster, pod, filter, indexes);
  let best = 0;
  for (let at = 1; at < indexes.length; at++) if (distances[at]! < distances[best]!) best = at;
  const closest = { first: [cluster.nodes[indexes[best]!]!], count: 1 };
  for (let at = 0; at < indexes.length; at++) {
    if (at === best || kinds[at] !== kinds[best]) continue;
    if (++closest.count <= NAMED) closest.first.push(cluster.nodes[indexes[at]!]!);
  }
  return closest;
}
