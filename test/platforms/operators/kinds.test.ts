import { describe, expect, test } from 'vitest';
import { check, plan, simulate } from '../../../src/index.ts';
import { alarms, fixed, fixture, serious } from '../../support/fixtures.ts';
import { apart, deployment, node, pdb, running, workers, workload, ZONE } from '../../support/objects.ts';

const resource = (type: string, name: string, spec: object, metadata = {}): any => {
  const [kind, apiVersion] = type.split(' ');
  return { apiVersion, kind, metadata: { name, namespace: 'default', ...metadata }, spec };
};
const zones = ['a', 'b', 'c'].map((zone) => node(zone, { zone }));
const podsOf = (...objects: any[]) =>
  plan(fixture([zones, objects]))
    .pods.map(({ name }) => name)
    .sort();
const requested = (resourceName: 'cpu' | 'memory', ...objects: any[]) =>
  plan(fixture([node('n'), objects])).nodes[0]!.requested[resourceName];
const MIB = 2 ** 20;

describe('Strimzi', () => {
  const kafka = (more = {}) => resource('Kafka kafka.strimzi.io/v1', 'k', { kafka: more });
  const pool = (name: string, replicas: number, roles: string[], more = {}) =>
    resource(
      'KafkaNodePool kafka.strimzi.io/v1',
      name,
      { replicas, roles, ...more },
      { labels: { 'strimzi.io/cluster': 'k' } },
    );
  const inZone = (zone: string) => ({
    template: {
      pod: {
        affinity: {
          nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: {
              nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }],
            },
          },
        },
      },
    },
  });
  const healthy = [pool('c', 3, ['controller']), pool('b', 3, ['broker'])];

  test('controllers vote across pools', () => {
    const pools = (...names: string[]) => names.map((zone, at) => pool(`p${at}`, 1, ['controller'], inZone(zone)));
    expect(alarms(fixture([zones, kafka(), pools('a', 'b', 'c')]))).toEqual([]);
    expect(alarms(fixture([zones, kafka(), pools('a', 'a', 'c')]))).toContain('error quorum-lost p0');
  });

  test('brokers need min.insync.replicas, and the rest of their settings is not kept', () => {
    const withInSync = (count: number) =>
      fixture([
        zones,
        kafka({ config: { 'default.replication.factor': 3, 'min.insync.replicas': count, password: 'canary' } }),
        healthy,
      ]);
    expect(alarms(withInSync(3))).toContain('warning quorum-lost b');
    expect(alarms(withInSync(2))).not.toContain('warning quorum-lost b');
    expect(JSON.stringify(withInSync(2))).not.toContain('canary');
  });

  test('a PodDisruptionBudget of zero blocks, except with the Drain Cleaner', () => {
    const strict = kafka({ template: { podDisruptionBudget: { maxUnavailable: 0 } } });
    const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods/eviction'] }];
    const cleaner = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'cleaner' },
      webhooks: [{ name: 'strimzi-drain-cleaner.strimzi.io', rules }],
    };
    const drain = (...more: any[]) =>
      simulate(fixture([zones, strict, healthy, more]), { disruptions: [{ drain: 'a' }] }).completes;
    expect([drain(), drain(cleaner)]).toEqual([false, true]);
  });

  test("a pool takes the Kafka's resources, and a change to them reaches its running pods", () => {
    const sized = (cpu: string) => kafka({ resources: { requests: { cpu } } });
    const owner = { apiVersion: 'core.strimzi.io/v1', kind: 'StrimziPodSet', name: 'k-b', controller: true };
    const broker = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'k-b-0', namespace: 'default', ownerReferences: [owner] },
      spec: { nodeName: 'a', containers: [{ name: 'kafka', resources: { requests: { cpu: '1' } } }] },
      status: { phase: 'Running' },
    };
    const dump = [zones, sized('1'), pool('b', 1, ['broker']), broker];
    expect(plan(fixture(dump)).pods).toMatchObject([{ name: 'k-b-0', owner: { kind: 'KafkaNodePool' } }]);
    expect(alarms(fixture(dump, [sized('100')]))).toContainEqual(
      expect.stringMatching(/^error (rollout-stalls|unschedulable) b$/),
    );
  });
});

describe('KubeVirt', () => {
  const vm = (spec: object, more = {}) =>
    resource('VirtualMachine kubevirt.io/v1', 'vm', {
      runStrategy: 'Always',
      template: { spec: { domain: { cpu: { cores: 4 }, memory: { guest: '4Gi' } }, ...spec } },
      ...more,
    });
  const disk = (mode: string) => [{ metadata: { name: 'root' }, spec: { storage: { accessModes: [mode] } } }];
  const onDisk = (evictionStrategy: string | undefined, mode: string) =>
    vm(
      { evictionStrategy, volumes: [{ name: 'root', dataVolume: { name: 'root' } }] },
      { dataVolumeTemplates: disk(mode) },
    );

  test('the pod has a tenth of the virtual CPUs, and the overhead', () => {
    expect([requested('cpu', vm({})), requested('memory', vm({})) / MIB]).toEqual([400, 4096 + 248 + 32 + 32 + 8]);
    expect(podsOf(vm({}, { runStrategy: 'Halted' }))).toEqual([]);
  });

  test.each([
    ['LiveMigrate', 'ReadWriteMany', true, true],
    ['LiveMigrate', 'ReadWriteOnce', false, false],
    ['LiveMigrateIfPossible', 'ReadWriteMany', true, true],
    ['LiveMigrateIfPossible', 'ReadWriteOnce', true, false],
    [undefined, 'ReadWriteMany', true, false],
  ])('%s on %s: completes %s, migrates %s', (strategy, mode, completes, migrates) => {
    const result = simulate(
      fixture([
        workers(1),
        node('x', { labels: { spare: '' }, taints: [{ key: 'spare', effect: 'PreferNoSchedule' }] }),
        onDisk(strategy, mode),
      ]),
      { disruptions: [{ drain: 'w1' }] },
    );
    expect([
      result.completes,
      result.steps.some(({ message }) => message.includes('migrate') && !message.includes('cannot')),
    ]).toEqual([completes, migrates]);
  });

  test('HyperConverged makes LiveMigrate the default', () => {
    const hco = resource('HyperConverged hco.kubevirt.io/v1beta1', 'hco', {});
    expect(alarms(fixture([zones, hco, onDisk(undefined, 'ReadWriteOnce')]))).toEqual(['error drain-blocked vm']);
  });

  test('cloud-init data is not kept', () => {
    expect(
      JSON.stringify(fixture([vm({ volumes: [{ name: 'init', cloudInitNoCloud: { userData: 'canary' } }] })])),
    ).not.toContain('canary');
  });
});

describe('Rook', () => {
  const ceph = (more = {}) =>
    resource('CephCluster ceph.rook.io/v1', 'ceph', {
      mon: { count: 3 },
      disruptionManagement: { managePodBudgets: true },
      storage: { useAllNodes: true },
      ...more,
    });

  test('has its mons, a mgr and an OSD on each node, and is quiet', () => {
    expect(podsOf(ceph())).toHaveLength(7);
    expect(alarms(fixture([zones, ceph()]))).toEqual([]);
  });

  test('mons in two zones lose their quorum', () => {
    expect(alarms(fixture([['a', 'a', 'b'].map((zone, at) => node(`n${at}`, { zone })), ceph()]))).toEqual([
      'error quorum-lost ceph',
    ]);
  });
});

describe('Argo Rollouts', () => {
  const { template, selector } = deployment('web', 4, { cpu: '2' }).spec;
  const rollout = (strategy: object, more: object = { template, selector }) =>
    resource('Rollout argoproj.io/v1alpha1', 'web', { replicas: 4, strategy, ...more });
  const completes = (...objects: any[]) =>
    simulate(fixture([node('n', { cpu: '12' }), objects]), { rollout: 'rollout/default/web' }).completes;

  test('blue-green, and a canary behind a traffic router, need room for twice the pods', () => {
    const strategies = [
      { canary: {} },
      { blueGreen: { activeService: 'web' } },
      { canary: { trafficRouting: { nginx: {} } } },
    ];
    expect(strategies.map((each) => completes(rollout(each)))).toEqual([true, false, false]);
  });

  test('workloadRef takes the template of a Deployment', () => {
    const referring = rollout(
      { canary: {} },
      { workloadRef: { kind: 'Deployment', name: 'web', scaleDown: 'onsuccess' } },
    );
    expect(requested('cpu', referring, deployment('web', 4, { cpu: '2' }))).toBe(8000);
    expect(check(fixture([zones, referring])).coverage.gaps).toContainEqual(expect.stringContaining('workloadRef'));
  });

  test('fix edits the canary strategy', () => {
    expect(alarms(fixed(fixture('faults/workloads/argo-rollout-dump.json')))).toEqual([]);
  });
});

describe('ECK, RabbitMQ and OpenKruise', () => {
  const elastic = (masters: number) =>
    resource('Elasticsearch elasticsearch.k8s.elastic.co/v1', 'es', {
      nodeSets: [
        { name: 'm', count: masters, config: { node: { roles: ['master'] } } },
        { name: 'd', count: 3, config: { 'node.roles': ['data_hot', 'ingest'] } },
      ],
    });

  test('a single master blocks every drain', () => {
    expect(requested('memory', elastic(3))).toBe(6 * 2048 * MIB);
    const blocked = (masters: number) =>
      alarms(fixture([zones, elastic(masters)])).filter((each) => each.includes('drain-blocked'));
    expect([blocked(1).length, blocked(3).length]).toEqual([2, 0]);
  });

  test('RabbitMQ waits for a majority', () => {
    const rabbit = resource('RabbitmqCluster rabbitmq.com/v1beta1', 'mq', { replicas: 3, ...apart('mq') });
    rabbit.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.matchLabels = {
      'app.kubernetes.io/name': 'mq',
    };
    expect(podsOf(rabbit)).toEqual(['mq-server-0', 'mq-server-1', 'mq-server-2']);
    const drain = (...names: string[]) =>
      simulate(fixture([zones, rabbit]), { disruptions: names.map((name) => ({ drain: name })) }).completes;
    expect([drain('a'), drain('a', 'b')]).toEqual([true, false]);
  });

  test('a CloneSet deletes first, unless it surges', () => {
    const cloneSet = (updateStrategy: object) =>
      resource('CloneSet apps.kruise.io/v1alpha1', 'web', {
        ...deployment('web', 3, apart('web')).spec,
        updateStrategy,
      });
    expect(alarms(fixture([zones, cloneSet({})]))).toEqual([]);
    const stalls = fixture([zones, cloneSet({ maxSurge: 1 })]);
    expect([alarms(stalls), alarms(fixed(stalls))]).toEqual([['error rollout-stalls web'], []]);
  });
});

describe('a declared kind', () => {
  const declaration = {
    apiVersion: 'stowage.dev/v1',
    kind: 'WorkloadKind',
    metadata: { name: 'caches' },
    spec: {
      group: 'example.com',
      kind: 'Cache',
      replicas: 'spec.size',
      template: 'spec.podTemplate',
      identity: 'Stable',
      quorum: 'Majority',
    },
  };
  const cache = resource('Cache example.com/v1', 'c', { size: 3, podTemplate: deployment('c', 3).spec.template });

  test('makes pods that vote, and closes the gap', () => {
    expect(check(fixture([zones, cache])).coverage.complete).toBe(false);
    expect(podsOf(cache, declaration)).toEqual(['c-0', 'c-1', 'c-2']);
    const report = check(fixture([zones.slice(0, 2), cache], [declaration]));
    expect([report.coverage.complete, serious(report).map(({ rule }) => rule)]).toEqual([true, ['quorum-lost']]);
  });
});

describe('quorums in plain StatefulSets', () => {
  const set = (containers: object[], annotations = {}) => {
    const own = workload('StatefulSet', 'db', 3, { containers });
    own.metadata.annotations = annotations;
    return running(own, ['a', 'a', 'b']);
  };
  const quorumAlarms = (...objects: any[]) =>
    alarms(fixture([zones, objects])).filter((each) => each.includes('quorum'));

  test.each([
    [['registry.example/coreos/etcd:v3.5'], true],
    [['bitnami/zookeeper@sha256:00'], true],
    [['redis:7', 'bitnami/redis-sentinel:7'], true],
    [['redis:7'], false],
    [['app:1', 'hashicorp/consul:1.20'], false],
    [['etcd-exporter:1'], false],
    [['hashicorp/vault:1.18'], false],
  ])('%j: %s', (images, recognised) => {
    const containers = images.map((image) => ({
      name: image.includes('sentinel') ? 'sentinel' : image.replace(/\W/g, ''),
      image,
    }));
    expect(quorumAlarms(set(containers))).toEqual(recognised ? ['warning quorum-lost db'] : []);
  });

  test('"false" turns it off', () => {
    expect(quorumAlarms(set([{ name: 'etcd', image: 'etcd' }], { 'stowage.dev/quorum': 'false' }))).toEqual([]);
  });

  test('the annotation works on pods, and on an owner that is not read', () => {
    const mark = { 'stowage.dev/quorum': 'true' };
    const [owner, ...pods] = set([{ name: 'app', image: 'app' }]);
    expect(
      quorumAlarms(
        owner,
        pods.map((pod) => ({ ...pod, metadata: { ...pod.metadata, annotations: mark } })),
      ),
    ).toEqual(['error quorum-lost db']);
    const owned = {
      ...owner,
      metadata: {
        ...owner.metadata,
        ownerReferences: [{ apiVersion: 'example.com/v1', kind: 'Db', name: 'db', controller: true }],
      },
    };
    expect(quorumAlarms(resource('Db example.com/v1', 'db', {}, { annotations: mark }), owned, pods)).toEqual([
      'error quorum-lost db',
    ]);
  });
});

test("fix raises a ScaledObject's minimum, never its HorizontalPodAutoscaler's", () => {
  const scaled = resource('ScaledObject keda.sh/v1alpha1', 'web', {
    scaleTargetRef: { name: 'web' },
    minReplicaCount: 1,
    maxReplicaCount: 4,
  });
  const input = fixed(fixture([zones, deployment('web', 3), pdb('web', { minAvailable: 1 }), scaled]));
  expect(input.documents.find(({ object }) => object.kind === 'ScaledObject')!.object.spec).toMatchObject({
    minReplicaCount: 2,
  });
});
