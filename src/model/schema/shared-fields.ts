// Kubernetes' types as fields of Stowage's own kinds. Where a pod has the same type, its decoder is reused.
import { intOrPercent } from '../decode.ts';
import type { IntOrPercent } from '../objects.ts';
import { parseDuration } from '../quantity.ts';
import type { Labels, LabelSelector, ResourceList, Taint, Toleration } from '../objects.ts';
import type { WorkloadSelector } from '../selector.ts';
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

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

const namespace = field.string.restrict(
  { pattern: DNS_LABEL.source },
  (name) => DNS_LABEL.test(name),
  'is not the name of a namespace; patterns are not read',
);

export const workloadsField: Field<WorkloadSelector> = field.object(
  {
    namespaces: field
      .list(namespace)
      .restrict({ minItems: 1 }, (names) => names.length > 0, 'must name at least one namespace'),
    selector: selectorField.describe('Labels of a workload or of its pods. Without it, every workload is meant.'),
  },
  { required: ['namespaces'] },
);

export const int64Field: Field<number> = field.integer().annotate({ format: 'int64' });

const condition = object(
  {
    type: string,
    status: field.oneOf('True', 'False', 'Unknown'),
    reason: string,
    message: string,
    observedGeneration: int64Field.describe('The generation that this condition is about.'),
    lastTransitionTime: string.annotate({ format: 'date-time' }),
  },
  { required: ['type', 'status'], unknown: 'drop' },
);

export const conditionsField = list(condition).annotate({
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['type'],
});
