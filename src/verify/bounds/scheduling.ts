import { templatesFor } from '../../control-plane/autoscaler/launch.ts';
import type { World } from '../../control-plane/world.ts';
import { groupBy, memo, sum, tally } from '../../model/collections.ts';
import type { TopologyDomains } from '../../model/node.ts';
import type { Pod, Spread, Template } from '../../model/pod.ts';
import type { ConflictKey, Constraint } from '../../scheduler/declaration.ts';
import { countByDomain, isHard, leastCount } from '../../scheduler/spread-domains.ts';
import type { Domains } from '../../scheduler/spread-domains.ts';
import { Arrivals } from './arrivals.ts';
import { FreeCapacity } from './capacity.ts';
import type { Access } from './capacity.ts';
import { Supply } from './supply.ts';

type Exclusion = Extract<Constraint, { kind: 'exclusion' }>;

/** A pod's required constraints, split into per-node ones and multi-node ones such as zone. */
interface Split extends Access {
  wideExclusions: Exclusion[];
  wideSpreads: Spread[];
}

/** The per-node constraints, while they are collected. */
interface PerNode {
  tests: ((node: number) => boolean)[];
  keys: ConflictKey[];
  unusable: number;
}

const newPartitions = (): Map<string, Region[]> => new Map();

function isWide(topology: TopologyDomains | undefined, supply: Supply | undefined): boolean {
  return topology !== undefined && (!topology.perNode || (supply?.shares(topology) ?? false));
}

/** The nodes of one domain, or all nodes. */
interface Region {
  nodes: Int32Array;
  within?: { key: string; value: string | undefined };
}

/**
 * Proves things about arriving pods from feasibility and capacity alone, so the proof holds whichever nodes are
 * chosen and in whatever order. The argument: each other arrival can close at most one node to a pod, and it takes a
 * known number of arrivals to fill a node. Leaving pods count as still in place. A false answer only means doubt.
 */
export class Bounds {
  readonly #world: World;
  readonly #capacity: FreeCapacity;
  readonly #arrivals: Arrivals;
  readonly #leaving = new Map<ConflictKey, Pod[]>();
  readonly #placed = new Map<Template, boolean>();
  readonly #hasCapacity = new Map<Template, boolean>();

  readonly #placedAsIs = new Map<Template, boolean>();
  readonly #times: number;
  #supply: Supply | false | undefined;

  /** `times` is how often each arrival may need a new node. */
  constructor(world: World, arrivals: readonly Pod[], leaving: readonly Pod[], times = 1) {
    this.#times = times;
    const { conflicts } = world.scheduler;
    this.#world = world;
    this.#arrivals = new Arrivals(conflicts, arrivals);
    this.#capacity = new FreeCapacity(world, this.#arrivals.counts);
    for (const pod of leaving)
      for (const key of conflicts.held(pod.template)) memo(this.#leaving, key, () => []).push(pod);
  }

  /** Whether the pod has a feasible node at every moment, or gets a new one. */
  alwaysPlaced(pod: Pod): boolean {
    if (pod.pinnedTo !== undefined || pod.nodeName !== undefined) return false;
    return memo(this.#placed, pod.template, () => {
      // Only a spread can be the worse for a new node.
      if (!pod.template.spread.some(isHard) && this.#isPlacedAsIs(pod)) return true;
      const supply = this.#newNodes();
      return supply ? this.#isPlaced(pod, supply) : this.#isPlacedAsIs(pod);
    });
  }

  /** Whether none of these arrivals ever has to preempt. */
  nonePreempts(pods: readonly Pod[]): boolean {
    return pods.every((pod) => !this.#world.scheduler.mayPreempt(pod) || this.alwaysPlaced(pod));
  }

  /** Whether the nodes that other pods get can change the pod's fate. */
  dependsOnNewNodes(pod: Pod): boolean {
    return !this.alwaysPlaced(pod) && (this.#newNodes()?.bearsOn(pod) ?? false);
  }

  /** Undefined if no node is added in any run. */
  #newNodes(): Supply | undefined {
    if (this.#supply === undefined) {
      const supply = Supply.of(this.#world, this.#arrivals, this.#times);
      const isNeeded = (pod: Pod): boolean => templatesFor(this.#world, pod).length > 0 && !this.#isPlacedAsIs(pod);
      this.#supply = supply && [...this.#arrivals.samples.values()].some(isNeeded) ? supply : false;
    }
    return this.#supply || undefined;
  }

  #isPlacedAsIs(pod: Pod): boolean {
    return memo(this.#placedAsIs, pod.template, () => this.#isPlaced(pod, undefined));
  }

  #isPlaced(pod: Pod, supply: Supply | undefined): boolean {
    const split = this.#split(pod, supply);
    if (!split || split.wideSpreads.length > 1) return false;
    const {
      wideExclusions: wide,
      wideSpreads: [spread],
    } = split;
    if (wide.some(({ key }) => this.#arrivals.othersHolding(pod, [key]) > 0)) return false;
    const usable = (node: number): boolean => wide.every(({ passes }) => passes(node)) && split.usable(node);
    const access = wide.length === 0 ? split : { ...split, usable, unusable: Infinity };
    const capacity = spread && !supply ? this.#inOneDomain(pod, spread) : this.#capacity;
    const hasCapacity = ({ nodes, within }: Region): boolean =>
      capacity.remains(pod, nodes, access) || (supply?.serves(pod, within) ?? false);
    return spread
      ? this.#spreadStaysOpen(pod, spread, hasCapacity, supply?.newDomains(pod.template, spread) ?? [])
      : hasCapacity({ nodes: this.#world.scheduler.candidates(pod) });
  }

  /** A spread lets no domain have more than its share and the skew, so only that many can compete there. */
  #inOneDomain({ template }: Pod, spread: Spread): FreeCapacity {
    const arriving = this.#arrivals.counts.get(template);
    if (this.#arrivals.counts.size > 1 || !arriving || !spread.self || this.#times > 1) return this.#capacity;
    const { domains, now } = this.#counts(template, spread);
    const share = Math.floor((sum(now.values(), (each) => each) + arriving) / Math.max(1, domains.count));
    return new FreeCapacity(
      this.#world,
      new Map([[template, Math.min(arriving, share + spread.constraint.maxSkew + 1)]]),
    );
  }

  /** Whether, whenever the pod's other constraints allow some node, they allow one with free capacity. */
  neverLacksCapacity(pod: Pod): boolean {
    if (pod.nodeName !== undefined) return false;
    const prove = (): boolean => {
      const reachable = this.#reachable(pod);
      const isAmple = (nodes: Int32Array): boolean => this.#capacity.isAmple(pod, nodes, reachable);
      const supply = pod.pinnedTo === undefined ? this.#newNodes() : undefined;
      const split = pod.pinnedTo === undefined ? this.#split(pod, supply) : undefined;
      const wide = new Set(split && [...split.wideExclusions, ...split.wideSpreads].map(({ topology }) => topology));
      const candidates = this.#world.scheduler.candidates(pod);
      // A node that was added for other pods may be the only one that its constraints allow, and be full.
      const mayMeetFullNode = supply?.bearsOn(pod) ?? false;
      if (!split || wide.size > 1) return !mayMeetFullNode && isAmple(candidates);
      const [topology] = wide;
      const domains = topology ? this.#partition(pod, topology) : [{ nodes: candidates }];
      return domains.every(
        ({ nodes, within }: Region) =>
          this.#capacity.remains(pod, nodes, split) ||
          (!mayMeetFullNode && isAmple(nodes)) ||
          supply?.serves(pod, within),
      );
    };
    return pod.pinnedTo === undefined ? memo(this.#hasCapacity, pod.template, prove) : prove();
  }

  /** The tests that no pod's arrival or departure can change. */
  #reachable(pod: Pod): (node: number) => boolean {
    const { cluster, scheduler } = this.#world;
    const { barredBy } = scheduler.nodeSets.of(pod.template);
    const volumesReach = scheduler.volumesReach(pod);
    return (node) => (cluster.state[node]! & barredBy) === 0 && volumesReach(node);
  }

  /** Undefined if some constraint allows no proof. */
  #split(pod: Pod, supply: Supply | undefined): Split | undefined {
    const { cluster, scheduler } = this.#world;
    const constraints = scheduler.constraints(pod);
    if (!constraints || constraints.some((constraint) => this.#isUnsettled(pod, constraint))) return undefined;
    const perNode: PerNode = { tests: [], keys: [], unusable: 0 };
    const wideExclusions: Exclusion[] = [];
    const wideSpreads: Spread[] = [];
    for (const constraint of constraints) {
      if (constraint.kind === 'exclusion' && isWide(constraint.topology, supply)) wideExclusions.push(constraint);
      else if (constraint.kind !== 'skew') addPerNode(perNode, constraint);
      else if (isWide(constraint.spread.topology, supply)) wideSpreads.push(constraint.spread);
      else this.#addHostSpread(perNode, pod.template, constraint.spread, supply !== undefined);
    }
    const { tests, keys, unusable } = perNode;
    const { barredBy } = scheduler.nodeSets.of(pod.template);
    const usable = (node: number): boolean => {
      if ((cluster.state[node]! & barredBy) !== 0) return false;
      for (const test of tests) if (!test(node)) return false;
      return true;
    };
    return { usable, unusable, competitors: this.#arrivals.othersHolding(pod, keys), wideExclusions, wideSpreads };
  }

  /** Whether the moving pods can change the constraint's verdict on every node at once. */
  #isUnsettled(pod: Pod, constraint: Constraint): boolean {
    if (constraint.kind === 'unique') return this.#arrivals.othersHolding(pod, [constraint.key]) > 0;
    if (constraint.kind === 'depends') return this.#arrivals.has(constraint.key) || this.#leaving.has(constraint.key);
    return constraint.kind === 'opaque';
  }

  #addHostSpread(perNode: PerNode, template: Template, spread: Spread, grows: boolean): void {
    const { domainOf, complete } = spread.topology;
    const { domains, now, fewest } = this.#counts(template, spread);
    const most = (grows ? 0 : leastCount(spread, domains, fewest)) + spread.constraint.maxSkew - spread.self;
    perNode.tests.push((node) => domainOf[node]! >= 0 && (now.get(domainOf[node]!) ?? 0) <= most);
    if (spread.group) perNode.keys.push(spread.group);
    perNode.unusable += complete && most >= 0 ? now.size : Infinity;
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
   * The emptiest domain is always allowed, so a pod stays Pending only if that one is full and every domain with free
   * capacity is filled to the skew above it. That takes more pods than are arriving.
   */
  #spreadStaysOpen(
    pod: Pod,
    spread: Spread,
    hasCapacity: (region: Region) => boolean,
    added: readonly string[],
  ): boolean {
    const { domains, now, fewest } = this.#counts(pod.template, spread);
    const partition = this.#partition(pod, spread.topology);
    const { maxSkew, minDomains = 1 } = spread.constraint;
    const open: number[] = [];
    const { key } = spread.topology;
    const isServed = (value: string): boolean => hasCapacity({ nodes: new Int32Array(), within: { key, value } });
    let floor = domains.count < minDomains || !added.every(isServed) ? 0 : Infinity;
    for (let domain = 0; domain < spread.topology.values.length; domain++) {
      if (!domains.has(domain)) continue;
      if (hasCapacity(partition[domain]!)) open.push(domain);
      else floor = Math.min(floor, fewest.get(domain) ?? 0);
    }
    const slots = open.reduce(
      (total, domain) => total + Math.max(0, floor + maxSkew - spread.self + 1 - (now.get(domain) ?? 0)),
      0,
    );
    return slots > this.#arrivals.othersHolding(pod, spread.group ? [spread.group] : []);
  }

  /** The pod's candidate nodes by domain, and last those without the label. */
  #partition({ template }: Pod, { key, domainOf, values }: TopologyDomains): Region[] {
    const { id, candidates } = this.#world.scheduler.nodeSets.of(template);
    return memo(this.#world.derived(newPartitions), `${id} ${key}`, () => {
      const byDomain = groupBy(candidates, (node) => domainOf[node]!);
      return [...values.keys(), -1].map((domain) => ({
        nodes: Int32Array.from(byDomain.get(domain) ?? []),
        within: { key, value: values[domain] },
      }));
    });
  }
}

function addPerNode(perNode: PerNode, constraint: Exclude<Constraint, { kind: 'skew' }>): void {
  if (constraint.kind === 'opaque') return;
  perNode.tests.push(constraint.passes);
  if (constraint.kind === 'capacity') return;
  perNode.unusable += constraint.kind === 'exclusion' ? constraint.occupied : Infinity;
  if ((constraint.kind === 'exclusion' || constraint.kind === 'steady') && constraint.key)
    perNode.keys.push(constraint.key);
}
