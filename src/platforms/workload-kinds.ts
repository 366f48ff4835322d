import type { KubeObject } from '../model/objects.ts';
import { KUBERNETES_WORKLOADS, WorkloadKinds } from '../model/workload-kinds.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import { OPENSHIFT_READERS } from './openshift/workload-kinds.ts';
import { PROMETHEUS_READERS } from './prometheus/workloads.ts';

/** Every kind that Stowage knows to make pods. */
export const KNOWN_WORKLOADS = new WorkloadKinds([
  ...KUBERNETES_WORKLOADS.readers,
  ...OPENSHIFT_READERS,
  ...PROMETHEUS_READERS,
]);

export function workloadsIn(object: KubeObject): WorkloadSpec[] {
  return KNOWN_WORKLOADS.workloadsIn(object);
}
