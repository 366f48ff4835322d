import { holderElsewhere, setAwaitsVolume, sharesVolume } from '../model/attachment.ts';
import type { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { awaitedNode, type Pod } from '../model/pod.ts';
import type { Profile } from '../model/profile.ts';
import { bindClaims } from './claims.ts';
import type { Volumes } from './claims.ts';
import { Conflicts } from './conflicts.ts';
import type { Constraint } from './declaration.ts';
import { narrow } from './framework.ts';
import type { Plugin, PluginFilter, Refusal, Rejection } from './framework.ts';
import { KnownVictims } from './known-victims.ts';
import { afterFilters, afterRefusal, GATED, histogram, NO_NODES, unavailable } from './message.ts';
import { NodeSets } from './node-sets.ts';
import { Candidates, whyNoPreemption } from './plugins/default-preemption.ts';
import type { Preemptor } from './plugins/default-preemption.ts';
import { namedNodes } from './plugins/node-affinity.ts';
import { PLUGINS } from './plugins/registry.ts';
import { pipelineOf } from './pipeline.ts';
import type { Enabled, Pipeline } from './pipeline.ts';
import { SpreadDomains } from './spread-domains.ts';
import type { Preemption } from './victims.ts';

/** Why a pod has no node. */
export interface Failure {
  /** The first sentence of `message`. */
  summary: string;
  /** As in the pod's PodScheduled condition. */
  message: string;
  /** By node index; empty when the pod was refused outright. */
  rejections: Rejection[];
  preemptions: Preemption[];
}

/** What the pods with one `sizeKey` share. Their only filter reads the free capacity as it is, so it is made once. */
interface Size {
  key: string;
  filters: readonly PluginFilter[];
}

const NOT_NAMED: Rejection = {
  plugin: 'NodeAffinity',
  reasons: ["node(s) didn't satisfy plugin(s) [NodeAffinity]"],
  resolvable: false,
  details: () => ['the pod is meant for another node'],
};

function prepare(enabled: readonly Enabled[], pod: Pod): PluginFilter[] | Refusal {
  const filters: PluginFilter[] = [];
  for (const { plugin, filterFor } of enabled) {
    const filter = filterFor(pod);
    if (filter && 'refusal' in filter) return filter;
    if (!filter) continue;
    filters.push({
      plugin,
      passes: filter.passes,
      narrow: filter.narrow,
      shortlist: filter.shortlist,
      likeness: filter.likeness,
      reject: filter.reject,
    });
  }
  return filters;
}

function firstRejection(filters: readonly PluginFilter[], node: Node): Rejection | undefined {
  const failed = filters.find((filter) => !filter.passes(node.index));
  return failed && { plugin: failed.plugin.name, ...failed.reject(node) };
}

/** Selectors first, then taints and cordons, and capacity last: a full node that breaks another rule is no near miss. */
function nearestMissOrder(filters: readonly PluginFilter[]): PluginFilter[] {
  const precomputed = filters.filter(({ plugin }) => plugin.precomputed).reverse();
  const isCapacity = ({ plugin }: PluginFilter): number => Number(plugin.tests === 'capacity');
  return [
    ...precomputed,
    ...filters.filter(({ plugin }) => !plugin.precomputed).sort((a, b) => isCapacity(a) - isCapacity(b)),
  ];
}

/** kube-scheduler, with each pod's own profile. It scores every feasible node, and leaves ties to the caller. */
export class Scheduler {
  readonly nodeSets: NodeSets;
  readonly spreadDomains: SpreadDomains;
  readonly conflicts: Conflicts;
  readonly #cluster: Cluster;
  readonly #plugins: readonly Plugin[];
  readonly #pipelines = new Map<Profile, Pipeline>();
  readonly #victims = new Map<string, KnownVictims>();
  readonly #sizes = new Map<string, Size>();
  /** By template id. */
  readonly #sizeOfTemplate: ({ termCount: number; size: Size | undefined } | undefined)[] = [];
  readonly #found: Int32Array;

  constructor(cluster: Cluster, plugins = PLUGINS) {
    this.#cluster = cluster;
    this.nodeSets = new NodeSets(cluster);
    this.spreadDomains = new SpreadDomains(cluster, this.nodeSets);
    this.conflicts = new Conflicts(cluster, plugins);
    this.#plugins = plugins;

    this.#found = new Int32Array(cluster.slots);
  }

  #pipeline(profile: Profile): Pipeline {
    const { nodeSets, spreadDomains } = this;
    return (
      this.#pipelines.get(profile) ??
      memo(this.#pipelines, profile, () =>
        pipelineOf(this.#plugins, { cluster: this.#cluster, nodeSets, spreadDomains, profile }),
      )
    );
  }

  /** The indexes of the nodes that selectors and fixed taints allow. */
  candidates(pod: Pod): Int32Array {
    const { candidates, selected, tolerated } = this.nodeSets.of(pod.template);
    if (pod.pinnedTo === undefined) return candidates;
    const index = this.#cluster.node(pod.pinnedTo)?.index ?? -1;
    return Int32Array.from(selected[index] && tolerated[index] ? [index] : []);
  }

  /** The filters of some of the plugins. */
  filters(pod: Pod, which: (plugin: Plugin) => unknown, profile = pod.template.profile): PluginFilter[] | Refusal {
    return prepare(
      this.#pipeline(profile).changing.filter(({ plugin }) => which(plugin)),
      pod,
    );
  }

  /** What the pod requires of a node, beyond `candidates` and the node's state. Undefined if no node can meet it. */
  constraints(pod: Pod): Constraint[] | undefined {
    if (pod.template.spec.schedulingGates?.length) return undefined;
    const constraints: Constraint[] = [];
    for (const { plugin, filterFor, refusesOnly } of this.#pipeline(pod.template.profile).changing) {
      const filter = filterFor(pod);
      if (filter && 'refusal' in filter) return undefined;
      if (!refusesOnly) constraints.push(...plugin.declares.constraints(pod, filter?.passes, this.#cluster));
    }
    // Such a pod can have a node and not start, so no bound may take it for Ready.
    if (pod.template.claims.length > 0 && sharesVolume(this.#cluster, pod)) constraints.push({ kind: 'opaque' });
    return constraints;
  }

  /** Tests whether the pod's volumes can be had on a node. A node that fails never passes later. */
  volumesReach(pod: Pod): (node: number) => boolean {
    const filters = pod.template.claims.length > 0 ? this.filters(pod, ({ tests }) => tests === 'volume-reach') : [];
    return (node) => 'refusal' in filters || filters.every(({ passes }) => passes(node));
  }

  /** The indexes of the nodes that pass every filter. The next call overwrites them. */
  feasible(pod: Pod): Int32Array {
    const filters = this.#changing(pod);
    if ('refusal' in filters || pod.template.spec.schedulingGates?.length) return this.#found.subarray(0, 0);
    let nodes = this.#open(pod, filters);
    for (const filter of filters) if (nodes.length > 0) nodes = filter.narrow?.(nodes) ?? narrow(nodes, filter);
    return nodes;
  }

  /** The candidates that are not closed to the pod, less some that a filter is sure to reject. */
  #open(pod: Pod, filters: readonly PluginFilter[]): Int32Array {
    const found = this.#found;
    const { state, altered } = this.#cluster;
    const { barredBy, selected, tolerated } = this.nodeSets.of(pod.template);
    const candidates = this.candidates(pod);
    const few = candidates.length > 1 ? filters.find(({ shortlist }) => shortlist)?.shortlist!() : undefined;
    let length = 0;
    if (few) {
      for (const node of few)
        if (selected[node]! & tolerated[node]! && !(state[node]! & barredBy)) found[length++] = node;
    } else if (altered.size === 0) {
      found.set(candidates);
      length = candidates.length;
    } else {
      for (let at = 0; at < candidates.length; at++) {
        if ((state[candidates[at]!]! & barredBy) === 0) found[length++] = candidates[at]!;
      }
    }
    return found.subarray(0, length);
  }

  /** For a pod that only free capacity can keep off its open candidates: a key that it shares with all that fit alike. */
  sizeKey(pod: Pod): string | undefined {
    return this.#sizeOf(pod)?.key;
  }

  #sizeOf(pod: Pod): Size | undefined {
    const { template } = pod;
    if (awaitedNode(pod) !== undefined || template.claims.length > 0) return undefined;
    const { termCount } = this.#cluster.templates;
    const known = this.#sizeOfTemplate[template.id];
    if (known && (known.termCount === termCount || !known.size)) return known.size;
    const isPlain =
      this.conflicts.watched(template).length === 0 && this.constraints(pod)?.every(({ kind }) => kind === 'capacity');
    const size = isPlain ? (known?.size ?? this.#newSize(pod)) : undefined;
    while (this.#sizeOfTemplate.length < template.id) this.#sizeOfTemplate.push(undefined);
    this.#sizeOfTemplate[template.id] = { termCount, size };
    return size;
  }

  #newSize(pod: Pod): Size {
    const { requests, spec, profile } = pod.template;
    const amounts = requests.map(({ resource, amount }) => `${resource}=${amount}`);
    const key = `${this.nodeSets.of(pod.template).id} ${spec.schedulerName ?? ''} ${amounts.join()}`;
    return memo(this.#sizes, key, () => ({
      key,
      filters: prepare(this.#pipeline(profile).changing, pod) as PluginFilter[],
    }));
  }

  /** The filters that `NodeSets` does not already apply. */
  #changing(pod: Pod): readonly PluginFilter[] | Refusal {
    return this.#sizeOf(pod)?.filters ?? prepare(this.#pipeline(pod.template.profile).changing, pod);
  }

  /** Whether the pod would preempt if it fitted nowhere and that helped. */
  mayPreempt({ template: { priority, spec, profile } }: Pod): boolean {
    return profile.preempts && priority > this.#cluster.templates.lowestPriority && spec.preemptionPolicy !== 'Never';
  }

  /** For a pod with no feasible node: the nodes that came closest, and the filter that stopped them. */
  nearestMiss(pod: Pod): { filter: PluginFilter; nodes: Int32Array } | Refusal {
    if (pod.template.spec.schedulingGates?.length) return { refusal: GATED };
    const filters = prepare(this.#pipeline(pod.template.profile).all, pod);
    if ('refusal' in filters) return filters;

    const open = this.#open(pod, []);
    const pinned = this.#cluster.node(pod.pinnedTo);
    let nodes =
      open.length > 0 ? open : Int32Array.from(pinned ? [pinned] : this.#cluster.present(), ({ index }) => index);
    const left = open.length > 0 ? filters.filter(({ plugin }) => !plugin.precomputed) : filters;
    for (const filter of nodes.length > 0 ? nearestMissOrder(left) : []) {
      const passing = filter.narrow?.(nodes) ?? narrow(nodes, filter);
      if (passing.length === 0) return { filter, nodes: nodes.slice() };
      nodes = passing;
    }
    return { refusal: NO_NODES };
  }

  /** Those of `feasible` that tie for the top score. */
  best(pod: Pod, feasible: Int32Array): Int32Array {
    return this.#pipeline(pod.template.profile).ranking.best(pod, feasible);
  }

  /** Each plugin's weighted score for each of `feasible`. */
  scores(pod: Pod, feasible: Int32Array): Record<string, number>[] {
    return this.#pipeline(pod.template.profile).ranking.scores(pod, feasible);
  }

  /** By node index, the first filter that fails. */
  rejections(pod: Pod): (Rejection | undefined)[] | Refusal {
    const filters = prepare(this.#pipeline(pod.template.profile).all, pod);
    if ('refusal' in filters) return filters;
    const named = namedNodes(pod);
    return this.#cluster.nodes.map((node) =>
      named && !named.includes(node.name) ? NOT_NAMED : firstRejection(filters, node),
    );
  }

  /** The first filter that this node fails. */
  test(pod: Pod, node: Node): Rejection | undefined {
    const filters = prepare(this.#pipeline(pod.template.profile).all, pod);
    if (!('refusal' in filters)) return firstRejection(filters, node);
    return { plugin: 'PreFilter', reasons: [filters.refusal], resolvable: false, details: () => [] };
  }

  /** For a pod with no feasible node: every way in which it may preempt. */
  preemptions(pod: Pod): Preemption[] {
    return this.preemptionCandidates(pod)?.all().ways ?? [];
  }

  /** For a pod with no feasible node. Undefined if preemption cannot help it. */
  preemptionCandidates(pod: Pod): Candidates | undefined {
    if (!this.mayPreempt(pod)) return undefined;
    const filters = this.#changing(pod);
    if ('refusal' in filters || pod.template.spec.schedulingGates?.length) return undefined;
    const open = this.#open(pod, []).slice();
    const others = filters.filter(({ plugin }) => plugin.tests !== 'capacity');
    const candidates = new Candidates(this.#preemptor(pod), open, (node) => others.every(({ passes }) => passes(node)));
    return candidates.exist ? candidates : undefined;
  }

  #preemptor(pod: Pod): Preemptor {
    const watched = this.conflicts.watched(pod.template);
    const interacts = ({ template }: Pod): boolean => watched.some((key) => this.conflicts.held(template).has(key));
    const { priority } = pod.template;
    const size = this.sizeKey(pod);
    const known = size
      ? memo(this.#victims, `${size} ${priority}`, () => new KnownVictims(this.#cluster, priority))
      : undefined;
    return { cluster: this.#cluster, pod, interacts, test: (node) => this.test(pod, node), known };
  }

  /** For a pod with no feasible node. */
  failure(pod: Pod): Failure {
    const present = this.#cluster.present();
    const total = present.length;
    const outright = (summary: string, message = summary): Failure => ({
      summary,
      message,
      rejections: [],
      preemptions: [],
    });
    if (pod.template.spec.schedulingGates?.length) return outright(GATED);
    if (total === 0) return outright(NO_NODES);
    const verdicts = this.rejections(pod);
    if ('refusal' in verdicts) {
      const summary = unavailable(total, verdicts.refusal);
      return outright(summary, afterRefusal(this.#cluster, pod, summary));
    }
    const rejections = verdicts.map((rejection) => rejection ?? NOT_NAMED);
    const { unnamedNodesInMessage } = this.#cluster.features;
    const counted = present
      .map(({ index }) => rejections[index]!)
      .filter((each) => unnamedNodesInMessage || each !== NOT_NAMED);
    const summary = unavailable(total, histogram(counted.flatMap((each) => each.reasons)));
    const preemptions = this.preemptions(pod);
    const reasons = (): string[] => {
      const preemptor = this.#preemptor(pod);
      return present.flatMap((node) => whyNoPreemption(preemptor, node, rejections[node.index]!));
    };
    const message = afterFilters(this.#cluster, pod, summary, { found: preemptions[0], reasons });
    return { summary, message, rejections, preemptions };
  }

  /** Gives the pod its node, where it turns Ready unless it never does, the node is down or its volume is elsewhere. */
  bind(pod: Pod, node: Node, volumes?: Volumes): void {
    if (pod.template.claims.length > 0) bindClaims(this.#cluster, pod, node, volumes);
    const waits = pod.template.claims.length > 0 && holderElsewhere(this.#cluster, pod, node) !== undefined;
    if (waits) setAwaitsVolume(this.#cluster, pod, true);
    this.#cluster.update(pod, { node, ready: !waits && !pod.neverReady && this.#cluster.isUp(node) });
  }
}
