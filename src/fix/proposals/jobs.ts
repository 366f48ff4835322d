import { DISRUPTION_TARGET, type JobSpec } from '../../model/job.ts';
import { valueAt } from '../../model/patch.ts';
import { Cost, edit, type Proposal, type WorkloadContext } from '../proposal.ts';

const IGNORE = { action: 'Ignore', onPodConditions: [{ type: DISRUPTION_TARGET }] };

/** The API server takes a podFailurePolicy only with restartPolicy: Never. */
export function ignoreDisruptions({ document, draft, spec, pod }: WorkloadContext): (Proposal | undefined)[] {
  if (!spec.controller?.runsToCompletion) return [];
  const path = spec.paths.podSpec.slice(0, -2);
  const job = valueAt(draft.objectOf(document), path) as JobSpec;
  // Rules that the user wrote say what they want of a failed pod, and their order matters.
  if (job.podFailurePolicy || pod.restartPolicy !== 'Never' || job.podReplacementPolicy === 'TerminatingOrFailed')
    return [];
  return [
    edit(document, [{ op: 'set', path: [...path, 'podFailurePolicy'], value: { rules: [IGNORE] } }], {
      summary: `Add a podFailurePolicy that ignores ${DISRUPTION_TARGET}`,
      cost: Cost.Adjustment,
      tradeOff: 'An evicted pod starts its work again, so that work must be safe to repeat.',
    }),
  ];
}
