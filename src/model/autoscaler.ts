import { refKey } from './document.ts';
import type { Document, Documents, ObjectRef } from './document.ts';
import type { KubeObject } from './objects.ts';

export interface AutoscalerSpec {
  scaleTargetRef: { kind: string; name: string };
  minReplicas?: number;
  maxReplicas: number;
}

export type Autoscaler = KubeObject<AutoscalerSpec>;

export function autoscalersIn(documents: Documents): readonly Document<Autoscaler>[] {
  return documents.of('HorizontalPodAutoscaler', 'autoscaling');
}

export function scaleTargetOf({ metadata, spec }: Autoscaler): ObjectRef {
  return { kind: '', name: '', ...spec?.scaleTargetRef, namespace: metadata.namespace ?? '' };
}

/** The `refKey` of each workload that an autoscaler sizes. */
export function autoscaledKeys(documents: Documents): Set<string> {
  return new Set(autoscalersIn(documents).map(({ object }) => refKey(scaleTargetOf(object))));
}
