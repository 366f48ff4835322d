// Remedies that several rules share.
import type { UnschedulableReason } from '../../control-plane/unschedulable-reason.ts';
import { podSpecOf } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { UNSCHEDULABLE } from '../../model/taints.ts';

const BY_PLUGIN: Record<string, string> = {
  NodeName: 'Remove nodeName, or point it at a node that can run the pod.',
  NodeUnschedulable:
    'Add another node that it can run on, or widen its nodeSelector, affinity or tolerations to include one.',
  TaintToleration:
    'Add that taint to its tolerations if the pod belongs there, or add another node that it can run on.',
  NodeAffinity: 'Correct its nodeSelector or nodeAffinity, or label a node to match.',
  NodePorts: 'Run no more replicas than there are nodes with that hostPort free, or add a node.',
  NodeResourcesFit: 'Lower its resources.requests, set a higher priorityClassName, or add capacity.',
  VolumeRestrictions: 'Give each pod a volume of its own.',
  NodeVolumeLimits: 'Add a node, or attach fewer volumes to each.',
  VolumeBinding: 'Add a node where its volume can be reached.',
  VolumeZone: "Add a node in its volume's zone.",
  PodTopologySpread:
    'Set nodeTaintsPolicy: Honor in its topologySpreadConstraints, so that nodes it cannot use are not counted, or set whenUnsatisfiable: ScheduleAnyway.',
  InterPodAffinity:
    'Add a node that satisfies its podAffinity and podAntiAffinity, run fewer replicas, or change the term from required to preferred.',
};

/** The scheduler rejected the pod before it looked at any node, which is usually because of a claim. */
function adviceBeforeFiltering(reason: string): string {
  const [, claim, state = ''] = /^persistentvolumeclaim "([^"]+)" (.*)/.exec(reason) ?? [];
  if (state === 'not found')
    return `Create the PersistentVolumeClaim ${claim}, or correct the claimName in its volumes.`;
  if (state === 'is being deleted')
    return `Recreate the PersistentVolumeClaim ${claim} once it is gone, or use another claim.`;
  if (claim) return `Restore the PersistentVolume that PersistentVolumeClaim ${claim} is bound to.`;
  return reason.includes('PersistentVolumeClaims')
    ? 'Create a PersistentVolume that its unbound PersistentVolumeClaim can bind to, or correct the storageClassName of the claim.'
    : 'Correct the object or field that the message names.';
}

/** What to change so that a Pending pod can be scheduled. */
export function adviceFor({ plugin, reason, lacksCapacity }: UnschedulableReason, workload?: Workload): string {
  if (lacksCapacity && workload?.controller.perNode)
    return 'Set a higher priorityClassName on the DaemonSet, so that it preempts a pod that can run elsewhere.';
  return BY_PLUGIN[plugin] ?? adviceBeforeFiltering(reason);
}

export const RECOVER_NODE = 'Bring the node back, or delete its Node object.';
export const SATISFY_ADMISSION =
  'Change the pod template so that it passes the admission check that the message names.';
export const SMALL_ETCD_BY_DESIGN =
  'No change is needed if you chose this topology. It takes three etcd members to survive the loss of one.';
export const RESPECT_CORDON = `In its tolerations, list by key only the taints that it needs, and leave out ${UNSCHEDULABLE}.`;

/** What to change so that a cordon keeps the workload's pods off a node. */
export function loopRemedy({ spec }: Workload): string {
  return spec?.template.spec?.nodeName === undefined
    ? RESPECT_CORDON
    : 'Replace nodeName with a nodeSelector, so that the scheduler respects a cordon.';
}

/** Whether the default scheduler places the workload's pods. Stowage does not predict where another would put them. */
export function usesDefaultScheduler(workload: Workload): boolean {
  const name = podSpecOf(workload).schedulerName;
  return !name || name === 'default-scheduler';
}
