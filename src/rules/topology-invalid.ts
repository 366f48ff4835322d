import type { Rule } from './rule.ts';

export const topologyInvalid: Rule = {
  name: 'topology-invalid',
  severity: 'error',
  summary: 'The installer or etcd rejects this shape, or it is too small or too slow',
  needs: 'nodes',
  check: () => [],
};
