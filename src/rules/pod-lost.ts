import type { Job } from '../control-plane/controllers/jobs.ts';
import { DISRUPTION_TARGET } from '../model/job.ts';
import type { ProblemOf } from '../scenario/outcome.ts';
import type { Described, Rule } from './shared/rule.ts';

function jobRemedy({ workload, spec }: Job): string {
  const field = `${workload.ref.kind === 'CronJob' ? 'spec.jobTemplate.' : ''}spec.podFailurePolicy`;
  const rule = `action: Ignore for the pod condition ${DISRUPTION_TARGET}`;
  const change = spec.podFailurePolicy
    ? `put a rule with ${rule} first in ${field}`
    : `add ${field} with ${rule}, which needs restartPolicy: Never`;
  return `If its work is safe to start again, ${change}. Otherwise let it finish before the drain.`;
}

export function lostViolation({ workload, node, job }: ProblemOf<'lost'>): Described {
  const shared = { about: workload, nodes: [node.name] };
  if (job) {
    const message = `Draining ${node.name} fails ${job.byIndex ? 'an index of ' : ''}the Job, and its work is not tried again: an evicted pod counts as failed, and ${job.reason}.`;
    return { ...shared, message, remedy: jobRemedy(job), restsOn: ['eviction', 'replacement'] };
  }
  if (workload.spec?.operated) {
    const message = `Draining ${node.name} shuts it down, and nothing starts it again.`;
    return { ...shared, message, remedy: workload.spec.operated.singleRemedy!, restsOn: ['eviction'] };
  }
  return {
    ...shared,
    message: `It has no controller. kubectl drain refuses to drain ${node.name} without --force, and with it the pod is deleted for good.`,
    remedy: 'Run it from a Deployment, StatefulSet or Job, or delete it if it is no longer needed.',
    restsOn: ['eviction'],
  };
}

export const podLost: Rule = {
  name: 'pod-lost',
  severity: 'warning',
  summary: 'A drain destroys a pod for good',
  needs: 'pods',
  *check({ scenarios }) {
    for (const { problems, certainty, events } of scenarios.drains('lost')) {
      const problem = problems[0]!;
      const anyPlacement = problem.pod.template.pdbs.length === 0 && (problem.job?.tolerates ?? 0) === 0;
      yield { ...lostViolation(problem), certainty, events, anyPlacement };
    }
  },
};
