import { holderElsewhere, setAwaitsVolume } from '../../model/attachment.ts';
import type { Cluster } from '../../model/cluster.ts';
import { claimKey, podName } from '../../model/pod.ts';
import type { Pod } from '../../model/pod.ts';
import type { UnschedulableReason } from '../unschedulable-reason.ts';

/** Stands where a scheduler plugin's name would, in the reason for a pod that has a node and waits for a volume. */
export const ATTACH_DETACH = 'AttachDetach';

/** Reads from the pods of the input which volumes are attached where, and which pods wait for one. */
export function loadAttachments(cluster: Cluster): void {
  const pods = [...cluster.pods()].filter(({ node, template }) => node && template.claims.length > 0);
  const runs = ({ node, starting, terminating }: Pod): boolean => !starting && !terminating && cluster.isUp(node!);
  for (const pod of pods.filter(runs)) {
    for (const key of pod.template.claims.map((use) => claimKey(pod, use))) {
      if (cluster.storage.seenOnSeveralNodes.has(key)) continue;
      if ([...cluster.holdersOf(key)].some((other) => other.node !== pod.node && runs(other)))
        cluster.storage.seenOnSeveralNodes.add(key);
    }
  }
  // Of several pods that have yet to start, the last one that is looked at is left holding the volume.
  for (const pod of pods.filter(({ starting }) => starting)) {
    if (!holderElsewhere(cluster, pod, pod.node!)) continue;
    setAwaitsVolume(cluster, pod, true);
    // The volume explains why it is not Ready, so nothing is known against the pod itself.
    (pod as { neverReady: boolean }).neverReady = false;
  }
}

/** Why a pod that has a node does not start. Undefined if its volumes are free. */
export function whyNotAttached(cluster: Cluster, pod: Pod): UnschedulableReason | undefined {
  const held = pod.node && holderElsewhere(cluster, pod, pod.node);
  if (!held) return undefined;
  const { claim, holder } = held;
  const isDown = !cluster.isUp(holder.node!);
  const reason = `on ${pod.node.name}, it waits for the ReadWriteOnce volume of claim ${claim}, which is attached to ${holder.node!.name}${isDown ? ', a node that is down,' : ''} for ${podName(holder)} (Multi-Attach error)`;
  return {
    pod,
    reason,
    plugin: isDown ? `${ATTACH_DETACH}Down` : ATTACH_DETACH,
    lacksCapacity: false,
  };
}
