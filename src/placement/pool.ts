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
  /** Absent if the Placement has no `nodes`. */
  selector: LabelSelector | undefined;
  /** For a profile without a selector, the nodes that carry HyperShift's labels. */
  nodes: Document<NodeObject>[];
  /** What its workloads need to get onto those nodes. */
  tolerations: Toleration[];
  /** Whether its nodes get HyperShift's shared label, which is the only way to make a HostedCluster prefer them. */
  addsSharedLabel: boolean;
}

export function exclusiveTaint(name: string): Taint {
  return { key: EXCLUSIVE_KEY, value: name, effect: 'NoSchedule' };
}

export function isExclusiveTaint({ key, effect }: Taint): boolean {
  return key === EXCLUSIVE_KEY && effect === 'NoSchedule';
}

const TEMPORARY_TAINTS =
  /^node\.(cloudprovider\.kubernetes|cluster\.x-k8s)\.io\/|^karpenter\.sh\/|^aws-node-termination-handler\/|ClusterAutoscaler$|not-ready$|^UpdateInProgress$|impending-node-termination$|kured/;

/** Whether the taint says what a node is for, and not that it is starting, failing or about to go. */
export function isLasting(taint: Taint): boolean {
  return !isConditionTaint(taint) && !TEMPORARY_TAINTS.test(taint.key);
}

/** The labels that the selector asks for, rather than rules out. */
export function namedKeys(selector: LabelSelector | undefined): string[] {
  return requirementsOf(selector ?? {})
    .filter(({ operator }) => operator === 'In' || operator === 'Exists')
    .map(({ key }) => key);
}

/** If no node matches, each role in the selector is assumed to have its usual taint. A bare-metal arbiter has two. */
function roleTaints(selector: LabelSelector | undefined): Taint[] {
  return namedKeys(selector)
    .filter((key) => key.startsWith(ROLE_PREFIX) && key !== `${ROLE_PREFIX}worker`)
    .flatMap((key) => (key === `${ROLE_PREFIX}arbiter` ? [key, `${ROLE_PREFIX}master`] : key))
    .map((key) => ({ key, effect: 'NoSchedule' }));
}

/**
 * The taints that belong to the pool: those on all of its nodes, and those whose key the selector names. One that
 * only some nodes carry is there for another reason, unless the mode is Allow or the pods could otherwise run on no node.
 */
function poolTaints({ mode, selector, spec }: PlacementPool, lists: Taint[][]): Taint[] {
  const counts = new Map<string, { taint: Taint; nodes: number }>();
  for (const taint of lists.flat()) memo(counts, formatTaint(taint), () => ({ taint, nodes: 0 })).nodes++;
  const all = [...counts]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, counted]) => counted)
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

/** Every Placement's pool, sorted by name. */
export function poolsIn(documents: Documents): PlacementPool[] {
  const all = documents.of<NodeObject>('Node');
  // If a Placement selects nodes by the shared label, adding that label would change its pool.
  const sharedLabelIsUnused = placementsIn(documents).every(({ object: { spec } }) =>
    requirementsOf(spec.nodes ?? {}).every(({ key }) => key !== SHARED_POOL),
  );
  const pools = placementsIn(documents)
    .map((placement): PlacementPool => {
      const { spec, metadata } = placement.object;
      const nodes = all.filter(({ object }) => isMember(spec, object.metadata.labels));
      const mode = spec.mode ?? 'Prefer';
      const addsSharedLabel = Boolean(spec.profile && spec.exclusive) && mode === 'Prefer' && sharedLabelIsUnused;
      return {
        placement,
        name: metadata.name,
        spec,
        mode,
        selector: spec.nodes,
        nodes,
        tolerations: [],
        addsSharedLabel,
      };
    })
    .sort((a, b) => compareText(a.name, b.name));
  const exclusive = pools.filter(({ spec }) => spec.exclusive);
  const exclusiveOwners = new Map(exclusive.flatMap(({ name, nodes }) => nodes.map((node) => [node, name] as const)));
  // The taints that a node will have once every Placement is applied, so that applying them again adds nothing.
  const taintsOf = (node: Document<NodeObject>): Taint[] => {
    const owner = exclusiveOwners.get(node);
    const isManaged = (taint: Taint): boolean =>
      isExclusiveTaint(taint) && (owner !== undefined || pools.some(({ name }) => name === taint.value));
    const kept = node.object.spec?.taints?.filter((taint) => isLasting(taint) && !isManaged(taint)) ?? [];
    return owner === undefined ? kept : [...kept, exclusiveTaint(owner)];
  };
  for (const pool of pools) {
    const taints =
      pool.selector && pool.nodes.length > 0 ? poolTaints(pool, pool.nodes.map(taintsOf)) : roleTaints(pool.selector);
    const sameSelector = exclusive.filter(({ selector }) => JSON.stringify(selector) === JSON.stringify(pool.selector));
    taints.push(...sameSelector.map(({ name }) => exclusiveTaint(name)));
    pool.tolerations = [...taints.map(tolerationFor), ...(pool.spec.tolerations ?? [])];
  }
  return pools;
}
