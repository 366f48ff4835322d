// How many places each pod has to spare at any state of rest of an upgrade, with the nodes that its procedure adds.
import { startNode } from '../control-plane/autoscaler/launch.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, memo, once, sum, unique } from '../model/collections.ts';
import type { Launch } from '../model/node-group.ts';
import { type Node, NodeState } from '../model/node.ts';
import { type Pod, staysOnNode, type Template } from '../model/pod.ts';
import { activePools, atOnce, type UpgradePlan, type UpgradePool } from '../platforms/upgrade-plan.ts';
import { launchLike } from '../scenario/node-removal.ts';
import { placeablePending } from '../scenario/pending.ts';
import type { Constraint } from '../scheduler/declaration.ts';
import { isHard } from '../scheduler/spread-domains.ts';
import type { AnyLayout, Prospect } from '../verify/bounds/any-layout.ts';
import { Bounds } from '../verify/bounds/scheduling.ts';

function addsNodes({ procedure }: UpgradePool): boolean {
  return procedure.oldNodes !== 'reboot' || procedure.maxSurge > 0;
}

function freeBesideAgents({ cluster }: World, node: Node): number[] {
  const free = cluster.resources.map(({ allocatable }) => allocatable[node.index]!);
  for (const { template } of node.pods.filter((pod) => staysOnNode(pod.template.workload)))
    for (const { resource, amount } of template.requests) free[resource]! -= amount;
  return free;
}

/** Whether it asks nothing of other nodes than the one that is tested. */
function isLocal(constraint: Constraint): boolean {
  if (constraint.kind === 'exclusion') return constraint.topology?.perNode ?? true;
  return constraint.kind === 'fixed' || constraint.kind === 'capacity';
}

export class Room {
  readonly #world: World;
  readonly #plan: UpgradePlan;
  readonly #layout: AnyLayout;
  readonly #pools: UpgradePool[];
  /** One pod for each template that wants a node, with the pod that it stands for. */
  readonly #samples = new Map<Template, { pod: Pod; of: Pod }>();
  readonly #spare = new Map<unknown, Map<Prospect, number>>();
  readonly #counts = new Map<UpgradePool, Map<ReadonlySet<Node>, number>>();
  readonly #unmatched = once(() => this.#unmatchedByNewNodes());
  readonly #served = once(() => this.#servedByAutoscaler());
  readonly #neverPending = once(() => this.#hasEmptyNodeForEachDrain());

  constructor(world: World, plan: UpgradePlan, layout: AnyLayout) {
    [this.#world, this.#plan, this.#layout, this.#pools] = [world, plan, layout, activePools(plan)];
    for (const [of, pod] of layout.movers) if (pod) memo(this.#samples, pod.template, () => ({ pod, of }));
  }

  /** At 0 or more, the pod has a node in every state of rest, with only `lanes` under way. */
  spare(pod: Pod, lanes: readonly UpgradePool[][] = this.#plan.lanes): number {
    const counted = this.#counted(pod, lanes);
    if (counted >= 0) return counted;
    const { template } = this.#layout.movers.get(pod) ?? pod;
    return this.#served().has(template) || this.#neverPending() ? 0 : counted;
  }

  /** Whether the pod ends with a node, though a group may shrink again. */
  endsPlaced(pod: Pod, lanes: readonly UpgradePool[][]): boolean {
    const shrinks = this.#pools.some(
      ({ procedure }) => procedure.oldNodes === 'deleted' && procedure.surgeNodes === 'removed',
    );
    return shrinks
      ? this.#counted(pod, lanes) >= 0 && this.#layout.prospectOf(pod).spare(0) >= 0
      : this.spare(pod, lanes) >= 0;
  }

  /** By counting the nodes that can be closed to it. */
  #counted(pod: Pod, lanes: readonly UpgradePool[][]): number {
    const prospect = this.#layout.prospectOf(pod);
    const { template } = this.#layout.movers.get(pod) ?? pod;
    if (this.#unmatched().has(template)) return -Infinity;
    return memo(
      memo(this.#spare, lanes, () => new Map()),
      prospect,
      () => {
        const closed = (pools: readonly UpgradePool[]): number => {
          const active = pools.filter(({ paused }) => !paused);
          // What Karpenter has taken away does not come back.
          const gone = sum(active, (pool) => (pool.procedure.onDemand ? this.#countIn(pool, prospect) : 0));
          return gone + Math.max(0, ...active.map((pool) => this.#closedIn(pool, prospect, template)));
        };
        return prospect.spare(sum(lanes, closed));
      },
    );
  }

  #countIn(pool: UpgradePool, { nodes }: Prospect): number {
    return memo(
      memo(this.#counts, pool, () => new Map()),
      nodes,
      () => pool.nodes.filter((node) => nodes.has(node)).length,
    );
  }

  /** How many fewer of its nodes the pod can have in this pool than now. */
  #closedIn(pool: UpgradePool, prospect: Prospect, { spread }: Template): number {
    const { maxSurge, marks, surgeNodes, anyZone, onDemand, order } = pool.procedure;
    const own = this.#countIn(pool, prospect);
    if (onDemand || own === 0) return 0;
    const out = marks === 'cordon' ? own : Math.min(own, atOnce(pool));
    // A cordoned node is still a domain of a spread over nodes.
    if (maxSurge === 0 || anyZone || spread.some((each) => isHard(each) && each.topology.perNode)) return out;
    const byZone = [...groupBy(pool.nodes, ({ zone }) => zone).values()].map((nodes) => ({
      size: nodes.length,
      usable: nodes.filter((node) => prospect.nodes.has(node)).length,
    }));
    const isWhole = byZone.every(({ size, usable }) => usable === 0 || usable === size);
    if (surgeNodes === 'stay')
      return isWhole || order === 'fixed' || maxSurge >= pool.nodes.length ? Math.max(0, out - maxSurge) : out;
    const perZone = isWhole ? Math.floor(maxSurge / byZone.length) : 0;
    return Math.min(
      out,
      sum(byZone, ({ usable }) => Math.max(0, usable - perZone)),
    );
  }

  /** The templates for which some node's replacement is less than the node: smaller, or without a label or volume. */
  #unmatchedByNewNodes(): Set<Template> {
    const world = this.#world;
    const unmatched = new Set<Template>();
    for (const pool of this.#pools.filter((each) => addsNodes(each) && !each.procedure.onDemand)) {
      const launches = new Map(pool.nodes.map((node) => [node, launchLike(world, node, pool.newZones?.get(node))]));
      const key = (node: Node): string =>
        `${launches.get(node)?.template.id} ${JSON.stringify(launches.get(node)?.size)}`;
      const inZone = groupBy(pool.nodes, ({ zone }) => zone);
      for (const [first, ...others] of groupBy(pool.nodes, key).values()) {
        // Unless the order is fixed, a node's pods may find the replacement of another node of its zone.
        const olds = pool.procedure.order === 'fixed' ? [first!, ...others] : inZone.get(first!.zone)!;
        for (const template of this.#lostWith(launches.get(first!), olds)) unmatched.add(template);
      }
    }
    return unmatched;
  }

  /** The templates that can use one of the old nodes, and cannot count on the new one in its place. */
  #lostWith(launch: Launch | undefined, olds: readonly Node[]): Template[] {
    const world = this.#world;
    const { scheduler } = world;
    const users = [...this.#samples.values()].filter(({ of }) => {
      const { nodes } = this.#layout.prospectOf(of);
      return nodes.size === 0 || olds.some((node) => nodes.has(node));
    });
    const lost = world.trial(() => {
      if (!launch) return users;
      const node = startNode(world, launch);
      const free = freeBesideAgents(world, node);
      const isSmaller = olds.some((old) => freeBesideAgents(world, old).some((amount, at) => amount > free[at]!));
      const passes = (each: Constraint): boolean =>
        each.kind === 'skew'
          ? each.spread.topology.domainOf[node.index]! >= 0
          : !isLocal(each) || each.kind === 'opaque' || each.passes(node.index);
      const takes = (pod: Pod): boolean =>
        scheduler.candidates(pod).at(-1) === node.index && (scheduler.constraints(pod)?.every(passes) ?? false);
      return isSmaller || olds[0]!.zone !== node.zone ? users : users.filter(({ pod }) => !takes(pod));
    });
    return lost.map(({ pod }) => pod.template);
  }

  /** The templates that get a new node even with every old one cordoned. */
  #servedByAutoscaler(): Set<Template> {
    const world = this.#world;
    if (!this.#pools.some(({ procedure }) => procedure.onDemand)) return new Set();
    return world.trial(() => {
      for (const node of world.cluster.nodes) world.cluster.setState(node, NodeState.Cordoned, true);
      const movers = [...this.#layout.movers];
      const bounds = new Bounds(
        world,
        movers.flatMap(([, pod]) => pod ?? []),
        movers.map(([of]) => of),
      );
      const avoidsCordon = ({ template }: Pod): boolean =>
        (world.scheduler.nodeSets.of(template).barredBy & NodeState.Cordoned) !== 0;
      const served = [...this.#samples.values()].filter(({ pod }) => avoidsCordon(pod) && bounds.alwaysPlaced(pod));
      return new Set(served.map(({ pod }) => pod.template));
    });
  }

  /**
   * Whether no pod is ever Pending at rest, however full the nodes are. If nodes go one at a time, and each drain begins
   * with an empty node like the drained one, that takes whichever of its pods go nowhere else.
   */
  #hasEmptyNodeForEachDrain(): boolean {
    const world = this.#world;
    if (!this.#pools.some(addsNodes) || placeablePending(world).length > 0) return false;
    const isSequential = this.#plan.lanes.filter((lane) => lane.some(({ controlPlane }) => !controlPlane)).length === 1;
    const tight = [...this.#layout.movers].filter(([of, pod]) => pod && this.#counted(of, this.#plan.lanes) < 0);
    const reached = new Set(
      unique(tight.map(([, pod]) => world.scheduler.candidates(pod!))).flatMap((each) => [...each]),
    );
    for (const [{ node }] of tight) reached.add(node?.index ?? -1);
    const pools = this.#pools.filter(({ nodes }) => nodes.some(({ index }) => reached.has(index)));
    if (!isSequential || !pools.every((pool) => this.#startsEmpty(pool))) return false;
    const isZonal = pools.every(({ procedure }) => procedure.surgeNodes === 'stay');
    return tight.every(
      ([of, pod]) => !this.#unmatched().has(pod!.template) && this.#fitsLikeNode(of, pod!, isZonal, pools),
    );
  }

  #startsEmpty(pool: UpgradePool): boolean {
    const { maxSurge, oldNodes, surgeNodes } = pool.procedure;
    // A group that shrinks again may leave pods Pending for the pools after it.
    const shrinksEarly = oldNodes === 'deleted' && surgeNodes === 'removed' && pool !== this.#pools.at(-1);
    const sizes = unique(pool.nodes.map((node) => freeBesideAgents(this.#world, node).join()));
    const isOpen = pool.nodes.every((node) => this.#world.cluster.isUp(node) && !this.#world.cluster.altered.has(node));
    return (
      maxSurge > 0 &&
      atOnce(pool) === 1 &&
      oldNodes !== 'deleted-last' &&
      !shrinksEarly &&
      isOpen &&
      (surgeNodes === 'stay' ? maxSurge === 1 : sizes.length === 1)
    );
  }

  /** `isZonal` says that the empty node is in the zone of the drained one. */
  #fitsLikeNode(of: Pod, pod: Pod, isZonal: boolean, pools: readonly UpgradePool[]): boolean {
    const world = this.#world;
    const prospect = this.#layout.prospectOf(of);
    const staysInZone = (each: Constraint): boolean =>
      each.kind === 'skew'
        ? each.spread.constraint.maxSkew === 1 &&
          /\/zone$/.test(each.spread.topology.key) &&
          (each.spread.group?.templates.every(({ workload }) => workload === pod.template.workload) ?? true)
        : each.kind === 'exclusion' && /\/zone$/.test(each.topology?.key ?? '');
    const isKept = world.scheduler.constraints(pod)?.every((each) => isLocal(each) || (isZonal && staysInZone(each)));
    const isAnywhere = (pool: UpgradePool): boolean => [0, pool.nodes.length].includes(this.#countIn(pool, prospect));
    if (!of.node || !isKept || prospect.nodes.size === 0 || !(isZonal || pools.every(isAnywhere))) return false;
    return world.trial(() => {
      const home = of.node!;
      world.cluster.remove(of);
      return !world.scheduler.test(pod, home);
    });
  }
}
