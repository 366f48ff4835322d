// Divides the nodes into pools, each with its platform's procedure, and puts the pools in order.
import { etcdNodes } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { compareText, groupBy, unique } from '../model/collections.ts';
import { CLUSTER_REF, type NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { Node } from '../model/node.ts';
import type { IntOrPercent } from '../model/objects.ts';
import { listOf } from '../model/words.ts';
import { controlPlanes, sequenceOf } from '../platforms/machines/control-planes.ts';
import type { ManagedGroup, UpgradeSettings } from '../platforms/node-groups/group.ts';
import { driftBudgets, type NodePool } from '../platforms/node-groups/karpenter.ts';
import { describeTimeout, procedureOf, upgradeStrategyOf } from '../platforms/node-groups/procedures.ts';
import { nodesInPool } from '../platforms/node-pool.ts';
import { withoutUndefined } from '../platforms/operators/read.ts';
import { machineConfigPools, openShiftPlan } from '../platforms/openshift/upgrade-pools.ts';
import type { Unavailable, UpgradePlan, UpgradePool } from '../platforms/upgrade-plan.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { scaled } from '../model/quantity.ts';
import { whyNeverReplaced } from '../rules/node-pinned.ts';

/** The first release whose machine-config operator keeps the arbiter waiting for the masters. */
export const COUPLED_SINCE = '4.23';

export function isUncoupled(version: string | undefined): boolean {
  return version !== undefined && version.localeCompare(COUPLED_SINCE, 'en', { numeric: true }) < 0;
}

/** The two limits are for the pools outside the control plane. */
export interface PlanOptions {
  maxUnavailable?: IntOrPercent;
  maxSurge?: IntOrPercent;
  pools?: readonly string[];
}

export interface Planned {
  plan: UpgradePlan;
  notModelled: NotModelled[];
}

/** Their groups roll on their own, and not one after another. */
const SIDE_BY_SIDE: readonly (string | undefined)[] = ['Karpenter', 'Cluster API', 'HyperShift'];

function isControlPlane(world: World, node: Node): boolean {
  return etcdNodes(world).includes(node) || node.roles.some((role) => /^(control-?plane|master)$/.test(role));
}

/** What the group's own objects say. Karpenter without its NodePool is taken to replace each node with a like one. */
function settingsOf(group: ManagedGroup | undefined): UpgradeSettings {
  if (group?.manager !== 'Karpenter' || !group.document) return group?.upgrade ?? {};
  const budgets = driftBudgets(group.document.object as NodePool);
  const amounts = budgets.map(({ nodes = '10%' }) =>
    scaled(/%/.test(`${nodes}`) ? nodes : Number(nodes), group.members.length, 'up'),
  );
  return { maxUnavailable: Math.min(group.members.length, ...amounts), ...group.upgrade };
}

function sortForUpgrade(nodes: Node[], { manager, order }: UpgradePool['procedure']): void {
  if (order === 'by-zone') nodes.sort((a, b) => compareText(a.zone ?? '', b.zone ?? ''));
  else if (manager === 'Cluster API' || manager === 'HyperShift') nodes.sort((a, b) => compareText(a.name, b.name));
}

function poolFor(
  group: ManagedGroup | undefined,
  nodes: Node[],
  controlPlane: boolean,
  flags: UpgradeSettings,
): UpgradePool {
  const isStatic = group?.manager === 'Karpenter' && !group.autoscaling;
  const stated = {
    ...settingsOf(group),
    ...(isStatic && { maxUnavailable: 0 }),
    ...(controlPlane ? { maxSurge: 0, maxUnavailable: 1 } : flags),
  };
  const { procedure, maxUnavailable } = procedureOf(
    isStatic ? 'Cluster API' : group?.manager,
    withoutUndefined(stated),
    nodes,
  );
  sortForUpgrade(nodes, procedure);
  return {
    about: group ?? { ref: CLUSTER_REF, source: nodes[0]!.document.source },
    name: group?.name ?? (controlPlane ? 'control-plane' : 'worker'),
    nodes,
    maxUnavailable,
    paused: false,
    controlPlane,
    procedure: isStatic ? { ...procedure, manager: 'Karpenter', marks: undefined } : procedure,
  };
}

/** A KubeadmControlPlane adds each machine in the emptiest failure domain, and removes one from the fullest. */
function asClusterApiRollsIt({ documents }: Prepared, pool: UpgradePool): UpgradePool {
  const nodeOf = (machine: string | undefined): Node | undefined =>
    pool.nodes.find(({ name, document }) =>
      [name, document.object.metadata.annotations?.['cluster.x-k8s.io/machine']].includes(machine),
    );
  const plane = controlPlanes(documents).find(
    ({ manager, unreadable, machines }) =>
      manager.kind === 'KubeadmControlPlane' && !unreadable && machines.some(({ name }) => nodeOf(name)),
  );
  if (plane?.manager.kind !== 'KubeadmControlPlane') return pool;
  const { steps } = sequenceOf(plane, { rollout: true });
  const removed = steps.flatMap((step) => ('remove' in step && nodeOf(step.remove)) || []);
  const zones = steps.flatMap((step) => ('add' in step ? (step.add ?? '') : []));
  return {
    ...pool,
    ...procedureOf('Cluster API', { maxSurge: plane.manager.maxSurge }, pool.nodes),
    about: plane,
    nodes: unique([...removed, ...pool.nodes]),
    newZones: new Map(removed.flatMap((node, at) => (zones[at] ? [[node, zones[at]]] : []))),
  };
}

function whyUnavailable(prepared: Prepared, pool: UpgradePool, node: Node): Unavailable | undefined {
  const pin = pool.procedure.manager === 'Karpenter' ? whyNeverReplaced(prepared, node) : undefined;
  if (pin) return { ...pin, fate: 'stays' };
  return node.ready || pool.procedure.forces ? undefined : { reason: 'is not Ready', fate: 'stays' };
}

/** The control plane goes first, and then each group. Nodes in no group are updated in place. */
function groupPlan(prepared: Prepared, flags: UpgradeSettings): UpgradePlan {
  const { world, platform } = prepared;
  const groups = new Map(platform.nodeGroups.groups.flatMap((group) => group.members.map((name) => [name, group])));
  const pools = [true, false].flatMap((controlPlane) => {
    const nodes = world.cluster.nodes.filter((node) => isControlPlane(world, node) === controlPlane);
    const own = [...groupBy(nodes, ({ name }) => groups.get(name))].map(([group, members]) =>
      poolFor(group, members, controlPlane, flags),
    );
    return own
      .sort((a, b) => compareText(a.name, b.name))
      .map((pool) => (controlPlane ? asClusterApiRollsIt(prepared, pool) : pool));
  });
  const lanes = groupBy(pools, (pool) =>
    !pool.controlPlane && SIDE_BY_SIDE.includes(pool.procedure.manager) ? pool : undefined,
  );
  const unavailable = pools.flatMap((pool) =>
    pool.nodes.flatMap((node) => {
      const why = whyUnavailable(prepared, pool, node);
      return why ? [[node, why] as const] : [];
    }),
  );
  return { lanes: [...lanes.values()], unavailable: new Map(unavailable), byOperator: false };
}

export function hasMachineConfig({ documents, platform }: Prepared): boolean {
  const isHosted = platform.nodeGroups.groups.some(({ manager }) => manager === 'HyperShift');
  // An Ansible inventory describes OpenShift 3, which a playbook upgrades.
  const isFromInventory = !platform.design && documents.of('Node').every(({ generated }) => generated);
  return machineConfigPools(documents).length > 0 || (platform.name === 'OpenShift' && !isHosted && !isFromInventory);
}

/** A stage is a pool, or some nodes of one. It is played even if it is paused, and no other pool is. */
function inStages({ world, platform }: Prepared, plan: UpgradePlan, names: readonly string[]): UpgradePlan {
  const all = plan.lanes.flat();
  const taken = new Set<Node>();
  const stages = names.flatMap((name) => {
    const named = all.filter((pool) => pool.name === name);
    const wanted = new Set(
      named.length > 0
        ? named.flatMap(({ nodes }) => nodes)
        : nodesInPool(world.cluster.nodes, name, platform.nodeGroups.groups),
    );
    if (wanted.size === 0)
      throw new InputError(
        `there is no pool ${name}; the pools are ${listOf(
          all.map((pool) => pool.name),
          8,
        )}`,
      );
    const own = all.map((pool) => ({
      ...pool,
      name,
      paused: false,
      nodes: pool.nodes.filter((node) => wanted.has(node) && !taken.has(node)),
    }));
    for (const node of wanted) taken.add(node);
    return own.filter(({ nodes }) => nodes.length > 0);
  });
  return { ...plan, lanes: [stages], unavailable: new Map([...plan.unavailable].filter(([node]) => taken.has(node))) };
}

/** Pausing the arbiter is how an older release is made to wait for the masters. */
function withArbiterLast({ plan, notModelled }: Planned): Planned {
  const arbiter = plan.lanes.flat().find(({ name, paused }) => name === 'arbiter' && paused);
  if (!arbiter) return { plan, notModelled };
  const lanes = plan.lanes
    .filter((lane) => !lane.includes(arbiter))
    .map((lane) => (lane[0]!.name === 'master' ? [...lane, { ...arbiter, paused: false }] : lane));
  const reason =
    'it is paused, and is taken to be unpaused once the masters are updated; the upgrade does not end until then';
  return { plan: { ...plan, lanes }, notModelled: [...notModelled, { object: arbiter.about.ref, reason }] };
}

function assumedSettings({ platform }: Prepared, { lanes }: UpgradePlan, flags: UpgradeSettings): NotModelled[] {
  return lanes.flat().flatMap(({ name, procedure, maxUnavailable, controlPlane }) => {
    const { manager, maxSurge } = procedure;
    const group = platform.nodeGroups.groups.find((each) => each.name === name);
    if (!manager || manager === 'OpenShift' || !group || controlPlane) return [];
    const stated = { ...settingsOf(group), ...flags };
    const assumed = [
      stated.strategy === undefined && `the strategy ${upgradeStrategyOf(procedure)}`,
      stated.maxSurge === undefined && maxSurge > 0 && `maxSurge ${maxSurge}`,
      stated.maxUnavailable === undefined && `maxUnavailable ${maxUnavailable}`,
      stated.drainSeconds === undefined && `a blocked drain that ${describeTimeout(procedure)}`,
    ].filter((each) => each !== false);
    const reason = `${manager} is taken to upgrade it with ${listOf(assumed, 4)}; spec.upgrade of a NodeGroup gives other settings`;
    return assumed.length > 0 ? { object: group.ref, reason } : [];
  });
}

export function planUpgrade(prepared: Prepared, { maxUnavailable, maxSurge, pools = [] }: PlanOptions = {}): Planned {
  const { documents, platform, world } = prepared;
  const coupled = !isUncoupled(platform.version);
  const byOperator = hasMachineConfig(prepared);
  const flags = withoutUndefined({ maxUnavailable, maxSurge });
  const whole = byOperator
    ? openShiftPlan(documents, world.cluster.nodes, { maxUnavailable, coupled })
    : { plan: groupPlan(prepared, flags), notModelled: [] };
  const { plan, notModelled } =
    pools.length > 0
      ? { ...whole, plan: inStages(prepared, whole.plan, pools) }
      : coupled
        ? whole
        : withArbiterLast(whole);
  const unused = [
    maxUnavailable !== undefined &&
      plan.lanes.flat().every(({ controlPlane }) => controlPlane) &&
      '--max-unavailable has no effect, as every node is in the control plane',
    maxSurge !== undefined &&
      byOperator &&
      '--max-surge has no effect, as a MachineConfigPool updates its nodes in place',
  ].flatMap((reason) => (reason ? { object: CLUSTER_REF, reason } : []));
  return { plan, notModelled: [...assumedSettings(prepared, plan, flags), ...notModelled, ...unused] };
}
