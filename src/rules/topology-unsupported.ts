import type { Rule } from './rule.ts';

export const topologyUnsupported: Rule = {
  name: 'topology-unsupported',
  severity: 'error',
  summary: 'A component does not work on this shape',
  needs: 'nodes',
  check: () => [],
};
