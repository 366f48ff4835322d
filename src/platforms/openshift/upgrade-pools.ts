// Groups nodes into MachineConfigPools, and plans their upgrade as the machine config operator does.
import { compareText, groupBy } from '../../model/collections.ts';
import { refOf } from '../../model/document.ts';
import type { Document, Documents, NotModelled } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { ZONE } from '../../model/objects.ts';
import type { IntOrPercent } from '../../model/objects.ts';
import type { Pod } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { labelOf, selects } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { IN_PLACE, type Unavailable, type UpgradePlan, type UpgradePool } from '../upgrade-plan.ts';
import { MACHINE_CONFIG } from './upgrade-kinds.ts';
import type { MachineConfigPool } from './upgrade-kinds.ts';

export interface PoolOptions {
  /** Replaces the setting of every pool outside the control plane. */
  maxUnavailable?: IntOrPercent;
  /** Whether the arbiter pool waits for the master pool. */
  coupled: boolean;
}

const BUILT_IN = ['arbiter', 'master', 'worker'];

/** Resolves `maxUnavailable` to a number of nodes. Percentages round down, and the result is at least 1. */
export function resolveMaxUnavailable(maxUnavailable: IntOrPercent | undefined, nodes: readonly Node[]): number {
  return Math.max(1, scaled(maxUnavailable ?? 1, nodes.length, 'down'));
}

function builtInPool({ roles }: Node): string {
  if (roles.includes('arbiter')) return 'arbiter';
  return roles.includes('master') || roles.includes('control-plane') ? 'master' : 'worker';
}

/** The node's pool, or why it has none. A built-in pool that the input lacks is implied. */
function poolOf(node: Node, given: ReadonlyMap<string, Document<MachineConfigPool>>): string | { none: string } {
  const own = builtInPool(node);
  const matching = [...given].flatMap(([name, { object }]) => {
    const selector = object.spec?.nodeSelector;
    const byRole = BUILT_IN.includes(name) ? name === own : node.roles.includes(name);
    return (selector ? selects(selector, node.labels) : byRole) ? [name] : [];
  });
  if (!given.has(own)) matching.push(own);
  const custom = matching.filter((name) => !BUILT_IN.includes(name));
  if (custom.length > 1) return { none: `it matches the custom pools ${listOf(custom)}, and may be in only one` };
  const name = ['arbiter', 'master', ...custom, 'worker'].find((each) => matching.includes(each));
  return name ?? { none: 'no MachineConfigPool selects it' };
}

export function poolNameOf(node: Node, pools: readonly Document<MachineConfigPool>[]): string | undefined {
  const pool = poolOf(node, new Map(pools.map((each) => [each.object.metadata.name, each])));
  return typeof pool === 'string' ? pool : undefined;
}

/** Sorts nodes by zone, with unlabelled nodes last, and then oldest first. */
function inUpdateOrder(a: Node, b: Node): number {
  const [first, second] = [labelOf(a.labels, ZONE), labelOf(b.labels, ZONE)];
  const createdAt = ({ document }: Node): string => document.object.metadata.creationTimestamp ?? '';
  return (
    Number(first === undefined) - Number(second === undefined) ||
    compareText(first ?? '', second ?? '') ||
    compareText(createdAt(a), createdAt(b))
  );
}

function whyUnavailable({ name, ready, document: { object } }: Node): Unavailable | undefined {
  const annotation = (key: string): string | undefined =>
    labelOf(object.metadata.annotations, `${MACHINE_CONFIG}/${key}`);
  const state = annotation('state');
  const condition = object.status?.conditions?.find(({ type, status }) => type !== 'Ready' && status === 'True');
  if (!ready) return { reason: 'is not Ready', fate: 'stays' };
  if (state === 'Degraded' || state === 'Unreconcilable') return { reason: `is ${state}`, fate: 'stays' };
  if (condition) return { reason: `has ${condition.type}`, fate: 'stays' };
  if (state === 'Working' || annotation('currentConfig') !== annotation('desiredConfig'))
    return { reason: 'is being updated', fate: 'resumes' };
  return object.spec?.unschedulable
    ? { reason: 'is cordoned', fate: 'stays', remedy: `Uncordon ${name} before the upgrade.` }
    : undefined;
}

function isOperator({ template: { workload } }: Pod): boolean {
  return (
    workload.ref.name === 'machine-config-operator' && workload.ref.namespace === 'openshift-machine-config-operator'
  );
}

export function machineConfigPools(documents: Documents): readonly Document<MachineConfigPool>[] {
  return documents.of<MachineConfigPool>('MachineConfigPool', MACHINE_CONFIG);
}

/** `override` replaces the `maxUnavailable` of a pool outside the control plane. */
function upgradePool(
  name: string,
  members: Node[],
  document: Document<MachineConfigPool> | undefined,
  override: IntOrPercent | undefined,
): UpgradePool {
  const spec = document?.object.spec ?? {};
  const { source } = document ?? members[0]!.document;
  const controlPlane = name === 'master' || name === 'arbiter';
  const maxUnavailable = controlPlane ? spec.maxUnavailable : (override ?? spec.maxUnavailable);
  return {
    about: { ref: { kind: 'MachineConfigPool', namespace: '', name }, source },
    name,
    nodes: members.sort(inUpdateOrder),
    maxUnavailable: name === 'arbiter' ? 1 : resolveMaxUnavailable(maxUnavailable, members),
    paused: spec.paused ?? false,
    controlPlane,
    procedure: { ...IN_PLACE, manager: 'OpenShift', marks: 'soft-taint' },
    ...(name === 'master' && { holdsBack: isOperator }),
  };
}

function isWindows({ labels }: Node): boolean {
  return labelOf(labels, 'kubernetes.io/os') === 'windows';
}

function poolsByName(documents: Documents): Map<string, Document<MachineConfigPool>> {
  return new Map(machineConfigPools(documents).map((document) => [document.object.metadata.name, document]));
}

/** The Linux nodes that no pool will update, each with the reason. */
export function nodesWithoutPool(documents: Documents, nodes: readonly Node[]): { node: Node; reason: string }[] {
  const given = poolsByName(documents);
  return nodes.flatMap((node) => {
    const pool = isWindows(node) ? '' : poolOf(node, given);
    return typeof pool === 'string' ? [] : { node, reason: pool.none };
  });
}

/** The upgrade as the machine-config operator runs it, and the nodes that are not its to update. */
export function openShiftPlan(
  documents: Documents,
  nodes: readonly Node[],
  { maxUnavailable, coupled }: PoolOptions,
): { plan: UpgradePlan; notModelled: NotModelled[] } {
  const given = poolsByName(documents);
  const members = groupBy(
    nodes.filter((node) => !isWindows(node)),
    (node) => poolOf(node, given),
  );
  const pools = [...members].flatMap(([name, own]) =>
    typeof name === 'string' ? upgradePool(name, own, given.get(name), maxUnavailable) : [],
  );
  const notModelled = nodes.filter(isWindows).map(({ document }) => ({
    object: refOf(document.object),
    reason: 'left out of the upgrade, as no pool manages a Windows node',
  }));
  const rank = ({ name, controlPlane }: UpgradePool): number => (name === 'master' ? 0 : controlPlane ? 1 : 2);
  pools.sort((a, b) => rank(a) - rank(b) || compareText(a.name, b.name));
  const lanes = [...groupBy(pools, (pool) => (coupled && pool.controlPlane ? '' : pool.name)).values()];
  const unavailable = new Map<Node, Unavailable>();
  for (const node of pools.flatMap((pool) => pool.nodes)) {
    const why = whyUnavailable(node);
    if (why) unavailable.set(node, why);
  }
  return { plan: { lanes, unavailable, byOperator: true }, notModelled };
}
