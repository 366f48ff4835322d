import { MOST_LISTED } from './status.ts';

const string = { type: 'string' };

function integer(description: string): object {
  return { type: 'integer', format: 'int64', description };
}

function listed(items: object, what: string): object {
  return { type: 'array', description: `${what} At most ${MOST_LISTED} are listed.`, items };
}

/** The CRD's schema for `PlacementStatus`. */
export const STATUS_SCHEMA = {
  type: 'object',
  description: 'Written by the operator.',
  properties: {
    observedGeneration: integer('The generation that this status is about.'),
    appliedGeneration: integer('The last generation that was applied in full.'),
    matchedNodes: integer('How many nodes it selects.'),
    matchedWorkloads: integer('How many workloads it selects.'),
    nodes: listed(string, 'The nodes that it selects.'),
    workloads: listed(
      { type: 'object', properties: { kind: string, namespace: string, name: string } },
      'The workloads that it selects, or the objects that own them.',
    ),
    warnings: listed(string, 'What the Placement could not do.'),
    conditions: {
      type: 'array',
      description: 'Ready, with the reason Applied, HeldBack, Invalid, Contested or WriteFailed.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
      items: {
        type: 'object',
        required: ['type', 'status'],
        properties: {
          type: string,
          status: { type: 'string', enum: ['True', 'False', 'Unknown'] },
          reason: string,
          message: string,
          observedGeneration: integer('The generation that this condition is about.'),
          lastTransitionTime: { type: 'string', format: 'date-time' },
        },
      },
    },
  },
};
