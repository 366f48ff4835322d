// Proves that an autoscaler has a node for a pod. The argument: a node is added only for a pod that fits on no other,
// which bounds how much of each limit the arrivals can use. While that is less than what is left, every request is met.
import {
  assumeSupply,
  daemonLoad,
  isOpen,
  limitsOf,
  onNewNode,
  outranksCutoff,
  sizesFor,
  templatesFor,
} from '../../control-plane/autoscaler/launch.ts';
import { hasPreferences } from '../../control-plane/autoscaler/preferences.ts';
import type { World } from '../../control-plane/world.ts';
import { memo, sum } from '../../model/collections.ts';
import { chargeOf, type GroupTemplate, type NodeLimit, type MachineSize } from '../../model/node-group.ts';
import type { Node, TopologyDomains } from '../../model/node.ts';
import { HOSTNAME } from '../../model/objects.ts';
import type { Pod, Spread, Template } from '../../model/pod.ts';
import { amountOf } from '../../model/quantity.ts';
import { labelOf } from '../../model/selector.ts';
import type { ConflictKey, Constraint } from '../../scheduler/declaration.ts';
import { isHard } from '../../scheduler/spread-domains.ts';
import type { Arrivals } from './arrivals.ts';

/** Like arrivals, with the smallest size of each template that holds one of them. */
interface Batch {
  pod: Pod;
  count: number;
  sizes: Map<GroupTemplate, MachineSize>;
}

function passesOn({ index }: Node, constraint: Constraint): boolean {
  if (constraint.kind === 'skew') return constraint.spread.topology.domainOf[index]! >= 0;
  return constraint.kind !== 'opaque' && constraint.passes(index);
}

/** The nodes that the autoscalers can add during one scenario. */
export class Supply {
  readonly #world: World;
  readonly #open: readonly GroupTemplate[];
  readonly #arrivals: Arrivals;
  readonly #times: number;
  readonly #ample = new Map<NodeLimit, boolean>();
  readonly #taken = new Map<GroupTemplate, Set<Template>>();
  #known: Map<Template, Batch> | undefined;

  /** Undefined if no node can be added. `times` is how often each arrival may need a node. */
  static of(world: World, arrivals: Arrivals, times: number): Supply | undefined {
    const open = world.cluster.nodeGroups.autoscaled.filter((template) => isOpen(world, template));
    return open.length > 0 ? new Supply(world, open, arrivals, times) : undefined;
  }

  private constructor(world: World, open: readonly GroupTemplate[], arrivals: Arrivals, times: number) {
    this.#world = world;
    this.#open = open;
    this.#arrivals = arrivals;
    this.#times = times;
  }

  /** Whether a new node may share a domain with another, even if no two do now. */
  shares({ key }: TopologyDomains): boolean {
    return key !== HOSTNAME && this.#open.some(({ labels, nameLabels }) => key in labels && !nameLabels?.includes(key));
  }

  /** Whether the pod gets a new node whenever it needs one, in one domain if that is given. */
  serves(pod: Pod, within?: { key: string; value: string | undefined }): boolean {
    // A pod that can preempt does so first, which the bounds do not follow.
    const { priority, spec } = pod.template;
    if (priority > this.#world.cluster.templates.lowestPriority && spec.preemptionPolicy !== 'Never') return false;
    const found = [...(this.#batches().get(pod.template)?.sizes.keys() ?? [])].find(
      (template) =>
        (!within || labelOf(template.labels, within.key) === within.value) &&
        this.#isAmple(template) &&
        this.#takenBy(template).has(pod.template),
    );
    if (found) assumeSupply(this.#world, found);
    return found !== undefined;
  }

  /** The values of the domains that a new node may add to those over which the spread is measured. */
  newDomains(template: Template, spread: Spread): string[] {
    const { nodeSets, spreadDomains } = this.#world.scheduler;
    const { topology, constraint } = spread;
    const { has } = spreadDomains.of(template, spread, template.spread.filter(isHard));
    const { willSelect } = nodeSets.of(template);
    return this.#open
      .filter(({ id }) => willSelect[id] || constraint.nodeAffinityPolicy === 'Ignore')
      .flatMap(({ labels }) => labelOf(labels, topology.key) ?? [])
      .filter((value) => !topology.values.includes(value) || !has(topology.values.indexOf(value)));
  }

  /** Whether the nodes that other pods get can change the pod's fate: by using up a limit, by making room, or by adding a domain. */
  bearsOn(pod: Pod): boolean {
    const { future, willSelect } = this.#world.scheduler.nodeSets.of(pod.template);
    const usable = this.#open.filter((template) => future.includes(template));
    if (usable.some((template) => !this.#isAmple(template) || !outranksCutoff(pod, template))) return true;
    return pod.template.spread.filter(isHard).some((spread) => {
      if (this.shares(spread.topology)) return this.newDomains(pod.template, spread).length > 0;
      return (
        !this.serves(pod) &&
        (spread.constraint.nodeAffinityPolicy === 'Ignore' || this.#open.some(({ id }) => willSelect[id]))
      );
    });
  }

  #batches(): Map<Template, Batch> {
    const world = this.#world;
    return (this.#known ??= new Map(
      [...this.#arrivals.samples].map(([template, pod]) => {
        const sizes = templatesFor(world, pod).flatMap((each) =>
          sizesFor(world, each, pod)
            .slice(0, 1)
            .map((size) => [each, size] as const),
        );
        return [template, { pod, count: this.#arrivals.counts.get(template)!, sizes: new Map(sizes) }];
      }),
    ));
  }

  /** The arrivals whose constraints an empty node of the template meets, apart from the skew of a spread. */
  #takenBy(template: GroupTemplate): Set<Template> {
    const { scheduler } = this.#world;
    return memo(this.#taken, template, () => {
      const pods = [...this.#batches().values()].filter(({ sizes }) => sizes.has(template)).map(({ pod }) => pod);
      return onNewNode(this.#world, template, (node) => {
        const taken = pods.filter((pod) => scheduler.constraints(pod)?.every((each) => passesOn(node, each)));
        return new Set(taken.map((pod) => pod.template));
      });
    });
  }

  #isAmple(template: GroupTemplate): boolean {
    return limitsOf(template).every((limit) =>
      memo(this.#ample, limit, () => this.#times * this.#mostUsed(limit) <= this.#world.cluster.nodeGroups.left(limit)),
    );
  }

  /** A pod may need a second node, if another takes the one that was added for it. */
  #mostUsed(limit: NodeLimit): number {
    const templates = this.#open.filter((template) => limitsOf(template).includes(limit));
    const batches = [...this.#batches().values()].filter(({ sizes }) => templates.some((each) => sizes.has(each)));
    const dearest = ({ sizes }: Batch): number =>
      Math.max(...templates.map((each) => (sizes.has(each) ? chargeOf(limit, sizes.get(each)!.capacity) : 0)));
    const apart = sum(batches, (batch) => batch.count * dearest(batch)) * (batches.length > 1 ? 2 : 1);
    const packs = ({ sizes, group }: GroupTemplate): boolean =>
      sizes.length === 1 &&
      !(group.autoscaling!.honorsPreferences && batches.some(({ pod }) => hasPreferences(pod.template)));
    if (batches.length === 0 || !templates.every(packs)) return apart;
    return Math.min(
      apart,
      this.#mostNodes(templates, batches) * batches.reduce((most, batch) => Math.max(most, dearest(batch)), 0),
    );
  }

  /** When a node is added, each earlier one of its template holds a competitor of the pod, or is too full for it. */
  #mostNodes(templates: readonly GroupTemplate[], batches: readonly Batch[]): number {
    let [competitors, large, weight, largestSmall] = [0, 0, 0, 0];
    for (const { pod, count, sizes } of batches) {
      const share = Math.max(...templates.map((each) => (sizes.has(each) ? this.#shareOf(pod, each) : 0)));
      competitors = Math.max(competitors, this.#arrivals.othersHolding(pod, this.#keysOnNode(pod, templates)));
      weight += share * count;
      if (share > 0.5) large += count;
      else largestSmall = Math.max(largestSmall, share);
    }
    const used = templates.filter((each) => batches.some(({ sizes }) => sizes.has(each)));
    return used.length * (1 + competitors) + large + Math.floor(weight / (1 - largestSmall) + 1e-9);
  }

  /** The keys whose holders can close one of a template's nodes to the pod. A spread over zones closes all or none. */
  #keysOnNode(pod: Pod, templates: readonly GroupTemplate[]): ConflictKey[] {
    const { scheduler } = this.#world;
    const keys = scheduler.conflicts.watched(pod.template);
    const isShared = ({ key }: TopologyDomains): boolean =>
      key !== HOSTNAME && templates.every(({ labels, nameLabels }) => key in labels && !nameLabels?.includes(key));
    for (const each of keys.length > 0 ? (scheduler.constraints(pod) ?? []) : []) {
      const at = each.kind === 'skew' && isShared(each.spread.topology) ? keys.indexOf(each.spread.group!) : -1;
      if (at >= 0) keys.splice(at, 1);
    }
    return keys;
  }

  /** The pod's largest request, as a share of what a new node has free. */
  #shareOf({ template: { requests } }: Pod, template: GroupTemplate): number {
    const taken = daemonLoad(this.#world, template);
    return Math.max(
      ...requests.map(({ resource, amount }) => {
        const { name } = this.#world.cluster.resources[resource]!;
        return amount === 0
          ? 0
          : amount / (amountOf(name, template.sizes[0]!.allocatable[name]) - (taken[resource] ?? 0));
      }),
    );
  }
}
