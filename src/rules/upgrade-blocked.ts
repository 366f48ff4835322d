import { aboutOf, type Documents } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { machineConfigPools, nodesWithoutPool } from '../platforms/openshift/upgrade-pools.ts';
import type { Gate } from '../platforms/upgrade-plan.ts';
import type { Rule } from './shared/rule.ts';

export function poollessNodes(documents: Documents, nodes: readonly Node[]): Gate[] {
  return nodesWithoutPool(documents, machineConfigPools(documents).length > 0 ? nodes : []).map(({ node, reason }) => ({
    about: aboutOf(node.document),
    nodes: [node.name],
    message: `It is never updated, as ${reason}.`,
    remedy: 'Change its node-role labels, or spec.nodeSelector of the MachineConfigPools, so that it is in one pool.',
  }));
}

/** The gates depend on the release to come, so only `simulate --upgrade` reports those. */
export const upgradeBlocked: Rule = {
  name: 'upgrade-blocked',
  severity: 'error',
  summary: 'Something other than a drain stops an upgrade',
  needs: 'nodes',
  check: ({ documents, cluster }) =>
    poollessNodes(documents, cluster.nodes.slice(0, cluster.given)).map((gate) => ({ ...gate, certainty: 'always' })),
};
