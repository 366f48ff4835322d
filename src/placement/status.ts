// The status that the operator writes on a Placement.
import { field } from '../model/schema/field.ts';
import type { Field } from '../model/schema/field.ts';

/** Keeps the status small on a large cluster. The counts are exact. */
export const MOST_LISTED = 100;

const { string, object } = field;
const int64 = field.integer().annotate({ format: 'int64' });

function listed<T>(item: Field<T>, description: string): Field<T[]> {
  return field.list(item).describe(`${description} At most ${MOST_LISTED} are listed.`);
}

const condition = object(
  {
    type: string,
    status: field.oneOf('True', 'False', 'Unknown'),
    reason: string,
    message: string,
    observedGeneration: int64.describe('The generation that this condition is about.'),
    lastTransitionTime: string.annotate({ format: 'date-time' }),
  },
  { required: ['type', 'status'], unknown: 'drop' },
);

export const PLACEMENT_STATUS = object(
  {
    observedGeneration: int64.describe('The generation that this status is about.'),
    appliedGeneration: int64.describe('The last generation that was applied in full.'),
    matchedNodes: int64.describe('How many nodes it selects.'),
    matchedWorkloads: int64.describe('How many workloads it selects.'),
    nodes: listed(string, 'The nodes that it selects.'),
    workloads: listed(
      object({ kind: string, namespace: string, name: string }, { unknown: 'drop' }),
      'The workloads that it selects, or the objects that own them.',
    ),
    warnings: listed(string, 'What the Placement could not do.'),
    conditions: field
      .list(condition)
      .describe('Ready, with the reason Applied, HeldBack, Invalid, Contested or WriteFailed.')
      .annotate({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] }),
  },
  { unknown: 'drop' },
).describe('Written by the operator.');
