import { isRecord } from '../model/decode.ts';
import type { FieldPath } from '../model/document.ts';
import { sameValue } from '../model/patch.ts';
import type { Edit } from '../model/patch.ts';

/** Returns undefined for an empty map or list, so that the field is removed rather than left empty. */
export function orNone<T extends object>(value: T): T | undefined {
  return Object.values(value).some((each) => each !== undefined) ? value : undefined;
}

function listEdits(path: FieldPath, before: readonly unknown[], after: readonly unknown[]): Edit[] {
  if (before.length === after.length) return before.flatMap((item, at) => editsBetween([...path, at], item, after[at]));
  const removed = before.flatMap((item, at): Edit[] =>
    after.includes(item) ? [] : [{ op: 'remove', path: [...path, at] }],
  );
  const added = after.filter((item) => !before.includes(item)).map((value): Edit => ({ op: 'append', path, value }));
  return [...added, ...removed.reverse()];
}

/** The narrowest edits that turn one value into the other. In a list that grows or shrinks, new items go last. */
export function editsBetween(path: FieldPath, before: unknown, after: unknown): Edit[] {
  if (sameValue(before, after)) return [];
  if (after === undefined) return [{ op: 'remove', path }];
  if (Array.isArray(before) && Array.isArray(after)) return listEdits(path, before, after);
  if (!isRecord(before) || !isRecord(after)) return [{ op: 'set', path, value: after }];
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...keys].flatMap((key) => editsBetween([...path, key], before[key], after[key]));
}
