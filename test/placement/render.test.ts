import { diffLines } from 'diff';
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
  expect(widget.kind).toBe('Widget');
  expect(first.stdout).toContain(MANIFESTS.split('---')[0]);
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

const VALUES = `apiVersion: example.com/v1
kind: Alert # A comment.
metadata: {name: a}
spec:
  chatID: 1234567890123456789
  key: !!binary aGk=
  ports:
    <<: {"5432": old}
    "5432": new
`;
const DB = `# Source: db.yaml\n${MANIFESTS.split('---\n')[1]!.replace('      tolerations:\n', '')}`.replace(
  'kept}}\nspec:',
  'kept}}\nspec:\n  x: 1234567890123456789 # Long.',
);
const asItem = (text: string) => text.replace(/^(?=.)/gm, '  ').replace(' ', '-');
const rendered = (input: string, ...args: string[]) =>
  stowage(['render', '--using', 'placement.json', '--using', 'node.json', '-', ...args], { input, cwd: files() });

it.each(['\n', '\r\n'])('keeps every byte but the edit, with lines that end in %j', (eol) => {
  const input = `---\n# Licence\n---\n${VALUES}\n---\n${DB}`.replaceAll('\n', eol);
  const { stdout } = rendered(input);
  const changes = diffLines(input, stdout);
  expect(changes.filter(({ removed }) => removed)).toEqual([]);
  expect(changes.flatMap(({ added, value }) => (added ? value : [])).join('')).toContain('tolerations:');
  expect(rendered(stdout).stdout).toBe(stdout);
});

it('keeps the text of the items of a List', () => {
  const other = `${VALUES.replace('name: a', 'name: b')}  script: |+\n    a\n\n# The end.\n`;
  const input = `apiVersion: v1\nkind: List\nitems:\n${asItem(VALUES)}${asItem(other)}`;
  expect(rendered(input).stdout).toBe(`---\n${VALUES}---\n${other}`);
});

it('keeps exact values from YAML to JSON and back', () => {
  const { stdout } = rendered(VALUES, '-o', 'json');
  expect(stdout).toContain('"chatID": 1234567890123456789,');
  expect(JSON.parse(stdout).items[0].spec).toMatchObject({ key: 'hi', ports: { 5432: 'new' } });
  expect(rendered(stdout).stdout).toContain('chatID: 1234567890123456789\n');
});

it('does not edit what shares an anchor with the edited field', () => {
  const input = `${DB}      tolerations: &shared [{key: a, operator: Exists}]\nextra: *shared\n`;
  const { stdout, stderr } = rendered(input);
  const [{ extra, spec }] = objectsOf(stdout);
  expect([extra.length, spec.template.spec.tolerations.length]).toEqual([1, 2]);
  expect(stdout).toContain('x: 1234567890123456789\n');
  expect(stderr).toContain('without its comments');
});

it('warns when an operator would revert an edit, and not for the output of Helm', () => {
  const owner = 'ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: main, uid: u, controller: true}]';
  const helm = 'labels: {app.kubernetes.io/managed-by: Helm}';
  const warnings = (metadata: string) => rendered(DB.replace('annotations: {note: kept}', metadata)).stderr;
  expect(warnings(owner)).toContain(
    'Deployment default/db is managed by the operator of Database main, which would revert',
  );
  expect(warnings(`uid: u, ${helm}`)).toContain('managed by Helm');
  expect(warnings(helm)).not.toContain('revert');
});
