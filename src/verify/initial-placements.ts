// The ways in which the pods that have no node in the input can first be scheduled.
import type { World } from '../control-plane/world.ts';
import { sum } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { activePods, type Pod, type Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { convergence, rollsOut } from '../scenario/converge.ts';
import type { Outcome } from '../scenario/outcome.ts';
import type { Breadth, Phase } from '../scenario/phase.ts';
import { play } from '../scenario/run.ts';
import { unplacedPods } from './bounds/exposure.ts';
import { Bounds } from './bounds/scheduling.ts';
import type { Effort } from './explore.ts';
import { partitionsOf } from './independence.ts';
import { LIMITS } from './limits.ts';
import { search, type SearchOptions } from './search.ts';

/** Sees the world at rest, and how it came to rest. */
export type PlacementVisitor = (settled: Outcome) => void;

/** How many placements can each be verified, when that means looking at these workloads and the nodes of their pods. */
export function affordablePlacements(workloads: readonly Workload[], { factor = 1 }: Effort): number {
  const size = sum(workloads, ({ pods, replicas }) => 2 * Math.max(pods.size, replicas));
  return factor * Math.max(1, Math.min(LIMITS.placements, Math.floor(LIMITS.placementWork / (size + 1))));
}

/**
 * Visits each distinct placement and returns true, or visits none if there are more than `most`. A lone placement is
 * not visited either, since the caller has seen it.
 */
export function listPlacements(
  world: World,
  phases: readonly Phase[],
  options: SearchOptions & { most: number },
  visit: PlacementVisitor,
): boolean {
  // Counting the placements first is cheap, and tells whether they can all be verified.
  let found = 0;
  if (!search(world, phases, options, () => ++found <= options.most)) return false;
  return found === 1 || search(world, phases, options, (settled) => (visit(settled), true));
}

/** Visits a few placements, with the pods taken in a random order. */
export function samplePlacements(
  world: World,
  phases: readonly Phase[],
  { seed, breadth, most }: { seed: number; breadth: Breadth; most: number },
  visit: PlacementVisitor,
): void {
  const random = seeded(seed + 1);
  for (let left = Math.min(LIMITS.sampledPlacements, most - 1); left > 0; left--)
    world.trial(() => visit(play(world, phases, { random, breadth, shuffle: true })));
}

/** The workloads that had a pod placed or taken away on the way to rest, or were left with one Pending or refused. */
export function moversOf({ cluster, quotas }: World, settled: Outcome): Workload[] {
  const changed = settled.workloads();
  const waiting = new Set([...cluster.pending].map(({ template }) => template.workload));
  return cluster.workloads.filter(
    (workload) => changed.has(workload) || waiting.has(workload) || quotas.waiting.has(workload),
  );
}

/** A search takes at least about the square of one run's steps. */
export function isSearchable(world: World, movers: readonly Workload[], steps: number): boolean {
  const pods = sum(movers, (workload) => unplacedPods(world, workload).length);
  return pods * pods < steps * 4;
}

/** Whether only DaemonSets' pods were placed, each on its own node, and none of them was in the way of any pod. */
function isOnlyWay({ quotas, scheduler }: World, settled: Outcome): boolean {
  const isPlain = ({ template }: Pod): boolean =>
    template.claims.length === 0 && scheduler.conflicts.watchedWidely(template).length === 0;
  return (
    settled.pendingAfter + settled.nodesAdded.length + quotas.waiting.size === 0 &&
    [...settled.workloads()].every(
      ([{ controller }, { lost, placed }]) =>
        controller.perNode && lost.size === 0 && [...placed.keys()].every(isPlain),
    )
  );
}

interface Question extends Effort {
  /** The nodes and workloads that it names. Without any, it is about the whole cluster. */
  about: readonly (Node | Workload)[];
  /** A workload that is not rolled out beforehand. */
  except?: Workload;
}

/**
 * Calls `visit` once for each distinct initial placement that can bear on a question. The first call is the seeded run
 * that `plan` shows. The result is true if every one was covered.
 */
export function eachInitialPlacement(world: World, question: Question, visit: PlacementVisitor): boolean {
  const { seed, strict, steps, about, except } = question;
  const movers = world.trial(() => {
    const settled = play(world, convergence(world, except), { random: seeded(seed) });
    const found = settled.workloads().size > 0 && !isOnlyWay(world, settled) ? moversOf(world, settled) : [];
    visit(settled);
    return found;
  });
  if (movers.length === 0) return true;

  const partitionOf = world.derived(partitionsOf);
  const asked = new Set(about.map(partitionOf));
  const isAsked = (workload: Workload): boolean => about.length === 0 || asked.has(partitionOf(workload));
  const apart = movers.filter((workload) => !isAsked(workload) && !workload.controller.perNode);
  const aside = new Set(apart.every(surelyPlacedAmong(world, apart)) ? apart : []);
  const rest = world.cluster.workloads.filter((workload) => !aside.has(workload));
  return world.trial(() => {
    play(world, convergence(world, except, [...aside]), { random: seeded(seed) });
    const phases = convergence(world, except, rest);
    const most = affordablePlacements(rest.filter(isAsked), question);
    const named = about.filter((each) => 'index' in each);
    const options = { breadth: strict ? 'feasible' : 'possible', steps, named, most, seed } as const;
    const own = movers.filter((workload) => !aside.has(workload));
    if (isSearchable(world, own, steps) && listPlacements(world, phases, options, visit)) return true;
    samplePlacements(world, phases, options, visit);
    return false;
  });
}

/** A test of whether each pod of a workload gets a node, when `all` are scheduled together. */
export function surelyPlacedAmong(world: World, all: readonly Workload[]): (workload: Workload) => boolean {
  const pods = new Map(all.map((workload) => [workload, unplacedPods(world, workload)]));
  const outdated = all.filter((each) => rollsOut(world, each)).flatMap(activePods);
  const bounds = new Bounds(world, [...pods.values()].flat(), outdated);
  return (workload) => pods.get(workload)?.every((pod) => bounds.alwaysPlaced(pod)) ?? true;
}
