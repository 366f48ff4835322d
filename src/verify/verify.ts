import type { Event } from '../control-plane/events.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { causeOf, isMild, type Problem } from '../scenario/outcome.ts';
import type { Movement, Phase } from '../scenario/phase.ts';
import { SAMPLED_ABOVE } from '../scenario/scheduling.ts';
import type { Bounds } from './bounds/scheduling.ts';
import { boundsWithoutStuck } from './bounds/stuck.ts';
import { explorePartition } from './doubt.ts';
import { type Certainty, type Effort, type Exploration, problemKey, searchRuns } from './explore.ts';
import { components, partitionsOf } from './independence.ts';
import { LIMITS } from './limits.ts';
import { preemptorsOf, type VerifiedCascade } from './preemptors.ts';

/** A drain or a loss, whole or narrowed to some of its pods. */
export type Disruption = (only?: ReadonlySet<Pod>) => Phase & { movement: () => Movement };

/** What is to be shown of each moved pod: that it is placed, or only that it never lacks capacity. */
export type Goal = 'placed' | 'capacity';

export interface Verified<F extends Problem = Problem> {
  /** Those of one kind about one workload, from the shortest run that shows them. */
  problems: F[];
  /** One more for each other cause that it has in other runs. */
  variants: F[];
  certainty: Certainty;
  events: Event[];
}

/** Pods in doubt that bear on no others, and every way in which they can end on any feasible nodes. */
export interface Part {
  workloads: Set<Workload>;
  exploration: Exploration;
  preempts: boolean;
  /** Whether some pod had so few feasible nodes that their scores decide among them. */
  isScored: boolean;
}

/** Whether the pod is sure of a node, and fares the same on any that is open. */
function faresAlike({ scheduler }: World, bounds: Bounds, pod: Pod): boolean {
  const { template } = pod;
  // A StatefulSet may go on to make pods that the bounds did not count.
  const { controller, pods, replicas } = template.workload;
  if (controller.stableIdentity && pods.size < replicas) return false;
  const closed = NodeState.Cordoned | NodeState.Unreachable;
  const avoidsClosedNodes = (scheduler.nodeSets.of(template).barredBy & closed) === closed;
  return (
    (avoidsClosedNodes || (template.claims.length === 0 && scheduler.conflicts.watched(template).length === 0)) &&
    bounds.alwaysPlaced(pod)
  );
}

/**
 * Settles most pods by bounds, and searches each set of the rest alone. That is sound while capacity cannot decide a
 * pod's fate: the pods left out could only have taken choices away. No part means that nothing can go wrong.
 */
export function decompose(world: World, disruption: Disruption, goal: Goal, { steps, onSpent }: Effort): Part[] {
  const { sets, shortOfCapacity, nodeMatters } = world.trial(() => {
    const phase = disruption();
    phase.begin();
    const { arrivals, leaving, doubtful, entangled } = phase.movement();
    const isProved = (by: Bounds, pod: Pod): boolean =>
      goal === 'capacity' ? by.neverLacksCapacity(pod) : by.alwaysPlaced(pod);
    const { bounds, stuck } = boundsWithoutStuck(world, { arrivals, leaving, doubtful, entangled }, isProved);
    const unproved = arrivals.filter(({ pod }) => stuck.has(pod) || !isProved(bounds, pod));
    const inDoubt = new Set([...(goal === 'capacity' ? [] : doubtful), ...unproved.map(({ of }) => of)]);
    if (inDoubt.size === 0) return { sets: [], shortOfCapacity: new Set<Workload>(), nodeMatters: new Set<Pod>() };
    const all = components(world, [...new Set([...leaving, ...doubtful])]);
    for (const pod of entangled ?? []) inDoubt.add(pod);
    const apart = all.filter((pods) => pods.some((pod) => inDoubt.has(pod)));
    const related = entangled ? [apart.flat()] : apart;
    const members = new Set(related.flat());
    const own = arrivals.filter(({ pod, of }) => members.has(of) && !stuck.has(pod));
    const tight = own.filter(
      ({ pod }) => (!bounds.alwaysPlaced(pod) && !bounds.neverLacksCapacity(pod)) || bounds.dependsOnNewNodes(pod),
    );
    return {
      sets: related,
      shortOfCapacity: new Set(tight.map(({ of }) => of.template.workload)),
      nodeMatters: new Set(own.filter(({ pod }) => !faresAlike(world, bounds, pod)).map(({ of }) => of)),
    };
  });
  return sets.map((pods) => {
    const workloads = new Set(pods.map((pod) => pod.template.workload));
    const part: Part = { workloads, exploration: { runs: [], exhaustive: false }, preempts: false, isScored: false };
    if (pods.length > LIMITS.podsAlone || sets.length > LIMITS.parts) return part;
    part.exploration = searchRuns(world, [disruption(new Set(pods))], {
      breadth: 'feasible',
      steps,
      onSpent,
      anyNode: pods.some((pod) => nodeMatters.has(pod)) ? undefined : pods,
      allows: ({ name, pod }, { preempts = false, count }) => {
        part.preempts ||= preempts;
        part.isScored ||= name === 'schedule' && count <= SAMPLED_ABOVE;
        return !preempts && !(name === 'schedule' && shortOfCapacity.has(pod!.template.workload));
      },
    });
    return part;
  });
}

/** Each kind of problem about each workload that some run shows, with how certain it is. A mild one yields to any other. */
export function problemsOf({ runs, exhaustive }: Exploration): Verified[] {
  const seen = new Map<string, Omit<Verified, 'certainty'> & { showing: number }>();
  for (const { outcome, events } of runs.toSorted((a, b) => a.events.length - b.events.length)) {
    for (const [key, problems] of groupBy(outcome.problems, problemKey)) {
      const [known, problem] = [seen.get(key), problems[0]!];
      const graver = known ? Number(isMild(known.problems[0]!)) - Number(isMild(problem)) : 1;
      if (graver > 0) seen.set(key, { problems, variants: [], events, showing: 1 });
      if (!known || graver !== 0) continue;
      known.showing++;
      if (![known.problems[0]!, ...known.variants].map(causeOf).includes(causeOf(problem)))
        known.variants.push(problem);
    }
  }
  const inEvery = exhaustive ? 'always' : 'unknown';
  return Array.from(seen.values(), ({ showing, ...rest }) => ({
    ...rest,
    certainty: showing < runs.length ? 'sometimes' : inEvery,
  }));
}

export function showsPreemption({ runs }: Exploration): boolean {
  return runs.some(({ events }) => events.some(({ action }) => action === 'preempt'));
}

/** What a scenario does to the workloads. */
export interface Verification {
  verified: Verified[];
  cascades: VerifiedCascade[];
  /** Those that a run which was not tried could leave worse off. */
  inDoubt: Workload[];
}

/** What goes wrong in a drain or loss. It is simulated in full only where the bounds and the parts leave doubt. */
export function verify(world: World, disruption: Disruption, goal: Goal, effort: Effort): Verification {
  const parts = decompose(world, disruption, goal, effort);
  const isSettled = ({ exploration, isScored }: Part): boolean =>
    exploration.exhaustive &&
    (effort.strict || !isScored || problemsOf(exploration).every(({ certainty }) => certainty === 'always'));
  const settled = parts.filter(isSettled);
  const proved = settled.flatMap(({ exploration }) => problemsOf(exploration));
  if (settled.length === parts.length) return { verified: proved, cascades: [], inDoubt: [] };
  const open = parts.filter((part) => !isSettled(part));
  const partitionOf = world.derived(partitionsOf);
  const results = [...groupBy(open, ({ workloads: [first] }) => partitionOf(first!))].map(([partition, own]) => {
    const { exploration, inDoubt } = explorePartition({ world, disruption, goal, effort }, own);
    const upsets = own.some((part) => part.preempts) || showsPreemption(exploration);
    return { partition, seen: problemsOf(exploration), cascades: preemptorsOf(exploration), inDoubt, preempts: upsets };
  });
  // Preemption moves pods that no part knew of.
  const upset = new Set(results.filter((result) => result.preempts).map(({ partition }) => partition));
  const known = new Set(
    settled.flatMap(({ workloads }) => [...workloads].filter((each) => !upset.has(partitionOf(each)))),
  );
  const isKnown = ({ problems }: Verified): boolean => known.has(problems[0]!.workload);
  return {
    verified: [...proved.filter(isKnown), ...results.flatMap(({ seen }) => seen.filter((each) => !isKnown(each)))],
    cascades: results.flatMap(({ cascades }) => cascades),
    inDoubt: results.flatMap(({ inDoubt }) => inDoubt),
  };
}
