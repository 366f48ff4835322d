import { describeRefusal, evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import type { EvictionRefusal } from '../control-plane/apiserver/eviction.ts';
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import { staysOnNode } from '../model/pod.ts';
import type { Workload } from '../model/pod.ts';
import type { Problem } from '../scenario/phase.ts';
import { adviceFor } from './shared/advice.ts';
import type { Rule, RuleContext, Violation } from './shared/rule.ts';

/** Whether the budget refuses even when every pod that it expects is healthy. */
function refusesAlways(refusal: EvictionRefusal): boolean {
  if (refusal.cause !== 'budget') return refusal.cause === 'budgets';
  return refusal.status.expected === 0 || refusal.status.desired >= refusal.status.expected;
}

function remedyFor(workload: Workload, refusal: EvictionRefusal, waiting: UnschedulableReason | undefined): string {
  if (refusal.cause === 'budgets') return 'Narrow the selectors so that each pod matches one budget.';
  if (refusal.cause === 'node-down') return 'Bring the node back, or delete it.';
  const { status, ready } = refusal;
  const { minAvailable, maxUnavailable } = refusal.pdb.spec;
  if (minAvailable === undefined && maxUnavailable === undefined) return 'Set maxUnavailable: 1 on the budget.';
  if (status.expected === 0)
    return 'Give the budget a whole number for minAvailable, or a selector that matches only scalable workloads.';
  if (!ready) return 'Set unhealthyPodEvictionPolicy: AlwaysAllow on the budget, and mend the pods.';
  if (waiting) return adviceFor(waiting);
  if (!refusesAlways(refusal)) return 'Mend the pods that are not Ready, or loosen the budget.';
  if (workload.replicas > 1) return 'Set maxUnavailable: 1 on the budget.';
  return "Run 2 replicas (raise the autoscaler's minimum if there is one) with a budget of maxUnavailable: 1, or accept the gap.";
}

function causeOf(refusal: EvictionRefusal, waiting: UnschedulableReason | undefined): string {
  const cause = describeRefusal(refusal);
  if (refusal.cause !== 'budget') return cause;
  if (!refusal.ready) return `${cause}, and it protects even the pods that are not Ready`;
  return waiting ? `${cause}, because a replacement stays Pending: ${waiting.reason}` : cause;
}

function* wherever({ workloads }: RuleContext): Generator<Violation> {
  for (const workload of workloads) {
    const refusal = staysOnNode(workload)
      ? undefined
      : [...workload.pods].map((pod) => evictionRefusal(pod, true)).find(Boolean);
    if (!refusal) continue;
    const message = `A node that runs it never drains: ${causeOf(refusal, undefined)}.`;
    yield { about: workload, message, remedy: remedyFor(workload, refusal, undefined) };
  }
}

export function blockedViolation({
  workload,
  node,
  refusal,
  waiting,
}: Extract<Problem, { kind: 'blocked' }>): Violation {
  return {
    about: workload,
    nodes: [node.name],
    message: `Draining ${node.name} never ends: ${causeOf(refusal, waiting)}.`,
    remedy: remedyFor(workload, refusal, waiting),
    anyPlacement: refusesAlways(refusal) && !waiting,
  };
}

export const drainBlocked: Rule = {
  name: 'drain-blocked',
  severity: 'error',
  summary: 'A drain never ends',
  needs: 'pods',
  withoutNodes: true,
  *check(context) {
    if (context.cluster.nodes.length === 0) return yield* wherever(context);
    for (const { problems, certainty, events } of context.scenarios.drains('blocked')) {
      yield { ...blockedViolation(problems[0]!), certainty, events };
    }
  },
};
