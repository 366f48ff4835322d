import { whyUnschedulable } from '../../control-plane/unschedulable-reason.ts';
import type { World } from '../../control-plane/world.ts';
import { unique } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { activePods } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { listOf } from '../../model/words.ts';
import type { Strategy } from '../../model/workload-spec.ts';
import type { Ending, Problem } from '../outcome.ts';
import { placeablePending } from '../pending.ts';
import type { Phase, Task } from '../phase.ts';
import { pendingProblems, scheduleTask, waitingPods } from '../scheduling.ts';
import { rollDaemonSet } from './daemon-set.ts';
import { rollDeployment } from './deployment.ts';
import { rollStatefulSet } from './stateful-set.ts';
import type { Roller } from './strategy.ts';

const ROLLERS = { 'replica-sets': rollDeployment, ordinals: rollStatefulSet, nodes: rollDaemonSet };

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

/** The update of one workload: to the template that a later path gave it, or else as `kubectl rollout restart`. */
export class Rollout implements Phase {
  readonly #world: World;
  readonly #workload: Workload;
  readonly #restart: boolean;
  #roller!: Roller;
  #since = 0;
  #woken = new Set<Pod>();

  /** The workload must have a `rollingStrategy`. */
  constructor(world: World, workload: Workload, restart = true) {
    this.#world = world;
    this.#workload = workload;
    this.#restart = restart;
  }

  begin(): void {
    const world = this.#world;
    const workload = this.#workload;
    world.log({
      action: 'rollout',
      message: `${refKey(workload.ref)} ${this.#restart ? 'is restarted' : 'gets its new template'}`,
    });
    if (this.#restart) world.revisions.restart(workload);
    const { since } = world.revisions.of(workload);
    this.#since = world.cluster.nextPodId;
    // Any waiting pod may take the capacity that an old pod leaves.
    this.#woken = new Set(placeablePending(world));
    const rolling = { world, workload, strategy: rollingStrategy(workload)!, isOld: (pod: Pod) => pod.id < since };
    this.#roller = ROLLERS[workload.controller.rollout!](rolling);
    this.#roller.sync();
  }

  tasks(): Task[] {
    const world = this.#world;
    return [
      ...waitingPods(world, this.#since, this.#woken).map((pod) => scheduleTask(world, pod)),
      ...this.#roller.tasks(),
    ];
  }

  end(): Ending {
    const world = this.#world;
    const workload = this.#workload;
    const name = refKey(workload.ref);
    const problems: Problem[] = pendingProblems(world, this.#since, () => false).filter(
      (problem) => problem.workload !== workload,
    );
    const unfinished = this.#roller.unfinished();
    if (unfinished === undefined) {
      world.log({ action: 'done', message: `${name} is rolled out` });
    } else {
      const pods = activePods(workload);
      const unplaced = pods.findLast((pod) => !pod.node);
      const waiting = unplaced && whyUnschedulable(world, unplaced);
      const rejected = world.controllers.rejected.get(workload);
      const down = downNodes(world, workload);
      const cause =
        (waiting && `the next pod has no node: ${waiting.reason}`) ??
        (rejected && `the API server refuses its pods: ${rejected}`) ??
        (down.length > 0 ? notAnswering(down) : 'its pods do not turn Ready');
      const reason = `stops at ${unfinished}, because ${cause}`;
      world.log({ action: 'stop', message: `the rollout of ${name} ${reason}` });
      problems.push({ kind: 'stalled', workload, reason, waiting, down });
    }
    return { completes: unfinished === undefined, pendingAfter: world.cluster.pending.size, problems };
  }
}
