// Whether some workloads keep their minimum of Ready pods in every run of a scenario: by a bound, else by a search.
import type { Event } from '../control-plane/events.ts';
import { neededBy, type ReadyMinimum } from '../control-plane/requirements.ts';
import type { World } from '../control-plane/world.ts';
import { memo, sum, unique } from '../model/collections.ts';
import { changesBetween, type PodChange } from '../model/history.ts';
import { type Pod, staysOnNode, type Template, type Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { NOTHING } from '../scenario/outcome.ts';
import { type Phase, varied } from '../scenario/phase.ts';
import { disruptAll, recording, type Run, tryRun } from '../scenario/run.ts';
import { Timeline, type TimelineOptions } from '../scenario/timeline.ts';

import type { Certainty, Effort } from './explore.ts';
import { templatesOf } from './independence.ts';
import { search } from './search.ts';
import type { SingleScenario } from './single-scenario.ts';

/** A run in which the workloads have too few Ready pods for too long. */
export interface Dip {
  lowest: number;
  /** Only with a `maxDowntime`: for how long, or null if for good. */
  seconds?: number | null;
  certainty: Certainty;
  events: Event[];
}

export type Judgement = Dip | 'holds' | 'undecided';

const SHUFFLED_RUNS = 6;

export function readyIn({ members }: ReadyMinimum): number {
  return sum(members, ({ ready }) => ready);
}

/** The fewest Ready pods that the members have between them, given `ready` before the changes. */
function lowestOver(changes: readonly PodChange[], members: readonly Workload[], ready: number): number {
  const own = new Set(members);
  let lowest = ready;
  for (const { pod, readyBefore, readyAfter } of changes)
    if (own.has(pod.template.workload)) lowest = Math.min(lowest, (ready += readyAfter - readyBefore));
  return lowest;
}

const newPriorities = (): Map<Workload, number> => new Map();

/** The highest priority that its pods have, or that its next one gets. */
export function priorityOf(world: World, workload: Workload): number {
  return memo(world.derived(newPriorities), workload, () =>
    templatesOf(world, workload).reduce((most, { priority }) => Math.max(most, priority), -Infinity),
  );
}

function highestMovingPriority(world: World): number {
  const moving = world.cluster.workloads.filter((each) => !staysOnNode(each) || each.ready < each.pods.size);
  return moving.reduce((most, each) => Math.max(most, priorityOf(world, each)), -Infinity);
}

/** Whether a drain or a loss can move any pod that could preempt one of theirs. */
export function isOutranked(world: World, { members }: ReadyMinimum): boolean {
  const highest = world.derived(highestMovingPriority);
  return members.some(({ pods }) => [...pods].some(({ template }) => template.priority < highest));
}

/** The phase as far as the moment at which all that may go at once is gone. */
function firstWave(phase: Phase): Phase {
  const begin = (): void => {
    phase.begin();
    disruptAll(phase.tasks(), { random: seeded(0) });
  };
  return varied(phase, { begin, tasks: () => [], end: () => NOTHING });
}

/** Use one for as long as the world stays as it is. */
export class MinReadyProver {
  readonly #world: World;
  readonly #effort: Effort;
  readonly #timing: TimelineOptions;
  readonly #runs = new Map<unknown, Run>();
  readonly #timelines = new WeakMap<Run, Timeline>();
  readonly #overlaps = new Map<Int32Array, Map<Int32Array, boolean>>();

  constructor(world: World, effort: Effort, timing: TimelineOptions = {}) {
    [this.#world, this.#effort, this.#timing] = [world, effort, timing];
  }

  /** `pods` are the members' Ready pods on the scenario's nodes. */
  judge(minimum: ReadyMinimum, scenario: SingleScenario, pods: readonly Pod[]): Judgement {
    const suffices = readyIn(minimum) - scenario.mostTaken(minimum.members, pods) >= neededBy(minimum);
    const dip = suffices ? undefined : this.#witness(minimum, scenario, pods);
    if (dip) return dip;
    const recovers = (): boolean =>
      minimum.maxDowntimeSeconds !== undefined && minimum.members.every(scenario.survey().recovers);
    return (suffices || recovers()) && !this.#mayBePreempted(minimum, scenario)
      ? 'holds'
      : this.#search(minimum, scenario.phase());
  }

  #mayBePreempted(minimum: ReadyMinimum, { survey, rolls }: SingleScenario): boolean {
    if (!rolls && !isOutranked(this.#world, minimum)) return false;
    const own = unique(minimum.members.flatMap(({ pods }) => [...pods].map(({ template }) => template)));
    return survey().preemptors.some(({ template }) =>
      own.some((each) => each.priority < template.priority && this.#canMeet(each, template)),
    );
  }

  /** What the run does to the minimum, if it breaks it. `ready` is the count before the run. */
  #dipIn(minimum: ReadyMinimum, run: Run, ready = readyIn(minimum)): Omit<Dip, 'certainty'> | undefined {
    const { members, maxDowntimeSeconds: allowed } = minimum;
    const needed = neededBy(minimum);
    const lowest = lowestOver(run.outcome.changes(), members, ready);
    if (lowest >= needed) return undefined;
    const isOwn = ({ pod, action }: Event): boolean =>
      pod ? members.includes(pod.template.workload) : action !== 'note';
    const events = run.events.filter(isOwn);
    if (allowed === undefined) return { lowest, events };
    const timeline = memo(this.#timelines, run, () => new Timeline(this.#world, run, this.#timing));
    const stretches = timeline.secondsBelow(members, ready, needed);
    const seconds = stretches && Math.max(0, ...stretches);
    return seconds === null || seconds > allowed ? { lowest, seconds, events } : undefined;
  }

  #canMeet(one: Template, other: Template): boolean {
    const [a, b] = [one, other].map((each) => this.#world.scheduler.nodeSets.of(each).candidates) as [
      Int32Array,
      Int32Array,
    ];
    const isThere = ({ node }: Pod): boolean => b.includes(node!.index);
    const overlap = (): boolean => {
      const first = new Set(a);
      return b.some((index) => first.has(index));
    };
    return (
      memo(
        memo(this.#overlaps, a, () => new Map()),
        b,
        overlap,
      ) || [...one.placed].some(isThere)
    );
  }

  #witness(minimum: ReadyMinimum, scenario: SingleScenario, pods: readonly Pod[]): Dip | undefined {
    const world = this.#world;
    const random = seeded(this.#effort.seed);
    if (minimum.maxDowntimeSeconds !== undefined || scenario.kind === 'Upgrade') {
      const run = memo(this.#runs, scenario, () => tryRun(world, [scenario.phase()], { random, eager: true }));
      const dip = this.#dipIn(minimum, run);
      // A time is an estimate, and the same in every run. A pod that is left Pending may be bad luck.
      const isSure = run.outcome.problems.every(({ workload }) => !minimum.members.includes(workload));
      return dip && { ...dip, certainty: isSure && scenario.kind !== 'Upgrade' ? 'always' : 'unknown' };
    }
    const dip = this.#dipIn(minimum, tryRun(world, [firstWave(scenario.phase(new Set(pods)))], { random }));
    // The pods of other workloads may use up a shared PodDisruptionBudget first.
    const competes = ({ node, template }: Pod): boolean =>
      node!.pods.some(
        (other) =>
          !minimum.members.includes(other.template.workload) &&
          other.template.pdbs.some((pdb) => template.pdbs.includes(pdb)),
      );
    return dip && { ...dip, certainty: scenario.kind === 'Drain' && pods.some(competes) ? 'unknown' : 'always' };
  }

  /** Tries every run, or else some shuffled ones. */
  #search(minimum: ReadyMinimum, phase: Phase): Judgement {
    const world = this.#world;
    const { seed, strict, steps, onSpent } = this.#effort;
    const { cluster } = world;
    const [since, ready] = [cluster.lastChange, readyIn(minimum)];
    const lowest = (): number => lowestOver(changesBetween(since, cluster.lastChange), minimum.members, ready);
    let [worst, fine]: [Omit<Dip, 'certainty'> | undefined, boolean] = [undefined, false];
    const fixed = { ...minimum, minReady: neededBy(minimum) };
    const see = (run: Run): boolean => {
      const dip = this.#dipIn(fixed, run, ready);
      if (dip && dip.lowest < (worst?.lowest ?? Infinity)) worst = dip;
      fine ||= !dip;
      return !(worst && fine);
    };
    const breadth = strict ? 'feasible' : 'possible';
    const watched = varied(phase, { key: () => `${phase.key?.() ?? ''} ${lowest()}` });
    const exhaustive = recording(world, (events) =>
      search(world, [watched], { breadth, steps, onSpent }, (outcome) => see({ outcome, events })),
    );
    const random = seeded(seed);
    for (let left = SHUFFLED_RUNS, spent = 0; left > 0 && spent < steps && !exhaustive && !worst; left--) {
      const run = tryRun(world, [phase], { random, breadth, shuffle: true, eager: true });
      spent += run.events.length * (1 + cluster.nodes.length / 100);
      see(run);
    }
    if (!worst) return exhaustive ? 'holds' : 'undecided';
    return { ...(worst as Omit<Dip, 'certainty'>), certainty: fine ? 'sometimes' : exhaustive ? 'always' : 'unknown' };
  }
}
