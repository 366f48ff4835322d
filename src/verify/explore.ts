import type { World } from '../control-plane/world.ts';
import { compareText } from '../model/collections.ts';
import { seeded } from '../model/random.ts';
import { preemptorsKey } from '../scenario/cascades.ts';
import { causeOf, isMild, type Outcome, type Problem } from '../scenario/outcome.ts';
import type { Phase } from '../scenario/phase.ts';
import { recording, tryRun } from '../scenario/run.ts';
import type { Run } from '../scenario/run.ts';
import { LIMITS } from './limits.ts';
import { search } from './search.ts';
import type { SearchOptions } from './search.ts';

/** `always` is a proof, `sometimes` means that runs were seen to differ, and `unknown` is neither. */
export type Certainty = 'always' | 'sometimes' | 'unknown';

export interface Effort {
  seed: number;
  /** Lets the scheduler choose any feasible node, which tells what the hard rules alone guarantee. */
  strict: boolean;
  /** The most steps that one search may take. */
  steps: number;
  /** The value of `--effort`. `steps` is already multiplied by it. */
  factor?: number;
  /** Told of the steps that each search has used. */
  onSpent?: (steps: number) => void;
}

export interface Exploration {
  /** The shortest run found for each distinct outcome. */
  runs: Run[];
  /** Whether those are all the outcomes that there are. */
  exhaustive: boolean;
}

export function problemKey(problem: Problem): string {
  return `${problem.kind} ${problem.workload.id}${'forced' in problem ? ' forced' : ''}${problem.kind === 'pending' && problem.unplaced.lacksCapacity ? ' capacity' : ''}`;
}

function outcomeKey({ completes, pendingAfter, problems, preemptions, nodesAdded }: Outcome): string {
  const keys = problems.map((problem) => `${problemKey(problem)} ${causeOf(problem)}${isMild(problem) ? ' mild' : ''}`);
  return `${completes} ${pendingAfter} ${nodesAdded.length} ${keys.sort(compareText).join()} ${preemptorsKey(preemptions)}`;
}

function keep(runs: Map<string, Run>, { outcome, events }: Run): void {
  const key = outcomeKey(outcome);
  if (events.length < (runs.get(key)?.events.length ?? Infinity)) runs.set(key, { outcome, events: events.slice() });
}

/** The outcomes that a search reaches within its limit of steps. */
export function searchRuns(
  world: World,
  phases: readonly Phase[],
  options: SearchOptions,
  runs = new Map<string, Run>(),
): Exploration {
  const exhaustive = recording(world, (events) =>
    search(world, phases, options, (outcome) => {
      keep(runs, { outcome, events });
      return true;
    }),
  );
  return { runs: [...runs.values()], exhaustive };
}

/** What it costs to play the run, in steps of a search. */
export function stepsOf({ cluster }: World, { events }: Run): number {
  return events.length * (1 + cluster.nodes.length / 100);
}

/** What a caller already has, and when it needs no more. */
export interface Known {
  runs?: () => readonly Run[];
  isEnough?: (exploration: Exploration) => boolean;
}

/** One seeded run, then a search. If that runs out of steps, some shuffled runs look further afield. */
export function explore(world: World, phases: readonly Phase[], effort: Effort, known: Known = {}): Exploration {
  const { seed, strict, steps, onSpent } = effort;
  const runs = new Map<string, Run>();
  const sampled = (): Exploration => ({ runs: [...runs.values()], exhaustive: false });
  const before = world.cluster.journal.version;
  let isOnly = true;
  const first = tryRun(world, phases, { random: seeded(seed), onStep: () => (isOnly = false) });
  if (isOnly) return { runs: [first], exhaustive: true };
  for (const run of [first, ...(known.runs?.() ?? [])]) keep(runs, run);
  const changes = world.cluster.journal.version - before;
  const cost = stepsOf(world, first) + changes / LIMITS.changesPerStep;
  const breadth = strict ? 'feasible' : 'possible';
  const random = seeded(seed + 1);
  let samples = Math.min(LIMITS.sampledRuns, Math.floor(steps / 4 / cost));
  const sample = (): boolean => {
    for (; samples > 0 && !known.isEnough?.(sampled()); samples--) {
      keep(runs, tryRun(world, phases, { random, breadth, shuffle: true }));
      onSpent?.(cost);
    }
    return known.isEnough?.(sampled()) ?? false;
  };
  // Runs that differ are found far sooner by chance than by a search.
  if (known.isEnough && sample()) return sampled();
  // A search takes at least about the square of one run's steps.
  const hopeful = cost * first.events.length < steps * 4;
  if (hopeful && searchRuns(world, phases, { breadth, steps, onSpent }, runs).exhaustive)
    return { ...sampled(), exhaustive: true };
  sample();
  return sampled();
}

export function certaintyOf({ runs, exhaustive }: Exploration, holds: (outcome: Outcome) => boolean): Certainty {
  if (!runs.every(({ outcome }) => holds(outcome))) return 'sometimes';
  return exhaustive ? 'always' : 'unknown';
}
