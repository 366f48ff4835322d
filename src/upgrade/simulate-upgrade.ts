import { capped, findingUnder } from '../check/assumed.ts';
import { type Candidate, type Finding, findingKey, gather, inReportOrder } from '../check/findings.ts';
import { simulateScenario, type Simulation } from '../check/simulation.ts';
import type { Step } from '../control-plane/events.ts';
import type { World } from '../control-plane/world.ts';
import type { Cluster } from '../model/cluster.ts';
import { sum } from '../model/collections.ts';
import type { Input, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { IntOrPercent } from '../model/objects.ts';
import { stallsOf, type UpgradePlan } from '../platforms/upgrade-plan.ts';
import { asListed, assumedFor, type Assumption } from '../prepare/assumptions.ts';
import { effortOf, type Options, prepare, requireNodes } from '../prepare/prepare.ts';
import { drainBlocked } from '../rules/drain-blocked.ts';
import { drainLoops } from '../rules/drain-loops.ts';
import { quorumLost } from '../rules/quorum-lost.ts';
import { rolloutStalls } from '../rules/rollout-stalls.ts';
import type { Rule, Violation } from '../rules/shared/rule.ts';
import { convergence } from '../scenario/converge.ts';
import { AnyLayout } from '../verify/bounds/any-layout.ts';
import type { Certainty } from '../verify/explore.ts';
import { STEPS } from '../verify/limits.ts';
import {
  arbiterRisk,
  blockerViolation,
  describeStall,
  quorumViolation,
  returnViolations,
  stallViolation,
} from './findings.ts';
import { mostAtOnce, type MostAtOnce } from './most-at-once.ts';
import { planUpgrade } from './pools.ts';
import { type Proof, proveUpgrade } from './proof.ts';
import { Upgrade } from './upgrade.ts';

export interface UpgradeOptions extends Options {
  /** How many nodes go at once in each pool outside the control plane: a number, or a percentage such as `25%`. */
  maxUnavailable?: IntOrPercent;
}

export interface UpgradedPool {
  name: string;
  controlPlane: boolean;
  maxUnavailable: number;
  paused: boolean;
  /** In the pool's order. */
  nodes: string[];
  /** How many of them the run that is shown updates. */
  updated: number;
}

export interface UpgradeSimulation extends Simulation {
  upgrade: {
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

function checkWidth(width: IntOrPercent | undefined): void {
  const valid = typeof width === 'string' ? /^([1-9]\d?|100)%$/.test(width) : Number.isInteger(width) && width! >= 1;
  if (width !== undefined && !valid)
    throw new InputError('--max-unavailable takes a whole number of at least 1, or a percentage from 1% to 100%');
}

function poolsAfter({ lanes }: UpgradePlan, steps: readonly Step[]): UpgradedPool[] {
  const done = new Set(steps.filter(({ action }) => action === 'done').map(({ node }) => node));
  return lanes.flat().map(({ name, controlPlane, maxUnavailable, paused, nodes }) => ({
    name,
    controlPlane,
    maxUnavailable,
    paused,
    nodes: nodes.map((node) => node.name),
    updated: nodes.filter((node) => done.has(node.name)).length,
  }));
}

/** One finding for each rule and object: a proved error, or else what a run showed, or else what was foreseen. */
function joinFindings(seen: readonly Finding[], foreseen: readonly Finding[]): Finding[] {
  const proved = foreseen.filter(({ severity, certainty }) => severity === 'error' && certainty === 'always');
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

/** Drains every node and returns it, pool by pool. */
export function simulateUpgrade(input: Input, options: UpgradeOptions = {}): UpgradeSimulation {
  checkWidth(options.maxUnavailable);
  const prepared = prepare(input, options);
  const { world, platform } = prepared;
  const { cluster } = world;
  requireNodes(world);
  const { plan, notModelled } = planUpgrade(prepared, options.maxUnavailable);
  const upgrade = new Upgrade(world, plan);

  const effort = effortOf(options, stepsFor(cluster));
  const placed = new Set([...cluster.pods()].filter(({ node }) => node));

  let survey: Survey | undefined;

  const isDetermined = (): boolean => {
    const layout = new AnyLayout(world);
    const proof = proveUpgrade(world, plan, layout);
    survey ??= {
      proof,
      asGiven: [...cluster.pods()].every((pod) => placed.has(pod)),
      isBlocked: proof.blockers.some((pod) => placed.has(pod)),
      mostAtOnce: mostAtOnce(world, plan, layout, effort),
      findings: [
        ...candidatesOf(drainLoops, returnViolations(world, plan)),
        ...candidatesOf(drainBlocked, proof.blockers.map(blockerViolation)),
      ],
    };
    return proof.completes !== undefined && proof.keepsPlaced;
  };

  const result = simulateScenario(prepared, { phases: [upgrade], isDetermined, provesVerdictOnly: true }, effort);

  const { findings } = survey!;
  const stalls = stallsOf(plan);
  const arbiter = arbiterRisk(plan, platform.version);
  const { quorumLostWith: down } = upgrade;
  const assumptions = prepared.assumptions();
  const foreseen = [
    ...findings,
    ...candidatesOf(
      rolloutStalls,
      stalls.map((stall) => stallViolation(plan, stall)),
    ),
    ...candidatesOf(quorumLost, [...(down ? [quorumViolation(down)] : []), ...arbiter.violations]),
  ].map((candidate) => findingUnder(assumptions, candidate));
  const inDoubt = assumedForCompletion(world, assumptions, result, foreseen);
  const { certainty, ofCompletion } = certaintiesOf(world, survey!, result.certainty);
  const stops = stalls.map((stall): Step => ({ action: 'stop', message: describeStall(plan, stall) }));
  const stopsAt = [
    ...result.steps.flatMap(({ action, node }) => (action === 'stop' && node) || []),
    ...stalls.flatMap(({ nodes }) => nodes.map(({ name }) => name)),
  ];
  return {
    ...result,
    certainty: capped(certainty, result.assumptions ?? []),
    steps: [...result.steps, ...stops],
    findings: joinFindings(result.findings, foreseen),
    notModelled: [...arbiter.notModelled, ...notModelled, ...result.notModelled],
    upgrade: {
      certainty: stalls.length > 0 ? 'always' : capped(ofCompletion, inDoubt),
      pools: poolsAfter(plan, result.steps),
      stopsAt: [...new Set(stopsAt)],
      mostAtOnce: { ...survey!.mostAtOnce, proved: survey!.mostAtOnce.proved && inDoubt.length === 0 },
    },
  };
}
