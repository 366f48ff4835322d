import { getsNewNode } from '../control-plane/autoscaler/obstacle.ts';
import type { Rejected } from '../control-plane/hooks.ts';
import { type UnschedulableReason, whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { type Node, NodeState } from '../model/node.ts';
import { activePods, type Pod, staysOnNode, type Workload } from '../model/pod.ts';
import { barringTaints, formatTaint } from '../model/taints.ts';
import { listOf } from '../model/words.ts';
import { adviceFor, SATISFY_ADMISSION, usesDefaultScheduler } from './shared/advice.ts';
import { replacementPremises } from './shared/premises.ts';
import { refusalOnceGone } from './shared/quota-violations.ts';
import type { Rule, Violation } from './shared/rule.ts';

/** Whether its own node would still admit the pod, as far as labels and permanent taints go. */
function nodeStillMatches({ scheduler }: World, successor: Pod, node: Node): boolean {
  const { selected, tolerated } = scheduler.nodeSets.of(successor.template);
  return selected[node.index] === 1 && (tolerated[node.index] === 1 || !node.ready);
}

/** Why the pod would stay Pending if it were deleted now. Cordons are temporary, so they are removed first. */
function afterDeletion(world: World, pod: Pod, successor: Pod): UnschedulableReason | undefined {
  const { cluster, scheduler } = world;
  return world.trial(() => {
    for (const node of Array.from(cluster.altered)) cluster.setState(node, NodeState.Cordoned, false);
    cluster.remove(pod);
    const placed = scheduler.feasible(successor).length > 0 || scheduler.preemptionCandidates(successor) !== undefined;
    return placed || getsNewNode(world, successor) ? undefined : whyUnschedulable(world, successor);
  });
}

function violationOf(world: World, pod: Pod): Violation | undefined {
  const { node, template } = pod;
  const successor = node && pod.source && !pod.nodeName && world.controllers.successor(pod);
  if (!successor) return undefined;
  const shared = { about: template.workload, certainty: 'always' as const, nodes: [node.name] };
  const refused = ({ rejected, remedy = SATISFY_ADMISSION }: Rejected): Violation => {
    const message = `It runs, but the API server would refuse its replacement: ${rejected}.`;
    return { ...shared, message, remedy, restsOn: ['replacement'], anyPlacement: true };
  };
  if ('rejected' in successor) return refused(successor);
  const overQuota = refusalOnceGone(world, pod, successor);
  if (overQuota) return refused(overQuota);
  if (successor.nodeName !== undefined || nodeStillMatches(world, successor, node)) return undefined;
  const unplaced = afterDeletion(world, pod, successor);
  if (!unplaced) return undefined;
  const taints =
    unplaced.plugin === 'NodeAffinity' ? barringTaints(successor.template.spec.tolerations, node.taints) : [];
  const also = taints.length > 0 ? ` To stay on ${node.name}, also tolerate ${listOf(taints.map(formatTaint))}.` : '';
  const message = `It runs, but once deleted it would stay Pending: ${unplaced.reason}.`;
  const anyPlacement = world.scheduler.candidates(successor).length === 0;
  return {
    ...shared,
    message,
    remedy: adviceFor(unplaced) + also,
    restsOn: replacementPremises(unplaced),
    anyPlacement,
  };
}

/** Other rules leave such a workload alone, as its drains and rollouts fail for this one cause. */
export function cannotReturn(world: World, workload: Workload): boolean {
  return activePods(workload).some((pod) => violationOf(world, pod));
}

export const wouldNotReturn: Rule = {
  name: 'would-not-return',
  severity: 'error',
  summary: 'A running pod could not be scheduled again',
  needs: 'pods',
  check: ({ world, workloads }) =>
    workloads
      .filter((workload) => !staysOnNode(workload) && usesDefaultScheduler(workload))
      .flatMap((workload) => activePods(workload).flatMap((pod) => violationOf(world, pod) ?? [])),
};
