import type { Documents } from '../../model/document.ts';
import { CLOUDNATIVE_PG } from './cloudnative-pg.ts';
import type { OperatorKind } from './operator-kind.ts';
import { PROMETHEUS_OPERATOR } from './prometheus.ts';
import type { WorkloadKindObject } from './workload-kind.ts';

/** The built-in kinds. Reading, live reading, must-gathers and the reader's role all follow from this list. */
export const OPERATOR_KINDS: readonly OperatorKind[] = [
  // One line for each operator, in alphabetical order.
  ...CLOUDNATIVE_PG,
  ...PROMETHEUS_OPERATOR,
];

/** The built-in kinds, and those that the input declares. */
export function operatorKindsIn(documents: Documents): OperatorKind[] {
  const declared = documents.of<WorkloadKindObject>('WorkloadKind', 'stowage.dev').map(({ object }) => object.spec);
  return [...new Map([...declared, ...OPERATOR_KINDS].map((each) => [`${each.kind}.${each.group}`, each])).values()];
}
