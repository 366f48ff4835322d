import type { Journal } from '../model/journal.ts';
import type { Node } from '../model/node.ts';
import { slotsOf } from '../platforms/upgrade-plan.ts';
import type { UpgradePlan, UpgradePool } from '../platforms/upgrade-plan.ts';
import { single } from '../scenario/phase.ts';
import type { Choices } from '../scenario/phase.ts';
import type { Surge } from './surge.ts';

type Lane = readonly UpgradePool[];
type Start = (pool: UpgradePool, node: Node) => void;

/** Which nodes an upgrade has reached, and which it may take next. */
export class NodeOrder {
  readonly #journal: Journal;
  readonly #plan: UpgradePlan;
  readonly #surge: Surge;
  readonly #reached = new Map<Node, 'out' | 'done'>();

  constructor(journal: Journal, plan: UpgradePlan, surge: Surge) {
    this.#journal = journal;
    this.#plan = plan;
    this.#surge = surge;
  }

  /** In the order in which they went. */
  get reached(): Node[] {
    return [...this.#reached.keys()];
  }

  mark(node: Node, state: 'out' | 'done'): void {
    this.#journal.set(this.#reached, node, state);
  }

  /** Whether each of the pool's original nodes is done. */
  isUpdated({ nodes }: UpgradePool): boolean {
    // The last nodes are the likeliest not to be done.
    return !nodes.findLast((node) => !this.#isDone(node));
  }

  /** The ways in which the lane can go on now. `start` takes a node out. */
  choices(lane: Lane, start: Start): Choices | undefined {
    const pool = lane.find((each) => !this.#isFinished(each));
    return pool && !this.#awaitsControlPlane(lane, pool) ? this.#choicesIn(lane, pool, start) : undefined;
  }

  #awaitsControlPlane(lane: Lane, pool: UpgradePool): boolean {
    const { byOperator, lanes } = this.#plan;
    if (pool.controlPlane || byOperator) return false;
    return lanes.some((other) => other !== lane && other.some((each) => each.controlPlane && !this.#isFinished(each)));
  }

  #choicesIn(lane: Lane, pool: UpgradePool, start: Start): Choices | undefined {
    const { unavailable, byOperator } = this.#plan;
    if (!this.#surge.isOpen(pool)) {
      const zones = this.#surge.strayZones(pool);
      return { count: zones.length, take: (choice) => this.#surge.open(pool, zones[choice]) };
    }
    const isOut = (node: Node): boolean =>
      this.#reached.has(node) ? !this.#isDone(node) : byOperator && unavailable.has(node);
    const slots = slotsOf(lane, pool, isOut);
    const left = slots > 0 ? this.#next(pool) : [];
    if (left.length === 0) return undefined;
    const { order } = pool.procedure;
    if (order === 'fixed' || left[0]!.launch)
      return single(() => left.slice(0, slots).forEach((node) => start(pool, node)));
    const any = order === 'any' ? left : left.filter(({ zone }) => zone === left[0]!.zone);
    const take = (choice: number): void => start(pool, any[choice]!);
    return { count: any.length, take, draw: (random, shuffle) => take(shuffle ? random(any.length) : 0) };
  }

  #isDone(node: Node): boolean {
    return this.#reached.get(node) === 'done';
  }

  #isFinished(pool: UpgradePool): boolean {
    return pool.paused || (this.isUpdated(pool) && this.#surge.surplus(pool).every((node) => this.#isDone(node)));
  }

  /** The nodes that may go next. Surplus nodes go last, one at a time. */
  #next(pool: UpgradePool): Node[] {
    const { holdsBack, nodes } = pool;
    const left = nodes.filter((node) => !this.#reached.has(node) && this.#plan.unavailable.get(node)?.fate !== 'stays');
    if (left.length === 0 && this.isUpdated(pool)) {
      const surplus = this.#surge.surplus(pool).find((node) => !this.#isDone(node));
      return surplus && !this.#reached.has(surplus) ? [surplus] : [];
    }
    const sooner = holdsBack ? left.filter(({ pods }) => !pods.some(holdsBack)) : left;
    return sooner.length > 0 ? sooner : left;
  }
}
