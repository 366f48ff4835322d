import type { World } from '../control-plane/world.ts';
import { DisjointSets, groupBy, unique } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';

/**
 * Splits pods into sets that bear on each other only by using up capacity. Two pods are in one set if they share a
 * workload or a PodDisruptionBudget, or if one holds a key that the other watches.
 */
export function components({ scheduler: { conflicts } }: World, pods: readonly Pod[]): Pod[][] {
  const watches = new Map(unique(pods.map((pod) => pod.template)).map((each) => [each, conflicts.watched(each)]));
  const watched = new Set([...watches.values()].flat());
  const sets = new DisjointSets<unknown>();
  for (const [template, keys] of watches) {
    const held = [...conflicts.held(template)].filter((key) => watched.has(key));
    for (const link of [template.workload, ...template.pdbs, ...keys, ...held]) sets.join(template, link);
  }
  return [...groupBy(pods, (pod) => sets.root(pod.template)).values()];
}
