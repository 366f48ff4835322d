import { type Step, toStep } from '../control-plane/events.ts';
import type { ReadyMinimum } from '../control-plane/requirements.ts';
import { groupBy, unique } from '../model/collections.ts';
import type { NotModelled } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import type { ScenarioKind } from '../model/requirement.ts';
import { hostedControlPlanes } from '../platforms/hypershift/tenancy.ts';
import type { KubernetesRelease } from '../platforms/kubernetes-release.ts';
import { API_VERSION, type Coverage, type Prepared } from '../prepare/prepare.ts';
import { noFailoverRoom } from '../rules/no-failover-room.ts';
import { preemptionViolation, preempts } from '../rules/preempts.ts';
import { aboutMembers, RequirementJudge, requirementViolated } from '../rules/requirement-violated.ts';
import { premisesOfAll } from '../rules/shared/premises.ts';
import { violationOfProblems } from '../rules/shared/problems.ts';
import type { Rule, Violation } from '../rules/shared/rule.ts';

import { type Run, tryRun } from '../scenario/run.ts';
import { type Certainty, type Effort, type Exploration, explore } from '../verify/explore.ts';
import { eachInitialPlacement } from '../verify/initial-placements.ts';
import { MinReadyProver } from '../verify/min-ready.ts';
import { preemptorsOf } from '../verify/preemptors.ts';
import type { SingleScenario } from '../verify/single-scenario.ts';
import { type Varying, verdictOf, withVarying } from '../verify/one-verdict.ts';
import { problemsOf } from '../verify/problems.ts';
import { assumedInRuns, capped, findingUnder } from './assumed.ts';
import { joinedOver } from './evidence.ts';
import { type Candidate, type Finding, findingKey, gather, inReportOrder, worstOfEach } from './findings.ts';
import { type Impact, impactOf, type ImpactQuestion } from './impact.ts';
import { judgeRequirements, type RequirementVerdict } from './requirements.ts';
import { waive, type Waived, type Waiver } from './waivers.ts';
import { forTheOwner } from './platform-findings.ts';

export interface AddedNode {
  name: string;
  group: string;
  zone: string | null;
  instanceType?: string;
}

export function addedNode({ name, zone, launch }: Node): AddedNode {
  const { template, size } = launch!;
  return { name, group: template.group.name, zone: zone ?? null, ...(size.name && { instanceType: size.name }) };
}

export interface Simulation {
  apiVersion: typeof API_VERSION;
  kind: 'Simulation';
  completes: boolean;
  /** The pods left without a node. */
  pendingAfter: number;
  /** Covers both `completes` and `pendingAfter`. Where runs differ, the worst is the one shown. */
  certainty: Certainty;
  /** Each workload that the scenario touches, worst first. */
  impact: Impact[];
  /** How many there are, if any. */
  hostedControlPlanes?: number;
  steps: Step[];
  /** The nodes that the run shown adds, with those that the unplaced pods needed first. */
  nodesAdded: AddedNode[];
  findings: Finding[];
  /** Those that name this kind of scenario. */
  requirements: RequirementVerdict[];
  waived: Waived[];
  coverage: Coverage;
  /** The release whose behaviour it follows. */
  kubernetes?: KubernetesRelease;
  notModelled: NotModelled[];
  /** What is not modelled and could change the result. With any, `certainty` is not `always`. */
  assumptions?: NotModelled[];
}

export interface Scenario extends ImpactQuestion {
  /** The scenario as Requirements name it, for the world as it stands. Absent if it goes beyond what they promise. */
  single?: () => SingleScenario;
  /** Shows, more cheaply than a search, that every run ends alike, apart from any problems that it returns. */
  isDetermined?: (effort: Effort) => boolean | Varying[];

  /** The workload whose rollout this is, so that it is not rolled out beforehand. */
  rolls?: Workload;
  /** Whether `isDetermined` proves only the verdict, and not all that a run meets on its way. */
  provesVerdictOnly?: boolean;
  /** Findings that follow from the cluster as the scenario finds it. */
  foreseen?: () => Candidate[];
}

function findingsOf(exploration: Exploration, varying: readonly Varying[], during?: ScenarioKind): Candidate[] {
  const violations: { rule: Rule; violation: Violation }[] = withVarying(problemsOf(exploration), varying).map(
    ({ problems, variants, certainty }) => {
      const [rule, violation] = violationOfProblems(problems);
      const restsOn = premisesOfAll([violation, ...variants.map((each) => violationOfProblems([each])[1])]);
      return { rule, violation: { certainty, ...violation, restsOn, ...(rule === noFailoverRoom && { during }) } };
    },
  );
  for (const cascade of preemptorsOf(exploration)) {
    const violation = { certainty: cascade.certainty, ...preemptionViolation(cascade, 'To be scheduled') };
    violations.push({ rule: preempts, violation });
  }
  return [...groupBy(violations, ({ rule }) => rule)].flatMap(([rule, own]) => [
    ...gather(
      rule,
      own.map(({ violation }) => violation),
    ).values(),
  ]);
}

function worstFirst(a: Run, b: Run): number {
  return (
    Number(a.outcome.completes) - Number(b.outcome.completes) ||
    b.outcome.pendingAfter - a.outcome.pendingAfter ||
    (a.outcome.completes
      ? b.outcome.nodesAdded.length - a.outcome.nodesAdded.length
      : a.events.length - b.events.length)
  );
}

/** What a scenario does from one initial placement after another. */
class Visits {
  readonly all: Exploration = { runs: [], exhaustive: true };
  /** The worst run so far. */
  shown: { run: Run; impact: Impact[] } | undefined;
  /** What is worked out from the first placement alone. */
  first: { foreseen: Candidate[]; notModelled: NotModelled[]; hosted: number } | undefined;
  verdictOnly = false;
  /** The problems in which runs may differ, though they end alike. */
  readonly varying: Varying[] = [];
  /** The findings on Requirements, for each placement. */
  readonly breaches: Candidate[][] = [];
  readonly inDoubt = new Set<ReadyMinimum>();
  readonly #prepared: Prepared;
  readonly #scenario: Scenario;
  readonly #effort: Effort;

  constructor(prepared: Prepared, scenario: Scenario, effort: Effort) {
    [this.#prepared, this.#scenario, this.#effort] = [prepared, scenario, effort];
  }

  visit(): void {
    const [prepared, scenario, effort] = [this.#prepared, this.#scenario, this.#effort];
    const { world } = prepared;
    // The first placement gets all the steps, and the others a share.
    const own = this.first ? { ...effort, steps: effort.steps / 20 } : effort;
    const { runs, exhaustive } = this.#explore(own);
    this.all.runs.push(...runs);
    this.all.exhaustive &&= exhaustive;
    const run = runs.toSorted(worstFirst)[0]!;
    if (!this.shown || worstFirst(run, this.shown.run) < 0)
      this.shown = { run, impact: impactOf(prepared, scenario, run, own) };
    this.#judgeRequirements({ ...own, steps: own.steps / 10 });
    this.first ??= {
      foreseen: scenario.foreseen?.() ?? [],
      notModelled: prepared.notModelled(),
      hosted: hostedControlPlanes(world.cluster).length,
    };
  }

  #explore(effort: Effort): Exploration {
    const { world } = this.#prepared;
    const { phases, isDetermined, provesVerdictOnly } = this.#scenario;
    const determined = isDetermined?.(effort);
    if (!determined) return explore(world, phases, effort);
    if (determined !== true) this.varying.push(...determined);
    if (provesVerdictOnly) this.verdictOnly = true;
    const run = (eager: boolean): Run => tryRun(world, phases, { random: seeded(effort.seed), eager });
    const first = run(false);
    // Pods that all leave at once can need more new nodes.
    return {
      runs: first.outcome.nodesAdded.length > 0 && !provesVerdictOnly ? [first, run(true)] : [first],
      exhaustive: true,
    };
  }

  #judgeRequirements(effort: Effort): void {
    const { world } = this.#prepared;
    const single = world.requirements.all.size > 0 ? this.#scenario.single?.() : undefined;
    if (!single) return;
    const prover = new MinReadyProver(world, effort, this.#scenario.timing);
    const judge = new RequirementJudge(world, effort, (minimum) => this.inDoubt.add(minimum), prover);
    const minimums = unique(
      (single.rolls ? [single.rolls] : world.cluster.workloads).flatMap((each) => world.requirements.of(each)),
    );
    const violations = minimums
      .filter(({ through }) => through.includes(single.kind))
      .flatMap((minimum) => aboutMembers(judge.misses(minimum, single), minimum.members));
    this.breaches.push([...gather(requirementViolated, violations).values()]);
  }

  joinedBreaches(everyPlacement: boolean): Candidate[] {
    const alike = groupBy(this.breaches.flat(), ({ question, about }) =>
      findingKey({ rule: question, object: about.ref }),
    );
    return [...alike.values()].map((seen) => joinedOver(this.breaches.length, seen, () => everyPlacement));
  }
}

/** Runs a scenario from each way in which the unplaced pods can first be scheduled, and says how far the runs agree. */
export function simulateScenario(prepared: Prepared, scenario: Scenario, effort: Effort): Simulation {
  const { world, platform, coverage } = prepared;
  const { phases, rolls, kind } = scenario;
  const visits = new Visits(prepared, scenario, effort);
  const about = rolls ? [rolls] : phases.flatMap((phase) => phase.named ?? []);
  const question = { ...effort, steps: effort.steps / 10, about, except: rolls };
  const everyPlacement = eachInitialPlacement(world, question, () => visits.visit());
  const { runs } = visits.all;
  const exhaustive = visits.all.exhaustive && everyPlacement;

  const [{ run, impact }, { foreseen, notModelled, hosted }] = [visits.shown!, visits.first!];
  const { outcome, events } = run;
  const agree = runs.every((each) => verdictOf(each.outcome) === verdictOf(outcome));
  const assumptions = prepared.assumptions();
  const problems = findingsOf({ runs, exhaustive: exhaustive && !visits.verdictOnly }, visits.varying, kind);
  const assumed = assumedInRuns(assumptions, runs, problems);
  const all = [...problems, ...foreseen, ...visits.joinedBreaches(everyPlacement)];
  const findings = all.map((each) => findingUnder(assumptions, each));
  const isInDoubt = (minimum: ReadyMinimum): boolean => !everyPlacement || visits.inDoubt.has(minimum);
  const judged = scenario.single
    ? judgeRequirements(world, { findings, isInDoubt, assumptions, through: kind, among: rolls })
    : { findings, requirements: [] };
  return {
    apiVersion: API_VERSION,
    kind: 'Simulation',
    completes: outcome.completes,
    pendingAfter: outcome.pendingAfter,
    certainty: capped(!agree ? 'sometimes' : exhaustive ? 'always' : 'unknown', assumed),
    impact,
    ...(hosted > 0 && { hostedControlPlanes: hosted }),
    steps: events.map(toStep),
    nodesAdded: outcome.nodesAdded.map(addedNode),
    findings: inReportOrder(worstOfEach(judged.findings)),
    requirements: judged.requirements,
    waived: [],
    coverage,
    kubernetes: platform.kubernetes,
    notModelled,
    ...(assumed.length > 0 && { assumptions: assumed }),
  };
}

/** Moves the findings that a waiver or an annotation covers to `waived`. */
export function withWaivers<T extends Simulation>(simulation: T, prepared: Prepared, waivers?: readonly Waiver[]): T {
  const { findings, waived } = waive(prepared, forTheOwner(prepared, simulation.findings), waivers);
  return { ...simulation, findings, waived };
}
