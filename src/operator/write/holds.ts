// The Holds condition of a Requirement, which is all that the operator writes for one.
import type { ApiObject } from '../../input/live/client.ts';
import { sameValue } from '../../model/patch.ts';
import type { CheckResult } from '../messages.ts';

const STATES = {
  holds: { status: 'True', reason: 'Holds' },
  violated: { status: 'False', reason: 'Violated' },
  undecided: { status: 'Unknown', reason: 'Undecided' },
};

export type StoredRequirement = ApiObject<
  unknown,
  { conditions?: { type: string; status: string; lastTransitionTime?: string }[] }
>;

/** The status to write. Undefined if the Requirement has it already. */
export function holdsStatus(
  { metadata, status }: StoredRequirement,
  { verdict, message }: CheckResult['requirements'][number],
  time: Date,
): object | undefined {
  const before = status?.conditions?.find(({ type }) => type === 'Holds');
  const state = STATES[verdict];
  const lastTransitionTime =
    before?.status === state.status ? before.lastTransitionTime : time.toISOString().replace(/\.\d+/, '');
  const condition = { type: 'Holds', ...state, message, observedGeneration: metadata.generation, lastTransitionTime };
  return sameValue(before, condition) ? undefined : { conditions: [condition] };
}
