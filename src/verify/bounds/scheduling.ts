import type { World } from '../../control-plane/world.ts';
import { groupBy, memo, tally } from '../../model/collections.ts';
import type { PodGroup } from '../../model/groups.ts';
import type { TopologyDomains } from '../../model/node.ts';
import type { Pod, Spread, Template } from '../../model/pod.ts';
import { claimsOf } from '../../scheduler/claims.ts';
import {
  antiAffinityConflicts,
  attractionOf,
  incomingGroup,
  unmetAffinity,
} from '../../scheduler/plugins/inter-pod-affinity.ts';
import type { AntiAffinityConflict } from '../../scheduler/plugins/inter-pod-affinity.ts';
import { countByDomain, isHard, leastCount } from '../../scheduler/spread-domains.ts';
import type { Domains } from '../../scheduler/spread-domains.ts';
import { FreeCapacity } from './capacity.ts';
import type { Access } from './capacity.ts';

/** A pod's hard rules, split by how far another arrival's landing reaches. */
interface Rules extends Access {
  /** The rules over domains of several nodes. */
  wideConflicts: AntiAffinityConflict[];
  wideSpreads: Spread[];
}

const newPartitions = (): Map<string, Int32Array[]> => new Map();

/**
 * Proves things about arriving pods from feasibility and capacity alone, so the proof holds whichever nodes are
 * chosen and in whatever order. Leaving pods count as still in place. A false answer only means doubt.
 */
export class Bounds {
  readonly #world: World;
  readonly #capacity: FreeCapacity;
  /** How many arrivals are in each group, have each term, or hold each port or any volume. */
  readonly #arriving = new Map<unknown, number>();
  readonly #leaving = new Map<PodGroup, Pod[]>();
  readonly #placed = new Map<Template, boolean>();
  readonly #roomy = new Map<Template, boolean>();

  constructor(world: World, arrivals: readonly Pod[], leaving: readonly Pod[]) {
    const { cluster } = world;
    this.#world = world;

    const counts = new Map<Template, number>();
    for (const { template } of arrivals) tally(counts, template);
    this.#capacity = new FreeCapacity(world, counts);
    // Some groups are made on first use, and must exist before their members are counted.
    for (const template of counts.keys()) {
      for (const term of template.terms) incomingGroup(cluster, term);
      attractionOf(cluster, template);
    }
    for (const [{ groups, terms, ports, claims, disks }, pods] of counts) {
      for (const token of groups) tally(this.#arriving, token, pods);
      for (const token of terms) tally(this.#arriving, token, pods);
      for (const { key } of ports) tally(this.#arriving, key, pods);
      if (claims.length + disks.length > 0) tally(this.#arriving, 'volumes', pods);
    }
    for (const pod of leaving) for (const group of pod.template.groups) memo(this.#leaving, group, () => []).push(pod);
  }

  /** Whether the pod has a feasible node at every moment. */
  alwaysPlaced(pod: Pod): boolean {
    if (pod.pinnedTo !== undefined || pod.nodeName !== undefined) return false;
    return memo(this.#placed, pod.template, () => {
      const rules = this.#rules(pod);
      if (!rules || rules.wideSpreads.length > 1) return false;
      const {
        wideConflicts,
        wideSpreads: [spread],
      } = rules;
      if (wideConflicts.some((conflict) => this.#others(pod, conflict) > 0)) return false;
      const access =
        wideConflicts.length === 0
          ? rules
          : { ...rules, usable: outside(wideConflicts, rules.usable), unusable: Infinity };
      const hasCapacity = (nodes: Int32Array): boolean => this.#capacity.remains(pod, nodes, access);
      return spread
        ? this.#spreadStaysOpen(pod, spread, hasCapacity)
        : hasCapacity(this.#world.scheduler.candidates(pod));
    });
  }

  /** Whether, whenever the pod's other rules allow some node, they allow one with room. */
  neverLacksCapacity(pod: Pod): boolean {
    if (pod.nodeName !== undefined) return false;
    const prove = (): boolean => {
      const reachable = this.#reachable(pod);
      const isAmple = (nodes: Int32Array): boolean => this.#capacity.isAmple(pod, nodes, reachable);
      const rules = pod.pinnedTo === undefined ? this.#rules(pod) : undefined;
      const wide = new Set(
        [...(rules?.wideConflicts.map(({ term }) => term) ?? []), ...(rules?.wideSpreads ?? [])].map(
          ({ topology }) => topology,
        ),
      );
      const candidates = this.#world.scheduler.candidates(pod);
      if (!rules || wide.size > 1) return isAmple(candidates);
      const [topology] = wide;
      const domains = topology ? this.#partition(pod, topology) : [candidates];
      return domains.every((nodes) => this.#capacity.remains(pod, nodes, rules) || isAmple(nodes));
    };
    return pod.pinnedTo === undefined ? memo(this.#roomy, pod.template, prove) : prove();
  }

  /** The tests that no pod's coming or going can change. */
  #reachable(pod: Pod): (node: number) => boolean {
    const { cluster, scheduler } = this.#world;
    const { barredBy } = scheduler.nodeSets.of(pod.template);
    const volumesReach = scheduler.volumesReach(pod);
    return (node) => (cluster.state[node]! & barredBy) === 0 && volumesReach(node);
  }

  /** How many other arrivals can close a domain to this pod through one anti-affinity term. */
  #others({ template }: Pod, { own, term }: AntiAffinityConflict): number {
    if (own) return (this.#arriving.get(own) ?? 0) - Number(template.groups.includes(own));
    // Where the pod has the same term, and so is matched by it, the holders were counted as members of its group.
    if (template.terms.includes(term) && this.#arriving.get(term) === this.#arriving.get(term.group)) return 0;
    return (this.#arriving.get(term) ?? 0) - Number(template.terms.includes(term));
  }

  #othersIn({ group, self }: Spread): number {
    return group ? (this.#arriving.get(group) ?? 0) - self : 0;
  }

  #rules(pod: Pod): Rules | undefined {
    const { cluster, scheduler } = this.#world;
    const { template } = pod;
    const filters = scheduler.localFilters(pod);
    if ('refusal' in filters || template.spec.schedulingGates?.length) return undefined;
    const { barredBy } = scheduler.nodeSets.of(template);
    const tests = filters.map(({ passes }) => passes);
    const rules: Rules = { usable: () => false, competitors: 0, unusable: 0, wideConflicts: [], wideSpreads: [] };
    for (const { key } of template.ports) {
      rules.competitors += this.#arriving.get(key)! - 1;
      rules.unusable += cluster.holdersOf(key).size;
    }

    if (template.claims.length + template.disks.length > 0) {
      rules.unusable = Infinity;
      const claims = claimsOf(cluster.storage, pod);
      if ('refusal' in claims || claims.waiting.length > 0) return undefined;
      if (template.disks.length > 0 || cluster.storage.driversOfNode.size > 0)
        rules.competitors += this.#arriving.get('volumes')! - 1;
    }

    const attraction = attractionOf(cluster, template);
    if (attraction) {
      if (this.#arriving.has(attraction.group) || this.#leaving.has(attraction.group)) return undefined;
      rules.unusable = Infinity;
      const unmet = unmetAffinity(cluster, template)!;
      tests.push((node) => unmet(node) === undefined);
    }

    for (const conflict of antiAffinityConflicts(cluster, template)) {
      if (conflict.term.topology.perNode) {
        tests.push((node) => !conflict.occupied.has(cluster.nodes[node]!));
        rules.competitors += this.#others(pod, conflict);
        rules.unusable += conflict.occupied.size;
      } else {
        rules.wideConflicts.push(conflict);
      }
    }

    for (const spread of template.spread.filter(isHard)) {
      if (spread.topology.perNode) {
        const { domainOf } = spread.topology;
        const { domains, now, fewest } = this.#counts(template, spread);
        const most = leastCount(spread, domains, fewest) + spread.constraint.maxSkew - spread.self;
        tests.push((node) => domainOf[node]! >= 0 && (now.get(domainOf[node]!) ?? 0) <= most);
        rules.competitors += this.#othersIn(spread);
        rules.unusable += spread.topology.complete && most >= 0 ? now.size : Infinity;
      } else {
        rules.wideSpreads.push(spread);
      }
    }

    rules.usable = (node) => {
      if ((cluster.state[node]! & barredBy) !== 0) return false;
      for (const test of tests) if (!test(node)) return false;
      return true;
    };
    return rules;
  }

  /** A constraint's counts as they stand, and as they would be with every leaving pod gone. */
  #counts(
    template: Template,
    spread: Spread,
  ): { domains: Domains; now: Map<number, number>; fewest: Map<number, number> } {
    const domains = this.#world.scheduler.spreadDomains.of(template, spread, template.spread.filter(isHard));
    const now = countByDomain(spread, domains);
    const fewest = new Map(now);
    for (const { node, terminating } of (spread.group && this.#leaving.get(spread.group)) ?? []) {
      if (node && !terminating && domains.isEligible(node.index))
        tally(fewest, spread.topology.domainOf[node.index]!, -1);
    }
    return { domains, now, fewest };
  }

  /**
   * The emptiest domain is always allowed, so a pod is stuck only if that one has no room and every domain with
   * room is filled to the skew above it. That takes more pods than are arriving.
   */
  #spreadStaysOpen(pod: Pod, spread: Spread, hasCapacity: (nodes: Int32Array) => boolean): boolean {
    const { domains, now, fewest } = this.#counts(pod.template, spread);
    const partition = this.#partition(pod, spread.topology);
    const { maxSkew, minDomains = 1 } = spread.constraint;
    const open: number[] = [];
    let floor = domains.count < minDomains ? 0 : Infinity;
    for (let domain = 0; domain < spread.topology.values.length; domain++) {
      if (!domains.has(domain)) continue;
      if (hasCapacity(partition[domain]!)) open.push(domain);
      else floor = Math.min(floor, fewest.get(domain) ?? 0);
    }
    const slots = open.reduce(
      (total, domain) => total + Math.max(0, floor + maxSkew - spread.self + 1 - (now.get(domain) ?? 0)),
      0,
    );
    return slots > this.#othersIn(spread);
  }

  /** The pod's candidate nodes by domain, and last those without the label. */
  #partition({ template }: Pod, { key, domainOf, values }: TopologyDomains): Int32Array[] {
    const { id, candidates } = this.#world.scheduler.nodeSets.of(template);
    return memo(this.#world.derived(newPartitions), `${id} ${key}`, () => {
      const byDomain = groupBy(candidates, (node) => domainOf[node]!);
      return [...values.keys(), -1].map((domain) => Int32Array.from(byDomain.get(domain) ?? []));
    });
  }
}

/** Narrows `usable` to the domains that no pod bars now. */
function outside(
  conflicts: readonly AntiAffinityConflict[],
  usable: (node: number) => boolean,
): (node: number) => boolean {
  const closed = conflicts.map(({ term: { topology }, occupied }) => ({
    domainOf: topology.domainOf,
    domains: new Set([...occupied.keys()].map(({ index }) => topology.domainOf[index]!)),
  }));
  return (node) =>
    closed.every(({ domainOf, domains }) => domainOf[node]! < 0 || !domains.has(domainOf[node]!)) && usable(node);
}
