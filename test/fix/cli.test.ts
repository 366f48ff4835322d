import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { folder, stowage } from '../support/cli.ts';
import { pdb, deployment, running, workers } from '../support/objects.ts';
import { SHARED } from '../support/shared.ts';

const manifest = (...objects: any[]) =>
  objects
    .flat()
    .map((each) => yaml.dump(each, { skipInvalid: true, noRefs: true }))
    .join('---\n');
const read = (cwd: string, file: string) => readFileSync(join(cwd, file), 'utf8');
const apply = (cwd: string, input: string) => execFileSync('git', ['apply'], { cwd, input, stdio: 'pipe' });

const BLOCKED = manifest(deployment('web', 1), pdb('web', { minAvailable: 1 }));
const FIXED = BLOCKED.replace('replicas: 1', 'replicas: 2');
const exported = (objects: any[]) =>
  objects.map((each, at) => ({ ...each, metadata: { ...each.metadata, uid: `u${at}` } }));
const DUMP = exported([...workers(2), ...running(deployment('web', 1), ['w1']), pdb('web', { minAvailable: 1 })]);

describe('the incidents', () => {
  const names = readdirSync('examples/incidents').filter((name) => /(?<!fixed)\.yaml$/.test(name));
  const needHardware = /^(13|15|18)-/;

  test.each(names)('%s', (name) => {
    const broken = read('examples/incidents', name);
    const [written, patched] = [folder({ [name]: broken }), folder({ [name]: broken })];
    const { stdout } = stowage(['fix', name], { cwd: patched });
    expect(read(patched, name)).toBe(broken);
    const plan = stowage(['fix', name, '--write', '-o', 'json'], { cwd: written }).json();
    const fixed = read(written, name);
    if (plan.fixes.length > 0) apply(patched, stdout);
    expect(read(patched, name)).toBe(fixed);

    const { status } = stowage(['check', name, '--fail-on', 'warning'], { cwd: written });
    expect([status, plan.unfixed.length > 0]).toEqual(needHardware.test(name) ? [1, true] : [0, false]);
    expect(stowage(['fix', name, '--write', '-o', 'json'], { cwd: written }).json().fixes).toEqual([]);
    expect(read(written, name)).toBe(fixed);
  });
});

test.each([
  ['line ends of Windows', 'app.yaml', (text: string) => text.replaceAll('\n', '\r\n')],
  ['a byte-order mark', 'app.yaml', (text: string) => `\uFEFF${text}`],
  [
    'no final line break',
    'app.yaml',
    (text: string) =>
      text.slice(0, text.indexOf('---')).replace('  replicas: 1\n', '').replace('  replicas: 2\n', '') +
      /  replicas: \d/.exec(text)![0],
  ],
  ['a space in the name', 'my app/a b.yaml', String],
  ['quotes and accents in the name', 'caf\u00e9 "x".yaml', String],
  [
    'JSON',
    'app.json',
    (text: string) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: yaml.loadAll(text) }, undefined, '\t'),
  ],
  [
    'JSON on one line',
    'app.json',
    (text: string) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: yaml.loadAll(text) }),
  ],
  [
    'one JSON value after another',
    'app.json',
    (text: string) =>
      yaml
        .loadAll(text)
        .map((each) => `${JSON.stringify(each)}\n`)
        .join(''),
  ],
  ['a List', 'app.yaml', (text: string) => yaml.dump({ apiVersion: 'v1', kind: 'List', items: yaml.loadAll(text) })],
])('the diff and --write agree on a file with %s', (_, name, dress) => {
  const files = { [name]: dress(BLOCKED), 'budget.yaml': manifest(pdb('web', { minAvailable: 1 })) };
  const [written, patched] = [folder(files), folder(files)];
  apply(patched, stowage(['fix', '.'], { cwd: patched }).stdout);
  expect(stowage(['fix', '.', '--write'], { cwd: written }).status).toBe(0);
  expect([read(written, name), read(patched, name)]).toEqual([dress(FIXED), dress(FIXED)]);
});

test('--write keeps UTF-16, modes and links, and leaves nothing behind', () => {
  const wide = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const cwd = folder({ 'real.yaml': wide(BLOCKED) });
  chmodSync(join(cwd, 'real.yaml'), 0o640);
  symlinkSync('real.yaml', join(cwd, 'link.yaml'));
  expect(stowage(['fix', 'link.yaml', '--write'], { cwd }).stdout).toContain('Wrote real.yaml');
  expect(readFileSync(join(cwd, 'real.yaml'))).toEqual(wide(FIXED));
  expect([statSync(join(cwd, 'real.yaml')).mode & 0o777, lstatSync(join(cwd, 'link.yaml')).isSymbolicLink()]).toEqual([
    0o640,
    true,
  ]);
  expect(readdirSync(cwd).sort()).toEqual(['link.yaml', 'real.yaml']);
});

test('a diff of files outside the working directory applies in their own folder', () => {
  const root = folder({ 'sub/app.yaml': BLOCKED });
  const { stdout, stderr } = stowage(['fix', root], { cwd: folder() });
  expect(stderr).toContain('the diff applies in');
  apply(root, stdout);
  expect(read(root, 'sub/app.yaml')).toBe(FIXED);
});

test('standard input gets a diff, and cannot be written', () => {
  expect(stowage(['fix', '-'], { input: BLOCKED }).stdout).toContain('+  replicas: 2');
  expect(stowage(['fix', '-', '--write'], { input: BLOCKED })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('standard input'),
  });
});

test('a dump gets commands, and is never written', () => {
  const dump = structuredClone(DUMP);
  dump[2].metadata.labels = { 'app.kubernetes.io/managed-by': 'Helm' };
  dump[2].metadata.annotations = { 'meta.helm.sh/release-name': 'shop' };
  const cwd = folder({ 'dump.yaml': manifest(dump) });
  const { stdout, stderr } = stowage(['fix', 'dump.yaml', '--write'], { cwd });
  expect(stdout).toContain(`\nkubectl patch deployment web -n default --type=merge -p '{"spec":{"replicas":2}}'\n`);
  expect(stdout).toMatch(/is managed by .*Helm.*, which would revert/);
  expect(stderr).toContain('leaves dumps and clusters alone');
  expect(read(cwd, 'dump.yaml')).toBe(manifest(dump));
});

test('once an overlap is ended, the PodDisruptionBudget that the pods keep is synced again', () => {
  const objects = yaml.loadAll(read('examples/incidents', '02-two-budgets.yaml'));
  const cwd = folder({ 'app.yaml': manifest(objects), 'dump.yaml': manifest(exported(objects)) });
  const commands = stowage(['fix', 'dump.yaml'], { cwd }).stdout.match(/^kubectl .*/gm);
  expect(commands).toEqual([
    expect.stringMatching(/^kubectl patch poddisruptionbudget records .*"selector"/),
    expect.stringMatching(/^kubectl patch poddisruptionbudget resolver .*"stowage.dev\/resync":"true"/),
    expect.stringMatching(/^kubectl patch poddisruptionbudget resolver .*"stowage.dev\/resync":null/),
  ]);
  expect(stowage(['fix', 'app.yaml', '-o', 'json'], { cwd }).json().fixes[0].followUp).toEqual({
    message: expect.stringContaining('a stale status on PodDisruptionBudget default/resolver'),
    commands: [],
  });
});

test('a workload of a dump that a controller owns gets advice, and no command', () => {
  const owned = structuredClone(DUMP);
  owned[2].metadata.ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Shop', name: 'main', controller: true }];
  const { stdout } = stowage(['fix', 'dump.yaml'], { cwd: folder({ 'dump.yaml': manifest(owned) }) });
  expect(stdout).toContain('Make this change through Shop main');
  expect(stdout).not.toContain('kubectl patch');
});

test('over a dump, the later manifest is the one to edit', () => {
  const cwd = folder({ 'dump.yaml': manifest(DUMP), 'app.yaml': BLOCKED });
  expect(stowage(['fix', 'dump.yaml', 'app.yaml', '--write'], { cwd }).stdout).not.toContain('kubectl');
  expect([read(cwd, 'dump.yaml'), read(cwd, 'app.yaml')]).toEqual([manifest(DUMP), FIXED]);
  expect(stowage(['fix', 'dump.yaml', 'app.yaml'], { cwd }).stdout).toContain('Nothing to fix');
});

test('an edit that would reach other objects through an anchor is refused, and the error stays', () => {
  const tolerations = [{ operator: 'Exists' }];
  const agent = { ...deployment('agent', 1, { tolerations }), kind: 'DaemonSet' };
  const text = yaml.dump(
    { apiVersion: 'v1', kind: 'List', items: [deployment('web', 1, { tolerations }), agent] },
    { skipInvalid: true },
  );
  const cwd = folder({ 'all.yaml': text });
  expect(stowage(['fix', 'all.yaml', '--write'], { cwd })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('YAML anchor'),
  });
  expect(read(cwd, 'all.yaml')).toBe(text);
});

test('a secret near an edit stays out of the diff', () => {
  const web = deployment('web', 1, { tolerations: [{ operator: 'Exists' }] });
  web.spec.template.spec.containers = [{ env: [{ name: 'KEY', value: 'hunter2' }], name: 'main' }];
  const cwd = folder({ 'app.yaml': manifest(web) });
  const { stdout } = stowage(['fix', 'app.yaml'], { cwd });
  expect(stdout).not.toContain('hunter2');
  apply(cwd, stdout);
  expect(read(cwd, 'app.yaml')).not.toContain('tolerations');
});

describe.skipIf(!SHARED)('real inputs', () => {
  test('the version operator gets the fix that its authors made', () => {
    const [before, after] = ['before', 'after'].map((when) => {
      const root = join(SHARED!, `samples/manifests/cluster-version-operator/${when}-pr-526`);
      const name = readdirSync(root, { recursive: true, encoding: 'utf8' }).find((each) => each.endsWith('.yaml'))!;
      return read(root, name);
    });
    const waivers = JSON.stringify(
      ['tolerates-condition', 'never-evicted'].map((rule) => ({ rule, object: {}, reason: 'it brings a cluster up' })),
    );
    const cwd = folder({ 'operator.yaml': before!, 'waivers.json': waivers });
    stowage(['fix', 'operator.yaml', '--write', '--waivers', 'waivers.json'], { cwd });
    expect(read(cwd, 'operator.yaml')).toBe(after);
  });
});

test('a file too long to edit is a dump, even where an object has no uid', () => {
  const ballast = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'big' }, data: { a: 'x'.repeat(9e6) } };
  const items = [ballast, deployment('web', 1), pdb('web', { minAvailable: 1 })];
  const cwd = folder({ 'dump.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const { fixes, files } = stowage(['fix', 'dump.json', '-o', 'json'], { cwd }).json();
  expect([fixes[0].changes[0].command, files]).toEqual([expect.stringMatching(/^kubectl patch deployment web /), []]);
});
