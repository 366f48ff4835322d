import { NodeState } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { barringTaints, isConditionTaint } from '../model/taints.ts';
import { count, listOf } from '../model/words.ts';
import type { Plugin } from '../scheduler/framework.ts';
import { kubeletRefusal } from './kubelet.ts';
import type { World } from './world.ts';

/** Why a pod has no node, taken down while the cluster is still in that state. */
export interface UnschedulableReason {
  /** The nearest miss in plain words, with the nodes and numbers that the scheduler's message hides. */
  reason: string;
  /** The plugin behind `reason`. */
  plugin: string;
  tests?: Plugin['tests'];
  /** Whether some node would take the pod if it had the free capacity. */
  lacksCapacity: boolean;
  /** The scheduler's whole message. It costs far more, and is right only until the cluster next changes. */
  readonly message: string;
}

function nearestMiss(world: World, pod: Pod): Pick<UnschedulableReason, 'reason' | 'plugin' | 'tests'> {
  if (pod.nodeName !== undefined) return { reason: kubeletRefusal(world, pod) ?? '', plugin: 'NodeName' };
  const miss = world.scheduler.nearestMiss(pod);
  if ('refusal' in miss) return { reason: miss.refusal, plugin: 'PreFilter' };
  const { filter, nodes } = miss;
  const { cluster } = world;
  // A cordon or an outage passes, so such a node came closer than one that is tainted for good.
  const closed = filter.plugin.tests === 'taints';
  const tolerations = pod.template.spec.tolerations;
  const away = closed
    ? nodes.filter((node) => barringTaints(tolerations, cluster.nodes[node]!.taints).every(isConditionTaint))
    : nodes.subarray(0, 0);
  const nearest = away.length > 0 ? away : nodes;
  const [first, ...others] = Array.from(nearest.subarray(0, 3), (index) => cluster.nodes[index]!);
  const more = nearest.length - 1;
  const rest = more > others.length ? count(more, 'other node') : listOf(others.map(({ name }) => name));
  const likewise = rest && ` (likewise ${rest})`;
  if (away.length > 0) {
    const state = !cluster.isUp(first!) ? 'down' : cluster.is(first!, NodeState.Cordoned) ? 'cordoned' : 'unhealthy';
    return {
      reason: `${first!.name} is ${state}${likewise}, and it may run nowhere else`,
      plugin: 'NodeUnschedulable',
    };
  }
  return {
    reason: `on ${first!.name}, ${filter.reject(first!).details().join(' and ')}${likewise}`,
    plugin: filter.plugin.name,
    tests: filter.plugin.tests,
  };
}

export function whyUnschedulable(world: World, pod: Pod): UnschedulableReason {
  const { reason, plugin, tests } = nearestMiss(world, pod);
  return {
    reason,
    plugin,
    tests,
    lacksCapacity: tests === 'capacity',
    get message() {
      return pod.nodeName === undefined ? world.scheduler.failure(pod).message : reason;
    },
  };
}
