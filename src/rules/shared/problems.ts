// The one way from a problem that a run showed to the rule that reports it.
import { describeRefusal } from '../../control-plane/apiserver/eviction.ts';
import { podName } from '../../model/pod.ts';
import type { Problem, ProblemOf } from '../../scenario/outcome.ts';
import { blockedViolation, drainBlocked } from '../drain-blocked.ts';
import { drainLoops } from '../drain-loops.ts';
import { drainStrands, strandedViolation } from '../drain-strands.ts';
import { noFailoverRoom } from '../no-failover-room.ts';
import { lostViolation, podLost } from '../pod-lost.ts';
import { rolloutStalls, stalledViolation } from '../rollout-stalls.ts';
import { deadlockViolation, webhookDeadlock } from '../webhook-deadlock.ts';
import { adviceFor, loopRemedy } from './advice.ts';
import { replacementPremises, returnPremises } from './premises.ts';
import { refusedViolation } from './quota-violations.ts';
import type { Described, Rule } from './rule.ts';

export function forcedViolation(problem: ProblemOf<'blocked'>): Described {
  const { node, refusal, forced } = problem;
  return {
    ...blockedViolation(problem),
    severity: 'warning',
    message: `The drain of ${node.name} ${forced}, and its pods are deleted although ${describeRefusal(refusal)}.`,
  };
}

function returnedViolation({ workload, pod, node, must, endless }: ProblemOf<'returned'>): Described {
  const message = endless
    ? `Draining ${node.name} never ends: each attempt evicts ${podName(pod)}, and its replacement has nowhere to go but the cordoned node.`
    : `Its replacement ${podName(pod)} is scheduled to the cordoned ${node.name}, where a drain that retries would evict it again.`;
  return {
    about: workload,
    message,
    remedy: loopRemedy(workload),
    severity: must ? 'error' : 'warning',
    restsOn: returnPremises(workload, must),
  };
}

function unplacedViolation({ workload, unplaced, outOfService }: ProblemOf<'pending'>, pods: number): Described {
  return {
    about: workload,
    severity: unplaced.lacksCapacity || outOfService ? 'warning' : 'note',
    message: `${pods} of its pods cannot be scheduled again: ${unplaced.reason}.`,
    remedy: adviceFor(unplaced),
    restsOn: replacementPremises(unplaced),
  };
}

/** `problems` are of one kind and about one workload. */
export function violationOfProblems(problems: readonly Problem[]): [Rule, Described] {
  const problem = problems[0]!;
  const nodes = problems.flatMap((each) => ('node' in each ? each.node.name : []));
  switch (problem.kind) {
    case 'blocked':
      return [drainBlocked, { ...(problem.forced ? forcedViolation(problem) : blockedViolation(problem)), nodes }];
    case 'lost':
      return [podLost, lostViolation(problem)];
    case 'deadlocked':
      return [webhookDeadlock, deadlockViolation(problem)];
    case 'refused':
      return [problem.drained ? drainStrands : noFailoverRoom, refusedViolation(problem)];
    case 'stalled':
      return [rolloutStalls, stalledViolation(problem)];
    case 'returned':
      return [drainLoops, { ...returnedViolation(problem), nodes }];
    case 'pending':
      return problem.drained
        ? [drainStrands, strandedViolation(problem, problem.drained, problems.length)]
        : [noFailoverRoom, unplacedViolation(problem, problems.length)];
  }
}
