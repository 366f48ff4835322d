import { tolerationRule } from './shared/toleration-rule.ts';

export const toleratesEverything = tolerationRule({
  name: 'tolerates-everything',
  severity: 'warning',
  summary: 'A workload has a toleration without a key',
  remedy: 'Replace the toleration that has no key with one for each taint that it needs.',
  describe: (tolerations) => {
    // With a time limit it only delays an eviction, and every NoSchedule taint still applies.
    const keyless = tolerations.find(({ key, tolerationSeconds }) => !key && tolerationSeconds === undefined);
    if (!keyless) return undefined;
    return `It tolerates every ${keyless.effect ? `${keyless.effect} ` : ''}taint, including any added later, so those taints cannot keep it off a node.`;
  },
});
