import { describe, expect, test } from 'vitest';
import {
  check,
  checkShapes,
  load,
  parse,
  machines,
  plan,
  render,
  simulate,
  size,
  sizeShapes,
} from '../../src/index.ts';
import { folder, stowage } from '../support/cli.ts';
import { alarms, fixture, serious } from '../support/fixtures.ts';
import { deployment, workers } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';

const own = (...names: string[]) => names.map((name) => `openshift/${name}`);
const object = (apiVersion: string, kind: string, name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'add-on' },
  spec,
});
const topology = (pools: object[], more = {}) => ({
  ...object('stowage.dev/v1', 'Topology', 'site', { pools, ...more }),
  metadata: { name: 'site' },
});
const large = [topology([{ name: 'master', count: 3, cpu: 64, memory: '256Gi' }])];
const podsOf = (input: any, kind: string, options = {}) =>
  plan(input, options).pods.filter(({ owner }) => owner.kind === kind);
const allocatable = (input: any, options = {}) => plan(input, options).nodes[0]!.allocatable!;
const GI = 2 ** 30;

describe('add-ons', () => {
  test('a collector that tolerates everything lands on the arbiter', () => {
    const sizes = topology([{ name: 'master', cpu: 96, memory: '256Gi' }]);
    const found = alarms(fixture(...own('install-config.yaml', 'add-ons.yaml'), [sizes]));
    expect(found).toContain('error on-arbiter collector');
    // Ceph's third mon needs a third node.
    expect(found).toContain('error unschedulable ocs-storagecluster');
  });

  test.each([
    ['lean', 1500],
    ['balanced', 2000],
    ['performance', 4000],
  ])('an OSD of the %s profile asks for %i millicores', (resourceProfile, cpu) => {
    const requested = (count: number) => {
      const storage = object('ocs.openshift.io/v1', 'StorageCluster', 'ocs', {
        resourceProfile,
        storageDeviceSets: [{ name: 'set', count, replica: 3 }],
      });
      return plan(fixture([large, storage])).nodes.reduce((all, each) => all + each.requested.cpu, 0);
    };
    expect(requested(2) - requested(1)).toBe(3 * cpu);
  });

  test('a StorageCluster on three large nodes has no error, and on two nodes has one mgr and two copies', () => {
    const storage = object('ocs.openshift.io/v1', 'StorageCluster', 'ocs', {
      storageDeviceSets: [{ name: 'set', count: 1 }],
    });
    expect(alarms(fixture([large, storage])).filter((each) => each.startsWith('error'))).toEqual([]);
    const pods = podsOf(
      fixture([topology([{ name: 'master', count: 2, cpu: 32, memory: '64Gi' }]), storage]),
      'StorageCluster',
    );
    const having = (name: string) => pods.filter(({ owner, node: on }) => owner.component === name && on).length;
    expect(['mon', 'mgr', 'set'].map(having)).toEqual([3, 1, 2]);
  });

  test.each([
    ['1x.demo', 8],
    ['1x.small', 14],
    ['1x.medium', 15],
  ])('a LokiStack of %s has %i pods', (name, pods) => {
    expect(
      podsOf(fixture([large, object('loki.grafana.com/v1', 'LokiStack', 'loki', { size: name })]), 'LokiStack'),
    ).toHaveLength(pods);
  });

  test("a Subscription's config steers its operator", () => {
    const bundle = object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', 'cache.v1.0.0', {
      install: { spec: { deployments: [{ name: 'manager', spec: deployment('manager', 1).spec }] } },
    });
    const subscription = object('operators.coreos.com/v1alpha1', 'Subscription', 'cache', {
      name: 'cache',
      config: { nodeSelector: { disk: 'ssd' } },
    });
    expect(alarms(fixture([workers(2), bundle, subscription]))).toEqual(['error unschedulable manager']);
    expect(check(fixture([workers(2), subscription])).coverage.gaps.join()).toContain('ClusterServiceVersion');
  });
});

describe('settings', () => {
  test.each([
    [own('install-config.yaml', 'sizes.yaml'), {}],
    [[], { topology: 'ha' }],
  ])('monitoring that is sent to no node is found in its ConfigMap', (paths, options) => {
    const found = serious(check(fixture(...paths, ...own('monitoring-config.yaml')), options));
    expect(found.map(({ rule, object: { name }, source }) => `${rule} ${name} ${source.file}`)).toEqual(
      ['k8s', 'main'].map((name) => `unschedulable ${name} openshift/monitoring-config.yaml`),
    );
    expect(found[0]!.remedy).toContain('prometheusK8s in ConfigMap openshift-monitoring/cluster-monitoring-config');
  });

  test('huge pages come out of memory', () => {
    expect(allocatable(fixture(...own('install-config.yaml', 'hugepages.yaml'))).memory).toBe(15 * GI - 100 * 2 ** 20);
  });

  test('a PerformanceProfile takes its CPUs and pages', () => {
    const spec = {
      cpu: { reserved: '0-1,32-33' },
      hugepages: { pages: [{ size: '1G', count: 56 }] },
      nodeSelector: { 'node-role.kubernetes.io/master': '' },
    };
    expect(
      allocatable(fixture([large, object('performance.openshift.io/v2', 'PerformanceProfile', 'edge', spec)])),
    ).toMatchObject({ cpu: 60_000, memory: 200 * GI - 1100 * 2 ** 20 });
  });

  test('a KubeletConfig applies to the pool that it selects', () => {
    const config = (pool: string) =>
      object('machineconfiguration.openshift.io/v1', 'KubeletConfig', 'more', {
        machineConfigPoolSelector: {
          matchLabels: { [`pools.operator.machineconfiguration.openshift.io/${pool}`]: '' },
        },
        kubeletConfig: { maxPods: 500, systemReserved: { cpu: '2' } },
      });
    expect(allocatable(fixture([large, config('master')]))).toMatchObject({ cpu: 62_000, pods: 500 });
    expect(allocatable(fixture([large, config('worker')]))).toMatchObject({ cpu: 63_500, pods: 250 });
  });

  test("a worker's reservation follows the release, unless the pool gives it", () => {
    const cpu = (more: object, openshiftVersion: string) =>
      allocatable(
        fixture([
          topology([
            { name: 'worker', count: 2, cpu: 64, memory: '64Gi', ...more },
            { name: 'master', count: 3 },
          ]),
        ]),
        { openshiftVersion },
      ).cpu;
    expect([cpu({}, '4.20'), cpu({}, '4.21'), cpu({ reserved: { cpu: 4 } }, '4.21')]).toEqual([63_500, 63_184, 60_000]);
  });

  test("partitioning frees the platform's CPU requests", () => {
    const requested = (more: object) =>
      plan(fixture([topology([{ name: 'master', count: 3 }], more)])).nodes[0]!.requested.cpu;
    expect(requested({ cpuPartitioningMode: 'AllNodes' })).toBeLessThan(requested({}) / 2);
  });
});

describe('as upstream has it', () => {
  test("the registry's spread ignores tainted nodes from 4.23", () => {
    const errors = (openshiftVersion: string) =>
      alarms(fixture(...own('registry-edge-node.json')), { openshiftVersion }).filter((each) =>
        each.startsWith('error'),
      );
    expect(errors('4.23')).toEqual([]);
    expect(errors('4.22')).toContain('error unschedulable image-registry');
  });

  test.each([
    ['router-remote-workers.json', 'w0'],
    ['router-match-expressions.json', 'i0'],
  ])('the router of %s has only %s', (name, on) => {
    expect(new Set(podsOf(fixture(...own(name)), 'Deployment').map((pod) => pod.node))).toEqual(new Set([on, null]));
  });

  test.each(['fencing-by-mac.yaml', 'fencing-hostName.yaml'])('%s is valid', (name) => {
    expect(alarms(fixture(`reading/${name}`))).toEqual([]);
  });

  test('fencing frees a StatefulSet from 4.22, and the result says that it depends on fencing', () => {
    const input = fixture(...own('statefulset.yaml'));
    const lose = podsOf(input, 'StatefulSet', { topology: 'two-node' })[0]!.node!;
    const results = ['4.21', '4.22'].map((openshiftVersion) =>
      simulate(input, { topology: 'two-node', openshiftVersion, disruptions: [{ lose }] }),
    );
    expect(results.map(({ impact }) => impact.find((each) => each.object.name === 'db')!.after)).toEqual([0, 1]);
    expect(results[1]!.notModelled[0]!.reason).toContain('depends on fencing');
  });

  test('a hosted cluster lacks the operators of its disabled capabilities', () => {
    const names = plan(fixture([workers(3)], ...own('hosted-capabilities-off.yaml'))).pods.map(
      ({ owner }) => owner.name,
    );
    expect(names).toContain('dns-operator');
    expect(names.filter((name) => /registry|tuning|ingress/.test(name))).toEqual([]);
  });

  test('a ClusterInstance is a shape', () => {
    const { nodes, topology: modes } = plan(fixture(...own('cluster-instance.yaml')));
    expect([modes.controlPlane, ...nodes.map(({ name }) => name)]).toEqual([
      'HighlyAvailableArbiter',
      'm0',
      'm1',
      'arb',
    ]);
  });

  test("a finding in a ClusterServiceVersion is on its Deployment's line", async () => {
    const spec = JSON.stringify(deployment('b', 1, { tolerations: [{ operator: 'Exists' }] }).spec);
    const text = `apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nmetadata: { name: a.v1 }\nspec:\n  install:\n    spec:\n      deployments:\n        - name: b\n          spec: ${spec}\n`;
    expect(check(await load([folder({ 'a.yaml': text })])).findings[0]!.source.line).toBe(8);
  });
});

describe('designs side by side', () => {
  const shapes = ['two-node', 'arbiter', 'compact'];

  test('each shape gets the sizes, and keeps its own nodes', () => {
    const { matrix } = checkShapes(fixture(...own('master-size.yaml', 'apps.yaml')), {}, shapes);
    expect(matrix.topologies.map(({ nodes }) => nodes)).toEqual([2, 3, 3]);
    expect(
      matrix.rows.find(({ object: { name } }) => name === 'till-api')!.cells.map(({ verdict }) => verdict),
    ).toEqual(['error', 'error', 'ok']);
  });

  test('what a shape lacks is not installed', () => {
    const metadata = { name: 'a', annotations: { 'include.release.openshift.io/hypershift': 'true' } };
    const { matrix } = checkShapes(fixture([{ ...deployment('a', 1), metadata }]), {}, ['compact', 'hosted']);
    expect(matrix.rows[0]!.cells.map(({ verdict }) => verdict)).toEqual(['not installed', 'ok']);
  });

  test('no machine is sized below what check accepts', () => {
    expect(size(fixture(...own('install-config.yaml')), { pool: 'arbiter', resources: true }).resources).toMatchObject({
      cpu: '2',
      memory: '8Gi',
    });
    const [shape] = sizeShapes(fixture([deployment('web', 1)]), {}, ['single']).shapes;
    expect(shape).toMatchObject({ errors: [], upgrade: 'go', pools: [{ cpu: 4, loss: { apiSurvives: false } }] });
  });
});

describe.skipIf(!SHARED)('on a must-gather', () => {
  const gathered = () => shared('samples/clusters/openshift-aws-must-gather');

  test('check and machines name the same machine', async () => {
    const input = await load([gathered(), 'test/fixtures/openshift/third-failure-domain.yaml']);
    const [name] = machines(input).controlPlanes[0]!.nextRemove;
    expect(check(input).findings.find(({ rule }) => rule === 'machines-unbalanced')!.remedy).toContain(
      `Replace ${name}.`,
    );
  });

  test('a tolerated cordon is one finding, and no remedy edits a workload of the platform', async () => {
    const { findings } = check(await load([gathered()]));
    expect(
      serious({ findings })
        .filter((each) => each.object.name === 'cluster-version-operator')
        .map(({ rule }) => rule),
    ).toEqual(['tolerates-cordon']);
    expect(findings.filter(({ remedy }) => /its tolerations|topologySpreadConstraints/.test(remedy))).toEqual([]);
  });

  test('the infra move renders only what an administrator edits, and that puts the pods on the new nodes', async () => {
    const infra = { 'node-role.kubernetes.io/infra': '' };
    const namespaces = ['openshift-ingress', 'openshift-image-registry', 'openshift-monitoring'];
    const placement = {
      ...object('stowage.dev/v1', 'Placement', '', {
        workloads: { namespaces },
        nodes: { matchLabels: infra },
        mode: 'Require',
        exclusive: true,
      }),
      metadata: { name: 'infra' },
    };
    const template = {
      spec: {
        metadata: { labels: infra },
        providerSpec: { value: { instanceType: 'm5.2xlarge', placement: { availabilityZone: 'us-east-1b' } } },
      },
    };
    const set = {
      ...object('machine.openshift.io/v1beta1', 'MachineSet', '', { replicas: 3, template }),
      metadata: { name: 'infra', namespace: 'openshift-machine-api' },
    };
    const change = folder({ 'placement.json': JSON.stringify(placement), 'set.json': JSON.stringify(set) });
    const { objects } = render(await load([gathered(), change], { keepOriginals: true }));
    expect(objects.map(({ kind }) => kind)).toEqual(['MachineSet', 'IngressController', 'ConfigMap']);
    const moved = await load([gathered(), folder({ 'all.yaml': stowage(['render', gathered(), change]).stdout })]);
    expect(alarms(moved).filter((each) => /unschedulable|rollout-stalls/.test(each))).toEqual([]);
    expect(podsOf(moved, 'Prometheus').map((pod) => pod.node)).toEqual([
      expect.stringContaining('infra'),
      expect.stringContaining('infra'),
    ]);
  });
});

test("a Placement keeps the other settings and the comments of monitoring's ConfigMap", async () => {
  const data = { 'config.yaml': '# Ours\nprometheusK8s:\n  retention: 30d\n' };
  const config = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cluster-monitoring-config', namespace: 'openshift-monitoring' },
    data,
  };
  const spec = {
    workloads: { namespaces: ['openshift-monitoring'] },
    nodes: { matchLabels: { pool: 'a' } },
    mode: 'Require',
  };
  const items = [config, { apiVersion: 'stowage.dev/v1', kind: 'Placement', metadata: { name: 'a' }, spec }];
  const input = await load([folder({ 'a.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })], {
    keepOriginals: true,
  });
  const [printed] = render(input, { topology: 'ha' }).objects as any[];
  expect(printed.data['config.yaml']).toContain(
    '# Ours\nprometheusK8s:\n  retention: 30d\n  nodeSelector:\n    pool: a\n',
  );
});

test.each(['LVMCLUSTER', 'LVMCluster.', 'ＬVMCluster'])('the kind %s is refused as a typo', (kind) => {
  const text = JSON.stringify({ apiVersion: 'lvm.topolvm.io/v1alpha1', kind, metadata: { name: 'a' } });
  expect(() => parse(text)).toThrow('did you mean LVMCluster?');
});
