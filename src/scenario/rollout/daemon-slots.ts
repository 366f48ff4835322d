// The state of a DaemonSet's update on each node. It follows the changes to pods, so a step costs nothing for the nodes at rest.
import type { Cluster } from '../../model/cluster.ts';
import { groupBy, unique } from '../../model/collections.ts';
import { changesBetween, type PodChange } from '../../model/history.ts';
import type { Node } from '../../model/node.ts';
import { byId, type Pod } from '../../model/pod.ts';
import type { Rolling } from './strategy.ts';

export interface DaemonSlot {
  node: Node;
  /** Terminating ones included. */
  pods: readonly Pod[];
  old: Pod | undefined;
  /** Further old pods, as a surge that never ended leaves them. */
  surplus: Pod[];
  fresh: Pod | undefined;
}

export class DaemonSlots {
  /** The nodes that it must reach, whose only pod is an old one that is Ready. */
  readonly untouched: Node[] = [];
  readonly #rolling: Rolling;
  readonly #cluster: Cluster;
  readonly #wanted: ReadonlySet<Node>;
  readonly #slots = new Map<Node, DaemonSlot>();
  readonly #places = new Map<Node, number>();
  /** The slots that are neither untouched nor done. */
  readonly #busy = new Map<Node, DaemonSlot>();
  readonly #seen: { change: PodChange | undefined; podId: number };

  constructor(rolling: Rolling, wanted: ReadonlySet<Node>) {
    const { cluster } = rolling.world;
    [this.#rolling, this.#cluster, this.#wanted] = [rolling, cluster, wanted];
    this.#seen = { change: cluster.lastChange, podId: cluster.nextPodId };
    const byNode = groupBy(rolling.workload.pods, ({ pinnedTo }) => cluster.node(pinnedTo));
    // A node that was tainted later keeps its pod until the update, and gets no new one.
    for (const node of unique([...wanted, ...byNode.keys()])) if (node) this.#put(node, byNode.get(node) ?? []);
  }

  /** Call it before any other, whenever pods may have changed. */
  refresh(): this {
    const { journal, lastChange, nextPodId } = this.#cluster;
    const { change, podId } = this.#seen;
    if (change === lastChange && podId === nextPodId) return this;
    const changed = [...changesBetween(change, lastChange).map(({ pod }) => pod), ...this.#cluster.pendingSince(podId)];
    const own = changed.filter(({ template }) => template.workload === this.#rolling.workload);
    for (const [node, pods] of groupBy(own, ({ pinnedTo }) => this.#cluster.node(pinnedTo))) {
      const slot = node && this.#slots.get(node);
      if (slot)
        this.#put(
          node,
          unique([...slot.pods, ...pods]).filter(({ exists }) => exists),
        );
    }
    journal.assign(this.#seen, 'change', lastChange);
    journal.assign(this.#seen, 'podId', nextPodId);
    return this;
  }

  of(node: Node): DaemonSlot {
    return this.#slots.get(node)!;
  }

  all(): DaemonSlot[] {
    return [...this.#slots.values()];
  }

  busy(): DaemonSlot[] {
    return [...this.#busy.values()].sort((a, b) => a.node.index - b.node.index);
  }

  #put(node: Node, pods: readonly Pod[]): void {
    const { journal } = this.#cluster;
    const { isOld } = this.#rolling;
    const active = pods.filter((pod) => !pod.terminating);
    const [old, ...surplus] = active.filter(isOld).sort((a, b) => Number(!a.node) - Number(!b.node) || byId(a, b));
    const slot = { node, pods, old, surplus, fresh: active.find((pod) => !isOld(pod)) };
    const isAtRest = pods.length === 1 && active[0]?.ready === true && this.#wanted.has(node);
    journal.set(this.#slots, node, slot);
    if (isAtRest) journal.delete(this.#busy, node);
    else journal.set(this.#busy, node, slot);
    this.#setUntouched(node, isAtRest && old !== undefined);
  }

  #setUntouched(node: Node, isUntouched: boolean): void {
    const { journal } = this.#cluster;
    const [list, place] = [this.untouched, this.#places.get(node)];
    if (isUntouched && place === undefined) {
      journal.set(this.#places, node, list.push(node) - 1);
      journal.record(() => list.pop());
    } else if (!isUntouched && place !== undefined) {
      const last = list.at(-1)!;
      journal.assign(list, place, last);
      journal.set(this.#places, last, place);
      journal.delete(this.#places, node);
      list.pop();
      journal.record(() => list.push(last));
    }
  }
}
