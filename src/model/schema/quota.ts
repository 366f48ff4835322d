import { FieldError, fields, list, nearMiss, oneOf, validated } from '../decode.ts';
import type { ResourceList } from '../objects.ts';
import { defineKind } from './kind.ts';
import { resourceList, texts } from './metadata.ts';

export interface ScopeRequirement {
  scopeName: string;
  operator: string;
  values?: string[];
}

export interface QuotaSpec {
  hard?: ResourceList;
  scopes?: string[];
  scopeSelector?: { matchExpressions?: ScopeRequirement[] };
}

const scopeName = oneOf(
  'Terminating',
  'NotTerminating',
  'BestEffort',
  'NotBestEffort',
  'PriorityClass',
  'CrossNamespacePodAffinity',
  'VolumeAttributesClass',
);

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'].flatMap((name) => [name, `requests.${name}`, `limits.${name}`]);
const NAMES = [...COMPUTE, 'pods', 'requests.storage', 'persistentvolumeclaims'];

/** The API server refuses a misspelt name, which would otherwise pass here as a quota that limits nothing. */
const hard = validated(resourceList, (amounts) => {
  for (const name in amounts) {
    const meant = NAMES.includes(name) || name.includes('/') ? undefined : nearMiss(name, NAMES);
    if (meant) throw new FieldError(`unknown resource; did you mean ${meant}?`, name);
  }
});

const requirement = fields(
  { scopeName, operator: oneOf('In', 'NotIn', 'Exists', 'DoesNotExist'), values: texts },
  { required: ['scopeName', 'operator'] },
);

export const QUOTA_KIND = defineKind('ResourceQuota', 'Namespaced', {
  spec: fields({ hard, scopes: list(scopeName), scopeSelector: fields({ matchExpressions: list(requirement) }) }),
  status: fields({ hard: resourceList, used: resourceList }),
});
