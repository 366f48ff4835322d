// Kubernetes' types as fields of Stowage's own kinds. Where a pod has the same type, its decoder is reused.
import { intOrPercent } from '../decode.ts';
import type { IntOrPercent } from '../objects.ts';
import { parseDuration } from '../quantity.ts';
import type { Labels, LabelSelector, ResourceList, Taint, Toleration } from '../objects.ts';
import { field, Field } from './field.ts';
import { labels, labelSelector } from './metadata.ts';
import { TAINT_EFFECTS, tolerations } from './pod.ts';
import { poolAmounts } from './resources.ts';

const { string, list, object, oneOf } = field;

const DURATION = '^(\\d+h)?(\\d+m)?(\\d+s)?$';

export const durationField: Field<string> = string.restrict(
  { pattern: DURATION, minLength: 2 },
  (value) => parseDuration(value) !== undefined,
  'expected a duration such as 90s, 15m or 1h30m',
);

/** A whole number, or a percentage. */
export const amountField: Field<IntOrPercent> = new Field(intOrPercent, {
  anyOf: [
    { type: 'integer', minimum: 0 },
    { type: 'string', pattern: '^\\d+%$' },
  ],
});

export const labelsField: Field<Labels> = new Field(labels, { type: 'object', additionalProperties: string.schema });

export const resourcesField: Field<ResourceList> = new Field(poolAmounts, {
  type: 'object',
  additionalProperties: field.quantity.schema,
});

const requirement = object(
  { key: string, operator: oneOf('In', 'NotIn', 'Exists', 'DoesNotExist'), values: list(string) },
  { required: ['key', 'operator'], unknown: 'drop' },
).annotate({
  'x-kubernetes-validations': [
    {
      rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      message: 'In and NotIn take at least one value; Exists and DoesNotExist take none',
    },
  ],
});

// The API server estimates the cost of a CEL rule from the length of the list, so the list needs a limit.
export const selectorField: Field<LabelSelector> = new Field(
  labelSelector,
  object({ matchLabels: labelsField, matchExpressions: list(requirement).annotate({ maxItems: 100 }) }).schema,
);

export const taintsField: Field<Taint[]> = list(
  object({ key: string, value: string, effect: oneOf(...TAINT_EFFECTS) }, { required: ['key', 'effect'] }),
);

const toleration = object(
  {
    key: string,
    operator: oneOf('Exists', 'Equal', ''),
    value: string,
    effect: oneOf(...TAINT_EFFECTS, ''),
    tolerationSeconds: field.integer(),
  },
  { unknown: 'drop' },
);

export const tolerationsField: Field<Toleration[]> = new Field(tolerations, list(toleration).schema);
