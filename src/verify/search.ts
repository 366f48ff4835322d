import type { World } from '../control-plane/world.ts';
import { compareText } from '../model/collections.ts';
import { type PodChange, preemptionsBetween } from '../model/history.ts';
import type { Node } from '../model/node.ts';
import { isPending, type Pod } from '../model/pod.ts';
import { preemptorsKey } from '../scenario/cascades.ts';
import { NOTHING, outcomeOf } from '../scenario/outcome.ts';
import type { Ending, Outcome } from '../scenario/outcome.ts';
import type { Breadth, Choices, Phase, Task } from '../scenario/phase.ts';
import { byTier, goesOn, joined } from '../scenario/run.ts';
import { scaleUp } from '../scenario/scale-up.ts';
import { LIMITS } from './limits.ts';
import { type StateNames, Symmetry } from './symmetry.ts';

export interface SearchOptions {
  breadth: Breadth;
  /** The most steps to spend. Work is counted, not timed, so that the same input gives the same answer. */
  steps: number;
  onSpent?: (steps: number) => void;
  /** More nodes that must not be treated as alike, because something after these phases names them. */
  named?: readonly Node[];
  /** The only pods of the search, where it is known that all open nodes serve them alike. One such node is then tried. */
  anyNode?: readonly Pod[];
  /** Takes the place of `Symmetry`. */
  names?: StateNames;
  /** Returning false gives the search up. */
  allows?: (task: Task, options: Choices) => boolean;
}

/** The search of one phase. */
interface Level {
  phase: Phase;
  symmetry: StateNames;
  seen: Set<string>;
  /** Goes on to the next phase. */
  next: () => boolean;
}

/** Depth-first, as changes plus undo. A state that was reached before, or its mirror image, is not entered again. */
class Search {
  left: number;
  /** Whether some task had more choices than could be listed. */
  partial = false;
  readonly #world: World;
  readonly #phases: readonly Phase[];
  readonly #options: SearchOptions;
  readonly #visit: (outcome: Outcome) => boolean;
  /** One step costs more in a larger cluster. */
  readonly #cost: number;
  readonly #since: PodChange | undefined;
  #depth = 0;

  constructor(world: World, phases: readonly Phase[], options: SearchOptions, visit: (outcome: Outcome) => boolean) {
    this.#world = world;
    this.#phases = phases;
    this.#options = options;
    this.#visit = visit;
    this.#since = world.cluster.lastChange;
    this.#cost = 1 + world.cluster.nodes.length / 100;
    this.left = options.steps;
  }

  /** These all return false once the search is given up. */
  enter(at: number, before: Ending): boolean {
    const phase = this.#phases[at];
    if (!phase || !goesOn(before)) return this.#visit(outcomeOf(this.#world.cluster, this.#since, before));
    return this.#branch(() => {
      const since = this.#world.cluster.nextPodId;
      phase.begin();
      const symmetry =
        this.#options.names ??
        new Symmetry(this.#world, this.#namedDuring(phase), since, {
          stateOf: phase.stateOf?.bind(phase),
          waiting: this.#options.anyNode?.filter(isPending),
        });
      const seen = new Set<string>();
      const next = (): boolean => this.enter(at + 1, joined(before, phase.end()));
      try {
        return this.#expand({ phase, symmetry, seen, next });
      } finally {
        symmetry.release();
      }
    });
  }

  #namedDuring(current: Phase): Node[] {
    const naming = this.#phases.filter((phase) => phase !== current || !phase.stateOf);
    return [...naming.flatMap((phase) => phase.named ?? []), ...(this.#options.named ?? [])];
  }

  #branch(work: () => boolean): boolean {
    const { events } = this.#world;
    const logged = events?.length ?? 0;
    const goOn = ++this.#depth <= LIMITS.depth && this.#world.trial(work);
    this.#depth--;
    if (events) events.length = logged;
    return goOn;
  }

  #expand(level: Level): boolean {
    const { phase, symmetry, seen, next } = level;
    const tied = symmetry.tiedNodes();
    const state = `${this.#history(phase)} ${symmetry.state(tied)}`;
    if (seen.has(state)) return true;
    seen.add(state);

    let [tier, moved] = [Infinity, false];
    const tasks = phase.tasks().sort(byTier);
    for (const task of distinctTasks(tasks, symmetry, tied)) {
      if ((task.tier ?? 0) > tier) break;
      if ((this.left -= this.#costOf(task)) < 0) return false;
      const options = this.#optionsOf(task);
      if (!options) continue;
      moved = true;
      if (!task.mayLag) tier = task.tier ?? 0;
      if (!this.#takeEach(level, task, options, tied)) return false;
    }
    return moved || this.#branch(() => (this.#scalesUp(tasks) ? this.#expand(level) : next()));
  }

  #scalesUp(tasks: readonly Task[]): boolean {
    const { journal } = this.#world.cluster;
    const before = journal.version;
    const added = scaleUp(this.#world, tasks);
    this.left -= (journal.version - before) / LIMITS.changesPerStep;
    return added;
  }

  /** What `Symmetry` leaves out of a state: the phase's key, which workloads have preempted, and the nodes that were added. */
  #history(phase: Phase): string {
    const { added, lastChange } = this.#world.cluster;
    const sizes = added.map(({ launch }) => `${launch!.template.id}/${launch!.template.sizes.indexOf(launch!.size)}`);
    return `${phase.key?.() ?? ''} ${preemptorsKey(preemptionsBetween(this.#since, lastChange))} ${sizes.join()}`;
  }

  #costOf({ pod, name }: Task): number {
    return pod && name !== 'schedule' ? 1 : this.#cost;
  }

  #optionsOf(task: Task): Choices | undefined {
    const { journal } = this.#world.cluster;
    const before = journal.version;
    const options = task.options(this.#options.breadth);
    // Preemption tries pods off and on each node.
    this.left -= (journal.version - before) / LIMITS.changesPerStep + (options?.preempts ? this.#cost * 2 : 0);
    return options;
  }

  /** Pays for listing the choices, and says whether any steps are left. */
  #list({ listing }: Choices): boolean {
    if (!listing || this.left < 0) return this.left >= 0;
    const { journal } = this.#world.cluster;
    const before = journal.version;
    const { steps, partial } = listing();
    this.partial ||= partial;
    return (this.left -= steps + (journal.version - before) / LIMITS.changesPerStep) >= 0;
  }

  /** Each closed node that the pod may enter, and one open node. */
  #oneOfEach({ count, subject }: Choices): number[] {
    const { state } = this.#world.cluster;
    const choices: number[] = [];
    let hasOpen = false;
    for (let choice = 0; choice < count; choice++) {
      const isOpen = !subject || !state[(subject(choice) as Node).index];
      if (!isOpen || !hasOpen) choices.push(choice);
      hasOpen ||= isOpen;
    }
    return choices;
  }

  #takeEach(level: Level, task: Task, options: Choices, tied: ReadonlySet<string>): boolean {
    if (this.#options.allows?.(task, options) === false) return false;
    if (!this.#list(options)) return false;
    const one = this.#options.anyNode && task.name === 'schedule';
    if (!one && options.count > this.left && options.count > LIMITS.depth) return false;
    for (const choice of one ? this.#oneOfEach(options) : distinct(options, level.symmetry, tied)) {
      if (--this.left < 0) return false;
      if (!this.#branch(() => (options.take(choice), this.#expand(level)))) return false;
    }
    return true;
  }
}

function* distinctTasks(tasks: readonly Task[], symmetry: StateNames, tied: ReadonlySet<string>): Generator<Task> {
  const tried = new Set<string>();
  for (const task of tasks) {
    const key = task.pod && `${task.name} ${symmetry.keyOf(task.pod, tied)}`;
    if (key && tried.has(key)) continue;
    if (key) tried.add(key);
    yield task;
  }
}

function distinct({ count, subject, details }: Choices, symmetry: StateNames, tied: ReadonlySet<string>): number[] {
  const keyOf = (part: Node | Pod | string): string => (typeof part === 'string' ? part : symmetry.keyOf(part, tied));
  const firsts = new Map<unknown, number>();
  for (let choice = count - 1; choice >= 0; choice--) {
    const key = subject && count > 1 ? keyOf(subject(choice)) : choice;
    firsts.set(details && count > 1 ? `${key} ${details(choice).map(keyOf).sort(compareText).join()}` : key, choice);
  }
  return [...firsts.values()].sort((a, b) => a - b);
}

/**
 * Calls `visit` at each distinct end of the phases, with the world in that state; it returns false to stop.
 * The result is true if every run was covered.
 */
export function search(
  world: World,
  phases: readonly Phase[],
  options: SearchOptions,
  visit: (outcome: Outcome) => boolean,
): boolean {
  const walk = new Search(world, phases, options, visit);
  const covered = walk.enter(0, NOTHING) && !walk.partial;
  options.onSpent?.(options.steps - walk.left);
  return covered;
}
