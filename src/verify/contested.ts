// Pods that only free capacity can keep off a node, and that race for it. Each is settled by two runs, not by a search:
// one in which it comes first and fits, and one in which the others take its nodes.
import type { World } from '../control-plane/world.ts';
import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Template, Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import type { Movement, Phase } from '../scenario/phase.ts';
import { type Run, tryRun } from '../scenario/run.ts';
import { SAMPLED_ABOVE } from '../scenario/scheduling.ts';
import { Bounds } from './bounds/scheduling.ts';
import type { Effort } from './explore.ts';
import { LIMITS } from './limits.ts';

/** The replacements of one workload, which may or may not find room. */
export interface Contest {
  /** One of them. */
  pod: Pod;
  /** Its `sizeKey`. */
  size: string;
  /** Whether they are proved to fit in some run. */
  fitsFirst: boolean;
}

/** Judges the pods of a movement in which none preempts. Use it in the state in which the phase began. */
export class Contests {
  readonly #world: World;
  readonly #movement: Movement;
  /** The arrival for each pod, unless it fits nowhere. */
  readonly #successors: ReadonlyMap<Pod, Pod>;
  readonly #waiting: readonly Pod[];
  readonly #bySize = new Map<string, number>();
  readonly #byTemplate = new Map<Template, number>();

  constructor(world: World, movement: Movement, stuck: ReadonlySet<Pod>) {
    const hopeful = movement.arrivals.filter(({ pod }) => !stuck.has(pod));
    this.#world = world;
    this.#movement = movement;
    this.#successors = new Map(hopeful.map(({ pod, of }) => [of, pod]));
    this.#waiting = hopeful.filter(({ pod, of }) => pod === of).map(({ pod }) => pod);
  }

  /** `pods` are all that one workload has to move. */
  of(pods: readonly Pod[]): Contest | undefined {
    const pod = this.#successors.get(pods[0]!);
    const size = pod && this.#world.scheduler.sizeKey(pod);
    if (!size || pods.some((each) => this.#successors.get(each)?.template !== pod.template)) return undefined;
    return { pod, size, fitsFirst: this.#fitsFirst(pods, pod) };
  }

  #fitsFirst(pods: readonly Pod[], pod: Pod): boolean {
    const first = this.#movement.firstWith?.(pods);
    if (!first) return false;
    const arrivals = [...this.#waiting, ...first.flatMap((each) => this.#successors.get(each) ?? [])];
    const own = this.#nodesFor(pod);
    // A pod with so many nodes may take any of them, and so one that is of no use to this workload.
    const many = Math.max(own, SAMPLED_ABOVE) + arrivals.length;
    const competing = arrivals.length === 1 ? arrivals : arrivals.filter((each) => this.#nodesFor(each) <= many);
    return competing.length <= own || new Bounds(this.#world, competing, []).alwaysPlaced(pod);
  }

  /** How many nodes it fits on, or 0 if that depends on more than its size. */
  #nodesFor(pod: Pod): number {
    const { scheduler } = this.#world;
    return memo(this.#byTemplate, pod.template, () => {
      const size = scheduler.sizeKey(pod);
      return size === undefined ? 0 : memo(this.#bySize, size, () => scheduler.feasible(pod).length);
    });
  }
}

function hasRoomFor({ cluster, scheduler }: World, { template }: Pod): (node: Node) => boolean {
  const { selected, tolerated } = scheduler.nodeSets.of(template);
  return ({ index }) =>
    template.requests.every(({ resource, amount }) => {
      const { allocatable, requested } = cluster.resources[resource]!;
      return amount <= allocatable[index]! - requested[index]!;
    }) && (selected[index]! & tolerated[index]!) === 1;
}

/** Runs in which these pods come last, and the others take their nodes wherever the scheduler leaves a choice. */
export function crowdingRuns(
  world: World,
  phases: readonly Phase[],
  contests: readonly Contest[],
  { seed, strict }: Effort,
): Run[] {
  const runs: Run[] = [];
  const unseen = new Map(contests.map((contest) => [contest.pod.template.workload, contest]));
  const options = { random: seeded(seed), shuffle: true, breadth: strict ? 'feasible' : 'possible' } as const;
  // A batch keeps to the order of events only if any node's pods can go before the others.
  const inBatches = contests.some(({ fitsFirst }) => fitsFirst);
  for (const [last, { pod, size }] of unseen) {
    const rank = (workload: Workload): number =>
      workload === last ? 3 : unseen.get(workload)?.size === size ? 2 : Number(unseen.has(workload));
    const run = tryRun(world, phases, { ...options, rank, inBatches, prefers: hasRoomFor(world, pod) });
    for (const { workload } of run.outcome.problems) unseen.delete(workload);
    if (runs.push(run) >= LIMITS.crowdingRuns) break;
    // If it fits even so, the others of its size are no likelier to fail.
    for (const [workload, other] of unseen.has(last) ? unseen : []) if (other.size === size) unseen.delete(workload);
  }
  return runs;
}
