import { sameValue } from '../../model/patch.ts';
import type { Addition } from './additions.ts';
import type { ManagedObject } from './compare-additions.ts';

/**
 * Whether the change only takes a Placement's affinity off a DaemonSet, and leaves its tolerations. That gives the
 * DaemonSet back the nodes that its owner meant, so it is never held back, even if one of them has filled up since.
 */
export function releasesDaemonSet(name: string, { document, applied, wanted }: ManagedObject): boolean {
  const isOwn = ({ by }: Addition): boolean => by === name;
  const values = (additions: Addition[]): unknown[] => additions.map(({ value }) => value);
  const tolerations = applied.filter((each) => isOwn(each) && each.path.at(-1) === 'tolerations');
  return document.object.kind === 'DaemonSet' && sameValue(values(tolerations), values(wanted.filter(isOwn)));
}
