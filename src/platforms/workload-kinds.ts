import { Documents } from '../model/document.ts';
import type { KubeObject } from '../model/objects.ts';
import { KUBERNETES_WORKLOADS, type WorkloadReader, WorkloadKinds } from '../model/workload-kinds.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import { OPENSHIFT_READERS } from './openshift/workload-kinds.ts';
import { OPERATOR_KINDS, operatorKindsIn } from './operators/index.ts';
import type { OperatorKind } from './operators/operator-kind.ts';
import { operatedWorkloads } from './operators/read.ts';

const PLAIN_READERS = [...KUBERNETES_WORKLOADS.readers, ...OPENSHIFT_READERS];

function operatorReader(operator: OperatorKind, documents: Documents): WorkloadReader {
  const { kind, group } = operator;
  return { kind, group, read: (object) => operatedWorkloads(operator, { object, documents }) };
}

/** The shards of a resource share its fields, so a Placement edits them once. */
function placeableReader(operator: OperatorKind): WorkloadReader {
  const { read, ...reader } = operatorReader(operator, new Documents([]));
  const makes = operator.identity === 'Stable' ? 'StatefulSet' : 'ReplicaSet';
  return { ...reader, makes, read: (object) => read(object).slice(0, 1) };
}

/** The kinds that hold a whole pod spec, which a Placement can edit. */
export const KNOWN_WORKLOADS = new WorkloadKinds([
  ...PLAIN_READERS,
  ...OPERATOR_KINDS.filter(({ placeable }) => placeable).map(placeableReader),
]);

export function workloadsIn(object: KubeObject): WorkloadSpec[] {
  return KNOWN_WORKLOADS.workloadsIn(object);
}

/** Every kind that makes pods in this input: also those of operators, built in or declared by a WorkloadKind. */
export function workloadKindsIn(documents: Documents): WorkloadKinds {
  return new WorkloadKinds([
    ...operatorKindsIn(documents).map((kind) => operatorReader(kind, documents)),
    ...PLAIN_READERS,
  ]);
}
