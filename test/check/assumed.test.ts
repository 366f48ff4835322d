import { describe, expect, test } from 'vitest';
import { check, simulate, simulateUpgrade, size } from '../../src/index.ts';
import { sizingText } from '../../src/report/text/sizing.ts';
import {
  apart,
  deployment,
  findings,
  HOST,
  inputOf,
  node,
  pdb,
  quota,
  running,
  withSpec,
  workers,
  workload,
} from '../support/objects.ts';

const CERTAIN = { severity: 'error', certainty: 'always' };
const assumed = (word: string) => ({
  severity: 'warning',
  certainty: 'unknown',
  assumptions: [{ reason: expect.stringContaining(word) }],
});

const program = (name: string, image: string, container = 'main') =>
  deployment(name, 1, { containers: [{ name: container, image }] });
const AUTOSCALER = program('scaler', 'registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0');
const DESCHEDULER = program('mover', 'registry.k8s.io/descheduler/descheduler:v0.34.0');

function ownedBy(object: any, apiVersion = 'db.example.com/v1', kind = 'Database') {
  const ownerReferences = [{ apiVersion, kind, name: 'main', controller: true }];
  return { ...object, metadata: { ...object.metadata, ownerReferences } };
}

function webhook(more = {}, resource = 'pods/eviction') {
  const rules = [{ apiGroups: [''], operations: ['CREATE'], resources: [resource] }];
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'guard' },
    webhooks: [{ name: 'guard.example.com', rules, ...more }],
  };
}

const db = (spec = {}) => running(workload('StatefulSet', 'db', 2, spec), ['w1', 'w2']);
const operatedPods = (spec = {}) =>
  db(spec)
    .slice(1)
    .map((pod) => ownedBy(pod));
const STRICT = pdb('db', { minAvailable: 2 });
const LOOSE = pdb('db', { minAvailable: 1 });
const blocked = (...objects: any[]) => findings('drain-blocked', [workers(3), ...objects]);
const drain = (objects: any[], name = 'w1') =>
  simulate(inputOf([workers(3), objects]), { disruptions: [{ drain: name }] });

describe('a PodDisruptionBudget that allows no eviction', () => {
  test.each([
    ['an operator owns it', [db(), ownedBy(STRICT)], 'owns its PodDisruptionBudget'],
    ['an operator owns its pods', [operatedPods(), STRICT], 'owns its pods'],
    ['an operator owns their StatefulSet', [ownedBy(db()[0]), db().slice(1), STRICT], 'owns its pods'],
    [
      'an operator owns a manifest',
      [workload('StatefulSet', 'db', 2), ownedBy(STRICT)],
      'owns its PodDisruptionBudget',
    ],
    ['a webhook sees the eviction', [db(), STRICT, webhook()], 'guard.example.com'],
    ['a webhook sees every subresource', [db(), STRICT, webhook({}, '*/*')], 'guard.example.com'],
  ])('is a warning where %s', (_, objects, word) => {
    expect(blocked(objects)).toMatchObject([assumed(word)]);
    expect(findings('drain-blocked', objects)).toMatchObject([assumed(word)]);
  });

  test.each([
    ['an autoscaler', [STRICT, AUTOSCALER]],
    ['a descheduler', [STRICT, DESCHEDULER]],
    ['a Deployment as its owner', [ownedBy(STRICT, 'apps/v1', 'Deployment')]],
    ["an OpenShift operator's ownership", [ownedBy(STRICT, 'imageregistry.operator.openshift.io/v1', 'Config')]],
    ['a webhook on pods', [STRICT, webhook({}, '*')]],
    ['a webhook on other pods', [STRICT, webhook({ objectSelector: { matchLabels: { app: 'vm' } } })]],
    ['a webhook on other namespaces', [STRICT, webhook({ namespaceSelector: { matchLabels: { vms: 'yes' } } })]],
  ])('stays an error beside %s', (_, objects) => {
    const [finding] = blocked(db(), objects);
    expect(finding).toMatchObject(CERTAIN);
    expect(finding).not.toHaveProperty('assumptions');
  });
});

test("the remedy for an operator's PodDisruptionBudget goes through the operator", () => {
  expect(blocked(db(), ownedBy(STRICT))[0]!.remedy).toMatch(/^No change is needed if .* through Database main/);
});

describe('an autoscaler', () => {
  const unschedulable = (spec: object, ...more: any[]) =>
    findings('unschedulable', [workers(2), deployment('big', 1, spec), more]);

  test.each([
    ['its image', AUTOSCALER],
    ['its container', program('scaler', 'quay.io/release@sha256:00', 'cluster-autoscaler')],
    ["Karpenter's label", node('k1', { labels: { 'karpenter.sh/nodepool': 'general' } })],
  ])('is known by %s, and bears on a lack of capacity', (_, sign) => {
    expect(unschedulable({ cpu: '20' }, sign)).toMatchObject([assumed('autoscaler')]);
  });

  test.each([
    ["OpenShift's idle operator", program('idle', 'quay.io/release@sha256:00', 'cluster-autoscaler-operator')],
    ['one that is scaled to 0', withSpec(AUTOSCALER, { replicas: 0 })],
    ['a descheduler', DESCHEDULER],
  ])('is not %s', (_, other) => {
    expect(unschedulable({ cpu: '20' }, other)).toMatchObject([CERTAIN]);
  });

  test.each([{ [HOST]: 'gone' }, { 'node-role.kubernetes.io/master': '' }])('adds no node for %o', (nodeSelector) => {
    expect(unschedulable({ nodeSelector }, AUTOSCALER)).toMatchObject([CERTAIN]);
  });

  test('bears on a drain and a rollout that wait for a node', () => {
    const web = running(deployment('web', 3, apart('web')), ['w1', 'w2', 'w3']);
    expect(findings('rollout-stalls', [workers(3), web, AUTOSCALER])).toMatchObject([assumed('autoscaler')]);
    expect(drain([web, AUTOSCALER])).toMatchObject({ pendingAfter: 1, certainty: 'unknown' });
  });
});

test.each([
  ['descheduler', {}, [DESCHEDULER]],
  ['volcano', { schedulerName: 'volcano' }, []],
  ['resourceClaims', { resourceClaims: [{ name: 'gpu' }] }, []],
])('%s bears on an outage, and not on a toleration', (word, spec, more) => {
  const web = running(deployment('web', 2, { ...spec, tolerations: [{ operator: 'Exists' }] }), ['w1', 'w1']);
  const own = check(inputOf([workers(3), web, more])).findings.filter(({ object }) => object.name === 'web');
  expect(own.find(({ rule }) => rule === 'outage')).toMatchObject(assumed(word));
  expect(own.find(({ rule }) => rule === 'tolerates-cordon')).toMatchObject(CERTAIN);
});

test('an unknown owner bears on a replacement, and only on its own', () => {
  const pinned = { nodeSelector: { pool: 'gone' } };
  const web = running(deployment('web', 1, pinned), ['w1']);
  expect(findings('would-not-return', [workers(3), operatedPods(pinned), web])).toMatchObject([
    { ...CERTAIN, object: { name: 'web' } },
    assumed('the kind Database'),
  ]);
});

test.each([
  [{ maxUnavailable: 1 }, 2, assumed('expects 2 pods and not 3')],
  [{ maxUnavailable: 1 }, 3, CERTAIN],
  [{ maxUnavailable: 0 }, 2, CERTAIN],
  [{ minAvailable: 2 }, 2, CERTAIN],
])('a quota refuses a third replica, under %j with a status that expects %i', (spec, expectedPods, expected) => {
  const web = [running(deployment('web', 3), ['w1', 'w2']), { ...pdb('web', spec), status: { expectedPods } }];
  expect(findings('drain-blocked', [workers(3), web, quota({ pods: '2' })])).toMatchObject([expected]);
});

test.each([
  ['leaves out a Ready pod', { currentHealthy: 1, disruptionsAllowed: 0 }, 'unknown'],
  ['is up to date', { currentHealthy: 2, disruptionsAllowed: 1 }, 'always'],
  ['is absent', undefined, 'always'],
])('a drain under a PodDisruptionBudget whose status %s', (_, status, certainty) => {
  const web = [running(deployment('web', 2), ['w1', 'w2']), { ...pdb('web', { maxUnavailable: 1 }), status }];
  const input = inputOf([workers(3), web]);
  expect(simulate(input, { disruptions: [{ drain: 'w1' }] })).toMatchObject({ completes: true, certainty });
  expect(check(input).notModelled).toHaveLength(certainty === 'unknown' ? 1 : 0);
});

test('a stale status does not weaken the finding of an overlap', () => {
  const status = { currentHealthy: 1, disruptionsAllowed: 0 };
  const pdbs = [{ ...pdb('web', { maxUnavailable: 1 }), status }, pdb('web', { maxUnavailable: 1 }, 'other')];
  expect(findings('drain-blocked', [workers(3), running(deployment('web', 2), ['w1', 'w2']), pdbs])).toMatchObject([
    CERTAIN,
  ]);
});

test('a stated default is listed, and lowers nothing', () => {
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'absent' } }];
  const report = check(inputOf([deployment('big', 1, { cpu: '900', volumes })]), { topology: 'ha' });
  expect(report.findings.filter(({ rule }) => rule === 'unschedulable')).toMatchObject([CERTAIN]);
  expect(report.notModelled.some(({ object }) => object.name === 'big')).toBe(true);
});

test.each([
  ['nothing is assumed', [], [], 'Each drain is proved to complete.'],
  [
    'a webhook guards evictions',
    [webhook()],
    [],
    'The drains are not proved to complete. Assumed: ValidatingWebhookConfiguration guard',
  ],
  ['the input is partial', [], ['Pods are missing.'], 'collect it before you remove one'],
])('the drains that shrink a pool, where %s', (_, more, gaps, expected) => {
  const web = running(deployment('web', 3), ['w1', 'w2', 'w3']);
  const sizing = size({ ...inputOf([workers(3), web, more]), gaps }, { pool: 'worker', shrink: true });
  expect(sizing.remove).toHaveLength(1);
  expect(sizingText(sizing).replace(/\s+/g, ' ')).toContain(expected);
});

describe('a simulation', () => {
  test.each([
    ['a webhook', [db(), webhook()]],
    ['an unknown owner', [operatedPods()]],
    ['another scheduler', [db({ schedulerName: 'volcano' })]],
  ])('is not certain where %s bears on a pod that it moves', (_, objects) => {
    expect(drain(objects)).toMatchObject({ completes: true, certainty: 'unknown', assumptions: [{}] });
    expect(drain(objects, 'w3')).toMatchObject({ completes: true, certainty: 'always' });
  });

  test('stays certain where nothing is evicted, or no node is needed', () => {
    expect(simulate(inputOf([workers(3), db(), webhook()]), { disruptions: [{ lose: 'w1' }] }).certainty).toBe(
      'always',
    );
    expect(drain([db(), ownedBy(LOOSE), AUTOSCALER]).certainty).toBe('always');
  });

  test("is not certain to be blocked by an operator's PodDisruptionBudget", () => {
    expect(drain([db(), ownedBy(STRICT)])).toMatchObject({
      completes: false,
      certainty: 'unknown',
      findings: [assumed('owns its PodDisruptionBudget')],
    });
  });
});

describe('an upgrade', () => {
  const upgrade = (...objects: any[]) => simulateUpgrade(inputOf([workers(3), objects]));
  const web = [running(deployment('web', 1), ['w1']), pdb('web', { minAvailable: 1 })];

  test.each([
    ["may pass an operator's PodDisruptionBudget", [db(), ownedBy(STRICT)], false, 'unknown'],
    ['surely stops at another beside it', [db(), ownedBy(STRICT), web], false, 'always'],
    ['may be held up by a webhook', [db(), webhook()], true, 'unknown'],
    ["may wait for an unknown owner's replacement", [operatedPods(), LOOSE], true, 'unknown'],
    ['does not wait for it without a PodDisruptionBudget', [operatedPods()], true, 'always'],
  ])('%s', (_, objects, completes, certainty) => {
    expect(upgrade(objects)).toMatchObject({ completes, certainty: 'unknown', upgrade: { certainty } });
  });

  test('lowers the findings that it foresees', () => {
    expect(upgrade(db(), ownedBy(STRICT)).findings).toMatchObject([assumed('owns its PodDisruptionBudget')]);
  });
});
