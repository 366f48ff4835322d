// Proves that a hard spread keeps the replacements of a lost zone's pods off every node. The argument: a replacement
// is made only once a pod of that zone has stopped counting, and the zone's count can only fall from there.
import { isOpen } from '../../control-plane/autoscaler/launch.ts';
import type { World } from '../../control-plane/world.ts';
import { groupBy, memo } from '../../model/collections.ts';
import type { Pod, Spread } from '../../model/pod.ts';
import type { Movement } from '../../scenario/phase.ts';
import { countByDomain, isHard } from '../../scheduler/spread-domains.ts';
import { Arrivals } from './arrivals.ts';
import { openNodes } from './packing.ts';

type Arrival = Movement['arrivals'][number];

class HeldBySpread {
  readonly #world: World;
  readonly #arrivals: Arrivals;
  readonly #leaving: ReadonlySet<Pod>;
  readonly #openDomains = new Map<string, Set<number>>();

  constructor(world: World, { arrivals, leaving }: Movement) {
    this.#world = world;
    this.#leaving = new Set(leaving);
    this.#arrivals = new Arrivals(
      world.scheduler.conflicts,
      arrivals.map(({ pod }) => pod),
    );
  }

  /** `own` are all the arrivals of one template. */
  holds(own: readonly Arrival[]): boolean {
    const world = this.#world;
    const { pod } = own[0]!;
    if (pod.pinnedTo !== undefined || pod.nodeName !== undefined) return false;
    if (pod.template.workload.controller.runsToCompletion) return false;
    if (world.scheduler.nodeSets.of(pod.template).future.some((template) => isOpen(world, template))) return false;
    const constraints = world.scheduler.constraints(pod) ?? [];
    return constraints.some((each) => each.kind === 'skew' && this.#closesEveryDomain(own, each.spread));
  }

  #closesEveryDomain(own: readonly Arrival[], spread: Spread): boolean {
    const { pod } = own[0]!;
    const domains = this.#world.scheduler.spreadDomains.of(pod.template, spread, pod.template.spread.filter(isHard));
    const lost = this.#onlyDomainLeft(own, spread);
    if (lost === undefined || !own.every(({ of }) => domains.isEligible(of.node!.index))) return false;
    const now = countByDomain(spread, domains);
    const most = now.get(lost)! - 1 + spread.constraint.maxSkew - spread.self;
    return [...this.#domainsOpenTo(pod, spread)].every(
      (domain) => domain < 0 || (domain !== lost && (now.get(domain) ?? 0) > most),
    );
  }

  /** The one domain that counted pods leave, if each arrival replaces one of them and no other count can change. */
  #onlyDomainLeft(own: readonly Arrival[], { group, topology }: Spread): number | undefined {
    const { pod } = own[0]!;
    if (!group || group.templates.some(({ priority }) => priority < pod.template.priority)) return undefined;
    if (this.#arrivals.othersHolding(pod, [group]) !== own.length - 1 || !group.templates.includes(pod.template))
      return undefined;
    const going = group.templates.flatMap(({ placed }) => [...placed].filter((each) => this.#leaving.has(each)));
    const domains = new Set(going.map(({ node }) => topology.domainOf[node!.index]!));
    const counted = new Set(going.filter(({ terminating }) => !terminating));
    return domains.size === 1 && own.every(({ of }) => counted.has(of)) ? [...domains][0] : undefined;
  }

  #domainsOpenTo(pod: Pod, { topology }: Spread): Set<number> {
    const key = `${this.#world.scheduler.nodeSets.of(pod.template).id} ${topology.key}`;
    const domains = (): number[] => openNodes(this.#world, pod).map(({ index }) => topology.domainOf[index]!);
    return memo(this.#openDomains, key, () => new Set(domains()));
  }
}

/** The arrivals of a loss that stay Pending whatever capacity there is. It holds as long as no other pod preempts. */
export function heldBySpread(world: World, movement: Movement): Set<Pod> {
  const spreading = movement.arrivals.filter(({ pod }) => pod.template.spread.some(isHard));
  if (spreading.length === 0 || movement.entangled) return new Set();
  const proof = new HeldBySpread(world, movement);
  const held = [...groupBy(spreading, ({ pod }) => pod.template).values()].filter((own) => proof.holds(own));
  return new Set(held.flat().map(({ pod }) => pod));
}
