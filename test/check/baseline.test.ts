import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newFindings } from '../../src/check/baseline.ts';
import { folder, stowage } from '../support/cli.ts';
import { pdb, deployment, running, workers } from '../support/objects.ts';

/** Written by release 0.1.0. People keep such files, so every later release must read it. */
const STORED = 'test/report/fixtures/baseline-v1.json';

const list = (...items: any[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.flat() }, undefined, 1);
const blocked = (name: string) => [deployment(name, 1), pdb(name, { minAvailable: 1 })];
const finding = (name: string, more = {}, kind = 'Pod'): any => ({
  rule: 'outage',
  severity: 'warning',
  object: { kind, namespace: 'default', name },
  nodes: [],
  ...more,
});

test('a stored baseline hides what it knows, wherever that has moved', () => {
  const input = list(deployment('other', 2), blocked('web'), workers(3));
  const { status, json, stderr } = stowage(['check', '-', '--baseline', STORED, '-o', 'json'], { input });
  expect([status, json().summary.errors, json().findings]).toEqual([0, 0, []]);
  expect(stderr).toContain('the baseline hides');
});

test('what is new still fails', () => {
  const { status, json } = stowage(['check', '-', '--baseline', STORED, '-o', 'json'], {
    input: list(workers(2), blocked('web'), blocked('api')),
  });
  expect([status, new Set(json().findings.map(({ object }: any) => object.name))]).toEqual([1, new Set(['api'])]);
});

test.each(['json', 'yaml'])('a %s report matches after its pods are replaced', (format) => {
  const dump = list(workers(2), running(deployment('web', 2), ['w1', 'w1']), pdb('web', { maxUnavailable: 0 }));
  const cwd = folder({ known: stowage(['check', '-', '-o', format], { input: dump }).stdout });
  const input = dump.replaceAll('h1', 'h2').replaceAll('"nodeName": "w1"', '"nodeName": "w2"');
  expect(stowage(['check', '-', '--baseline', 'known', '--fail-on', 'note'], { input, cwd }).status).toBe(0);
});

test("a report that PowerShell's > saved as UTF-16 is read", () => {
  const input = list(workers(2), blocked('web'));
  const { stdout } = stowage(['check', '-', '-o', 'json'], { input });
  const cwd = folder({ known: Buffer.from(`\uFEFF${stdout.replaceAll('\n', '\r\n')}`, 'utf16le') });
  expect(stowage(['check', '-', '--baseline', 'known'], { input, cwd }).status).toBe(0);
});

test.each([
  ['a generated name', finding('debug-x7k2p'), finding('debug-m4n8q'), false],
  ['a hash and a generated name', finding('web-5d8f7c9b64-x7k2p'), finding('web-7f6b5d4c8-m4n8q'), false],
  ['a static pod on another node', finding('etcd-a', { nodes: ['a'] }), finding('etcd-b', { nodes: ['b'] }), false],
  ["a CronJob's next Job", finding('backup-29012345', {}, 'Job'), finding('backup-29012405', {}, 'Job'), false],
  ['a milder finding', finding('web', { severity: 'error' }), finding('web'), false],
  ['a worse finding', finding('web'), finding('web', { severity: 'error' }), true],
  ['another rule', finding('web'), finding('web', { rule: 'drain-strands' }), true],
  ['a name that a person chose', finding('redis-cache'), finding('redis-queue'), true],
  ['another Deployment', finding('web-x7k2p', {}, 'Deployment'), finding('web-m4n8q', {}, 'Deployment'), true],
])('%s', (_, known, now, isNew) => {
  expect(newFindings([now], { findings: [known] })).toEqual(isNew ? [now] : []);
});

test('one known pod excuses one, itself first', () => {
  const [known, added] = [finding('debug-x7k2p'), finding('debug-m4n8q')];
  expect(newFindings([added, known], { findings: [known] })).toEqual([added]);
});

test.each([
  ['password: "hunter2', /not a Report/],
  ['{"kind": "Plan"}', /not a Report/],
  [readFileSync(STORED, 'utf8').replace('stowage.dev/v1', 'stowage.dev/v9'), /apiVersion/],
])('a file that is no baseline is bad input (%#)', (known, words) => {
  const { status, stderr } = stowage(['check', '-', '--baseline', 'known'], {
    input: list(blocked('web')),
    cwd: folder({ known }),
  });
  expect([status, stderr]).toEqual([2, expect.stringMatching(words)]);
  expect(stderr).not.toContain('hunter2');
});
