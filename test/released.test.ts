// The files of test/fixtures/released/ were written or accepted by the released commit. They never change.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { check, load, loadBaseline, loadWaivers, plan, sinceBaseline } from '../src/index.ts';
import { decide } from '../src/operator/decide/decide.ts';

const file = (name: string) => `test/fixtures/released/f799106/${name}`;
const stored = (name: string) => JSON.parse(readFileSync(file(name), 'utf8'));
const open = (...names: string[]) => load(names.map(file));
const brief = ({ rule, object }: any) => `${rule} ${object.name}`;
const specsByName = (objects: any[]) => Object.fromEntries(objects.map(({ metadata, spec }) => [metadata.name, spec]));

test('a Topology gives the same nodes', async () => {
  const input = await open('topology.yaml');
  expect(input.documents[0]!.object.spec).toMatchObject({
    provider: 'BareMetal',
    mastersSchedulable: true,
    fencing: false,
    etcdProfile: 'Slower',
    roleLabels: true,
  });
  // What the platform's own pods request is an estimate, which may be corrected.
  const nodes = stored('topology-nodes.json').map(({ requested: _requested, ...node }: any) => node);
  expect(plan(input).nodes).toMatchObject(nodes);
});

test('a snapshot opens whole, and gives the same findings', async () => {
  const input = await open('snapshot.json');
  const objects = stored('snapshot.json').items.filter(({ kind }: any) => kind !== 'Snapshot');
  expect(input.documents.map(({ object }) => object)).toMatchObject(objects);
  const { findings, waived, coverage } = check(input);
  expect(coverage).toEqual({ complete: true, gaps: [] });
  expect(findings.map(brief)).toEqual(expect.arrayContaining(stored('baseline.json').findings.map(brief)));
  expect(waived).toMatchObject([{ rule: 'outage', object: { name: 'cache' }, reason: 'It refills itself.' }]);
});

test('a baseline hides each finding that it holds', async () => {
  const report = check(await open('snapshot.json'));
  const { baselined, findings } = sinceBaseline(report, await loadBaseline(file('baseline.json')));
  expect(baselined).toBe(stored('baseline.json').findings.length);
  expect(findings.map(brief)).not.toContain('drain-blocked db');
});

test('a waivers file waives its finding', async () => {
  const { findings, waived } = check(await open('snapshot.json'), { waivers: await loadWaivers(file('waivers.yaml')) });
  expect(findings.map(brief)).not.toContain('drain-blocked db');
  expect(waived).toContainEqual(expect.objectContaining({ rule: 'drain-blocked', reason: 'It is moved by hand.' }));
});

/** The objects that one pass of the operator writes. A later file's object replaces an earlier one's. */
async function written(...names: string[]) {
  const inputs = await Promise.all(names.map((name) => open(name)));
  const all = inputs.flatMap(({ documents }) => documents);
  const latest = new Map(all.map((each) => [`${each.object.kind} ${each.object.metadata.name}`, each]));
  const { changes } = decide([...latest.values()], { established: new Set(), unreadable: new Set() });
  return JSON.parse(JSON.stringify(changes.map(({ after }) => after)));
}

test('a Placement makes the same changes', async () => {
  expect(specsByName(await written('snapshot.json', 'placement.yaml'))).toEqual(
    specsByName(stored('operator-applied.json').items),
  );
});

test('the operator leaves alone what the released one applied', async () => {
  expect(await written('snapshot.json', 'operator-applied.json', 'placement.yaml')).toEqual([]);
});

test("the operator undoes what the released one's annotations record, once the Placement is deleted", async () => {
  const restored = await written('snapshot.json', 'operator-applied.json');
  const original = stored('snapshot.json').items.filter(({ metadata }: any) =>
    ['e1', 'e2', 'web'].includes(metadata.name),
  );
  expect(specsByName(restored)).toEqual(specsByName(original));
  expect(JSON.stringify(restored)).not.toContain('stowage.dev/applied');
});
