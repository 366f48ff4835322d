import { describe, expect, test } from 'vitest';
import { fix } from '../../src/fix/fix.ts';
import { check } from '../../src/index.ts';
import { applyPatches } from '../../src/model/patch.ts';
import { size } from '../../src/size/index.ts';
import { folder, stowage } from '../support/cli.ts';
import { apart, deployment, inputOf, node, pdb, pod, running, workers, workload } from '../support/objects.ts';

const MASTER = 'node-role.kubernetes.io/master';
const CNPG = { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster', name: 'pg' };
const DATABASE = { apiVersion: 'example.com/v1', kind: 'Database', name: 'main' };

const owned = (object: any, owner: object, controller = true) => ({
  ...object,
  metadata: { ...object.metadata, ownerReferences: [{ ...owner, uid: 'o', controller }] },
});
const podOn = (name: string, nodeName: string, labels: object) => ({
  ...pod(name, { nodeName }, labels),
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
});
const budget = (name: string, matchLabels: object, spec: object) =>
  pdb('', { selector: { matchLabels }, ...spec }, name);

function run(objects: any[], options = {}) {
  const input = inputOf(objects);
  const result = fix(input, options);
  const changes = result.fixes.flatMap((each) => each.changes);
  const edited = changes.map(({ document: { object } }) => `${object.kind} ${object.metadata.name}`);
  return { ...result, edited, input: { ...input, documents: applyPatches(input.documents, changes) } };
}

function printed(objects: any[], ...flags: string[]) {
  const cwd = folder({
    'app.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat() }, null, 2),
  });
  return stowage(['fix', 'app.json', ...flags], { cwd }).stdout;
}

describe('what an operator owns', () => {
  test("a database's budgets are left alone, and the advice is about its resource", () => {
    const roles = ['primary', 'replica', 'replica'];
    const { edited, unfixed } = run([
      workers(3),
      roles.map((role, at) => owned(podOn(`pg-${at}`, `w${at + 1}`, { cluster: 'pg', role }), CNPG)),
      ['primary', 'replica'].map((role) => owned(budget(role, { cluster: 'pg', role }, { minAvailable: 1 }), CNPG)),
    ]);
    expect(edited).toEqual([]);
    expect(unfixed.map(({ remedy }) => remedy)).toEqual([expect.stringContaining('spec.instances of Cluster pg')]);
  });

  test("a budget with no owner is not loosened over an operator's pods", () => {
    const manager = DATABASE;
    const objects = [workers(2), owned(podOn('im', 'w1', { app: 'im' }), manager), pdb('im', { minAvailable: 1 })];
    const { edited, unfixed } = run(objects);
    expect([edited, unfixed.map(({ remedy }) => remedy)]).toEqual([[], [expect.stringContaining('Database main')]]);
  });

  test("nor over an operator's StatefulSet", () => {
    const db = owned(workload('StatefulSet', 'db', 3), DATABASE);
    const { edited, unfixed } = run([workers(3), db, pdb('db', { maxUnavailable: 0 })]);
    expect([edited, unfixed[0]!.remedy]).toEqual([[], expect.stringContaining('settings in Database main')]);
  });

  test.each([true, false])('a workload is changed through its owner (controller: %s)', (controller) => {
    const web = owned(deployment('web', 2, { tolerations: [{ operator: 'Exists' }] }), DATABASE, controller);
    const { edited, unfixed } = run([workers(2), web]);
    expect([edited, unfixed[0]!.remedy]).toEqual([[], expect.stringMatching(/through Database main.*toleration/)]);
  });
});

describe('budgets that share a workload', () => {
  test('are not narrowed if they select different pods of it', () => {
    const [db, ...pods] = running(workload('StatefulSet', 'db', 3), ['w1', 'w2', 'w3']);
    pods.forEach(({ metadata }, at) => (metadata.labels = { app: 'db', role: at ? 'replica' : 'primary' }));
    const budgets = ['primary', 'replica'].map((role) => budget(role, { role }, { minAvailable: 1 }));
    const { fixes } = run([workers(3), db, pods, budgets]);
    expect(fixes.flatMap(({ steps }) => steps).join()).not.toContain('Narrow');
  });

  test('name the one that the pods keep', () => {
    const apps = ['web', 'api'].map((name) => deployment(name, 2));
    const { fixes } = run([
      workers(3),
      apps,
      pdb('web', { maxUnavailable: 1 }),
      budget('all', {}, { maxUnavailable: 1 }),
    ]);
    expect(fixes[0]!.tradeOffs).toEqual(['The PDB all no longer covers these pods. They keep the PDB web.']);
  });
});

describe('shapes', () => {
  const operator = deployment('op', 1, { nodeSelector: { [MASTER]: '' }, tolerations: [{ operator: 'Exists' }] });

  test.each(['arbiter', 'single'])('a toleration narrowed on %s still reaches the masters of ha', (topology) => {
    const { edited, input } = run([operator], { topology });
    expect(edited).toEqual(['Deployment op']);
    expect(check(input, { topology: 'ha' }).summary.errors).toBe(0);
  });

  test.each([[['single']], [['ha', 'single']]])('on %j, replicas are advised and anti-affinity stays', (topologies) => {
    const { fixes, unfixed } = run([deployment('web', 2, apart('web'))], { topologies });
    expect(JSON.stringify(fixes.flatMap(({ steps }) => steps))).not.toContain('preferred');
    expect(unfixed.find(({ rule }) => rule === 'unschedulable')!.remedy).toMatch(/^Set its replicas by topology: 1 /);
  });

  test('the command fixes what only the second shape shows', () => {
    const web = [deployment('web', 2, apart('web'))];
    expect(printed(web, '--topology', 'ha')).toContain('Nothing to fix');
    expect(printed(web, '--topology', 'ha', '--topology', 'arbiter')).toContain('default/web: rollout-stalls');
  });
});

test('an edited object is named beside the finding, when that is about another', () => {
  expect(printed([workers(3), deployment('web', 3), pdb('web', { maxUnavailable: 0 }, 'strict')])).toMatch(
    /Deployment default\/web: drain-blocked\n.*\n# +Edits: PodDisruptionBudget default\/strict\./,
  );
});

test('a fix that rests on an assumption is not called proved', () => {
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods/eviction'] }];
  const webhook = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'guard' },
    webhooks: [{ name: 'evictions.example.com', rules, clientConfig: { url: 'https://example.com' } }],
  };
  const objects = [workers(3), deployment('web', 3), pdb('web', { maxUnavailable: 0 })];
  expect(run(objects).fixes).toMatchObject([{ proved: true }]);
  expect(run([objects, webhook]).fixes).toMatchObject([
    { proved: false, assumptions: [{ object: { name: 'guard' } }] },
  ]);
  expect(printed([...objects, webhook])).toMatch(/^# 1 fix that is not proved[^]*Not proved\. Assumed: /);
});

describe('hardware', () => {
  const zoned = ['a', 'b', 'c'].map((zone) => node(`w-${zone}`, { zone }));

  test.each([
    ['one large workload', [workers(2), deployment('big', 9, { cpu: '3' })]],
    ['two workloads in three zones', [zoned, deployment('a', 7, { cpu: '5' }), deployment('b', 9, { cpu: '3' })]],
    ['full nodes', [workers(2), running(deployment('big', 4, { cpu: '4' }), ['w1', 'w1', 'w2', 'w2'])]],
  ])('is what size says for %s', (_, objects) => {
    const { unfixed, input } = run(objects);
    const advice = unfixed.filter(({ rule }) => rule !== 'rollout-stalls').map(({ hardware }) => hardware!);
    expect(advice.length).toBeGreaterThan(0);
    for (const { nodes, sizing } of advice) {
      const { count, current } = size(input, { pool: sizing!.pool, survive: sizing!.survive });
      expect(nodes).toBe(count! - current!);
    }
  });
});

test('a fix is not proved where the cluster is too old for a field that it sets', () => {
  const input = inputOf([workers(3), running(deployment('web', 2), ['w1', 'w1'])]);
  const fixOn = (kubernetesVersion: string) => fix(input, { kubernetesVersion }).fixes[0]!;
  expect(fixOn('1.31').proved).toBe(true);
  expect(fixOn('1.23')).toMatchObject({
    proved: false,
    assumptions: [{ reason: expect.stringContaining('1.23 ignores') }],
  });
});
