import type { Pod } from '../model/pod.ts';
import { DEFAULT_PROFILE } from '../model/profile.ts';
import { selectsNode } from '../model/selector.ts';
import { barringTaints, formatTaint } from '../model/taints.ts';
import type { World } from './world.ts';

/** A pod with `nodeName` skips the scheduler, and meets only the kubelet's check. */
export function kubeletRefusal({ cluster, scheduler }: World, pod: Pod): string | undefined {
  const node = cluster.node(pod.nodeName);
  if (!node) return `its nodeName is ${pod.nodeName}, and there is no such node`;
  const { spec } = pod.template;
  const refuses = `the kubelet of ${node.name} refuses it`;
  const taint = barringTaints(spec.tolerations, cluster.taintsOf(node)).find(({ effect }) => effect === 'NoExecute');
  if (taint) return `${refuses}: the taint ${formatTaint(taint)} is not tolerated`;
  if (!selectsNode(spec, node)) return `${refuses}: its node selector or affinity does not match`;
  const filters = scheduler.filters(pod, ({ kubelet }) => kubelet, DEFAULT_PROFILE);
  const failed = 'refusal' in filters ? undefined : filters.find(({ passes }) => !passes(node.index));
  return failed && `${refuses}: ${failed.reject(node).details().join(' and ')}`;
}
