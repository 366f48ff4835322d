import type { World } from '../control-plane/world.ts';
import { groupBy } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import { activePods, type Pod, staysOnNode, type Workload } from '../model/pod.ts';
import { canEnterCordoned } from '../scenario/drain.ts';
import { schedulingOptions } from '../scenario/scheduling.ts';
import type { Verified } from '../verify/problems.ts';
import { loopRemedy } from './shared/advice.ts';
import { returnPremises } from './shared/premises.ts';
import type { Rule, Violation } from './shared/rule.ts';

/** Whether an evicted pod's replacement can, or must, be scheduled on the same cordoned node, if nothing else moves. */
function returnToNode(world: World, pod: Pod): 'none' | 'possible' | 'only' {
  const node = pod.node!;
  return world.trial(() => {
    const since = world.cluster.nextPodId;
    world.cluster.setState(node, NodeState.Cordoned, true);
    world.controllers.delete(pod);
    const replacement = [...pod.template.workload.pods].find(({ id }) => id >= since);
    const options = replacement && schedulingOptions(world, replacement, 'feasible');
    if (!options) return 'none';
    for (let choice = 0; choice < options.count; choice++) {
      if ((options.subject?.(choice) ?? world.cluster.node(replacement.nodeName)) === node)
        return options.count === 1 ? 'only' : 'possible';
    }
    return 'none';
  });
}

const CONSEQUENCE = "kubectl drain still ends, with the pod left there, but an upgrade's drain evicts it again";

function hasNodeName({ spec }: Workload): boolean {
  return spec?.template.spec?.nodeName !== undefined;
}

/** `drain` is the simulated drain in which the replacement returned to the node, if there is one. */
function loopViolation(world: World, pod: Pod, drain: Verified | undefined): Violation | undefined {
  const returns = returnToNode(world, pod);
  if (returns === 'none' && !drain) return undefined;
  const { workload } = pod.template;
  const { name } = pod.node!;
  const shared = {
    about: workload,
    nodes: [name],
    remedy: loopRemedy(workload),
    restsOn: returnPremises(workload, false),
    anyPlacement: hasNodeName(workload),
    events: drain?.events,
  };
  const opening = `When its pod is evicted from ${name}, the replacement can be scheduled there again`;
  if (returns === 'only') {
    const message = `${opening}, and it has nowhere else to go. ${CONSEQUENCE}, for ever.`;
    return { ...shared, severity: 'error', certainty: 'always', message, restsOn: returnPremises(workload, true) };
  }
  const certainty = drain?.certainty ?? 'unknown';
  const how = certainty === 'always' ? 'the emptied node scores best' : 'the scheduler may choose it';
  return { ...shared, severity: 'warning', certainty, message: `${opening}, and ${how}. ${CONSEQUENCE}.` };
}

export const drainLoops: Rule = {
  name: 'drain-loops',
  severity: 'error',
  summary: "An evicted pod's replacement can be scheduled on the cordoned node",
  needs: 'pods',
  *check({ world, workloads, scenarios }) {
    if (world.hooks.neverDrains) return;
    const drains = groupBy(scenarios.drains('returned'), ({ problems }) => problems[0]!.workload);
    for (const workload of workloads) {
      if (staysOnNode(workload) || workload.controller.bare) continue;
      const ignoringCordon = activePods(workload).filter(
        (pod) => pod.node?.ready && (hasNodeName(workload) || canEnterCordoned(world, pod)),
      );
      for (const [node, [pod]] of groupBy(ignoringCordon, (each) => each.node!)) {
        const drain = drains.get(workload)?.find((each) => each.node === node);
        const violation = loopViolation(world, pod!, drain);
        if (violation) yield violation;
      }
    }
  },
};
