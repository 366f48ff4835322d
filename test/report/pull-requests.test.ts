import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { check, toJunit, toMarkdown } from '../../src/index.ts';
import { folder, stowage } from '../support/cli.ts';
import { fixture } from '../support/fixtures.ts';
import { deployment, workers } from '../support/objects.ts';

const SHOP = ['examples/shop', 'examples/shop-change.yaml'];

test('a comment says what is resolved', () => {
  const known = join(folder({ 'known.json': stowage(['check', ...SHOP, '-o', 'json']).stdout }), 'known.json');
  const { stdout } = stowage(['check', 'examples/shop', '--baseline', known, '-o', 'markdown']);
  expect(stdout).toContain('#### Resolved\n\n- drain-blocked on Deployment shop/checkout');
  expect(stdout).not.toContain('#### New');
});

test('names stay text in Markdown and XML', () => {
  const report = check(fixture([workers(1), deployment('web', 1, { nodeSelector: { a: '<img src=x>[a](b)@all&' } })]));
  expect(toMarkdown(report)).toContain('\\<img src=x\\>\\[a\\](b)@&#8203;all\\&');
  expect(toJunit(report)).toContain('&#60;img src=x&#62;');
});

test('JUnit fails what --fail-on fails', () => {
  const failures = (level: string) =>
    /failures="(\d+)"/.exec(stowage(['check', ...SHOP, '-o', 'junit', '--fail-on', level]).stdout)![1];
  expect(['error', 'never'].map(failures)).toEqual(['2', '0']);
});

test('SARIF names only real files, and gives each result a fingerprint of its own', () => {
  const { results } = stowage(['check', 'test/fixtures/openshift/install-config.yaml', '-o', 'sarif']).json().runs[0];
  expect(new Set(results.map(({ locations }: any) => locations[0].physicalLocation.artifactLocation.uri))).toEqual(
    new Set(['test/fixtures/openshift/install-config.yaml']),
  );
  expect(new Set(results.map(({ partialFingerprints }: any) => partialFingerprints.primaryLocationLineHash)).size).toBe(
    results.length,
  );
});

test('the action fails a change for what its base lacks', () => {
  const [cwd, temp] = [folder(), folder({ summary: '', output: '' })];
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd, stdio: 'pipe' });
  cpSync('examples/shop', join(cwd, 'shop'), { recursive: true });
  copyFileSync('examples/shop/workloads.yaml', join(cwd, 'change.yaml'));
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'base']]) git(...args);
  copyFileSync('examples/shop-change.yaml', join(cwd, 'change.yaml'));
  const inputs = { PATHS: 'shop change.yaml', ARGS: '', BASE: 'HEAD', FAIL_ON: 'error' };
  const runner = {
    GITHUB_ACTION_PATH: resolve('.'),
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    GITHUB_OUTPUT: join(temp, 'output'),
  };
  expect(
    spawnSync(resolve('scripts/action.sh'), { cwd, env: { PATH: process.env.PATH, ...inputs, ...runner } }).status,
  ).toBe(1);
  expect(readFileSync(join(temp, 'summary'), 'utf8')).toMatch(/2 new errors[^]*#### New[^]*rollout-stalls/);
});
