// Edits a workload's tolerations, node selector and affinity so that its pods go to a Placement's nodes.
import { unique } from '../model/collections.ts';
import { type FieldPath, refKey } from '../model/document.ts';
import type { Labels, LabelSelector, NodeSelectorTerm, ObjectMeta, SelectorRequirement } from '../model/objects.ts';
import { sameValue, valueAt } from '../model/patch.ts';
import { formatRequirement, labelOf, requirementsOf, selects, selectsNode } from '../model/selector.ts';
import { onlyTolerates } from './daemon-sets.ts';
import type { Draft } from './draft.ts';
import {
  CONTROL_PLANE_LABEL,
  hostedAffinity,
  hostedTolerations,
  OWN_POOL,
  REQUEST_SERVING,
  SHARED_POOL,
} from './hosted-profile.ts';
import type { PlacementPool } from './pool.ts';
import type { Target } from './target.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

/** Collects the warnings and errors of one Placement. */
export interface Remarks {
  /** Part of the Placement has no effect. */
  warn: (message: string) => void;
  /** The Placement cannot be applied. */
  refuse: (message: string) => void;
}

function addProfile(draft: Draft, { paths, namespace }: Target): void {
  // A HostedCluster has no such fields: HyperShift itself gives its pods the profile.
  if (!paths.affinity || !paths.podLabels) return;
  draft.set([...paths.podLabels, CONTROL_PLANE_LABEL], namespace);
  draft.tolerate(paths.tolerations, hostedTolerations(namespace));
  const affinity = hostedAffinity(namespace);
  for (const kind of ['nodeAffinity', 'podAffinity'] as const) {
    for (const term of affinity[kind]?.[PREFERRED] ?? []) draft.add([...paths.affinity, kind, PREFERRED], term);
  }
}

/**
 * Adds "one of these choices must match" to the required node affinity. The existing terms are ORed, so each term gets
 * the first choice, and is copied once for every other choice. An empty term matches no node, and is left as it is.
 */
function requireAffinity(draft: Draft, affinity: FieldPath, choices: SelectorRequirement[][]): void {
  if (choices.some((choice) => choice.length === 0)) return;
  const path = [...affinity, 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'];
  const terms = draft.list<NodeSelectorTerm>(path);
  if (terms.length === 0) for (const matchExpressions of choices) draft.add(path, { matchExpressions });
  for (const [at, term] of terms.entries()) {
    const own = term.matchExpressions ?? [];
    if (own.length === 0 && !term.matchFields?.length) continue;
    if (choices.some((choice) => choice.every((wanted) => own.some((existing) => sameValue(existing, wanted)))))
      continue;
    for (const requirement of choices[0]!) draft.add([...path, at, 'matchExpressions'], requirement);
    for (const choice of choices.slice(1)) draft.add(path, { ...term, matchExpressions: [...own, ...choice] });
  }
}

/** The value with which a nodeSelector can express the requirement, if there is exactly one. */
function plainValue({ key, operator, values = [] }: SelectorRequirement, { nodes }: PlacementPool): string | undefined {
  const seen = operator === 'Exists' ? unique(nodes.map(({ object }) => labelOf(object.metadata.labels, key))) : values;
  return (operator === 'In' || operator === 'Exists') && seen.length === 1 ? seen[0] : undefined;
}

/** A node belongs to the pool if it matches any one of these selectors. */
function choicesOf({ namespace, paths }: Target, { selector, nodes }: PlacementPool): LabelSelector[] {
  if (selector) return [selector];
  const [shared, own] = [{ matchLabels: { [SHARED_POOL]: 'true' } }, { matchLabels: { [OWN_POOL]: namespace } }];
  if (!paths.nodeSelector) return [shared, own];
  // A nodeSelector has no OR. Request-serving nodes also carry the cluster's label, but accept only a few pods.
  const isOwn = (labels: Labels = {}): boolean => selects(own, labels) && labels[REQUEST_SERVING] === undefined;
  return [nodes.some(({ object }) => isOwn(object.metadata.labels)) ? own : shared];
}

function requireNodes(draft: Draft, target: Target, pool: PlacementPool, { refuse }: Remarks): void {
  const { nodeSelector, affinity, tolerations } = target.paths;
  const existing = (valueAt(draft.object, nodeSelector ?? [...tolerations.slice(0, -1), 'nodeSelector']) ??
    {}) as Labels;
  const needsAffinity = (requirement: SelectorRequirement): boolean => {
    const current = labelOf(existing, requirement.key);
    if (current !== undefined && selects({ matchExpressions: [requirement] }, existing)) return false;
    if (!nodeSelector) return true;
    const [wanted, value] = [formatRequirement(requirement), plainValue(requirement, pool)];
    if (current !== undefined) {
      refuse(
        `requires ${wanted}, but ${refKey(target.ref)} selects ${requirement.key}=${current}; remove one of the two`,
      );
    } else if (value !== undefined) draft.set([...nodeSelector, requirement.key], value);
    else if (affinity) return true;
    else refuse(`requires "${wanted}", but ${refKey(target.ref)} takes only matchLabels; give those nodes one label`);
    return false;
  };
  const choices = choicesOf(target, pool).map((choice) => requirementsOf(choice).filter(needsAffinity));
  if (affinity) requireAffinity(draft, affinity, choices);
}

function preferNodes(
  draft: Draft,
  { paths, ref, namespace, workloadOf }: Target,
  pool: PlacementPool,
  { warn }: Remarks,
): void {
  const preference = { matchExpressions: requirementsOf(pool.selector ?? {}) };
  if (preference.matchExpressions.length === 0) return;
  if (paths.affinity) {
    const path = [...paths.affinity, 'nodeAffinity', PREFERRED];
    return draft.add(path, { weight: 100, preference }, (existing) => sameValue(existing.preference, preference));
  }
  const isPreferredByHyperShift = ({ labels = {} }: ObjectMeta): boolean =>
    labels[SHARED_POOL] === 'true' || labels[OWN_POOL] === namespace;
  const hosted = !workloadOf;
  if (hosted && (pool.addsSharedLabel || pool.nodes.some(({ object }) => isPreferredByHyperShift(object.metadata))))
    return;
  warn(`${refKey(ref)} takes no preference for nodes, so its pods are only allowed on the pool; use mode: Require`);
}

/** Adds the pool's tolerations to the target, and the preferred or required affinity that the mode asks for. */
export function steer(draft: Draft, target: Target, pool: PlacementPool, remarks: Remarks): void {
  if (onlyTolerates(target, pool)) {
    const hosted = pool.spec.profile ? hostedTolerations(target.namespace) : [];
    return draft.tolerate(target.paths.tolerations, [...hosted, ...pool.tolerations]);
  }
  if (pool.spec.profile) addProfile(draft, target);
  draft.tolerate(target.paths.tolerations, pool.tolerations);
  if (pool.mode === 'Require') requireNodes(draft, target, pool, remarks);
  if (pool.mode === 'Prefer') preferNodes(draft, target, pool, remarks);
  const spec = pool.selector && pool.nodes.length > 0 && target.workloadOf?.(draft.object).template.spec;
  if (spec && !pool.nodes.some(({ object: { metadata } }) => selectsNode(spec, { labels: {}, ...metadata }))) {
    remarks.warn(`the node selector or affinity that ${refKey(target.ref)} already has rules out all of its nodes`);
  }
}
