import type { World } from '../../control-plane/world.ts';
import { groupBy, memo, sum, unique } from '../../model/collections.ts';
import type { Node, TopologyDomains } from '../../model/node.ts';
import { staysOnNode } from '../../model/pod.ts';
import type { Pod, Spread, Template } from '../../model/pod.ts';
import type { ConflictKey, Constraint } from '../../scheduler/declaration.ts';
import type { NodeSet } from '../../scheduler/node-sets.ts';

/** What a pod can count on, however the pods that can move are laid out. */
export interface Prospect {
  /** The nodes that could take it if they held only the pods that stay. */
  nodes: ReadonlySet<Node>;
  /** The pods that each shut it out of one node or domain. The pod itself is among them if it conflicts with its own replicas. */
  competitors: ReadonlySet<Pod>;
  /** Whether a competitor shuts it out of no more than one node. */
  perNode: boolean;
  /** Whether a competitor shuts it out of a domain of several nodes. */
  isWide: boolean;
  /** Whether evicting pods of a lower priority could ever help it. */
  mayPreempt: boolean;
  /** How many of the nodes that count as full it could still take by preemption. */
  preemptable: number;
  /** How many places are to spare with so many of `nodes` cordoned. At 0 or more, it has a node in every state of rest. */
  spare: (cordoned: number) => number;
}

/** The pods that can be on some nodes: the most that one node can get by resource, and the sum of each one's largest share of a node. */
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
  preemptable: 0,
  spare: () => -Infinity,
};

/** How many of these ascending amounts fit into `total`. */
function howManyFit(amounts: number[], total: number): number {
  const over = amounts.findIndex((amount) => (total -= amount) < -1e-9);
  return over < 0 ? amounts.length : over;
}

function domainSizes(nodes: readonly Node[], topology: TopologyDomains | undefined): number[] {
  const byDomain = groupBy(nodes, ({ index }) => topology?.domainOf[index] ?? index);
  byDomain.delete(-1);
  return [...byDomain.values()].map(({ length }) => length).sort((a, b) => a - b);
}

function canPreempt({ spec, profile }: Template): boolean {
  return spec.preemptionPolicy !== 'Never' && profile.preempts;
}

/**
 * Bounds that hold for every layout of the pods, since an upgrade moves them all, many times. The argument: a pod has
 * a node if its nodes outnumber those that are cordoned, those that all other pods together could fill, and its competitors.
 */
export class AnyLayout {
  /** Each pod that can move, with the pod that would then want a node. */
  readonly movers = new Map<Pod, Pod | undefined>();
  readonly #world: World;
  /** Pods by each watched key that they or their replacements hold. */
  readonly #holders = new Map<ConflictKey, Pod[]>();
  /** By node index, then resource. */
  readonly #fixed: number[][];
  readonly #loads = new Map<number, Map<NodeSet, Load>>();
  readonly #prospects = new Map<Template | string, Prospect>();

  constructor(world: World) {
    const { cluster, controllers } = world;
    this.#world = world;
    this.#fixed = cluster.nodes.map(() => []);
    for (const pod of cluster.pods()) {
      if (pod.node && (pod.held || staysOnNode(pod.template.workload))) {
        const fixed = this.#fixed[pod.node.index]!;
        for (const { resource, amount } of pod.template.requests) fixed[resource] = (fixed[resource] ?? 0) + amount;
      } else {
        this.movers.set(pod, controllers.admittedSuccessor(pod));
      }
    }
    const { conflicts } = world.scheduler;
    const pods = [...cluster.pods()];
    const watched = new Set(
      unique(pods.flatMap((pod) => this.#templatesOf(pod))).flatMap((each) => conflicts.watched(each)),
    );
    for (const pod of pods) {
      const held = this.#templatesOf(pod).flatMap((template) => [...conflicts.held(template)]);
      for (const key of unique(held)) if (watched.has(key)) memo(this.#holders, key, () => []).push(pod);
    }
  }

  /** `pod` is one of `movers`. */
  prospectOf(pod: Pod): Prospect {
    const arrival = this.movers.get(pod) ?? pod;
    if ((arrival.pinnedTo ?? arrival.nodeName) !== undefined) return NO_PROSPECT;
    return memo(this.#prospects, arrival.template, () =>
      memo(this.#prospects, this.#likenessOf(arrival), () => this.#prospect(pod, arrival)),
    );
  }

  /** Pods that ask only for capacity have the same prospect if their requests, nodes and priority are the same. */
  #likenessOf(pod: Pod): Template | string {
    const { scheduler } = this.#world;
    const { template } = pod;
    const { requests, priority, spec, profile } = template;
    if (!scheduler.constraints(pod)?.every(({ kind }) => kind === 'capacity')) return template;
    return JSON.stringify([
      scheduler.nodeSets.of(template).id,
      requests,
      priority,
      spec.preemptionPolicy,
      profile.preempts,
    ]);
  }

  #templatesOf(pod: Pod): Template[] {
    return unique([pod.template, this.movers.get(pod)?.template ?? pod.template]);
  }

  #prospect(pod: Pod, arrival: Pod): Prospect {
    const { template } = arrival;
    const constraints = this.#world.scheduler.constraints(arrival);
    if (!constraints?.every((constraint) => this.#holdsInAnyLayout(pod, constraint))) return NO_PROSPECT;
    const exclusions = constraints.filter((each) => each.kind === 'exclusion');
    const spreads = constraints.flatMap((each) => (each.kind === 'skew' ? each.spread : []));
    const wide = unique(exclusions.flatMap(({ topology }) => (topology?.perNode === false ? topology : [])));
    const reachable = this.#reachable(arrival, constraints);
    if (!reachable || wide.length > 1) return NO_PROSPECT;

    const competitors = new Set(exclusions.flatMap(({ key }) => this.#holders.get(key) ?? []));
    const labelled = reachable.filter(({ index }) => spreads.every(({ topology }) => topology.domainOf[index]! >= 0));
    const { nodes, full } = this.#capacity(template, labelled);
    const binding = spreads.filter((spread) => !this.#hasOneDomain(template, spread, spreads));
    const ways = [
      this.#inEmptyDomain(pod, nodes, { competitors, wide, spreads: binding }),
      ...(spreads.length === 1 && wide.length === 0
        ? [this.#inEmptiestDomain(pod, nodes, competitors, spreads[0]!)]
        : []),
    ];
    const outranks = [...competitors].some((competitor) => competitor.template.priority < template.priority);
    return {
      nodes: new Set(nodes),
      competitors,
      perNode: spreads.length === 0 && domainSizes(nodes, wide[0]).every((size) => size === 1),
      isWide: wide.length > 0,
      preemptable:
        full > 0 && canPreempt(template) ? full - this.#capacity(template, labelled, template.priority).full : 0,
      mayPreempt: outranks || spreads.length + full > 0 || nodes.length < reachable.length,
      spare: (cordoned) => Math.max(...ways.map((spare) => spare(cordoned + full))),
    };
  }

  /** A spread over a single domain has no skew. */
  #hasOneDomain(template: Template, spread: Spread, all: readonly Spread[]): boolean {
    const { count } = this.#world.scheduler.spreadDomains.of(template, spread, all);
    return !spread.topology.perNode && count <= 1 && (spread.constraint.minDomains ?? 1) <= 1;
  }

  /** A domain with no pod that the constraints count is always allowed. Gives the places to spare with so many nodes closed. */
  #inEmptyDomain(
    pod: Pod,
    nodes: readonly Node[],
    {
      competitors,
      wide,
      spreads,
    }: { competitors: ReadonlySet<Pod>; wide: readonly TopologyDomains[]; spreads: readonly Spread[] },
  ): (closed: number) => number {
    const topologies = unique([...wide, ...spreads.map(({ topology }) => topology).filter(({ perNode }) => !perNode)]);
    const counted = new Set([
      ...competitors,
      ...spreads.flatMap(({ group }) => (group && this.#holders.get(group)) ?? []),
    ]);
    const others = counted.size - Number(counted.has(pod));
    const sizes = domainSizes(nodes, topologies[0]);
    return (closed) => (topologies.length > 1 ? -Infinity : sizes.length - howManyFit(sizes, closed) - others - 1);
  }

  /** The emptiest domain is always allowed, and any may be the emptiest, so a spread can count only on the smallest. */
  #inEmptiestDomain(
    pod: Pod,
    nodes: readonly Node[],
    competitors: ReadonlySet<Pod>,
    spread: Spread,
  ): (closed: number) => number {
    const { template } = this.movers.get(pod) ?? pod;
    const sizes = domainSizes(nodes, spread.topology);
    const { count } = this.#world.scheduler.spreadDomains.of(template, spread, [spread]);
    const smallest = count === sizes.length && count >= (spread.constraint.minDomains ?? 1) ? Math.min(...sizes) : 0;
    return (closed) => smallest - closed - (competitors.size - Number(competitors.has(pod))) - 1;
  }

  /** Whether the constraint can be bounded without knowing where the other pods are. */
  #holdsInAnyLayout(pod: Pod, constraint: Constraint): boolean {
    if (constraint.kind === 'unique')
      return this.#holders.get(constraint.key)?.every((holder) => holder === pod) ?? true;
    return ['fixed', 'capacity', 'exclusion', 'skew'].includes(constraint.kind);
  }

  /** The nodes that its selectors, tolerations and fixed constraints allow; undefined if one of them is down. */
  #reachable(pod: Pod, constraints: readonly Constraint[]): Node[] | undefined {
    const { cluster, scheduler } = this.#world;
    const fixed = constraints.filter((each) => each.kind === 'fixed');
    const nodes = [...scheduler.candidates(pod)]
      .filter((index) => fixed.every(({ passes }) => passes(index)))
      .map((index) => cluster.nodes[index]!);
    return nodes.every((node) => cluster.isUp(node)) ? nodes.filter((node) => !cluster.altered.has(node)) : undefined;
  }

  /** The nodes that are large enough, and the most of them that the other pods of at least that priority could fill together. */
  #capacity(template: Template, reachable: readonly Node[], priority = -Infinity): { nodes: Node[]; full: number } {
    const { resources } = this.#world.cluster;
    const { total, largest, weight } = this.#loadOn(this.#world.scheduler.nodeSets.of(template), priority);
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
    return {
      nodes,
      full: howManyFit(
        toFill.sort((a, b) => a - b),
        weight,
      ),
    };
  }

  /** Whether it shares no node with another pod of its template, now or after any move. */
  #runsApart(pod: Pod): boolean {
    const { scheduler } = this.#world;
    const { template, node } = pod;
    const isApart = (each: Constraint): boolean =>
      each.kind === 'exclusion' &&
      (!each.topology || (each.topology.perNode && each.topology.complete)) &&
      scheduler.conflicts.held(template).has(each.key);
    const next = this.movers.get(pod);
    if (!next || scheduler.conflicts.watched(template).length === 0) return false;
    return (
      !node?.pods.some((other) => other !== pod && other.template === template) &&
      (scheduler.constraints(next)?.some(isApart) ?? false)
    );
  }

  #loadOn(set: NodeSet, priority: number): Load {
    const { cluster, scheduler } = this.#world;
    return memo(
      memo(this.#loads, priority, () => new Map()),
      set,
      () => {
        const has = (index: number): boolean => (set.selected[index]! & set.tolerated[index]!) === 1;
        const overlaps = new Map<NodeSet, boolean>();
        const largest = cluster.resources.map(({ allocatable }) =>
          set.candidates.reduce((most, index) => Math.max(most, allocatable[index]!), 1),
        );
        const total: number[] = [];
        const apart = new Set<Template>();
        const weight = sum(this.movers.keys(), (pod) => {
          const templates = this.#templatesOf(pod);
          if (templates.every((template) => template.priority < priority)) return 0;
          const sets = templates.map((template) => scheduler.nodeSets.of(template));
          const named = pod.node ?? cluster.node(pod.nodeName);
          const enters = sets.some((other) => memo(overlaps, other, () => other.candidates.some(has)));
          if (!enters && !(named && has(named.index))) return 0;
          const isCounted =
            templates.length === 1 && this.#runsApart(pod) && apart.size === apart.add(pod.template).size;
          let share = 0;
          for (const [resource, requests] of groupBy(
            templates.flatMap((each) => each.requests),
            (each) => each.resource,
          )) {
            const amount = Math.max(...requests.map((request) => request.amount));
            if (!isCounted) total[resource] = (total[resource] ?? 0) + amount;
            share = Math.max(share, amount / largest[resource]!);
          }
          return share;
        });
        return { total, largest, weight };
      },
    );
  }
}
