import { capped, findingUnder } from '../check/assumed.ts';
import { type Candidate, type Finding, findingKey, gather, inReportOrder } from '../check/findings.ts';
import { type Scenario, simulateScenario, type Simulation, withWaivers } from '../check/simulation.ts';
import type { Waiver } from '../check/waivers.ts';
import type { Step } from '../control-plane/events.ts';
import type { World } from '../control-plane/world.ts';
import type { Cluster } from '../model/cluster.ts';
import { sum } from '../model/collections.ts';
import type { Input, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { IntOrPercent } from '../model/objects.ts';
import { parseDuration } from '../model/quantity.ts';
import { describeTimeout, upgradeStrategyOf } from '../platforms/node-groups/procedures.ts';
import { pastUpdateSeconds } from '../platforms/openshift/upgrade-gates.ts';
import { activePools, stallsOf, type UpgradePlan } from '../platforms/upgrade-plan.ts';
import { asListed, assumedFor, type Assumption } from '../prepare/assumptions.ts';
import { effortOf, type Options, prepare, type Prepared, requireNodes } from '../prepare/prepare.ts';
import { drainBlocked } from '../rules/drain-blocked.ts';
import { drainLoops } from '../rules/drain-loops.ts';
import { quorumLost } from '../rules/quorum-lost.ts';
import { requirementViolated } from '../rules/requirement-violated.ts';
import type { Rule, Violation } from '../rules/shared/rule.ts';
import { upgradeBlocked } from '../rules/upgrade-blocked.ts';
import { convergence } from '../scenario/converge.ts';
import { type TimelineOptions, USUAL_PACE } from '../scenario/timeline.ts';
import { AnyLayout } from '../verify/bounds/any-layout.ts';
import type { Certainty, Effort } from '../verify/explore.ts';
import { STEPS } from '../verify/limits.ts';
import type { SingleScenario } from '../verify/single-scenario.ts';
import { type Clock, durationOf, type UpgradeDuration } from './duration.ts';
import {
  arbiterRisk,
  blockerViolation,
  describeStall,
  quorumViolation,
  returnViolations,
  stallViolation,
} from './findings.ts';
import { gatesOf } from './gates.ts';
import { mostAtOnce, type MostAtOnce, settingOf, withWidth } from './most-at-once.ts';
import { planUpgrade } from './pools.ts';
import { type Proof, proveUpgrade } from './proof.ts';
import { upgradeScenario } from './requirements.ts';
import { Upgrade } from './upgrade.ts';

export interface UpgradeOptions extends Options {
  /** How many nodes go at once in each pool outside the control plane: a number, or a percentage such as `25%`. */
  maxUnavailable?: IntOrPercent;
  /** How many nodes are added to each such pool before any is drained. */
  maxSurge?: IntOrPercent;
  /** The only pools to upgrade, as stages in this order. */
  pools?: readonly string[];
  /** The release to go to, such as `4.19` or `4.18.9`. The default is the next minor. */
  to?: string;
  /** How long a drained node takes to be updated or replaced, such as `5m`. */
  nodeTime?: string;
  waivers?: readonly Waiver[];
}

export type Verdict = 'go' | 'no-go' | 'undecided';

export interface UpgradedPool {
  name: string;
  controlPlane: boolean;
  strategy: 'InPlace' | 'Surge' | 'BlueGreen';
  /** Whose procedure it is, such as `EKS`. */
  manager?: string;
  maxSurge: number;
  maxUnavailable: number;
  /** What follows a drain that does not end, such as `fails after 15 min`. */
  blockedDrain: string;
  paused: boolean;
  /** In the pool's order. */
  nodes: string[];
  /** How many of them the run that is shown updates. */
  updated: number;
}

export interface UpgradeSimulation extends Simulation {
  upgrade: {
    verdict: Verdict;
    /** An estimate, for an upgrade that nothing stops. */
    duration: UpgradeDuration;
    /** The certainty of `completes` alone. */
    certainty: Certainty;
    pools: UpgradedPool[];
    /** The nodes at which it stops. */
    stopsAt: string[];
    mostAtOnce: MostAtOnce;
  };
}

function stepsFor({ workloads }: Cluster): number {
  const { searched, sampled, searchablePods } = STEPS.upgrade;
  return sum(workloads, ({ replicas, pods }) => Math.max(replicas, pods.size)) > searchablePods ? sampled : searched;
}

function isAmount(amount: IntOrPercent | undefined, least: number): boolean {
  if (typeof amount === 'string') return /^([1-9]\d?|100)%$/.test(amount);
  return amount === undefined || (Number.isInteger(amount) && amount >= least);
}

/** Refuses a wrong limit too. */
function checkedNodeTime({ maxUnavailable, maxSurge, nodeTime }: UpgradeOptions): number | undefined {
  if (!isAmount(maxUnavailable, maxSurge ? 0 : 1))
    throw new InputError('--max-unavailable takes a whole number of at least 1, or a percentage from 1% to 100%');
  if (!isAmount(maxSurge, 0)) throw new InputError('--max-surge takes a whole number, or a percentage from 1% to 100%');
  const seconds = parseDuration(nodeTime);
  if (nodeTime !== undefined && seconds === undefined)
    throw new InputError('--node-time takes a duration such as 90s, 5m or 1h');
  return seconds;
}

function poolsAfter({ lanes }: UpgradePlan, steps: readonly Step[]): UpgradedPool[] {
  const done = new Set(steps.filter(({ action }) => action === 'done').map(({ node }) => node));
  return lanes.flat().map(({ name, controlPlane, maxUnavailable, paused, nodes, procedure }) => ({
    name,
    controlPlane,
    strategy: upgradeStrategyOf(procedure),
    ...(procedure.manager && { manager: procedure.manager }),
    maxSurge: procedure.maxSurge,
    blockedDrain: describeTimeout(procedure),
    maxUnavailable,
    paused,
    nodes: nodes.map((node) => node.name),
    updated: nodes.filter((node) => done.has(node.name)).length,
  }));
}

/** One finding for each rule and object: a proved error, or else what a run showed, or else what was foreseen. */
function joinFindings(seen: readonly Finding[], foreseen: readonly Finding[]): Finding[] {
  const proved = foreseen.filter(
    ({ severity, certainty, rule }) =>
      certainty === 'always' &&
      (severity === 'error' ||
        (rule === drainBlocked.name && !seen.some((each) => each.rule === rule && each.severity === 'error'))),
  );
  const bestLast = [...foreseen, ...seen, ...proved];
  return inReportOrder([...new Map(bestLast.map((finding) => [findingKey(finding), finding])).values()]);
}

function candidatesOf(rule: Rule, violations: readonly Violation[]): Candidate[] {
  return [...gather(rule, violations).values()];
}

/** What is worked out once, from the first way in which the unplaced pods are scheduled. */
interface Survey {
  proof: Proof;
  /** Whether every pod was in place already, so that there is no other way. */
  asGiven: boolean;
  /** Whether a pod that was in place already can never be evicted. */
  isBlocked: boolean;
  mostAtOnce: MostAtOnce;
  duration: UpgradeDuration;
  findings: Candidate[];
}

/** Raises the certainty that the runs gave, where the proof covers more than they did. */
function certaintiesOf(
  world: World,
  { proof, asGiven, isBlocked }: Survey,
  ofRuns: Certainty,
): { certainty: Certainty; ofCompletion: Certainty } {
  const holds = proof.completes !== undefined && (asGiven || (proof.anyPlacement && convergence(world).length === 1));
  const certainty = holds && proof.keepsPlaced && ofRuns === 'unknown' ? 'always' : ofRuns;
  return { certainty, ofCompletion: holds || isBlocked ? 'always' : certainty };
}

/** Those of the upgrade's assumptions that could change whether it completes. */
function assumedForCompletion(
  { cluster }: World,
  assumptions: readonly Assumption[],
  { completes, assumptions: assumed = [] }: Simulation,
  foreseen: readonly Finding[],
): NotModelled[] {
  if (assumed.length === 0) return [];
  if (!completes)
    return foreseen.some(({ rule, severity }) => rule === drainBlocked.name && severity === 'error') ? [] : assumed;
  // A Pending replacement holds up a drain only through a PodDisruptionBudget.
  return asListed(
    cluster.templates.all.flatMap(({ workload, pdbs }) =>
      assumedFor(
        assumptions,
        workload,
        pdbs.length > 0 ? ['eviction', 'leaving', 'replacement', 'scheduling'] : ['eviction', 'leaving'],
      ),
    ),
  );
}

function clockOf(
  { documents, platform }: Prepared,
  { byOperator }: UpgradePlan,
  nodeSeconds: number | undefined,
  hops: number,
): Clock {
  const onMetal = ['BareMetal', 'None'].includes(platform.provider ?? '');
  return { nodeSeconds, payload: byOperator ? { history: pastUpdateSeconds(documents), hops, onMetal } : undefined };
}

function timingOf(plan: UpgradePlan, { cluster }: World, { nodeSeconds }: Clock): TimelineOptions {
  const lanes = new Map<unknown, unknown>();
  for (const lane of plan.lanes)
    for (const node of lane.flatMap(({ nodes }) => nodes)) lanes.set(node, lane).set(cluster.nodeGroups.of(node), lane);
  const isAhead = activePools(plan).some(
    ({ maxUnavailable, procedure }) =>
      procedure.onDemand || (procedure.maxSurge > 0 && (maxUnavailable === 0 || !procedure.surgeWidens)),
  );
  return {
    pace: nodeSeconds === undefined ? USUAL_PACE : { ...USUAL_PACE, reboot: nodeSeconds, newNode: nodeSeconds },
    laneOf: (node) => lanes.get(node) ?? lanes.get(cluster.nodeGroups.of(node)),
    isAhead: () => isAhead,
  };
}

function fastest(world: World, plan: UpgradePlan, most: MostAtOnce, clock: Clock): MostAtOnce {
  const pool = activePools(plan).find(({ controlPlane }) => !controlPlane);
  if (!pool || most.nodes === 0) return most;
  const { minSeconds, maxSeconds } = durationOf(world, withWidth(plan, most.nodes), clock);
  return { ...most, setting: settingOf(pool), duration: { minSeconds, maxSeconds } };
}

/** Plays the upgrade from each initial placement. */
function playUpgrade(
  prepared: Prepared,
  upgrade: Upgrade,
  { plan, clock }: { plan: UpgradePlan; clock: Clock },
  effort: Effort,
): [Simulation, Survey] {
  const { world } = prepared;
  const { cluster } = world;
  const placed = new Set([...cluster.pods()].filter(({ node }) => node));
  let survey: Survey | undefined;
  let single: SingleScenario | undefined;
  const isDetermined = (): boolean => {
    const layout = new AnyLayout(world);
    const proof = proveUpgrade(world, plan, layout);
    single = upgradeScenario(world, plan, layout, proof);
    survey ??= {
      proof,
      asGiven: [...cluster.pods()].every((pod) => placed.has(pod)),
      isBlocked: proof.blockers.some((pod) => placed.has(pod)),
      mostAtOnce: fastest(world, plan, mostAtOnce(world, plan, layout, effort), clock),
      duration: durationOf(world, plan, clock),
      findings: [
        ...candidatesOf(drainLoops, returnViolations(world, plan)),
        ...candidatesOf(
          drainBlocked,
          [...proof.blockers, ...proof.overridden].map((pod) => blockerViolation(plan, pod)),
        ),
      ],
    };
    return proof.completes !== undefined && proof.keepsPlaced;
  };
  const timing = timingOf(plan, world, clock);
  const scenario: Scenario = {
    phases: [upgrade],
    isDetermined,
    provesVerdictOnly: true,
    kind: 'Upgrade',
    single: () => single!,
    timing,
  };
  return [simulateScenario(prepared, scenario, effort), survey!];
}

function verdictOf({ completes, findings, requirements, coverage }: Simulation, certainty: Certainty): Verdict {
  if (!completes || findings.some(({ rule }) => rule === requirementViolated.name)) return 'no-go';
  const isOpen = requirements.some(({ verdict }) => verdict === 'undecided');
  return certainty === 'always' && coverage.complete && !isOpen ? 'go' : 'undecided';
}

/** Whether an upgrade finishes, how long it takes, and what goes down meanwhile. */
export function simulateUpgrade(input: Input, options: UpgradeOptions = {}): UpgradeSimulation {
  const nodeSeconds = checkedNodeTime(options);
  const hasMachines = input.documents.some(({ object }) => object.kind === 'KubeadmControlPlane');
  const prepared = prepare(input, { ...options, replacesNodes: hasMachines || Boolean(options.maxSurge) });
  const { world, platform, coverage } = prepared;
  requireNodes(world);
  const { plan, notModelled } = planUpgrade(prepared, options);
  const gated = gatesOf(prepared, plan, options);
  const upgrade = new Upgrade(world, plan);
  const clock = clockOf(prepared, plan, nodeSeconds, gated.hops);
  const [played, survey] = playUpgrade(prepared, upgrade, { plan, clock }, effortOf(options, stepsFor(world.cluster)));

  const stalls = stallsOf(plan);
  const arbiter = arbiterRisk(plan, platform.version, Boolean(options.pools?.length));
  const { quorumLostWith: down } = upgrade;
  const assumptions = prepared.assumptions();
  const gates = candidatesOf(
    upgradeBlocked,
    gated.gates.map((gate) => ({ ...gate, certainty: 'always' })),
  );
  const foreseen = [
    ...survey.findings,
    ...stalls
      .map((stall) => stallViolation(plan, stall))
      .flatMap(([rule, violation]) => candidatesOf(rule, [violation])),
    ...gates,
    ...candidatesOf(quorumLost, [...(down ? [quorumViolation(down)] : []), ...arbiter.violations]),
  ].map((candidate) => findingUnder(assumptions, candidate));
  const inDoubt = assumedForCompletion(world, assumptions, played, foreseen);
  const { certainty, ofCompletion } = certaintiesOf(world, survey, played.certainty);
  const stops = stalls.map((stall): Step => ({ action: 'stop', message: describeStall(plan, stall) }));
  const result = withWaivers(
    {
      ...played,
      certainty: capped(certainty, played.assumptions ?? []),
      steps: [...played.steps, ...stops],
      findings: joinFindings(played.findings, foreseen),
      notModelled: [...arbiter.notModelled, ...gated.notModelled, ...notModelled, ...played.notModelled],
    },
    prepared,
    options.waivers,
  );
  const isGated = result.findings.some(({ rule }) => rule === upgradeBlocked.name);
  result.completes &&= !isGated;
  const sure = stalls.length > 0 || isGated ? 'always' : capped(ofCompletion, inDoubt);
  const stopsAt = [
    ...played.steps.flatMap(({ action, node }) => (action === 'stop' && node) || []),
    ...stalls.flatMap(({ nodes }) => nodes.map(({ name }) => name)),
  ];
  return {
    ...result,
    upgrade: {
      verdict: verdictOf(result, sure),
      duration: survey.duration,
      certainty: sure,
      pools: poolsAfter(plan, played.steps),
      stopsAt: [...new Set(stopsAt)],
      mostAtOnce: {
        ...survey.mostAtOnce,
        proved: survey.mostAtOnce.proved && inDoubt.length === 0 && coverage.complete,
      },
    },
  };
}
