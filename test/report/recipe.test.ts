import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { expect, test } from 'vitest';
import { CLI, folder } from '../support/cli.ts';
import { pdb, deployment } from '../support/objects.ts';

const workflow: any = yaml.load(/```yaml\n([^]*?)```/.exec(readFileSync('docs/ci.md', 'utf8'))![1]!);
const script = workflow.jobs.placement.steps.find(({ name }: any) => name).run;
const blocked = (name: string) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [deployment(name, 1), pdb(name, { minAvailable: 1 })] });

test('the documented pull-request check fails on what the change adds, and on nothing older', () => {
  const cwd = folder({ 'manifests/old.json': blocked('old'), 'manifests/new.json': blocked('new') });
  const setUp = `stowage() { "$NODE" "$CLI" "$@"; }
    git init -q
    for file in old new; do git add manifests/$file.json; git -c user.name=test -c user.email=test@example.com commit -qm $file; done`;
  const env = { PATH: process.env.PATH, HOME: cwd, NODE: process.execPath, CLI, RUNNER_TEMP: folder() };
  const { status, stderr } = spawnSync('bash', ['-ec', `${setUp}\n${script}`], { cwd, env, encoding: 'utf8' });
  expect(status, stderr).toBe(1);
  const { results } = JSON.parse(readFileSync(join(cwd, 'stowage.sarif'), 'utf8')).runs[0];
  const files = results.map(({ locations }: any) => locations[0].physicalLocation.artifactLocation.uri);
  expect(new Set(files)).toEqual(new Set(['manifests/new.json']));
});
