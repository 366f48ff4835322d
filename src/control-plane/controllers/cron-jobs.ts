import type { CronJobSpec } from '../../model/job.ts';
import { needsScale, type Pdb } from '../../model/pdb.ts';
import type { Workload } from '../../model/pod.ts';
import type { World } from '../world.ts';

/** A PodDisruptionBudget that can be computed now, and cannot once a CronJob has started a pod. */
export interface NextRun {
  cronJob: Workload;
  pdb: Pdb;
  /** Whether the finished pod is kept, so that the PDB stays that way. */
  lasts: boolean;
}

export function pdbsBrokenByNextRun({ cluster, controllers }: World): NextRun[] {
  if (cluster.pdbs.length === 0) return [];
  return cluster.workloads.flatMap((cronJob) => {
    const idle = cronJob.controller.runsToCompletion && cronJob.pods.size + cronJob.replicas === 0;
    const spec = idle ? (cronJob.document?.object.spec as CronJobSpec | undefined) : undefined;
    if (!spec?.jobTemplate || spec.suspend) return [];
    const pod = controllers.specimen(cronJob);
    const lasts = spec.successfulJobsHistoryLimit !== 0 && spec.jobTemplate.spec?.ttlSecondsAfterFinished === undefined;
    const pdbs = 'rejected' in pod ? [] : pod.template.pdbs;
    return pdbs
      .filter((pdb) => needsScale(pdb.spec) && !pdb.status().unscalable)
      .map((pdb) => ({ cronJob, pdb, lasts }));
  });
}
