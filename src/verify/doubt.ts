// Settles what it can of a drain or loss that has too many runs to search, and names the workloads that stay in doubt.
import type { World } from '../control-plane/world.ts';
import { groupBy, unique } from '../model/collections.ts';
import { type Pod, someTemplate, staysOnNode, type Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { retried } from '../scenario/pending.ts';
import type { Phase } from '../scenario/phase.ts';
import { tryRun } from '../scenario/run.ts';
import { Bounds } from './bounds/scheduling.ts';
import { type Effort, type Exploration, explore, problemKey } from './explore.ts';
import { partitionsOf } from './independence.ts';
import { type Disruption, type Goal, type Part, showsPreemption, problemsOf, type Verified } from './verify.ts';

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

/** Whether the runs that were tried already show the worst that can happen to the workload, and that runs differ. */
function isShown(workload: Workload, goal: Goal, byWorkload: ReadonlyMap<Workload, Verified[]>): boolean {
  const guarded = goal === 'placed' && (someTemplate(workload)?.pdbs.length ?? 0) > 0;
  return (byWorkload.get(workload) ?? []).some(({ problems: [problem], certainty }) => {
    if (certainty !== 'sometimes' || problem?.workload !== workload) return false;
    if (problem.kind !== 'pending') return problem.kind === 'blocked';
    return !guarded && (goal === 'placed' || problem.unplaced.lacksCapacity);
  });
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
  return [...groupBy(own, ({ template }) => template.priority)].flatMap(([priority, pods]) =>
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

/** Explores the disruption for the parts of one partition. */
export function explorePartition(
  inquiry: Inquiry,
  parts: readonly Part[],
): { exploration: Exploration; inDoubt: Workload[] } {
  const { world, disruption, goal, effort } = inquiry;
  const phases = [narrowed(world, disruption, parts)];
  const exploration = explore(world, phases, effort);
  if (exploration.exhaustive) return { exploration, inDoubt: [] };

  const verified = problemsOf(exploration);
  const grouped = (all: Verified[]): Map<Workload, Verified[]> => groupBy(all, ({ problems }) => problems[0]!.workload);
  const seen = grouped(verified);
  const keys = new Set(verified.map(({ problems }) => problemKey(problems[0]!)));
  const uncovered = parts.filter((part) => !isCovered(part, keys)).flatMap(({ workloads }) => [...workloads]);
  const lower = uncovered.length > 0 ? outranked(world, uncovered) : [];
  const mayPreempt = lower.length > 0 && world.cluster.podCount < effort.steps;
  const safe = new Set(mayPreempt ? world.trial(() => preemptingTheirWay(inquiry, uncovered)) : []);
  const open = uncovered.filter((workload) => !safe.has(workload) && !isShown(workload, goal, seen));

  // A pod is most likely to be left over when it comes last, and least likely when it comes first.
  const cost = exploration.runs[0]!.events.length * (1 + world.cluster.nodes.length / 100);
  const random = seeded(effort.seed);

  for (const workload of [...open, ...safe].slice(0, Math.floor(effort.steps / cost))) {
    const turn = { workload, last: !seen.has(workload) };
    exploration.runs.push(tryRun(world, phases, { random, shuffle: true, turn }));
    effort.onSpent?.(cost);
  }
  const shown = grouped(problemsOf(exploration));
  const victims = showsPreemption(exploration) ? lower : [];
  const inDoubt = unique([...open, ...victims]).filter((each) => !safe.has(each) && !isShown(each, goal, shown));
  return { exploration, inDoubt };
}
