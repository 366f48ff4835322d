import type { Cluster } from '../model/cluster.ts';
import { compareText, tally } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import type { Preemption } from './victims.ts';

export const NO_NODES = 'no nodes available to schedule pods';
export const GATED = 'Scheduling is blocked due to non-empty scheduling gates';
export const NOT_HELPFUL = 'Preemption is not helpful for scheduling';

export function unavailable(nodes: number, body: string): string {
  return `0/${nodes} nodes are available:${body && ` ${body}.`}`;
}

/** The count is part of the sort key, so 10 comes before 2. */
export function histogram(reasons: Iterable<string>): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) tally(counts, reason);
  return [...counts]
    .map(([reason, count]) => `${count} ${reason}`)
    .sort(compareText)
    .join(', ');
}

/** The whole message: `summary`, and what the PostFilter plugins say. `reasons` are why preemption helps on no node. */
export function afterFilters(
  cluster: Cluster,
  { template: { spec, profile } }: Pod,
  summary: string,
  { found, reasons }: { found?: Preemption; reasons: () => string[] },
): string {
  const { features } = cluster;
  if (found) {
    const placement = `found a potential placement for pod on node ${found.node.name}`;
    return features.preemptionInMessage
      ? `${summary} preemption: ${placement}, preempting ${found.victims.length} victims`
      : summary;
  }
  const parts = features.dynamicResourceAllocation ? ['no new claims to deallocate'] : [];
  if (profile.preempts) {
    const never = spec.preemptionPolicy === 'Never';
    parts.push(
      `preemption: ${never ? 'not eligible due to preemptionPolicy=Never.' : unavailable(cluster.present().length, histogram(reasons()))}`,
    );
  }
  return parts.length > 0 ? `${summary} ${parts.join(', ')}` : summary;
}

/** The whole message for a pod that a PreFilter refused. DynamicResources then fails, as it finds no state of its own. */
export function afterRefusal(cluster: Cluster, pod: Pod, summary: string): string {
  if (cluster.features.dynamicResourceAllocation) return `${summary} not found`;
  return afterFilters(cluster, pod, summary, { reasons: () => cluster.present().map(() => NOT_HELPFUL) });
}
