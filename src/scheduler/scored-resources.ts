import { CPU, MEMORY, PODS } from '../model/cluster.ts';
import type { Cluster } from '../model/cluster.ts';
import type { Template } from '../model/pod.ts';
import type { ResourceWeight } from '../model/profile.ts';

/** One resource as a score sees it for one pod. The arrays are by node index. */
export interface ScoredResource {
  resource: number;
  weight: number;
  /** What the pod requests. */
  amount: number;
  allocatable: Float64Array;
  requested: Float64Array;
}

const CPU_AND_MEMORY: readonly ResourceWeight[] = [{ name: 'cpu' }, { name: 'memory' }];

/** The listed resources that count for the pod. An extended resource counts only if the pod requests it. */
export function scoredResources(
  cluster: Cluster,
  { requests }: Template,
  listed: readonly ResourceWeight[] | undefined,
): ScoredResource[] {
  const scored: ScoredResource[] = [];
  for (const { name, weight } of listed?.length ? listed : CPU_AND_MEMORY) {
    const resource = cluster.resourceIndex(name);
    const amount = requests.find((each) => each.resource === resource)?.amount ?? 0;
    const always = resource === CPU || resource === MEMORY || name === 'ephemeral-storage';
    if (resource === PODS || (amount === 0 && !always)) continue;
    const { allocatable, requested } = cluster.resources[resource]!;
    scored.push({ resource, weight: weight || 1, amount, allocatable, requested });
  }
  return scored;
}

export function amountsOf(resources: readonly ScoredResource[]): string {
  return resources.map(({ resource, amount }) => `${resource}=${amount}`).join();
}
