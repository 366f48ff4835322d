import type { World } from '../control-plane/world.ts';
import type { Node } from '../model/node.ts';
import type { Breadth, Choices, Outcome, Phase, Task } from '../scenario/phase.ts';
import { byTier, goesOn, joined, NOTHING } from '../scenario/run.ts';
import { Symmetry } from './symmetry.ts';

export interface SearchOptions {
  breadth: Breadth;
  /** The most steps to spend. Work is counted, not timed, so that the same input gives the same answer. */
  steps: number;
  onSpent?: (steps: number) => void;
  /** More nodes that must not be folded with others, because something after these stages names them. */
  named?: readonly Node[];
  /** Tries only one node for each pod, where it is known that the choice cannot matter. */
  anyNode?: boolean;
  /** Returning false gives the search up. */
  allows?: (task: Task, options: Choices) => boolean;
}

/** Longer runs than this cannot be searched in any budget, and would only deepen the stack. */
const MOST_DEPTH = 400;
export const CHANGES_PER_STEP = 8;

/** Depth-first, as changes plus undo. A state that was reached before, or its mirror image, is not entered again. */
class Search {
  left: number;
  readonly #world: World;
  readonly #phases: readonly Phase[];
  readonly #options: SearchOptions;
  readonly #visit: (outcome: Outcome) => boolean;
  readonly #named: Node[];
  /** One step costs more in a larger cluster. */
  readonly #cost: number;
  #depth = 0;

  constructor(world: World, phases: readonly Phase[], options: SearchOptions, visit: (outcome: Outcome) => boolean) {
    this.#world = world;
    this.#phases = phases;
    this.#options = options;
    this.#visit = visit;
    this.#named = [...phases.flatMap((phase) => phase.named ?? []), ...(options.named ?? [])];
    this.#cost = 1 + world.cluster.nodes.length / 100;
    this.left = options.steps;
  }

  /** These all return false once the search is given up. */
  enter(at: number, before: Outcome): boolean {
    const phase = this.#phases[at];
    if (!phase || !goesOn(before)) return this.#visit(before);
    return this.#branch(() => {
      const since = this.#world.cluster.nextPodId;
      phase.begin();
      const symmetry = new Symmetry(this.#world, this.#named, since);
      const seen = new Set<string>();
      const next = (): boolean => this.enter(at + 1, joined(before, phase.end()));
      try {
        return this.#expand(phase, symmetry, seen, next);
      } finally {
        symmetry.release();
      }
    });
  }

  #branch(work: () => boolean): boolean {
    const { events } = this.#world;
    const logged = events?.length ?? 0;
    const goOn = ++this.#depth <= MOST_DEPTH && this.#world.trial(work);
    this.#depth--;
    if (events) events.length = logged;
    return goOn;
  }

  #expand(phase: Phase, symmetry: Symmetry, seen: Set<string>, next: () => boolean): boolean {
    const tied = symmetry.tiedNodes();
    const state = `${phase.key?.() ?? ''} ${symmetry.state(tied)}`;
    if (seen.has(state)) return true;
    seen.add(state);

    const tried = new Set<string>();
    let tier: number | undefined;
    for (const task of phase.tasks().sort(byTier)) {
      if (tier !== undefined && (task.tier ?? 0) > tier) break;
      const key = task.pod && `${task.name} ${symmetry.keyOf(task.pod, tied)}`;
      if (key && tried.has(key)) continue;
      if (key) tried.add(key);
      if ((this.left -= task.pod && task.name !== 'schedule' ? 1 : this.#cost) < 0) return false;
      const { journal } = this.#world.cluster;
      const before = journal.version;
      const options = task.options(this.#options.breadth);
      // Preemption tries pods off and on each node.
      this.left -= (journal.version - before) / CHANGES_PER_STEP + (options?.preempts ? this.#cost * 2 : 0);
      if (!options) continue;
      if (this.#options.allows?.(task, options) === false) return false;
      tier = task.tier ?? 0;
      const one = this.#options.anyNode && task.name === 'schedule';
      if (!one && options.count > this.left && options.count > MOST_DEPTH) return false;
      for (const choice of one ? [0] : distinct(options, symmetry, tied)) {
        if (--this.left < 0) return false;
        const take = (): boolean => (options.take(choice), this.#expand(phase, symmetry, seen, next));
        if (!this.#branch(take)) return false;
      }
    }
    return tier !== undefined || this.#branch(next);
  }
}

function distinct({ count, subject }: Choices, symmetry: Symmetry, tied: ReadonlySet<string>): number[] {
  const firsts = new Map<unknown, number>();
  for (let choice = count - 1; choice >= 0; choice--)
    firsts.set(subject && count > 1 ? symmetry.keyOf(subject(choice), tied) : choice, choice);
  return [...firsts.values()].sort((a, b) => a - b);
}

/**
 * Calls `visit` at each distinct end of the stages, with the world in that state; it returns false to stop.
 * The result is true if every run was covered.
 */
export function search(
  world: World,
  phases: readonly Phase[],
  options: SearchOptions,
  visit: (outcome: Outcome) => boolean,
): boolean {
  const walk = new Search(world, phases, options, visit);
  const covered = walk.enter(0, NOTHING);
  options.onSpent?.(options.steps - walk.left);
  return covered;
}
