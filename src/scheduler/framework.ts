import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Template } from '../model/pod.ts';
import type { Profile } from '../model/profile.ts';
import type { Declaration } from './declaration.ts';
import type { NodeSets } from './node-sets.ts';
import type { SpreadDomains } from './spread-domains.ts';

/** A platform's own scheduler profile, by how NodeResourcesFit scores. `None` turns all scoring off. */
export type Scoring = 'LeastAllocated' | 'MostAllocated' | 'None';

export interface Context {
  cluster: Cluster;
  nodeSets: NodeSets;
  spreadDomains: SpreadDomains;
  profile: Profile;
}

export interface Rejection {
  plugin: string;
  /** Upstream's exact texts. */
  reasons: string[];
  /** Whether removing pods from the node could help. */
  resolvable: boolean;
  /** The taint, shortfall or pod that the reasons leave out. Worked out only for people. */
  details: () => string[];
}

/** A plugin's test for one pod. It holds counts, so it is good only until the cluster next changes. */
export interface Filter {
  /** By node index. */
  passes: (node: number) => boolean;
  /** Does the work of `narrow` faster, for a filter that many pods meet. */
  narrow?: (nodes: Int32Array) => Int32Array;
  /** A few nodes in order, among which are all that pass, where the filter knows that most do not. */
  shortlist?: () => readonly number[] | undefined;
  /** Equal for two nodes only if `reject` gives the same cause for them. `all` says that it does for any two. */
  likeness?: ((node: number) => unknown) | 'all';
  /** Only for a node that does not pass. */
  reject: (node: Node) => Omit<Rejection, 'plugin'>;
}

/** A filter, with the plugin that made it. */
export interface PluginFilter extends Filter {
  plugin: Plugin;
}

/** A PreFilter's refusal of the pod on every node. */
export interface Refusal {
  refusal: string;
}

/** Gives undefined when the plugin has nothing to test for this pod. */
export type FilterPlugin = (pod: Pod) => Filter | Refusal | undefined;

export interface ScorePlugin {
  weight: number;
  /**
   * Set if a node's score depends only on that node's own pods and on what this gives for the template. The score is
   * then kept until those pods change.
   */
  local?: (template: Template) => string;
  /**
   * Writes a score from 0 to 100 for each of `nodes` into `out`, or returns the one score that they all get, which
   * spares a pass over them. Undefined means that upstream skips the plugin.
   */
  score: (pod: Pod, nodes: Int32Array, out: Float64Array) => Float64Array | number | undefined;
}

/** An entry of the registry, under upstream's name. */
export interface Plugin {
  name: string;
  filter?: (context: Context) => FilterPlugin;
  score?: (context: Context) => ScorePlugin | undefined;
  declares: Declaration;
  /** `NodeSets` already applies its filter, so the filter itself runs only to explain a rejection. */
  precomputed?: boolean;
  /** The kubelet applies the same filter to a pod that skips the scheduler. */
  kubelet?: boolean;
  /** What its filter tests, where callers treat that specially. `volume-reach` never passes later where it fails now. */
  tests?: 'taints' | 'capacity' | 'volume-reach' | 'volume-use';
}

/** Keeps the nodes that pass, in place. If none does, `nodes` is left as it was. */
export function narrow(nodes: Int32Array, { passes }: Filter): Int32Array {
  let kept = 0;
  for (let at = 0; at < nodes.length; at++) if (passes(nodes[at]!)) nodes[kept++] = nodes[at]!;
  return nodes.subarray(0, kept);
}

/** Keeps the nodes whose domain is not marked, in place. `closed` is by domain plus one, so 0 stands for no label. */
export function outside(nodes: Int32Array, domainOf: Int32Array, closed: Uint8Array): Int32Array {
  let kept = 0;
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at]!;
    if (closed[domainOf[node]! + 1] === 0) nodes[kept++] = node;
  }
  return nodes.subarray(0, kept);
}

/** A raw score for each domain of one topology. `table` is by domain plus one. */
export interface DomainScores {
  domainOf: Int32Array;
  table: Float64Array;
}

/** Writes each node's sum of the parts, two a pass, and gives the range of the sums that are finite. */
export function sumByDomain(
  out: Float64Array,
  nodes: Int32Array,
  parts: readonly DomainScores[],
): { least: number; most: number } {
  let least = Infinity;
  let most = -Infinity;
  for (let from = 0; from < parts.length; from += 2) {
    const { domainOf, table } = parts[from]!;
    const paired = from + 1 < parts.length;
    const { domainOf: otherOf, table: other } = parts[paired ? from + 1 : from]!;
    least = Infinity;
    most = -Infinity;
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at]!;
      let sum = table[domainOf[node]! + 1]!;
      if (from > 0) sum += out[at]!;
      if (paired) sum += other[otherOf[node]! + 1]!;
      out[at] = sum;
      if (sum < least && sum > -Infinity) least = sum;
      if (sum > most) most = sum;
    }
  }
  return { least, most };
}

/** Scales raw scores so that the highest is 100. */
export function normalize(out: Float64Array, length: number, reverse = false): Float64Array {
  let highest = 0;
  for (let at = 0; at < length; at++) if (out[at]! > highest) highest = out[at]!;
  for (let at = 0; at < length; at++) {
    const score = highest === 0 ? 0 : Math.floor((100 * out[at]!) / highest);
    out[at] = reverse ? 100 - score : score;
  }
  return out;
}
