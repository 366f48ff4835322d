import yaml from 'js-yaml';
import { expect, it } from 'vitest';
import { plainScalar } from '../../src/input/parse/yaml-scalars.ts';
import { manifestsYaml } from '../../src/report/data/render-yaml.ts';
import { folder, stowage } from '../support/cli.ts';
import { deployment, node } from '../support/objects.ts';
import { placement } from './support.ts';

const MANIFESTS = `
apiVersion: example.com/v1
kind: Widget
metadata: {name: w}
spec: {answer: "yes", mode: "0644", day: 2026-01-01, real: yes, bits: 0644, script: "a\\n  b\\n"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, annotations: {note: kept}}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      tolerations:
      containers: [{name: db, env: [{name: A, value: "on"}]}]
`;
const wish = placement('db', { nodes: { pool: 'db' }, mode: 'Require', exclusive: true, replicas: 'PerNode' });
const files = () =>
  folder({
    'placement.json': JSON.stringify(wish),
    'node.json': JSON.stringify(node('p1', { labels: { pool: 'db' } })),
  });
const objectsOf = (text: string) => yaml.loadAll(text) as any[];

it('prints the whole input in order, and its own output unchanged', () => {
  const first = stowage(['render', 'placement.json', 'node.json', '-'], { input: MANIFESTS, cwd: files() });
  const [kept, pool, widget, db] = objectsOf(first.stdout);
  expect([first.status, first.stderr, kept.kind, pool.spec.taints.length]).toEqual([0, '', 'Placement', 1]);
  expect(widget.spec).toEqual({
    answer: 'yes',
    mode: '0644',
    day: '2026-01-01',
    real: true,
    bits: 420,
    script: 'a\n  b\n',
  });
  expect(db.metadata).toEqual({ name: 'db', annotations: { note: 'kept' } });
  expect(db.spec).toMatchObject({
    replicas: 1,
    template: { spec: { containers: [{ env: [{ value: 'on' }] }], tolerations: [{ value: 'db' }] } },
  });
  expect(stowage(['render', '-'], { input: first.stdout }).stdout).toBe(first.stdout);
});

it('does not print what --using reads, and says when that must change too', () => {
  const { stdout, stderr } = stowage(['render', '--using', '.', '-', '-o', 'json'], { input: MANIFESTS, cwd: files() });
  expect(JSON.parse(stdout).items.map(({ kind }: any) => kind)).toEqual(['Widget', 'Deployment']);
  expect(stderr).toContain('Node p1 must change too');
});

it("says when a described cluster's objects must change", () => {
  const { stdout, stderr } = stowage(['render', 'examples/placement/hosted']);
  expect(objectsOf(stdout).map(({ kind }) => kind)).not.toContain('Node');
  expect(stderr).toContain('Node bank-0, Node bank-1 and Node bank-2 must change too');
});

it('prints an object once when a later path replaces it', () => {
  const cwd = folder({ 'old.json': JSON.stringify(deployment('db', 5)) });
  const objects = objectsOf(stowage(['render', 'old.json', '-'], { input: MANIFESTS, cwd }).stdout);
  expect(objects.map(({ kind, spec }) => [kind, spec.replicas])).toEqual([
    ['Widget', undefined],
    ['Deployment', 5],
  ]);
});

it('prints nothing for Placements that contradict each other', () => {
  const input = `${MANIFESTS}---\n${JSON.stringify(placement('other', { replicas: 7 }))}`;
  expect(stowage(['render', 'placement.json', '-'], { input, cwd: files() })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('db and other'),
  });
});

it.each(['yes', 'N', 'off', '0644', '0X1F', '1_000', '1_0e3', '+.5', '1e3', '~', ''])(
  'quotes the string "%s"',
  (text) => {
    expect(plainScalar(text)).not.toBe(text);
    expect(manifestsYaml([{ [text]: text }])).toBe(`---\n'${text}': '${text}'\n`);
  },
);
