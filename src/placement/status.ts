// The status that the operator writes on a Placement.
import { anyText, type Decoder, fields, list } from '../model/decode.ts';
import type { Document } from '../model/document.ts';
import { valueAt } from '../model/patch.ts';
import { field, type Field } from '../model/schema/field.ts';
import { conditionsField, int64Field } from '../model/schema/shared-fields.ts';

/** Keeps the status small on a large cluster. The counts are exact. */
export const MOST_LISTED = 100;

const { string, object } = field;

function listed<T>(item: Field<T>, description: string): Field<T[]> {
  return field.list(item).describe(`${description} At most ${MOST_LISTED} are listed.`);
}

export const PLACEMENT_STATUS = object(
  {
    observedGeneration: int64Field.describe('The generation that this status is about.'),
    appliedGeneration: int64Field.describe(
      'The last generation that was applied, to all but the objects that others control.',
    ),
    matchedNodes: int64Field.describe('How many nodes it selects.'),
    matchedWorkloads: int64Field.describe('How many workloads it selects.'),
    nodes: listed(string, 'The nodes that it selects.'),
    workloads: listed(
      object({ kind: string, namespace: string, name: string }, { unknown: 'drop' }),
      'The workloads that it selects, or the objects that own them.',
    ),
    warnings: listed(string, 'What the Placement could not do.'),
    conditions: conditionsField.describe(
      'Ready, with the reason Applied, HeldBack, Invalid, Contested, FieldConflict or WriteFailed.',
    ),
  },
  { unknown: 'drop' },
).describe('Written by the operator.');

interface StoredCondition {
  type?: string;
  status?: string;
  reason?: string;
  message?: string;
}

export const readConditions: Decoder = fields(
  {
    conditions: list(
      fields({ type: anyText, status: anyText, reason: anyText, message: anyText }, { unknown: 'drop' }),
    ),
  },
  { unknown: 'drop' },
);

/**
 * Why the operator has left some or all of a Placement unapplied, if it has. The cluster then shows all that the
 * Placement does. A manifest in a later path asks what it would do, and an `Invalid` one is an error in any input.
 */
export function whyNotApplied({ object, previous }: Document): string | undefined {
  const conditions = valueAt(object, ['status', 'conditions']) as StoredCondition[] | undefined;
  const ready = conditions?.find(({ type }) => type === 'Ready');
  if (previous || ready?.status !== 'False' || ready.reason === 'Invalid') return undefined;
  return [ready.reason ?? 'not Ready', ready.message].filter(Boolean).join(': ');
}
