import { expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { deployment, inputOf, quota, running, withSpec, workers, workload } from '../support/objects.ts';

const NO_SURGE = { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } };

function serious(...objects: any[]) {
  const { findings } = check(inputOf([workers(3), objects].flat(3)));
  return findings.filter(({ severity }) => severity !== 'note');
}

const gist = (...objects: any[]) =>
  serious(...objects).map(({ rule, object, certainty }) => `${rule} ${object.name} ${certainty}`);

function withResources(resources: object) {
  return deployment('web', 3, { containers: [{ name: 'main', image: 'app:1', resources }] }, NO_SURGE);
}

test.each([
  ['pods', '2', '3', { requests: { cpu: '1' } }],
  ['cpu', '2999m', '3', { requests: { cpu: '1' } }],
  ['limits.memory', '2Gi', '3Gi', { limits: { memory: '1Gi' } }],
  ['requests.memory', '2Gi', '3Gi', { limits: { memory: '1Gi' } }],
])('%s of %s refuses a third replica, and of %s does not', (name, short, enough, resources) => {
  expect(serious(withResources(resources), quota({ [name]: short }))).toMatchObject([
    {
      rule: 'unschedulable',
      certainty: 'always',
      message: expect.stringContaining('1 of 3 pods cannot be created'),
      remedy: expect.stringContaining(`Raise ${name} in spec.hard of ResourceQuota default/team`),
    },
  ]);
  expect(gist(withResources(resources), quota({ [name]: enough }))).toEqual([]);
});

test('a container must state the limit that a quota counts', () => {
  expect(serious(withResources({ requests: { cpu: '1' } }), quota({ 'limits.cpu': '100' }))).toMatchObject([
    { rule: 'unschedulable', remedy: expect.stringContaining('resources.limits.cpu on main') },
  ]);
});

test.each([
  ['BestEffort', {}, true],
  ['BestEffort', { requests: { cpu: '1' } }, false],
  ['NotBestEffort', { requests: { cpu: '1' } }, true],
  ['NotTerminating', {}, true],
  ['Terminating', {}, false],
])('the scope %s with the resources %j applies: %s', (scope, resources, applies) => {
  const found = gist(withResources(resources), quota({ pods: '2' }, { scopes: [scope] }));
  expect(found).toEqual(applies ? ['unschedulable web always'] : []);
});

test("a StatefulSet's claims count before its pods are created", () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } };
  const db = withSpec(workload('StatefulSet', 'db', 3), {
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }],
  });
  expect(gist(db, quota({ 'requests.storage': '25Gi' }))).toContain('unschedulable db always');
  expect(gist(db, quota({ 'requests.storage': '30Gi' }))).toEqual([]);
});

const web = running(deployment('web', 3), ['w1', 'w2', 'w3']);

test.each([
  ['its surge pod', { pods: '3' }, { pods: '4' }],
  ['its next ReplicaSet', { 'count/replicasets.apps': '1' }, { 'count/replicasets.apps': '2' }],
])('a rollout stalls where a quota has no room for %s', (_, full, roomy) => {
  expect(gist(web, quota(full))).toEqual(['rollout-stalls web always']);
  expect(gist(web, quota(roomy))).toEqual([]);
});

test('what status.used shows beyond the input stays in use', () => {
  expect(gist(web, { ...quota({ pods: '5' }), status: { used: { pods: '5' } } })).toEqual([
    'rollout-stalls web always',
  ]);
});

test('under a quota that was lowered a pod would not return', () => {
  expect(gist(web, quota({ pods: '2' }))).toEqual(['would-not-return web always']);
});

test('either of two new workloads may lose the race for the room', () => {
  const [a, b] = ['a', 'b'].map((name) => deployment(name, 3, {}, NO_SURGE));
  const found = gist(a, b, quota({ pods: '5' })).filter((each) => each.startsWith('unschedulable'));
  expect(found).toEqual(['unschedulable a sometimes', 'unschedulable b sometimes']);
});
