import type { ObjectRef } from '../model/document.ts';

/** A question that was sampled and not settled, so that a finding on its objects may have been missed. */
export interface Undecided {
  /** Such as `drain worker-1`, `lose zone a`, `rollout` or `initial placement`. */
  scenario: string;
  objects: ObjectRef[];
  reason: string;
}
