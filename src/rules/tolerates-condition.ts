import type { Toleration } from '../model/objects.ts';
import { matchesTaint, NOT_READY, UNHEALTHY, UNREACHABLE } from '../model/taints.ts';
import { listOf } from '../model/words.ts';
import { tolerationRule } from './shared/toleration-rule.ts';

/** A keyless toleration is `tolerates-everything`, and one that also covers eviction is `never-evicted`. */
function isReportedElsewhere({ key, effect }: Toleration): boolean {
  return !key || (!effect && (key === NOT_READY || key === UNREACHABLE));
}

export const toleratesCondition = tolerationRule({
  name: 'tolerates-condition',
  severity: 'warning',
  summary: 'A workload tolerates a node condition, with no stated reason',
  remedy:
    'Remove the toleration. If it is needed to bring a node up, add the annotation stowage.dev/allow: "tolerates-condition: REASON".',
  describe: (tolerations) => {
    const own = tolerations.filter((toleration) => !isReportedElsewhere(toleration));
    const keys = UNHEALTHY.filter((key) =>
      own.some((toleration) => matchesTaint(toleration, { key, effect: 'NoSchedule' })),
    );
    return keys.length === 0
      ? undefined
      : `It tolerates ${listOf(keys, 6)}, so it can be scheduled on a node that is known to be unhealthy.`;
  },
});
