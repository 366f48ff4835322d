import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, stowage } from '../support/cli.ts';
import { apart, deployment, pdb, running, workers } from '../support/objects.ts';

const list = (...items: any[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.flat(3) });
const sites = () =>
  folder({
    'sites/large.json': list(workers(4)),
    'sites/small.json': list(workers(2)),
    'sites/tiny/nodes.json': list(workers(1)),
    'sites/torn.yaml': 'kind: [',
    'change.json': list(deployment('web', 3, apart('web'))),
  });
const errorsOf = ({ findings }: any) =>
  findings.filter(({ severity }: any) => severity === 'error').map(({ rule, clusters }: any) => [rule, clusters]);

test('it says which sites a change breaks, and a damaged one stops no other', () => {
  const run = stowage(['check', '--fleet', 'sites', 'change.json', '-o', 'json'], { cwd: sites() });
  const fleet = run.json();
  expect([run.status, fleet.kind, errorsOf(fleet)]).toEqual([1, 'FleetReport', [['unschedulable', ['small', 'tiny']]]]);
  expect(fleet.clusters.map(({ name, error }: any) => [name, Boolean(error)])).toEqual([
    ['large', false],
    ['small', false],
    ['tiny', false],
    ['torn', true],
  ]);
});

test('a site that cannot be read is never a pass', () => {
  const run = stowage(['check', '--fleet', 'sites'], { cwd: sites() });
  expect([run.status, run.stdout.split('\n')[0]]).toEqual([2, '0 of 4 clusters have errors. 1 could not be read.']);
});

test('a baseline excuses a finding only on the sites that had it', () => {
  const cwd = sites();
  const args = ['check', '--fleet', 'sites', 'change.json', '-o', 'json'];
  writeFileSync(join(cwd, 'known.json'), stowage(args, { cwd }).stdout);
  writeFileSync(join(cwd, 'sites/large.json'), list(workers(2)));
  expect(errorsOf(stowage([...args, '--baseline', 'known.json'], { cwd }).json())).toEqual([
    ['unschedulable', ['large']],
  ]);
});

test('saved reports of a fleet and of one site are merged', () => {
  const cwd = sites();
  const saved = folder({
    'shard.json': stowage(['check', '--fleet', 'sites', 'change.json', '-o', 'json'], { cwd }).stdout,
    'other.json': stowage(['check', 'sites/small.json', 'change.json', '-o', 'json'], { cwd }).stdout,
  });
  expect(errorsOf(stowage(['check', '--fleet', saved, '-o', 'json']).json())).toEqual([
    ['unschedulable', ['other', 'small', 'tiny']],
  ]);
  expect(stowage(['check', '--fleet', saved, '-o', 'sarif']).json().runs[0].results[0].message.text).toContain(
    'On other, small and tiny',
  );
});

test('an upgrade is go or no-go by site', () => {
  const db = running(deployment('db', 1), ['w1']);
  const fleet = folder({
    'a.json': list(workers(2), db),
    'b.json': list(workers(2), db, pdb('db', { minAvailable: 1 })),
  });
  const run = stowage(['simulate', '--upgrade', '--fleet', fleet, '-o', 'json']);
  expect([run.status, ...run.json().clusters.map(({ upgrade }: any) => upgrade.verdict)]).toEqual([1, 'go', 'no-go']);
});

test('each context of a kubeconfig is a cluster', () => {
  const contexts = ['east', 'west'].map((name) => ({ name, context: { cluster: name } }));
  const cwd = folder({ config: JSON.stringify({ apiVersion: 'v1', kind: 'Config', contexts }) });
  const { clusters } = stowage(['check', '--all-contexts', '--kubeconfig', 'config', '-o', 'json'], { cwd }).json();
  expect(clusters.map(({ error }: any) => error)).toEqual(
    contexts.map(({ name }) => expect.stringContaining(`the cluster ${name} has no server`)),
  );
});
