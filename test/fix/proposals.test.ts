import { describe, expect, test } from 'vitest';
import { fix } from '../../src/fix/fix.ts';
import { check } from '../../src/index.ts';
import { applyPatches } from '../../src/model/patch.ts';
import {
  apart,
  pdb,
  deployment,
  HOST,
  inputOf,
  node,
  running,
  spread,
  workers,
  withSpec,
  workload,
  ZONE,
} from '../support/objects.ts';

/** Fixes the objects, and holds the result to what `fix` promises. */
function fixed(objects: any[], options = {}) {
  const input = inputOf(objects);
  const result = fix(input, options);
  const documents = applyPatches(
    input.documents,
    result.fixes.flatMap(({ changes }) => changes),
  );
  const serious = (each: typeof input) =>
    check(each, options)
      .findings.filter(({ severity }) => severity !== 'note')
      .map(({ rule, object }) => `${rule} ${object.name}`);
  const left = serious({ ...input, documents });
  expect(serious(input)).toEqual(expect.arrayContaining(left));
  expect(result.unfixed.map(({ rule, object }) => `${rule} ${object.name}`)).toEqual(left);
  const of = (kind: string, name?: string): any =>
    documents.find(({ object }) => object.kind === kind && (!name || object.metadata.name === name))!.object;
  return {
    ...result,
    left,
    of,
    pod: (kind = 'Deployment') => of(kind).spec.template.spec,
    steps: result.fixes.flatMap(({ steps }) => steps),
  };
}

const infra = { labels: { pool: 'infra' }, taints: [{ key: 'pool', value: 'infra', effect: 'NoSchedule' }] };
const zoned = (...zones: string[]) => zones.map((zone, at) => node(`w${at + 1}`, { zone }));

test('a healthy cluster is left alone', () => {
  expect(
    fixed([workers(3), deployment('web', 3), deployment('cron', 1), pdb('web', { maxUnavailable: 1 })]),
  ).toMatchObject({ fixes: [], unfixed: [] });
});

describe('PodDisruptionBudgets', () => {
  test('one replica behind a PDB gets a second, and the cost is stated', () => {
    const { of, fixes, left } = fixed([workers(2), deployment('web', 1), pdb('web', { minAvailable: 1 })]);
    expect([of('Deployment').spec.replicas, of('PodDisruptionBudget').spec.minAvailable, left]).toEqual([2, 1, []]);
    expect(fixes[0]!.tradeOffs).toEqual([expect.stringMatching(/More replicas/)]);
  });

  test('the second replica is kept apart where it could land beside the first', () => {
    const { steps, left } = fixed([workers(2), deployment('web', 1), pdb('web', { minAvailable: 1 })], {
      strict: true,
    });
    expect([steps, left]).toEqual([['Run 2 replicas', `Require an even spread over ${HOST}`], []]);
  });

  test("an autoscaler's minimum is raised, and no count is written beside it", () => {
    const spec = { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 1, maxReplicas: 4 };
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web' },
      spec,
    };
    const { of, left } = fixed([
      workers(3),
      workload('Deployment', 'web', undefined),
      autoscaler,
      pdb('web', { minAvailable: 1 }),
    ]);
    expect([of('HorizontalPodAutoscaler').spec.minReplicas, of('Deployment').spec.replicas, left]).toEqual([
      2,
      undefined,
      [],
    ]);
  });

  test('a lone StatefulSet is not copied', () => {
    const { of, left } = fixed([workers(2), workload('StatefulSet', 'db', 1), pdb('db', { minAvailable: 1 })]);
    expect([of('StatefulSet').spec.replicas, of('PodDisruptionBudget').spec.maxUnavailable, left]).toEqual([1, 1, []]);
  });

  test.each([
    { maxUnavailable: 0 },
    { maxUnavailable: '0%' },
    { minAvailable: '100%' },
    { minAvailable: 3 },
    { minAvailable: '90%' },
    {},
  ])('a PDB of %j over 3 replicas lets one go, with or without nodes', (spec) => {
    for (const nodes of [workers(3), []]) {
      const { of, fixes, left } = fixed([nodes, deployment('web', 3), pdb('web', spec)]);
      expect([of('PodDisruptionBudget').spec, left]).toEqual([
        { selector: { matchLabels: { app: 'web' } }, maxUnavailable: 1 },
        [],
      ]);
      expect(fixes[0]!.tradeOffs[0]).toMatch(/PDB is loosened/);
    }
  });

  test('a twin PDB is not made to select nothing', () => {
    const twins = ['a', 'b'].map((name) => pdb('web', { maxUnavailable: 1 }, name));
    expect(fixed([workers(2), deployment('web', 2), twins])).toMatchObject({ fixes: [], left: ['drain-blocked web'] });
  });

  test('a new template is not taken to cure a crash loop', () => {
    const [web, healthy, neverReady] = running(deployment('web', 2, spread('web')), ['w1', 'w2']);
    neverReady.status.conditions[0].status = 'False';
    web.metadata.uid = 'u';
    const { left } = fixed([
      workers(2),
      web,
      healthy,
      neverReady,
      pdb('web', { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' }),
    ]);
    expect(left).toContain('drain-blocked web');
  });
});

describe('tolerations', () => {
  test.each([{}, { effect: 'NoSchedule' }])('a keyless toleration %j keeps the taint that the pod needs', (more) => {
    const pools = [workers(2), node('i1', infra), node('i2', infra)];
    const { pod, left } = fixed([
      pools,
      deployment('web', 2, { nodeSelector: { pool: 'infra' }, tolerations: [{ operator: 'Exists', ...more }] }),
    ]);
    expect([pod().tolerations, left]).toEqual([
      [{ key: 'pool', operator: 'Equal', value: 'infra', effect: 'NoSchedule' }],
      [],
    ]);
  });

  test('without nodes, a pod for the control plane keeps its way there', () => {
    const nodeSelector = { 'node-role.kubernetes.io/master': '' };
    const { pod } = fixed([deployment('operator', 1, { nodeSelector, tolerations: [{ operator: 'Exists' }] })]);
    expect(pod().tolerations.map(({ key }: any) => key)).toEqual([
      'node-role.kubernetes.io/control-plane',
      'node-role.kubernetes.io/master',
    ]);
  });

  test('each fault is fixed and the rest is kept', () => {
    const keys = ['unschedulable', 'unreachable', 'disk-pressure'].map((key) => `node.kubernetes.io/${key}`);
    const { pod, left } = fixed([
      workers(2),
      deployment('web', 2, { tolerations: ['own', ...keys].map((key) => ({ key, operator: 'Exists' })) }),
    ]);
    const timed = { key: keys[1], operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 };
    expect([pod().tolerations, left]).toEqual([[{ key: 'own', operator: 'Exists' }, timed], []]);
  });

  test('a waived finding is left alone', () => {
    const waivers = [{ rule: 'tolerates-condition', object: { name: 'cni' }, reason: 'it brings the network up' }];
    const tolerations = [{ key: 'node.kubernetes.io/network-unavailable', operator: 'Exists' }];
    expect(fixed([workers(2), deployment('cni', 1, { tolerations })], { waivers }).fixes).toEqual([]);
  });

  test('a pod that may enter a pool is drawn there', () => {
    const pools = [workers(2), node('i1', infra), node('i2', infra)];
    const { pod, left } = fixed([
      pools,
      deployment('router', 2, { tolerations: [{ key: 'pool', operator: 'Exists' }] }),
    ]);
    expect([pod().nodeSelector, left]).toEqual([{ pool: 'infra' }, []]);
  });

  test('an agent is kept off the arbiter, and on every other node', () => {
    const tolerations = [{ operator: 'Exists' }];
    const { pod, left } = fixed([workload('DaemonSet', 'agent', undefined, { tolerations })], { topology: 'arbiter' });
    expect([pod('DaemonSet').tolerations, left]).toEqual([tolerations, []]);
    expect(JSON.stringify(pod('DaemonSet').affinity)).toContain('arbiter","operator":"DoesNotExist');
  });
});

describe('spread and rollouts', () => {
  test('a key that no node has becomes the one that they do have', () => {
    const { pod, left } = fixed([
      zoned('a', 'b', 'c'),
      deployment('web', 3, spread('web', 'failure-domain.beta.kubernetes.io/zone')),
    ]);
    expect([pod().topologySpreadConstraints[0].topologyKey, left]).toEqual([ZONE, []]);
  });

  test('a corrected selector comes with the strategy that it then needs', () => {
    const { of, steps, left } = fixed([workers(3), deployment('web', 3, apart('wbe'))]);
    expect([steps.length, of('Deployment').spec.strategy, left]).toEqual([
      2,
      { rollingUpdate: { maxUnavailable: 1 } },
      [],
    ]);
  });

  test('anti-affinity that asks for more nodes than there are is softened, and says so', () => {
    const { fixes, left } = fixed([workers(2), deployment('web', 3, apart('web'))]);
    expect([fixes[0]!.tradeOffs[0], left]).toEqual([expect.stringMatching(/hard rule is softened/), []]);
  });

  test('a DaemonSet that surges onto its own host port is replaced in place', () => {
    const updateStrategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
    const agent = withSpec(
      workload('DaemonSet', 'agent', undefined, { ports: [{ containerPort: 80, hostPort: 80 }] }),
      { updateStrategy },
    );
    expect(fixed([workers(2), agent]).of('DaemonSet').spec.updateStrategy.rollingUpdate).toEqual({
      maxSurge: 0,
      maxUnavailable: 1,
    });
  });

  test('a quorum of two gets a third member', () => {
    const store = workload('StatefulSet', 'store', 2, apart('store'));
    store.metadata.annotations = { 'stowage.dev/quorum': 'true' };
    const { of, left } = fixed([workers(3), store]);
    expect([of('StatefulSet').spec.replicas, left]).toEqual([3, []]);
  });
});

describe('hardware', () => {
  test("says how many nodes, and does not take another pool's", () => {
    const { fixes, unfixed } = fixed([workers(2), node('i1', infra), deployment('big', 5, { cpu: '6' })]);
    expect(fixes).toEqual([]);
    expect(unfixed[0]).toMatchObject({ rule: 'unschedulable', hardware: { nodes: 3, like: ['w1'] } });
    expect(unfixed[0]!.reason).toContain('3 more nodes like w1');
  });

  test('says how large, where no node could hold the pod', () => {
    expect(fixed([workers(2), deployment('big', 1, { cpu: '20' })]).unfixed[0]!.hardware).toEqual({
      nodes: 1,
      like: ['w1'],
      room: { cpu: '20' },
    });
  });

  test('adds to a preset', () => {
    const ports = [{ containerPort: 81, hostPort: 81 }];
    const { unfixed } = fixed([deployment('edge', 5, { ports })], { topology: 'ha' });
    expect(unfixed[0]).toMatchObject({ rule: 'unschedulable', hardware: { nodes: 2 } });
  });
});

describe('many findings', () => {
  const apps = Array.from({ length: 20 }, (_, at) => [
    deployment(`app${at}`, 2, { tolerations: [{ operator: 'Exists' }] }),
    pdb(`app${at}`, { maxUnavailable: 0 }),
  ]);

  test('share their checks', () => {
    const { fixes, left } = fixed([workers(4), apps], { checks: 6 });
    expect([fixes.length, left]).toEqual([40, []]);
  });

  test('say what was not tried', () => {
    const { unfixed } = fixed([workers(4), apps], { checks: 1 });
    expect(unfixed.length).toBeGreaterThan(0);
    expect(unfixed.filter(({ tried }) => tried)).toEqual([]);
  });
});
