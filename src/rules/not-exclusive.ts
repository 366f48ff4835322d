import type { Rule } from './rule.ts';

export const notExclusive: Rule = {
  name: 'not-exclusive',
  severity: 'warning',
  summary: 'Other pods can enter, or still occupy, a dedicated pool',
  needs: 'nodes',
  check: () => [],
};
