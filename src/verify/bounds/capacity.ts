import type { World } from '../../control-plane/world.ts';
import { memo, sum, tally } from '../../model/collections.ts';
import type { Pod, Request, Template } from '../../model/pod.ts';
import type { NodeSet } from '../../scheduler/node-sets.ts';
import { LIMITS } from '../limits.ts';

/** What some pods ask for. The lists are by resource index. */
interface Demand {
  pods: number;
  total: number[];
  largest: number[];
  /** What a request is divided by to weigh it. Any positive numbers give a sound bound. */
  scale: readonly number[];
  /** The sum of the pods' weights, each of which is that of its heaviest request. */
  weight: number;
}

/** Which nodes a pod's other constraints leave it. */
export interface Access {
  /** Passes now, and goes on passing unless a competitor is placed on that very node. */
  usable: (node: number) => boolean;
  /** How many other arrivals can each shut it out of one node. */
  competitors: number;
  /** At most this many open nodes with free capacity fail `usable`; Infinity if that is not known. */
  unusable: number;
}

/** What it takes to fill some nodes, in all and for the hardest one. */
interface Cost {
  pods: number;
  mostPods: number;
  weight: number;
  mostWeight: number;
}

interface Survey {
  /** The nodes have less free than is asked for, so no bound is worth trying. */
  swamped: boolean;
  /** The cost for a pod that has the largest of each request. */
  worst: Cost;
}

const MANY_PODS = 16;

const newOverlaps = (): Map<string, boolean> => new Map();

/** Keeps rounding from tipping a sum of weights the unsafe way. */
const MARGIN = 1 + 1e-9;

/** What the average node has free. Against that, the resource that runs out first weighs most. */
function usualFree({ cluster: { resources, nodes } }: World): number[] {
  return resources.map(({ allocatable, requested }) =>
    Math.max(
      1,
      sum(nodes, ({ index }) => Math.max(0, Math.min(allocatable[index]!, 2 ** 60) - requested[index]!)) / nodes.length,
    ),
  );
}

function demandOf(templates: readonly [Template, number][], scale: readonly number[]): Demand {
  const zeros = (): number[] => scale.map(() => 0);
  const demand: Demand = { pods: 0, total: zeros(), largest: zeros(), scale, weight: 0 };
  for (const [{ requests }, pods] of templates) {
    demand.pods += pods;
    for (const { resource, amount } of requests) {
      demand.total[resource]! += amount * pods;
      demand.largest[resource] = Math.max(demand.largest[resource]!, amount);
    }
  }
  for (const [{ requests }, pods] of templates) {
    let share = 0;
    for (const { resource, amount } of requests) share = Math.max(share, amount / scale[resource]!);
    demand.weight += share * pods * MARGIN;
  }
  return demand;
}

/** Whether the demand cannot meet the cost, even with the `lost` hardest nodes taken out of it. */
function outlasts({ pods, mostPods, weight, mostWeight }: Cost, demand: Demand, lost: number): boolean {
  return pods - lost * mostPods >= demand.pods || weight - lost * mostWeight > demand.weight;
}

/** Bounds on how far some arriving pods can fill the nodes, wherever they are placed. */
export class FreeCapacity {
  readonly #world: World;
  readonly #bySet = new Map<NodeSet, Map<Template, number>>();
  readonly #surveys = new Map<Int32Array, Map<string, Survey>>();
  readonly #scans = new Map<Int32Array, Map<string, boolean>>();
  readonly #few = new Map<number, number[] | false>();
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
   * Whether one of the usable `nodes` must still have capacity for the pod. To fill a node takes at least so many pods,
   * and so much weight; when the nodes together would take more of either than is arriving, one stays open.
   */
  remains(pod: Pod, nodes: Int32Array, { usable, competitors, unusable }: Access): boolean {
    const { requests } = pod.template;
    if (this.#fitsOnNone(requests[0]!, usable)) return false;
    const demand = this.#demandOn(pod);
    // With this many arrivals a scan for each would be long, and one survey answers for most of them.
    if (demand.pods * 4 >= nodes.length) {
      const { worst, swamped } = this.#survey(pod, nodes, demand);
      if (swamped) return false;
      if (outlasts(worst, demand, competitors + unusable)) return true;
    }
    const scan = (): boolean =>
      outlasts(this.#cost(requests, nodes, demand, { usable, competitors }), demand, competitors);
    if (competitors + unusable > 0 || demand.pods < MANY_PODS) return scan();
    // With no other constraint, pods of one size and node set fare alike.
    const key = `${this.#world.scheduler.nodeSets.of(pod.template).id} ${requests.map(({ resource, amount }) => `${resource}=${amount}`).join()}`;
    return memo(
      memo(this.#scans, nodes, () => new Map()),
      key,
      scan,
    );
  }

  /** In a full cluster, this spares the larger pods a look at every node. */
  #fitsOnNone({ resource, amount }: Request, usable: Access['usable']): boolean {
    const { resources, nodes } = this.#world.cluster;
    const { leastFree, mostFree } = resources[resource]!;
    const few = memo(
      this.#few,
      amount * resources.length + resource,
      () => amount > leastFree && (mostFree.nodesWith(amount, nodes.length) ?? false),
    );
    return few && !few.some(usable);
  }

  /** What it takes to fill the nodes against a pod with these requests. It stops once that is out of reach. */
  #cost(
    requests: readonly Request[],
    nodes: Int32Array,
    demand: Demand,
    { usable, competitors }: Omit<Access, 'unusable'>,
  ): Cost {
    const { resources } = this.#world.cluster;
    const [first] = requests;
    const { allocatable: firstAll, requested: firstUsed } = resources[first!.resource]!;
    const cost: Cost = { pods: 0, mostPods: 0, weight: 0, mostWeight: 0 };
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
        weight = Math.min(weight, slack / demand.scale[resource]!);
      }
      if (pods <= 0) continue;
      cost.pods += pods;
      cost.weight += weight;
      cost.mostPods = Math.max(cost.mostPods, pods);
      cost.mostWeight = Math.max(cost.mostWeight, weight);
      if (outlasts(cost, demand, competitors)) break;
    }
    return cost;
  }

  #survey({ template }: Pod, nodes: Int32Array, demand: Demand): Survey {
    const { cluster, scheduler } = this.#world;
    const { id, barredBy } = scheduler.nodeSets.of(template);
    const key = `${id} ${template.requests.map(({ resource }) => resource).join()}`;
    return memo(
      memo(this.#surveys, nodes, () => new Map()),
      key,
      () => {
        const open = nodes.filter((node) => (cluster.state[node]! & barredBy) === 0);
        const largest = template.requests.map(({ resource }) => ({ resource, amount: demand.largest[resource]! }));
        const swamped = largest.some(({ resource }) => {
          const { allocatable, requested } = cluster.resources[resource]!;
          const free = sum(open, (node) => Math.max(0, allocatable[node]! - requested[node]!));
          return free < demand.total[resource]!;
        });
        return { swamped, worst: this.#cost(largest, open, demand, { usable: () => true, competitors: Infinity }) };
      },
    );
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

  /** The demand of the arrivals that can be placed where this pod can, itself included. */
  #demandOn({ template }: Pod): Demand {
    const { cluster, scheduler } = this.#world;
    const affordable = this.#bySet.size ** 2 * cluster.nodes.length <= LIMITS.overlapWork;
    const own = affordable ? scheduler.nodeSets.of(template) : undefined;
    return memo(this.#competing, own, () => {
      const sets = [...this.#bySet].filter(([set]) => !own || set === own || this.#overlap(own, set));
      return demandOf(
        sets.flatMap(([, templates]) => [...templates]),
        this.#scale(),
      );
    });
  }

  #scale(): number[] {
    const { nodes, resources } = this.#world.cluster;
    const known = nodes.length > LIMITS.symmetricNodes ? this.#world.derived(usualFree) : [];
    return known.length === resources.length ? known : usualFree(this.#world);
  }

  #overlap(a: NodeSet, b: NodeSet): boolean {
    const known = this.#world.derived(newOverlaps);
    return memo(known, `${a.id} ${b.id}`, () => a.candidates.some((node) => b.selected[node]! & b.tolerated[node]!));
  }
}
