import { ATTACH_DETACH } from '../../control-plane/controllers/attach-detach.ts';
import type { UnschedulableReason } from '../../control-plane/unschedulable-reason.ts';
import { unique } from '../../model/collections.ts';
import type { Workload } from '../../model/pod.ts';
import type { Premise } from '../../prepare/assumptions.ts';
import type { Problem } from '../../scenario/outcome.ts';
import type { Verified } from '../../verify/problems.ts';
import type { Described, Violation } from './rule.ts';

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

/** That something happens in every case rests on all that each case does. */
export function premisesOfAll(cases: readonly Described[]): Premise[] {
  return unique(cases.flatMap(({ restsOn = [] }) => restsOn));
}

/** Puts a problem into words, whatever its cause in each run. */
export function verifiedViolation<F extends Problem>(
  { problems, variants, certainty, events }: Verified<F>,
  describe: (problem: F) => Described,
): Violation {
  const shown = describe(problems[0]!);
  const others = certainty === 'sometimes' ? [] : variants.map(describe);
  return { ...shown, restsOn: premisesOfAll([shown, ...others]), certainty, events };
}
