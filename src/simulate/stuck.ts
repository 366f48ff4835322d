import type { Pod } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { NODE_RESOURCES_FIT } from '../scheduler/plugins/node-resources-fit.ts';
import { kubeletRefusal } from './kubelet.ts';
import type { World } from './world.ts';

/** Why a pod has no node, taken down while the cluster is still in that state. */
export interface Stuck {
  /** The nearest miss in plain words, with the nodes and numbers that the scheduler's message hides. */
  reason: string;
  /** The plugin behind `reason`. */
  plugin: string;
  /** Whether some node would take the pod if only it had room. */
  shortOfRoom: boolean;
  /** The scheduler's whole message. It costs far more, and is right only until the cluster next changes. */
  readonly message: string;
}

function nearestMiss(world: World, pod: Pod): Pick<Stuck, 'reason' | 'plugin'> {
  if (pod.nodeName !== undefined) return { reason: kubeletRefusal(world, pod) ?? '', plugin: 'NodeName' };
  const miss = world.scheduler.nearestMiss(pod);
  if ('refusal' in miss) return { reason: miss.refusal, plugin: 'PreFilter' };
  const [first, ...others] = Array.from(miss.nodes.subarray(0, 3), (index) => world.cluster.nodes[index]!);
  const more = miss.nodes.length - 1;
  const rest = more > others.length ? count(more, 'other node') : listOf(others.map(({ name }) => name));
  const details = miss.filter.reject(first!).details().join(' and ');
  return { reason: `on ${first!.name}, ${details}${rest && ` (likewise ${rest})`}`, plugin: miss.filter.plugin };
}

export function whyStuck(world: World, pod: Pod): Stuck {
  const { reason, plugin } = nearestMiss(world, pod);
  return {
    reason,
    plugin,
    shortOfRoom: plugin === NODE_RESOURCES_FIT,
    get message() {
      return pod.nodeName === undefined ? world.scheduler.failure(pod).message : reason;
    },
  };
}
