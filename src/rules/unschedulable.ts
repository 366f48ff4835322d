import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import { byId, type Pod, type Workload } from '../model/pod.ts';
import { count } from '../model/words.ts';
import { fitsNowhere } from '../verify/bounds/exposure.ts';
import { adviceFor, SATISFY_ADMISSION, usesDefaultScheduler } from './shared/advice.ts';
import { pendingPremises } from './shared/premises.ts';
import { overdrawnViolations, uncreatedViolation } from './shared/quota-violations.ts';
import type { Rule, Violation } from './shared/rule.ts';
import { earlyBindingViolation, unattachedViolation } from './shared/volume-violations.ts';

function pendingViolation(world: World, workload: Workload, pods: readonly Pod[]): Violation {
  const first = pods[0]!;
  const gates = first.template.spec.schedulingGates?.map(({ name }) => name);
  if (gates?.length) {
    return {
      about: workload,
      certainty: 'always',
      severity: 'note',
      message: `It waits for its scheduling gates (${gates.join(', ')}).`,
      remedy: 'No change is needed if a controller removes its schedulingGates.',
      anyPlacement: true,
    };
  }
  const unplaced = whyUnschedulable(world, first);
  const uncreated = workload.spec?.stateful ? workload.replicas - workload.pods.size : 0;
  const share =
    workload.replicas > 1 ? `${pods.length} of ${count(workload.replicas, 'pod')}` : count(pods.length, 'pod');
  const behind = uncreated > 0 ? `, so ${uncreated} more ${uncreated === 1 ? 'is' : 'are'} not created` : '';
  return {
    about: workload,
    certainty: 'always',
    nodes: pods.flatMap(({ pinnedTo }) => pinnedTo ?? []),
    message: `${share} cannot be scheduled${behind}: ${unplaced.reason}.`,
    remedy: adviceFor(unplaced, workload),
    // Moving other pods makes no room for one that is larger than every node.
    restsOn: pendingPremises(unplaced).filter((premise) => premise !== 'placement' || !fitsNowhere(world, first)),
    anyPlacement: fitsNowhere(world, first),
  };
}

export const unschedulable: Rule = {
  name: 'unschedulable',
  severity: 'error',
  summary: 'A pod cannot be scheduled on any node',
  needs: 'pods',
  *check({ world, cluster, workloads }) {
    const pending = groupBy([...cluster.pending].sort(byId), (pod) => pod.template.workload);
    yield* overdrawnViolations(world);
    for (const workload of workloads) {
      const rejected = world.controllers.rejected.get(workload);
      if (rejected) {
        const message = `The API server refuses its pods, so none is created: ${rejected}.`;
        yield {
          about: workload,
          certainty: 'always',
          message,
          remedy: world.controllers.refusalOf(workload)!.remedy ?? SATISFY_ADMISSION,
          anyPlacement: true,
        };
      }
      yield* [unattachedViolation(world, workload, false) ?? [], earlyBindingViolation(world, workload) ?? []].flat();
      const uncreated = uncreatedViolation(world, workload);
      if (uncreated) yield uncreated;
      const pods = pending.get(workload);
      if (pods && usesDefaultScheduler(workload)) yield pendingViolation(world, workload, pods);
    }
  },
};
