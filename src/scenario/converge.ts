import type { World } from '../control-plane/world.ts';
import { awaitedNode, byId } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint, secondsTolerated } from '../model/taints.ts';
import { attachTasks } from './attaching.ts';
import { racesOfPinned } from './contention.ts';
import { createWaiting, creationsFirst } from './creation.ts';
import type { Ending } from './outcome.ts';
import type { Phase, Task } from './phase.ts';
import { rollingStrategy, Rollout } from './rollout/rollout.ts';
import { ScaleDown } from './scale-down.ts';
import { queuedTask } from './scheduling.ts';

function isScaledDown({ previous, spec, replicas }: Workload): boolean {
  return previous !== undefined && spec?.paths.replicas !== undefined && (previous.replicas ?? 1) > replicas;
}

/** Whether its node no longer admits a running pod. A node that is merely down is left as the input shows it. */
function isExpelled(world: World, pod: Pod): boolean {
  const { node, template } = pod;
  if (!node || !pod.source || template.workload.controller.isStatic) return false;
  if (template.workload.controller.perNode && template.workload.spec) {
    const spec = world.controllers.daemonSpec(template.workload);
    if (
      !selectsNode(spec, node) ||
      barringTaints(spec.tolerations, node.taints).some(({ effect }) => effect === 'NoExecute')
    )
      return true;
  }
  return node.taints.some(
    (taint) =>
      taint.effect === 'NoExecute' &&
      !isConditionTaint(taint) &&
      secondsTolerated(template.spec.tolerations, taint) < Infinity,
  );
}

/** Whether a later path gave it a new template, which its running pods have yet to get. */
export function rollsOut(world: World, workload: Workload): boolean {
  return world.revisions.of(workload).since > 0 && rollingStrategy(workload) !== undefined;
}

/** The controllers make what is missing, and the scheduler places what is not placed. */
export class Converge implements Phase {
  readonly #world: World;
  readonly #workloads: readonly Workload[];
  readonly #within: ReadonlySet<Workload> | undefined;

  #scaleDowns: ScaleDown[] = [];
  #since = 0;

  constructor(world: World, only?: readonly Workload[]) {
    this.#world = world;
    this.#workloads = only ?? world.cluster.workloads;
    this.#within = only && new Set(only);
  }

  begin(): void {
    const world = this.#world;
    const { cluster, controllers } = world;
    this.#since = cluster.nextPodId;
    for (const workload of this.#workloads) {
      for (const pod of [...workload.pods]) {
        if (pod.held) continue;
        if (pod.terminating && (!pod.node || cluster.isUp(pod.node))) controllers.remove(pod, false);
        else if (isExpelled(world, pod)) controllers.delete(pod);
      }
    }
    this.#scaleDowns = this.#workloads
      .filter((workload) => workload.rescaled || isScaledDown(workload))
      .map((workload) => new ScaleDown(world, workload));
    world.quotas.together(
      this.#workloads.filter((workload) => !rollsOut(world, workload)),
      (workload) => controllers.reconcile(workload),
    );
  }

  /** Begins, and scales down in one of the possible ways, for a caller that schedules nothing. */
  reconcile(): void {
    this.begin();
    for (const scaleDown of this.#scaleDowns) scaleDown.finish();
    createWaiting(this.#world);
  }

  /** After any scaling down, pods that can take only one node go first, as node agents do. Pods race within each priority. */
  tasks(): Task[] {
    const world = this.#world;
    // A victim of preemption is scheduled again, whichever workload it belongs to.
    const pods = [...world.cluster.pending]
      .filter((pod) => pod.id >= this.#since || (this.#within?.has(pod.template.workload) ?? true))
      .sort(byId);
    const isTied = (pod: Pod): boolean => awaitedNode(pod) !== undefined;
    const races = racesOfPinned(world, pods.filter(isTied));
    return [
      ...this.#scaleDowns.map((scaleDown, at) => ({ ...scaleDown.task(at - 2 ** 41), stage: 'scale-down' })),
      ...attachTasks(world),
      ...creationsFirst(world),
      ...races.flatMap((race, at) => race.map((pod) => queuedTask(world, pod, this.#since, at - 2 ** 40))),
      ...pods.filter((pod) => !isTied(pod)).map((pod) => queuedTask(world, pod, this.#since)),
    ];
  }

  end(): Ending {
    const { size } = this.#world.cluster.pending;
    return { completes: size === 0, pendingAfter: size, problems: [] };
  }
}

/** From the input as it stands to a cluster at rest: what is missing is placed, then what was changed rolls out. */
export function convergence(world: World, except?: Workload, only?: readonly Workload[]): Phase[] {
  const changed = (only ?? world.cluster.workloads).filter((each) => each !== except && rollsOut(world, each));
  return [new Converge(world, only), ...(changed.length > 0 ? [new Rollout(world, changed, false)] : [])];
}

/** For an input without nodes: every pod is made, and taken to be running somewhere. */
export function assumeRunning(world: World): void {
  const { cluster, controllers } = world;
  for (let changed = true; changed;) {
    changed = false;
    for (const workload of cluster.workloads) controllers.reconcile(workload);
    createWaiting(world);
    for (const pod of [...cluster.pending].filter((each) => !each.ready && !each.neverReady && !each.terminating)) {
      cluster.update(pod, { ready: true });
      changed = true;
    }
  }
}
