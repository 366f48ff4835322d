// Makes the findings of one initial placement hold for them all, with work that follows what the unplaced pods can touch.
import { countedWith, quorumSize } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, once, unique } from '../model/collections.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { drainBlocked } from '../rules/drain-blocked.ts';
import { drainLoops } from '../rules/drain-loops.ts';
import { outage } from '../rules/outage.ts';
import { podLost } from '../rules/pod-lost.ts';
import { quorumLost } from '../rules/quorum-lost.ts';
import { requirementViolated } from '../rules/requirement-violated.ts';
import type { Rule } from '../rules/shared/rule.ts';
import { zonesOf } from '../rules/shared/scenarios.ts';
import { convergence, rollsOut } from '../scenario/converge.ts';
import type { Outcome } from '../scenario/outcome.ts';
import type { Breadth } from '../scenario/phase.ts';
import { play } from '../scenario/run.ts';
import { SAMPLED_ABOVE } from '../scenario/scheduling.ts';
import { type Exposure, exposures } from '../verify/bounds/exposure.ts';
import type { Effort } from '../verify/explore.ts';
import { partitionsOf, templatesOf, workloadComponents } from '../verify/independence.ts';
import {
  affordablePlacements,
  isSearchable,
  listPlacements,
  type PlacementVisitor,
  samplePlacements,
  surelyPlacedAmong,
} from '../verify/initial-placements.ts';
import { eachLayout } from '../verify/layouts.ts';
import { type Doubts, TOO_MANY_PLACEMENTS } from '../verify/undecided.ts';
import type { Found } from './checker.ts';
import { daemonSetRaces, type FirstPlacement } from './daemon-set-races.ts';
import { joinedOver, NOTHING_FOUND, occurrences, questionsSeen, type Sample, sampleOf } from './evidence.ts';
import { type Candidate, findingKey, isWorse } from './findings.ts';

export interface PlacementContext {
  world: World;
  effort: Effort;
  rules: readonly Rule[];
  /** The workloads to check. */
  workloads: readonly Workload[];
  /** Applies rules to the world as it stands. With `anyNode`, scenarios range over every feasible node. */
  apply: (rules: readonly Rule[], settled: Outcome, focus: readonly Workload[], anyNode?: boolean) => Found;
  doubts: Doubts;
}

export const INITIAL_PLACEMENT = 'initial placement';
const OUTWEIGHED =
  'A sampled placement shows a risk that arises only when other new pods outweigh the scores that keep these apart.';

const ONLY_PREFERRED =
  'Its Requirement holds only while the scheduler follows its preferences, which other new pods can outweigh. topologySpreadConstraints with DoNotSchedule would make it certain.';

/** A risk that only samples show is reported if at least so many do, and none fails to. */
const ENOUGH_SAMPLES = 4;

/** The rules that ask where a workload's own pods are, even if they can always be scheduled. */
export const SPREAD_RULES: readonly string[] = [outage.name, quorumLost.name, requirementViolated.name];

/** The rules that have nothing to say of a workload without a running pod. */
const NEED_A_POD: readonly string[] = [drainBlocked.name, drainLoops.name, podLost.name, outage.name];

class Placements {
  readonly #context: PlacementContext;
  readonly #found: Found;
  readonly #first: Sample;
  readonly #breadth: Breadth;
  /** The partitions whose placements are being tried. Undefined means all of them. */
  #partitions: ReadonlySet<unknown> | undefined;

  constructor(context: PlacementContext, found: Found) {
    this.#context = context;
    this.#found = found;
    this.#first = sampleOf(found);
    this.#breadth = context.effort.strict ? 'feasible' : 'best';
  }

  cover(first: FirstPlacement): void {
    const { movers } = first;
    const { world, workloads } = this.#context;
    const partitionOf = world.derived(partitionsOf);
    const isAgent = ({ controller }: Workload): boolean => controller.perNode;
    const { racing, partitions: raced } = daemonSetRaces(world, first);
    if (racing.length > 0 && this.#listAll(movers, workloads, true)) return;
    const isRaced = (workload: Workload): boolean => isAgent(workload) || raced.has(partitionOf(workload));
    const touched = workloads.filter(isRaced);
    this.#partitions = raced;
    const listed = racing.length > 0 && !movers.every(isRaced) && this.#listAll(movers.filter(isRaced), touched, true);

    // A DaemonSet's pods have no choice of node, and go first.
    play(world, convergence(world, undefined, movers.filter(isAgent)), { random: seeded(0) });
    const byPartition = (all: readonly Workload[]): Map<unknown, Workload[]> =>
      groupBy(
        all.filter((each) => !isAgent(each) && !(listed && isRaced(each))),
        partitionOf,
      );
    const members = byPartition(workloads);
    const everywhere = workloads.filter(isAgent);
    for (const [partition, own] of byPartition(movers)) {
      this.#partitions = new Set([partition]);
      this.#coverPartition(own, [...(members.get(partition) ?? []), ...everywhere]);
    }
    if (racing.length === 0 || listed) return;
    const unplaced = movers.filter((each) => isRaced(each) && !isAgent(each));
    this.#doubtRaces(racing, exposures(world, unplaced, touched));
  }

  /** Only one outcome of the DaemonSets' races was judged, and another leaves the free capacity elsewhere. */
  #doubtRaces(racing: readonly Workload[], exposure: ReadonlyMap<Workload, Exposure>): void {
    const tight = [...exposure].flatMap(([workload, by]) => (by === 'capacity' ? workload : []));
    const inDoubt = new Set([...racing, ...tight]);
    this.#context.doubts.add(INITIAL_PLACEMENT, [...inDoubt], TOO_MANY_PLACEMENTS);
    for (const [key, each] of this.#found)
      if (inDoubt.has(each.about as Workload))
        this.#found.set(
          key,
          joinedOver(1, [each], () => false),
        );
  }

  #coverPartition(movers: readonly Workload[], members: readonly Workload[]): void {
    const { world, effort, doubts } = this.#context;
    const exposure = exposures(world, movers, members);
    const moves = new Set(movers);
    const exposed = members.filter((workload) => exposure.has(workload) || moves.has(workload));
    const sampled = !effort.strict && movers.some((workload) => isSampledAmong(world, workload));
    if (!sampled && this.#listAll(movers, exposed, true)) return;

    const components = workloadComponents(world, members).filter((own) => own.some((each) => exposure.has(each)));
    const isTight = (own: readonly Workload[]): boolean => own.some((each) => exposure.get(each) === 'capacity');
    const tight = components.filter(isTight).flat();
    const samples = this.#sample(movers, unique([...exposed, ...components.flat()]));
    if (tight.length > 0 && !(sampled && this.#listAll(movers, tight, false))) {
      for (const workload of tight) this.#settle(workload, samples, () => false);
      this.#doubtWithoutPods(movers, new Set(tight));
      doubts.add(
        INITIAL_PLACEMENT,
        tight.filter((each) => exposure.has(each)),
        TOO_MANY_PLACEMENTS,
      );
    }

    const constrained = components.filter((own) => !isTight(own));
    const hasMover = (own: readonly Workload[]): boolean => own.some((each) => moves.has(each));
    const unmoved = constrained.filter((own) => !hasMover(own)).flat();
    for (const own of constrained.filter(hasMover)) this.#coverAlone(own, samples, this.#context.rules);
    if (unmoved.length > 0) this.#coverAlone(unmoved, samples, this.#context.rules);
    const covered = new Set(components.flat());
    for (const workload of movers) if (!covered.has(workload)) this.#coverSpread(workload, samples);
  }

  /** A finding about a workload's running pods is not certain if it may have none, as they all stay Pending. */
  #doubtWithoutPods(movers: readonly Workload[], tight: ReadonlySet<Workload>): void {
    const surelyPlaced = once(() => surelyPlacedAmong(this.#context.world, movers));
    const mayHaveNoPod = (workload: Workload): boolean =>
      tight.has(workload) && ![...workload.pods].some(({ node }) => node) && !surelyPlaced()(workload);
    for (const [key, each] of this.#found)
      if (each.certainty === 'always' && NEED_A_POD.includes(each.rule) && mayHaveNoPod(each.about as Workload))
        this.#found.set(key, { ...each, certainty: 'unknown' });
  }

  /** Applies the rules in every placement of `movers`, if there are few enough. */
  #listAll(movers: readonly Workload[], focus: readonly Workload[], proves: boolean): boolean {
    const { world, effort, rules, apply } = this.#context;
    const { steps } = effort;
    const samples = [this.#first];
    const options = { breadth: this.#breadth, steps, most: affordablePlacements(focus, effort) };
    const visit: PlacementVisitor = (settled) => void samples.push(sampleOf(apply(rules, settled, focus)));
    if (!isSearchable(world, movers, steps)) return false;
    if (!listPlacements(world, convergence(world, undefined, movers), options, visit)) return false;
    for (const workload of focus) this.#settle(workload, samples, () => proves);
    return true;
  }

  #sample(movers: readonly Workload[], focus: readonly Workload[]): Sample[] {
    const { world, effort, rules, apply } = this.#context;
    const samples = [this.#first];
    const options = { breadth: this.#breadth, seed: effort.seed, most: affordablePlacements(focus, effort) };
    samplePlacements(world, convergence(world, undefined, movers), options, (settled) => {
      samples.push(sampleOf(apply(rules, settled, focus)));
    });
    return samples;
  }

  /** For a workload whose pods always find a node, all that can differ is how well they are spread. */
  #coverSpread(workload: Workload, samples: readonly Sample[]): void {
    const { world, rules } = this.#context;
    const members = countedWith(world, workload);
    if ((workload.replicas <= 1 && members.length === 1) || workload.controller.runsToCompletion) return;
    const needsOne = quorumSize(world, workload) === undefined && world.requirements.of(workload).length === 0;
    if (needsOne && isConfinedToOneZone(world, workload)) return;
    const own = rules.filter(({ name }) => SPREAD_RULES.includes(name));
    this.#coverAlone(members, samples, own, needsOne ? spreadTest(world, workload) : undefined);
  }

  /** Judges workloads as if they were scheduled before the other unplaced ones, which can take no node from them. */
  #coverAlone(
    focus: readonly Workload[],
    samples: readonly Sample[],
    rules: readonly Rule[],
    isAnswered?: () => Sample | undefined,
  ): void {
    const { world, effort, apply, doubts } = this.#context;
    const layoutsOf = (breadth: Breadth, asked: readonly Workload[], anyNode: boolean): [Sample[], boolean] => {
      const layouts: Sample[] = [];
      const options = { breadth, steps: effort.steps, isAnswered: () => isAnswered?.() !== undefined };
      const complete = eachLayout(world, focus, options, (settled) => {
        layouts.push(isAnswered?.() ?? sampleOf(apply(rules, settled, asked, anyNode)));
      });
      return [layouts, complete];
    };
    const [layouts, complete] = layoutsOf(this.#breadth, focus, false);
    if (!complete) doubts.add(INITIAL_PLACEMENT, focus, TOO_MANY_PLACEMENTS);
    let anyLayout: [Sample[], boolean] | undefined;
    const isProved = (workload: Workload, { question, severity }: Candidate): boolean => {
      const asked = (): Workload[] => focus.filter(({ ref }) => this.#first.has(ref));
      const [all, covered] = (anyLayout ??= complete ? layoutsOf('feasible', asked(), true) : [[], false]);
      const alike = occurrences(all, workload, question).filter(
        (each) => each.severity === severity && each.certainty === 'always',
      );
      return covered && alike.length === all.length;
    };
    for (const workload of focus) {
      for (const rule of questionsSeen([...samples, ...layouts], workload)) {
        const name = rule.split(' ')[0];
        if (!rules.some((each) => each.name === name)) continue;
        // A run that breaks a Requirement counts, however rare it is.
        const isRare =
          complete && name !== requirementViolated.name && occurrences(layouts, workload, rule).length === 0;
        if (isRare) this.#weigh(workload, rule, samples);
        else this.#settleRule(workload, rule, [...samples, ...layouts], (worst) => isProved(workload, worst));
      }
    }
    if (complete && rules.includes(requirementViolated)) this.#doubtSoftRules(focus, [...samples, ...layouts]);
  }

  /** Other new pods, or a sample of the nodes, can outweigh any score. So only the hard rules prove that a Requirement holds. */
  #doubtSoftRules(focus: readonly Workload[], samples: readonly Sample[]): void {
    const { world, effort, apply, doubts } = this.#context;
    const namesIn = (candidates: Iterable<Candidate>): unknown[] =>
      [...candidates].map(({ breach }) => breach?.requirement);
    const violated = namesIn(focus.flatMap(({ ref }) => samples.flatMap((sample) => sample.get(ref) ?? [])));
    const asked = focus.filter((each) => world.requirements.of(each).some(({ name }) => !violated.includes(name)));
    if (asked.length === 0 || effort.strict) return;
    let isBroken = false;
    const options = { breadth: 'feasible', steps: effort.steps, isAnswered: () => isBroken } as const;
    const complete = eachLayout(world, focus, options, (settled) => {
      isBroken ||= namesIn(apply([requirementViolated], settled, asked, true).values()).some(
        (name) => !violated.includes(name),
      );
    });
    if (isBroken || !complete) doubts.add(INITIAL_PLACEMENT, asked, isBroken ? ONLY_PREFERRED : TOO_MANY_PLACEMENTS);
  }

  /** Decides on a risk that needs other new pods to tip the scores, in such a way that chance cannot hide it in silence. */
  #weigh(workload: Workload, rule: string, samples: readonly Sample[]): void {
    const seen = occurrences(samples, workload, rule).length;
    if (2 * seen >= samples.length) this.#context.doubts.add(INITIAL_PLACEMENT, [workload], OUTWEIGHED);
    if (seen === samples.length && seen >= ENOUGH_SAMPLES) this.#settleRule(workload, rule, samples, () => false);
    else this.#found.delete(findingKey({ rule, object: workload.ref }));
  }

  #settle(workload: Workload, samples: readonly Sample[], isProved: () => boolean): void {
    for (const rule of questionsSeen(samples, workload)) this.#settleRule(workload, rule, samples, isProved);
  }

  #settleRule(
    workload: Workload,
    rule: string,
    samples: readonly Sample[],
    isProved: (worst: Candidate) => boolean,
  ): void {
    const key = findingKey({ rule, object: workload.ref });
    const joined = joinedOver(samples.length, occurrences(samples, workload, rule), isProved);
    // A DaemonSet spans partitions, and each sees only what it does itself.
    const earlier = workload.controller.perNode ? this.#found.get(key) : undefined;
    const stands = earlier && (earlier.certainty === 'sometimes' || this.#isElsewhere(earlier));
    if (!stands || isWorse(joined, earlier)) this.#found.set(key, joined);
  }

  #isElsewhere({ nodes }: Candidate): boolean {
    const { world } = this.#context;
    const partitions = nodes.flatMap((name) => world.cluster.node(name) ?? []).map(world.derived(partitionsOf));
    return partitions.length > 0 && partitions.every((each) => this.#partitions?.has(each) === false);
  }
}

/** Whether the real scheduler scores only a sample of the nodes that its pods may use. */
function isSampledAmong(world: World, workload: Workload): boolean {
  return templatesOf(world, workload).some(
    (each) => world.scheduler.nodeSets.of(each).candidates.length > SAMPLED_ABOVE,
  );
}

/** Whether the loss of one zone takes all its pods, wherever they are. */
function isConfinedToOneZone(world: World, workload: Workload): boolean {
  const sets = templatesOf(world, workload).map((each) => world.scheduler.nodeSets.of(each));
  const allowed = unique(sets).flatMap(({ candidates }) =>
    Array.from(candidates, (index) => world.cluster.nodes[index]!),
  );
  const nodes = [...allowed, ...[...workload.pods].flatMap(({ node }) => node ?? [])];
  return world.derived(zonesOf).some((zone) => nodes.every(zone.has));
}

/** Gives an empty sample once the workload's new pods are so far apart that no one loss takes them all. */
function spreadTest(world: World, workload: Workload): () => Sample | undefined {
  const since = rollsOut(world, workload) ? world.revisions.of(workload).since : 0;
  const isZonal = world.derived(zonesOf).length > 0;
  return () => {
    if (since === 0 && workload.ready > workload.replicas) return undefined;
    const nodes = [...workload.pods].flatMap(({ id, ready, node }) => (ready && id >= since ? node! : []));
    const places = new Set(nodes.map((node) => (isZonal ? (node.zone ?? node) : node)));
    return places.size > 1 ? NOTHING_FOUND : undefined;
  };
}

/** Call it with the pods still unplaced. It corrects what was `found` in the first placement, and returns it. */
export function acrossPlacements(context: PlacementContext, first: FirstPlacement, found: Found): Found {
  context.world.trial(() => new Placements(context, found).cover(first));
  return found;
}
