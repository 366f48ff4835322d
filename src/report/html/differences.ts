// Documents as the page embeds them: each as its differences from the last of its kind. A workload's pods differ in
// little, so the page is quick to read, and they share the rest in memory as they do when a dump is read.
import { isRecord } from '../../model/decode.ts';
import type { Document } from '../../model/document.ts';

/** A scalar stands for itself, a list holds the whole new value, and a map holds the differences of the fields that changed. */
type Difference = unknown;

export type Differences = [kind: string, difference: Difference][];

function keysOf(value: Record<string, unknown>): string[] {
  return Object.keys(value).filter((key) => value[key] !== undefined);
}

function differenceOf(value: unknown, before: unknown): Difference {
  if (typeof value !== 'object' || value === null) return value;
  if (!isRecord(value) || !isRecord(before)) return [value];
  const [keys, others] = [keysOf(value), keysOf(before)];
  if (keys.length !== others.length || keys.some((key, at) => key !== others[at])) return [value];
  const changed = keys.filter((key) => value[key] !== before[key]);
  return Object.fromEntries(changed.map((key) => [key, differenceOf(value[key], before[key])]));
}

function restored(difference: Difference, before: unknown): unknown {
  if (Array.isArray(difference)) return difference[0];
  if (!isRecord(difference)) return difference;
  const value = { ...(before as Record<string, unknown>) };
  for (const key in difference) value[key] = restored(difference[key], value[key]);
  return value;
}

export function toDifferences(documents: readonly Document[]): Differences {
  const last = new Map<string, Document>();
  return documents.map((document) => {
    const { kind } = document.object;
    const before = last.get(kind);
    last.set(kind, document);
    return [kind, differenceOf(document, before)];
  });
}

export function fromDifferences(differences: Differences): Document[] {
  const last = new Map<string, unknown>();
  return differences.map(([kind, difference]) => {
    const document = restored(difference, last.get(kind)) as Document;
    last.set(kind, document);
    return document;
  });
}
