import type { Finding } from '../../check/findings.ts';
import { type NotModelled, type ObjectRef, refKey } from '../../model/document.ts';
import { listOf } from '../../model/words.ts';
import type { Undecided } from '../../verify/undecided.ts';

export function objectName(object: ObjectRef): string {
  return object.kind === 'Cluster' && !object.namespace ? 'The cluster' : refKey(object);
}

export function describeAssumption({ object, reason }: NotModelled): string {
  return `${objectName(object)}: ${reason}`;
}

export function describeUndecided({ scenario, objects, reason }: Undecided, most = Infinity): string {
  return `${scenario}${objects.length > 0 ? ` (${listOf(objects.map(objectName), most)})` : ''}: ${reason}`;
}

/** How sure a finding is, unless it is certain. */
export function certaintyLabel({ certainty, assumptions }: Finding): string | undefined {
  if (certainty === 'always') return undefined;
  if (certainty === 'sometimes') return 'in some runs';
  return assumptions ? 'rests on an assumption' : 'seen, not proved';
}

/** A gap's first sentence says what is missing, and the rest how to collect it. */
export function gistOfGap(gap: string): string {
  return gap.split(/(?<=\.) /)[0]!;
}
