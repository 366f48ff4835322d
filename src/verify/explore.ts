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

function outcomeKey({ completes, pendingAfter, problems, preemptions }: Outcome): string {
  const keys = problems.map((problem) => `${problemKey(problem)} ${causeOf(problem)}${isMild(problem) ? ' mild' : ''}`);
  return `${completes} ${pendingAfter} ${keys.sort(compareText).join()} ${preemptorsKey(preemptions)}`;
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

/** One seeded run, then a search. If that runs out of steps, some shuffled runs look further afield. */
export function explore(world: World, phases: readonly Phase[], { seed, strict, steps, onSpent }: Effort): Exploration {
  const runs = new Map<string, Run>();
  const before = world.cluster.journal.version;
  const first = tryRun(world, phases, { random: seeded(seed) });
  keep(runs, first);
  const changes = world.cluster.journal.version - before;
  const cost = first.events.length * (1 + world.cluster.nodes.length / 100) + changes / LIMITS.changesPerStep;
  const breadth = strict ? 'feasible' : 'possible';
  // A search takes at least about the square of one run's steps.
  const hopeful = cost * first.events.length < steps * 4;
  if (hopeful && searchRuns(world, phases, { breadth, steps, onSpent }, runs).exhaustive)
    return { runs: [...runs.values()], exhaustive: true };
  const random = seeded(seed + 1);
  for (let left = Math.min(LIMITS.sampledRuns, Math.floor(steps / 4 / cost)); left > 0; left--) {
    keep(runs, tryRun(world, phases, { random, breadth, shuffle: true }));
    onSpent?.(cost);
  }
  return { runs: [...runs.values()], exhaustive: false };
}

export function certaintyOf({ runs, exhaustive }: Exploration, holds: (outcome: Outcome) => boolean): Certainty {
  if (!runs.every(({ outcome }) => holds(outcome))) return 'sometimes';
  return exhaustive ? 'always' : 'unknown';
}
