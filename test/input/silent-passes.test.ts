// Input that is not what its user meant must never get a plain all-clear.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { check, load, parse } from '../../src/index.ts';
import { snapshotHeader } from '../../src/input/dumps/snapshot.ts';
import { CLI, folder, stowage } from '../support/cli.ts';
import { deployment, node, running } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';
import { exported, list, names, toYaml } from './support.ts';

const WEB = toYaml(deployment('web', 2));
const dump = (app: string, nodeName: string) =>
  [node(nodeName), ...running(deployment(app, 1), [nodeName])].map(exported);

describe('the dumps of two clusters', () => {
  const system = (uid: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system', uid } });
  const both = (a: unknown[], b: unknown[]) =>
    parse([a, b].map((objects, at) => ({ file: `${'ab'[at]}.yaml`, text: toYaml(...objects) })));
  const REFUSAL = /a\.yaml and .*b\.yaml come from different clusters/;

  test('are refused if they share nothing', () => {
    expect(() => both(dump('web', 'w1'), dump('db', 'x1'))).toThrow(REFUSAL);
  });

  test('are told apart by kube-system, though all names are equal, and in one folder too', async () => {
    const [a, b] = ['1', '2'].map((uid) => [...dump('web', 'w1'), system(uid)]);
    expect(() => both(a!, b!)).toThrow(REFUSAL);
    await expect(load([folder({ 'a.yaml': toYaml(...a!), 'b.yaml': toYaml(...b!) })])).rejects.toThrow(REFUSAL);
  });

  test.each([
    ['a later dump whose nodes were all replaced', dump('web', 'w2')],
    ['more nodes', [exported(node('w2'))]],
    ["another cluster's workloads", [exported(deployment('db', 1)), system('2')]],
  ])('%s is no second cluster', (_what, later) => {
    expect(names(both([...dump('web', 'w1'), system('1')], later))).toContain('Node w1');
  });

  test.skipIf(!SHARED)('two real dumps are refused', async () => {
    const paths = ['gke-kubectl-get', 'kurl-support-bundle'].map((name) => shared(`samples/clusters/${name}`));
    await expect(load(paths)).rejects.toThrow(/gke-kubectl-get and .*kurl-support-bundle come from different/);
  });
});

describe('an empty path beside others', () => {
  test.each(['', '\n', '---\n# Source: web/templates/web.yaml\n'])(
    'a file that holds %j is refused',
    async (content) => {
      const root = folder({ 'web.yaml': WEB, 'chart.yaml': content });
      await expect(load([join(root, 'web.yaml'), join(root, 'chart.yaml')])).rejects.toThrow(
        /chart.yaml holds no Kubernetes objects/,
      );
    },
  );

  test('a folder and a pipe are refused', async () => {
    const root = folder({ 'web.yaml': WEB });
    await expect(load([folder(), root])).rejects.toThrow(/holds no Kubernetes objects/);
    expect(stowage(['check', root, '-'])).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('standard input holds no'),
    });
  });

  test('the empty List that kubectl prints is accepted', async () => {
    const root = folder({ 'web.yaml': WEB, 'pdbs.json': JSON.stringify(list([])), 'hpas.yaml': toYaml(list([])) });
    const paths = ['web.yaml', 'pdbs.json', 'hpas.yaml'].map((name) => join(root, name));
    expect(names(await load(paths))).toEqual(['Deployment web']);
  });
});

describe('a pipe without -', () => {
  const ARGS = ['check', '--topology', 'ha', '--platform', 'kubernetes'];
  const NOTICE = /pipe on standard input was not read/;
  const shell = (script: string) =>
    spawnSync('sh', ['-c', script.replace('CHECK', `"$0" "$1" ${ARGS.join(' ')}`), process.execPath, CLI], {
      encoding: 'utf8',
    });

  test('gets a notice and a verdict about the preset, and is left for the next command', () => {
    const { status, stdout, stderr } = shell('echo left | { CHECK && cat; }');
    expect(status).toBe(0);
    expect(stderr).toMatch(NOTICE);
    expect(stdout).toMatch(/^No errors or warnings.* Only the preset was checked\.\n[^]*left\n$/);
  });

  test('from a program gets the notice, and leaves the coverage alone', () => {
    const { stderr, json } = stowage([...ARGS, '-o', 'json'], { input: WEB });
    expect(stderr).toMatch(NOTICE);
    expect(json()).toMatchObject({ presetOnly: true, coverage: { complete: true } });
  });

  test('/dev/null gets none, and nor does an idle input, which is not waited for', async () => {
    expect(shell('CHECK < /dev/null').stderr).toBe('');
    const child = spawn(process.execPath, [CLI, ...ARGS], { stdio: ['pipe', 'ignore', 'pipe'] });
    expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
  });
});

describe('a snapshot', () => {
  const objects = [
    ...dump('web', 'w1'),
    { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 1 },
  ];
  const old = (gaps: string[]) => ({
    apiVersion: 'stowage.dev/v1',
    kind: 'Snapshot',
    metadata: { name: 'cluster' },
    gaps,
  });
  const gapsOf = (header: unknown, kept: number) =>
    parse([
      { file: 'snapshot.yaml', text: toYaml(list([header, ...objects.slice(0, kept)])) },
      { file: 'change.yaml', text: WEB },
    ]).gaps;

  test('is partial if it has fewer objects than it records', () => {
    expect(gapsOf(snapshotHeader(4, []), 4)).toEqual([]);
    expect(gapsOf(snapshotHeader(3, []), 3)).toEqual([]);
    expect(gapsOf(snapshotHeader(4, []), 3)).toEqual([expect.stringContaining('cut short: it has 3 of its 4 objects')]);
  });

  test('that records no count is partial if it has no PriorityClass, and no gap says why', () => {
    const forbidden = 'This account may not list priorityclasses.scheduling.k8s.io, so none of them was read.';
    expect(gapsOf(old([]), 4)).toEqual([]);
    expect(gapsOf(old([forbidden]), 3)).toEqual([forbidden]);
    expect(gapsOf(old([]), 3)).toEqual([expect.stringContaining('seems to be cut short')]);
  });
});

describe('a folder with unfinished files', () => {
  const nameless = toYaml({ ...deployment('router', 1), metadata: {} });
  const FILES = { 'a.yaml': nameless, 'b.yaml': 'a: [', 'web.yaml': WEB };

  test('is refused, with the flag that checks the rest', () => {
    const root = folder(FILES);
    const refused = stowage(['check', root]);
    expect(refused.status).toBe(2);
    expect(refused.stderr).toMatch(/a\.yaml:\d+: metadata: name is required.*--skip-invalid/);
    const { summary, coverage } = stowage(['check', root, '--skip-invalid', '-o', 'json']).json();
    expect(summary.workloads).toBe(1);
    expect(coverage.gaps.slice(0, 2)).toEqual([
      expect.stringMatching(/a\.yaml is invalid.*name is required/),
      expect.stringMatching(/b\.yaml is invalid/),
    ]);
  });

  test('names no flag if there is no other file', async () => {
    await expect(load([folder({ 'a.yaml': nameless })])).rejects.toThrow(/write one in$/);
  });

  test.skipIf(!SHARED).each(['ingress', 'authentication'])('the %s operator has a gap for each', async (name) => {
    const root = shared(`samples/manifests/cluster-${name}-operator`);
    await expect(load([root])).rejects.toThrow('--skip-invalid');
    const { gaps } = check(await load([root], { skipInvalid: true }), { topology: 'ha' }).coverage;
    expect(gaps).toContainEqual(expect.stringContaining('.yaml is invalid'));
  });
});
