import { afterAll, beforeAll, expect, test } from 'vitest';
import { install, kubectl, label, placement, reaches, startOperator, SYSTEM } from '../operator/support.ts';
import type { Operator } from '../operator/support.ts';
import { deployment, pod, requirement, workload } from '../support/objects.ts';
import { readyNode, ref, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

let plane: ControlPlane;
let operator: Operator;
const NODES = ['n1', 'n2', 'n3', 'n4', 'n5'];
const OWN = { key: 'team', operator: 'Exists', effect: 'NoSchedule' };
const router = deployment('router', 1, { ports: [{ containerPort: 80, hostPort: 80 }], tolerations: [OWN] });
const agent = workload('DaemonSet', 'agent', undefined);
const routers = placement('router', {
  nodes: { matchLabels: { router: 'true' } },
  mode: 'Require',
  exclusive: true,
  replicas: 'PerNode',
});
let original: unknown;

async function nodesOf(app: string) {
  const pods = await plane.api.list('v1', 'Pod', { labelSelector: `app=${app}` });
  return pods
    .map(({ spec, status }): string => (status.phase === 'Running' ? spec.nodeName : 'waiting'))
    .sort()
    .join(' ');
}

const runsOn = (app: string, nodes: string) =>
  until(async () => (await nodesOf(app)) === nodes, { what: `${app} to run on ${nodes}`, timeoutMs: 120_000 });

async function state() {
  const objects = [router, agent, ...NODES.map((name) => ref('v1', 'Node', name))];
  return (await Promise.all(objects.map((object) => plane.api.get(object)))).map((object) => {
    const { labels, annotations = {} } = object!.metadata;
    return { labels, spec: object!.spec, ours: Object.keys(annotations).filter((key) => key.startsWith('stowage')) };
  });
}

/** Makes the operator pass over the cluster, and waits until it has. */
async function nudge() {
  const passes = await operator.metric('stowage_reconciles_total');
  await label(plane, 'n5', { nudge: 'yes' });
  await until(async () => (await operator.metric('stowage_reconciles_total')) > passes);
  await label(plane, 'n5', { nudge: null });
}

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
  await install(plane);
  for (const name of NODES) {
    const taints = name === 'n3' ? [{ key: 'team', value: 'a', effect: 'NoSchedule' }] : [];
    await plane.api.create(readyNode(name, { labels: name > 'n2' && name < 'n5' ? { router: 'true' } : {}, taints }));
  }
  router.spec.template.spec.containers[0].env = [{ name: 'KEPT', value: 'yes' }];
  for (const object of [router, agent]) await plane.api.create(object);
  await runsOn('agent', 'n1 n2 n4 n5');
  original = await state();
  await plane.api.create(routers);
});

afterAll(async () => {
  await operator?.stop('SIGKILL');
  await plane?.stop();
});

test('a dry run says what it would change, and writes nothing', async () => {
  const dry = await startOperator(plane, ['operator', '--dry-run']);
  await until(() => dry.logs('would change an object').length >= 4);
  expect(await dry.stop()).toBe(0);
  expect(dry.logs('would change an object').map(({ object }) => object)).toEqual(
    expect.arrayContaining(['Deployment default/router', 'DaemonSet default/agent', 'Node n3', 'Node n4']),
  );
  expect(await state()).toEqual(original);
  expect((await plane.api.get(routers))!.status).toBeUndefined();
  expect(await plane.api.list('coordination.k8s.io/v1', 'Lease', { namespace: SYSTEM })).toEqual([]);
});

test('routers follow from 2 labelled nodes to 4 and back', async () => {
  operator = await startOperator(plane);
  expect(await reaches(plane, 'router', 'Applied')).toMatchObject({ matchedNodes: 2, matchedWorkloads: 1 });
  await runsOn('router', 'n3 n4');
  const order = operator.logs('changed an object').map(({ object }) => object.startsWith('Node'));
  expect(order).toEqual([false, false, true, true]);
  expect(await kubectl(plane, 'get', 'placements')).toMatch(/router +Require +true +2 +1 +True +Applied/);
  await until(async () => (await kubectl(plane, 'describe', 'placement', 'router')).includes('Changed D'));

  await kubectl(plane, 'label', 'node', 'n1', 'n2', 'router=true');
  await runsOn('router', 'n1 n2 n3 n4');
  // The older pods must go, where a ReplicaSet would take the newer.
  await kubectl(plane, 'label', 'node', 'n3', 'n4', 'router-');
  await runsOn('router', 'n1 n2');
  await until(async () => (await plane.api.get(ref('v1', 'Node', 'n3')))!.spec.taints.length === 1);
});

test('an exclusive pool keeps a newcomer out', async () => {
  const newcomer = pod('newcomer', { nodeSelector: { router: 'true' } });
  await plane.api.create(newcomer);
  const message = await until(async () => (await plane.api.get(newcomer))!.status.conditions[0].message);
  expect(message).toContain('untolerated taint');
  await plane.api.delete(newcomer);
});

test('it writes nothing in a drain, or when nothing changed', async () => {
  await runsOn('agent', 'n1 n2 n4 n5');
  const [writes, { metadata }] = [await operator.metric('stowage_writes_total'), (await plane.api.get(routers))!];
  await kubectl(plane, 'drain', 'n1', '--ignore-daemonsets');
  await nudge();
  await kubectl(plane, 'uncordon', 'n1');
  await runsOn('router', 'n1 n2');
  await nudge();
  expect(await operator.metric('stowage_writes_total')).toBe(writes);
  expect((await plane.api.get(routers))!.metadata.resourceVersion).toBe(metadata.resourceVersion);
});

test('it holds back a change that would strand a running workload, until there is capacity', async () => {
  const web = await plane.api.create(deployment('web', 1));
  await until(async () => /^n\d$/.test(await nodesOf('web')));
  const policy = await plane.api.create(placement('web', { nodes: { matchLabels: { web: 'true' } }, mode: 'Require' }));
  const status = await reaches(plane, 'web', 'HeldBack');
  expect(status.conditions[0].message).toMatch(/^Deployment default\/web could not roll out/);
  expect((await plane.api.get(web))!.spec).toEqual(web.spec);
  await label(plane, 'n4', { web: 'true' });
  await reaches(plane, 'web', 'Applied');
  await runsOn('web', 'n4');
  await plane.api.delete(policy);
  await label(plane, 'n4', { web: null });
});

test('it gives way to a controller that keeps undoing its change', async () => {
  const fought = await plane.api.create(deployment('fought', 0));
  const policy = await plane.api.create(placement('fought', { replicas: 1 }));
  for (let round = 0; round < 3; round++) {
    await until(async () => (await plane.api.get(fought))!.spec.replicas === 1);
    await plane.api.patch(fought, { spec: { replicas: 0 } });
  }
  await reaches(plane, 'fought', 'Contested');
  expect((await plane.api.get(fought))!.spec.replicas).toBe(0);
  await plane.api.delete(policy);
});

test('a StatefulSet that made a pod while its toleration was reset recovers', async () => {
  const db = await plane.api.create(workload('StatefulSet', 'db', 1));
  await label(plane, 'n5', { db: 'true' });
  const policy = await plane.api.create(
    placement('db', { nodes: { matchLabels: { db: 'true' } }, mode: 'Require', exclusive: true }),
  );
  const isWhole = async () => {
    const [{ spec }, node] = [
      (await plane.api.get(ref('v1', 'Pod', 'db-0')))!,
      (await plane.api.get(ref('v1', 'Node', 'n5')))!,
    ];
    return spec.nodeName === 'n5' && spec.tolerations.some(({ value }: any) => value === 'db') && node.spec.taints;
  };
  await until(isWhole, { timeoutMs: 60_000 });
  operator.child.kill('SIGSTOP');
  await plane.api.patch(db, { spec: { template: { spec: { tolerations: null } } } });
  await runsOn('db', 'waiting');
  operator.child.kill('SIGCONT');
  await until(isWhole, { timeoutMs: 90_000 });
  expect(operator.logs('changed an object').filter(({ object }) => object === 'Node n5')).toHaveLength(3);
  for (const object of [policy, db]) await plane.api.delete(object);
  await label(plane, 'n5', { db: null });
  // The operator undoes its changes after the deletion, and later tests count its writes.
  await until(async () => {
    const [node, daemonSet] = [(await plane.api.get(ref('v1', 'Node', 'n5')))!, (await plane.api.get(agent))!];
    return !node.spec.taints && !daemonSet.spec.template.spec.tolerations?.some(({ value }: any) => value === 'db');
  });
  await nudge();
});

test('it serves health, and findings by rule', async () => {
  expect([(await operator.get('/healthz')).status, (await operator.get('/readyz')).status]).toEqual([200, 200]);
  await until(() => operator.metric('stowage_check_timestamp_seconds{coverage="complete"}'));
  expect(await (await operator.get('/metrics')).text()).toContain('stowage_findings{rule="drain-blocked"');
  expect(await operator.metric('stowage_leader')).toBe(1);
});

test('a Requirement gets a Holds condition and a metric, and changes nothing', async () => {
  const needs = requirement('router', { minReady: 1, through: ['NodeLoss'] });
  const holds = async () => (await plane.api.get(needs))!.status?.conditions?.[0];
  const otherWrites = async () =>
    (await (await operator.get('/metrics')).text()).match(/^stowage_writes_total(?!.*Requirement).*/gm);
  const writes = await otherWrites();
  await plane.api.create(needs);
  expect(await until(holds, { timeoutMs: 60_000 })).toMatchObject({ type: 'Holds', status: 'True' });
  await plane.api.patch(needs, { spec: { minReady: 9 } });
  await until(async () => (await holds()).status === 'False', { timeoutMs: 60_000 });
  expect(await holds()).toMatchObject({
    reason: 'Violated',
    observedGeneration: 2,
    message: expect.stringContaining('needs 9'),
  });
  expect(await (await operator.get('/metrics')).text()).toContain(
    'stowage_requirement_holds{requirement="router",verdict="violated"} 0',
  );
  expect(await otherWrites()).toEqual(writes);
  await plane.api.delete(needs);
});

test('deleting the Placement restores every object', async () => {
  await plane.api.delete(routers);
  await kubectl(plane, 'label', 'node', 'n1', 'n2', 'router-');
  await kubectl(plane, 'label', 'node', 'n3', 'n4', 'router=true');
  await until(async () => (await state()).every(({ ours }) => ours.length === 0));
  expect(await state()).toEqual(original);
});

test('it stops on SIGTERM and releases its Lease, with no error logged', async () => {
  expect(await operator.stop()).toBe(0);
  const lease = await plane.api.get(ref('coordination.k8s.io/v1', 'Lease', 'stowage-operator', SYSTEM));
  expect(lease!.spec.holderIdentity).toBe('');
  expect(operator.logs().filter(({ level }) => level === 'error')).toEqual([]);
});
