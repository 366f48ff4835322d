import { compareText, memo } from '../model/collections.ts';
import type { Document, Documents } from '../model/document.ts';
import { ROLE_PREFIX } from '../model/objects.ts';
import type { Labels, LabelSelector, NodeObject, Taint, Toleration } from '../model/objects.ts';
import { requirementsOf, selects } from '../model/selector.ts';
import { barringTaints, formatTaint, isConditionTaint, tolerationFor } from '../model/taints.ts';
import { OWN_POOL, SHARED_POOL } from './hosted-profile.ts';
import { placementsIn } from './placement.ts';
import type { Placement, PlacementSpec } from './placement.ts';

/** The key of the taint on an exclusive pool. Its value is the name of the Placement. */
const EXCLUSIVE_KEY = 'stowage.dev/placement';

/** A Placement with the nodes that it selects. */
export interface PlacementPool {
  placement: Document<Placement>;
  name: string;
  spec: PlacementSpec;
  mode: NonNullable<PlacementSpec['mode']>;
  /** Absent where the Placement says nothing of nodes. */
  selector: LabelSelector | undefined;
  /** For a profile without a selector, the nodes that carry HyperShift's labels. */
  nodes: Document<NodeObject>[];
  /** What its workloads need to get onto those nodes. */
  tolerations: Toleration[];
  /** Its nodes may take HyperShift's shared label, the only way to draw a HostedCluster. The taint bars the others. */
  joinsShared: boolean;
}

export function exclusiveTaint(name: string): Taint {
  return { key: EXCLUSIVE_KEY, value: name, effect: 'NoSchedule' };
}

export function isExclusiveTaint({ key, effect }: Taint): boolean {
  return key === EXCLUSIVE_KEY && effect === 'NoSchedule';
}

const PASSING =
  /^node\.(cloudprovider\.kubernetes|cluster\.x-k8s)\.io\/|^karpenter\.sh\/|^aws-node-termination-handler\/|ClusterAutoscaler$|not-ready$|^UpdateInProgress$|impending-node-termination$|kured/;

/** Whether the taint says what a node is for, and not that it is starting, failing or about to go. */
export function isLasting(taint: Taint): boolean {
  return !isConditionTaint(taint) && !PASSING.test(taint.key);
}

function namedKeys(selector: LabelSelector | undefined): string[] {
  return requirementsOf(selector ?? {})
    .filter(({ operator }) => operator === 'In' || operator === 'Exists')
    .map(({ key }) => key);
}

/** With no node to read, a role in the selector stands for its usual taint. A bare-metal arbiter has two. */
function roleTaints(selector: LabelSelector | undefined): Taint[] {
  return namedKeys(selector)
    .filter((key) => key.startsWith(ROLE_PREFIX) && key !== `${ROLE_PREFIX}worker`)
    .flatMap((key) => (key === `${ROLE_PREFIX}arbiter` ? [key, `${ROLE_PREFIX}master`] : key))
    .map((key) => ({ key, effect: 'NoSchedule' }));
}

/**
 * The taints that belong to the pool: those on all of its nodes, and those whose key the selector names. One that
 * only some nodes carry is there for another reason, unless the mode is Allow or no node could be entered otherwise.
 */
function poolTaints({ mode, selector, spec }: PlacementPool, lists: Taint[][]): Taint[] {
  const carriers = new Map<string, { taint: Taint; nodes: number }>();
  for (const taint of lists.flat()) memo(carriers, formatTaint(taint), () => ({ taint, nodes: 0 })).nodes++;
  const all = [...carriers]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, carried]) => carried)
    .filter(({ taint }) => !spec.profile || taint.key !== OWN_POOL);
  const named = namedKeys(selector);
  const own = all.filter(({ taint, nodes }) => nodes === lists.length || named.includes(taint.key));
  const tolerations = own.map(({ taint }) => tolerationFor(taint));
  const enough = mode !== 'Allow' && lists.some((taints) => barringTaints(tolerations, taints).length === 0);
  return (enough ? own : all).map(({ taint }) => taint);
}

function isMember({ nodes, profile, workloads }: PlacementSpec, labels: Labels = {}): boolean {
  if (nodes || !profile) return selects(nodes, labels);
  return labels[SHARED_POOL] === 'true' || workloads.namespaces.includes(labels[OWN_POOL] ?? '');
}

/** Every Placement's pool, by name. */
export function poolsIn(documents: Documents): PlacementPool[] {
  const all = documents.of<NodeObject>('Node');
  // A label that some Placement selects by cannot be handed out: that would change the pools.
  const sharedIsFree = placementsIn(documents).every(({ object: { spec } }) =>
    requirementsOf(spec.nodes ?? {}).every(({ key }) => key !== SHARED_POOL),
  );
  const pools = placementsIn(documents)
    .map((placement): PlacementPool => {
      const { spec, metadata } = placement.object;
      const nodes = all.filter(({ object }) => isMember(spec, object.metadata.labels));
      const mode = spec.mode ?? 'Prefer';
      const joinsShared = Boolean(spec.profile && spec.exclusive) && mode === 'Prefer' && sharedIsFree;
      return { placement, name: metadata.name, spec, mode, selector: spec.nodes, nodes, tolerations: [], joinsShared };
    })
    .sort((a, b) => compareText(a.name, b.name));
  const exclusive = pools.filter(({ spec }) => spec.exclusive);
  const holders = new Map(exclusive.flatMap(({ name, nodes }) => nodes.map((node) => [node, name] as const)));
  // The taints that a node will have once every Placement is applied, so that applying them again adds nothing.
  const taintsOf = (node: Document<NodeObject>): Taint[] => {
    const holder = holders.get(node);
    const isDecidedHere = (taint: Taint): boolean =>
      isExclusiveTaint(taint) && (holder !== undefined || pools.some(({ name }) => name === taint.value));
    const kept = node.object.spec?.taints?.filter((taint) => isLasting(taint) && !isDecidedHere(taint)) ?? [];
    return holder === undefined ? kept : [...kept, exclusiveTaint(holder)];
  };
  for (const pool of pools) {
    const taints =
      pool.selector && pool.nodes.length > 0 ? poolTaints(pool, pool.nodes.map(taintsOf)) : roleTaints(pool.selector);
    const alike = exclusive.filter(({ selector }) => JSON.stringify(selector) === JSON.stringify(pool.selector));
    taints.push(...alike.map(({ name }) => exclusiveTaint(name)));
    pool.tolerations = [...taints.map(tolerationFor), ...(pool.spec.tolerations ?? [])];
  }
  return pools;
}
