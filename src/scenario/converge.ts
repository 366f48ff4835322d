import type { World } from '../control-plane/world.ts';
import { activePods, byId } from '../model/pod.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint, secondsTolerated } from '../model/taints.ts';
import type { Ending } from './outcome.ts';
import type { Phase, Task } from './phase.ts';
import { scaleDownChoices } from './rollout/deployment.ts';
import { rollingStrategy, Rollout } from './rollout/rollout.ts';
import { scheduleTask } from './scheduling.ts';

/** Deletes the pods that a lowered replica count leaves over. */
export function trim(world: World, workload: Workload): void {
  const pods = new Set(activePods(workload));
  const stateful = workload.spec?.stateful;
  if (stateful) {
    for (const pod of pods) if (pod.ordinal >= stateful.start + workload.replicas) world.controllers.delete(pod, false);
    return;
  }
  while (pods.size > workload.replicas) {
    const pod = scaleDownChoices([...pods], pods).at(-1)!;
    world.controllers.delete(pod, false);
    pods.delete(pod);
  }
}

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

function rollsOut(world: World, workload: Workload): boolean {
  return world.revisions.of(workload).since > 0 && rollingStrategy(workload) !== undefined;
}

/** The controllers make what is missing, and the scheduler places what is not placed. */
export class Converge implements Phase {
  readonly #world: World;
  readonly #workloads: readonly Workload[];
  readonly #within: ReadonlySet<Workload> | undefined;

  constructor(world: World, only?: readonly Workload[]) {
    this.#world = world;
    this.#workloads = only ?? world.cluster.workloads;
    this.#within = only && new Set(only);
  }

  begin(): void {
    const world = this.#world;
    const { cluster, controllers } = world;
    for (const workload of this.#workloads) {
      for (const pod of [...workload.pods]) {
        if (pod.terminating && (!pod.node || cluster.isUp(pod.node))) controllers.remove(pod, false);
        else if (isExpelled(world, pod)) controllers.delete(pod);
      }
      if (isScaledDown(workload)) trim(world, workload);
    }
    for (const workload of this.#workloads) if (!rollsOut(world, workload)) controllers.reconcile(workload);
  }

  /** Pods that can take only one node go first, as node agents do; the rest race within each priority. */
  tasks(): Task[] {
    const world = this.#world;
    const pods = [...world.cluster.pending]
      .filter((pod) => this.#within?.has(pod.template.workload) ?? true)
      .sort(byId);
    const isTied = (pod: Pod): boolean => (pod.pinnedTo ?? pod.nodeName ?? pod.nominatedNode) !== undefined;
    const tied = pods.filter(isTied).sort((a, b) => b.template.priority - a.template.priority);
    return [
      ...tied.map((pod, at) => scheduleTask(world, pod, at - 2 ** 40)),
      ...pods.filter((pod) => !isTied(pod)).map((pod) => scheduleTask(world, pod, -pod.template.priority)),
    ];
  }

  end(): Ending {
    const { size } = this.#world.cluster.pending;
    return { completes: size === 0, pendingAfter: size, problems: [] };
  }
}

/** From the input as it stands to a cluster at rest: what is missing is placed, then what was changed rolls out. */
export function convergence(world: World, except?: Workload): Phase[] {
  const changed = world.cluster.workloads.filter((workload) => workload !== except && rollsOut(world, workload));
  return [new Converge(world), ...changed.map((workload) => new Rollout(world, workload, false))];
}

/** For an input without nodes: every pod is made, and taken to be running somewhere. */
export function assumeRunning({ cluster, controllers }: World): void {
  for (let changed = true; changed;) {
    changed = false;
    for (const workload of cluster.workloads) controllers.reconcile(workload);
    for (const pod of [...cluster.pending].filter((each) => !each.ready && !each.neverReady && !each.terminating)) {
      cluster.update(pod, { ready: true });
      changed = true;
    }
  }
}
