// The nodes that an upgrade adds and deletes, and the marks that it puts on the old ones.

import type { World } from '../control-plane/world.ts';
import { groupBy, unique } from '../model/collections.ts';
import { type Node, NodeState } from '../model/node.ts';
import type { UpgradePool } from '../platforms/upgrade-plan.ts';
import { addNode, launchLike, removeNode } from '../scenario/node-removal.ts';

interface Progress {
  /** The old nodes whose replacement exists. */
  replaced: readonly Node[];
  /** The new nodes, oldest first. */
  added: readonly Node[];
  /** The zone of each node too many, which goes at the end. */
  surplus: readonly (string | undefined)[];
}

/** All its state is changed through the journal. */
export class Surge {
  readonly #world: World;
  readonly #pools = new Map<UpgradePool, Progress>();

  constructor(world: World) {
    this.#world = world;
  }

  /** Whether its first old node may be drained. */
  isOpen(pool: UpgradePool): boolean {
    const { maxSurge, marks } = pool.procedure;
    return this.#pools.has(pool) || (maxSurge === 0 && !marks);
  }

  key(): string {
    return [...this.#pools]
      .map(([{ name }, { surplus }]) => `${name}:${surplus.join()}`)
      .sort()
      .join();
  }

  /** The zones that the surge nodes which complete no set can come up in. */
  strayZones({ procedure: { anyZone, maxSurge }, nodes }: UpgradePool): (string | undefined)[] {
    const zones = unique(nodes.map(({ zone }) => zone));
    return anyZone && maxSurge % zones.length > 0 ? zones : [undefined];
  }

  /** Adds the surge nodes, and marks the old ones. */
  open(pool: UpgradePool, strayZone: string | undefined): void {
    const world = this.#world;
    const { maxSurge, surgeNodes, marks } = pool.procedure;
    const byZone = groupBy(pool.nodes, ({ zone }) => zone);
    const firsts = [...byZone.values()].map(([first]) => first!);
    const inSets = maxSurge - (maxSurge % firsts.length);
    const stay = surgeNodes === 'stay';
    const models = stay
      ? pool.nodes.slice(0, maxSurge)
      : Array.from({ length: maxSurge }, (_, at) =>
          at >= inSets && strayZone ? byZone.get(strayZone)![0]! : firsts[at % firsts.length]!,
        );
    const added = models.flatMap((node) => this.#add(pool, node));
    world.cluster.journal.set(this.#pools, pool, {
      replaced: stay ? models : [],
      added,
      surplus: stay ? [] : added.map(({ zone }) => zone),
    });
    for (const node of pool.nodes) {
      if (marks === 'soft-taint') world.cluster.setOutdated(node, true);
      if (marks === 'cordon') world.cluster.setState(node, NodeState.Cordoned, true);
    }
    if (marks === 'cordon')
      world.log({ action: 'note', message: `every old node of the pool ${pool.name} is cordoned` });
  }

  /** Deletes a drained node. Unless it is surplus, the next old node that lacks a replacement gets one. */
  retire(pool: UpgradePool, node: Node, isLast: boolean): void {
    const world = this.#world;
    const { oldNodes, onDemand } = pool.procedure;
    const isOld = node.launch === undefined;
    const gone = oldNodes === 'deleted-last' ? (isLast ? pool.nodes : []) : [node];
    for (const each of gone) {
      world.log({ action: 'delete-node', node: each });
      removeNode(world, each);
    }
    world.log({
      action: 'done',
      node,
      message: `${node.name} is ${isOld ? 'replaced' : 'removed, as the surge is over'}`,
    });
    if (onDemand || !isOld || oldNodes === 'deleted-last') return;
    const before = this.#pools.get(pool) ?? { replaced: [], added: [], surplus: [] };
    const replaced = new Set(before.replaced);
    // Like nodes of one zone can take each other's replacement.
    const next = pool.procedure.surgeNodes === 'removed' ? node : pool.nodes.find((each) => !replaced.has(each));
    if (!next) return;
    const added = [...before.added, ...this.#add(pool, next)];
    world.cluster.journal.set(this.#pools, pool, { ...before, replaced: [...before.replaced, next], added });
  }

  /** The new nodes to drain and delete once every old one is done: the newest of the zones that have too many. */
  surplus(pool: UpgradePool): Node[] {
    const { added = [], surplus = [] } = this.#pools.get(pool) ?? {};
    return [...groupBy(surplus, (zone) => zone)].flatMap(([zone, { length }]) =>
      added
        .filter((node) => node.zone === zone)
        .slice(-length)
        .reverse(),
    );
  }

  #add({ newZones }: UpgradePool, like: Node): Node[] {
    const world = this.#world;
    const launch = launchLike(world, like, newZones?.get(like));
    return launch ? [addNode(world, launch)] : [];
  }
}
