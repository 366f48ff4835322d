// Both cases were seen on a real control plane.
import { expect, test } from 'vitest';
import { check, simulate } from '../../src/index.ts';
import { inputOf, node, quota, running, workload } from '../support/objects.ts';

test('a DaemonSet in a namespace that is over its quota has a rollout that stalls', () => {
  const { findings } = check(
    inputOf([
      node('w1'),
      node('w2'),
      running(workload('DaemonSet', 'agent', undefined), ['w1', 'w2']),
      quota({ pods: '1' }),
    ]),
  );
  expect(findings).toMatchObject([{ rule: 'rollout-stalls', object: { name: 'agent' }, certainty: 'always' }]);
});

test('a surge removes an old pod that is not Ready from a node where no new one may run', () => {
  const agent = workload('DaemonSet', 'agent', undefined);
  agent.spec.updateStrategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const tainted = node('w2', { taints: [{ key: 'kept', effect: 'NoSchedule' }] });
  const input = inputOf([node('w1'), tainted, running(agent, ['w1', 'w2'], { ready: false })]);
  expect(JSON.stringify(simulate(input, { rollout: 'default/agent' }).steps)).toContain('is deleted from w2');
});
