import { evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import type { World } from '../control-plane/world.ts';
import { memo } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { podName } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { canEnterCordoned, drainable, evictTask } from '../scenario/drain.ts';
import type { Breadth, Choices, Task } from '../scenario/phase.ts';
import { goneTask, schedulingOptions } from '../scenario/scheduling.ts';

/** A guard stands in for a static pod, so that a PodDisruptionBudget can protect it. Its operator ties it to the node. */
export function isGuard({ template: { workload, pdbs } }: Pod): boolean {
  return workload.nodeBound && !workload.controller.isStatic && pdbs.length > 0;
}

/** Whether a cordon fails to keep the pod's replacement off a node. */
export function mayReturn(world: World, pod: Pod): boolean {
  const successor = world.controllers.admittedSuccessor(pod);
  return successor !== undefined && canEnterCordoned(world, successor);
}

/** The drain of an upgrade, which tries again until the node is empty. */
export class RetryingDrain {
  readonly node: Node;
  /** What the first attempt found. */
  readonly listed: ReadonlySet<Pod>;
  /** The pods from this id on were made after it began. */
  readonly since: number;
  readonly #world: World;
  readonly #evictions = new Map<Pod, Task>();

  constructor(world: World, node: Node) {
    this.#world = world;
    this.node = node;
    this.since = world.cluster.nextPodId;
    this.listed = new Set(world.hooks.neverDrains ? [] : drainable(node));
  }

  get left(): Pod[] {
    return this.#world.hooks.neverDrains ? [] : drainable(this.node);
  }

  get isInFirstAttempt(): boolean {
    return this.node.pods.some((pod) => this.listed.has(pod));
  }

  /** The pods that were placed on the node in spite of its cordon. */
  get returned(): Pod[] {
    return this.left.filter((pod) => !this.listed.has(pod));
  }

  /** The pods whose PodDisruptionBudget allows no disruption because a replacement has no node. */
  get heldUp(): Pod[] {
    const waits = ({ pods }: Workload): boolean => [...pods].some(({ node }) => !node);
    return this.left.filter((pod) => evictionRefusal(pod) && waits(pod.template.workload));
  }

  /** `contested` says that some pod can enter a cordoned node, and so may find a terminating pod in its way. */
  evictions(contested: boolean): Task[] {
    const world = this.#world;
    return this.node.pods
      .filter((pod) => this.listed.has(pod))
      .map((pod) =>
        pod.terminating
          ? goneTask(world, pod)
          : memo(this.#evictions, pod, () =>
              evictTask(world, pod, contested || world.scheduler.conflicts.lingers(pod.template)),
            ),
      );
  }

  /**
   * Evicts a returned pod again. Attempts that only bring it back change nothing, so the step is the attempt that
   * gets it away, and cannot go while there is none. `isAway` leaves out nodes that would pass it back.
   */
  retry(pod: Pod, breadth: Breadth, isAway: (node: Node) => boolean): Choices | undefined {
    const world = this.#world;
    const { cluster, controllers } = world;
    if (!pod.exists || evictionRefusal(pod)) return undefined;
    const replace = (): { successor: Pod; options: Choices } | undefined => {
      const since = cluster.nextPodId;
      controllers.delete(pod);
      const successor = [...pod.template.workload.pods].find(({ id }) => id >= since);
      const options = successor && schedulingOptions(world, successor, breadth);
      return options && { successor, options };
    };
    const ways = world.trial(() => {
      const replaced = replace();
      if (!replaced) return [0];
      const { successor, options } = replaced;
      const target = (way: number): Node => (options.subject?.(way) as Node) ?? cluster.node(successor.nodeName);
      return Array.from({ length: options.count }, (_, way) => way).filter((way) => isAway(target(way)));
    });
    const take = (choice: number): void => {
      const message = `${podName(pod)} is evicted from ${this.node.name} by the next attempt`;
      world.log({ action: 'evict', pod, node: this.node, message });
      replace()?.options.take(ways[choice]!);
    };
    return ways.length === 0 ? undefined : { count: ways.length, take };
  }
}
