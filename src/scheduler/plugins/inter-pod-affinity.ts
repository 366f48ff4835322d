import type { Cluster } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import type { AffinityTerm, Clause, PodGroup } from '../../model/groups.ts';
import type { Node, TopologyDomains } from '../../model/node.ts';
import { podName } from '../../model/pod.ts';
import type { Pod, Template } from '../../model/pod.ts';
import { formatSelector, selects } from '../../model/selector.ts';
import { readsLabels } from '../declaration.ts';
import type { ConflictKey, Constraint } from '../declaration.ts';
import { outside, sumByDomain } from '../framework.ts';
import type { Context, FilterPlugin, Plugin, ScorePlugin } from '../framework.ts';

function asIncoming({ features }: Cluster, clause: Clause): Clause {
  return features.looseNamespaceSelectors && selects(clause.namespaceSelector)
    ? { ...clause, namespaceSelector: {} }
    : clause;
}

export function incomingGroup(cluster: Cluster, { group }: AffinityTerm): PodGroup {
  const clause = group.clauses[0]!;
  return clause.namespaceSelector ? cluster.groups.group(asIncoming(cluster, clause)) : group;
}

/** A topology whose domains are closed by the pods in `occupied`. */
export interface AntiAffinityConflict {
  term: AffinityTerm;
  occupied: ReadonlyMap<Node, number>;
  /** The group that the pod's own term counts; absent where the term is an existing pod's. */
  own?: PodGroup;
}

/** The required anti-affinity that bears on a pod: its own terms first, then those of other pods that match it. */
export function antiAffinityConflicts(cluster: Cluster, template: Template): AntiAffinityConflict[] {
  const conflicts: AntiAffinityConflict[] = [];
  for (const term of template.terms) {
    if (!term.anti || !term.required) continue;
    const own = incomingGroup(cluster, term);
    conflicts.push({ term, occupied: own.placed, own });
  }
  for (const group of template.groups) {
    for (const term of group.terms) if (term.anti && term.required) conflicts.push({ term, occupied: term.holders });
  }
  return conflicts;
}

/** A pod's required affinity. An existing pod counts only if it matches every term. */
export function attractionOf(
  cluster: Cluster,
  template: Template,
): { terms: AffinityTerm[]; group: PodGroup } | undefined {
  const terms = template.terms.filter((term) => term.required && !term.anti);
  if (terms.length === 0) return undefined;
  return { terms, group: cluster.groups.group(...terms.map((term) => asIncoming(cluster, term.group.clauses[0]!))) };
}

/** By domain plus one, so that a node without the label reads a 0. */
function markDomains({ domainOf, values }: TopologyDomains, occupied: ReadonlyMap<Node, number>): Uint8Array {
  const marked = new Uint8Array(values.length + 1);
  for (const { index } of occupied.keys()) marked[domainOf[index]! + 1] = 1;
  marked[0] = 0;
  return marked;
}

/** Finds the first affinity term that a node fails. */
export function unmetAffinity(
  cluster: Cluster,
  template: Template,
): ((node: number) => AffinityTerm | undefined) | undefined {
  const attraction = attractionOf(cluster, template);
  if (!attraction) return undefined;
  const { terms, group } = attraction;
  const marks = terms.map(({ topology }) => markDomains(topology, group.placed));
  // The first pod of a group that is drawn to itself may go anywhere.
  const first = template.groups.includes(group) && marks.every((marked) => !marked.includes(1));
  return (node) =>
    terms.find(({ topology }, at) => {
      const domain = topology.domainOf[node]!;
      return first ? domain < 0 : marks[at]![domain + 1] === 0;
    });
}

function inTheWay({ term, occupied, own }: AntiAffinityConflict, node: Node): string[] {
  const { domainOf, key, values } = term.topology;
  const matches = (pod: Pod): boolean => (own ? pod.template.groups.includes(own) : pod.template.terms.includes(term));
  const [pod] = [...occupied.keys()]
    .filter(({ index }) => domainOf[index] === domainOf[node.index])
    .sort((a, b) => a.index - b.index)
    .flatMap(({ pods }) => pods.filter(matches));
  const place = `${key}=${values[domainOf[node.index]!]}`;
  return pod
    ? [own ? `${podName(pod)} is already in ${place}` : `the anti-affinity of ${podName(pod)} bars ${place}`]
    : [];
}

function filter({ cluster }: Context): FilterPlugin {
  return ({ template }) => {
    const unmet = unmetAffinity(cluster, template);
    const conflicts = antiAffinityConflicts(cluster, template)
      .filter(({ occupied }) => occupied.size > 0)
      .map((conflict) => ({
        conflict,
        domainOf: conflict.term.topology.domainOf,
        closed: markDomains(conflict.term.topology, conflict.occupied),
      }));
    if (!unmet && conflicts.length === 0) return undefined;
    const barring = (node: number): AntiAffinityConflict | undefined => {
      for (const each of conflicts) if (each.closed[each.domainOf[node]! + 1] === 1) return each.conflict;
      return undefined;
    };
    return {
      passes: (node) => unmet?.(node) === undefined && barring(node) === undefined,
      narrow: unmet
        ? undefined
        : (nodes) => conflicts.reduce((left, each) => outside(left, each.domainOf, each.closed), nodes),
      reject: (node) => {
        const term = unmet?.(node.index);
        if (term) {
          const { labelSelector, topologyKey } = term.written;
          const details = (): string[] => [
            `no pod matching ${formatSelector(labelSelector)} shares the node's ${topologyKey}`,
          ];
          return { reasons: ["node(s) didn't match pod affinity rules"], resolvable: false, details };
        }
        const conflict = barring(node.index)!;
        const reason = conflict.own
          ? "node(s) didn't match pod anti-affinity rules"
          : "node(s) didn't satisfy existing pods anti-affinity rules";
        return { reasons: [reason], resolvable: true, details: () => inTheWay(conflict, node) };
      },
    };
  };
}

function pullsOn(cluster: Cluster, template: Template): Map<TopologyDomains, Float64Array> {
  const pulls = new Map<TopologyDomains, Float64Array>();
  const { hardPodAffinityWeight = 1, ignorePreferredTermsOfExistingPods } = template.profile.args;
  if (ignorePreferredTermsOfExistingPods && template.terms.every(({ required }) => required)) return pulls;
  const add = ({ topology, anti, required, weight }: AffinityTerm, pods: ReadonlyMap<Node, number>): void => {
    const each = required ? hardPodAffinityWeight : anti ? -weight : weight;
    if (each === 0) return;
    for (const [{ index }, count] of pods) {
      const domain = topology.domainOf[index]!;
      if (domain >= 0)
        memo(pulls, topology, () => new Float64Array(topology.values.length + 1))[domain + 1]! += each * count;
    }
  };
  for (const term of template.terms) if (!term.required) add(term, incomingGroup(cluster, term).placed);
  for (const group of template.groups) {
    for (const term of group.terms) if (!(term.required && term.anti)) add(term, term.holders);
  }
  return pulls;
}

function score({ cluster }: Context): ScorePlugin {
  return {
    weight: 2,
    score: ({ template }, nodes, out) => {
      const pulls = pullsOn(cluster, template);
      if (pulls.size === 0) return undefined;
      const parts = [...pulls].map(([{ domainOf }, table]) => ({ domainOf, table }));
      const { least: lowest, most: highest } = sumByDomain(out, nodes, parts);
      if (lowest === highest) return 0;
      // Upstream divides first, so 29 of 100 gives 28.
      for (let at = 0; at < nodes.length; at++) out[at] = Math.trunc(100 * ((out[at]! - lowest) / (highest - lowest)));
      return out;
    },
  };
}

const keyOf = ({ own, term }: AntiAffinityConflict): ConflictKey => own ?? term;

function watches(template: Template, cluster: Cluster): ConflictKey[] {
  const keys = antiAffinityConflicts(cluster, template).map(keyOf);
  const attraction = attractionOf(cluster, template);
  return attraction ? [...keys, attraction.group] : keys;
}

function exclusionOf(cluster: Cluster, conflict: AntiAffinityConflict): Constraint {
  const {
    term: { topology },
    occupied,
  } = conflict;
  const shared = {
    kind: 'exclusion',
    cause: 'anti-affinity',
    key: keyOf(conflict),
    occupied: occupied.size,
    topology,
  } as const;
  if (topology.perNode) return { ...shared, passes: (node) => !occupied.has(cluster.nodes[node]!) };
  const closed = markDomains(topology, occupied);
  return { ...shared, passes: (node) => closed[topology.domainOf[node]! + 1] === 0 };
}

function constraints({ template }: Pod, _passes: unknown, cluster: Cluster): Constraint[] {
  const exclusions = antiAffinityConflicts(cluster, template).map((conflict) => exclusionOf(cluster, conflict));
  const attraction = attractionOf(cluster, template);
  if (!attraction) return exclusions;
  const unmet = unmetAffinity(cluster, template)!;
  return [...exclusions, { kind: 'depends', key: attraction.group, passes: (node) => unmet(node) === undefined }];
}

export const interPodAffinity: Plugin = {
  name: 'InterPodAffinity',
  filter,
  score,
  declares: {
    // The first pod of a group with affinity to itself may go anywhere, and the others may not.
    scope: 'cluster',
    holds: ({ groups, terms }) => [...groups, ...terms],
    watches,
    constraints,
    reads: readsLabels,
    lingers: ({ terms, groups }) =>
      [...terms, ...groups.flatMap((group) => group.terms)].some(
        (term) => !term.topology.perNode || (term.required && !term.anti),
      ),
    countsNodes: () => false,
  },
};
