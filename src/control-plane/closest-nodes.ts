// Which of the nodes that one filter rejected came closest to taking a pod.
import { type Cluster, PODS } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { barringTaints, formatTaint } from '../model/taints.ts';
import type { PluginFilter } from '../scheduler/framework.ts';

/** How far a node is from taking the pod. Nodes of one `kind` reject it for the same cause. */
interface Gap {
  distance: number;
  kind: string | number;
}

/** The resources of which the pod asks more than the node has when it is empty. */
export function outsized({ resources }: Cluster, { template }: Pod, node: number): string[] {
  return template.requests
    .filter(({ resource, amount }) => resource !== PODS && amount > resources[resource]!.allocatable[node]!)
    .map(({ resource }) => resources[resource]!.name);
}

const WEIGHTS = [0, 1e2, 1e4, 1e6];

/** A full node is closer than one that is too small, and that is closer than one without the resource. */
function capacityGap({ resources }: Cluster, { template }: Pod, node: number): Gap {
  const gap = { distance: 0, kind: 0 };
  for (const { resource, amount } of template.requests) {
    const all = resources[resource]!.allocatable[node]!;
    const short = amount - all + resources[resource]!.requested[node]!;
    const grade = short <= 0 ? 0 : amount <= all ? 1 : all > 0 ? 2 : 3;
    if (grade > 0) gap.distance += WEIGHTS[grade]! + Math.min(10, short / amount);
    gap.kind = gap.kind * 4 + grade;
  }
  return gap;
}

function gapOf(cluster: Cluster, pod: Pod, filter: PluginFilter, node: Node): Gap {
  if (filter.plugin.tests === 'capacity') return capacityGap(cluster, pod, node.index);
  const tooSmall = outsized(cluster, pod, node.index).length > 0 ? 100 : 0;
  if (filter.plugin.tests === 'taints') {
    const taints = barringTaints(pod.template.spec.tolerations, node.taints);
    return { distance: tooSmall + taints.length, kind: taints.map(formatTaint).join() };
  }
  const { reasons, details } = filter.reject(node);
  const causes = filter.plugin.precomputed ? details() : reasons;
  return { distance: tooSmall + causes.length, kind: causes.join() };
}

/** The closest of the nodes, and then those that reject the pod for the same cause. */
export function closestNodes(cluster: Cluster, pod: Pod, filter: PluginFilter, indexes: Int32Array): Node[] {
  const kinds: Gap['kind'][] = [];
  let [best, least] = [0, Infinity];
  for (let at = 0; at < indexes.length; at++) {
    const { distance, kind } = gapOf(cluster, pod, filter, cluster.nodes[indexes[at]!]!);
    kinds.push(kind);
    if (distance < least) [best, least] = [at, distance];
  }
  const closest = [cluster.nodes[indexes[best]!]!];
  for (let at = 0; at < indexes.length; at++)
    if (at !== best && kinds[at] === kinds[best]) closest.push(cluster.nodes[indexes[at]!]!);
  return closest;
}
