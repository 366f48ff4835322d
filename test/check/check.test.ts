import { describe, expect, test } from 'vitest';
import { check, explain, plan } from '../../src/index.ts';
import {
  apart,
  pdb,
  deployment,
  findings,
  inputOf,
  node,
  pod,
  running,
  workers,
  workload,
} from '../support/objects.ts';

describe('workloads become pods', () => {
  const template = deployment('x', 1).spec.template;
  const object = (apiVersion: string, kind: string, spec: object, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'x', ...metadata },
    spec,
  });
  const podsOf = (...objects: any[]) => plan(inputOf([workers(3), objects])).pods;

  test.each([
    [object('apps/v1', 'ReplicaSet', { replicas: 2, template }), 2],
    [object('v1', 'ReplicationController', { template }), 1],
    [object('apps/v1', 'DaemonSet', { template }), 3],
    [object('batch/v1', 'Job', { parallelism: 5, completions: 2, template }), 2],
    [object('batch/v1', 'CronJob', { jobTemplate: { spec: { template } } }), 1],
    [object('batch/v1', 'CronJob', { jobTemplate: { spec: { template } } }, { uid: 'from-a-dump' }), 0],
    [object('apps.openshift.io/v1', 'DeploymentConfig', { replicas: 2, selector: { app: 'x' }, template }), 2],
    [object('monitoring.coreos.com/v1', 'Prometheus', { replicas: 2, shards: 2 }), 4],
    [
      object('operators.coreos.com/v1alpha1', 'ClusterServiceVersion', {
        install: { spec: { deployments: [{ name: 'op', spec: { replicas: 2, template } }] } },
      }),
      2,
    ],
    [object('v1', 'Pod', template.spec, { annotations: { 'helm.sh/hook': 'test' } }), 0],
  ])('%#: $kind', (each, count) => {
    expect(podsOf(each)).toHaveLength(count);
  });

  test('running pods are not made again, and belong to the Deployment', () => {
    const pods = podsOf(running(deployment('web', 3), ['w1', 'w2']));
    expect(pods.map(({ owner }) => owner)).toEqual(
      Array.from({ length: 3 }, () => ({ kind: 'Deployment', namespace: 'default', name: 'web' })),
    );
  });

  test('an ordered StatefulSet stops at its first Pending pod', () => {
    expect(podsOf(workload('StatefulSet', 'db', 9, apart('db'))).map(({ node }) => node !== null)).toEqual([
      true,
      true,
      true,
      false,
    ]);
  });

  test('a later path can scale down', () => {
    expect(
      plan(inputOf([workers(3), running(deployment('web', 3), ['w1', 'w2', 'w3'])], [deployment('web', 1)])).pods,
    ).toHaveLength(1);
  });

  test('two billion replicas are refused', () => {
    expect(() => podsOf(deployment('web', 2e9))).toThrow(/spec\.replicas: 2000000000 is more than the limit/);
  });
});

describe('admission', () => {
  const requested = (...objects: any[]) => plan(inputOf([workers(1), objects])).nodes[0]!.requested.cpu;
  const container = (resources: object, more = {}) => ({ name: 'c', resources, ...more });
  const cpu = (amount: string) => ({ requests: { cpu: amount } });

  test('a lone limit is the request, ahead of the namespace default', () => {
    const range = {
      apiVersion: 'v1',
      kind: 'LimitRange',
      metadata: { name: 'l' },
      spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '300m' } }] },
    };
    expect(requested(range, pod('p', { containers: [container({ limits: { cpu: '2' } }), container({})] }))).toBe(2300);
  });

  test('sidecars add to the init step that follows them, and a RuntimeClass adds its overhead', () => {
    const runtime = {
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: 'vm' },
      overhead: { podFixed: { cpu: '250m' } },
    };
    const initContainers = [container(cpu('1'), { restartPolicy: 'Always' }), container(cpu('3'))];
    expect(requested(runtime, pod('p', { cpu: '2', initContainers, runtimeClassName: 'vm' }))).toBe(4250);
  });
});

test('explain gives the whole message, and the numbers behind it', () => {
  const objects = [
    node('a', { cpu: '1' }),
    node('b', { taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }] }),
    pod('p', { cpu: '1500m' }),
  ];
  const [explained] = explain(inputOf(objects)).pods;
  expect(explained!.message).toBe(
    '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.',
  );
  expect(explained!.nodes.map(({ details }) => details)).toEqual([
    ['cpu is 500m short: needs 1500m, with 1 free of 1'],
    ['the taint gpu=yes:NoSchedule is not tolerated'],
  ]);
});

test("an autoscaler's minimum and maximum are both judged", () => {
  const spec = { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 1, maxReplicas: 9 };
  const autoscaler = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name: 'web' }, spec };
  const objects = [
    workers(3),
    running(deployment('web', 2, apart('web')), ['w1', 'w2']),
    pdb('web', { minAvailable: 1 }),
    autoscaler,
  ];
  expect(findings('drain-blocked', objects)[0]!.message).toContain("autoscaler's minimum of 1");
  expect(findings('unschedulable', objects)[0]!.message).toContain("autoscaler's maximum of 9");
});

test('among hundreds of autoscalers, each is blamed only for what it does alone', () => {
  const scaled = (name: string, at: number, minReplicas: number, maxReplicas: number) => [
    running(
      deployment(name, 3, { cpu: '1' }),
      [0, 1, 2].map((step) => `w${((at + step) % 40) + 1}`),
    ),
    {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name },
      spec: { scaleTargetRef: { kind: 'Deployment', name }, minReplicas, maxReplicas },
    },
  ];
  // All at their maximum need twice the cluster, yet only one is too large by itself.
  const modest = Array.from({ length: 350 }, (_, at) => scaled(`app-${at}`, at, 2, 9));
  const objects = [workers(40, { cpu: '40' }), modest, scaled('tight', 0, 2, 3), scaled('greedy', 9, 3, 700)];
  const { findings: found, notModelled } = check(inputOf([...objects, pdb('tight', { minAvailable: 2 })]));
  const errors = found.filter(({ severity }) => severity === 'error');
  expect(errors.map(({ rule, object }) => `${rule} ${object.name}`)).toEqual([
    'unschedulable greedy',
    'drain-blocked tight',
  ]);
  expect([
    found.filter(({ object, severity }) => severity !== 'note' && object.name.startsWith('app-')),
    notModelled,
  ]).toEqual([[], []]);
});

describe('waivers', () => {
  const reckless = (allow?: string) => {
    const web = deployment('web', 1, { tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }] });
    web.metadata.annotations = { 'stowage.dev/allow': allow };
    return inputOf([web]);
  };
  const rules = ({ findings: all }: { findings: { rule: string }[] }) => all.map(({ rule }) => rule);

  test('an annotation waives the rules that it names, a line each', () => {
    expect(rules(check(reckless('tolerates-cordon: it uncordons nodes')))).toEqual(['tolerates-everything']);
    expect(
      check(reckless('tolerates-cordon: a\ntolerates-everything: b: c\n')).waived.map(({ reason }) => reason),
    ).toEqual(['a', 'b: c']);
  });

  test.each(['tolerates-cordon', 'tolerates-cordon:  ', 'tolerates-cordons: a reason'])(
    '%j waives nothing, and is pointed out',
    (allow) => {
      const report = check(reckless(allow));
      expect(rules(report)).toContain('tolerates-cordon');
      expect(report.notices).toHaveLength(1);
    },
  );

  test('a waiver from a file may cover a namespace', () => {
    const waiver = (namespace: string) => ({
      waivers: [{ rule: 'tolerates-cordon', object: { namespace }, reason: 'vendor' }],
    });
    expect(rules(check(reckless(), waiver('default')))).not.toContain('tolerates-cordon');
    expect(rules(check(reckless(), waiver('other')))).toContain('tolerates-cordon');
  });
});

test('without nodes the check is partial', () => {
  expect(check(inputOf([deployment('web', 2)])).coverage).toMatchObject({
    complete: false,
    gaps: [expect.stringContaining('no nodes')],
  });
});
