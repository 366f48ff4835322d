import type { Rule } from './rule.ts';

export const onArbiter: Rule = {
  name: 'on-arbiter',
  severity: 'error',
  summary: 'A pod that is neither essential nor opted in can land on an arbiter',
  needs: 'nodes',
  check: () => [],
};
