import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { unifiedDiff } from '../../src/edit/diff.ts';
import { folder, stowage } from '../support/cli.ts';
import { deployment, running, workers } from '../support/objects.ts';

const HEAD =
  'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  replicas: 1\n  template:\n    spec:\n';
const BLANKET = '      tolerations:\n        - operator: Exists\n';
const container = (rest: string) => `      containers:\n        - name: web\n${rest.replace(/^/gm, '          ')}\n`;
const ENV = container('env:\n  - name: A\n    value: CANARY');
const edited = (text: string) => text.replace(BLANKET, '').replace('replicas: 1', 'replicas: 2');

function expectToApply(before: string, diff: string, after: string) {
  for (const [command, ...args] of [
    ['git', 'apply'],
    ['patch', '-p1', '--fuzz=0'],
  ]) {
    const cwd = folder({ 'a.yaml': before });
    execFileSync(command!, args, { cwd, input: diff, stdio: 'pipe' });
    expect([readFileSync(join(cwd, 'a.yaml'), 'utf8'), readdirSync(cwd)]).toEqual([after, ['a.yaml']]);
  }
}

test.each([
  ['an env value above', HEAD + ENV + BLANKET],
  ['an env value below', HEAD + BLANKET + container('env: [{name: A, value: CANARY}]')],
  ['a block scalar that looks like fields', HEAD + container('args:\n  - |\n    name: CANARY') + BLANKET],
  ['a command as one string', HEAD + container('command: CANARY') + BLANKET],
  ['an unknown field', `${HEAD}      extra: {name: CANARY}\n${BLANKET}      dnsPolicy: None\n`],
  ['a comment', `${HEAD}      # the word is canary\n${BLANKET}      dnsPolicy: None\n      # CANARY\n`],
  ['an anchor', `${HEAD}      x: &a CANARY\n${BLANKET}${container('args: [*a]')}`],
  ['a Secret next', `${HEAD}${BLANKET}---\nstringData: {name: CANARY}\nkind: Secret\n`],
  ['an unknown kind next', `${HEAD}${BLANKET}---\nspec: {selector: CANARY}\nkind: Vault\n`],
  [
    'the last applied configuration',
    HEAD.replace(
      'spec:',
      '  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      CANARY\nspec:',
    ) + ENV,
  ],
  ['plain words beside the edit', HEAD.replace('replicas: 1', 'replicas: 1 # One is enough.') + ENV],
])('with %s, the diff shows no secret and applies', (_, before) => {
  const { diff, withheld } = unifiedDiff('a.yaml', before, edited(before));
  expect(withheld).toEqual([]);
  expect(diff).not.toMatch(/canary/i);
  expectToApply(before, diff!, edited(before));
});

test.each([
  ['a comment on the line', HEAD.replace('replicas: 1', 'replicas: 1 # was CANARY') + BLANKET],
  ['a setting that is commented out', `${HEAD}${BLANKET}      # value: canary\n`],
  ['flow style', 'kind: Deployment\nspec: {replicas: 1, template: {spec: {containers: [{args: [CANARY]}]}}}\n'],
  ['a List', 'kind: List\nitems: [{kind: Deployment, spec: {replicas: 1}}, {kind: Secret, data: {name: CANARY}}]\n'],
])('with %s, the whole document is withheld and the next one applies', (_, first) => {
  const second = `---\n${HEAD}${BLANKET}${ENV}`;
  const { diff, withheld } = unifiedDiff('a.yaml', first + second, edited(first) + edited(second));
  expect(withheld).not.toEqual([]);
  expect(diff).not.toMatch(/canary/i);
  expectToApply(first + second, diff!, first + edited(second));
});

function leaky() {
  const web = deployment('web', 1, { tolerations: [{ operator: 'Exists' }] });
  web.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'CANARY' };
  Object.assign(web.spec.template.spec.containers[0], { env: [{ name: 'A', value: 'CANARY' }], args: ['CANARY'] });
  return web;
}

test.each(['text', 'json', 'yaml'])('-o %s withholds one line of JSON, and --write edits it', (format) => {
  const cwd = folder({ 'a.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [leaky()] }) });
  const { stdout, stderr } = stowage(['fix', 'a.json', '-o', format], { cwd });
  for (const text of [stdout, stderr]) expect(text).toMatch(/a.json at line 1 is withheld.*--write/);
  expect(stdout + stderr + stowage(['fix', 'a.json', '-o', format, '--write'], { cwd }).stdout).not.toContain('CANARY');
  expect(readFileSync(join(cwd, 'a.json'), 'utf8')).not.toContain('Exists');
});

test('a kubectl patch holds no secret', () => {
  const items = [...workers(2), ...running(leaky(), ['w1'])];
  for (const [at, { metadata }] of items.entries()) metadata.uid = `u${at}`;
  const input = yaml.dump({ apiVersion: 'v1', kind: 'List', items }, { skipInvalid: true, noRefs: true });
  const { stdout } = stowage(['fix', '-', '-o', 'json'], { input });
  expect(stdout).toContain('kubectl patch');
  expect(stdout).not.toContain('CANARY');
});

test.each([
  'check -v',
  'check -o json',
  'check -o sarif',
  'check -o html',
  'plan -o json',
  'explain --pod default/web -o json',
  'simulate --rollout default/web -o json',
  'size --fit default/web -o json',
  'fix -v',
])('%s prints no secret', (command) => {
  const holders = ['Secret', 'ConfigMap'].map((kind) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name: 'a' },
    data: { a: 'CANARY' },
  }));
  const input = yaml.dump([...workers(2), ...holders, leaky()], { skipInvalid: true, noRefs: true });
  const { status, stdout, stderr } = stowage([...command.split(' '), '-'], { input });
  expect([0, 1], stderr).toContain(status);
  expect(stdout).toContain('web');
  expect(stdout + stderr).not.toContain('CANARY');
});
