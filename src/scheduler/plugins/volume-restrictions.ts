import type { Cluster } from '../../model/cluster.ts';
import { claimKey, podName } from '../../model/pod.ts';
import type { ClaimUse, Pod, Template } from '../../model/pod.ts';
import { ANY_VOLUME, STATIC, volumeKeys } from '../declaration.ts';
import type { ConflictKey } from '../declaration.ts';
import type { Context, FilterPlugin, Plugin } from '../framework.ts';

const IN_USE =
  'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod';
const IN_USE_AT_FIRST = 'node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode';

function soleClaims({ storage }: Cluster, pod: Pod): ClaimUse[] {
  return pod.template.claims.filter((use) =>
    storage.claimOf(pod, use)?.spec?.accessModes?.includes('ReadWriteOncePod'),
  );
}

function filter({ cluster }: Context): FilterPlugin {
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
    const inUse = soleClaims(cluster, pod).flatMap((use) =>
      [...cluster.holdersOf(claimKey(pod, use))].map((holder) => `the claim ${use.name} is used by ${podName(holder)}`),
    );
    if (clashes.size === 0 && inUse.length === 0) return undefined;
    return {
      passes: (node) => inUse.length === 0 && !clashes.has(node),
      reject: ({ index }) => {
        const clash = clashes.get(index);
        return {
          reasons: [
            clash ? 'node(s) had no available disk' : cluster.features.claimInUseReworded ? IN_USE : IN_USE_AT_FIRST,
          ],
          resolvable: true,
          details: () => (clash ? [clash] : inUse),
        };
      },
    };
  };
}

const keyOf = ({ namespace }: Template, { name }: ClaimUse): string => `claim ${namespace}/${name}`;

function keysOf(template: Template): readonly ConflictKey[] {
  const named = template.claims.filter(({ ephemeral }) => !ephemeral);
  return [...volumeKeys(template), ...named.map((use) => keyOf(template, use))];
}

export const volumeRestrictions: Plugin = {
  name: 'VolumeRestrictions',
  filter,
  tests: 'volume-use',
  declares: {
    ...STATIC,
    scope: 'cluster',
    holds: keysOf,
    watches: keysOf,
    constraints: (pod, passes = () => true, cluster) => [
      ...(pod.template.disks.length > 0 ? [{ kind: 'steady', passes, key: ANY_VOLUME } as const] : []),
      ...soleClaims(cluster, pod).map((use) => ({ kind: 'unique', passes, key: keyOf(pod.template, use) }) as const),
    ],
    reads: () => () => undefined,
  },
};
