import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { CLI, folder } from '../support/cli.ts';
import { pdb, deployment } from '../support/objects.ts';

const PAGE = readFileSync('docs/ci.md', 'utf8');
const blocked = (name: string) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [deployment(name, 1), pdb(name, { minAvailable: 1 })] });

test("the documented workflow uses only the action's inputs", () => {
  const workflow: any = yaml.load(/```yaml\n([^]*?)```/.exec(PAGE)![1]!);
  const action: any = yaml.load(readFileSync('action.yml', 'utf8'));
  const step = workflow.jobs.placement.steps.find(({ id }: any) => id === 'stowage');
  expect(Object.keys(action.inputs)).toEqual(expect.arrayContaining(Object.keys(step.with)));
});

test('the documented commands fail on what the change adds, and on nothing older', () => {
  const script = /```console\n([^]*?)```/.exec(PAGE)![1]!.replace(/^\$ /gm, '');
  const cwd = folder({
    'base/manifests/old.json': blocked('old'),
    'manifests/old.json': blocked('old'),
    'manifests/new.json': blocked('added'),
  });
  const env = { PATH: process.env.PATH, HOME: cwd, NODE: process.execPath, CLI };
  const setUp = 'stowage() { "$NODE" "$CLI" "$@"; }';
  const { status, stderr } = spawnSync('bash', ['-ec', `${setUp}\n${script}`], { cwd, env, encoding: 'utf8' });
  expect(status, stderr).toBe(1);
  const report = readFileSync(join(cwd, 'stowage.xml'), 'utf8');
  expect(report).toContain('default/added');
  expect(report).not.toContain('default/old');
});
