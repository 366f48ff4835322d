import { refKey } from '../../model/document.ts';
import type { ObjectRef } from '../../model/document.ts';

export function objectName(object: ObjectRef): string {
  return object.kind === 'Cluster' && !object.namespace ? 'The cluster' : refKey(object);
}

/** A gap's first sentence says what is missing, and the rest how to collect it. */
export function gistOfGap(gap: string): string {
  return gap.split(/(?<=\.) /)[0]!;
}
