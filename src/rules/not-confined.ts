import type { Rule } from './rule.ts';

export const notConfined: Rule = {
  name: 'not-confined',
  severity: 'warning',
  summary: 'A workload may enter a dedicated pool, yet nothing draws it there',
  needs: 'nodes',
  check: () => [],
};
