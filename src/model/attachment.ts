// A ReadWriteOnce volume attaches to one node at a time. The scheduler ignores that, so a pod can have a node and not start.
import type { Cluster } from './cluster.ts';
import { memo, sum, unique } from './collections.ts';
import type { Node } from './node.ts';
import { claimKey } from './pod.ts';
import type { ClaimUse, Pod, Workload } from './pod.ts';

/** The pod's claims that other pods could name too, and whose volumes attach to one node. */
export function singleNodeClaims({ storage }: Cluster, pod: Pod): ClaimUse[] {
  return pod.template.claims.filter((use) => {
    const claim = use.ephemeral ? undefined : storage.claimOf(pod, use);
    return claim && storage.attachesToOneNode(claim) !== false;
  });
}

/** Whether the pod has a node, and has yet to get a volume there. */
export function awaitsVolume({ storage }: Cluster, pod: Pod): boolean {
  return pod.exists && storage.awaited.get(pod) === true;
}

export function podsAwaitingVolumes(cluster: Cluster): Pod[] {
  return [...cluster.storage.awaited.keys()].filter((pod) => awaitsVolume(cluster, pod) && !pod.terminating);
}

export function setAwaitsVolume({ storage, journal }: Cluster, pod: Pod, waits: boolean): void {
  journal.set(storage.awaited, pod, waits);
  journal.assign(pod as { starting: boolean }, 'starting', waits);
}

/** A pod that keeps one of this pod's volumes on another node than `node`. It does so until it is gone. */
export function holderElsewhere(cluster: Cluster, pod: Pod, node: Node): { claim: string; holder: Pod } | undefined {
  for (const use of singleNodeClaims(cluster, pod)) {
    for (const holder of cluster.holdersOf(claimKey(pod, use)))
      if (holder !== pod && holder.node !== node && !awaitsVolume(cluster, holder)) return { claim: use.name, holder };
  }
  return undefined;
}

const usersByCluster = new WeakMap<Cluster, Map<string, Workload[]>>();

/** By claim, the workloads whose pod templates name it. */
function claimUsers({ workloads }: Cluster): Map<string, Workload[]> {
  const users = new Map<string, Workload[]>();
  for (const workload of workloads) {
    const volumes = workload.spec?.template.spec?.volumes ?? [];
    for (const name of unique(volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [])))
      memo(users, `${workload.ref.namespace}/${name}`, () => []).push(workload);
  }
  return users;
}

/** Whether, outside a rollout, another pod can want one of the pod's volumes. Its node then decides whether it starts. */
export function sharesVolume(cluster: Cluster, pod: Pod): boolean {
  return singleNodeClaims(cluster, pod).some((use) => {
    if (!usersByCluster.has(cluster)) usersByCluster.set(cluster, claimUsers(cluster));
    const key = claimKey(pod, use);
    const users = usersByCluster.get(cluster)!.get(key) ?? [];
    const holders = [...cluster.holdersOf(key)];
    const others = holders.filter(({ template }) => !users.includes(template.workload));
    const wanted = sum(users, ({ controller, replicas }) => (controller.perNode ? Infinity : replicas));
    const isKept = holders.some(({ terminating, held, node }) => terminating && (held || !cluster.isUp(node!)));
    return isKept || holders.length > 1 || wanted + others.length > 1;
  });
}
