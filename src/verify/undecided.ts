import { compareText, memo } from '../model/collections.ts';
import { type ObjectRef, refKey } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';

/** A question that was sampled and not settled, so that a finding on its objects may have been missed. */
export interface Undecided {
  /** Such as `drain worker-1`, `lose zone a`, `rollout` or `initial placement`. */
  scenario: string;
  objects: ObjectRef[];
  reason: string;
}

export const TOO_MANY_RUNS = 'There are too many orders of events and choices of node to try them all.';
export const TOO_MANY_PLACEMENTS = 'The pods that have no node yet can be scheduled in too many ways to try them all.';

/** Collects the workloads that searches left in doubt, with one entry for each scenario and reason. */
export class Doubts {
  /** The Requirements that are neither proved nor seen to fail in some scenario. */
  readonly requirements = new Set<string>();
  readonly #entries = new Map<string, Omit<Undecided, 'objects'> & { workloads: Set<Workload> }>();

  add(scenario: string, workloads: readonly Workload[], reason = TOO_MANY_RUNS): void {
    if (workloads.length === 0) return;
    const entry = memo(this.#entries, `${scenario} ${reason}`, () => ({
      scenario,
      reason,
      workloads: new Set<Workload>(),
    }));
    for (const workload of workloads) entry.workloads.add(workload);
  }

  /** The workloads that are in doubt in this scenario, for any reason. */
  about(scenario: string): Set<Workload> {
    const own = [...this.#entries.values()].filter((entry) => entry.scenario === scenario);
    return new Set(own.flatMap(({ workloads }) => [...workloads]));
  }

  list(): Undecided[] {
    return [...this.#entries.values()]
      .map(({ scenario, reason, workloads }) => ({
        scenario,
        objects: [...workloads].map(({ ref }) => ref).sort((a, b) => compareText(refKey(a), refKey(b))),
        reason,
      }))
      .sort((a, b) => compareText(a.scenario, b.scenario));
  }
}
