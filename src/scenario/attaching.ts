import { whyNotAttached } from '../control-plane/controllers/attach-detach.ts';
import { isOutOfService } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { awaitsVolume, holderElsewhere, podsAwaitingVolumes, setAwaitsVolume } from '../model/attachment.ts';
import { podName } from '../model/pod.ts';
import type { ProblemOf } from './outcome.ts';
import { single } from './phase.ts';
import type { Task } from './phase.ts';

/** Once a volume is free, the pods that wait for it race, and any of their nodes may get it. */
export function attachTasks(world: World): Task[] {
  const { cluster } = world;
  if (cluster.storage.awaited.size === 0) return [];
  return podsAwaitingVolumes(cluster).map((pod) => {
    const node = pod.node!;
    const take = (): void => {
      world.log({ action: 'note', pod, node, message: `${podName(pod)} gets its volume on ${node.name}` });
      setAwaitsVolume(cluster, pod, false);
      world.controllers.bind(pod, node);
    };
    const isFree = (): boolean =>
      awaitsVolume(cluster, pod) && !pod.terminating && !holderElsewhere(cluster, pod, node);
    return { name: 'attach', pod, options: () => (isFree() ? single(take) : undefined) };
  });
}

/** A problem for each pod made since `since` that has a node, and stays in phase Pending there for want of a volume. */
export function attachProblems(world: World, since: number): ProblemOf<'pending'>[] {
  return podsAwaitingVolumes(world.cluster).flatMap((pod) => {
    const unplaced = pod.id >= since ? whyNotAttached(world.cluster, pod) : undefined;
    if (!unplaced) return [];
    const { workload, pdbs } = pod.template;
    world.log({ action: 'pending', pod, message: `${podName(pod)} does not start: ${unplaced.reason}` });
    const spends = workload.ready > 0 ? pdbs.find((pdb) => pdb.status().allowed === 0) : undefined;
    const service = { serving: workload.ready, outOfService: isOutOfService(world, workload) };
    return { kind: 'pending', workload, pod, unplaced, ...service, fitsOnReturn: false, spends } as const;
  });
}
