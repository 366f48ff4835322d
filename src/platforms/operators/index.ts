import type { Documents } from '../../model/document.ts';
import type { Workload } from '../../model/pod.ts';
import { ARGO_ROLLOUTS } from './argo-rollouts.ts';
import { CLOUDNATIVE_PG } from './cloudnative-pg.ts';
import { ECK } from './eck.ts';
import { KEDA } from './keda.ts';
import { KUBEVIRT } from './kubevirt/kinds.ts';
import { LONGHORN } from './longhorn.ts';
import { OPENKRUISE } from './openkruise.ts';
import type { OperatorKind } from './operator-kind.ts';
import { PROMETHEUS_OPERATOR } from './prometheus.ts';
import { RABBITMQ } from './rabbitmq.ts';
import { ROOK } from './rook/kinds.ts';
import { STRIMZI } from './strimzi.ts';
import type { WorkloadKindObject } from './workload-kind.ts';
import { LOGGING } from './add-ons/logging.ts';
import { LVM_CLUSTER } from './add-ons/lvm.ts';
import { STORAGE_CLUSTER } from './add-ons/storage-cluster.ts';
import { SUBSCRIPTION } from './add-ons/subscription.ts';

/** The built-in kinds. Reading, live reading, must-gathers and the reader's role all follow from this list. */
export const OPERATOR_KINDS: readonly OperatorKind[] = [
  // One line for each operator, in alphabetical order.
  ...ARGO_ROLLOUTS,
  ...CLOUDNATIVE_PG,
  ...ECK,
  ...KEDA,
  ...KUBEVIRT,
  ...LOGGING,
  ...LONGHORN,
  LVM_CLUSTER,
  ...OPENKRUISE,
  ...PROMETHEUS_OPERATOR,
  ...RABBITMQ,
  ...ROOK,
  STORAGE_CLUSTER,
  ...STRIMZI,
  SUBSCRIPTION,
];

const NODE_BOUND = new Set(OPERATOR_KINDS.flatMap(({ kind, nodeBound }) => (nodeBound ? kind : [])));

export function isBoundByOperator({ ref }: Workload): boolean {
  return NODE_BOUND.has(ref.kind);
}

/** The built-in kinds, and those that the input declares. */
export function operatorKindsIn(documents: Documents): OperatorKind[] {
  const declared = documents.of<WorkloadKindObject>('WorkloadKind', 'stowage.dev').map(({ object }) => object.spec);
  return [...new Map([...declared, ...OPERATOR_KINDS].map((each) => [`${each.kind}.${each.group}`, each])).values()];
}
