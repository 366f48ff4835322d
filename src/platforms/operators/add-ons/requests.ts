import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import { withPodSpec } from '../read.ts';

/** Fills in the main container's requests from `cores/GiB`, as the operators' tables give them. What the resource sets wins. */
export function withDefaultRequests(workload: WorkloadSpec, size: string | undefined): WorkloadSpec {
  const [main, ...others] = workload.template.spec!.containers!;
  if (size === undefined || !main) return workload;
  const [cores = '', memory = ''] = size.split('/');
  const usual = {
    cpu: `${Math.round(1000 * Number(cores))}m`,
    memory: memory.endsWith('Mi') ? memory : `${1024 * Number(memory)}Mi`,
  };
  const { requests, limits } = main.resources ?? {};
  const resources = { ...main.resources, requests: { ...usual, ...limits, ...requests } };
  return withPodSpec(workload, { containers: [{ ...main, resources }, ...others] });
}
