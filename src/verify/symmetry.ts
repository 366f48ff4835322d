import type { World } from '../control-plane/world.ts';
import { compareText, groupBy, memo, unique } from '../model/collections.ts';
import { changesBetween, type PodChange } from '../model/history.ts';
import type { Node } from '../model/node.ts';
import { awaitedNode, isPending } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { LIMITS } from './limits.ts';

/** Names states, nodes and pods, so that a search can try only one of several that are interchangeable. */
export type StateNames = Pick<Symmetry, 'keyOf' | 'state' | 'tiedNodes' | 'release'>;

/** By node index, a number shared by the nodes that nothing in the input can tell apart. */
function nodeClasses({ cluster: { nodes, pdbs }, scheduler }: World): number[] {
  if (nodes.length > LIMITS.symmetricNodes) return nodes.map(({ index }) => index);
  const keys = scheduler.conflicts.nodeKeys();
  const classes = new Map<string, number>();
  const read = unique(pdbs.flatMap(({ document }) => document.operator?.nodeLabels ?? []));
  const apart = new Set(pdbs.flatMap(({ finished }) => finished.map(({ nodeName }) => nodeName)));
  return nodes.map(({ index, name, ready, labels }) =>
    apart.has(name)
      ? index
      : memo(classes, `${ready} ${keys[index]} ${JSON.stringify(read.map((key) => labels[key]))}`, () => index),
  );
}

/**
 * Names the states of one phase so that two get the same name only if they differ by no more than a swap of alike
 * nodes or alike pods. It listens to the cluster until it is released.
 */
export class Symmetry {
  readonly #world: World;
  readonly #classes: number[];
  readonly #since: number;
  readonly #start: PodChange | undefined;
  /** The pods that were Pending already, each for a node by name. */
  readonly #waitedTied: readonly Pod[];
  readonly #waiting: number;
  readonly #bindings: number;
  readonly #outer: ((node: Node) => void) | undefined;
  readonly #ids = new Map<string, number>();
  readonly #initial = new Map<Node, number>();
  /** Every node that has changed, with its signature unless that is stale. */
  readonly #touched = new Map<Node, number | undefined>();
  /** Only the priority of pods that can be preempted makes their age matter. */
  readonly #highestPriority: number;

  readonly #stateOf: ((node: Node) => string) | undefined;

  /** `since` is the first id of the pods that the phase made, and `stateOf` gives what it keeps about a node.
   * A search that tries few nodes and pods gives those that are Pending as `waiting`, and then no nodes are compared.
   */
  constructor(
    world: World,
    named: readonly Node[],
    since: number,
    { stateOf, waiting }: { stateOf?: (node: Node) => string; waiting?: readonly Pod[] } = {},
  ) {
    const compares = waiting === undefined;
    this.#stateOf = stateOf;
    const { cluster } = world;
    this.#world = world;
    this.#classes = world.derived(nodeClasses);
    const isCompared = compares && cluster.nodes.length <= LIMITS.symmetricNodes;
    if (isCompared) {
      this.#classes = this.#classes.slice();
      for (const { index } of named) this.#classes[index] = -1 - index;
    }
    this.#since = since;
    this.#start = cluster.lastChange;
    this.#waiting = cluster.pending.size - cluster.pendingSince(since).length;
    this.#waitedTied = (waiting ?? [...cluster.awaitingOneNode]).filter((pod) => pod.id < since && tieOf(pod));
    this.#bindings = cluster.storage.bindings.size;
    this.#highestPriority = cluster.templates.highestPriority;
    if (isCompared) for (const node of cluster.nodes) this.#initial.set(node, this.#sign(node));
    this.#outer = cluster.onChange;
    cluster.onChange = (node) => this.#touched.set(node, undefined);
  }

  release(): void {
    this.#world.cluster.onChange = this.#outer;
  }

  /** The same for two nodes, or two pods, that are interchangeable just now. */
  keyOf(subject: Node | Pod, tied: ReadonlySet<string>): string {
    if ('template' in subject) return `${this.#token(subject)} ${subject.node ? this.keyOf(subject.node, tied) : ''}`;
    return tied.has(subject.name) || !this.#initial.has(subject)
      ? `#${subject.index}`
      : String(this.#signature(subject));
  }

  /** The nodes that Pending pods wait for by name. */
  tiedNodes(): Set<string> {
    return new Set(
      [...this.#waitedTied.filter(isPending), ...this.#world.cluster.pendingSince(this.#since)]
        .map(tieOf)
        .concat(Array.from(this.#world.quotas.waiting.values(), ({ pinnedTo }) => pinnedTo ?? '')),
    );
  }

  state(tied: ReadonlySet<string>): string {
    const { cluster } = this.#world;
    const { storage } = cluster;
    const parts = cluster.pendingSince(this.#since).map((pod) => this.#token(pod));
    if (cluster.pending.size - parts.length !== this.#waiting)
      parts.push(
        ...this.#noLongerWaiting().map(
          (pod) => `-${this.#token({ ...pod, node: undefined, ready: false, terminating: false })}`,
        ),
      );
    for (const [{ id }, { template, pinnedTo }] of this.#world.quotas.waiting)
      parts.push(`${id} awaits ${template.id}${pinnedTo}`);
    for (const node of this.#touched.keys()) {
      // Undo has taken this node away again.
      if (cluster.nodes[node.index] !== node) {
        this.#touched.delete(node);
        continue;
      }
      const [before, now] = [this.#initial.get(node), this.#signature(node)];
      if (before !== now)
        parts.push(`${tied.has(node.name) || before === undefined ? `#${node.index}` : before}>${now}`);
    }
    for (const [claim, volume] of storage.bindings.size > this.#bindings
      ? [...storage.bindings].slice(this.#bindings)
      : []) {
      parts.push(`${claim}=${volume.metadata.name}${JSON.stringify(volume.spec?.nodeAffinity)}`);
    }
    return `${parts.sort(compareText).join()} ${this.#world.jobs.key()}`;
  }

  /** Thousands of pods may have been Pending already, so a state names only those that no longer are. */
  #noLongerWaiting(): Pod[] {
    const changes = changesBetween(this.#start, this.#world.cluster.lastChange).filter(
      ({ pod }) => pod.id < this.#since,
    );
    return [...groupBy(changes, ({ pod }) => pod)].flatMap(([pod, [first]]) => (first!.wasPending ? pod : []));
  }

  #token(pod: Pod): string {
    const { template } = pod;
    const flags = [
      pod.ready,
      pod.terminating,
      pod.neverReady,
      pod.starting,
      pod.held !== undefined,
      pod.id >= this.#since,
    ].reduce((bits, on) => bits * 2 + Number(on), 0);
    const age = template.priority < this.#highestPriority && pod.startTime < Infinity ? pod.startTime : '';
    const claims = template.claims.some(({ ephemeral }) => ephemeral) ? pod.name : '';
    return `${template.id}.${pod.ordinal}.${flags}.${pod.deletionCost}.${age}${claims}${pod.node ? '' : tieOf(pod)}`;
  }

  #sign(node: Node): number {
    const tokens = node.pods.map((pod) => this.#token(pod)).sort(compareText);
    const text = `${this.#classes[node.index]} ${this.#world.cluster.state[node.index]} ${this.#stateOf?.(node)} ${tokens.join()}`;
    return memo(this.#ids, text, () => this.#ids.size);
  }

  #signature(node: Node): number {
    if (!this.#touched.has(node)) return this.#initial.get(node)!;
    return memo(this.#touched as Map<Node, number>, node, () => this.#sign(node));
  }
}

export function tieOf(pod: Pod): string {
  return awaitedNode(pod) ?? '';
}
