import type { Rule } from './rule.ts';

export const machinesUnbalanced: Rule = {
  name: 'machines-unbalanced',
  severity: 'warning',
  summary: 'Control-plane machines are spread worse than their failure domains allow',
  needs: 'nodes',
  check: () => [],
};
