import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { load } from '../../src/input/load.ts';
import { parse } from '../../src/input/parse/parse.ts';
import { folder, stowage } from '../support/cli.ts';
import { pdb, deployment, node } from '../support/objects.ts';
import { list, names, tarOf, toYaml } from './support.ts';

const WEB = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels:
        app: web
    spec:
      nodeSelector:
        disk: ssd
      containers:
      - name: main
        image: web:1
        resources:
          requests:
            cpu: 100m
`;

describe('a fault names its line, its field and its cause', () => {
  test.each([
    ['nodeSelector:', 'nodeselector:', /:13: spec\.template\.spec\.nodeselector: .*did you mean nodeSelector/],
    ['nodeSelector:', 'toleration:', /:13: .*did you mean tolerations/],
    ['nodeSelector:', 'taints:', /:13: .*did you mean tolerations/],
    ['requests:\n            cpu', 'cpu', /:19: .*belongs under requests/],
    ['kind: ', 'kind:\u00A0', /:2: .*no-break space/],
    [/^/, '```yaml\n', /:1: Markdown/],
    ['ssd', 'yes', /:14: .*nodeSelector\.disk: .*put it in quotes/],
    ['100m', '100mb', /:20: .*containers\[0\]\.resources\.requests\.cpu: .*not a quantity/],
    ['replicas: 2', 'replicas: -1', /:6: spec\.replicas: must be at least 0/],
    ['{app: web}', '{app: other}', /:7: spec\.selector: does not match/],
    ['name: web', 'labels: {}', /:3: metadata: name is required/],
    ['Deployment', 'Deploymnet', /:2: kind: .*did you mean Deployment/],
    ['apps/v1', 'app/v1', /:1: apiVersion: a Deployment has apiVersion apps\/v1/],
    ['kind: Deployment\n', '', /:1: .*it has no kind/],
    ['apps/v1', 'stowage.dev/v1', /:2: kind: unknown kind/],
    ['apps/v1\nkind: Deployment', 'stowage.dev/v9\nkind: Placement', /:1: apiVersion: .*only stowage\.dev\/v1/],
    ['        disk', '\tdisk', /:14: this is not valid YAML/],
    ['replicas: 2', 'replicas: {{ .Values.count }}', /:6: spec\.replicas: .*helm template/],
    ['disk: ssd', '{{ toYaml .Values.nodes }}', /:13: .*helm template/],
    ['name: web', 'name: "{{ .Release.Name }}"', /:4: metadata\.name: .*helm template/],
    ['  replicas: 2', '  {{- if .Values.on }}\n  replicas: 2\n  {{- end }}', /:6: .*helm template/],
    ['  replicas: 2', '{% if on %}\n  replicas: 2\n{% endif %}', /:6: .*Jinja/],
    ['ssd', '${DISK}', /:14: .*envsubst/],
    ['        image: web:1', '        ...', /:17: "\.\.\." stands for/],
    ['  template:', '...\n  template:', /:8: "\.\.\." stands for/],
    [/  selector[^]*/, '', /:1: .*Kustomize patch/],
    [/^[^]*$/, '- {op: add, path: /spec/replicas, value: 3}', /:1: .*JSON patch/],
    [/$/, WEB, /:22: .*put a line with ---/],
    [/^[^]*$/, 'apiVersion: v1\nkind: List\nitems: none', /:3: items: expected a list/],
    [/^[^]*$/, 'just some words', /:1: expected a Kubernetes object/],
  ])('%s as %j', (from, to, message) => {
    expect(() => parse(WEB.replace(from, () => to))).toThrow(message);
  });

  test.each([
    ['YAML', toYaml],
    ['JSON', (value: unknown) => JSON.stringify(value, null, 2)],
  ])('deep in a long List in %s', (_name, print) => {
    const others = Array.from({ length: 4000 }, (_, at) => deployment(`d${at}`, 1));
    const text = print(list([...others, deployment('web', 1, { cpu: 'lots' }), node('w1')]));
    const line = text.split('\n').findIndex((each) => each.includes('lots')) + 1;
    expect(() => parse(text)).toThrow(`<text>:${line}: spec.template`);
    expect(() => parse(text.replace(/"?lots"?/, '@'))).toThrow(`<text>:${line}: this is not valid`);
    expect(() => parse(text.slice(0, text.lastIndexOf('\n', text.indexOf('lots'))))).toThrow(/cut short/);
  });

  test.each([
    'a: *hunter2',
    'a: "hunter2',
    'a: hunter2: b',
    'a: !hunter2!b c',
    '{"a": @hunter2}',
    '{"a": "hunter2" 1}',
  ])('the text is not quoted: %s', (text) => {
    expect(() => parse(text)).toThrow(/not valid/);
    expect(() => parse(text)).not.toThrow(/hunter2/);
  });
});

describe('paths', () => {
  test.each([
    [{ 'web.yaml': WEB, 'broken.yaml': 'a: [' }, /broken\.yaml:\d+: this is not valid YAML/],
    [{ 'web.yaml.j2': '{% if a %}\na: 1' }, /Jinja/],
    [{ 'README.md': 'text', 'values.yaml': 'a: 1' }, /nothing to check/],
  ])('a folder is refused: %j', async (files, message) => {
    await expect(load([folder(files)])).rejects.toThrow(message);
  });

  test('unrelated files and a link that loops are passed over', async () => {
    const root = folder({
      'web.yaml': WEB,
      'kustomization.yaml': 'resources: [web.yaml]',
      'values.yaml': 'a: 1',
      '.github/ci.yaml': 'a: [',
    });
    symlinkSync(root, join(root, 'again'));
    expect(names(await load([root]))).toEqual(['Deployment web']);
  });

  test('a named file must be readable', async () => {
    const archive = gzipSync(await tarOf({ 'web.yaml': WEB, log: Array.from({ length: 9000 }, (_, at) => at).join() }));
    const root = folder({ binary: Buffer.alloc(99), zip: 'PK\u0003\u0004', cut: archive.subarray(0, 2000) });
    await expect(load([join(root, 'absent')])).rejects.toThrow(/absent: cannot be read: no such file/);
    await expect(load([join(root, 'binary')])).rejects.toThrow(/binary: this is not YAML or JSON/);
    await expect(load([join(root, 'zip')])).rejects.toThrow(/unpack/);
    await expect(load([join(root, 'cut')])).rejects.toThrow(/cut: the archive is damaged/);
  });

  test('nothing to check is never a pass', () => {
    expect(stowage(['check', '-'], { input: toYaml(pdb('web', {})) })).toMatchObject({ status: 2, stdout: '' });
    expect(stowage(['check', '-', '--topology', 'ha'], { input: '' })).toMatchObject({ status: 2, stdout: '' });
  });
});

describe('limits, under a memory cap', () => {
  const levels = Array.from({ length: 12 }, (_, at) => `l${at + 1}: &l${at + 1} [${`*l${at}, `.repeat(9)}]`);
  test.each([
    ['aliases', () => `l0: &l0 a\n${levels.join('\n')}`],
    ['aliases', () => 'a: &a [*a]'],
    ['nested deeper', () => '['.repeat(2e6)],
    ['nested deeper', () => `${'{"a":'.repeat(5e3)}1${'}'.repeat(5e3)}`],
    ['nested deeper', () => `a: ${'['.repeat(1e5)}`],
    ['nested deeper', () => `a: ${'{'.repeat(2e7)}`],
    ['larger than', () => `a: ${'x'.repeat(40e6)}`],
    ['larger than', () => `{"a": "${'x'.repeat(40e6)}"}`],
    ['expands past', async () => gzipSync(await tarOf({ zeros: Buffer.alloc(150e6) }))],
  ])('%s (%#)', async (message, make) => {
    const root = folder({ data: await make() });
    const { status, stderr } = stowage(['check', 'data'], {
      cwd: root,
      env: { NODE_OPTIONS: '--max-old-space-size=200' },
    });
    expect(stderr).toMatch(new RegExp(`^stowage: data.*${message}.*limit.*\n$`));
    expect(status).toBe(2);
  });
});
