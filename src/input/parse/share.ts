// Saves memory on large dumps, by letting similar objects share their equal parts.
import { isRecord } from '../../model/decode.ts';

type Tree = Record<string, unknown>;

/** V8 stores a substring of this length or more as a view, which keeps the whole original text in memory. */
const SHORTEST_VIEW = 13;

/**
 * Returns `next`, with each part that equals the same part of `previous` replaced by it. A dump lists a workload's pods
 * together, so this keeps one copy of nearly all that they hold. `next` is changed in place.
 */
export function share<T>(next: T, previous: unknown): T {
  if (next === previous) return previous as T;
  if (typeof next === 'string') return next.length < SHORTEST_VIEW ? next : (` ${next}`.slice(1) as T);
  if (typeof next !== 'object' || next === null) return next;
  if (Array.isArray(next)) return shareList(next, previous) as T;
  if (Object.getPrototypeOf(next) !== Object.prototype) return next;
  return shareMap(next as Tree, isRecord(previous) ? previous : undefined) as T;
}

function shareList(next: unknown[], previous: unknown): unknown[] {
  const before: unknown[] = Array.isArray(previous) ? previous : [];
  // An array that grew by pushing holds unused memory, and one made by `map` does not.
  const items = next.map((item, at) => share(item, before[at]));
  const same = before === previous && before.length === items.length && items.every((item, at) => item === before[at]);
  return same ? before : items;
}

function shareMap(next: Tree, before: Tree | undefined): Tree {
  let same = before !== undefined;
  let size = 0;
  for (const key in next) {
    const old = before?.[key];
    if ((next[key] = share(next[key], old)) !== old) same = false;
    if (old !== undefined) size++;
  }
  if (same) for (const key in before) if (before[key] !== undefined) size--;
  return same && size === 0 ? before! : next;
}
