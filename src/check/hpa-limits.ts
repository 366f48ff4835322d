import type { World } from '../control-plane/world.ts';
import { groupBy, sum } from '../model/collections.ts';
import { someTemplate, type Workload } from '../model/pod.ts';
import { autoscaled } from '../prepare/hpa.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { noFailoverRoom } from '../rules/no-failover-room.ts';
import type { Rule } from '../rules/shared/rule.ts';
import { type Checker, type Found, POD_RULES } from './checker.ts';
import { type Candidate, findingKey, isWorse, toFinding } from './findings.ts';
import { SPREAD_RULES } from './placements.ts';

/** An autoscaled workload at one end of its range. */
interface Limit {
  workload: Workload;
  end: 'minimum' | 'maximum';
  replicas: number;
}

/** A trial of `no-failover-room` moves a zone's pods, so the trials together may look at only so many. */
const CAPACITY_TRIALS = { pods: 300_000, least: 6 };

/** What other workloads at their own limits cannot be to blame for. */
function isOwnDoing({ rule, anyPlacement }: Candidate): boolean {
  return anyPlacement === true || SPREAD_RULES.includes(rule);
}

/** Batches that each add at most a quarter of what is free, so that few workloads crowd each other. */
function inBatches({ cluster }: World, limits: readonly Limit[]): Limit[][] {
  const share = cluster.resources.map(
    ({ allocatable, requested }) =>
      sum(cluster.nodes, ({ index }) => Math.max(0, allocatable[index]! - requested[index]!)) / 4,
  );
  const batches: Limit[][] = [];
  let taken = Infinity;
  for (const limit of limits) {
    const { workload, replicas } = limit;
    const shares = (someTemplate(workload)?.requests ?? []).map(
      ({ resource, amount }) => amount / (share[resource]! + 1),
    );
    const own = Math.max(0, replicas - workload.replicas) * Math.max(0, ...shares);
    if ((taken += own) > 1) {
      batches.push([]);
      taken = own;
    }
    batches.at(-1)!.push(limit);
  }
  return batches;
}

/** Checks each autoscaled workload at its minimum and at its maximum, with the others as they are. */
class Limits {
  readonly found: Candidate[] = [];
  readonly #world: World;
  readonly #checker: Checker;
  readonly #known: Found;
  #trialsLeft: number;

  constructor(world: World, checker: Checker, known: Found) {
    this.#world = world;
    this.#checker = checker;
    this.#known = known;
    this.#trialsLeft = Math.max(CAPACITY_TRIALS.least, Math.floor(CAPACITY_TRIALS.pods / (world.cluster.podCount + 1)));
  }

  /** Too many to try one by one are tried together, which clears most. Those that crowd each other are halved. */
  verify(limits: readonly Limit[]): void {
    let batches = limits.length <= this.#trialsLeft ? limits.map((limit) => [limit]) : inBatches(this.#world, limits);
    while (batches.length > 0) batches = batches.flatMap((batch) => this.#sift(batch));
  }

  /** Gives the batches that are still to be tried. */
  #sift(batch: readonly Limit[]): Limit[][] {
    if (this.#trialsLeft-- <= 0) {
      const rules = POD_RULES.filter((rule) => rule !== noFailoverRoom);
      for (const limit of batch) {
        this.#tryAlone(limit, rules);
        const reason = `the capacity for a failover at its autoscaler's ${limit.end} is not checked, because too many workloads are in doubt`;
        this.#world.assume(limit.workload.ref, reason);
      }
      return [];
    }
    if (batch.length === 1) {
      this.#tryAlone(batch[0]!, POD_RULES);
      return [];
    }
    const news = groupBy(
      this.#try(batch, POD_RULES).filter((each) => this.#isNews(each)),
      ({ about }) => about.ref,
    );
    const crowded = batch.filter((limit) => {
      const own = news.get(limit.workload.ref);
      if (!own) return false;
      if (limit.replicas > limit.workload.replicas && !own.every(isOwnDoing)) return true;
      this.#tryAlone(
        limit,
        POD_RULES.filter(({ name }) => own.some(({ rule }) => rule === name)),
      );
      return false;
    });
    const half = Math.ceil(crowded.length / 2);
    return [crowded.slice(0, half), crowded.slice(half)].filter(({ length }) => length > 0);
  }

  #isNews(candidate: Candidate): boolean {
    const known = this.#known.get(findingKey({ rule: candidate.question, object: candidate.about.ref }));
    return !known || isWorse(toFinding(candidate), toFinding(known));
  }

  #tryAlone(limit: Limit, rules: readonly Rule[]): void {
    for (const candidate of this.#try([limit], rules)) {
      if (candidate.about.ref !== limit.workload.ref) continue;
      const message = `At its autoscaler's ${limit.end} of ${limit.replicas}: ${candidate.message}`;
      this.found.push({ ...candidate, message });
    }
  }

  #try(limits: readonly Limit[], rules: readonly Rule[]): Candidate[] {
    const world = this.#world;
    const focus = limits.map(({ workload }) => workload);
    return world.trial(() => {
      for (const { workload, replicas } of limits) world.cluster.scale(workload, replicas);
      return [...this.#checker.overInitialPlacements({ rules, focus }).values()];
    });
  }
}

/** `known` is what was found with every workload at its present count. */
export function atAutoscalerLimits({ world, documents }: Prepared, checker: Checker, known: Found): Candidate[] {
  const ranges = autoscaled(documents, world);
  return (['minimum', 'maximum'] as const).flatMap((end) => {
    const limits = new Limits(world, checker, known);
    const all = ranges.map((range) => ({ workload: range.workload, end, replicas: range[end] }));
    limits.verify(all.filter(({ workload, replicas }) => replicas !== workload.replicas));
    return limits.found;
  });
}
