import { ATTACH_DETACH } from '../../control-plane/controllers/attach-detach.ts';
import type { UnschedulableReason } from '../../control-plane/unschedulable-reason.ts';
import type { Workload } from '../../model/pod.ts';
import type { Premise } from '../../prepare/assumptions.ts';

/** The plugins that would refuse a pod on a new node too. */
const ON_ANY_NODE = new Set(['NodeName', 'PreFilter', 'VolumeRestrictions', 'VolumeConflict']);

/** What it rests on that a pod stays Pending. */
export function pendingPremises({ plugin, lacksCapacity }: UnschedulableReason): Premise[] {
  if (plugin.startsWith(ATTACH_DETACH)) return ['scheduling', 'attachment'];
  if (ON_ANY_NODE.has(plugin)) return [];
  return lacksCapacity ? ['scheduling', 'nodes', 'placement'] : ['scheduling', 'nodes'];
}

/** The same for the replacement of a pod that is gone. */
export function replacementPremises(unplaced: UnschedulableReason): Premise[] {
  return ['replacement', ...pendingPremises(unplaced)];
}

/** What it rests on that an evicted pod's replacement is scheduled on the cordoned node, as it `must` if it has no other. */
export function returnPremises({ spec }: Workload, must = false): Premise[] {
  const premises: Premise[] = ['eviction', 'replacement'];
  if (spec?.template.spec?.nodeName !== undefined) return premises;
  return must ? [...premises, 'scheduling', 'nodes'] : [...premises, 'scheduling'];
}
