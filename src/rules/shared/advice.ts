// Remedies that several rules share.
import type { UnschedulableReason } from '../../control-plane/unschedulable-reason.ts';
import { podName } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { UNSCHEDULABLE } from '../../model/taints.ts';
import { listOf } from '../../model/words.ts';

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
  VolumeConflict:
    'Recreate its claims in one zone, from a StorageClass with volumeBindingMode: WaitForFirstConsumer, and restore their data from snapshots.',
  AttachDetach:
    'Give each pod a claim of its own, as the volumeClaimTemplates of a StatefulSet do, use a ReadWriteMany volume, or keep the pods on one node with a required podAffinity.',
  AttachDetachDown:
    'Bring the node back or, once it is surely off, taint it node.kubernetes.io/out-of-service:NoExecute, which detaches its volumes.',
  VolumeZone: "Add a node in its volume's zone.",
  PodTopologySpread:
    'Set nodeTaintsPolicy: Honor in its topologySpreadConstraints, so that nodes it cannot use are not counted, or set whenUnsatisfiable: ScheduleAnyway.',
  InterPodAffinity:
    'Add a node that satisfies its podAffinity and podAntiAffinity, run fewer replicas, or change the term from required to preferred.',
};

/** The causes that lie outside the pod, by words in the reason. */
const BY_CAUSE: [string, string][] = [
  [
    'the node has no topology.',
    'Label the nodes with the topologyKey of its topologySpreadConstraints, or set that to a label which they have.',
  ],
  ['CSI driver is not installed', "Let that driver's DaemonSet run on a node that the pod may use."],
  [
    'scheduler profile',
    'Label a node to match the addedAffinity of its scheduler profile, or set its schedulerName to another profile.',
  ],
];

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

/** For a pod that only one node can ever take. Undefined where the usual advice adds no node. */
function adviceOnOneNode({ plugin, tooLarge, lacksCapacity }: UnschedulableReason, node: string): string | undefined {
  if (tooLarge) return `Lower its resources.requests for ${listOf(tooLarge)}, or make ${node} larger.`;
  if (lacksCapacity)
    return `Lower its resources.requests, set a higher priorityClassName, or move other pods off ${node}.`;
  if (plugin === 'TaintToleration') return `Add that taint to its tolerations, or remove it from ${node}.`;
  if (plugin === 'NodePorts') return `Change its hostPort, or move the pod that holds that port off ${node}.`;
  if (plugin === 'NodeVolumeLimits') return `Move a pod with attached volumes off ${node}.`;
  if (plugin === 'InterPodAffinity')
    return `Change the podAffinity or podAntiAffinity term that keeps it off ${node} from required to preferred, or move the pods that the term selects.`;
  return undefined;
}

function adviceForLocalVolume(unplaced: UnschedulableReason): string | undefined {
  const { name, node } = unplaced.localVolume!;
  if (node === undefined)
    return `The node of its volume ${name} is not in the cluster. Bring that node back, or restore the data to a new PersistentVolumeClaim.`;
  if (unplaced.tests !== 'volume-reach' && unplaced.plugin !== 'NodeUnschedulable')
    return adviceOnOneNode(unplaced, node);
  return `Its volume ${name} is local to ${node}, so it runs only while that node is in service and its nodeSelector and affinity allow it. To let it move, put the data on a StorageClass that other nodes can reach.`;
}

/** Leaves out the settings that its constraints already have. */
function adviceForSpread({ pod }: UnschedulableReason): string | undefined {
  if (!pod.template.spec.topologySpreadConstraints?.length)
    return 'Give it topologySpreadConstraints of its own, which replace the defaultConstraints of its scheduler profile, or relax those in the KubeSchedulerConfiguration.';
  const hard = (pod.template.spec.topologySpreadConstraints ?? []).filter(
    (each) => each.whenUnsatisfiable === 'DoNotSchedule',
  );
  const honors = hard.every(({ nodeTaintsPolicy }) => nodeTaintsPolicy === 'Honor');
  const minimum = hard.some(({ minDomains = 1 }) => minDomains > 1);
  if (!honors)
    return minimum
      ? `${BY_PLUGIN['PodTopologySpread']} Its minDomains must not exceed the domains that are left.`
      : undefined;
  return `${minimum ? 'Lower minDomains or raise' : 'Raise'} maxSkew in its topologySpreadConstraints, or set whenUnsatisfiable: ScheduleAnyway.`;
}

/** The causes that outweigh the plugin which refused the pod. */
function adviceByCause({ plugin, untolerated, growth, reason, pod }: UnschedulableReason): string | undefined {
  if (growth?.remedy) return growth.remedy;
  if (untolerated) return 'Add that taint to its tolerations if the pod belongs there.';
  if (plugin === 'NodeUnschedulable' && pod.template.workload.spec?.operated?.redundant)
    return 'Bring its node back before you take out another. It is tied to that node, and starts again when it returns.';
  if (plugin === 'PodTopologySpread' && !pod.template.spec.topologySpreadConstraints?.length) return undefined;
  return BY_CAUSE.find(([words]) => reason.includes(words))?.[1];
}

function particularAdvice(unplaced: UnschedulableReason, workload: Workload | undefined): string | undefined {
  const { plugin, lacksCapacity, tooLarge, localVolume, pod } = unplaced;
  if (plugin === 'PodTopologySpread') return adviceForSpread(unplaced);
  if (localVolume) return adviceForLocalVolume(unplaced);
  if (lacksCapacity && !tooLarge && workload?.controller.perNode)
    return 'Set a higher priorityClassName on the DaemonSet, so that it preempts a pod that can run elsewhere.';
  if (pod.pinnedTo !== undefined) return adviceOnOneNode(unplaced, pod.pinnedTo);
  return tooLarge && `Lower its resources.requests, or add a node with enough ${listOf(tooLarge)} for it.`;
}

/** What to change so that a Pending pod can be scheduled. */
export function adviceFor(unplaced: UnschedulableReason, workload?: Workload): string {
  return (
    adviceByCause(unplaced) ??
    particularAdvice(unplaced, workload) ??
    BY_PLUGIN[unplaced.plugin] ??
    adviceBeforeFiltering(unplaced.reason)
  );
}

/** Whether a new node could take the pod at all. */
export function mayUseNewNode({ localVolume, pod }: UnschedulableReason): boolean {
  return !localVolume && pod.pinnedTo === undefined && pod.nodeName === undefined;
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

/** Whether kube-scheduler places the workload's pods, by a known profile. Stowage does not predict where another would. */
export function usesDefaultScheduler(workload: Workload): boolean {
  return !workload.unknownScheduler;
}

/** What to do about a terminating pod that a finalizer holds. */
export function finalizerRemedy(pod: Pod): string {
  return `Repair the controller that should remove the finalizer. If that controller is gone for good, remove the entry from metadata.finalizers of Pod ${podName(pod)}.`;
}
