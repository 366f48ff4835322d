// Splits the pods of a drain or loss into those that the bounds settle, and parts that can each be searched alone.
import type { World } from '../control-plane/world.ts';
import { groupBy, tally, unique } from '../model/collections.ts';
import { type Node, NodeState } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import type { Movement, Phase } from '../scenario/phase.ts';
import { tryRun } from '../scenario/run.ts';
import { SAMPLED_ABOVE } from '../scenario/scheduling.ts';
import { heldBySpread } from './bounds/held-by-spread.ts';
import { Bounds } from './bounds/scheduling.ts';
import { boundsWithoutStuck } from './bounds/stuck.ts';
import { type Contest, Contests } from './contested.ts';
import { type Effort, type Exploration, searchRuns } from './explore.ts';
import { components } from './independence.ts';
import { LIMITS } from './limits.ts';

/** A drain or a loss, whole or narrowed to some of its pods. */
export type Disruption = (only?: ReadonlySet<Pod>) => Phase & { movement: () => Movement };

/** What is to be shown of each moved pod: that it is placed, or only that it never lacks capacity. */
export type Goal = 'placed' | 'capacity';

/** Pods in doubt that bear on no others, and every way in which they can end on any feasible nodes. */
export interface Part {
  workloads: Set<Workload>;
  exploration: Exploration;
  preempts: boolean;
  /** Whether some pod had so few feasible nodes that their scores decide among them. */
  isScored: boolean;
  /** Whether it is one pod that is sure to leave its node, and to be made again. */
  isSingle: boolean;
  /** Set where the only question is whether other pods take its room. */
  contest?: Contest;
}

/** What the bounds say of the pods of one part. */
interface Doubt {
  pods: Pod[];
  /** None of their replacements fits anywhere, so every run ends alike. */
  isStuck: boolean;
  isSingle: boolean;
  contest: Contest | undefined;
  /** The workloads whose fate capacity can decide. */
  tight: ReadonlySet<Workload>;
  /** Whether any open node serves them as well as another. */
  anyNode: boolean;
  /** Whether other pods, by leaving, can give them a node that they would lack alone. */
  gainsRoom: boolean;
}

const workloadOf = ({ template }: Pod): Workload => template.workload;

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

/** Whether some of these arrivals may enter one of the nodes, and it has no room for them all as it stands. */
function needRoomOn({ cluster, scheduler }: World, nodes: readonly Node[], arrivals: readonly Pod[]): boolean {
  return nodes.some(({ index }) => {
    const wanted = new Map<number, number>();
    for (const { template, pinnedTo } of arrivals) {
      const { barredBy, selected, tolerated } = scheduler.nodeSets.of(template);
      if (pinnedTo === undefined && !(cluster.state[index]! & barredBy) && selected[index]! & tolerated[index]!)
        for (const { resource, amount } of template.requests) tally(wanted, resource, amount);
    }
    return [...wanted].some(([resource, amount]) => {
      const { allocatable, requested } = cluster.resources[resource]!;
      return amount > allocatable[index]! - requested[index]!;
    });
  });
}

function setsInDoubt(world: World, { leaving, doubtful, entangled }: Movement, inDoubt: Set<Pod>): Pod[][] {
  const all = components(world, [...new Set([...leaving, ...doubtful])]);
  for (const pod of entangled ?? []) inDoubt.add(pod);
  const apart = all.filter((pods) => pods.some((pod) => inDoubt.has(pod)));
  return entangled ? [apart.flat()] : apart;
}

/** A pod that a spread keeps off every node neither lacks capacity nor takes any. */
function withoutHeld(world: World, movement: Movement): Movement {
  // The proof seldom holds for the loss of one node, and there are many of those.
  const held = world.cluster.lostZones.length > 0 ? heldBySpread(world, movement) : new Set<Pod>();
  if (held.size === 0) return movement;
  const arrivals = movement.arrivals.filter(({ pod }) => !held.has(pod));
  const pods = arrivals.map(({ pod }) => pod);
  return new Bounds(world, pods, movement.leaving).nonePreempts(pods) ? { ...movement, arrivals } : movement;
}

/** Call it in a trial, as it begins the phase. */
function doubtsIn(world: World, phase: ReturnType<Disruption>, goal: Goal): Doubt[] {
  phase.begin();
  const movement = goal === 'capacity' ? withoutHeld(world, phase.movement()) : phase.movement();
  const { arrivals, entangled } = movement;
  const isProved = (by: Bounds, pod: Pod): boolean =>
    goal === 'capacity' ? by.neverLacksCapacity(pod) : by.alwaysPlaced(pod);
  const { bounds, stuck } = boundsWithoutStuck(world, movement, isProved);
  const unproved = arrivals.filter(({ pod }) => stuck.has(pod) || !isProved(bounds, pod));
  const inDoubt = new Set([...(goal === 'capacity' ? [] : movement.doubtful), ...unproved.map(({ of }) => of)]);
  if (inDoubt.size === 0) return [];

  const doubtful = new Set(movement.doubtful);
  const arrivalOf = new Map(arrivals.map(({ pod, of }) => [of, pod]));
  const noPreemption = bounds.nonePreempts(arrivals.map(({ pod }) => pod));
  const contests = noPreemption && !entangled ? new Contests(world, movement, stuck) : undefined;
  const isTight = (pod: Pod): boolean =>
    (!bounds.alwaysPlaced(pod) && !bounds.neverLacksCapacity(pod)) || bounds.dependsOnNewNodes(pod);
  // The pods of a lost node stay on it.
  const emptied = unique(movement.leaving.flatMap(({ node }) => (node && world.cluster.isUp(node) ? node : [])));
  return setsInDoubt(world, movement, inDoubt).map((pods) => {
    const all = pods.flatMap((pod) => arrivalOf.get(pod) ?? []);
    const own = all.filter((pod) => !stuck.has(pod));
    // A StatefulSet makes its pods in turn, and in a drain a PodDisruptionBudget lets them go in turn.
    const isAlone = pods.length === 1 || (goal === 'capacity' && !workloadOf(pods[0]!).controller.stableIdentity);
    const isSimple =
      isAlone && pods.every((pod) => pod.template === pods[0]!.template && arrivalOf.has(pod) && !doubtful.has(pod));
    const tight = new Set(own.filter(isTight).map(workloadOf));
    return {
      pods,
      isSingle: isSimple && pods.length === 1,
      isStuck: isSimple && own.length === 0,
      contest: isSimple && tight.size > 0 ? contests?.of(pods) : undefined,
      tight,
      gainsRoom: needRoomOn(world, emptied, all) && movement.leaving.some((pod) => !pods.includes(pod)),
      // The search gives up before it places a tight pod, so it never compares nodes for one.
      anyNode: own.every((pod) => tight.has(workloadOf(pod))) || all.every((pod) => faresAlike(world, bounds, pod)),
    };
  });
}

function partOf({ pods, contest, isSingle }: Doubt, exploration: Exploration = { runs: [], exhaustive: false }): Part {
  return { workloads: new Set(pods.map(workloadOf)), exploration, preempts: false, isScored: false, isSingle, contest };
}

/** One run serves them all. */
function stuckParts(world: World, disruption: Disruption, doubts: readonly Doubt[]): Part[] {
  if (doubts.length === 0) return [];
  const only = new Set(doubts.flatMap(({ pods }) => pods));
  const { outcome, events } = tryRun(world, [disruption(only)], { random: seeded(0), inBatches: true });
  const byWorkload = groupBy(outcome.problems, ({ workload }) => workload);
  return doubts.map((doubt) => {
    const problems = byWorkload.get(workloadOf(doubt.pods[0]!)) ?? [];
    return partOf(doubt, { runs: [{ outcome: { ...outcome, problems }, events }], exhaustive: true });
  });
}

function searchedPart(world: World, disruption: Disruption, doubt: Doubt, { steps, onSpent }: Effort): Part {
  const part = partOf(doubt);
  part.exploration = searchRuns(world, [disruption(new Set(doubt.pods))], {
    breadth: 'feasible',
    steps,
    onSpent,
    anyNode: doubt.anyNode ? doubt.pods : undefined,
    allows: ({ name, pod }, { preempts = false, count }) => {
      part.preempts ||= preempts;
      part.isScored ||= name === 'schedule' && count <= SAMPLED_ABOVE;
      return !preempts && !(name === 'schedule' && doubt.tight.has(workloadOf(pod!)));
    },
  });
  return part;
}

/**
 * Settles most pods by bounds, and searches each set of the rest alone. That is sound while capacity cannot decide a
 * pod's fate: the pods left out could only have taken choices away. No part means that nothing can go wrong.
 */
export function decompose(world: World, disruption: Disruption, goal: Goal, effort: Effort): Part[] {
  const doubts = world.trial(() => doubtsIn(world, disruption(), goal));
  const open = doubts.filter(({ isStuck }) => !isStuck);
  const areFew = open.filter(({ contest }) => !contest).length <= LIMITS.parts;
  const isSearched = ({ pods, contest, gainsRoom }: Doubt): boolean =>
    areFew && !contest && !gainsRoom && pods.length <= LIMITS.podsAlone;
  const fixed = { ...effort };
  return [
    ...stuckParts(
      world,
      disruption,
      doubts.filter(({ isStuck }) => isStuck),
    ),
    ...open.map((doubt) => (isSearched(doubt) ? searchedPart(world, disruption, doubt, fixed) : partOf(doubt))),
  ];
}
