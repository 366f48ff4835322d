// Chooses the nodes to add for some Pending pods. It finds nodes that would do, and does not imitate a choice by price.
import { CPU, MEMORY } from '../../model/cluster.ts';
import { compareText, memo, tally } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import { chargeOf, type GroupTemplate, type Launch, type NodeLimit, type MachineSize } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import type { Labels } from '../../model/objects.ts';
import type { Pod, Template } from '../../model/pod.ts';
import type { World } from '../world.ts';
import {
  envelopeOf,
  holds,
  limitsOf,
  loadOf,
  sizesFor,
  startNode,
  templatesFor,
  withRequests,
  zoneOfTemplate,
} from './launch.ts';
import { brokenPreferences } from './preferences.ts';

export interface ScaleUpPlan {
  launches: Launch[];
  /** Each pod with the index that its node has once the launches are made, in an order that its constraints allow. */
  bindings: [Pod, number][];
  /** Whether the limits would allow as many nodes again, so that it cannot matter how well the scheduler packs them. */
  isAmple: boolean;
}

interface Planned extends Launch {
  /** For each limit, what the pods on it would use with a node each. Sharing a node never uses more. */
  allowance: Map<NodeLimit, number>;
}

/** The templates that a pod may use, each with the sizes that hold it. */
type Offers = Map<GroupTemplate, MachineSize[]>;

function requestOf({ template }: Pod, resource: number): number {
  return template.requests.find((each) => each.resource === resource)?.amount ?? 0;
}

class Planner {
  readonly #world: World;
  readonly #planned = new Map<number, Planned>();
  readonly #bindings: [Pod, number][] = [];
  readonly #left = new Map<NodeLimit, number>();
  readonly #spent = new Map<NodeLimit, number>();
  readonly #nodesInZone = new Map<string | undefined, number>();
  #metLimit = false;

  constructor(world: World) {
    const { nodeGroups } = world.cluster;
    this.#world = world;
    for (const limit of nodeGroups.autoscaled.flatMap(limitsOf)) this.#left.set(limit, nodeGroups.left(limit));
    for (const { zone } of world.cluster.present()) tally(this.#nodesInZone, zone);
  }

  result(): ScaleUpPlan {
    const launches = [...this.#planned.values()].map(({ template, size }) => ({ template, size }));
    const isAmple = !this.#metLimit && [...this.#spent].every(([limit, spent]) => 2 * spent <= this.#left.get(limit)!);
    return { launches, bindings: this.#bindings, isAmple };
  }

  /** Puts the pod on a node that is planned already or, failing that, on a new one. */
  place(pod: Pod, offers: Offers): boolean {
    const { cluster, scheduler } = this.#world;
    const feasible = this.#planned.size > 0 ? Array.from(scheduler.feasible(pod)) : [];
    // The pods before it may have evened out a spread, which opens an existing node.
    const existing = feasible.find((index) => !this.#planned.has(index));
    if (existing !== undefined) return this.#bind(pod, cluster.nodes[existing]!);

    const count = brokenPreferences(pod.template, [...offers.keys()]);
    const broken = ({ group }: GroupTemplate, labels: Labels): number =>
      group.autoscaling!.honorsPreferences ? count(labels) : 0;
    let best: { node: Node; size: MachineSize; broken: number } | undefined;
    for (const index of feasible) {
      const node = cluster.nodes[index]!;
      const own = broken(node.launch!.template, node.labels);
      const size = own < (best?.broken ?? Infinity) ? this.#sizeWith(pod, node, offers) : undefined;
      if (size) best = { node, size, broken: own };
      if (best?.broken === 0) break;
    }
    const better = [...offers.keys()].filter((each) => broken(each, each.labels) < (best?.broken ?? Infinity));
    const ranked = this.#ranked(better, offers).sort((a, b) => broken(a, a.labels) - broken(b, b.labels));
    if (ranked.some((template) => this.#launch(pod, template, offers))) return true;
    return best !== undefined && this.#join(pod, best.node, best.size, offers);
  }

  /** By weight, then the smallest machine, then the zone with the fewest nodes. */
  #ranked(templates: GroupTemplate[], offers: Offers): GroupTemplate[] {
    const weight = ({ group }: GroupTemplate): number => group.autoscaling!.weight ?? 0;
    const cpu = (template: GroupTemplate): number => chargeOf({ resource: 'cpu' }, offers.get(template)![0]!.capacity);
    const crowd = (template: GroupTemplate): number => this.#nodesInZone.get(zoneOfTemplate(template)) ?? 0;
    const name = (template: GroupTemplate): string => `${template.group.name} ${zoneOfTemplate(template)}`;
    return templates.sort(
      (a, b) => weight(b) - weight(a) || cpu(a) - cpu(b) || crowd(a) - crowd(b) || compareText(name(a), name(b)),
    );
  }

  /** Whether the limits allow a node of this size, in place of one of the size `before`. */
  #affords(template: GroupTemplate, size: MachineSize, before?: MachineSize): boolean {
    const affords = limitsOf(template).every((limit) => {
      const more = chargeOf(limit, size.capacity) - (before ? chargeOf(limit, before.capacity) : 0);
      return (this.#spent.get(limit) ?? 0) + more <= this.#left.get(limit)!;
    });
    this.#metLimit ||= !affords;
    return affords;
  }

  /** The smallest size at which a planned node holds this pod too. */
  #sizeWith(pod: Pod, node: Node, offers: Offers): MachineSize | undefined {
    const { template, size: before, allowance } = this.#planned.get(node.index)!;
    const load = withRequests(loadOf(this.#world, node), pod.template.requests);
    if (holds(this.#world, before, load)) return before;
    const sizes = offers.get(template) ?? [];
    const isThrifty = ({ capacity }: MachineSize): boolean =>
      limitsOf(template).every(
        (limit) => chargeOf(limit, capacity) <= allowance.get(limit)! + chargeOf(limit, sizes[0]!.capacity),
      );
    return sizes.find(
      (size) => holds(this.#world, size, load) && isThrifty(size) && this.#affords(template, size, before),
    );
  }

  #launch(pod: Pod, template: GroupTemplate, offers: Offers): boolean {
    const world = this.#world;
    const start = (): Node => startNode(world, { template, size: envelopeOf(template) });
    if (world.trial(() => world.scheduler.test(pod, start()))) return false;
    const size = offers.get(template)!.find((each) => this.#affords(template, each));
    if (!size) return false;
    const node = start();
    this.#planned.set(node.index, { template, size, allowance: new Map() });
    for (const limit of limitsOf(template)) tally(this.#spent, limit, chargeOf(limit, size.capacity));
    tally(this.#nodesInZone, node.zone);
    return this.#join(pod, node, size, offers);
  }

  #join(pod: Pod, node: Node, size: MachineSize, offers: Offers): boolean {
    const planned = this.#planned.get(node.index)!;
    const alone = offers.get(planned.template)?.[0]?.capacity ?? {};
    for (const limit of limitsOf(planned.template)) {
      tally(this.#spent, limit, chargeOf(limit, size.capacity) - chargeOf(limit, planned.size.capacity));
      planned.allowance.set(limit, (planned.allowance.get(limit) ?? 0) + chargeOf(limit, alone));
    }
    planned.size = size;
    return this.#bind(pod, node);
  }

  #bind(pod: Pod, node: Node): true {
    this.#world.scheduler.bind(pod, node);
    this.#bindings.push([pod, node.index]);
    return true;
  }
}

function offersTo(world: World, pod: Pod): Offers {
  const offers = templatesFor(world, pod).map((template) => [template, sizesFor(world, template, pod)] as const);
  return new Map(offers.filter(([, sizes]) => sizes.length > 0));
}

/** The pods with the fewest choices go first, and then the largest. Names break ties, so that the order of the input does not. */
export function planScaleUp(world: World, pending: readonly Pod[]): ScaleUpPlan {
  const known = new Map<Template, Offers>();
  const offersOf = (pod: Pod): Offers => memo(known, pod.template, () => offersTo(world, pod));
  const pods = pending
    .filter((pod) => offersOf(pod).size > 0)
    .sort(
      (a, b) =>
        offersOf(a).size - offersOf(b).size ||
        requestOf(b, CPU) - requestOf(a, CPU) ||
        requestOf(b, MEMORY) - requestOf(a, MEMORY) ||
        compareText(refKey(a.template.workload.ref), refKey(b.template.workload.ref)) ||
        a.ordinal - b.ordinal ||
        a.id - b.id,
    );
  if (pods.length === 0) return { launches: [], bindings: [], isAmple: true };
  return world.trial(() => {
    const planner = new Planner(world);
    const failed = new Set<Template>();
    for (const pod of pods) {
      const { template } = pod;
      if (!failed.has(template) && !planner.place(pod, offersOf(pod)) && template.claims.length === 0)
        failed.add(template);
    }
    return planner.result();
  });
}
