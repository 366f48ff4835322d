import { unique } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { FieldPath } from '../model/document.ts';
import { HOSTNAME, ZONE } from '../model/objects.ts';
import type { Labels, NodeSelectorTerm, Requirement, TopologySpreadConstraint } from '../model/objects.ts';
import { sameValue, valueAt } from '../model/patch.ts';
import { formatRequirement, labelOf, requirementsOf, selects } from '../model/selector.ts';
import type { Draft } from './draft.ts';
import { CONTROL_PLANE_LABEL, hostedAffinity, hostedTolerations } from './hosted-profile.ts';
import type { Pool } from './pool.ts';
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

/** Terms are alternatives, so each one gets the requirements. An empty term matches nothing, and stays so. */
function requireAffinity(draft: Draft, affinity: FieldPath, requirements: Requirement[]): void {
  if (requirements.length === 0) return;
  const path = [...affinity, 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'];
  const terms = draft.list<NodeSelectorTerm>(path);
  if (terms.length === 0) draft.add(path, { matchExpressions: requirements });
  for (const [at, term] of terms.entries()) {
    if (!term.matchExpressions?.length && !term.matchFields?.length) continue;
    for (const requirement of requirements) draft.add([...path, at, 'matchExpressions'], requirement);
  }
}

/** The one value that stands for a requirement in a plain node selector. */
function plainValue({ key, operator, values = [] }: Requirement, { nodes }: Pool): string | undefined {
  const seen = operator === 'Exists' ? unique(nodes.map(({ object }) => labelOf(object.metadata.labels, key))) : values;
  return (operator === 'In' || operator === 'Exists') && seen.length === 1 ? seen[0] : undefined;
}

function confine(draft: Draft, target: Target, pool: Pool, { refuse }: Remarks): void {
  const { nodeSelector, affinity, tolerations } = target.paths;
  const held = (valueAt(draft.object, nodeSelector ?? [...tolerations.slice(0, -1), 'nodeSelector']) ?? {}) as Labels;
  const rest: Requirement[] = [];
  for (const requirement of requirementsOf(pool.selector ?? {})) {
    const has = labelOf(held, requirement.key);
    if (has !== undefined && selects({ matchExpressions: [requirement] }, held)) continue;
    const [wanted, value] = [formatRequirement(requirement), plainValue(requirement, pool)];
    if (nodeSelector && has !== undefined) {
      refuse(`requires ${wanted}, but ${refKey(target.ref)} selects ${requirement.key}=${has}; remove one of the two`);
    } else if (nodeSelector && value !== undefined) draft.set([...nodeSelector, requirement.key], value);
    else if (affinity) rest.push(requirement);
    else refuse(`requires "${wanted}", but ${refKey(target.ref)} takes only matchLabels; give those nodes one label`);
  }
  if (affinity) requireAffinity(draft, affinity, rest);
}

/** Lets the target's pods onto the pool, and draws or confines them as the mode says. */
export function steer(draft: Draft, target: Target, pool: Pool, remarks: Remarks): void {
  if (pool.spec.profile) addProfile(draft, target);
  draft.tolerate(target.paths.tolerations, pool.tolerations);
  if (pool.mode === 'Require') confine(draft, target, pool, remarks);
  const preference = { matchExpressions: requirementsOf(pool.selector ?? {}) };
  if (pool.mode !== 'Prefer' || preference.matchExpressions.length === 0) return;
  if (target.paths.affinity) {
    const path = [...target.paths.affinity, 'nodeAffinity', PREFERRED];
    draft.add(path, { weight: 100, preference }, (held) => sameValue(held.preference, preference));
  } else {
    remarks.warn(`${refKey(target.ref)} takes no preference, so its pods only may run there; use mode: Require`);
  }
}

/** One replica for each node is a count and a spread: the count alone lets two share a node. */
export function spread(draft: Draft, target: Target, { spec, mode, selector }: Pool, { warn }: Remarks): void {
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
  const revision = workload.ref.kind === 'DeploymentConfig' ? 'deployment' : 'pod-template-hash';
  for (const topologyKey of keys) {
    const constraint: TopologySpreadConstraint = {
      maxSkew: 1,
      topologyKey,
      // A hard spread counts every node, and would push pods out of a pool that they only prefer.
      whenUnsatisfiable: confined || mode === 'Allow' ? 'DoNotSchedule' : 'ScheduleAnyway',
      labelSelector: workload.selector ?? { matchLabels: workload.template.metadata?.labels ?? {} },
      // Cordoned and lost nodes must not count as empty domains, nor old pods count against new ones.
      nodeTaintsPolicy: 'Honor',
      ...(workload.controller === 'Deployment' && { matchLabelKeys: [revision] }),
    };
    draft.add(
      path,
      constraint,
      (held) => held.topologyKey === topologyKey && held.whenUnsatisfiable === constraint.whenUnsatisfiable,
    );
  }
}
