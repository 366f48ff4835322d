import type { World } from '../../control-plane/world.ts';
import { groupBy, memo, sum, unique } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { staysOnNode } from '../../model/pod.ts';
import type { Pod, Template } from '../../model/pod.ts';
import { claimsOf } from '../../scheduler/claims.ts';
import type { NodeSet } from '../../scheduler/node-sets.ts';
import { antiAffinityConflicts, attractionOf, incomingGroup } from '../../scheduler/plugins/inter-pod-affinity.ts';
import { isHard } from '../../scheduler/spread-domains.ts';

/** What a pod can count on, however the pods that can move are laid out. */
export interface Prospect {
  /** The nodes that could take it if they held only the pods that stay. */
  nodes: ReadonlySet<Node>;
  /** The pods that each shut it out of one node or domain. Its own is among them if it is kept from its like. */
  competitors: ReadonlySet<Pod>;
  /** Whether a rival shuts it out of no more than one node. */
  perNode: boolean;
  /** Whether it is kept from rivals by domains of several nodes. */
  isWide: boolean;
  /** Whether evicting pods of a lower priority could ever help it. */
  mayPreempt: boolean;
  /** How many places are to spare with so many of `nodes` cordoned. At 0 or more, it has a node in every state of rest. */
  spare: (cordoned: number) => number;
}

/** The pods that can be on some nodes: their total by resource, and the sum of each one's largest share of a node. */
interface Load {
  total: number[];
  largest: number[];
  weight: number;
}

const NO_PROSPECT: Prospect = {
  nodes: new Set(),
  competitors: new Set(),
  perNode: false,
  isWide: false,
  mayPreempt: true,
  spare: () => -Infinity,
};

/** How many of these amounts fit into `total`, taking the smallest first. */
function howManyFit(amounts: number[], total: number): number {
  const over = amounts.sort((a, b) => a - b).findIndex((amount) => (total -= amount) < -1e-9);
  return over < 0 ? amounts.length : over;
}

/** Bounds that hold for every layout of the pods, as an upgrade moves them all, many times. */
export class AnyLayout {
  /** Each pod that can move, with the pod that would then want a node. */
  readonly movers = new Map<Pod, Pod | undefined>();
  readonly #world: World;
  /** Pods by the template that they or their replacements have, and by each of its terms and ports. */
  readonly #holders = new Map<unknown, Pod[]>();
  /** By node index, then resource. */
  readonly #fixed: number[][];
  readonly #loads = new Map<NodeSet, Load>();
  readonly #prospects = new Map<Template, Prospect>();

  constructor(world: World) {
    const { cluster, controllers } = world;
    this.#world = world;
    this.#fixed = cluster.nodes.map(() => []);
    for (const pod of cluster.pods()) {
      if (pod.node && staysOnNode(pod.template.workload)) {
        const fixed = this.#fixed[pod.node.index]!;
        for (const { resource, amount } of pod.template.requests) fixed[resource] = (fixed[resource] ?? 0) + amount;
      } else {
        this.movers.set(pod, controllers.admittedSuccessor(pod));
      }
      for (const template of this.#templatesOf(pod)) {
        for (const term of template.terms) incomingGroup(cluster, term);
        for (const token of [template, ...template.terms, ...template.ports.map(({ key }) => key)])
          memo(this.#holders, token, () => []).push(pod);
      }
    }
  }

  /** `pod` is one of `movers`. */
  prospectOf(pod: Pod): Prospect {
    const arrival = this.movers.get(pod) ?? pod;
    if ((arrival.pinnedTo ?? arrival.nodeName) !== undefined) return NO_PROSPECT;
    return memo(this.#prospects, arrival.template, () => this.#prospect(pod, arrival));
  }

  #templatesOf(pod: Pod): Template[] {
    return unique([pod.template, this.movers.get(pod)?.template ?? pod.template]);
  }

  #prospect(pod: Pod, arrival: Pod): Prospect {
    const { cluster, scheduler } = this.#world;
    const { template } = arrival;
    const conflicts = antiAffinityConflicts(cluster, template);
    const [spread, ...moreSpreads] = template.spread.filter(isHard);
    const wide = unique(conflicts.map(({ term }) => term.topology)).filter(({ perNode }) => !perNode);
    const reachable = this.#reachable(arrival);
    if (!reachable || attractionOf(cluster, template) || moreSpreads.length > 0 || wide.length + +!!spread > 1)
      return NO_PROSPECT;

    const tokens = [
      ...conflicts.flatMap(({ own, term }) => own?.templates ?? [term as unknown]),
      ...template.ports.map(({ key }) => key),
    ];
    const competitors = new Set(tokens.flatMap((token) => this.#holders.get(token) ?? []));
    const others = competitors.size - Number(competitors.has(pod));
    const { nodes, full } = this.#capacity(template, reachable);
    const topology = spread?.topology ?? wide[0];
    const byDomain = groupBy(nodes, ({ index }) => topology?.domainOf[index] ?? index);
    byDomain.delete(-1);
    const sizes = [...byDomain.values()].map(({ length }) => length);
    let spare = (cordoned: number): number => sizes.length - howManyFit(sizes, cordoned + full) - others - 1;
    if (spread) {
      // The emptiest domain is always allowed, and any may be the emptiest.
      const { count } = scheduler.spreadDomains.of(template, spread, [spread]);
      const everyDomain = count === sizes.length && count >= (spread.constraint.minDomains ?? 1);
      const smallest = everyDomain ? Math.min(...sizes) : 0;
      spare = (cordoned) => smallest - cordoned - full - others - 1;
    }
    const outranks = [...competitors].some((competitor) => competitor.template.priority < template.priority);
    return {
      nodes: new Set(nodes),
      competitors,
      perNode: !spread && sizes.every((size) => size === 1),
      isWide: wide.length > 0,
      mayPreempt: outranks || spread !== undefined || full > 0 || nodes.length < reachable.length,
      spare,
    };
  }

  /** The nodes that its selectors, tolerations and volumes allow; undefined where that can change. */
  #reachable(pod: Pod): Node[] | undefined {
    const { cluster, scheduler } = this.#world;
    const { claims, disks, spec } = pod.template;
    if (spec.schedulingGates?.length || disks.length > 0) return undefined;
    let indexes = [...scheduler.candidates(pod)];
    if (claims.length > 0) {
      const bound = claimsOf(cluster.storage, pod);
      if ('refusal' in bound || bound.waiting.length > 0) return undefined;
      const shared = pod.template.workload.replicas > 1 && pod.ordinal < 0;
      if (cluster.storage.driversOfNode.size > 0 || shared) return undefined;
      indexes = indexes.filter(scheduler.volumesReach(pod));
    }
    const nodes = indexes.map((index) => cluster.nodes[index]!);
    return nodes.every((node) => cluster.isUp(node)) ? nodes.filter((node) => !cluster.altered.has(node)) : undefined;
  }

  /** The nodes that are large enough, and the most of them that all the other pods could fill together. */
  #capacity(template: Template, reachable: readonly Node[]): { nodes: Node[]; full: number } {
    const { resources } = this.#world.cluster;
    const { total, largest, weight } = this.#loadOn(this.#world.scheduler.nodeSets.of(template));
    const nodes: Node[] = [];
    const toFill: number[] = [];
    for (const node of reachable) {
      let least = Infinity;
      for (const { resource, amount } of template.requests) {
        const free = resources[resource]!.allocatable[node.index]! - (this.#fixed[node.index]![resource] ?? 0);
        if (free < amount) least = -1;
        else if (free < (total[resource] ?? 0)) least = Math.min(least, (free - amount) / largest[resource]!);
      }
      if (least >= 0) nodes.push(node);
      if (least >= 0 && least < Infinity) toFill.push(least);
    }
    return { nodes, full: howManyFit(toFill, weight) };
  }

  #loadOn(set: NodeSet): Load {
    const { cluster, scheduler } = this.#world;
    return memo(this.#loads, set, () => {
      const has = (index: number): boolean => (set.selected[index]! & set.tolerated[index]!) === 1;
      const overlaps = new Map<NodeSet, boolean>();
      const largest = cluster.resources.map(({ allocatable }) =>
        set.candidates.reduce((most, index) => Math.max(most, allocatable[index]!), 1),
      );
      const total: number[] = [];
      const weight = sum(this.movers.keys(), (pod) => {
        const templates = this.#templatesOf(pod);
        const sets = templates.map((template) => scheduler.nodeSets.of(template));
        const named = pod.node ?? cluster.node(pod.nodeName);
        const enters = sets.some((other) => memo(overlaps, other, () => other.candidates.some(has)));
        if (!enters && !(named && has(named.index))) return 0;
        let share = 0;
        for (const [resource, requests] of groupBy(
          templates.flatMap((each) => each.requests),
          (each) => each.resource,
        )) {
          const amount = Math.max(...requests.map((request) => request.amount));
          total[resource] = (total[resource] ?? 0) + amount;
          share = Math.max(share, amount / largest[resource]!);
        }
        return share;
      });
      return { total, largest, weight };
    });
  }
}
