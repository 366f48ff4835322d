import { KINDS } from '../engine/kinds.ts';
import { FieldError, isRecord } from '../model/decode.ts';
import { groupOf } from '../model/document.ts';
import type { Document, Source } from '../model/document.ts';
import { InputError } from '../model/errors.ts';

const BY_NAME = new Map(KINDS.map((kind) => [`${kind.kind}.${kind.group}`, kind]));

/** The documents in one parsed value: a list gives its items, and a kind that Stowage does not read gives none. */
export function toDocuments(value: unknown, source: Source, namespace: string): Document[] {
  if (!isRecord(value)) return [];
  const { apiVersion, kind, items } = value;
  if (Array.isArray(items)) {
    const implied = { apiVersion, kind: String(kind).replace(/List$/, '') };
    return items.flatMap((item: unknown) =>
      toDocuments(isRecord(item) ? { ...implied, ...item } : item, source, namespace),
    );
  }
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return [];
  const known = BY_NAME.get(`${kind}.${groupOf({ apiVersion })}`);
  if (!known) return [];
  try {
    const object = { ...known.decode(value), apiVersion, kind };
    if (!object.metadata?.name) throw new FieldError('name is required', 'metadata');
    object.metadata.namespace = known.namespaced ? (object.metadata.namespace ?? namespace) : undefined;
    return [{ object, source }];
  } catch (error) {
    throw error instanceof FieldError ? new InputError(error.message, source, error.path) : error;
  }
}
