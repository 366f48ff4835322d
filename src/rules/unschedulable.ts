import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import { byId } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { count } from '../model/words.ts';
import { adviceFor, usesDefaultScheduler } from './shared/advice.ts';
import type { Rule } from './shared/rule.ts';

/** Whether no node would take the pod even if the cluster were empty. */
function fitsNowhere({ cluster, scheduler }: World, pod: Pod): boolean {
  const { barredBy } = scheduler.nodeSets.of(pod.template);
  const tooSmall = (node: number): boolean =>
    pod.template.requests.some(({ resource, amount }) => amount > cluster.resources[resource]!.allocatable[node]!);
  return scheduler.candidates(pod).every((node) => (cluster.state[node]! & barredBy) !== 0 || tooSmall(node));
}

export const unschedulable: Rule = {
  name: 'unschedulable',
  severity: 'error',
  summary: 'A pod has no node',
  needs: 'pods',
  *check({ world, cluster, workloads }) {
    const pending = groupBy([...cluster.pending].sort(byId), (pod) => pod.template.workload);
    for (const workload of workloads) {
      const rejected = world.controllers.rejected.get(workload);
      if (rejected) {
        const message = `The API server refuses its pods, so none is created: ${rejected}.`;
        yield {
          about: workload,
          message,
          remedy: 'Make the pod agree with what its namespace demands.',
          anyPlacement: true,
        };
      }
      const pods = pending.get(workload);
      if (!pods?.[0] || !usesDefaultScheduler(workload)) continue;
      const gates = pods[0].template.spec.schedulingGates?.map(({ name }) => name);
      if (gates?.length) {
        const message = `It waits for its scheduling gates (${gates.join(', ')}).`;
        yield {
          about: workload,
          severity: 'note',
          message,
          remedy: 'None, if a controller lifts them.',
          anyPlacement: true,
        };
        continue;
      }
      const unplaced = whyUnschedulable(world, pods[0]);
      const unborn = workload.spec?.stateful ? workload.replicas - workload.pods.size : 0;
      const share =
        workload.replicas > 1 ? `${pods.length} of ${count(workload.replicas, 'pod')}` : count(pods.length, 'pod');
      const behind = unborn > 0 ? `, and ${unborn} more wait behind it` : '';
      yield {
        about: workload,
        nodes: pods.flatMap(({ pinnedTo }) => pinnedTo ?? []),
        message: `${share} cannot be placed${behind}: ${unplaced.reason}.`,
        remedy: adviceFor(unplaced, workload),
        anyPlacement: fitsNowhere(world, pods[0]),
      };
    }
  },
};
