// KEDA's ScaledObject, which keeps a HorizontalPodAutoscaler for its target.
import type { AutoscalerSpec } from '../../model/autoscaler.ts';
import { integer, text } from '../../model/decode.ts';
import type { Document } from '../../model/document.ts';
import { MAX_PODS } from '../../model/limits.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { OperatorKind } from './operator-kind.ts';

interface ScaledObjectSpec {
  scaleTargetRef?: { kind?: string; name?: string };
  minReplicaCount?: number;
  maxReplicaCount?: number;
  advanced?: { horizontalPodAutoscalerConfig?: { name?: string } };
}

export const SCALED_OBJECT = { kind: 'ScaledObject', group: 'keda.sh' };

export function scaledRange({ metadata, spec }: KubeObject): AutoscalerSpec {
  const { scaleTargetRef, minReplicaCount = 0, maxReplicaCount = 100 } = (spec ?? {}) as ScaledObjectSpec;
  const paused = Number.parseInt(metadata.annotations?.['autoscaling.keda.sh/paused-replicas'] ?? '', 10);
  return {
    scaleTargetRef: { kind: 'Deployment', name: '', ...scaleTargetRef },
    minReplicas: paused >= 0 ? paused : minReplicaCount,
    maxReplicas: Math.max(1, paused >= 0 ? paused : maxReplicaCount),
  };
}

function reconcile({ object, source }: Document): Document[] {
  const { name, namespace } = object.metadata;
  const given = (object.spec as ScaledObjectSpec | undefined)?.advanced?.horizontalPodAutoscalerConfig?.name;
  const metadata = { name: given ?? `keda-hpa-${name}`, namespace };
  const autoscaler = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata,
    spec: scaledRange(object),
  };
  return [{ object: autoscaler, source, generated: true }];
}

export const KEDA: OperatorKind[] = [
  {
    ...SCALED_OBJECT,
    ignore: true,
    reads: {
      'spec.scaleTargetRef.kind': text,
      'spec.scaleTargetRef.name': text,
      'spec.minReplicaCount': integer(0, MAX_PODS),
      'spec.maxReplicaCount': integer(0, MAX_PODS),
      'spec.advanced.horizontalPodAutoscalerConfig.name': text,
    },
    reconcile,
  },
];
