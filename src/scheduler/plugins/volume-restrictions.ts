import { claimKey, podName } from '../../model/pod.ts';
import type { Context, FilterPlugin } from '../framework.ts';

const IN_USE =
  'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod';

export function volumeRestrictions({ cluster }: Context): FilterPlugin {
  return (pod) => {
    const { disks, claims } = pod.template;
    if (disks.length === 0 && claims.length === 0) return undefined;
    const clashes = new Map<number, string>();
    for (const { key, readOnly } of disks) {
      for (const holder of cluster.holdersOf(key)) {
        const shared = readOnly && holder.template.disks.every((disk) => disk.key !== key || disk.readOnly);
        if (!shared) clashes.set(holder.node!.index, `${key} is mounted by ${podName(holder)}`);
      }
    }
    const inUse = claims
      .filter((use) => cluster.storage.claimOf(pod, use)?.spec?.accessModes?.includes('ReadWriteOncePod'))
      .flatMap((use) =>
        [...cluster.holdersOf(claimKey(pod, use))].map(
          (holder) => `the claim ${use.name} is used by ${podName(holder)}`,
        ),
      );
    if (clashes.size === 0 && inUse.length === 0) return undefined;
    return {
      plugin: 'VolumeRestrictions',
      passes: (node) => inUse.length === 0 && !clashes.has(node),
      reject: ({ index }) => {
        const clash = clashes.get(index);
        return {
          reasons: [clash ? 'node(s) had no available disk' : IN_USE],
          resolvable: true,
          details: () => (clash ? [clash] : inUse),
        };
      },
    };
  };
}
