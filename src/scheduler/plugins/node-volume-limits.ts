import { memo } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { claimKey } from '../../model/pod.ts';
import type { Pod } from '../../model/pod.ts';
import type { Storage } from '../../model/storage.ts';
import type { Context, FilterPlugin } from '../framework.ts';

/** The distinct volumes of some pods, by CSI driver. */
function volumesOf(storage: Storage, pods: readonly Pod[]): Map<string, Set<string>> {
  const volumes = new Map<string, Set<string>>();
  for (const pod of pods) {
    for (const use of pod.template.claims) {
      const claim = storage.claimOf(pod, use);
      const driver = claim && storage.driverOf(claim);
      if (driver) memo(volumes, driver, () => new Set()).add(claim.spec?.volumeName ?? claimKey(pod, use));
    }
  }
  return volumes;
}

export function nodeVolumeLimits({ cluster }: Context): FilterPlugin {
  const { storage, claimsInUse } = cluster;
  // Up to this many claims, whatever their drivers, a node cannot be over any limit.
  const surelyHolds = Float64Array.from(cluster.nodes, ({ name }) => {
    const limits = (storage.driversOfNode.get(name) ?? []).map(({ allocatable }) => allocatable?.count ?? Infinity);
    return Math.min(...limits) - (storage.attachmentsOfNode.get(name)?.length ?? 0);
  });
  return (pod) => {
    if (pod.template.claims.length === 0 || storage.driversOfNode.size === 0) return undefined;
    const wanted = volumesOf(storage, [pod]);
    if (wanted.size === 0) return undefined;
    const excess = (node: Node): string | undefined => {
      for (const { name, allocatable } of storage.driversOfNode.get(node.name) ?? []) {
        const limit = allocatable?.count;
        const own = wanted.get(name);
        if (limit === undefined || !own) continue;
        const mounted = volumesOf(storage, node.pods).get(name) ?? new Set();
        const added = [...own].filter((volume) => !mounted.has(volume)).length;
        for (const { attacher, source } of storage.attachmentsOfNode.get(node.name) ?? []) {
          if (attacher === name && source?.persistentVolumeName) mounted.add(source.persistentVolumeName);
        }
        if (added > 0 && mounted.size + added > limit)
          return `${name} has ${mounted.size} of ${limit} volumes attached`;
      }
      return undefined;
    };
    return {
      plugin: 'NodeVolumeLimits',
      passes: (node) =>
        claimsInUse[node]! + pod.template.claims.length <= surelyHolds[node]! ||
        excess(cluster.nodes[node]!) === undefined,
      reject: (node) => ({
        reasons: ['node(s) exceed max volume count'],
        resolvable: true,
        details: () => [excess(node) ?? ''],
      }),
    };
  };
}
