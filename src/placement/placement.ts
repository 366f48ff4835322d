// The Placement kind, which says on which nodes a set of workloads belongs.
import type { Document, Documents } from '../model/document.ts';
import type { KubeObject } from '../model/objects.ts';
import { field, type ValueOf } from '../model/schema/field.ts';
import { defineOwnKind, type OwnKind } from '../model/schema/own-kind.ts';
import { selectorField, tolerationsField, workloadsField } from '../model/schema/shared-fields.ts';
import { PLACEMENT_STATUS, readConditions } from './status.ts';

const READY = '.status.conditions[?(@.type=="Ready")]';

const spec = field.object(
  {
    workloads: workloadsField.describe('The workloads to place.'),
    nodes: selectorField.describe('The nodes where the workloads belong.'),
    mode: field
      .oneOf('Allow', 'Prefer', 'Require')
      .describe('Allow: can run there. Prefer: runs there if it can. Require: runs nowhere else.'),
    exclusive: field.boolean.describe('Taints the nodes, so that other pods stay out.'),
    replicas: field
      .integerOr(['PerNode', 'Topology'], 0, 2 ** 31 - 1)
      .describe("PerNode, Topology (1 or 2, by the cluster's shape) or a number. 0 turns the workloads off."),
    spread: field.oneOf('Zone', 'Node').describe('Spreads the replicas of each workload evenly over zones or nodes.'),
    profile: field
      .oneOf('HostedControlPlane')
      .describe("Adds HyperShift's tolerations and affinities, keyed by the namespace."),
    tolerations: tolerationsField.describe('More tolerations, for taints that cannot be read from the nodes.'),
  },
  {
    required: ['workloads'],
    rules: [
      {
        cel: '!has(self.nodes) || has(self.mode) || has(self.profile)',
        holds: ({ nodes, mode, profile }) => !nodes || Boolean(mode ?? profile),
        message: 'nodes needs a mode: Allow, Prefer or Require',
      },
      {
        cel: '!has(self.mode) || has(self.nodes) || has(self.profile)',
        holds: ({ nodes, mode, profile }) => !mode || Boolean(nodes ?? profile),
        at: 'mode',
        message: 'needs nodes, or a profile',
      },
      {
        cel: '!has(self.exclusive) || !self.exclusive || has(self.nodes)',
        holds: ({ exclusive, nodes }) => !exclusive || nodes !== undefined,
        at: 'exclusive',
        message: 'needs nodes to taint',
      },
      {
        cel: 'has(self.nodes) || has(self.profile) || has(self.replicas) || has(self.spread)',
        holds: ({ nodes, profile, replicas, spread }) => (nodes ?? profile ?? replicas ?? spread) !== undefined,
        message: 'asks for nothing; give nodes and a mode, a profile, replicas or spread',
      },
    ],
  },
);

export const PLACEMENT_KIND: OwnKind = defineOwnKind('Placement', {
  description: 'Says where workloads belong. Stowage derives the tolerations, affinity, taints and replica counts.',
  name: field.string.restrict(
    { maxLength: 63 },
    (name) => name.length <= 63,
    'must be at most 63 characters, as it is the value of a taint',
  ),
  spec,
  status: PLACEMENT_STATUS,
  readStatus: readConditions,
  columns: [
    { name: 'Mode', type: 'string', jsonPath: '.spec.mode' },
    { name: 'Exclusive', type: 'boolean', jsonPath: '.spec.exclusive' },
    { name: 'Nodes', type: 'integer', jsonPath: '.status.matchedNodes' },
    { name: 'Workloads', type: 'integer', jsonPath: '.status.matchedWorkloads' },
    { name: 'Ready', type: 'string', jsonPath: `${READY}.status` },
    { name: 'Reason', type: 'string', jsonPath: `${READY}.reason` },
    { name: 'Message', type: 'string', jsonPath: `${READY}.message`, priority: 1 },
  ],
});

export type PlacementSpec = ValueOf<typeof spec>;

export interface Placement extends KubeObject<PlacementSpec> {
  spec: PlacementSpec;
}

export function placementsIn(documents: Documents): readonly Document<Placement>[] {
  return documents.of<Placement>(PLACEMENT_KIND.kind, PLACEMENT_KIND.group);
}
