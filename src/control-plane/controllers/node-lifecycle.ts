import { groupBy, tally } from '../../model/collections.ts';
import { NodeState } from '../../model/node.ts';
import type { Node } from '../../model/node.ts';
import { BETA_REGION, BETA_ZONE, REGION, ZONE } from '../../model/objects.ts';
import type { Pod } from '../../model/pod.ts';
import { secondsTolerated, UNREACHABLE } from '../../model/taints.ts';
import type { World } from '../world.ts';

interface Zone {
  size: number;
  notReady: number;
}

function zoneKey({ labels }: Node): string {
  return `${labels[BETA_REGION] ?? labels[REGION]} ${labels[BETA_ZONE] ?? labels[ZONE]}`;
}

const isCounted = (node: Node): boolean => node.labels['node.kubernetes.io/exclude-disruption'] === undefined;

function zonesOf({ cluster }: World): Map<string, Zone> {
  const zones = [...groupBy(cluster.nodes.filter(isCounted), zoneKey)];
  return new Map(
    zones.map(([key, nodes]) => [key, { size: nodes.length, notReady: nodes.filter((node) => !node.ready).length }]),
  );
}

export function graceSeconds({ hooks, cluster }: World): number {
  return hooks.nodeMonitorGraceSeconds ?? (cluster.features.longerNodeGrace ? 50 : 40);
}

/** The lost nodes of one zone. After the grace period one of them is tainted NoExecute every `interval` seconds. */
export interface TaintQueue {
  nodes: Node[];
  interval: number;
}

/** The node controller slows down, or stops (Infinity), when so much is down that the fault is more likely its own. */
export function taintQueues(world: World, lost: readonly Node[]): TaintQueue[] {
  const zones = world.derived(zonesOf);
  const down = new Map<string, number>();
  const earlier = [...world.cluster.altered].filter((node) => world.cluster.is(node, NodeState.Unreachable));
  for (const node of new Set([...earlier, ...lost])) if (node.ready && isCounted(node)) tally(down, zoneKey(node));
  const notReady = (key: string): number => (zones.get(key)?.notReady ?? 0) + (down.get(key) ?? 0);
  const everything = [...zones].every(([key, { size }]) => notReady(key) === size);
  const interval = (key: string): number => {
    const size = zones.get(key)?.size ?? 0;
    const partial = notReady(key) < size && notReady(key) >= 3 && notReady(key) / size >= 0.55;
    return everything ? Infinity : !partial ? 10 : size > 50 ? 100 : Infinity;
  };
  return [...groupBy(lost, zoneKey)].map(([key, nodes]) => ({ nodes, interval: interval(key) }));
}

/** How long a pod stays on a node that has been tainted as unreachable. */
export function staysSeconds({ template }: Pod): number {
  return secondsTolerated(template.spec.tolerations, { key: UNREACHABLE, effect: 'NoExecute' });
}
