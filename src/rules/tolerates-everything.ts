import { tolerationRule } from './shared/toleration-rule.ts';

export const toleratesEverything = tolerationRule({
  name: 'tolerates-everything',
  severity: 'warning',
  summary: 'A workload has a toleration without a key',
  remedy: 'List the taints that it needs by key.',
  fault: (tolerations) => {
    const keyless = tolerations.find(({ key }) => !key);
    if (!keyless) return undefined;
    return `It tolerates every ${keyless.effect ? `${keyless.effect} ` : ''}taint, those added later included, so they no longer keep it off a node.`;
  },
});
