import { graceSeconds, staysSeconds } from '../control-plane/controllers/node-lifecycle.ts';
import type { TaintQueue } from '../control-plane/controllers/node-lifecycle.ts';
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { shuffled } from '../model/random.ts';
import type { Choices, Task } from './phase.ts';

/**
 * The node controller taints the lost nodes of a zone one at a time, in no fixed order. A search chooses each node
 * only when its pods are about to be deleted, so that orders which have come to the same state are searched once.
 */
export class TaintOrder {
  readonly #world: World;
  readonly #queues: readonly TaintQueue[];
  readonly #queueOf = new Map<Node, number>();
  /** The pods that the taint manager will delete. */
  readonly #pods: ReadonlyMap<Node, readonly Pod[]>;
  readonly #times = new Map<Node, number>();
  readonly #shortestStay: number;
  /** Whether the turn of a node without such pods can change the order of the others' deletions. */
  readonly #gapsMatter: boolean;

  constructor(world: World, queues: readonly TaintQueue[], pods: ReadonlyMap<Node, readonly Pod[]>) {
    this.#world = world;
    this.#pods = pods;
    this.#queues = queues.filter(({ nodes }) => nodes.some((node) => pods.has(node)));
    const stays = unique([...pods.values()].flat().map(staysSeconds));
    this.#shortestStay = Math.min(...stays);
    this.#gapsMatter = stays.length > 1 || this.#queues.length > 1;
    for (const [at, { nodes }] of this.#queues.entries()) {
      for (const node of nodes) this.#queueOf.set(node, at);
      if (nodes.length === 1) this.#times.set(nodes[0]!, graceSeconds(world));
    }
  }

  /** When the pod is deleted, in seconds from the last heartbeat. Undefined until its node has had its turn. */
  deletionOf(pod: Pod): number | undefined {
    const tainted = this.#times.get(pod.node!);
    return tainted === undefined ? undefined : tainted + staysSeconds(pod);
  }

  /** Whether the pods of any node can go before those of all the others. */
  get goesByNode(): boolean {
    return !this.#gapsMatter;
  }

  /** These pods, and those that go before the last of them if their nodes have the first turns. */
  firstWith(pods: readonly Pod[]): Pod[] {
    const earlier = unique(pods.map(({ node }) => node!)).slice(0, -1);
    return unique([...pods, ...earlier.flatMap((node) => this.#pods.get(node)!)]);
  }

  /** All that the rest of the run depends on, about one node. */
  stateOf(node: Node): string {
    const queue = this.#queueOf.get(node);
    if (queue === undefined) return '';
    const left = this.#pods.get(node)?.some((pod) => pod.exists && !pod.terminating);
    const tainted = this.#times.get(node);
    return `${queue} ${tainted === undefined ? 'waits' : left ? tainted : 'done'}`;
  }

  tasks(): Task[] {
    return this.#queues.flatMap(({ nodes, interval }) => {
      const waiting = nodes.filter((node) => !this.#times.has(node));
      if (!waiting.some((node) => this.#pods.has(node))) return [];
      const next = graceSeconds(this.#world) + interval * (nodes.length - waiting.length);
      // Just ahead of the first deletion that this turn can lead to.
      const tier = next + this.#shortestStay - 0.5;
      return { name: 'taint', tier, options: () => this.#choices(waiting, next, interval) };
    });
  }

  #choices(waiting: Node[], next: number, interval: number): Choices {
    const gap = this.#gapsMatter ? waiting.find((node) => !this.#pods.has(node)) : undefined;
    const nodes = waiting.filter((node) => this.#pods.has(node) || node === gap);
    return {
      count: nodes.length,
      take: (choice) => this.#taint(nodes[choice]!, next),
      subject: (choice) => nodes[choice]!,
      draw: (random, shuffle, rank) => {
        const inOrder = shuffle ? shuffled([...waiting], random) : waiting;
        for (const [turn, node] of (rank ? this.#ranked(inOrder, rank) : inOrder).entries())
          this.#taint(node, next + interval * turn);
      },
    };
  }

  /** A node goes by the rank of its pods that is furthest from 0. */
  #ranked(nodes: readonly Node[], rank: (workload: Workload) => number): Node[] {
    const furthest = (most: number, { template }: Pod): number =>
      Math.abs(rank(template.workload)) > Math.abs(most) ? rank(template.workload) : most;
    const ranks = new Map(nodes.map((node) => [node, this.#pods.get(node)?.reduce(furthest, 0) ?? 0]));
    return nodes.toSorted((a, b) => ranks.get(a)! - ranks.get(b)!);
  }

  #taint(node: Node, at: number): void {
    const { cluster } = this.#world;
    cluster.journal.record(() => cluster.onChange?.(node));
    cluster.journal.set(this.#times, node, at);
    cluster.onChange?.(node);
  }
}
