import type { Workload } from '../model/pod.ts';
import { explore } from '../simulate/explore.ts';
import { judgeRuns } from '../simulate/judge.ts';
import { Rollout, rollingStrategy, surelyRollsOut } from '../simulate/rollout.ts';
import type { Fact } from '../simulate/stage.ts';
import { adviceFor, usesDefaultScheduler } from './advice.ts';
import type { Rule, Sighting } from './rule.ts';
import { cannotReturn } from './would-not-return.ts';

type Stall = Extract<Fact, { kind: 'stalled' }>;

function remedyFor({ workload, waiting }: Stall): string {
  if (!waiting) return 'Mend the pods that are not Ready.';
  const inItsOwnWay = ['NodePorts', 'InterPodAffinity', 'NodeResourcesFit', 'VolumeRestrictions', 'NodeName'].includes(
    waiting.plugin,
  );
  if (workload.controller !== 'StatefulSet' && inItsOwnWay) {
    return 'Set maxUnavailable: 1 and maxSurge: 0, so that an old pod makes way first, or add a node.';
  }
  if (waiting.plugin !== 'PodTopologySpread') return adviceFor(waiting);
  return `Add pod-template-hash to the constraint's matchLabelKeys, so that old pods are not counted. ${adviceFor(waiting)}`;
}

export function stalledSighting(stall: Stall, subject = 'Its rollout'): Sighting {
  return { about: stall.workload, message: `${subject} ${stall.reason}.`, remedy: remedyFor(stall) };
}

function hasPendingPods({ pods }: Workload): boolean {
  for (const pod of pods) if (!pod.node) return true;
  return false;
}

export const rolloutStalls: Rule = {
  name: 'rollout-stalls',
  severity: 'error',
  summary: 'An update never ends',
  needs: 'pods',
  *check({ world, workloads, settled, scenarios, effort }) {
    for (const fact of settled.facts) {
      if (fact.kind === 'stalled') yield stalledSighting(fact, 'Rolling out this change');
    }
    for (const [at, workload] of workloads.entries()) {
      scenarios.progress('Rolling out workloads', at, workloads.length);
      // What cannot be placed in the first place is `unschedulable`.
      if (!rollingStrategy(workload) || hasPendingPods(workload) || world.controllers.rejected.has(workload)) continue;
      if (!usesDefaultScheduler(workload) || surelyRollsOut(world, workload)) continue;
      if (cannotReturn(world, workload)) continue;
      for (const {
        facts: [fact],
        certainty,
        events,
      } of judgeRuns(explore(world, [new Rollout(world, workload)], effort))) {
        if (fact?.kind !== 'stalled') continue;
        // The next rollout is how broken pods get mended, so that alone is no alarm.
        const severity = !fact.waiting && [...workload.pods].some(({ sick }) => sick) ? 'note' : 'error';
        yield { ...stalledSighting(fact, 'Its next rollout'), severity, certainty, events };
      }
    }
  },
};
