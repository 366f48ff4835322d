// What a scheduler plugin tells the proofs about itself. The proofs know nothing else about any plugin.
import type { Cluster } from '../model/cluster.ts';
import { compareText } from '../model/collections.ts';
import type { AffinityTerm, PodGroup } from '../model/groups.ts';
import type { Node, TopologyDomains } from '../model/node.ts';
import { HOSTNAME } from '../model/objects.ts';
import type { NodeSelectorTerm } from '../model/objects.ts';
import type { Pod, Spread, Template } from '../model/pod.ts';

/** Something that pods hold and that a filter looks for, such as a host port or membership of a group of pods. */
export type ConflictKey = PodGroup | AffinityTerm | string;

type NodeTest = (node: number) => boolean;

/** One required constraint of a pod. `passes` says which nodes meet it now, by node index. */
export type Constraint =
  /** No pod's arrival or departure changes which nodes pass. */
  | { kind: 'fixed'; passes: NodeTest }
  /** A node passes if it has free capacity for the pod's requests. */
  | { kind: 'capacity'; passes: NodeTest }
  /** A node that passes goes on passing until this pod is placed, unless a holder of `key` arrives on that node. */
  | { kind: 'steady'; passes: NodeTest; key?: ConflictKey }
  /**
   * Only a holder of `key` closes a node, or its whole domain of `topology`, and a holder of the pod's own template
   * always does. At most `occupied` nodes have a holder now. `cause` names the constraint for people.
   */
  | {
      kind: 'exclusion';
      passes: NodeTest;
      key: ConflictKey;
      occupied: number;
      topology?: TopologyDomains;
      cause: string;
    }
  /** Every node fails while another holder of `key` is placed anywhere. */
  | { kind: 'unique'; passes: NodeTest; key: ConflictKey }
  /** Nothing changes unless a holder of `key` arrives or leaves. */
  | { kind: 'depends'; passes: NodeTest; key: ConflictKey }
  /** A topology spread constraint with `DoNotSchedule`. */
  | { kind: 'skew'; spread: Spread }
  /** Nothing may be assumed, so no bound proves anything about the pod. */
  | { kind: 'opaque' };

export interface Declaration {
  /** How far another pod's place bears on a node's verdict: not at all, on its own node, in a domain, or anywhere. */
  scope: 'static' | 'node' | 'domain' | 'cluster';
  /** The keys that a pod of this template holds. */
  holds: (template: Template, cluster: Cluster) => readonly ConflictKey[];
  /** The keys whose holders can change the filter's verdict on such a pod, other than by using up capacity. */
  watches: (template: Template, cluster: Cluster) => readonly ConflictKey[];
  /** `passes` is the plugin's own filter, or undefined if that has nothing to test just now. */
  constraints: (pod: Pod, passes: NodeTest | undefined, cluster: Cluster) => readonly Constraint[];
  /** The part of a node that it reads. Two nodes for which this is equal as JSON are interchangeable to the plugin. */
  reads: (cluster: Cluster) => (node: Node) => unknown;
  /** Whether a terminating pod of this template bears on other nodes than its own. */
  lingers: (template: Template) => boolean;
  /** Whether cordoning or losing one node can open another to such a pod. */
  countsNodes: (template: Template) => boolean;
}

const NOTHING_AT_ALL: readonly never[] = [];

/** For a plugin whose filter, if it has one, depends on no other pod. It still has to say what it reads. */
export const STATIC: Omit<Declaration, 'reads'> = {
  scope: 'static',
  holds: () => NOTHING_AT_ALL,
  watches: () => NOTHING_AT_ALL,
  constraints: (_, passes) => (passes ? [{ kind: 'fixed', passes }] : NOTHING_AT_ALL),
  lingers: () => false,
  countsNodes: () => false,
};

/** The safe declaration for any plugin: every pod may bear on every other, and no two nodes are alike. */
export const OPAQUE: Declaration = {
  scope: 'cluster',
  holds: () => ['every pod'],
  watches: () => ['every pod'],
  constraints: () => [{ kind: 'opaque' }],
  reads: () => (node) => node.name,
  lingers: () => true,
  countsNodes: () => true,
};

/** The key of every pod that mounts a claim or an inline disk. */
export function volumeKeys({ claims, disks }: Template): readonly ConflictKey[] {
  return claims.length + disks.length > 0 ? [ANY_VOLUME] : NOTHING_AT_ALL;
}

export const ANY_VOLUME = 'any volume';

/** A node's labels. Its hostname counts only where another node has the same, since it otherwise just names the node. */
export function readsLabels(cluster: Cluster): (node: Node) => unknown {
  const { perNode } = cluster.topology(HOSTNAME);
  return ({ labels }) =>
    Object.entries(labels)
      .map(([key, value]) => (key === HOSTNAME && perNode ? key : `${key}=${value}`))
      .sort(compareText);
}

/** Tells apart the nodes that these terms and names single out. */
export function readsNames(
  terms: readonly NodeSelectorTerm[],
  names: readonly unknown[] = [],
): (node: Node) => unknown {
  const inTerms = terms.flatMap(({ matchExpressions = [], matchFields = [] }) =>
    [...matchExpressions.filter(({ key }) => key === HOSTNAME), ...matchFields].flatMap(({ values = [] }) => values),
  );
  const named = new Set([...inTerms, ...names].filter(Boolean));
  return ({ name, labels }) => (named.has(name) || named.has(labels[HOSTNAME]) ? name : undefined);
}
