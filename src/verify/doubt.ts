// Settles what it can of a drain or loss that has too many runs to search, and names the workloads that stay in doubt.
import type { World } from '../control-plane/world.ts';
import { groupBy, unique } from '../model/collections.ts';
import { type Pod, someTemplate, staysOnNode, type Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { isMild } from '../scenario/outcome.ts';
import { retried } from '../scenario/pending.ts';
import type { Phase } from '../scenario/phase.ts';
import { tryRun } from '../scenario/run.ts';
import { Bounds } from './bounds/scheduling.ts';
import { crowdingRuns } from './contested.ts';
import { type Effort, type Exploration, explore, problemKey, stepsOf } from './explore.ts';
import { partitionsOf } from './independence.ts';
import type { Disruption, Goal, Part } from './parts.ts';
import { problemsOf, type Verified } from './problems.ts';

interface Inquiry {
  world: World;
  disruption: Disruption;
  goal: Goal;
  effort: Effort;
}

/** The disruption without the pods of partitions in which nothing is in doubt. */
function narrowed(world: World, disruption: Disruption, parts: readonly Part[]): Phase {
  const partitionOf = world.derived(partitionsOf);
  const open = new Set(parts.flatMap(({ workloads }) => [...workloads].map(partitionOf)));
  const whole = disruption();
  const placed = (whole.named ?? []).flatMap((node) => node.pods);
  const pods = [...placed, ...retried(world, placed, undefined)];
  const isApart = ({ template: { workload } }: Pod): boolean =>
    !staysOnNode(workload) && !open.has(partitionOf(workload));
  return pods.some(isApart) ? disruption(new Set(pods.filter((pod) => !isApart(pod)))) : whole;
}

/** Whether it is the worst that can happen to its workload, and runs differ in it. */
function isWorst({ problems: [problem], certainty }: Verified, goal: Goal, mayBlock: boolean): boolean {
  if (certainty !== 'sometimes') return false;
  if (problem!.kind !== 'pending') return problem!.kind === 'blocked';
  return !mayBlock && (goal === 'placed' || problem!.unplaced.lacksCapacity);
}

/** Whether the runs show all that the part can end with on any feasible nodes. `drain-loops` finds returning pods itself. */
function isCovered({ exploration }: Part, seen: ReadonlySet<string>): boolean {
  const possible = exploration.runs.flatMap(({ outcome }) => outcome.problems);
  return (
    exploration.exhaustive && possible.every((problem) => problem.kind === 'returned' || seen.has(problemKey(problem)))
  );
}

/** The workloads that are sure of a node because they outrank the pods that could be in their way. */
function preemptingTheirWay({ world, disruption, goal }: Inquiry, workloads: readonly Workload[]): Workload[] {
  const { cluster, scheduler } = world;
  const asked = new Set(workloads);
  const phase = disruption();
  phase.begin();
  const { arrivals, leaving, doubtful } = phase.movement();
  const blocked = new Set(goal === 'placed' ? doubtful.map(({ template }) => template.workload) : []);
  const own = arrivals.map(({ pod }) => pod).filter(({ template }) => asked.has(template.workload));
  const watched = own.flatMap(({ template }) => scheduler.conflicts.watched(template));
  const isBystander = ({ template }: Pod): boolean =>
    watched.every((key) => !scheduler.conflicts.held(template).has(key));
  // A pod that outranks them and has to preempt could take them as its victims.
  const asIs = new Bounds(
    world,
    arrivals.map(({ pod }) => pod),
    leaving,
  );
  const top = arrivals
    .filter(({ pod }) => scheduler.mayPreempt(pod) && !asIs.alwaysPlaced(pod))
    .reduce((most, { pod }) => Math.max(most, pod.template.priority), -Infinity);
  const highest = own.filter(({ template }) => template.priority >= top);
  return [...groupBy(highest, ({ template }) => template.priority)].flatMap(([priority, pods]) =>
    world.trial(() => {
      const yields = (pod: Pod): boolean => pod.template.priority < priority && isBystander(pod);
      for (const pod of [...cluster.pods()]) if (pod.node && yields(pod)) cluster.remove(pod);
      const bounds = new Bounds(
        world,
        arrivals.map(({ pod }) => pod).filter((pod) => !yields(pod)),
        leaving,
      );
      const isSure = (pod: Pod): boolean =>
        pod.template.spec.preemptionPolicy !== 'Never' &&
        (bounds.alwaysPlaced(pod) || (goal === 'capacity' && bounds.neverLacksCapacity(pod)));
      const byWorkload = [...groupBy(pods, ({ template }) => template.workload)];
      return byWorkload.flatMap(([workload, each]) => (!blocked.has(workload) && each.every(isSure) ? workload : []));
    }),
  );
}

/** The workloads of the partition whose pods the parts' pods outrank, and so could preempt. */
function outranked(world: World, workloads: readonly Workload[]): Workload[] {
  const partitionOf = world.derived(partitionsOf);
  const priorityOf = (workload: Workload): number => someTemplate(workload)?.priority ?? Infinity;
  const top = Math.max(...workloads.map(priorityOf));
  if (top <= world.cluster.templates.lowestPriority) return [];
  return world.cluster.workloads.filter(
    (each) => !staysOnNode(each) && priorityOf(each) < top && partitionOf(each) === partitionOf(workloads[0]!),
  );
}

/** Whether the runs differ in each problem that the part can have on any feasible nodes, which no search can add to. */
function variesInAll({ exploration }: Part, seen: ReadonlyMap<Workload, Verified[]>): boolean {
  const gist = ({ problems: [problem] }: Verified): string => `${problemKey(problem!)} ${isMild(problem!)}`;
  const varies = (possible: Verified): boolean =>
    (seen.get(possible.problems[0]!.workload) ?? []).some(
      (each) => each.certainty === 'sometimes' && gist(each) === gist(possible),
    );
  return exploration.exhaustive && problemsOf(exploration).every(varies);
}

/** What some runs settle about the parts of one partition. */
class Evidence {
  readonly verified: Verified[];
  readonly byWorkload: ReadonlyMap<Workload, Verified[]>;
  /** The parts that more runs could say more about. */
  readonly open: Part[];

  constructor(exploration: Exploration, parts: readonly Part[]) {
    const fit = new Set(parts.flatMap(({ contest }) => (contest?.fitsFirst ? contest.pod.template.workload : [])));
    this.verified = problemsOf(exploration).map((each) =>
      fit.has(each.problems[0]!.workload) ? { ...each, certainty: 'sometimes' } : each,
    );
    this.byWorkload = groupBy(this.verified, ({ problems }) => problems[0]!.workload);
    const varies = (workload: Workload): boolean => this.byWorkload.get(workload)?.[0]!.certainty === 'sometimes';
    this.open = parts.filter((part) =>
      part.contest ? !varies(part.contest.pod.template.workload) : !variesInAll(part, this.byWorkload),
    );
  }
}

interface Explored {
  exploration: Exploration;
  seen: Verified[];
  inDoubt: Workload[];
}

/** Tries each workload in doubt first or last, as far as the steps allow, and names those that stay in doubt. */
function inTurns(
  inquiry: Inquiry,
  phases: readonly Phase[],
  parts: readonly Part[],
  exploration: Exploration,
): Explored {
  const { world, goal, effort } = inquiry;
  const before = new Evidence(exploration, parts);
  const keys = new Set(before.verified.map(({ problems }) => problemKey(problems[0]!)));
  const uncovered = before.open.filter((part) => !isCovered(part, keys)).flatMap(({ workloads }) => [...workloads]);
  const lower = uncovered.length > 0 ? outranked(world, uncovered) : [];
  const cost = stepsOf(world, exploration.runs[0]!);
  // The proof goes over every pod, which is affordable in a small cluster, or beside a run that is as large.
  const mayPreempt = lower.length > 0 && world.cluster.podCount < Math.max(effort.steps, cost);
  const safe = new Set(mayPreempt ? world.trial(() => preemptingTheirWay(inquiry, uncovered)) : []);
  const single = new Set(parts.flatMap(({ isSingle, workloads }) => (isSingle ? [...workloads] : [])));
  const mayBlock = (workload: Workload): boolean =>
    goal === 'placed' && !single.has(workload) && (someTemplate(workload)?.pdbs.length ?? 0) > 0;
  const isShownIn = ({ byWorkload }: Evidence, workload: Workload): boolean =>
    (byWorkload.get(workload) ?? []).some((verified) => isWorst(verified, goal, mayBlock(workload)));
  const open = uncovered.filter((workload) => !safe.has(workload) && !isShownIn(before, workload));

  // A pod is most likely to be left over when it comes last, and least likely when it comes first.
  const random = seeded(effort.seed);
  const tried = [...open, ...safe].slice(0, Math.floor(effort.steps / cost));
  for (const workload of tried) {
    const own = before.byWorkload.has(workload) ? -1 : 1;
    exploration.runs.push(
      tryRun(world, phases, { random, shuffle: true, rank: (each) => (each === workload ? own : 0) }),
    );
    effort.onSpent?.(cost);
  }
  const after = tried.length > 0 ? new Evidence(exploration, parts) : before;
  const victims = lower;
  const settled = new Set(parts.flatMap(({ contest }) => contest?.pod.template.workload ?? []));
  for (const { workloads } of after.open) for (const workload of workloads) settled.delete(workload);
  const isOpen = (each: Workload): boolean => !safe.has(each) && !settled.has(each) && !isShownIn(after, each);
  return { exploration, seen: after.verified, inDoubt: unique([...open, ...victims]).filter(isOpen) };
}

/** Explores the disruption for the parts of one partition. */
export function explorePartition(inquiry: Inquiry, parts: readonly Part[]): Explored {
  const { world, disruption, effort } = inquiry;
  const phases = [narrowed(world, disruption, parts)];
  const runs = crowdingRuns(
    world,
    phases,
    parts.flatMap(({ contest }) => contest ?? []),
    effort,
  );
  const crowded = { runs, exhaustive: false };
  const { open, verified } = new Evidence(crowded, parts);
  // Runs by chance would show no more of a contest than these did, and a search takes the square of their steps.
  const isSearchable = runs[0] && stepsOf(world, runs[0]) * runs[0].events.length < effort.steps * 4;
  if (runs[0] && open.every(({ contest }) => contest && !isSearchable))
    return { exploration: crowded, seen: verified, inDoubt: open.flatMap(({ workloads }) => [...workloads]) };

  const mayVary = open.every(({ exploration, contest }) => exploration.exhaustive || contest);
  const isEnough = mayVary ? (sofar: Exploration): boolean => new Evidence(sofar, parts).open.length === 0 : undefined;
  const exploration = explore(world, phases, effort, { runs: () => runs, isEnough });
  if (exploration.exhaustive) return { exploration, seen: problemsOf(exploration), inDoubt: [] };
  return inTurns(inquiry, phases, parts, exploration);
}
