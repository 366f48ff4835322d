import type { KubeObject, PodSpec } from '../model/objects.ts';
import type { Operated, PodPart } from '../model/operated.ts';
import { type Edit, sameValue, valueAt } from '../model/patch.ts';
import { editsBetween } from './edits.ts';

/**
 * The edits to a custom resource that change its pods from `before` to `after`. There are none if it has no field for
 * one of the changes.
 */
export function editsInOwnFields(object: KubeObject, { parts }: Operated, before: PodSpec, after: PodSpec): Edit[] {
  const flat = ({ affinity, ...rest }: PodSpec): Record<string, unknown> =>
    parts.affinity ? { ...rest, affinity } : { ...rest, ...affinity };
  const [was, now] = [flat(before), flat(after)];
  const changed = Object.keys({ ...was, ...now }).filter((part) => !sameValue(was[part], now[part])) as PodPart[];
  if (!changed.every((part) => parts[part])) return [];
  return changed.flatMap((part) => editsBetween(parts[part]!, valueAt(object, parts[part]!), now[part]));
}
