import { expect, test } from 'vitest';
import { check, simulate } from '../../src/index.ts';
import { apart, deployment, inputOf, running, workers } from '../support/objects.ts';
import { lossAgrees } from './agreement/check-conflicts.ts';

function evidenceOf(spec: object) {
  const nodes = workers(2).map((node) => ({
    ...node,
    status: { ...node.status, conditions: [{ type: 'Ready', status: 'True' }] },
  }));
  const dump = [nodes, running(deployment('web', 2, spec), ['w1', 'w2'])].flat(2);
  const simulation = simulate(inputOf(dump), { disruptions: [{ lose: 'w1' }] });
  return { dump, simulation, findings: check(inputOf(dump)).findings };
}

const conflicts = (evidence: any) =>
  Object.entries(lossAgrees('w1', evidence)).flatMap(([what, agrees]) => (agrees ? [] : what));

test('a lack of capacity must be reported by both check and simulate', () => {
  const [full, roomy] = [evidenceOf({ cpu: '6' }), evidenceOf({ cpu: '1' })];
  expect(conflicts(full)).toEqual([]);
  expect(conflicts({ ...full, findings: roomy.findings })).toEqual(['no-failover-room, which only simulate reports']);
  expect(conflicts({ ...roomy, findings: full.findings })).toEqual(['no-failover-room, which only check reports']);
});

test('check need not report a pod that a constraint keeps Pending', () => {
  expect(conflicts({ ...evidenceOf({ cpu: '6', ...apart('web') }), findings: [] })).toEqual([]);
});
