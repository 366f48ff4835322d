import { refKey, refOf } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { type Addition, by, sameIntent } from '../decide/additions.ts';
import type { PlannedWrite } from '../decide/decide.ts';

/** The same write this often, each within `WINDOW_MS` of the last, means that someone keeps undoing it. */
const MOST_WRITES = 3;
const WINDOW_MS = 10 * 60_000;
const PAUSE_MS = 60 * 60_000;

/**
 * Notices when another controller keeps undoing a change, and pauses that change, because each repeat rolls the pods.
 */
export class RevertDetector {
  readonly #last = new Map<string, { next: Addition[]; writes: number; until: number }>();

  /** Whether these additions of one Placement are part of a paused change. */
  keepsUndoing(object: KubeObject, additions: readonly Addition[], now: number): boolean {
    const last = this.#last.get(keyOf(object, false));
    if (!last || now > last.until || last.writes < MOST_WRITES) return false;
    return sameIntent(by(additions[0]!.by, last.next), additions);
  }

  isContested(change: PlannedWrite, now: number): boolean {
    return this.#repeats(change, now) >= MOST_WRITES;
  }

  wrote(change: PlannedWrite, now: number): void {
    const { document, applied, next, step, withdraws } = change;
    const writes = this.#repeats(change, now) + 1;
    for (const [key, { until }] of this.#last) if (until < now) this.#last.delete(key);
    const until = now + (writes >= MOST_WRITES ? PAUSE_MS : WINDOW_MS);
    // A withdrawal that was followed by a new change was not undone by anyone else.
    if (!withdraws) this.#last.delete(keyOf(document.object, true));
    // Nor was a taint that the operator lifts itself, to let a pod in.
    else if (step === 'untaint' && applied.length > 0) this.#last.delete(keyOf(document.object, false));
    this.#last.set(keyOf(document.object, withdraws), { next, writes, until });
  }

  #repeats({ document, next, withdraws }: PlannedWrite, now: number): number {
    const last = this.#last.get(keyOf(document.object, withdraws));
    return last && now <= last.until && sameIntent(last.next, next) ? last.writes : 0;
  }
}

/** Withdrawals are counted apart, so that taking a paused change off does not end its pause. */
function keyOf(object: KubeObject, withdraws: boolean): string {
  return `${refKey(refOf(object))} ${object.metadata.uid} ${withdraws}`;
}
