import { evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import { CLUSTER_REF, type NotModelled } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { describeTimeout } from '../platforms/node-groups/procedures.ts';
import { activePools, type Stall, type UpgradePlan } from '../platforms/upgrade-plan.ts';
import { blockedViolation } from '../rules/drain-blocked.ts';
import { rolloutStalls } from '../rules/rollout-stalls.ts';
import { loopRemedy } from '../rules/shared/advice.ts';
import { returnPremises } from '../rules/shared/premises.ts';
import { forcedViolation } from '../rules/shared/problems.ts';
import type { Rule, Violation } from '../rules/shared/rule.ts';
import { upgradeBlocked } from '../rules/upgrade-blocked.ts';
import { drainable } from '../scenario/drain.ts';
import { COUPLED_SINCE, isUncoupled } from './pools.ts';
import { mayReturn } from './retrying-drain.ts';

/** The pods that a cordon does not keep out. They slow a drain down even where they do not stop it. */
export function returnViolations(world: World, plan: UpgradePlan): Violation[] {
  const retrying = activePools(plan).filter(({ procedure }) => !procedure.forces);
  const nodes = world.hooks.neverDrains ? [] : retrying.flatMap((pool) => pool.nodes);
  return nodes
    .flatMap(drainable)
    .filter((pod) => mayReturn(world, pod))
    .map((pod) => ({
      about: pod.template.workload,
      certainty: 'always',
      nodes: [pod.node!.name],
      severity: 'warning',
      message:
        'Its replacement can be scheduled to the node that is being drained, and the drain then has to try again.',
      remedy: loopRemedy(pod.template.workload),
      restsOn: returnPremises(pod.template.workload),
    }));
}

/** For a pod that would stop the upgrade, even if another stops it sooner. */
export function blockerViolation(plan: UpgradePlan, pod: Pod): Violation {
  const { workload } = pod.template;
  const { procedure } = activePools(plan).find(({ nodes }) => nodes.includes(pod.node!))!;
  const problem = {
    kind: 'blocked',
    workload,
    pod,
    node: pod.node!,
    refusal: evictionRefusal(pod)!,
    waiting: undefined,
  } as const;
  const described = procedure.forces
    ? forcedViolation({ ...problem, forced: describeTimeout(procedure) })
    : blockedViolation(problem);
  return { ...described, certainty: 'always' };
}

export function describeStall({ unavailable }: UpgradePlan, { pool, nodes, starved }: Stall): string {
  if (nodes.length === 0) return `the ${pool.name} pool is paused, and an upgrade needs its control plane updated`;
  const why = listOf(nodes.map((node) => `${node.name} ${unavailable.get(node)!.reason}`));
  if (!starved) return `the ${pool.name} pool never finishes, as ${why}`;
  const holds = nodes.every((node) => pool.nodes.includes(node))
    ? `that uses up its maxUnavailable of ${pool.maxUnavailable}`
    : 'the masters and the arbiter wait for each other';
  return `the ${pool.name} pool takes out no node: ${why}, and ${holds}`;
}

/** A pool that cannot start, or has a broken node, is a stalled rollout. One that only skips a healthy node blocks the upgrade. */
export function stallViolation(plan: UpgradePlan, stall: Stall): [Rule, Violation] {
  const { pool, nodes, starved } = stall;
  const remedies = nodes.map((node) => plan.unavailable.get(node)!.remedy);
  const areHealthy = nodes.length > 0 && remedies.every(Boolean);
  const repair = `Repair or delete ${nodes.length > 1 ? 'those nodes' : 'that node'} before the upgrade.`;
  const violation: Violation = {
    about: pool.about,
    certainty: 'always',
    nodes: nodes.map(({ name }) => name),
    message: `The upgrade never ends: ${describeStall(plan, stall)}.`,
    remedy:
      nodes.length === 0
        ? 'Set paused: false on the pool.'
        : areHealthy
          ? unique(remedies).slice(0, 5).join(' ')
          : repair,
  };
  return [areHealthy && !starved ? upgradeBlocked : rolloutStalls, violation];
}

export function quorumViolation(down: readonly Node[]): Violation {
  const nodes = down.map(({ name }) => name);
  return {
    about: { ref: CLUSTER_REF, source: down[0]!.document.source },
    nodes,
    certainty: 'unknown',
    message: `The upgrade loses etcd's quorum, with ${count(nodes.length, 'member')} down: ${listOf(nodes)}. The API stops until a majority is back.`,
    remedy: 'Upgrade the control plane one node at a time, with at least three members and all of them healthy.',
  };
}

const TOGETHER = "updates the master and arbiter pools side by side, and so can lose etcd's quorum";
const PAUSE = 'Set spec.paused: true on the arbiter pool until the masters are updated.';

/** What the release risks for an arbiter: a finding where it is known to be older, and a caveat where it is not known. */
export function arbiterRisk(
  plan: UpgradePlan,
  version: string | undefined,
  staged: boolean,
): { violations: Violation[]; notModelled: NotModelled[] } {
  const pools = activePools(plan).filter(({ controlPlane }) => controlPlane);
  const arbiter = pools.length > 1 && pools.find(({ name }) => name === 'arbiter');
  if (!arbiter) return { violations: [], notModelled: [] };
  const isStaged = plan.lanes.some((lane) => pools.every((pool) => lane.includes(pool)));
  const violation: Violation = {
    about: arbiter.about,
    nodes: pools.flatMap(({ nodes }) => nodes.map(({ name }) => name)),
    severity: 'warning',
    certainty: 'unknown',
    message: `OpenShift ${version}, unless it has the fix for OCPBUGS-64681, ${TOGETHER}.`,
    remedy: PAUSE,
  };
  const reason = `the arbiter is taken to wait for the masters, but an older release (before ${COUPLED_SINCE}) ${TOGETHER}; --openshift-version says which yours is`;
  return {
    violations: isUncoupled(version) && !isStaged ? [violation] : [],
    notModelled: version === undefined && !staged ? [{ object: arbiter.about.ref, reason }] : [],
  };
}
