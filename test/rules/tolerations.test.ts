import { expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { deployment, inputOf, pod, workers, workload } from '../support/objects.ts';

const exists = (name: string, effect?: string, tolerationSeconds?: number) => ({
  key: name && `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect,
  tolerationSeconds,
});
const rulesOf = (...objects: any[]) =>
  check(inputOf(objects))
    .findings.filter(({ rule }) => /^(tolerates|never)-/.test(rule))
    .map(({ rule }) => rule);

test.each([
  [[exists('')], ['tolerates-cordon', 'tolerates-everything', 'never-evicted']],
  [[exists('', 'NoSchedule')], ['tolerates-cordon', 'tolerates-everything']],
  [[exists('', 'NoExecute')], ['tolerates-everything', 'never-evicted']],
  [[exists('', 'NoExecute', 60)], []],
  [[exists('unschedulable')], ['tolerates-cordon']],
  [[{ key: 'node.kubernetes.io/unschedulable' }], ['tolerates-cordon']],
  [[{ key: 'node.kubernetes.io/unschedulable', value: 'true' }], []],
  [[exists('unschedulable', 'NoExecute')], []],
  [[exists('unreachable', 'NoExecute')], ['never-evicted']],
  [[exists('unreachable')], ['never-evicted']],
  [[{ key: 'node.kubernetes.io/not-ready', operator: 'Equal', effect: 'NoExecute' }], ['never-evicted']],
  [[exists('unreachable', 'NoExecute', 120)], []],
  [[exists('unreachable', 'NoExecute', 120), exists('unreachable', 'NoExecute')], []],
  [[exists('not-ready', 'NoSchedule')], ['tolerates-condition']],
  [[exists('disk-pressure')], ['tolerates-condition']],
  [[{ key: 'node-role.kubernetes.io/master', operator: 'Exists' }], []],
])('%j gives %j', (tolerations, rules) => {
  expect(rulesOf(deployment('web', 1, { tolerations }))).toEqual(rules);
});

test('DaemonSets and static pods are exempt', () => {
  const spec = { tolerations: [exists('')] };
  const mirror = pod('etcd-w1', { ...spec, nodeName: 'w1' });
  mirror.metadata.annotations = { 'kubernetes.io/config.mirror': 'hash' };
  expect(rulesOf(workers(1), workload('DaemonSet', 'agent', undefined, spec), mirror)).toEqual([]);
});
