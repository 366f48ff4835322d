import { describe, expect, test } from 'vitest';
import { check, load, simulateUpgrade } from '../../src/index.ts';
import { simulationText } from '../../src/report/text/simulation.ts';
import { fixture, serious } from '../support/fixtures.ts';
import { apart, deployment, inputOf, node, pdb, requirement, running } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';

const upgrade = (objects: any[], options = {}) => simulateUpgrade(inputOf(objects), options);
const found = (result: any) =>
  serious(result).map(({ severity, rule, object }) => `${severity} ${rule} ${object.name}`);
const nodes = (labels = {}, count = 3) =>
  Array.from({ length: count }, (_, at) => node(`w${at + 1}`, { cpu: '4', zone: 'abc'[at % 3], labels }));
const object = (apiVersion: string, kind: string, name: string, rest: object) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const group = (settings: object) => object('stowage.dev/v1', 'NodeGroup', 'main', { spec: { upgrade: settings } });
const GKE = { 'cloud.google.com/gke-nodepool': 'main' };
const EKS = { 'eks.amazonaws.com/nodegroup': 'main' };
const AKS = { 'kubernetes.azure.com/agentpool': 'main' };
const KOPS = { 'kops.k8s.io/instancegroup': 'main' };
const KARPENTER = { 'karpenter.sh/nodepool': 'main' };
const BLOCKED = [running(deployment('db', 1), ['w2']), pdb('db', { minAvailable: 1 })];

test.each(['single', 'two-node', 'arbiter', 'compact', 'ha', 'hosted'])('the preset %s is a proved go', (topology) => {
  expect(upgrade([], { topology }).upgrade).toMatchObject({ verdict: 'go', certainty: 'always' });
});

describe('procedures', () => {
  const full = (count: number) => [
    running(
      deployment('web', 2 * count, { cpu: '1900m' }),
      nodes({}, count).flatMap(({ metadata: { name } }) => [name, name]),
    ),
    pdb('web', { maxUnavailable: 1 }),
  ];

  test.each([3, 12])('a pool of %i that is too full to upgrade in place is go with a surge', (count) => {
    const verdict = (labels: object, options = {}) => {
      const result = upgrade([nodes(labels, count), full(count)], options);
      return [result.upgrade.verdict, result.pendingAfter, ...found(result)].join();
    };
    expect(verdict({})).toMatch(/^no-go/);
    for (const labels of [GKE, EKS, AKS, KOPS]) expect(verdict(labels)).toBe('go,0');
    expect(verdict({}, { maxSurge: 1 })).toBe('go,0');
  });

  test.each([
    ['GKE', GKE, {}, 'go', 'warning'],
    ['GKE', GKE, { onTimeout: 'Fail' }, 'no-go', 'error'],
    ['GKE', GKE, { strategy: 'BlueGreen' }, 'go', 'warning'],
    ['EKS', EKS, {}, 'no-go', 'error'],
    ['EKS', EKS, { onTimeout: 'Force' }, 'go', 'warning'],
    ['AKS', AKS, {}, 'no-go', 'error'],
  ])('a blocked drain on %s with %j, %j', (...[, labels, settings, verdict, severity]) => {
    const result = upgrade([nodes(labels), BLOCKED, group(settings)]);
    expect([result.upgrade.verdict, ...found(result)]).toEqual([verdict, `${severity} drain-blocked db`]);
  });

  test('with every old node cordoned, a pod moves once; and the settings that were assumed are listed', () => {
    const { steps, notModelled, nodesAdded } = upgrade([
      nodes(GKE),
      running(deployment('web', 1), ['w1']),
      group({ strategy: 'BlueGreen' }),
    ]);
    expect(steps.filter(({ action }) => action === 'evict')).toHaveLength(1);
    expect(nodesAdded.map(({ zone }) => zone)).toEqual(['a', 'b', 'c']);
    expect(notModelled[0]!.reason).toMatch(/^GKE is taken to upgrade it with maxSurge 3, .* forced after 60 min/);
  });

  test('a pod that selects an old node by name is left without one', () => {
    const pinned = running(deployment('pinned', 1, { nodeSelector: { 'kubernetes.io/hostname': 'w1' } }), ['w1']);
    expect(upgrade([nodes(GKE), pinned])).toMatchObject({ pendingAfter: 1, impact: [{ downSeconds: null }] });
  });

  describe('Karpenter', () => {
    const pool = (spec: object) => object('karpenter.sh/v1', 'NodePool', 'main', { spec });
    const kept = running(deployment('kept', 1), ['w1']);
    kept[1].metadata.annotations = { 'karpenter.sh/do-not-disrupt': 'true' };

    test('adds what the pods need, and stops at its limit', () => {
      expect(upgrade([nodes(KARPENTER), full(3), pool({})]).upgrade.verdict).toBe('go');
      expect(upgrade([nodes(KARPENTER), full(3), pool({ limits: { cpu: 12 } })]).upgrade.verdict).toBe('no-go');
    });

    test('never replaces a node that a pod or a budget holds', () => {
      expect(found(upgrade([nodes(KARPENTER), kept, pool({})]))).toEqual(['error upgrade-blocked main']);
      expect(found(upgrade([nodes(KARPENTER), pool({ disruption: { budgets: [{ nodes: '0' }] } })]))).toEqual([
        'error upgrade-blocked main',
      ]);
      const limited = pool({ template: { spec: { terminationGracePeriod: '1h' } } });
      expect(upgrade([nodes(KARPENTER), kept, limited]).completes).toBe(true);
    });
  });

  test('Cluster API replaces the control plane first, with a surge that keeps etcd whole', () => {
    const roles = { 'node-role.kubernetes.io/control-plane': '' };
    const masters = ['a', 'b', 'c'].map((zone) => node(`m-${zone}`, { zone, labels: roles }));
    const owner = {
      apiVersion: 'controlplane.cluster.x-k8s.io/v1beta1',
      kind: 'KubeadmControlPlane',
      name: 'cp',
      controller: true,
    };
    const labels = { 'cluster.x-k8s.io/cluster-name': 'c', 'cluster.x-k8s.io/control-plane': '' };
    const machines = ['a', 'b', 'c'].map((zone) => ({
      ...object('cluster.x-k8s.io/v1beta1', 'Machine', '', { spec: { clusterName: 'c', failureDomain: zone } }),
      metadata: { name: `m-${zone}`, labels, ownerReferences: [owner] },
    }));
    const failureDomains = Object.fromEntries(['a', 'b', 'c'].map((zone) => [zone, { controlPlane: true }]));
    const cluster = object('cluster.x-k8s.io/v1beta1', 'Cluster', 'c', {
      spec: { controlPlaneRef: owner },
      status: { failureDomains },
    });
    const plane = object(owner.apiVersion, owner.kind, 'cp', { spec: { replicas: 3 } });
    const result = upgrade([masters, nodes(), machines, cluster, plane, running(deployment('web', 1), ['w1'])]);
    expect(result.upgrade).toMatchObject({
      verdict: 'go',
      pools: [{ strategy: 'Surge', manager: 'Cluster API', updated: 3 }, { updated: 3 }],
    });
    expect(result.nodesAdded.map(({ zone }) => String(zone)).toSorted()).toEqual(['a', 'b', 'c']);
  });
});

describe('incidents', () => {
  test('33: the members wait while the surge node is in another zone', () => {
    const [bad, good] = ['bad', 'good'].map((name) =>
      simulateUpgrade(fixture(`incidents/33-aks-surge-wrong-zone/${name}.yaml`)),
    );
    const waitOf = ({ impact }: any) => impact.find((row: any) => row.object.name === 'kv');
    expect(waitOf(bad)).toMatchObject({ replicas: 3, lowest: 2, after: 3 });
    expect(waitOf(bad).degradedSeconds).toBeGreaterThan(waitOf(good).degradedSeconds + 300);
    expect(simulationText(bad!)).toContain('StatefulSet vault/kv: as few as 2 of 3 pods Ready');
    expect([good!.upgrade.verdict, good!.findings]).toEqual(['go', []]);
  });

  test.each([
    ['50-bare-pod-stops-upgrade', /^warning pod-lost/],
    ['54-node-in-two-custom-pools', /^error upgrade-blocked/],
  ])('%s', (name, alarm) => {
    const [bad, good] = ['bad', 'good'].map((file) => fixture(`incidents/${name}/${file}.yaml`));
    for (const run of [simulateUpgrade, check]) {
      expect(found(run(bad!))).toEqual([expect.stringMatching(alarm)]);
      expect(found(run(good!))).toEqual([]);
    }
  });

  test('a cordoned worker is never updated', () => {
    const result = simulateUpgrade(fixture('faults/upgrades/cordoned-worker.json'));
    expect([result.completes, result.upgrade.verdict, ...found(result)]).toEqual([
      false,
      'no-go',
      'error upgrade-blocked worker',
    ]);
  });
});

describe('gates', () => {
  const CONFIG = 'config.openshift.io/v1';
  const condition = (type: string, status: string, reason?: string) => ({ conditions: [{ type, status, reason }] });
  const version = (status = {}, spec = {}) =>
    object(CONFIG, 'ClusterVersion', 'version', { spec, status: { desired: { version: '4.18.3' }, ...status } });
  const operator = (type: string, status: string) =>
    object(CONFIG, 'ClusterOperator', 'dns', { status: condition(type, status) });
  const keys = (name: string, data: object) => object('v1', 'ConfigMap', name, { data });
  const csv = (most: string) => ({
    ...object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', '', { spec: {} }),
    metadata: {
      name: 'old.v1',
      annotations: { 'olm.properties': `[{"type": "olm.maxOpenShiftVersion", "value": "${most}"}]` },
    },
  });
  const lagging = { ...node('old'), status: { ...node('old').status, nodeInfo: { kubeletVersion: 'v1.30.4' } } };
  const gates = keys('admin-gates', { 'ack-4.18-removals': 'text', 'ack-4.12-earlier': 'text' });
  const blockers = (objects: any[], options = {}) => {
    const result = simulateUpgrade(
      inputOf([nodes(), running(deployment('web', 2), ['w1', 'w2']), version()], objects),
      options,
    );
    const names = result.findings.filter(({ rule }) => rule === 'upgrade-blocked').map((each) => each.object.name);
    expect([result.completes, result.upgrade.verdict]).toEqual(names.length > 0 ? [false, 'no-go'] : [true, 'go']);
    return names.join();
  };

  test.each([
    ['Upgradeable=False', [operator('Upgradeable', 'False')], 'dns', ''],
    ['a degraded operator', [operator('Degraded', 'True')], 'dns', 'dns'],
    ['an unavailable operator', [operator('Available', 'False')], 'dns', 'dns'],
    ['a missing ack', [gates], 'admin-acks', ''],
    [
      'an ack that was given since',
      [
        gates,
        keys('admin-acks', { 'ack-4.18-removals': 'true' }),
        version(condition('Upgradeable', 'False', 'AdminAckRequired')),
      ],
      '',
      '',
    ],
    ['an override', [version({}, { overrides: [{ name: 'dns', unmanaged: true }] })], 'version', 'version'],
    ['an update under way', [version(condition('Progressing', 'True'))], 'version', ''],
    ['olm.maxOpenShiftVersion', [csv('4.18')], 'old.v1', ''],
    ['a later olm.maxOpenShiftVersion', [csv('4.19')], '', ''],
    ['a kubelet that lags', [lagging], 'old', ''],
    [
      'a degraded pool',
      [
        object('machineconfiguration.openshift.io/v1', 'MachineConfigPool', 'worker', {
          status: condition('Degraded', 'True'),
        }),
      ],
      'worker',
      'worker',
    ],
  ])('%s', (_, objects, minor, patch) => {
    expect([blockers(objects), blockers(objects, { to: '4.19' }), blockers(objects, { to: '4.18.9' })]).toEqual([
      minor,
      minor,
      patch,
    ]);
  });

  test('a control plane moves one minor at a time, and never back', () => {
    expect(['4.20', '4.17'].map((to) => blockers([], { to }))).toEqual(['version', 'version']);
    expect(() => blockers([], { to: '1.31' })).toThrow('--to takes a release of OpenShift');
  });

  test('a waiver lifts one', () => {
    const waivers = [{ rule: 'upgrade-blocked', object: { name: 'dns' }, reason: 'It is forced.' }];
    expect(blockers([operator('Upgradeable', 'False')], { waivers })).toBe('');
  });

  test.skipIf(!SHARED)("a later status replaces a must-gather's, and a partial input claims no width", async () => {
    const paths = [
      shared('samples/clusters/openshift-aws-must-gather'),
      'test/fixtures/faults/upgrades/not-upgradeable.yaml',
    ];
    expect(found(simulateUpgrade(await load(paths)))).toEqual(
      expect.arrayContaining(['error upgrade-blocked version', 'error upgrade-blocked operator-lifecycle-manager']),
    );
    const alone = simulateUpgrade(await load([shared('samples/clusters/openshift-metal-must-gather')]));
    expect(alone.upgrade).toMatchObject({ verdict: expect.not.stringMatching(/^go/), mostAtOnce: { proved: false } });
    expect(simulationText(alone)).not.toContain('fastest');
  });
});

describe('stages', () => {
  const old = { topology: 'arbiter', openshiftVersion: '4.20' };
  const cordons = ({ steps }: any) =>
    steps.filter(({ action }: any) => action === 'cordon').map((step: any) => step.node);

  test('the masters before the arbiter, by flags or by pausing its pool', () => {
    for (const result of [
      upgrade([], { ...old, pools: ['master', 'arbiter'] }),
      simulateUpgrade(fixture('faults/upgrades/arbiter-pool-paused.yaml'), old),
    ])
      expect([result.upgrade.verdict, found(result), cordons(result).at(-1)]).toEqual(['go', [], 'arbiter-0']);
  });

  test('only the pools that are named, in their order', () => {
    expect(cordons(upgrade([nodes()], { pools: ['topology.kubernetes.io/zone=c', 'worker'] }))).toEqual([
      'w3',
      'w1',
      'w2',
    ]);
    expect(upgrade([], { topology: 'ha', pools: ['master'] }).upgrade.pools).toMatchObject([{ name: 'master' }]);
    expect(() => upgrade([nodes()], { pools: ['typo'] })).toThrow('there is no pool typo; the pools are worker');
  });
});

describe('the clock', () => {
  const durationOf = (objects: any[], options = {}) =>
    upgrade(objects, { nodeTime: '5m', ...options }).upgrade.duration;

  test('counts rounds, grace periods and soak times', () => {
    expect(durationOf([nodes({}, 6)])).toMatchObject({ minSeconds: 1800, maxSeconds: 1800 });
    expect(durationOf([nodes({}, 6)], { maxUnavailable: 2 }).maxSeconds).toBe(900);
    const slow = running(deployment('slow', 1, { terminationGracePeriodSeconds: 7200 }), ['w1']);
    expect(durationOf([nodes(), slow])).toMatchObject({
      maxSeconds: 8100,
      parts: [{ what: expect.stringContaining('default/slow') }, {}],
    });
    expect(durationOf([nodes(GKE), group({ strategy: 'BlueGreen' })]).minSeconds).toBe(300 + 3600);
  });

  test("takes OpenShift's own part from its history", () => {
    const entry = (minutes: number) => ({
      state: 'Completed',
      startedTime: '2026-01-01T00:00:00Z',
      completionTime: `2026-01-01T00:${minutes}:00Z`,
    });
    const version = object('config.openshift.io/v1', 'ClusterVersion', 'version', {
      status: { history: [entry(50), entry(40), entry(10)] },
    });
    const masters = nodes({ 'node-role.kubernetes.io/master': '' });
    expect(durationOf([masters, version])).toMatchObject({ minSeconds: 2400, maxSeconds: 3000 });
  });
});

test('a Requirement through an upgrade is proved by a PodDisruptionBudget or by anti-affinity, and otherwise violated', () => {
  const verdict = (minReady: number, ...objects: any[]) =>
    upgrade([nodes(), objects, requirement('web', { minReady, through: ['Upgrade'] })]).upgrade.verdict;
  const together = running(deployment('web', 3), ['w1', 'w1', 'w2']);
  expect(verdict(2, together)).toBe('no-go');
  expect(verdict(2, together, pdb('web', { maxUnavailable: 1 }))).toBe('go');
  expect(
    [2, 3].map((minReady) => verdict(minReady, running(deployment('web', 3, apart('web')), ['w1', 'w2', 'w3']))),
  ).toEqual(['go', 'no-go']);
});
