import type { World } from '../control-plane/world.ts';
import type { Workload } from '../model/pod.ts';
import { scaled } from '../model/quantity.ts';
import type { Problem } from '../scenario/phase.ts';
import { daemonUpdate } from '../scenario/rollout/daemon-set.ts';
import { notAnswering, rollingStrategy, Rollout, surelyRollsOut } from '../scenario/rollout/rollout.ts';
import { explore } from '../verify/explore.ts';
import { problemsOf } from '../verify/verify.ts';
import { adviceFor, usesDefaultScheduler } from './shared/advice.ts';
import type { Rule, Violation } from './shared/rule.ts';
import { cannotReturn } from './would-not-return.ts';

type Stall = Extract<Problem, { kind: 'stalled' }>;

const REVIVE = 'Bring the node back, or delete it.';

function surges(workload: Workload): boolean {
  const { type, maxSurge } = rollingStrategy(workload)!;
  return !workload.controller.stableIdentity && type !== 'Recreate' && scaled(maxSurge, 100, 'up') > 0;
}

function remedyFor({ workload, waiting, down }: Stall): string {
  if (!waiting) return down.length > 0 ? REVIVE : 'Mend the pods that are not Ready.';
  const inItsOwnWay = ['NodePorts', 'InterPodAffinity', 'NodeResourcesFit', 'VolumeRestrictions', 'NodeName'].includes(
    waiting.plugin,
  );
  if (inItsOwnWay && surges(workload)) {
    return 'Set maxUnavailable: 1 and maxSurge: 0, so that an old pod makes way first, or add a node.';
  }
  if (waiting.plugin !== 'PodTopologySpread') return adviceFor(waiting);
  return `Add pod-template-hash to the constraint's matchLabelKeys, so that old pods are not counted. ${adviceFor(waiting)}`;
}

export function stalledViolation(stall: Stall, subject = 'Its rollout'): Violation {
  return { about: stall.workload, message: `${subject} ${stall.reason}.`, remedy: remedyFor(stall) };
}

function hasPendingPods({ pods }: Workload): boolean {
  for (const pod of pods) if (!pod.node) return true;
  return false;
}

/** One dead node holds up every DaemonSet alike, and it is the node that needs mending. */
function heldUpByNodes(world: World, workload: Workload): Violation | undefined {
  if (!workload.controller.perNode) return undefined;
  const { heldUp, down } = daemonUpdate(world, workload, rollingStrategy(workload)!);
  if (!heldUp) return undefined;
  return {
    about: workload,
    nodes: down.map(({ name }) => name),
    severity: 'note',
    message: `Its next rollout never ends while ${notAnswering(down)}, as the pod there cannot be replaced.`,
    remedy: REVIVE,
  };
}

export const rolloutStalls: Rule = {
  name: 'rollout-stalls',
  severity: 'error',
  summary: 'An update never ends',
  needs: 'pods',
  *check({ world, workloads, settled, scenarios, effort }) {
    for (const problem of settled.problems) {
      if (problem.kind === 'stalled') yield stalledViolation(problem, 'Rolling out this change');
    }
    for (const [at, workload] of workloads.entries()) {
      scenarios.progress('Rolling out workloads', at, workloads.length);
      // What cannot be placed in the first place is `unschedulable`.
      if (!rollingStrategy(workload) || hasPendingPods(workload) || world.controllers.rejected.has(workload)) continue;
      if (!usesDefaultScheduler(workload) || surelyRollsOut(world, workload)) continue;
      const heldUp = heldUpByNodes(world, workload);
      if (heldUp) yield heldUp;
      if (heldUp || cannotReturn(world, workload)) continue;
      for (const {
        problems: [problem],
        certainty,
        events,
      } of problemsOf(explore(world, [new Rollout(world, workload)], effort))) {
        if (problem?.kind !== 'stalled') continue;
        // The next rollout is how broken pods get mended, so that alone is no alarm.
        const severity = !problem.waiting && [...workload.pods].some(({ neverReady }) => neverReady) ? 'note' : 'error';
        yield { ...stalledViolation(problem, 'Its next rollout'), severity, certainty, events };
      }
    }
  },
};
