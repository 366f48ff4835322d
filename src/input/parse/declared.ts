// Reads the objects of the kinds that a WorkloadKind declares. That may come after them, or in another path.
import { QUORUM_ANNOTATION } from '../../control-plane/quorum.ts';
import { FieldError } from '../../model/decode.ts';
import { type Document, groupOf, type Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { valueAt } from '../../model/patch.ts';
import { defineKind, type Kind } from '../../model/schema/kind.ts';
import { KINDS } from '../../platforms/kinds.ts';
import { kindOfOperator } from '../../platforms/operators/operator-kind.ts';
import type { WorkloadKindObject } from '../../platforms/operators/workload-kind.ts';
import type { Original } from '../options.ts';
import { toObject } from './objects.ts';

/** An object of a kind that is not built in, kept until every WorkloadKind has been seen. */
export interface Deferred {
  value: Record<string, unknown>;
  source: Source;
  /** The documents of its path. */
  among: Document[];
  original: Original | undefined;
}

export function declaredKinds(documents: readonly Document[]): Kind[] {
  return documents
    .filter(({ object }) => object.kind === 'WorkloadKind' && groupOf(object) === 'stowage.dev')
    .map(({ object }) => kindOfOperator((object as WorkloadKindObject).spec))
    .filter(({ kind, group }) => !KINDS.some((each) => each.kind === kind && each.group === group));
}

/** Keeps the metadata of an object that is not read, if that marks the pods that it owns as a quorum. */
export function readQuorumOwner(deferred: Deferred, namespace: string): void {
  const { value } = deferred;
  if (valueAt(value, ['metadata', 'annotations', QUORUM_ANNOTATION]) === undefined) return;
  const name = `${String(value['kind'])}.${groupOf({ apiVersion: String(value['apiVersion']) })}`;
  readDeclared(
    { ...deferred, original: undefined },
    [defineKind(name, 'Namespaced', {}, { unknown: 'drop' })],
    namespace,
  );
}

/** Adds the object to its path's documents, if its kind is declared. */
export function readDeclared(deferred: Deferred, kinds: readonly Kind[], namespace: string): boolean {
  const { value, source, among, original } = deferred;
  const group = groupOf({ apiVersion: String(value['apiVersion']) });
  const kind = kinds.findLast((each) => each.kind === value['kind'] && each.group === group);
  if (!kind) return false;
  try {
    const document = { object: toObject(value, namespace, () => String(source.line), kind)!, source };
    among.push(document);
    if (original) original.document = document;
    return true;
  } catch (error) {
    throw error instanceof FieldError ? new InputError(error.message, source, error.path) : error;
  }
}
