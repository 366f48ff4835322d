import { describeRefusal, evictionRefusal, migrates, migrationTarget } from '../control-plane/apiserver/eviction.ts';
import type { World } from '../control-plane/world.ts';
import { memo, unique } from '../model/collections.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import { podName } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { count } from '../model/words.ts';
import { attachProblems, attachTasks } from './attaching.ts';
import { Casualties, isUnowned, withCasualties } from './lost-pods.ts';
import { creationTasks, refusedProblems, withRefusals } from './creation.ts';
import type { Ending, Problem, ProblemOf } from './outcome.ts';
import { retried, wokenBy } from './pending.ts';
import { single } from './phase.ts';
import type { Choices, Movement, Phase, Task } from './phase.ts';
import { goneTask, mayGoToDownNode, pendingProblems, scheduleTask, waitingPods } from './scheduling.ts';

/** The pods that a drain evicts: all but those of DaemonSets and static pods. */
export function drainable(node: Node): Pod[] {
  return node.pods.filter(
    ({ template: { workload } }) => !workload.controller.perNode && !workload.controller.isStatic,
  );
}

export function canEnterCordoned({ scheduler }: World, pod: Pod): boolean {
  return pod.nodeName !== undefined || (scheduler.nodeSets.of(pod.template).barredBy & NodeState.Cordoned) === 0;
}

function hasNoOtherNode(world: World, pod: Pod): boolean {
  if (pod.nodeName !== undefined) return true;
  return world.trial(() => {
    world.cluster.update(pod, { node: undefined });
    return world.scheduler.feasible(pod).length <= 1;
  });
}

/** Evicts a pod once the eviction API allows it. `linger` makes the end of its termination a step of its own. */
export function evictTask(world: World, pod: Pod, linger: boolean): Task {
  const { controllers } = world;
  const take = (): void => {
    const replace = !migrates(pod);
    world.log({ action: 'evict', pod, node: pod.node });
    if (linger && replace) controllers.terminate(pod);
    else controllers.delete(pod, replace);
  };
  const migrate = (): void => {
    world.log({ action: 'note', pod, node: pod.node, message: `${podName(pod)} starts to migrate` });
    controllers.startMigration(pod);
  };
  const options = (): Choices | undefined => {
    if (!pod.exists || pod.terminating || evictionRefusal(pod)) return undefined;
    if (!migrates(pod) || migrationTarget(pod)) return single(take);
    return controllers.refusalOf(pod.template.workload) ? undefined : single(migrate);
  };
  return { name: 'evict', pod, disrupts: true, options };
}

/** A problem for each pod that is still on its node when a drain can go no further. */
export function blockedProblems(
  world: World,
  left: readonly Pod[],
  pending: readonly ProblemOf<'pending'>[],
): ProblemOf<'blocked'>[] {
  return left.map((pod) => {
    const { workload, pdbs } = pod.template;
    const refusal =
      evictionRefusal(pod) ?? (migrates(pod) ? { cause: 'migration' as const, pod } : { cause: 'node-down' as const });
    const isAwaited = ({ template }: Pod): boolean =>
      refusal.cause === 'migration' ? template.workload === workload : template.pdbs.some((pdb) => pdbs.includes(pdb));
    const waiting = pending.find((problem) => isAwaited(problem.pod))?.unplaced;
    world.log({
      action: 'refuse',
      pod,
      node: pod.node,
      message: `${podName(pod)} cannot leave: ${describeRefusal(refusal)}`,
    });
    return { kind: 'blocked', workload, pod, node: pod.node!, refusal, waiting };
  });
}

/** `kubectl drain --ignore-daemonsets --delete-emptydir-data --force`, with no time limit. */
export class Drain implements Phase {
  readonly named: readonly Node[];
  readonly #world: World;
  readonly #node: Node;
  readonly #only: ReadonlySet<Pod> | undefined;
  #since = 0;
  /** kubectl lists the node's pods once, so a replacement that is placed there stays. */
  #listed: Pod[] = [];
  #woken = new Set<Pod>();
  #contested = false;
  #evictions = new Map<Pod, Task>();
  #casualties: Casualties | undefined;

  /** `only` narrows the drain to some pods, for a proof about them alone. The nodes `along` are cordoned with this one. */
  constructor(world: World, node: Node, only?: ReadonlySet<Pod>, along: readonly Node[] = []) {
    this.#world = world;
    this.#node = node;
    this.#only = only;
    this.named = unique([node, ...along]);
  }

  begin(): void {
    const world = this.#world;
    const node = this.#node;
    for (const each of this.named) {
      world.cluster.setState(each, NodeState.Cordoned, true);
      world.log({ action: 'cordon', node: each });
    }
    // A finished pod is evicted whatever its PodDisruptionBudget allows, and then no longer counts in it.
    for (const pdb of world.cluster.withFinishedPods) {
      if (!pdb.finished.some(({ nodeName }) => nodeName === node.name)) continue;
      world.cluster.journal.assign(
        pdb,
        'finished',
        pdb.finished.filter(({ nodeName }) => nodeName !== node.name),
      );
      world.cluster.notePdbChange([pdb]);
    }
    this.#since = world.cluster.nextPodId;
    this.#listed = drainable(node).filter((pod) => this.#only?.has(pod) ?? true);
    this.#evictions = new Map();
    this.#casualties = new Casualties(world, this.#listed);
    this.#woken = retried(world, this.#listed, this.#only);
    const movers = [...this.#listed.filter((pod) => !pod.template.workload.nodeBound), ...this.#woken];
    this.#contested =
      !world.cluster.isUp(node) ||
      movers.some((pod) => canEnterCordoned(world, pod) || pod.template.workload.spec?.template.spec?.nodeName);
  }

  tasks(): Task[] {
    const world = this.#world;
    const leaving = this.#listed
      .filter((pod) => pod.exists)
      .map((pod) => (pod.terminating ? goneTask(world, pod) : memo(this.#evictions, pod, () => this.#evictTask(pod))));
    return [
      ...leaving,
      ...attachTasks(world),
      ...creationTasks(world),
      ...waitingPods(world, this.#since, this.#woken).map((pod) => scheduleTask(world, pod)),
    ];
  }

  #evictTask(pod: Pod): Task {
    return evictTask(this.#world, pod, this.#contested || this.#world.scheduler.conflicts.lingers(pod.template));
  }

  end(): Ending {
    const world = this.#world;
    const { cluster, scheduler } = world;
    const node = this.#node;
    const pending = pendingProblems(world, this.#since, (pod) =>
      world.trial(() => {
        cluster.setState(node, NodeState.Cordoned, false);
        return scheduler.feasible(pod).length > 0;
      }),
    ).map((problem) => ({ ...problem, drained: node }));
    pending.push(...attachProblems(world, this.#since).map((problem) => ({ ...problem, drained: node })));
    const left = this.#listed.filter((pod) => pod.exists);
    const blocked = blockedProblems(world, left, pending);
    const returned = drainable(node)
      .filter((pod) => pod.id >= this.#since)
      .map((pod): Problem => ({
        kind: 'returned',
        workload: pod.template.workload,
        pod,
        node,
        must: hasNoOtherNode(world, pod),
      }));
    const casualties = [...this.#casualties!.lost(this.#listed), ...this.#casualties!.deadlocks([node])];
    const completes = left.length === 0;
    const message = completes
      ? `${node.name} is drained`
      : `the drain of ${node.name} never ends, with ${count(left.length, 'pod')} left`;
    world.log({ action: completes ? 'done' : 'stop', node, message });
    const refused = refusedProblems(world, this.#listed, this.#since, node);
    return {
      completes,
      pendingAfter: cluster.pending.size,
      problems: [...blocked, ...pending, ...returned, ...casualties, ...refused],
    };
  }

  movement(): Movement {
    const world = this.#world;
    const woken = wokenBy(world, this.#listed);
    const movement: Movement = {
      leaving: this.#listed,
      arrivals: woken.map((pod) => ({ pod, of: pod })),
      doubtful: [...woken],
    };
    for (const pod of this.#listed) {
      const successor = world.controllers.admittedSuccessor(pod);
      if (successor) movement.arrivals.push({ pod: successor, of: pod });
      const plain = successor
        ? !canEnterCordoned(world, successor) && !mayGoToDownNode(world, successor) && this.#restoresPdb(pod)
        : pod.template.pdbs.length === 0 && !isUnowned(pod.template.workload);
      if (!plain || pod.terminating || !world.cluster.isUp(this.#node)) movement.doubtful.push(pod);
    }
    return { ...withRefusals(world, withCasualties(world, movement)), firstWith: (pods) => pods };
  }

  /** Whether the pod can be evicted in its turn, and its PodDisruptionBudget recovers once its replacement has a node. */
  #restoresPdb(pod: Pod): boolean {
    const { workload, pdbs } = pod.template;
    if (pdbs.some(({ lifts }) => lifts)) return false;
    if (workload.spec?.stateful?.ordered) {
      if (workload.pods.size !== workload.replicas) return false;
      for (const other of workload.pods) if (!other.ready) return false;
    }
    // A quota has to admit the second pod of a migration.
    if (migrates(pod) && pod.template.quotas) return false;
    return (pdbs.length === 0 || pod.ready) && !evictionRefusal(pod);
  }
}

/** As `kubectl drain --selector`: all the nodes are cordoned, then each is drained in turn. */
export function drainsOf(world: World, nodes: readonly Node[]): Drain[] {
  return nodes.map((node, at) => new Drain(world, node, undefined, at === 0 ? nodes : []));
}
