import type { Event } from '../control-plane/events.ts';
import type { World } from '../control-plane/world.ts';
import type { Node } from '../model/node.ts';
import { isPending, type Workload } from '../model/pod.ts';
import { type Random, shuffled } from '../model/random.ts';
import { type Ending, NOTHING, type Outcome, outcomeOf } from './outcome.ts';
import type { Breadth, Choices, Phase, Task } from './phase.ts';
import { scaleUp } from './scale-up.ts';

export interface Run {
  outcome: Outcome;
  events: Event[];
}

export interface RunOptions {
  random: Random;
  breadth?: Breadth;
  /** Takes racing tasks in a random order, rather than in the order in which they arose. */
  shuffle?: boolean;
  /** Of the pods that race, those of a workload with a lower rank go first. */
  rank?: (workload: Workload) => number;
  /** The nodes that a pod takes if it has the choice. */
  prefers?: (node: Node) => boolean;
  /** Takes away all the pods that may go before any replacement is Ready, as happens when pods need time to start. */
  eager?: boolean;
  /** Takes all the tasks that are listed before it lists them again, as a large run does. */
  inBatches?: boolean;
  /** Told whenever a task is taken or a node is added. A run without either is the only one that there is. */
  onStep?: () => void;
}

export function byTier(a: Task, b: Task): number {
  return (a.tier ?? 0) - (b.tier ?? 0);
}

function byArising(a: Task, b: Task): number {
  return (a.arose ?? a.tier ?? 0) - (b.arose ?? b.tier ?? 0);
}

export function joined(before: Ending, after: Ending): Ending {
  // A pod that an earlier phase left Pending may have been placed since.
  const standing = before.problems.filter(
    (problem) => problem.kind !== 'pending' || isPending(problem.pod) || (problem.pod.exists && problem.pod.starting),
  );
  return { ...after, completes: before.completes && after.completes, problems: [...standing, ...after.problems] };
}

/** Whether a scenario goes on after a phase: a drain that never ends holds up all that follows it. */
export function goesOn(outcome: Ending): boolean {
  return outcome.problems.every((problem) => problem.kind !== 'blocked');
}

/** Past this many tasks, listing them afresh after every step would take quadratic time. */
const FEW_TASKS = 64;

function isBatch(tasks: readonly Task[], { inBatches = false }: RunOptions): boolean {
  return inBatches || tasks.length > FEW_TASKS;
}

function inTurn(tasks: Task[], run: RunOptions): Task[] {
  const { random, shuffle, rank } = run;
  if (shuffle) shuffled(tasks, random);
  const order = isBatch(tasks, run) ? byArising : byTier;
  if (!rank) return tasks.sort(order);
  const ranked = tasks.map((task) => ({ task, place: task.pod ? rank(task.pod.template.workload) : 0 }));
  return ranked.sort((a, b) => order(a.task, b.task) || a.place - b.place).map(({ task }) => task);
}

function choose({ name }: Task, { count, subject }: Choices, { random, prefers }: RunOptions): number {
  for (let choice = 0; prefers && subject && name === 'schedule' && choice < count; choice++)
    if (prefers(subject(choice) as Node)) return choice;
  return random(count);
}

/** False if the task cannot go. */
function perform(task: Task, run: RunOptions): boolean {
  const options = task.options(run.breadth ?? 'best');
  if (options?.draw) options.draw(run.random, run.shuffle ?? false, run.rank);
  else options?.take(choose(task, options, run));
  return options !== undefined;
}

/** Takes away every pod that may go just now. False if there is none. */
export function disruptAll(tasks: readonly Task[], run: RunOptions): boolean {
  let moved = false;
  for (const task of tasks) while (task.disrupts && perform(task, run)) moved = true;
  return moved;
}

/** Takes the tasks in order, as far as the end of the first stage in which one goes. False if none does. */
function performBatch(tasks: readonly Task[], run: RunOptions): boolean {
  let done: Task[] = [];
  let stage: Task['stage'];
  for (const task of tasks) {
    // What has just been done may have made or enabled a task that goes before this one.
    if (stage !== undefined && (task.stage ?? stage) !== stage) break;
    if (!perform(task, run)) continue;
    done.push(task);
    if (!task.mayLag) stage ??= task.stage;
  }
  const moved = done.length > 0;
  // Under a contested quota a task creates one pod at a time, and to list all the tasks for each would take quadratic time.
  while (done.length > 0) done = done.filter((task) => task.stage !== undefined && perform(task, run));
  return moved;
}

function advance(world: World, phase: Phase, run: RunOptions): boolean {
  const tasks = inTurn(phase.tasks(), run);
  if (run.eager && disruptAll(tasks, run)) return true;
  const moved = isBatch(tasks, run) ? performBatch(tasks, run) : tasks.some((task) => perform(task, run));
  return moved || scaleUp(world, tasks);
}

/** Plays the phases once, in order, and leaves the world as they end. */
export function play(world: World, phases: readonly Phase[], options: RunOptions): Outcome {
  const { cluster } = world;
  const since = cluster.lastChange;
  let outcome: Ending = NOTHING;
  for (const phase of phases) {
    phase.begin();
    while (advance(world, phase, options)) options.onStep?.();
    outcome = joined(outcome, phase.end());
    if (!goesOn(outcome)) break;
  }
  return outcomeOf(cluster, since, outcome);
}

/** Runs `work` with a log of its own. */
export function recording<T>(world: World, work: (events: Event[]) => T): T {
  const outer = world.events;
  try {
    return work((world.events = []));
  } finally {
    world.events = outer;
  }
}

/** Plays the phases once, and takes them back. */
export function tryRun(world: World, phases: readonly Phase[], options: RunOptions): Run {
  return world.trial(() => recording(world, (events) => ({ outcome: play(world, phases, options), events })));
}
