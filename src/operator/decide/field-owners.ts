// Reads managedFields. A write to a field that a server-side applier owns makes its next apply fail with a conflict.
import { isRecord } from '../../model/decode.ts';
import type { FieldPath } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';

/** A field manager with `operation: Apply`, and its fields under `spec`, in the FieldsV1 format. */
export interface Applier {
  manager: string;
  fields: unknown;
}

export interface OwnedField {
  manager: string;
  path: FieldPath;
}

/** Most of a manager's fields are under these, and no Placement changes them. */
const UNREAD = new Set(['.', 'f:containers', 'f:initContainers', 'f:volumes']);

/** These merge key by key, so whoever applied an empty one owns nothing inside it. */
const GRANULAR =
  /^(spec|template|jobTemplate|metadata|labels|affinity|nodeAffinity|podAffinity|strategy|rollingUpdate|nodePlacement)$/;

function pruned(fields: unknown): unknown {
  if (!isRecord(fields)) return fields;
  const entries = Object.entries(fields);
  // The keys stay, as a field with no children is owned whole.
  return Object.fromEntries(entries.map(([key, value]) => [key, UNREAD.has(key) ? {} : pruned(value)]));
}

/** The server-side appliers of an object as the API server returns it. */
export function appliersOf(whole: unknown): Applier[] {
  const entries = valueAt(whole, ['metadata', 'managedFields']);
  return (Array.isArray(entries) ? entries : []).filter(isRecord).flatMap((entry): Applier[] => {
    const spec = valueAt(entry, ['fieldsV1', 'f:spec']);
    if (entry['operation'] !== 'Apply' || !spec) return [];
    return [{ manager: String(entry['manager']), fields: { 'f:spec': pruned(spec) } }];
  });
}

function mergesByKey({ apiVersion }: KubeObject, step: string): boolean {
  // Kubernetes' own kinds key this list. A custom resource seldom does.
  return GRANULAR.test(step) || (step === 'topologySpreadConstraints' && !apiVersion.includes('.'));
}

function ownedPart(object: KubeObject, fields: unknown, path: FieldPath): FieldPath | undefined {
  let children = fields;
  for (const [at, step] of path.entries()) {
    children = valueAt(children, [`f:${step}`]);
    if (!isRecord(children)) return undefined;
    if (Object.keys(children).length === 0) return mergesByKey(object, `${step}`) ? undefined : path.slice(0, at + 1);
  }
  return undefined;
}

/** The field that a write to this path would take from an applier. An atomic list or map is taken whole. */
export function ownedField(object: KubeObject, appliers: readonly Applier[], path: FieldPath): OwnedField | undefined {
  for (const { manager, fields } of appliers) {
    const part = ownedPart(object, fields, path);
    if (part) return { manager, path: part };
  }
  return undefined;
}

/**
 * Tolerations that the operator did not add belong to whoever applies the workload, even if managedFields has lost
 * that fact to an earlier write. `base` is the object without the operator's additions.
 */
export function takenField(base: KubeObject, appliers: readonly Applier[], path: FieldPath): OwnedField | undefined {
  const author = appliers.find(({ fields }) => valueAt(fields, ['f:spec', 'f:selector']));
  const isTheirs = path.at(-1) === 'tolerations' && valueAt(base, [...path, 0]) !== undefined;
  return author && isTheirs ? { manager: author.manager, path } : undefined;
}
