import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import { activePods, staysOnNode } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { canEnterCordoned } from '../scenario/drain.ts';
import { schedulingOptions } from '../scenario/scheduling.ts';
import { loopRemedy } from './shared/advice.ts';
import type { Rule } from './shared/rule.ts';

/** Where an evicted pod's replacement may go while its node is cordoned, with nothing else moved. */
function wayBack(world: World, pod: Pod): 'none' | 'possible' | 'only' {
  const node = pod.node!;
  return world.trial(() => {
    const since = world.cluster.nextPodId;
    world.cluster.setState(node, NodeState.Cordoned, true);
    world.controllers.delete(pod);
    const replacement = [...pod.template.workload.pods].find(({ id }) => id >= since);
    const options = replacement && schedulingOptions(world, replacement, 'feasible');
    if (!options) return 'none';
    const nodes = Array.from(
      { length: options.count },
      (_, choice) => options.subject?.(choice) ?? world.cluster.node(replacement.nodeName),
    );
    return !nodes.includes(node) ? 'none' : nodes.length === 1 ? 'only' : 'possible';
  });
}

const CONSEQUENCE = "kubectl's drain still ends, with the pod left there; an upgrade's drain tries again";

export const drainLoops: Rule = {
  name: 'drain-loops',
  severity: 'error',
  summary: "An evicted pod's replacement can land on the cordoned node",
  needs: 'pods',
  *check({ world, workloads, scenarios }) {
    if (world.hooks.neverDrains) return;
    const returns = groupBy(scenarios.drains('returned'), ({ problems }) => problems[0]!.workload);
    for (const workload of workloads) {
      if (staysOnNode(workload) || workload.controller.bare) continue;
      const byName = workload.spec?.template.spec?.nodeName !== undefined;
      const remedy = loopRemedy(workload);
      const suspects = activePods(workload).filter(
        (pod) => pod.node?.ready && (byName || canEnterCordoned(world, pod)),
      );
      for (const [node, [pod]] of groupBy(suspects, (each) => each.node!)) {
        const seen = returns.get(workload)?.find((each) => each.node === node);
        const way = wayBack(world, pod!);
        if (way === 'none' && !seen) continue;
        const must = way === 'only';
        const favoured = seen?.certainty === 'always' ? 'the emptied node scores best' : 'the scheduler may choose it';
        const how = must ? 'it has nowhere else to go' : favoured;
        yield {
          about: workload,
          nodes: [node.name],
          severity: must ? 'error' : 'warning',
          certainty: must ? 'always' : (seen?.certainty ?? 'unknown'),
          message: `Evicted from ${node.name}, its replacement can land there again, and ${how}. ${CONSEQUENCE}${must ? ', for ever' : ''}.`,
          remedy,
          anyPlacement: byName,
          events: seen?.events,
        };
      }
    }
  },
};
