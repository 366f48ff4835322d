import type { UnschedulableReason } from '../../control-plane/unschedulable-reason.ts';
import { podSpecOf } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { UNSCHEDULABLE } from '../../model/taints.ts';

const BY_PLUGIN: Record<string, string> = {
  NodeName: 'Remove nodeName, or point it at a node that can run the pod.',
  NodeUnschedulable: 'Give it another node that it may run on.',
  TaintToleration: 'Tolerate that taint if the pod belongs there, or give it another node that it may run on.',
  NodeAffinity: 'Correct the node selector or affinity, or label a node to match.',
  NodePorts: 'Run no more replicas than there are nodes to hold the port, or add a node.',
  NodeResourcesFit: 'Lower its requests, raise its priority, or add capacity.',
  VolumeRestrictions: 'Give each pod a volume of its own.',
  NodeVolumeLimits: 'Add a node, or attach fewer volumes to each.',
  VolumeBinding: 'Add a node where its volume can be reached.',
  VolumeZone: "Add a node in its volume's zone.",
  PodTopologySpread:
    'Set nodeTaintsPolicy: Honor, so that nodes it cannot use are not counted, or use whenUnsatisfiable: ScheduleAnyway.',
  InterPodAffinity: 'Add a node in a free domain, run fewer replicas, or make the rule preferred.',
  PreFilter: 'Mend what the message names.',
};

/** What to change so that a stuck pod has a node. */
export function adviceFor({ plugin, lacksCapacity }: UnschedulableReason, workload?: Workload): string {
  if (lacksCapacity && workload?.controller.perNode)
    return 'Give it a higher priority, so that it displaces a pod that can move.';
  return BY_PLUGIN[plugin] ?? BY_PLUGIN['PreFilter']!;
}

export const RESPECT_CORDON = `List the taints that it needs by key, leaving out ${UNSCHEDULABLE}.`;

/** What to change so that a cordon keeps the workload's pods off a node. */
export function loopRemedy({ spec }: Workload): string {
  return spec?.template.spec?.nodeName === undefined
    ? RESPECT_CORDON
    : 'Replace nodeName with a node selector, so that the scheduler respects a cordon.';
}

/** Whether the default scheduler places the workload's pods. Stowage does not judge where another would put them. */
export function usesDefaultScheduler(workload: Workload): boolean {
  const name = podSpecOf(workload).schedulerName;
  return !name || name === 'default-scheduler';
}
