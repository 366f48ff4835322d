import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fix } from '../../src/fix/fix.ts';
import { check, parse, plan } from '../../src/index.ts';
import { applyPatches } from '../../src/model/patch.ts';

function incident(name: string) {
  const file = `test/fixtures/incidents/${name}.yaml`;
  return parse([{ file, text: readFileSync(file, 'utf8') }]);
}

const found = (name: string, rule: string) => check(incident(name)).findings.filter((each) => each.rule === rule);

function rulesAfterFix(name: string): string[] {
  const input = incident(name);
  const changes = fix(input).fixes.flatMap((each) => each.changes);
  return check({ ...input, documents: applyPatches(input.documents, changes) }).findings.map(({ rule }) => rule);
}

test('28: a new default priority makes each replacement preempt another pod', () => {
  const newcomer = found('28-default-priority-cascade/bad', 'preempts').find(
    ({ object }) => object.name === 'newcomer',
  )!;
  expect(newcomer).toMatchObject({ severity: 'warning', certainty: 'always' });
  expect(newcomer.victims).toHaveLength(8);
  for (const victim of newcomer.victims!) expect(newcomer.message).toContain(victim);
  expect(plan(incident('28-default-priority-cascade/bad')).preemptions).toHaveLength(8);
  expect(found('28-default-priority-cascade/good', 'preempts')).toEqual([]);
});

test('41: a rollout that needs a second GPU cites the GPU node', () => {
  const [stall] = found('41-gpu-pool-at-max/bad', 'rollout-stalls');
  expect(stall!.message).toContain('on gpu1, nvidia.com/gpu is 1 short');
  expect(stall!.message).not.toMatch(/likewise|w1/);
  expect(found('41-gpu-pool-at-max/good', 'rollout-stalls')).toEqual([]);
  expect(rulesAfterFix('41-gpu-pool-at-max/bad')).not.toContain('rollout-stalls');
});

test.each(['bad', 'bad-dump'])('52: a Linux agent lands on Windows nodes, in %s', (name) => {
  expect(found(`52-linux-agent-on-windows/${name}`, 'wrong-platform')).toMatchObject([
    { object: { name: 'telemetry' }, certainty: 'always', nodes: ['win1', 'win2', 'win3', 'win4'] },
  ]);
  expect(rulesAfterFix(`52-linux-agent-on-windows/${name}`)).not.toContain('wrong-platform');
  expect(found('52-linux-agent-on-windows/good', 'wrong-platform')).toEqual([]);
});
