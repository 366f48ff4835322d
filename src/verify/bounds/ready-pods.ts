// How many Ready pods a scenario can take from some workloads at once, unless it makes one pod preempt another.
import { migrates } from '../../control-plane/apiserver/eviction.ts';
import type { World } from '../../control-plane/world.ts';
import { groupBy, sum } from '../../model/collections.ts';
import type { Pdb } from '../../model/pdb.ts';
import { type Pod, type Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { mayFailJob } from '../../scenario/lost-pods.ts';
import { daemonUpdate } from '../../scenario/rollout/daemon-set.ts';
import { rollingLimits } from '../../scenario/rollout/deployment.ts';
import { rollingStrategy } from '../../scenario/rollout/rollout.ts';

export function readyPodsOf(workloads: readonly Workload[]): Pod[] {
  return workloads.flatMap(({ pods }) => [...pods].filter(({ ready }) => ready));
}

/** Other workloads under the same PodDisruptionBudget can raise what it allows, as their pods turn Ready. */
function mostAllowedBy(pdb: Pdb, members: readonly Workload[]): number {
  if (pdb.lifts) return Infinity;
  const { healthy, desired } = pdb.status();
  const others = [...pdb.workloads.keys()].filter((each) => !members.includes(each));
  const unready = sum(others, ({ replicas, pods, ready }) => Math.max(replicas, pods.size) - ready);
  return Math.max(0, healthy + unready - desired);
}

/** `pods` are the Ready pods of the members on the nodes that are drained. */
export function mostEvicted(world: World, members: readonly Workload[], pods: readonly Pod[]): number {
  const evicted = pods.filter((pod) => {
    const { perNode, isStatic } = pod.template.workload.controller;
    return !perNode && !isStatic && !migrates(pod);
  });
  if (evicted.some((pod) => mayFailJob(world, pod))) return Infinity;
  return sum(
    groupBy(evicted, ({ template }) => template.pdbs[0]),
    ([pdb, own]) => Math.min(own.length, pdb ? mostAllowedBy(pdb, members) : Infinity),
  );
}

export function mostRolledAtOnce(world: World, workload: Workload): number {
  const strategy = rollingStrategy(workload)!;
  const { replicas, ready, controller } = workload;
  if (strategy.paused) return 0;
  if (strategy.type === 'Recreate') return ready;
  if (controller.perNode) {
    const { surge, limit, nodes } = daemonUpdate(world, workload, strategy);
    // A pod on a node that the DaemonSet no longer selects goes without a replacement.
    const wanted = new Set(nodes);
    const unwanted = readyPodsOf([workload]).filter(({ node }) => !wanted.has(node!)).length;
    return unwanted + (surge > 0 ? 0 : limit);
  }
  if (!controller.stableIdentity) return Math.max(0, ready - replicas + rollingLimits(strategy, replicas).unavailable);
  const batches = world.cluster.features.maxUnavailableStatefulSet;
  return batches ? Math.max(1, scaled(strategy.maxUnavailable, replicas, 'down')) : 1;
}
