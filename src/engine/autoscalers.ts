import { refKey } from '../model/document.ts';
import type { Documents } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { MAX_PODS } from '../model/limits.ts';
import type { KubeObject } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import type { World } from '../simulate/world.ts';

type AutoscalerObject = KubeObject<{
  scaleTargetRef: { kind: string; name: string };
  minReplicas?: number;
  maxReplicas: number;
}>;

export interface Autoscaled {
  workload: Workload;
  minimum: number;
  maximum: number;
}

/** The workloads that a HorizontalPodAutoscaler sizes. One scaled to zero is switched off, and is left so. */
export function autoscaled(documents: Documents, { cluster }: World): Autoscaled[] {
  const autoscalers = documents.of<AutoscalerObject>('HorizontalPodAutoscaler', 'autoscaling');
  const workloads = new Map(
    autoscalers.length > 0 ? cluster.workloads.map((workload) => [refKey(workload.ref), workload]) : [],
  );
  return autoscalers.flatMap(({ object: { metadata, spec }, source }) => {
    const workload = spec && workloads.get(refKey({ ...spec.scaleTargetRef, namespace: metadata.namespace ?? '' }));
    if (!workload?.spec || workload.replicas === 0) return [];
    if (spec!.maxReplicas > MAX_PODS)
      throw new InputError(`is more than the limit of ${MAX_PODS} pods`, source, ['spec', 'maxReplicas']);
    return [{ workload, minimum: Math.max(1, spec!.minReplicas ?? 1), maximum: spec!.maxReplicas }];
  });
}

/** A workload that is not running yet starts within its autoscaler's range. */
export function startInRange(documents: Documents, world: World): void {
  for (const { workload, minimum, maximum } of autoscaled(documents, world)) {
    if (workload.pods.size === 0)
      world.cluster.scale(workload, Math.max(minimum, Math.min(maximum, workload.replicas)));
  }
}
