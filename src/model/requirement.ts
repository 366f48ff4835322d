// The Requirement kind, which says how many pods of a set of workloads must stay Ready, and through what.
import { FieldError } from './decode.ts';
import type { Document, Documents } from './document.ts';
import type { KubeObject } from './objects.ts';
import { Field, field, type ValueOf } from './schema/field.ts';
import { defineOwnKind, type OwnKind } from './schema/own-kind.ts';
import { conditionsField, durationField, workloadsField } from './schema/shared-fields.ts';

export const SCENARIO_KINDS = ['NodeLoss', 'ZoneLoss', 'Drain', 'Rollout', 'Upgrade'] as const;

export type ScenarioKind = (typeof SCENARIO_KINDS)[number];

const RELATIVE = /^(Majority|([1-9]?\d|100)%)$/;
const HOLDS = '.status.conditions[?(@.type=="Holds")]';

const minReady = new Field<number | string>(
  (value) => {
    if (typeof value === 'string' ? RELATIVE.test(value) : Number.isInteger(value) && Number(value) >= 0)
      return value as number | string;
    throw new FieldError('expected a whole number without quotes, a percentage up to "100%", or Majority');
  },
  { anyOf: [{ type: 'integer' }, { type: 'string' }], minimum: 0, pattern: RELATIVE.source },
);

const spec = field.object(
  {
    workloads: workloadsField.describe('The workloads that it is about.'),
    minReady: minReady.describe('A number, a percentage of the replicas, or Majority. 0: they may go down.'),
    through: field
      .list(field.oneOf(...SCENARIO_KINDS))
      .restrict({ minItems: 1 }, (kinds) => kinds.length > 0, 'must name at least one scenario')
      .describe('What they must survive. Default: all but Upgrade.'),
    maxDowntime: durationField.describe('How long they may be below minReady.'),
    together: field.boolean.describe("Counts the selected workloads' pods as one group."),
  },
  { required: ['workloads', 'minReady'] },
);

export type RequirementSpec = ValueOf<typeof spec>;

export interface Requirement extends KubeObject<RequirementSpec> {
  spec: RequirementSpec;
}

export const REQUIREMENT_KIND: OwnKind = defineOwnKind('Requirement', {
  description:
    'Says how many pods must stay Ready through the loss of a node or zone, a drain, a rollout or an upgrade.',
  spec,
  status: field
    .object(
      { conditions: conditionsField.describe('Holds, with the reason Holds, Violated or Undecided.') },
      { unknown: 'drop' },
    )
    .describe('Written by the operator.'),
  columns: [
    { name: 'Holds', type: 'string', jsonPath: `${HOLDS}.status` },
    { name: 'Message', type: 'string', jsonPath: `${HOLDS}.message` },
  ],
});

export function requirementsIn(documents: Documents): readonly Document<Requirement>[] {
  return documents.of<Requirement>(REQUIREMENT_KIND.kind, REQUIREMENT_KIND.group);
}
