import { NOT_READY, secondsTolerated, UNREACHABLE } from '../model/taints.ts';
import { listOf } from '../model/words.ts';
import { tolerationRule } from './shared/toleration-rule.ts';

export const neverEvicted = tolerationRule({
  name: 'never-evicted',
  severity: 'warning',
  summary: 'A workload stays on a failed node for ever',
  remedy: 'Remove the toleration, or set effect: NoExecute and tolerationSeconds on it.',
  describe: (tolerations) => {
    const keys = [NOT_READY, UNREACHABLE].filter(
      (key) => secondsTolerated(tolerations, { key, effect: 'NoExecute' }) === Infinity,
    );
    if (keys.length === 0) return undefined;
    return `It tolerates ${listOf(keys)} without a time limit, so its pod on a failed node is never replaced.`;
  },
});
