import { isRecord } from './decode.ts';
import type { Document, FieldPath } from './document.ts';

/** One change to an object. Maps and lists on the way to the path are made as needed. */
export type Edit =
  | { op: 'set'; path: FieldPath; value: unknown }
  | { op: 'append'; path: FieldPath; value: unknown }
  | { op: 'remove'; path: FieldPath };

/** An ordered list of edits to a source document. The core only makes patches; `edit/` and `operator/` write them. */
export interface Patch {
  document: Document;
  edits: Edit[];
}

export function valueAt(root: unknown, path: FieldPath): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, unknown>)[step];
  }
  return value;
}

function edited(value: unknown, edit: Edit, depth: number): unknown {
  const step = edit.path[depth];
  if (step === undefined) {
    if (edit.op === 'remove') return undefined;
    return edit.op === 'set' ? edit.value : [...(Array.isArray(value) ? (value as unknown[]) : []), edit.value];
  }
  const before = valueAt(value, [step]);
  if (edit.op === 'remove' && before === undefined) return value;
  const after = edited(before, edit, depth + 1);
  if (typeof step === 'number') {
    const items: unknown[] = Array.isArray(value) ? value : [];
    return after === undefined ? items.toSpliced(step, 1) : items.toSpliced(step, 1, after);
  }
  const map = { ...(isRecord(value) ? value : {}), [step]: after };
  if (after === undefined) delete map[step];
  return map;
}

/** Returns a copy with the edits made. Untouched parts are shared with the original. */
export function applyEdits<T>(object: T, edits: readonly Edit[]): T {
  return edits.reduce<unknown>((value, edit) => edited(value, edit, 0), object) as T;
}

/** A patched document keeps its previous object, so that the change to a running workload is checked as a rollout. */
export function applyPatches(documents: readonly Document[], patches: readonly Patch[]): Document[] {
  const edits = new Map<Document, Edit[]>();
  for (const patch of patches) edits.set(patch.document, [...(edits.get(patch.document) ?? []), ...patch.edits]);
  return documents.map((document) => {
    const own = edits.get(document);
    if (!own?.length) return document;
    return { ...document, object: applyEdits(document.object, own), previous: document.previous ?? document.object };
  });
}

function isBlank(value: unknown): boolean {
  if (value === undefined || value === null) return true;
  return Array.isArray(value) && value.length === 0;
}

/** Deep equality in which key order does not matter, and an absent list equals an empty one. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b || (isBlank(a) && isBlank(b))) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => sameValue(item, b[at]));
  if (!isRecord(a) || !isRecord(b)) return false;
  return [...Object.keys(a), ...Object.keys(b)].every((key) => sameValue(a[key], b[key]));
}
