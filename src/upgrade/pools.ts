import { etcdNodes } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { CLUSTER_REF } from '../model/document.ts';
import type { NotModelled } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { IntOrPercent } from '../model/objects.ts';
import { machineConfigPools, openShiftPlan, resolveMaxUnavailable } from '../platforms/openshift/upgrade-pools.ts';
import type { Unavailable, UpgradePlan, UpgradePool } from '../platforms/upgrade-plan.ts';
import type { Prepared } from '../prepare/prepare.ts';

/** The first release whose machine-config operator keeps the arbiter waiting for the masters. */
export const COUPLED_SINCE = '4.23';

export function isUncoupled(version: string | undefined): boolean {
  return version !== undefined && version.localeCompare(COUPLED_SINCE, 'en', { numeric: true }) < 0;
}

/** The control plane goes first, a node at a time, and then the others, each in the order of the input. */
function kubernetesPlan(world: World, maxUnavailable: IntOrPercent | undefined): UpgradePlan {
  const { nodes: all } = world.cluster;
  const isControlPlane = (node: Node): boolean =>
    etcdNodes(world).includes(node) || node.roles.some((role) => /^(control-?plane|master)$/.test(role));
  const pools = [true, false].flatMap((controlPlane): UpgradePool[] => {
    const nodes = all.filter((node) => isControlPlane(node) === controlPlane);
    if (!nodes[0]) return [];
    const about = { ref: CLUSTER_REF, source: nodes[0].document.source };
    const name = controlPlane ? 'control-plane' : 'worker';
    const width = controlPlane ? 1 : resolveMaxUnavailable(maxUnavailable, nodes);
    return [{ about, name, nodes, maxUnavailable: width, paused: false, controlPlane }];
  });
  const down: Unavailable = { reason: 'is not Ready', fate: 'stays' };
  const unavailable = new Map(all.filter(({ ready }) => !ready).map((node) => [node, down]));
  return { lanes: [pools], unavailable, byOperator: false };
}

/** `maxUnavailable` is for the pools outside the control plane. */
export function planUpgrade(
  { documents, platform, world }: Prepared,
  maxUnavailable: IntOrPercent | undefined,
): { plan: UpgradePlan; notModelled: NotModelled[] } {
  const { plan, notModelled } =
    platform.name !== 'OpenShift' && machineConfigPools(documents).length === 0
      ? { plan: kubernetesPlan(world, maxUnavailable), notModelled: [] }
      : openShiftPlan(documents, world.cluster.nodes, { maxUnavailable, coupled: !isUncoupled(platform.version) });
  if (maxUnavailable !== undefined && plan.lanes.flat().every(({ controlPlane }) => controlPlane))
    notModelled.push({
      object: CLUSTER_REF,
      reason: '--max-unavailable has no effect, as every node is in the control plane',
    });
  return { plan, notModelled };
}
