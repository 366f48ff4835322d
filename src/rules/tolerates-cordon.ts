import { CORDON_TAINT, matchesTaint, UNSCHEDULABLE } from '../model/taints.ts';
import { RESPECT_CORDON } from './shared/advice.ts';
import { tolerationRule } from './shared/toleration-rule.ts';

export const toleratesCordon = tolerationRule({
  name: 'tolerates-cordon',
  severity: 'error',
  summary: 'A workload tolerates the taint of a cordoned node',
  remedy: RESPECT_CORDON,
  describe: (tolerations) => {
    const toleration = tolerations.find((each) => matchesTaint(each, CORDON_TAINT));
    if (!toleration) return undefined;
    const how = toleration.key ? 'It tolerates' : 'Its toleration without a key covers';
    return `${how} ${UNSCHEDULABLE}, so an evicted pod can return to the node being drained, and an upgrade may never finish.`;
  },
});
