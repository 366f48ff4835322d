import { autoscalersIn, scaleTargetOf } from '../../model/autoscaler.ts';
import type { Autoscaler, AutoscalerSpec } from '../../model/autoscaler.ts';
import { quorumOf } from '../../control-plane/quorum.ts';
import { sum } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { Edit, Patch } from '../../model/patch.ts';
import type { Workload } from '../../model/pod.ts';
import { SCALED_OBJECT, scaledRange } from '../../platforms/operators/keda.ts';
import { Cost, workloadContextOf } from '../proposal.ts';
import type { FixContext, Proposal, WorkloadContext } from '../proposal.ts';

interface EditableRange {
  document: Document;
  spec: AutoscalerSpec;
  /** The names of its minimum and maximum. */
  fields: [string, string];
}

/** A ScaledObject comes first, as it would undo an edit of the HorizontalPodAutoscaler that it keeps. */
function autoscalerOf({ inputIndex: { editable }, draft }: FixContext, { ref }: Workload): EditableRange | undefined {
  const ranges = [
    ...editable.of(SCALED_OBJECT.kind, SCALED_OBJECT.group).map((document): EditableRange => ({
      document,
      spec: scaledRange(draft.objectOf(document)),
      fields: ['minReplicaCount', 'maxReplicaCount'],
    })),
    ...autoscalersIn(editable).flatMap((document): EditableRange[] => {
      const { spec } = draft.objectOf<Autoscaler>(document);
      return spec ? [{ document, spec, fields: ['minReplicas', 'maxReplicas'] }] : [];
    }),
  ];
  return ranges.find(({ document, spec }) => refKey(scaleTargetOf({ ...document.object, spec })) === refKey(ref));
}

/** The fewest pods that the workload runs, with the draft's edits made. */
export function replicasOf(context: FixContext, workload: Workload): number {
  const autoscaler = autoscalerOf(context, workload);
  if (autoscaler) return Math.max(1, autoscaler.spec.minReplicas ?? 1);
  if (workload.controller.perNode) return workload.pods.size;
  const document = context.inputIndex.written(workload.document);
  const specs = document ? context.inputIndex.specsIn(context.draft.objectOf(document)) : [];
  return specs.find(({ ref }) => refKey(ref) === refKey(workload.ref))?.replicas ?? workload.replicas;
}

/** A second replica may be unsafe for a workload that keeps state, or that never runs two revisions at once. */
function mayBeSingleton({ spec, pod }: WorkloadContext): boolean {
  // An operator that runs a quorum or a primary knows how to replicate them.
  if (spec.operated?.quorum ?? spec.operated?.onLoss) return false;
  return (
    spec.stateful !== undefined ||
    spec.strategy?.type === 'Recreate' ||
    (pod.volumes ?? []).some(({ persistentVolumeClaim }) => persistentVolumeClaim)
  );
}

/** Raises the replica count, and the autoscaler's range with it. */
export function scaleTo(context: FixContext, replicas: number, extraCost = 0): Proposal | undefined {
  const target = workloadContextOf(context);
  const path = target?.spec.paths.replicas;
  if (!target || !path) return undefined;
  const { document, spec, workload } = target;
  const autoscaler = autoscalerOf(context, workload);
  const patches: Patch[] = [];
  if (autoscaler) {
    const { minReplicas, maxReplicas } = autoscaler.spec;
    const raised = autoscaler.fields.filter((_, at) => (at === 0 ? minReplicas !== replicas : maxReplicas < replicas));
    const edits = raised.flatMap((name): Edit[] =>
      name ? [{ op: 'set', path: ['spec', name], value: replicas }] : [],
    );
    patches.push({ document: autoscaler.document, edits });
  }
  if ((spec.replicas ?? (autoscaler ? replicas : 1)) < replicas)
    patches.push({ document, edits: [{ op: 'set', path, value: replicas }] });

  return {
    summary: autoscaler ? `Raise the autoscaler's minimum to ${replicas} replicas` : `Run ${replicas} replicas`,
    cost: Cost.Expense + extraCost + (mayBeSingleton(target) ? Cost.Concession : 0),
    tradeOff: 'More replicas need more capacity, and the application must be able to run that many.',
    patches,
  };
}

/** Adds a member to a quorum of even size, which tolerates no more failures than it would with one member fewer. */
export function addMember(context: FixContext): (Proposal | undefined)[] {
  const workload = context.inputIndex.workload(context.finding.object);
  if (!workload) return [];
  const members = quorumOf(context.inputIndex.prepared.world, workload)?.members ?? [workload];
  const size = sum(members, (each) => replicasOf(context, each));
  return size % 2 === 0 ? [scaleTo(context, replicasOf(context, workload) + 1)] : [];
}

/** An operator's PodDisruptionBudget cannot be edited, but it allows an eviction once there are enough pods. */
export function addOperatedReplicas(context: FixContext): (Proposal | undefined)[] {
  const workload = context.inputIndex.workload(context.finding.object);
  const operated = workload?.spec?.operated;
  if (!operated || replicasOf(context, workload) > 1) return [];
  return [scaleTo(context, operated.quorum ? 3 : 2)];
}
