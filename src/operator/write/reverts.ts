import { refKey, refOf } from '../../model/document.ts';
import { sameIntent } from '../decide/additions.ts';
import type { Addition } from '../decide/additions.ts';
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

  isContested(change: PlannedWrite, now: number): boolean {
    return this.#repeats(change, now) >= MOST_WRITES;
  }

  wrote(change: PlannedWrite, now: number): void {
    const writes = this.#repeats(change, now) + 1;
    for (const [key, { until }] of this.#last) if (until < now) this.#last.delete(key);
    const until = now + (writes >= MOST_WRITES ? PAUSE_MS : WINDOW_MS);
    this.#last.set(keyOf(change), { next: change.next, writes, until });
  }

  #repeats(change: PlannedWrite, now: number): number {
    const last = this.#last.get(keyOf(change));
    return last && now <= last.until && sameIntent(last.next, change.next) ? last.writes : 0;
  }
}

function keyOf({ document: { object } }: PlannedWrite): string {
  return `${refKey(refOf(object))} ${object.metadata.uid}`;
}
