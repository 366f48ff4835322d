import { describe, expect, test } from 'vitest';
import { check, explain, parse, plan, simulate, size } from '../../src/index.ts';
import { reportText } from '../../src/report/text/report.ts';
import {
  deployment,
  findings,
  inputOf,
  node,
  pod,
  running,
  withSpec,
  workers,
  workload,
  ZONE,
} from '../support/objects.ts';
import { schedulerConfiguration, serverVersion } from '../support/random-configuration.ts';

const withKubelet = (name: string, kubeletVersion: string) => {
  const plain = node(name);
  return { ...plain, status: { ...plain.status, nodeInfo: { kubeletVersion } } };
};
const explained = (objects: any[], kubernetesVersion?: string) =>
  explain(inputOf(objects), { kubernetesVersion }).pods[0]!;

describe('the release', () => {
  const nodes = [withKubelet('a', 'v1.30.9-eks-5d632ec'), withKubelet('b', 'v1.31.4+k3s1')];

  test.each([
    [workers(1), undefined, '1.34', 'default'],
    [nodes, undefined, '1.31.4', 'nodes'],
    [[nodes, serverVersion('v1.32.1-gke.100')], undefined, '1.32.1', 'server'],
    [[nodes, serverVersion('v1.32.1')], '1.29', '1.29', 'option'],
  ])('is found, case %#', (objects, kubernetesVersion, version, source) => {
    expect(check(inputOf(objects), { kubernetesVersion }).kubernetes).toMatchObject({ version, source });
  });

  test('is read from kubectl version', () => {
    const text = JSON.stringify({ serverVersion: { major: '1', minor: '33', gitVersion: 'v1.33.2' } });
    expect(check(parse([{ file: 'version.json', text }]), { topology: 'ha' }).kubernetes?.version).toBe('1.33.2');
  });

  test('is named in each result', () => {
    const input = inputOf([nodes, deployment('web', 1)]);
    const results = [plan(input), simulate(input, { rollout: 'default/web' }), size(input, { fit: 'default/web' })];
    for (const { kubernetes } of results) expect(kubernetes?.version).toBe('1.31.4');
    expect(reportText(check(input))).toContain('Judged as Kubernetes 1.31.4, the release of the newest kubelet.');
  });

  test.each([
    ['1.27', 'outside the range'],
    ['1.40', 'assumed to behave as 1.37'],
    ['1.36', 'never compared'],
  ])('%s has a caveat', (kubernetesVersion, words) => {
    expect(JSON.stringify(check(inputOf(nodes), { kubernetesVersion }).notModelled)).toContain(words);
  });

  test('must be one', () => {
    expect(() => check(inputOf(nodes), { kubernetesVersion: 'latest' })).toThrow('such as "1.31"');
  });

  test('decides whether pod-level resources count', () => {
    const objects = [workers(1), deployment('web', 1, { resources: { requests: { cpu: '9' } } })];
    expect(findings('unschedulable', objects, { kubernetesVersion: '1.33' })).toEqual([]);
    expect(findings('unschedulable', objects, { kubernetesVersion: '1.34' })).toHaveLength(1);
  });

  test('decides whether the message names the taint', () => {
    const objects = [node('a', { taints: [{ key: 'pool', value: 'x', effect: 'NoSchedule' }] }), pod('p')];
    expect(explained(objects, '1.31').message).toContain('untolerated taint {pool: x}');
    expect(explained(objects).message).toContain('untolerated taint(s)');
  });

  test('decides whether a CSI driver can keep pods off a node that lacks it', () => {
    const storage = (kind: string, name: string, more: object) => ({
      apiVersion: 'storage.k8s.io/v1',
      kind,
      metadata: { name },
      ...more,
    });
    const claim = { spec: { storageClassName: 'disks', resources: { requests: { storage: '1Gi' } } } };
    const objects = [
      workers(2),
      storage('CSIDriver', 'disk.example.com', { spec: { preventPodSchedulingIfMissing: true } }),
      storage('CSINode', 'w2', { spec: { drivers: [{ name: 'disk.example.com' }] } }),
      storage('StorageClass', 'disks', { provisioner: 'disk.example.com', volumeBindingMode: 'WaitForFirstConsumer' }),
      pod('p', { volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: claim } }] }),
    ];
    expect(explained(objects, '1.36').feasible).toEqual(['w1', 'w2']);
    expect(explained(objects, '1.37').feasible).toEqual(['w2']);
  });

  test('a toleration may compare numbers', () => {
    const nodes = ['800', '990'].map((value) =>
      node(`n${value}`, { taints: [{ key: 'sla', value, effect: 'NoSchedule' }] }),
    );
    expect(
      explained([nodes, pod('p', { tolerations: [{ key: 'sla', operator: 'Gt', value: '900' }] })]).feasible,
    ).toEqual(['n990']);
  });
});

describe('the rollout of a StatefulSet', () => {
  const db = (more: object) => running(withSpec(workload('StatefulSet', 'db', 4), more), ['w1', 'w1', 'w2', 'w2']);

  /** The most pods that are deleted and not yet scheduled again. */
  function mostAway(objects: any[], kubernetesVersion: string): number {
    const { steps, completes } = simulate(inputOf([workers(2), objects]), { rollout: 'default/db', kubernetesVersion });
    expect(completes).toBe(true);
    let away = 0;
    return Math.max(
      ...steps.map(({ action }) => (away += Number(action === 'delete') - Number(action === 'schedule'))),
    );
  }

  test.each([
    ['1.34', 3, 1],
    ['1.35.1', 3, 3],
    ['1.35.4', 3, 1],
    ['1.37', '60%', 2],
  ])('on %s, maxUnavailable %s takes %i at once', (release, maxUnavailable, most) => {
    for (const podManagementPolicy of ['Parallel', 'OrderedReady'])
      expect(
        mostAway(db({ podManagementPolicy, updateStrategy: { rollingUpdate: { maxUnavailable } } }), release),
      ).toBe(most);
  });

  test('Recreate takes them all', () => {
    expect(mostAway(db({ updateStrategy: { type: 'Recreate' } }), '1.37')).toBe(4);
  });

  test.each([
    ['1.34', true],
    ['1.35.1', false],
    ['1.37', true],
  ])('on %s, a corrected template replaces broken Parallel pods: %s', (kubernetesVersion, completes) => {
    const set = (cpu: string) =>
      withSpec(workload('StatefulSet', 'db', 2, { cpu }), { podManagementPolicy: 'Parallel' });
    const input = inputOf([workers(2), running(set('1'), ['w1', 'w2'], { ready: false })], [set('2')]);
    expect(simulate(input, { rollout: 'default/db', kubernetesVersion }).completes).toBe(completes);
  });
});

describe('scheduler profiles', () => {
  const cluster = [workers(2), pod('there', { cpu: '4', nodeName: 'w2' })];
  const packing = {
    schedulerName: 'packer',
    pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }],
    plugins: { score: { enabled: [{ name: 'NodeResourcesFit', weight: 5 }] } },
  };
  const best = (schedulerName: string | undefined, more: object[] = []) =>
    explain(inputOf([cluster, more, pod('new', { schedulerName })])).pods.find(({ name }) => name === 'new')!.best;

  test('each pod gets the profile that it names', () => {
    expect(best(undefined, [schedulerConfiguration(packing)])).toEqual(['w1']);
    expect(best('packer', [schedulerConfiguration(packing)])).toEqual(['w2']);
    expect(best('gke.io/optimize-utilization-scheduler')).toEqual(['w2']);
  });

  test('a ConfigMap may hold them', () => {
    const data = { 'config.yaml': JSON.stringify(schedulerConfiguration(packing)) };
    expect(best('packer', [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'packer' }, data }])).toEqual([
      'w2',
    ]);
  });

  test('a plugin that is not modelled lowers certainty', () => {
    const profile = { plugins: { multiPoint: { enabled: [{ name: 'Coscheduling' }] } } };
    const objects = [workers(1), schedulerConfiguration(profile), deployment('web', 1, { cpu: '9' })];
    expect(findings('unschedulable', objects)).toMatchObject([{ certainty: 'unknown' }]);
  });

  test('the remedy for a default constraint names the profile', () => {
    const defaultConstraints = [{ topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }];
    const profile = {
      pluginConfig: [{ name: 'PodTopologySpread', args: { defaultingType: 'List', defaultConstraints } }],
    };
    const [found] = findings('unschedulable', [workers(2), schedulerConfiguration(profile), deployment('web', 2)]);
    expect(found!.remedy).toContain('defaultConstraints');
  });

  test('so does that for an added affinity', () => {
    const nodeSelectorTerms = [{ matchExpressions: [{ key: 'pool', operator: 'Exists' }] }];
    const addedAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
    const profile = { pluginConfig: [{ name: 'NodeAffinity', args: { addedAffinity } }] };
    const [found] = findings('unschedulable', [workers(2), schedulerConfiguration(profile), deployment('web', 2)]);
    expect(found!.remedy).toContain('addedAffinity');
  });
});
