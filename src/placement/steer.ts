import { unique } from '../model/collections.ts';
import { TEMPLATE_HASH } from '../model/controller.ts';
import { refKey } from '../model/document.ts';
import type { FieldPath } from '../model/document.ts';
import { HOSTNAME, ZONE } from '../model/objects.ts';
import type {
  Labels,
  LabelSelector,
  NodeSelectorTerm,
  ObjectMeta,
  SelectorRequirement,
  TopologySpreadConstraint,
} from '../model/objects.ts';
import { sameValue, valueAt } from '../model/patch.ts';
import { formatRequirement, labelOf, requirementsOf, selects, selectsNode } from '../model/selector.ts';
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

/** Takes what a Placement has to say about itself. */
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
 * ANDs a choice of requirements into the required affinity. Its terms are alternatives too, so each gets the first
 * choice, and a copy for each other. An empty term matches nothing, and stays so.
 */
function requireAffinity(draft: Draft, affinity: FieldPath, choices: SelectorRequirement[][]): void {
  if (choices.some((choice) => choice.length === 0)) return;
  const path = [...affinity, 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'];
  const terms = draft.list<NodeSelectorTerm>(path);
  if (terms.length === 0) for (const matchExpressions of choices) draft.add(path, { matchExpressions });
  for (const [at, term] of terms.entries()) {
    const own = term.matchExpressions ?? [];
    if (own.length === 0 && !term.matchFields?.length) continue;
    if (choices.some((choice) => choice.every((wanted) => own.some((held) => sameValue(held, wanted))))) continue;
    for (const requirement of choices[0]!) draft.add([...path, at, 'matchExpressions'], requirement);
    for (const choice of choices.slice(1)) draft.add(path, { ...term, matchExpressions: [...own, ...choice] });
  }
}

/** The one value that stands for a requirement in a plain node selector. */
function plainValue({ key, operator, values = [] }: SelectorRequirement, { nodes }: PlacementPool): string | undefined {
  const seen = operator === 'Exists' ? unique(nodes.map(({ object }) => labelOf(object.metadata.labels, key))) : values;
  return (operator === 'In' || operator === 'Exists') && seen.length === 1 ? seen[0] : undefined;
}

/** The selectors of which a node must meet one. */
function choicesOf({ namespace, paths }: Target, { selector, nodes }: PlacementPool): LabelSelector[] {
  if (selector) return [selector];
  const [shared, own] = [{ matchLabels: { [SHARED_POOL]: 'true' } }, { matchLabels: { [OWN_POOL]: namespace } }];
  if (!paths.nodeSelector) return [shared, own];
  // A plain selector cannot say "either". Request-serving nodes are a cluster's own too, but take only a few pods.
  const isOwn = (labels: Labels = {}): boolean => selects(own, labels) && labels[REQUEST_SERVING] === undefined;
  return [nodes.some(({ object }) => isOwn(object.metadata.labels)) ? own : shared];
}

function confine(draft: Draft, target: Target, pool: PlacementPool, { refuse }: Remarks): void {
  const { nodeSelector, affinity, tolerations } = target.paths;
  const held = (valueAt(draft.object, nodeSelector ?? [...tolerations.slice(0, -1), 'nodeSelector']) ?? {}) as Labels;
  const needsAffinity = (requirement: SelectorRequirement): boolean => {
    const has = labelOf(held, requirement.key);
    if (has !== undefined && selects({ matchExpressions: [requirement] }, held)) return false;
    if (!nodeSelector) return true;
    const [wanted, value] = [formatRequirement(requirement), plainValue(requirement, pool)];
    if (has !== undefined) {
      refuse(`requires ${wanted}, but ${refKey(target.ref)} selects ${requirement.key}=${has}; remove one of the two`);
    } else if (value !== undefined) draft.set([...nodeSelector, requirement.key], value);
    else if (affinity) return true;
    else refuse(`requires "${wanted}", but ${refKey(target.ref)} takes only matchLabels; give those nodes one label`);
    return false;
  };
  const choices = choicesOf(target, pool).map((choice) => requirementsOf(choice).filter(needsAffinity));
  if (affinity) requireAffinity(draft, affinity, choices);
}

function prefer(
  draft: Draft,
  { paths, ref, namespace, workloadOf }: Target,
  pool: PlacementPool,
  { warn }: Remarks,
): void {
  const preference = { matchExpressions: requirementsOf(pool.selector ?? {}) };
  if (preference.matchExpressions.length === 0) return;
  if (paths.affinity) {
    const path = [...paths.affinity, 'nodeAffinity', PREFERRED];
    return draft.add(path, { weight: 100, preference }, (held) => sameValue(held.preference, preference));
  }
  const draws = ({ labels = {} }: ObjectMeta): boolean =>
    labels[SHARED_POOL] === 'true' || labels[OWN_POOL] === namespace;
  const hosted = !workloadOf;
  if (hosted && (pool.joinsShared || pool.nodes.some(({ object }) => draws(object.metadata)))) return;
  warn(`${refKey(ref)} takes no preference, so its pods only may run there; use mode: Require`);
}

/** Lets the target's pods onto the pool, and draws or confines them as the mode says. */
export function steer(draft: Draft, target: Target, pool: PlacementPool, remarks: Remarks): void {
  if (pool.spec.profile) addProfile(draft, target);
  draft.tolerate(target.paths.tolerations, pool.tolerations);
  if (pool.mode === 'Require') confine(draft, target, pool, remarks);
  if (pool.mode === 'Prefer') prefer(draft, target, pool, remarks);
  const spec = pool.selector && pool.nodes.length > 0 && target.workloadOf?.(draft.object).template.spec;
  if (spec && !pool.nodes.some(({ object: { metadata } }) => selectsNode(spec, { labels: {}, ...metadata }))) {
    remarks.warn(`the node selector or affinity that ${refKey(target.ref)} already has rules out all of its nodes`);
  }
}

/** One replica for each node is a count and a spread: the count alone lets two share a node. */
export function spread(
  draft: Draft,
  target: Target,
  { spec, mode, selector, nodes }: PlacementPool,
  { warn }: Remarks,
): void {
  const path = target.paths.spread;
  const workload = target.workloadOf?.(draft.object);
  if (!path || !workload) {
    if (spec.spread && !target.paths.affinity) warn(`spread is not set: ${refKey(target.ref)} spreads its own pods`);
    return;
  }
  const confined = mode === 'Require' || !selector;
  const keys = [
    ...(spec.spread === 'Zone' ? [ZONE] : []),
    ...(spec.spread === 'Node' || (spec.replicas === 'PerNode' && confined) ? [HOSTNAME] : []),
  ];
  const revision = workload.revisionLabel ?? TEMPLATE_HASH;
  for (const topologyKey of keys) {
    // A hard spread bars every node that lacks its key.
    const unlabelled =
      nodes.length > 0 && nodes.every(({ object }) => labelOf(object.metadata.labels, topologyKey) === undefined);
    if (unlabelled) warn(`none of its nodes has the label ${topologyKey}, so the spread has no effect`);
    const constraint: TopologySpreadConstraint = {
      maxSkew: 1,
      topologyKey,
      // A hard spread counts every node, and would push pods out of a pool that they only prefer.
      whenUnsatisfiable: !unlabelled && (confined || mode === 'Allow') ? 'DoNotSchedule' : 'ScheduleAnyway',
      labelSelector: workload.selector ?? { matchLabels: workload.template.metadata?.labels ?? {} },
      // Cordoned and lost nodes must not count as empty domains, nor old pods count against new ones.
      nodeTaintsPolicy: 'Honor',
      ...(workload.controller?.rollout === 'replica-sets' && { matchLabelKeys: [revision] }),
    };
    draft.add(
      path,
      constraint,
      (held) => held.topologyKey === topologyKey && held.whenUnsatisfiable === constraint.whenUnsatisfiable,
    );
  }
}
