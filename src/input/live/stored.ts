// Decodes the objects that an API server returns. One that cannot be decoded becomes a gap rather than an error.
import { annotationNotices } from '../../model/annotations.ts';
import { refKey, refOf } from '../../model/document.ts';
import type { Document, Input, ObjectRef, Source } from '../../model/document.ts';
import { formatPath, InputError } from '../../model/errors.ts';
import { count, listOf } from '../../model/words.ts';
import { toDocuments } from '../parse/objects.ts';
import type { ApiObject } from './client.ts';

const CLUSTER: Source = { file: '<cluster>', line: 0 };

/** An object from a cluster, pruned to what placement needs, or why it could not be. */
export interface Stored {
  document?: Document;
  fault?: { object: ObjectRef; problem: string };
}

/** The API server has accepted the object, so failing to read it is no reason to stop. */
export function decodeStored(object: ApiObject): Stored {
  try {
    return { document: toDocuments(object, CLUSTER, 'default')[0] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      fault: { object: refOf(object), problem: [formatPath(error.path), error.problem].filter(Boolean).join(': ') },
    };
  }
}

export function toInput(stored: readonly Stored[], gaps: readonly string[]): Input {
  const documents = stored.flatMap(({ document }) => document ?? []);
  const faults = stored.flatMap(({ fault }) => fault ?? []);
  const names = faults.map(({ object }) => refKey(object));
  // A stored Topology describes some other cluster than the one that holds it.
  const hasNodes = documents.some(({ object }) => object.kind === 'Node' && object.apiVersion === 'v1');
  return {
    documents: hasNodes ? documents.filter(({ object }) => object.kind !== 'Topology') : documents,
    gaps: [
      ...gaps,
      ...(names.length > 0 ? [`${count(names.length, 'stored object')} could not be read: ${listOf(names)}.`] : []),
    ],
    notices: [
      ...faults.map(({ object, problem }) => `${refKey(object)} is left out: ${problem}`),
      ...annotationNotices(documents),
    ],
  };
}

export function forbiddenGap(names: readonly string[]): string {
  return `This account may not list ${listOf(names, 12)}, so none of them was read. Use an account that may, such as one bound to the ClusterRole stowage-reader.`;
}

export function failureGap(what: string, reason: string): string {
  return `Listing ${what} failed, so none was read (${reason}). Run it again once that API answers.`;
}
