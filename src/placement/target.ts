import { controllerOf, isExported } from '../model/document.ts';
import type { Document, FieldPath, ObjectRef } from '../model/document.ts';
import type { KubeObject, Labels, PodSpec } from '../model/objects.ts';
import { selectsWorkload } from '../model/selector.ts';
import type { WorkloadKinds } from '../model/workload-kinds.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import type { PlacementSpec } from './placement.ts';

/** Where an object keeps each setting. One that is absent cannot be set on that kind. */
export interface TargetPaths {
  tolerations: FieldPath;
  /** Set for an owner whose API restricts its pods with a map of labels. */
  nodeSelector?: FieldPath;
  affinity?: FieldPath;
  spread?: FieldPath;
  podLabels?: FieldPath;
  replicas?: FieldPath;
  maxUnavailable?: FieldPath;
}

/** What a Placement edits: a workload, or the object from which an operator makes it. */
export interface Target {
  document: Document;
  ref: ObjectRef;
  /** Where its pods run. */
  namespace: string;
  paths: TargetPaths;
  /** Set for a DaemonSet, and for a pod of one. */
  perNode?: boolean;
  isSelectedBy: (spec: PlacementSpec) => boolean;
  /** The workload that the object defines, as edited so far. Absent if it defines several. */
  workloadOf?: (object: KubeObject) => WorkloadSpec;
}

/** A target from which an operator makes workloads. The operator would revert an edit to those workloads. */
export interface Owner extends Target {
  owns: (document: Document) => boolean;
}

export function labelsOf({ labels, template }: WorkloadSpec): Labels[] {
  return [labels, template.metadata?.labels ?? {}];
}

/** Whether another workload manages the object, as a Deployment manages its ReplicaSets. */
function isDerived(object: KubeObject, kinds: WorkloadKinds): boolean {
  const controller = controllerOf(object);
  if (kinds.readerOf(object)?.manifestOnly) return isExported(object);
  return controller !== undefined && (object.kind === 'Pod' || kinds.madeBy(controller.kind) !== undefined);
}

/** The API server refuses to change where an existing Pod or Job may run. */
export function isImmutable({ object }: Document): boolean {
  if (object.kind === 'Pod' && (object.spec as PodSpec).nodeName) return true;
  return (object.kind === 'Pod' || object.kind === 'Job') && isExported(object);
}

export function targetsIn(document: Document, kinds: WorkloadKinds): Target[] {
  if (isDerived(document.object, kinds)) return [];
  return kinds.workloadsIn(document.object).map((workload, at) => {
    const { podSpec, podMetadata, replicas, rolling } = workload.paths;
    return {
      document,
      ref: workload.ref,
      namespace: workload.ref.namespace,
      perNode: workload.controller?.perNode,
      paths: {
        tolerations: [...podSpec, 'tolerations'],
        affinity: [...podSpec, 'affinity'],
        spread: replicas && [...podSpec, 'topologySpreadConstraints'],
        podLabels: [...podMetadata, 'labels'],
        replicas,
        maxUnavailable: workload.controller?.rollout === 'replica-sets' ? [...rolling!, 'maxUnavailable'] : undefined,
      },
      isSelectedBy: (spec) => selectsWorkload(spec, workload.ref.namespace, ...labelsOf(workload)),
      workloadOf: (object) => kinds.workloadsIn(object)[at]!,
    };
  });
}
