import type { World } from '../control-plane/world.ts';
import { autoscalersIn, scaleTargetOf } from '../model/autoscaler.ts';
import { refKey } from '../model/document.ts';
import type { Documents } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { MAX_PODS } from '../model/limits.ts';
import type { Workload } from '../model/pod.ts';

export interface Autoscaled {
  workload: Workload;
  minimum: number;
  maximum: number;
}

/** The workloads that a HorizontalPodAutoscaler sizes. One scaled to zero is switched off, and is left so. */
export function autoscaled(documents: Documents, { cluster }: World): Autoscaled[] {
  const autoscalers = autoscalersIn(documents);
  const workloads = new Map(
    autoscalers.length > 0 ? cluster.workloads.map((workload) => [refKey(workload.ref), workload]) : [],
  );
  return autoscalers.flatMap(({ object, source, generated }) => {
    const { spec } = object;
    const workload = workloads.get(refKey(scaleTargetOf(object)));
    // An operator that keeps an autoscaler also wakes its workload.
    const wakes = generated && spec?.minReplicas;
    if (!spec || !workload?.spec || (workload.replicas === 0 && !wakes)) return [];
    if (spec.maxReplicas > MAX_PODS)
      throw new InputError(`is more than the limit of ${MAX_PODS} pods`, source, ['spec', 'maxReplicas']);
    return [{ workload, minimum: Math.max(1, spec.minReplicas ?? 1), maximum: spec.maxReplicas }];
  });
}

/** A workload that is not running yet starts within its autoscaler's range. */
export function startInRange(documents: Documents, world: World, end?: 'minimum' | 'maximum'): void {
  for (const { workload, minimum, maximum } of autoscaled(documents, world)) {
    if (end) world.cluster.scale(workload, end === 'minimum' ? minimum : maximum);
    else if (workload.pods.size === 0)
      world.cluster.scale(workload, Math.max(minimum, Math.min(maximum, workload.replicas)));
  }
}
