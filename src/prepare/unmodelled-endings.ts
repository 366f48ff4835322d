// What decides how a pod ends, and that the input cannot show.
import { pdbsBrokenByNextRun } from '../control-plane/controllers/cron-jobs.ts';
import { qualifiedName } from '../model/document.ts';
import { disruptionAction, SIGKILL_CODE, SIGTERM_CODE } from '../model/job.ts';
import { someTemplate } from '../model/pod.ts';
import { listOf } from '../model/words.ts';
import type { Assumption } from './assumptions.ts';
import type { Surroundings } from './unmodelled-controllers.ts';

export function podFinalizers({ world }: Surroundings): Assumption[] {
  return [...world.finalizers].map(([workload, finalizers]) => {
    const waits = workload.controller.replacement === 'once-gone';
    return {
      object: workload.ref,
      reason: `some controller is assumed to remove ${listOf(finalizers)} from the finalizers of a pod that is deleted`,
      doubts: waits ? ['leaving', 'replacement'] : ['leaving'],
      bearsOn: workload,
    };
  });
}

export function idleCronJobs({ world }: Surroundings): Assumption[] {
  return pdbsBrokenByNextRun(world).map(({ cronJob, pdb }) => ({
    object: cronJob.ref,
    reason: `it is assumed not to run before a simulated drain ends, as PodDisruptionBudget ${qualifiedName(pdb.ref)} would then allow no eviction`,
    doubts: ['leaving'],
    bearsOn: (workload) => pdb.workloads.has(workload),
  }));
}

export function jobExitCodes({ world }: Surroundings): Assumption[] {
  return world.cluster.workloads.flatMap((workload): Assumption[] => {
    const template = someTemplate(workload);
    const job = template && world.jobs.of({ template });
    if (!job || disruptionAction(job.spec) === disruptionAction(job.spec, SIGKILL_CODE)) return [];
    const reason = `an evicted pod is assumed to exit with ${SIGTERM_CODE}, and its podFailurePolicy treats ${SIGKILL_CODE} differently`;
    return [{ object: workload.ref, reason, doubts: ['replacement'], bearsOn: workload }];
  });
}
