import { memo } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import type { NodeSet } from '../scheduler/node-sets.ts';
import type { World } from './world.ts';

/** What some pods ask for, by resource index. */
interface Demand {
  pods: number;
  total: number[];
  largest: number[];
}

const noDemand = (): Demand => ({ pods: 0, total: [], largest: [] });
const newOverlaps = (): Map<string, boolean> => new Map();
/** Past this much work, every pod is taken to compete with every other. */
const MOST_OVERLAP_WORK = 2_000_000;

function include(demand: Demand, resource: number, total: number, largest: number): void {
  demand.total[resource] = (demand.total[resource] ?? 0) + total;
  demand.largest[resource] = Math.max(demand.largest[resource] ?? 0, largest);
}

/** Bounds on how far some arriving pods can fill the nodes, wherever they land. */
export class Room {
  readonly #world: World;
  readonly #bySet = new Map<NodeSet, Demand>();
  readonly #competing = new Map<NodeSet | undefined, Demand>();

  constructor(world: World, arrivals: readonly Pod[]) {
    this.#world = world;
    for (const { template } of arrivals) {
      const demand = memo(this.#bySet, world.scheduler.nodeSets.of(template), noDemand);
      demand.pods++;
      for (const { resource, amount } of template.requests) include(demand, resource, amount, amount);
    }
  }

  /**
   * Whether one of the usable `nodes` must still have room for the pod, even if `rivals` other arrivals each shut it
   * out of one node. To fill a node takes so many pods, or such a share of all the demand; when the nodes together
   * would take more than there is, one stays open.
   */
  remains(pod: Pod, nodes: Int32Array, usable: (node: number) => boolean, rivals: number): boolean {
    const { resources } = this.#world.cluster;
    const { requests } = pod.template;
    const { pods: arrivals, total, largest } = this.#demandOn(pod);
    let [allPods, mostPods, allShares, mostShare] = [0, 0, 0, 0];
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at]!;
      if (!usable(node)) continue;
      let pods = arrivals;
      let share = requests.length + 1;
      for (const { resource, amount } of requests) {
        const { allocatable, requested } = resources[resource]!;
        const slack = allocatable[node]! - requested[node]! - amount;
        const others = total[resource]! - amount;
        if (slack >= others) continue;
        pods = Math.min(pods, Math.floor(slack / largest[resource]!) + 1);
        share = Math.min(share, slack / others);
      }
      allPods += pods;
      allShares += share;
      if (pods > mostPods) mostPods = pods;
      if (share > mostShare) mostShare = share;
      if (allPods - rivals * mostPods >= arrivals || allShares - rivals * mostShare > requests.length) return true;
    }
    return false;
  }

  /** Whether each of the usable `nodes` could hold every arrival that competes with the pod. */
  isAmple(pod: Pod, nodes: Int32Array, usable: (node: number) => boolean): boolean {
    const { resources } = this.#world.cluster;
    const { total } = this.#demandOn(pod);
    const holdsAll = (node: number): boolean =>
      pod.template.requests.every(({ resource }) => {
        const { allocatable, requested } = resources[resource]!;
        return allocatable[node]! - requested[node]! >= total[resource]!;
      });
    return nodes.every((node) => holdsAll(node) || !usable(node));
  }

  /** The demand of the arrivals that can land where this pod can, itself included. */
  #demandOn({ template }: Pod): Demand {
    const world = this.#world;
    const affordable = this.#bySet.size ** 2 * world.cluster.nodes.length <= MOST_OVERLAP_WORK;
    const own = affordable ? world.scheduler.nodeSets.of(template) : undefined;
    return memo(this.#competing, own, () => {
      const demand = noDemand();
      for (const [set, { pods, total, largest }] of this.#bySet) {
        if (own && set !== own && !this.#overlap(own, set)) continue;
        demand.pods += pods;
        total.forEach((amount, resource) => include(demand, resource, amount, largest[resource]!));
      }
      return demand;
    });
  }

  #overlap(a: NodeSet, b: NodeSet): boolean {
    const known = this.#world.derived(newOverlaps);
    return memo(known, `${a.id} ${b.id}`, () => a.candidates.some((node) => b.selected[node]! & b.tolerated[node]!));
  }
}
