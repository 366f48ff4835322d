// What Kubernetes leaves to chance is never decided by the order of the input.
import { expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { deployment, HOST, inputOf, node, running, withSpec, workers, workload, ZONE } from '../support/objects.ts';

const RECREATE = { strategy: { type: 'Recreate' } };

/** The certainty of one rule's findings by object, which must be the same with the documents reversed. */
function certainties(rule: string, ...paths: any[][]) {
  const [forward, backward] = [paths, paths.map((objects) => objects.flat(3).reverse())].map((each) =>
    Object.fromEntries(
      check(inputOf(...each))
        .findings.filter((finding) => finding.rule === rule)
        .map(({ object, certainty }) => [object.name, certainty]),
    ),
  );
  expect(backward).toEqual(forward);
  return forward;
}

function startedAt(second: (at: number) => number, [owner, ...pods]: any[]) {
  for (const [at, { status }] of pods.entries()) status.startTime = new Date(1.7e12 + second(at) * 1000).toISOString();
  return [owner, ...pods];
}

const single = (name: string, cpu: string, on: string, spec = {}) =>
  running(deployment(name, 1, { cpu, ...spec }, RECREATE), [on]);
const zones = ['a1', 'a2', 'a3', 'b1'].map((name) => node(name, { cpu: '2', zone: name[0] }));
const urgent = deployment('new', 1, { cpu: '1', priority: 100 }, RECREATE);

test('lost nodes are tainted in any order', () => {
  const objects = [zones, single('x', '1500m', 'a1'), single('y', '1500m', 'a2')];
  expect(certainties('no-failover-room', objects)).toEqual({ x: 'sometimes', y: 'sometimes' });
});

test('a pod that tolerates the loss for less time moves first, unless the turns of the nodes can make up for it', () => {
  const staying = (tolerationSeconds: number) => {
    const tolerations = [
      { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds },
    ];
    return certainties('no-failover-room', [
      zones,
      single('x', '1500m', 'a1', { tolerations }),
      single('y', '1500m', 'a2'),
    ]);
  };
  expect(staying(275)).toEqual({ y: 'always' });
  expect(staying(285)).toEqual({ x: 'sometimes', y: 'sometimes' });
});

test('a pod that moves minutes before the others keeps its lead in a loss that is too large to search', () => {
  const tolerations = [
    { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 5 },
  ];
  const many = running(deployment('many', 80, { cpu: '20m' }, RECREATE), Array(80).fill('a2'));
  const found = certainties('no-failover-room', [zones, single('quick', '1500m', 'a1', { tolerations }), many]);
  expect(Object.keys(found)).toEqual(['many']);
});

test('either of two pods with one priority and start time is preempted, and otherwise the later one', () => {
  const victims = (later: number) =>
    certainties('unschedulable', [
      node('n1', { cpu: '2' }),
      startedAt(() => 0, single('x', '1', 'n1')),
      startedAt(() => later, single('y', '1', 'n1')),
      urgent,
    ]);
  expect(victims(0)).toEqual({ x: 'sometimes', y: 'sometimes' });
  expect(victims(1)).toEqual({ y: 'always' });
});

test('preemption on more than 100 nodes may miss the best victim', () => {
  const victims = (count: number) => {
    const nodes = workers(count, { cpu: '1' });
    const names = nodes.map(({ metadata }) => metadata.name);
    const api = deployment('api', count - 1, { cpu: '1', priority: 10, preemptionPolicy: 'Never' }, RECREATE);
    const batch = single('batch', '1', names[0]!, { priority: 1 });
    return certainties('unschedulable', [nodes, batch, startedAt((at) => at, running(api, names.slice(1))), urgent]);
  };
  expect(victims(100)).toEqual({ batch: 'always' });
  expect(victims(150)).toEqual({ api: 'sometimes', batch: 'sometimes' });
});

test('DaemonSets that do not fit together race for the node', () => {
  const agents = (spec: object) => ['x', 'y'].map((name) => workload('DaemonSet', name, undefined, spec));
  for (const spec of [{ cpu: '5' }, { ports: [{ containerPort: 80, hostPort: 80 }] }])
    expect(certainties('unschedulable', [node('n1'), agents(spec)])).toEqual({ x: 'sometimes', y: 'sometimes' });
});

test('a lowered replica count may free either node', () => {
  const web = deployment('web', 2, { cpu: '6' }, RECREATE);
  const change = [withSpec(web, { replicas: 1 }), deployment('db', 1, { cpu: '6', nodeSelector: { [HOST]: 'w1' } })];
  expect(certainties('unschedulable', [workers(2), running(web, ['w1', 'w2'])], change)).toEqual({ db: 'sometimes' });
});

test('changed workloads roll out side by side', () => {
  const sized = (name: string, cpu: string, more = {}) => deployment(name, 1, { cpu }, more);
  const before = (cpu: string, more = {}) => [
    node('n1'),
    running(sized('x', '1'), ['n1']),
    running(sized('y', cpu, more), ['n1']),
  ];
  // x can grow once y has shrunk.
  expect(
    certainties('rollout-stalls', before('6', RECREATE), [sized('x', '3'), sized('y', '1', RECREATE)]),
  ).not.toHaveProperty('x');
  expect(certainties('unschedulable', before('1'), [sized('x', '5'), sized('y', '5')])).toEqual({
    x: 'sometimes',
    y: 'sometimes',
  });
});

test('a claim may get any of the smallest volumes that fit', () => {
  const common = { storageClassName: 'local', accessModes: ['ReadWriteOnce'] };
  const object = (kind: string, name: string, spec: object) => ({ apiVersion: 'v1', kind, metadata: { name }, spec });
  const volume = (name: string, key: string, value: string) => {
    const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: 'In', values: [value] }] }];
    const spec = { ...common, capacity: { storage: '1Gi' }, nodeAffinity: { required: { nodeSelectorTerms } } };
    return object('PersistentVolume', name, spec);
  };
  const user = (name: string, host: string, priority: number) => [
    object('PersistentVolumeClaim', name, { ...common, resources: { requests: { storage: '1Gi' } } }),
    deployment(name, 1, {
      priority,
      nodeSelector: { [HOST]: host },
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
    }),
  ];
  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'local' },
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  const volumes = [volume('near', HOST, 'a1'), volume('zonal', ZONE, 'a')];
  const objects = [zones, storageClass, volumes, user('first', 'a1', 10), user('second', 'a2', 0)];
  expect(certainties('unschedulable', objects)).toEqual({ second: 'sometimes' });
});

test('in the middle of a rollout, a missing pod is made like the one that started last', () => {
  const [, old] = startedAt(() => 0, running(deployment('web', 3, { cpu: '1' }), ['n1']));
  const [owner, , fresh] = startedAt(() => 1, running(deployment('web', 3, { cpu: '5' }), ['n1', 'n1']));
  expect(certainties('unschedulable', [node('n1'), owner, fresh, old])).toEqual({ web: 'always' });
});

test('of two LimitRanges with different defaults the first by name applies, and that is listed', () => {
  const limitRange = (name: string, memory: string) => ({
    apiVersion: 'v1',
    kind: 'LimitRange',
    metadata: { name, namespace: 'default' },
    spec: { limits: [{ type: 'Container', defaultRequest: { memory } }] },
  });
  const objects = [node('n1'), deployment('web', 1), limitRange('a', '64Gi'), limitRange('b', '1Gi')];
  expect(certainties('unschedulable', objects)).toHaveProperty('web');
  expect(check(inputOf(objects)).notModelled.map(({ reason }) => reason)).toContainEqual(
    expect.stringContaining('LimitRanges'),
  );
});

test.each([
  ['Parallel', { web: 'always' }],
  ['OrderedReady', { db: 'sometimes', web: 'sometimes' }],
])('the later pods of a StatefulSet go by their priority only if they are created at once: %s', (policy, expected) => {
  const spec = { cpu: '1500m', priority: 100, preemptionPolicy: 'Never' };
  const db = withSpec(workload('StatefulSet', 'db', 2, spec), { podManagementPolicy: policy });
  const objects = [workers(2, { cpu: '2' }), db, deployment('web', 1, { cpu: '1500m' })];
  expect(certainties('unschedulable', objects)).toEqual(expected);
});

test('a Pending pod races for the host port that a changed workload frees, whatever else is changed', () => {
  const port = { ports: [{ containerPort: 80, hostPort: 80 }] };
  const cluster = [workers(1), single('api', '1', 'w1'), single('router', '1', 'w1', port)];
  const waiting = deployment('waiting', 1, port);
  const changed = [
    deployment('api', 1, { cpu: '2' }, RECREATE),
    deployment('router', 1, { cpu: '2', ...port }, RECREATE),
  ];
  for (const change of [changed, changed.slice(1)])
    expect(certainties('unschedulable', [cluster, waiting], change)).toEqual({
      router: 'sometimes',
      waiting: 'sometimes',
    });
});
