import { describeHold } from '../../control-plane/apiserver/eviction.ts';
import { whyNotAttached } from '../../control-plane/controllers/attach-detach.ts';
import { whyUnschedulable } from '../../control-plane/unschedulable-reason.ts';
import type { World } from '../../control-plane/world.ts';
import { awaitsVolume } from '../../model/attachment.ts';
import { compareText, unique } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { activePods, isPending } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { listOf } from '../../model/words.ts';
import type { Strategy } from '../../model/workload-spec.ts';
import { attachTasks } from '../attaching.ts';
import { contendingRollouts } from '../contention.ts';
import { creationTasks } from '../creation.ts';
import type { Ending, Problem } from '../outcome.ts';
import { placeablePending, type Queue, queueOf, tasksForRoom } from '../pending.ts';
import type { Phase, Task } from '../phase.ts';
import { pendingProblems, scheduleTask, waitingPods } from '../scheduling.ts';
import { rollDaemonSet } from './daemon-set.ts';
import { rollDeployment } from './deployment.ts';
import { rollStatefulSet } from './stateful-set.ts';
import type { Roller, Rolling } from './strategy.ts';

const ROLLERS = { 'replica-sets': rollDeployment, ordinals: rollStatefulSet, nodes: rollDaemonSet };

function paused({ workload, isOld }: Rolling): Roller {
  const unfinished = (): string | undefined =>
    workload.replicas === 0 ? undefined : `${activePods(workload).filter(isOld).length} old, 0 new`;
  return { sync: () => {}, tasks: () => [], unfinished };
}

/** The strategy by which a change of template replaces the workload's pods, if it does and is in the input. */
export function rollingStrategy(workload: Workload): Strategy | undefined {
  const strategy = workload.spec?.strategy;
  return strategy?.type === 'OnDelete' ? undefined : strategy;
}

/** The nodes that hold a pod of the workload and do not answer, so that the pod never ends. */
function downNodes({ cluster }: World, { pods }: Workload): Node[] {
  return unique([...pods].flatMap(({ node }) => (node && !cluster.isUp(node) ? node : [])));
}

export function notAnswering(nodes: readonly Node[]): string {
  return `${listOf(nodes.map(({ name }) => name))} ${nodes.length > 1 ? 'do' : 'does'} not answer`;
}

function otherCause(workload: Workload, down: Node[]): string {
  if (rollingStrategy(workload)!.paused) return 'it is paused';
  const held = [...workload.pods].find((pod) => pod.held);
  if (held) return describeHold(held);
  return down.length > 0 ? notAnswering(down) : 'its pods do not turn Ready';
}

/** The update of workloads, side by side: to the template that a later path gave each, or else as `kubectl rollout restart`. */
export class Rollout implements Phase {
  readonly #world: World;
  readonly #workloads: readonly Workload[];
  readonly #restart: boolean;
  #rollers = new Map<Workload, Roller>();
  /** Rollouts that can take a node from each other race. The others go one after another. */
  #tiers = new Map<Workload, number>();
  #since = 0;
  #woken = new Set<Pod>();
  #forRoom: Queue['forRoom'] = [];

  /** Each workload must have a `rollingStrategy`. */
  constructor(world: World, workloads: Workload | readonly Workload[], restart = true) {
    this.#world = world;
    this.#workloads = [workloads].flat().sort((a, b) => compareText(refKey(a.ref), refKey(b.ref)));
    this.#restart = restart;
  }

  begin(): void {
    const world = this.#world;
    const workloads = this.#workloads;
    this.#since = world.cluster.nextPodId;
    if (this.#restart) world.webhooks.watch();
    // Any waiting pod may take the capacity that an old pod leaves.
    // A new template may shut some of them out, and a rollout's own go in its turn, so then none stands for another.
    const areAlike = this.#restart && workloads.every(({ pods }) => ![...pods].some(isPending));
    const { forRoom, others } = areAlike ? queueOf(world) : { forRoom: [], others: placeablePending(world) };
    [this.#forRoom, this.#woken] = [forRoom, new Set(others)];
    this.#rollers = new Map(workloads.map((workload) => [workload, this.#start(workload)]));
    const racing = workloads.length > 1 ? contendingRollouts(world, workloads) : new Set();
    this.#tiers = new Map(
      workloads.map((workload, at) => [workload, racing.has(workload) ? 0 : at + Math.sign(racing.size)]),
    );
  }

  #start(workload: Workload): Roller {
    const world = this.#world;
    world.log({
      action: 'rollout',
      message: `${refKey(workload.ref)} ${this.#restart ? 'is restarted' : 'gets its new template'}`,
    });
    if (this.#restart) world.revisions.restart(workload);
    world.quotas.forget(workload);
    const { since } = world.revisions.of(workload);
    const rolling = { world, workload, strategy: rollingStrategy(workload)!, isOld: (pod: Pod) => pod.id < since };
    const roller = rolling.strategy.paused ? paused(rolling) : ROLLERS[workload.controller.rollout!](rolling);
    roller.sync();
    return roller;
  }

  tasks(): Task[] {
    const world = this.#world;
    const tiers = this.#tiers;
    const tasks = [
      ...waitingPods(world, this.#since, this.#woken).map((pod) => scheduleTask(world, pod)),
      ...tasksForRoom(world, this.#forRoom),
      ...attachTasks(world),
      ...creationTasks(world, undefined, (workload) => this.#rollers.get(workload)?.sync),
    ];
    // The pods of other workloads race with whichever rollout has its turn.
    const inTurn = (task: Task): Task => {
      const tier = task.pod && tiers.get(task.pod.template.workload);
      return tier === undefined ? { ...task, mayLag: true } : { ...task, tier };
    };
    return [
      ...(tiers.size > 1 ? tasks.map(inTurn) : tasks),
      ...[...this.#rollers].flatMap(([workload, roller]) =>
        roller.tasks().map((task) => ({ ...task, tier: tiers.get(workload) })),
      ),
    ];
  }

  end(): Ending {
    const world = this.#world;
    const pending = pendingProblems(world, this.#since, () => false).filter(
      ({ workload }) => !this.#rollers.has(workload),
    );
    const stalled = [...this.#rollers].flatMap(
      ([workload, roller]) => this.#stall(workload, roller.unfinished()) ?? [],
    );
    return {
      completes: stalled.length === 0,
      pendingAfter: world.cluster.pending.size,
      problems: [...pending, ...stalled],
    };
  }

  #stall(workload: Workload, unfinished: string | undefined): Problem | undefined {
    const world = this.#world;
    const name = refKey(workload.ref);
    if (unfinished === undefined) {
      world.log({ action: 'done', message: `${name} is rolled out` });
      return undefined;
    }
    const unplaced = activePods(workload).findLast((pod) => !pod.node);
    const isPaused = rollingStrategy(workload)!.paused;

    const unstarted = activePods(workload).findLast((pod) => awaitsVolume(world.cluster, pod));
    const obstacle = unplaced
      ? whyUnschedulable(world, unplaced)
      : unstarted && whyNotAttached(world.cluster, unstarted);
    const waiting = isPaused ? undefined : obstacle;
    const refusal = isPaused ? undefined : world.controllers.refusalOf(workload);
    const down = downNodes(world, workload);
    const cause =
      (waiting && `the next pod ${unplaced ? 'has no node' : 'does not start'}: ${waiting.reason}`) ??
      (refusal && `the API server refuses its pods: ${refusal.rejected}`) ??
      otherCause(workload, down);
    const reason = `stops at ${unfinished}, because ${cause}`;
    world.log({ action: 'stop', message: `the rollout of ${name} ${reason}` });
    return { kind: 'stalled', workload, reason, refusal, waiting, down };
  }
}
