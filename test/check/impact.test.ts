import { expect, test } from 'vitest';
import { check, simulate, simulateUpgrade } from '../../src/index.ts';
import { simulationText } from '../../src/report/text/simulation.ts';
import { webhookServedBy } from '../support/endings.ts';
import { fixture } from '../support/fixtures.ts';
import { deployment, inputOf, pdb, pod, running, withSpec, workers, workload } from '../support/objects.ts';

const impactOf = (scenario: object, ...objects: any[]) =>
  simulate(inputOf([workers(3), objects]), scenario).impact.map(({ object, replicas, lowest, after, downSeconds }) => [
    object.name,
    replicas,
    lowest,
    after,
    downSeconds,
  ]);
const [DRAIN, LOSE] = [{ disruptions: [{ drain: 'w1' }] }, { disruptions: [{ lose: 'w1' }] }];
const ROLL = { rollout: 'default/web' };
const statefulSet = (replicas: number, spec = {}) => workload('StatefulSet', 'db', replicas, spec);

test('a loss: detection, the toleration and a start, worst first', () => {
  const objects = [
    running(deployment('web', 2), ['w1', 'w2']),
    running(deployment('lone', 1), ['w1']),
    running(statefulSet(1), ['w1']),
    running(deployment('elsewhere', 1), ['w2']),
  ];
  expect(impactOf(LOSE, ...objects)).toEqual([
    ['db', 1, 0, 0, null],
    ['lone', 1, 0, 1, 50 + 300 + 10],
    ['web', 2, 1, 2, 0],
  ]);
});

test('a deleted node frees a StatefulSet pod once its pods are collected', () => {
  expect(impactOf({ ...LOSE, lostNodes: 'deleted' }, running(statefulSet(1), ['w1']))).toEqual([['db', 1, 0, 1, 130]]);
});

test('a drain takes all unguarded pods at once, and guarded ones in turn', () => {
  const web = running(deployment('web', 2), ['w1', 'w1']);
  expect(impactOf(DRAIN, web)).toEqual([['web', 2, 0, 2, 10]]);
  expect(impactOf(DRAIN, web, pdb('web', { maxUnavailable: 1 }))).toEqual([['web', 2, 1, 2, 0]]);
});

test('a StatefulSet pod waits out its grace period and its readiness probe', () => {
  const db = statefulSet(1, { terminationGracePeriodSeconds: 200 });
  db.spec.template.spec.containers[0].readinessProbe = { initialDelaySeconds: 45, tcpSocket: { port: 1 } };
  expect(impactOf(DRAIN, running(db, ['w1']))).toEqual([['db', 1, 0, 1, 200 + 10 + 45]]);
});

test('a pod that needs a new node waits for it', () => {
  const group = {
    apiVersion: 'stowage.dev/v1',
    kind: 'NodeGroup',
    metadata: { name: 'all' },
    spec: { nodes: {}, maxCount: 9 },
  };
  const full = running(deployment('big', 2, { cpu: '7' }), ['w2', 'w3']);
  expect(impactOf(DRAIN, group, full, running(deployment('web', 1, { cpu: '7' }), ['w1']))).toEqual([
    ['web', 1, 0, 1, 190],
  ]);
});

test('a rollout goes as low as its strategy allows', () => {
  const web = (strategy: object) => running(deployment('web', 4, {}, { strategy }), ['w1', 'w2', 'w3', 'w3']);
  expect(impactOf(ROLL, web({}))).toEqual([['web', 4, 3, 4, 0]]);
  expect(impactOf(ROLL, web({ type: 'Recreate' }))).toEqual([['web', 4, 0, 4, 40]]);
});

test('a quorum is down while it has too few members, for which minReadySeconds counts', () => {
  const db = (minReadySeconds: number) => {
    const set = withSpec(statefulSet(2), { minReadySeconds });
    set.metadata.annotations = { 'stowage.dev/quorum': 'true' };
    return running(set, ['w1', 'w2']);
  };
  expect(impactOf({ rollout: 'default/db' }, db(60))).toEqual([['db', 2, 1, 2, 80]]);
  expect(impactOf(LOSE, db(0))).toEqual([['db', 2, 1, 1, null]]);
});

test('the zone loss of 40 hosted control planes fits on one screen', () => {
  const files = ['hcs', 'pl', 'topo'].map((name) => `faults/requirements/hosted-40/${name}.yaml`);
  const text = simulationText(simulate(fixture(...files), { disruptions: [{ lose: 'zone=a' }] }));
  const impact = text.slice(0, text.indexOf('Times are estimates'));
  expect(impact).toContain('40 of 40 hosted control planes keep serving');
  expect(impact).toMatch(/these \d+ components are down for/);
  expect(impact.split('\n').length).toBeLessThan(24);
});

test('simulate takes waivers', () => {
  const input = inputOf([workers(3), running(deployment('web', 2), ['w1', 'w1'])]);
  const waivers = [{ rule: 'outage', object: { name: 'web' }, reason: 'Known.' }];
  expect(simulate(input, { ...LOSE, waivers })).toMatchObject({ findings: [], waived: [{ rule: 'outage' }] });
});

test('a single replica behind a fail-closed webhook, or as the only ingress, leads the notes', () => {
  const hook = webhookServedBy('policy').map((each: any) =>
    each.webhooks ? { ...each, webhooks: each.webhooks.map((one: any) => ({ ...one, rules: [] })) } : each,
  );
  const singles = ['app', 'policy', 'traefik'].map((name) => deployment(name, 1));
  const { findings } = check(inputOf([workers(3), singles, hook]));
  expect(findings.map(({ object, important }) => [object.name, important])).toEqual([
    ['policy', true],
    ['traefik', true],
    ['app', undefined],
  ]);
});

test("a preset's own findings appear only where the manifests cause them", () => {
  const onPreset = (...objects: any[]) => check(inputOf(objects), { topology: 'ha' }).findings;
  expect(onPreset().length).toBeGreaterThan(10);
  expect(onPreset(deployment('web', 1)).map(({ object }) => object.name)).toEqual(['web']);
});

test('a pod whose owner is not its controller is down only until that owner replaces it', () => {
  const catalog = pod('catalog', { nodeName: 'w1' });
  catalog.metadata.ownerReferences = [
    { apiVersion: 'operators.coreos.com/v1alpha1', kind: 'CatalogSource', name: 'a' },
  ];
  catalog.status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  const simulation = simulate(inputOf([workers(3), catalog]), DRAIN);
  expect(simulation.impact).toMatchObject([{ replacedByOwner: true }]);
  expect(simulationText(simulation)).toContain('Pod default/catalog: down until its owner replaces it');
});

test('pools that are upgraded side by side do not delay the pods of one another', () => {
  const { impact } = simulateUpgrade(fixture(), { topology: 'ha' });
  const ofDaemonSets = impact.filter(({ object }) => object.kind === 'DaemonSet');
  expect(new Set(ofDaemonSets.map(({ downSeconds }) => downSeconds))).toEqual(new Set([0]));
  expect(Math.max(...impact.map(({ downSeconds }) => downSeconds ?? 0))).toBeLessThan(120);
});
