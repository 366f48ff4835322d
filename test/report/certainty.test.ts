import { expect, test } from 'vitest';
import { isComplete } from '../../src/check/check.ts';
import { check, reportHtml, reportText, toSarif } from '../../src/index.ts';
import { textStyle } from '../../src/report/text/terminal.ts';
import { stowage } from '../support/cli.ts';
import { deployment, inputOf, node, running, workers } from '../support/objects.ts';

const KARPENTER = node('k1', { labels: { 'karpenter.sh/nodepool': 'general' } });

test('each format gives an assumption beside its finding', () => {
  const input = inputOf([KARPENTER, deployment('big', 1, { cpu: '20' })]);
  const report = check(input);
  expect(reportText(report)).toMatch(/big \(rests on an assumption\)\n[^]*Assumed: The cluster: an autoscaler[^]*Fix:/);
  expect(reportHtml(input, {}, report)).toContain('Assumed: The cluster: an autoscaler');
  expect(JSON.parse(toSarif(report)).runs[0].results[0]).toMatchObject({
    level: 'warning',
    message: { text: expect.stringContaining('Assumed: The cluster: an autoscaler') },
    properties: { certainty: 'unknown', assumptions: [{ object: { kind: 'Cluster' } }] },
  });
});

test('each format gives the undecided questions', () => {
  const input = inputOf([workers(2), deployment('web', 1)]);
  const objects = [{ kind: 'Deployment', namespace: 'default', name: 'web' }];
  const undecided = Array.from({ length: 7 }, (_, at) => ({
    scenario: `drain <w${at}>`,
    objects,
    reason: 'too many runs',
  }));
  const report = { ...check(input), undecided };
  expect([isComplete(check(input)), isComplete(report)]).toEqual([true, false]);
  const text = reportText(report);
  expect(text.split('\n')[0]).toMatch(/^No errors or warnings .* 7 questions undecided\.$/);
  expect(text).toContain('drain <w4> (Deployment default/web): too many runs\n  and 2 more');
  expect(reportText(report, { ...textStyle(), verbose: true })).toContain('drain <w6>');
  expect(JSON.parse(toSarif(report)).runs[0].invocations[0].toolExecutionNotifications).toHaveLength(7);
  expect(reportHtml(input, {}, report)).toMatch(/7 questions undecided[^]*drain &[^;]+;w6/);
});

const web = (spec = {}) => running(deployment('web', 2, spec), ['w1', 'w2']);

test.each([
  ['check', 'a whole input', [workers(2), web()], 0],
  ['check', 'a partial input', [deployment('web', 2)], 1],
  ['simulate --drain w1', 'a proved result', [workers(2), web()], 0],
  ['simulate --drain w1', 'a partial input', [workers(2), web().slice(1)], 1],
  ['simulate --drain w1', 'an assumption', [workers(2), web({ schedulerName: 'volcano' })], 1],
])('%s --require-complete on %s', (command, _, objects, status) => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat() });
  const run = (...flags: string[]) => stowage([...command.split(' '), '-', ...flags], { input }).status;
  expect([run(), run('--require-complete')]).toEqual([0, status]);
});
