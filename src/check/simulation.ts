import { type Step, toStep } from '../control-plane/events.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import type { NotModelled } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import type { KubernetesRelease } from '../platforms/kubernetes-release.ts';
import { API_VERSION, type Coverage, type Prepared } from '../prepare/prepare.ts';
import { preemptionViolation, preempts } from '../rules/preempts.ts';
import { violationOfProblems } from '../rules/shared/problems.ts';
import type { Outcome } from '../scenario/outcome.ts';
import type { Phase } from '../scenario/phase.ts';
import { type Run, tryRun } from '../scenario/run.ts';
import { type Certainty, type Effort, type Exploration, explore } from '../verify/explore.ts';
import { eachInitialPlacement } from '../verify/initial-placements.ts';
import { preemptorsOf } from '../verify/preemptors.ts';
import { decompose, type Disruption, problemsOf } from '../verify/verify.ts';
import { assumedInRuns, capped, findingUnder } from './assumed.ts';
import { type Candidate, type Finding, gather, inReportOrder } from './findings.ts';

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
  steps: Step[];
  /** The nodes that the run shown adds, with those that the unplaced pods needed first. */
  nodesAdded: AddedNode[];
  findings: Finding[];
  coverage: Coverage;
  /** The release whose behaviour it follows. */
  kubernetes?: KubernetesRelease;
  notModelled: NotModelled[];
  /** What is not modelled and could change the result. With any, `certainty` is not `always`. */
  assumptions?: NotModelled[];
}

export interface Scenario {
  phases: Phase[];
  /** Shows, more cheaply than a search, that every run ends alike. */
  isDetermined?: (effort: Effort) => boolean;

  /** The workload whose rollout this is, so that it is not rolled out beforehand. */
  rolls?: Workload;
  /** Whether `isDetermined` proves only the verdict, and not all that a run meets on its way. */
  provesVerdictOnly?: boolean;
  /** Findings that follow from the cluster as the scenario finds it. */
  foreseen?: () => Candidate[];
}

const verdictOf = ({ completes, pendingAfter }: Outcome): string => `${completes} ${pendingAfter}`;

/** Whether each part of a drain or loss ends alike on any feasible nodes. */
export function partsAgree(world: World, disruption: Disruption, effort: Effort): boolean {
  return decompose(world, disruption, 'placed', { ...effort, steps: effort.steps / 10 }).every(
    ({ exploration: { exhaustive, runs } }) =>
      exhaustive && new Set(runs.map(({ outcome }) => verdictOf(outcome))).size === 1,
  );
}

function findingsOf(world: World, exploration: Exploration): Candidate[] {
  const violations = problemsOf(exploration).map(({ problems, certainty }) => {
    const [rule, violation] = violationOfProblems(world, problems);
    return { rule, violation: { certainty, ...violation } };
  });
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
    (a.outcome.completes ? 0 : a.events.length - b.events.length)
  );
}

/** Runs a scenario from each way in which the unplaced pods can first be scheduled, and says how far the runs agree. */
export function simulateScenario(
  { world, platform, coverage, notModelled, assumptions: assumptionsMade }: Prepared,
  scenario: Scenario,
  effort: Effort,
): Simulation {
  const { phases } = scenario;
  const all: Exploration = { runs: [], exhaustive: true };
  let foreseen: Candidate[] | undefined;
  let verdictOnly = false;
  let assumptions: NotModelled[] | undefined;
  const visit = (): void => {
    // The first placement gets all the steps, and the others a share.
    const own = foreseen ? { ...effort, steps: effort.steps / 20 } : effort;
    const determined = scenario.isDetermined?.(own);
    const { runs, exhaustive } = determined
      ? { runs: [tryRun(world, phases, { random: seeded(effort.seed) })], exhaustive: true }
      : explore(world, phases, own);
    all.runs.push(...runs);
    if (determined && scenario.provesVerdictOnly) verdictOnly = true;
    all.exhaustive &&= exhaustive;
    foreseen ??= scenario.foreseen?.() ?? [];
    assumptions ??= notModelled();
  };
  const named = phases.flatMap((phase) => phase.named ?? []);
  const { rolls } = scenario;
  const about = rolls ? [rolls] : named;
  const everyPlacement = eachInitialPlacement(
    world,
    { ...effort, steps: effort.steps / 10, about, except: rolls },
    visit,
  );
  all.exhaustive &&= everyPlacement;

  const { outcome, events } = all.runs.toSorted(worstFirst)[0]!;
  const agree = all.runs.every((run) => verdictOf(run.outcome) === verdictOf(outcome));
  const doubts = assumptionsMade();
  const problems = findingsOf(world, { ...all, exhaustive: all.exhaustive && !verdictOnly });
  const assumed = assumedInRuns(doubts, all.runs, problems);
  return {
    apiVersion: API_VERSION,
    kind: 'Simulation',
    completes: outcome.completes,
    pendingAfter: outcome.pendingAfter,
    certainty: capped(!agree ? 'sometimes' : all.exhaustive ? 'always' : 'unknown', assumed),
    steps: events.map(toStep),
    nodesAdded: outcome.nodesAdded.map(addedNode),
    findings: inReportOrder([...problems, ...(foreseen ?? [])].map((each) => findingUnder(doubts, each))),
    coverage,
    kubernetes: platform.kubernetes,
    notModelled: assumptions ?? [],
    ...(assumed.length > 0 && { assumptions: assumed }),
  };
}
