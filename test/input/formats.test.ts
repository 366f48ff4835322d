import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import * as yamlLibrary from 'yaml';
import { load } from '../../src/input/load.ts';
import { locatorFor } from '../../src/input/parse/locate.ts';
import { parse } from '../../src/input/parse/parse.ts';
import { parseYaml } from '../../src/input/parse/yaml.ts';
import { folder, stowage } from '../support/cli.ts';
import { pdb, deployment, node, pod, running } from '../support/objects.ts';
import { exported, kindless, linesOf, list, names, objectsOf, tarOf, toYaml } from './support.ts';

const locate = locatorFor(() => yamlLibrary);

const objects = [node('w1'), deployment('web', 2), pdb('web', { minAvailable: 1 })];
const stream = toYaml(...objects);
const pretty = (value: unknown) => JSON.stringify(value, null, 4);
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const value = (text: string) => parseYaml({ file: 'f', line: 1, text }) as any;

describe('every way of saving the same objects gives the same result', async () => {
  test.each(
    Object.entries({
      'a YAML List': toYaml(list(objects)),
      'a JSON List': pretty(list(objects)),
      'a JSON List on one line': JSON.stringify(list(objects)),
      'a JSON List with tabs': JSON.stringify(list(objects), null, '\t'),
      'a JSON array': pretty(objects),
      'a YAML array': toYaml(objects),
      'nested Lists in JSON': pretty(list([list(objects.slice(0, 2)), objects[2]])),
      'nested Lists in YAML': toYaml(list([list(objects.slice(0, 2)), objects[2]])),
      'concatenated JSON': objects.map((each) => JSON.stringify(each)).join(''),
      'JSON between separators': objects.map(pretty).join('\n---\n'),
      'flow style': JSON.stringify(list(objects)).replace('"apiVersion":', 'apiVersion: '),
      'a byte-order mark': `\uFEFF${stream}`,
      'a byte-order mark on JSON': `\uFEFF${pretty(list(objects))}`,
      'files with byte-order marks, joined': objects.map((each) => `\uFEFF---\n${toYaml(each)}`).join(''),
      CRLF: toYaml(list(objects)).replaceAll('\n', '\r\n'),
      'UTF-16LE': utf16(stream.replaceAll('\n', '\r\n')),
      'UTF-16BE': utf16(pretty(list(objects))).swap16(),
      'empty documents': `%YAML 1.1\n---\n# Source: a.yaml\n---\nnull\n--- # next\n${stream}...\n---`,
      'an empty List': `${stream}---\napiVersion: v1\nitems: null\nkind: PodList\n`,
      "Helm's pull notice": `Pulled: example.com/chart:1\nDigest: sha256:0\n---\n${stream}`,
      'no last newline': toYaml(list(objects)).trimEnd(),
      gzip: gzipSync(stream),
      tar: await tarOf({ 'a/all.yaml': stream, 'a/README': 'text', 'a/._all.yaml': '\0\u0005' }),
      'tar.gz': gzipSync(await tarOf({ './all.json': pretty(list(objects)) })),
    }),
  )('%s', async (_name, content) => {
    const input = await load([join(folder({ data: content }), 'data')]);
    expect(objectsOf(input)).toEqual(objectsOf(parse(stream)));
    expect([...input.gaps, ...input.notices]).toEqual([]);
  });
});

describe('sources', () => {
  const nodeText = (name: string) => `apiVersion: v1\nkind: Node\nmetadata: {name: ${name}}\n`;
  const flow = (name: string) => `{apiVersion: v1, kind: Node, metadata: {name: ${name}}}`;

  test('an object starts on its first field', () => {
    expect(linesOf(parse(`# one\n\n${nodeText('a')}---\n# two\n${nodeText('b')}`))).toEqual([3, 8]);
    expect(linesOf(parse(`kind: List\nitems:\n- ${flow('a')}\n# b\n-\n  ${flow('b')}\n`))).toEqual([3, 6]);
    expect(linesOf(parse(`kind: List\nitems: [\n  ${flow('a')},\n\n  ${flow('b')}]\n`))).toEqual([3, 5]);
  });

  test('standard input and archives are named', async () => {
    const bad = stream.replace('replicas: 2', 'replicas: two');
    expect(stowage(['check', '-'], { input: gzipSync(bad) }).stderr).toMatch(/<stdin>:\d+: spec\.replicas/);
    const archive = join(folder({ 'a.tgz': gzipSync(await tarOf({ 'in/all.yaml': stream })) }), 'a.tgz');
    expect((await load([archive])).documents[0].source).toEqual({ file: `${archive}/in/all.yaml`, line: 1 });
  });

  test.each([
    ['YAML', (items: unknown[]) => toYaml(list(items))],
    ['JSON', (items: unknown[]) => pretty(list(items))],
    ['a stream', (items: unknown[]) => toYaml(...items)],
    ['concatenated JSON', (items: unknown[]) => items.map(pretty).join('\n')],
  ])('a field is located in %s, short or long', (_name, print) => {
    for (const count of [1, 600]) {
      const others = Array.from({ length: count }, (_, at) => deployment(`d${at}`, 1));
      const text = print([...others, deployment('web', 77), node('w1')]);
      const { source } = parse(text).documents[count];
      const found = locate(text, source.line, ['spec', 'replicas'])!;
      expect(text.slice(...found.range)).toBe('77');
      expect(text.split('\n')[found.line - 1]).toContain('77');
      expect(locate(text, source.line, ['spec', 'paused'])!.depth).toBe(1);
    }
  });

  test('originals keep every kind and field', () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { a: 'b' } };
    const text = toYaml(list([secret, objects[0]]));
    const { originals, texts, documents } = parse(text, { keepOriginals: true });
    expect(originals!.map((each) => [each.value, each.document])).toEqual([
      [secret, undefined],
      [objects[0], documents[0]],
    ]);
    expect(texts!.get('<text>')).toBe(text);
  });
});

describe('YAML as kubectl reads it', () => {
  test('scalars', () => {
    const written = 'y On NO ~ 010 0o10 0x10 0b10 1_000 08 1e3 1.10 .5 -010 1:30 2024-01-01 yEs 100m'.split(' ');
    const read = [
      true,
      true,
      false,
      null,
      8,
      8,
      16,
      2,
      1000,
      8,
      1000,
      1.1,
      0.5,
      -8,
      '1:30',
      '2024-01-01',
      'yEs',
      '100m',
    ];
    expect(value(`[${written.join(', ')}]`)).toEqual(read);
    expect(value(written.map((each) => `- ${each}\n`).join(''))).toEqual(read);
  });

  test('keys are resolved too, and the last of two wins', () => {
    expect(value('on: 1\n010: 2\na: {b: 1}\na: {c: 2}\n')).toEqual({ true: 1, 8: 2, a: { c: 2 } });
  });

  test('a merge overwrites the keys above it, and of several maps the first wins', () => {
    const { c } = value('a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc:\n  p: 0\n  <<: [*a, *b]\n  q: 3\n');
    expect(c).toEqual({ p: 1, q: 3, r: 2 });
  });

  test('an unknown tag leaves its value as it stands', () => {
    expect(value('a: !vault text\nb: !reference [c]\n')).toEqual({ a: 'text', b: ['c'] });
  });

  test("an anchor reaches a List's later items", () => {
    const item = (name: string, labels: string) => `- metadata:\n    name: ${name}\n    labels: ${labels}\n`;
    const input = parse(
      `apiVersion: v1\nitems:\n${item('a', '{}')}${item('b', '&l {k: v}')}${item('c', '*l')}kind: NodeList\n`,
    );
    expect(objectsOf(input).map(({ metadata }) => metadata.labels)).toEqual([{}, { k: 'v' }, { k: 'v' }]);
    expect(linesOf(input)).toEqual([3, 6, 9]);
  });
});

describe('objects', () => {
  test("items take a typed list's kind, wherever it stands", () => {
    const typed = list([kindless(node('a')), kindless(node('b'))], 'NodeList');
    for (const text of [toYaml(typed), pretty(typed), JSON.stringify({ kind: 'NodeList', ...(typed as object) })]) {
      expect(names(parse(text))).toEqual(['Node a', 'Node b']);
    }
  });

  test('an old workload moves to apps/v1 and gets its selector; an old budget keeps its version', () => {
    const old = { ...deployment('web', 1, {}, { selector: null }), apiVersion: 'extensions/v1beta1' };
    const [web, budget] = objectsOf(parse(toYaml(old, { ...pdb('web', {}), apiVersion: 'policy/v1beta1' })));
    expect(web).toMatchObject({ apiVersion: 'apps/v1', spec: { selector: { matchLabels: { app: 'web' } } } });
    expect(budget.apiVersion).toBe('policy/v1beta1');
  });

  test('objects with one generateName stay apart', () => {
    const job = { ...pod('x'), metadata: { generateName: 'job-' } };
    expect(names(parse(toYaml(job, job)))).toEqual(['Pod job-00001', 'Pod job-00002']);
  });

  test('an install-config is known without a kind', () => {
    const text = 'apiVersion: v1\nbaseDomain: example.com\ncontrolPlane: {name: master, replicas: 3}\n';
    expect(objectsOf(parse(text))).toMatchObject([{ apiVersion: 'install.openshift.io/v1', kind: 'InstallConfig' }]);
  });

  test('a placeholder is accepted where placement does not look, and kept as written', () => {
    const text = toYaml(deployment('web', 1)).replace(/image: .*/, 'image: {{ .Image }}');
    const { originals } = parse(text, { keepOriginals: true }) as any;
    expect(originals[0].value.spec.template.spec.containers[0].image).toBe('{{ .Image }}');
  });

  test('two manifests of one object count once, with a notice', () => {
    const input = parse(toYaml(deployment('web', 1), deployment('web', 1), deployment('web', 3)));
    expect(objectsOf(input)).toMatchObject([{ spec: { replicas: 3 } }]);
    expect(input.notices).toEqual([expect.stringContaining('Deployment default/web is also at')]);
  });

  test("a workload's pods share what is equal, and keep what is not", () => {
    const pods = running(deployment('web', 2), ['w1', 'w2']).slice(1).map(exported);
    const [a, b] = objectsOf(parse(pretty(list(pods)))) as any[];
    expect(a.spec.containers).toBe(b.spec.containers);
    expect([a.spec.nodeName, b.spec.nodeName]).toEqual(['w1', 'w2']);
  });

  test('a second dump replaces the pods of the first, and is no change to roll out', () => {
    const [web, before, after] = running(deployment('web', 1), ['w1', 'w1']).map(exported);
    const dump = (each: unknown) => ({ file: 'dump', text: toYaml(exported(node('w1')), web, each) });
    const input = parse([dump(before), dump(after)]);
    expect(names(input)).toEqual(['Node w1', 'Deployment web', 'Pod web-h1-1']);
    expect(input.documents.filter(({ previous }) => previous)).toEqual([]);
  });
});
