import { ATTACH_DETACH } from '../control-plane/controllers/attach-detach.ts';
import type { Rejected } from '../control-plane/hooks.ts';
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { staysOnNode, type Workload } from '../model/pod.ts';
import { scaled } from '../model/quantity.ts';
import type { Problem } from '../scenario/outcome.ts';
import { daemonUpdate } from '../scenario/rollout/daemon-set.ts';
import { notAnswering, rollingStrategy } from '../scenario/rollout/rollout.ts';
import { createsFirst, surelyRollsOut } from '../verify/bounds/rollout.ts';
import {
  adviceFor,
  finalizerRemedy,
  mayUseNewNode,
  RECOVER_NODE,
  SATISFY_ADMISSION,
  usesDefaultScheduler,
} from './shared/advice.ts';
import { pendingPremises, verifiedViolation } from './shared/premises.ts';
import type { Described, Rule, RuleContext, Violation } from './shared/rule.ts';
import { RECREATE_FOR_VOLUME, unattachedViolation } from './shared/volume-violations.ts';
import { cannotReturn } from './would-not-return.ts';

type Stall = Extract<Problem, { kind: 'stalled' }>;

function surges(workload: Workload): boolean {
  const { type, maxSurge } = rollingStrategy(workload)!;
  if (workload.spec?.operated && !workload.spec.paths.rolling) return false;
  return !workload.controller.stableIdentity && type !== 'Recreate' && scaled(maxSurge, 100, 'up') > 0;
}

function refusalRemedy(workload: Workload, { remedy = SATISFY_ADMISSION, forRoom }: Rejected): string {
  if (!forRoom || !createsFirst(workload) || !surges(workload)) return remedy;
  return `${remedy} Or set maxUnavailable: 1 and maxSurge: 0 in its rollingUpdate strategy, so that an old pod is removed first.`;
}

const BLOCKED_BY_OLD_PODS = ['NodePorts', 'InterPodAffinity', 'NodeResourcesFit', 'VolumeRestrictions', 'NodeName'];

function roomRemedy(workload: Workload, waiting: UnschedulableReason): string | undefined {
  if (rollingStrategy(workload)!.keepsOld)
    return `Its strategy needs room for twice its pods. Choose one that replaces them a few at a time, or make that room. ${adviceFor(waiting)}`;
  if (waiting.tooLarge || !surges(workload)) return undefined;
  const inPlace =
    'maxUnavailable: 1 and maxSurge: 0 in its rollingUpdate strategy, so that an old pod is removed first';
  if (waiting.growth?.remedy) return `${waiting.growth.remedy} Or set ${inPlace}.`;
  return `Set ${inPlace}${mayUseNewNode(waiting) ? ', or add a node' : ''}.`;
}

function waitingRemedy(workload: Workload, waiting: UnschedulableReason): string {
  const isSingle = workload.controller.rollout === 'replica-sets' && workload.replicas === 1;
  if (waiting.plugin === ATTACH_DETACH && isSingle && rollingStrategy(workload)!.type !== 'Recreate')
    return RECREATE_FOR_VOLUME;
  if (waiting.plugin === 'PodTopologySpread')
    return `Add pod-template-hash to the constraint's matchLabelKeys, so that old pods are not counted. ${adviceFor(waiting)}`;
  return (
    (BLOCKED_BY_OLD_PODS.includes(waiting.plugin) ? roomRemedy(workload, waiting) : undefined) ?? adviceFor(waiting)
  );
}

function remedyFor({ workload, waiting, down }: Stall): string {
  if (rollingStrategy(workload)?.paused) return 'Set spec.paused: false, or run kubectl rollout resume.';
  if (waiting) return waitingRemedy(workload, waiting);
  const held = [...workload.pods].find((pod) => pod.held);
  if (held) return finalizerRemedy(held);
  return down.length > 0 ? RECOVER_NODE : 'Fix the pods that are not Ready.';
}

export function stalledViolation(stall: Stall, subject = 'Its rollout'): Described {
  return {
    about: stall.workload,
    message: `${subject} ${stall.reason}.`,
    remedy: stall.refusal && !stall.waiting ? refusalRemedy(stall.workload, stall.refusal) : remedyFor(stall),
    restsOn: stall.waiting && pendingPremises(stall.waiting),
  };
}

function hasPendingPods({ pods }: Workload): boolean {
  for (const pod of pods) if (!pod.node) return true;
  return false;
}

/** A node that is down blocks every DaemonSet, so the node needs fixing and the DaemonSet gets only a note. */
function blockedByDownNodes(world: World, workload: Workload): Violation | undefined {
  if (!workload.controller.perNode) return undefined;
  const { heldUp, down } = daemonUpdate(world, workload, rollingStrategy(workload)!);
  if (!heldUp) return undefined;
  return {
    about: workload,
    certainty: 'always',
    nodes: down.map(({ name }) => name),
    severity: 'note',
    message: `Its next rollout never ends while ${notAnswering(down)}, as the pod there cannot be replaced.`,
    remedy: RECOVER_NODE,
  };
}

function mayStall(world: World, workload: Workload): boolean {
  // `unschedulable` reports a workload whose pods cannot be scheduled even before a rollout.
  if (!rollingStrategy(workload) || hasPendingPods(workload) || world.controllers.rejected.has(workload)) return false;
  if (world.quotas.waiting.has(workload)) return false;
  return usesDefaultScheduler(workload) && !surelyRollsOut(world, workload);
}

function* nextRolloutViolations({ world, scenarios }: RuleContext, workload: Workload): Generator<Violation> {
  const blocked = blockedByDownNodes(world, workload);
  if (blocked) return yield blocked;
  // `would-not-return` reports the others.
  if (!staysOnNode(workload) && cannotReturn(world, workload)) return;
  for (const verified of scenarios.stalls(workload)) {
    const problem = verified.problems[0]!;
    // The next rollout is how pods that are never Ready get fixed, so they alone are only a note.
    const severity = !problem.waiting && [...workload.pods].some(({ neverReady }) => neverReady) ? 'note' : 'error';
    // A pause is on purpose, but easily forgotten.
    const paused = rollingStrategy(workload)!.paused;
    yield {
      ...verifiedViolation(verified, (each) => stalledViolation(each, 'Its next rollout')),
      severity: paused ? 'warning' : severity,
    };
  }
}

export const rolloutStalls: Rule = {
  name: 'rollout-stalls',
  severity: 'error',
  summary: 'A rollout never ends',
  needs: 'pods',
  *check(context) {
    const { world, workloads, settled, scenarios } = context;
    for (const problem of settled.problems) {
      if (problem.kind === 'stalled')
        yield { ...stalledViolation(problem, 'Rolling out this change'), certainty: 'always' };
    }
    for (const [at, workload] of workloads.entries()) {
      scenarios.progress('Rolling out workloads', at, workloads.length);
      const stopped = unattachedViolation(world, workload, true);
      if (stopped) yield stopped;
      else if (!unattachedViolation(world, workload, false) && mayStall(world, workload))
        yield* nextRolloutViolations(context, workload);
    }
  },
};
