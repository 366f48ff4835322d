import { memo, tally } from '../model/collections.ts';
import type { Pod, Request, Template } from '../model/pod.ts';
import type { NodeSet } from '../scheduler/node-sets.ts';
import type { World } from './world.ts';

/** What some pods ask for. The lists are by resource index. */
interface Demand {
  pods: number;
  total: number[];
  largest: number[];
  /** The sum of the pods' weights. A pod weighs as many average pods as its most outsized request is worth. */
  weight: number;
}

const newOverlaps = (): Map<string, boolean> => new Map();
/** Past this much work, every pod is taken to compete with every other. */
const MOST_OVERLAP_WORK = 2_000_000;
const MANY_PODS = 500;
/** Keeps rounding from tipping a sum of weights the unsafe way. */
const MARGIN = 1 + 1e-9;

function demandOf(templates: readonly [Template, number][], resources: number): Demand {
  const zeros = (): number[] => Array.from({ length: resources }, () => 0);
  const demand: Demand = { pods: 0, total: zeros(), largest: zeros(), weight: 0 };
  for (const [{ requests }, pods] of templates) {
    demand.pods += pods;
    for (const { resource, amount } of requests) {
      demand.total[resource]! += amount * pods;
      demand.largest[resource] = Math.max(demand.largest[resource]!, amount);
    }
  }
  for (const [{ requests }, pods] of templates) {
    let share = 0;
    for (const { resource, amount } of requests) share = Math.max(share, amount / demand.total[resource]!);
    demand.weight += share * demand.pods * pods * MARGIN;
  }
  return demand;
}

/** Bounds on how far some arriving pods can fill the nodes, wherever they land. */
export class Room {
  readonly #world: World;
  readonly #bySet = new Map<NodeSet, Map<Template, number>>();
  readonly #free = new Map<Int32Array, number[]>();
  readonly #competing = new Map<NodeSet | undefined, Demand>();

  /** `arrivals` counts the pods of each template. */
  constructor(world: World, arrivals: ReadonlyMap<Template, number>) {
    this.#world = world;
    for (const [template, pods] of arrivals) {
      tally(
        memo(this.#bySet, world.scheduler.nodeSets.of(template), () => new Map()),
        template,
        pods,
      );
    }
  }

  /**
   * Whether one of the usable `nodes` must still have room for the pod, even if `rivals` other arrivals each shut it
   * out of one node. To fill a node takes at least so many pods, and so much weight; when the nodes together would
   * take more of either than is arriving, one stays open.
   */
  remains(pod: Pod, nodes: Int32Array, usable: (node: number) => boolean, rivals: number): boolean {
    const { resources } = this.#world.cluster;
    const { requests } = pod.template;
    const demand = this.#demandOn(pod);
    if (demand.pods > MANY_PODS && this.#isSwamped(requests, nodes, demand)) return false;
    const [first] = requests;
    const { allocatable: firstAll, requested: firstUsed } = resources[first!.resource]!;
    let allPods = 0;
    let mostPods = 0;
    let allWeight = 0;
    let mostWeight = 0;

    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at]!;
      // In a full cluster most nodes fail this, which is far cheaper than `usable`.
      if (firstAll[node]! - firstUsed[node]! < first!.amount || !usable(node)) continue;
      let pods = demand.pods;
      let weight = demand.weight * 2;
      for (let each = 0; each < requests.length; each++) {
        const { resource, amount } = requests[each]!;
        const { allocatable, requested } = resources[resource]!;
        const slack = allocatable[node]! - requested[node]! - amount;
        const total = demand.total[resource]!;
        if (slack >= total - amount) continue;
        pods = Math.min(pods, Math.floor(slack / demand.largest[resource]!) + 1);
        weight = Math.min(weight, (slack * demand.pods) / total);
      }
      allPods += pods;
      allWeight += weight;
      if (pods > mostPods) mostPods = pods;
      if (weight > mostWeight) mostWeight = weight;
      if (allPods - rivals * mostPods >= demand.pods || allWeight - rivals * mostWeight > demand.weight) return true;
    }
    return false;
  }

  /** Whether each of the usable `nodes` could hold every arrival that competes with the pod. */
  isAmple(pod: Pod, nodes: Int32Array, usable: (node: number) => boolean): boolean {
    const { resources } = this.#world.cluster;
    const { total } = this.#demandOn(pod);
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at]!;
      if (!usable(node)) continue;
      for (const { resource } of pod.template.requests) {
        const { allocatable, requested } = resources[resource]!;
        if (allocatable[node]! - requested[node]! < total[resource]!) return false;
      }
    }
    return true;
  }

  /** Whether the nodes together have less free than is asked for. It saves trying the bound for each pod in vain. */
  #isSwamped(requests: readonly Request[], nodes: Int32Array, { total }: Demand): boolean {
    const free = memo(this.#free, nodes, () =>
      this.#world.cluster.resources.map(({ allocatable, requested }) =>
        nodes.reduce((all, node) => all + Math.max(0, allocatable[node]! - requested[node]!), 0),
      ),
    );
    return requests.some(({ resource }) => free[resource]! < total[resource]!);
  }

  /** The demand of the arrivals that can land where this pod can, itself included. */
  #demandOn({ template }: Pod): Demand {
    const { cluster, scheduler } = this.#world;
    const affordable = this.#bySet.size ** 2 * cluster.nodes.length <= MOST_OVERLAP_WORK;
    const own = affordable ? scheduler.nodeSets.of(template) : undefined;
    return memo(this.#competing, own, () => {
      const sets = [...this.#bySet].filter(([set]) => !own || set === own || this.#overlap(own, set));
      return demandOf(
        sets.flatMap(([, templates]) => [...templates]),
        cluster.resources.length,
      );
    });
  }

  #overlap(a: NodeSet, b: NodeSet): boolean {
    const known = this.#world.derived(newOverlaps);
    return memo(known, `${a.id} ${b.id}`, () => a.candidates.some((node) => b.selected[node]! & b.tolerated[node]!));
  }
}
