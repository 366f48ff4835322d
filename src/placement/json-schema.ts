import { DNS_LABEL, MAX_REPLICAS, MODES, PROFILES, REPLICA_RULES, SPREADS } from './placement.ts';

type Schema = Record<string, unknown>;

const string = { type: 'string' };

function choice(values: readonly string[], description?: string): Schema {
  return { type: 'string', enum: [...values], ...(description && { description }) };
}

function rules(...pairs: [rule: string, message: string][]): Schema {
  return { 'x-kubernetes-validations': pairs.map(([rule, message]) => ({ rule, message })) };
}

function labelSelector(description: string): Schema {
  const requirement = {
    type: 'object',
    required: ['key', 'operator'],
    properties: {
      key: string,
      operator: choice(['In', 'NotIn', 'Exists', 'DoesNotExist']),
      values: { type: 'array', items: string },
    },
    ...rules([
      "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      'In and NotIn take at least one value; Exists and DoesNotExist take none',
    ]),
  };
  return {
    type: 'object',
    description,
    properties: {
      matchLabels: { type: 'object', additionalProperties: string },
      matchExpressions: { type: 'array', maxItems: 100, items: requirement },
    },
  };
}

const toleration = {
  type: 'object',
  properties: {
    key: string,
    operator: choice(['Exists', 'Equal', '']),
    value: string,
    effect: choice(['NoSchedule', 'PreferNoSchedule', 'NoExecute', '']),
    tolerationSeconds: { type: 'integer' },
  },
};

const spec = {
  type: 'object',
  required: ['workloads'],
  properties: {
    workloads: {
      type: 'object',
      description: 'The workloads to place.',
      required: ['namespaces'],
      properties: {
        namespaces: { type: 'array', minItems: 1, items: { type: 'string', pattern: DNS_LABEL } },
        selector: labelSelector('Labels of a workload or of its pods. Without it, every workload is meant.'),
      },
    },
    nodes: labelSelector('The nodes where the workloads belong.'),
    mode: choice(MODES, 'Allow: can run there. Prefer: is drawn there. Require: runs nowhere else.'),
    exclusive: { type: 'boolean', description: 'Taints the nodes, so that other pods stay out.' },
    replicas: {
      description: "PerNode, Topology (1 or 2, by the cluster's shape) or a number. 0 turns the workloads off.",
      'x-kubernetes-int-or-string': true,
      anyOf: [{ type: 'integer' }, { type: 'string' }],
      minimum: 0,
      maximum: MAX_REPLICAS,
      pattern: `^(${REPLICA_RULES.join('|')})$`,
    },
    spread: choice(SPREADS, 'Spreads the replicas of each workload evenly over zones or nodes.'),
    profile: choice(PROFILES, "Adds HyperShift's tolerations and affinities, keyed by the namespace."),
    tolerations: {
      type: 'array',
      description: 'More tolerations, for taints that cannot be read from the nodes.',
      items: toleration,
    },
  },
  ...rules(
    ['!has(self.nodes) || has(self.mode) || has(self.profile)', 'nodes needs a mode: Allow, Prefer or Require'],
    ['!has(self.mode) || has(self.nodes) || has(self.profile)', 'mode needs nodes, or a profile'],
    ['!has(self.exclusive) || !self.exclusive || has(self.nodes)', 'exclusive needs nodes to taint'],
    [
      'has(self.nodes) || has(self.profile) || has(self.replicas) || has(self.spread)',
      'give nodes and a mode, a profile, replicas or spread',
    ],
  ),
};

/** A structural schema, fit to be the `openAPIV3Schema` of a CRD once `status` is added. */
export const PLACEMENT_SCHEMA = {
  type: 'object',
  description: 'Says where workloads belong. Stowage derives the tolerations, affinity, taints and replica counts.',
  required: ['spec'],
  properties: {
    apiVersion: string,
    kind: string,
    metadata: { type: 'object', properties: { name: { type: 'string', maxLength: 63 } } },
    spec,
  },
};
