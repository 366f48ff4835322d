// The NodeGroup kind, for what a cloud keeps outside the cluster, and for asking "what if".
import { MAX_NODES } from '../../model/limits.ts';
import type { KubeObject } from '../../model/objects.ts';
import { field, type ValueOf } from '../../model/schema/field.ts';
import { defineOwnKind } from '../../model/schema/own-kind.ts';
import { amountField, durationField, selectorField } from '../../model/schema/shared-fields.ts';
import { NODE_FIELDS } from '../topology/topology.ts';

const nodeCount = field.integer(0, MAX_NODES);

const upgrade = field.object({
  strategy: field.oneOf('InPlace', 'Surge', 'BlueGreen'),
  maxSurge: amountField.describe('How many nodes are added before any is drained.'),
  maxUnavailable: amountField.describe('How many nodes may be out without a new one in their place.'),
  drainTimeout: durationField,
  onTimeout: field.oneOf('Fail', 'Force').describe('What follows a drain that has not ended in time.'),
});

const spec = field.object(
  {
    nodes: selectorField.describe("Its members. Default: those of the platform's group of this name."),
    count: nodeCount.describe('What if it had this many nodes.'),
    minCount: nodeCount,
    maxCount: nodeCount.describe('An autoscaler may grow it to this many nodes.'),
    template: field
      .object(NODE_FIELDS)
      .describe('Its new nodes. Default: like its members. Labels and taints apply to those too.'),
    upgrade: upgrade.describe("Default: the platform's own procedure."),
  },
  {
    rules: [
      {
        cel: '!has(self.minCount) || !has(self.maxCount) || self.minCount <= self.maxCount',
        holds: ({ minCount = 0, maxCount = Infinity }) => minCount <= maxCount,
        at: 'minCount',
        message: 'must not be above maxCount',
      },
    ],
  },
);

export type NodeGroupSpec = ValueOf<typeof spec>;
export type NodeGroupObject = KubeObject & { spec: NodeGroupSpec };

export const NODE_GROUP_KIND = defineOwnKind('NodeGroup', {
  description: 'A set of like nodes that something can add to, shrink or replace.',
  spec,
});
