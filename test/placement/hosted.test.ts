import { describe, expect, it } from 'vitest';
import { check, explain, load, plan } from '../../src/index.ts';
import { sum } from '../../src/model/collections.ts';
import { withPolicy } from '../../src/prepare/policy.ts';
import { planText } from '../../src/report/text/plan.ts';
import { deployment, findings, inputOf, node, workers } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';
import { H, hostedCluster, inNamespace, isIn, nodesOf, placement, rendered, REQUIRED, taint } from './support.ts';

const [ANY, OWN, SERVING] = [`${H}control-plane`, `${H}cluster`, `${H}request-serving-component`];
const BLUE = 'clusters-blue';
const zones = (prefix: string, names: string, more = {}) =>
  names.split('').map((zone, at) => node(`${prefix}${at}`, { zone, cpu: '16', memory: '64Gi', ...more }));
const kept = (labels: Record<string, string>) => ({
  labels,
  taints: Object.entries(labels).map(([key, value]) => taint(key, value)),
});
const profile = (spec = {}) => placement('hosted', { profile: 'HostedControlPlane', namespaces: [BLUE], ...spec });
const made = (cluster: any): any[] => withPolicy(inputOf([cluster]).documents).documents.map(({ object }) => object);
const usedBy = (objects: any[], namespace: string) =>
  plan(inputOf(objects)).hostedControlPlanes.find((each) => each.namespace === namespace)!.nodes;

describe('a pod of clusters-blue on one node', () => {
  const single = { controllerAvailabilityPolicy: 'SingleReplica' };
  // The reference node draws with both weights, 150, so the plugin's score is a share of that.
  const reference = node('reference', { labels: { [ANY]: 'true', [OWN]: BLUE } });
  const cases: [number, object, object, number | RegExp][] = [
    [1, {}, {}, 0],
    [2, kept({ [ANY]: 'true' }), {}, 50],
    [3, kept({ [OWN]: BLUE }), {}, 100],
    [4, kept({ [ANY]: 'true', [OWN]: BLUE }), {}, 150],
    [5, kept({ [OWN]: 'clusters-green' }), {}, /taint/],
    [6, { labels: { [OWN]: 'clusters-green' } }, {}, 0],
    [7, { taints: [taint(OWN, BLUE)] }, {}, 0],
    [8, { taints: [taint(OWN, 'blue')] }, {}, /taint/],
    [8, { taints: [taint(H + BLUE, 'true')] }, {}, /taint/],
    [8, { taints: [taint(ANY)] }, {}, /taint/],
    [9, { labels: { [ANY]: 'true' }, taints: [taint(ANY, 'true', 'NoExecute')] }, {}, /taint/],
    [10, {}, { nodeSelector: { [ANY]: 'true' } }, /selector/],
    [11, { taints: [taint('team', 'x')] }, { tolerations: [{ key: 'team', operator: 'Exists' }] }, 0],
  ];

  it.each(cases)('case %i', (_, onNode, spec, expected) => {
    for (const source of [
      [hostedCluster('blue', { ...single, ...spec })],
      [inNamespace(BLUE, deployment('dns-operator', 1, spec)), profile()],
    ]) {
      const { pods } = explain(inputOf([node('n', onNode), reference, source]));
      const { reasons, scores } = pods
        .find(({ name }) => name.startsWith('dns-operator'))!
        .nodes.find(({ name }) => name === 'n')!;
      if (expected instanceof RegExp) expect(reasons.join()).toMatch(expected);
      else expect([reasons, scores?.['NodeAffinity']]).toEqual([[], 2 * Math.floor((100 * expected) / 150)]);
    }
  });
});

describe('a component with three replicas', () => {
  it.each([
    [12, 'abc', 'AWS', 3],
    [13, 'aaabbb', 'AWS', 2],
    [14, 'aaa', 'AWS', 1],
    [14, 'aaa', 'Agent', 1],
    [14, 'aaa', 'None', 1],
    [14, 'aaa', 'KubeVirt', 3],
    [14, 'aaa', 'OpenStack', 3],
    [15, 'ab', 'KubeVirt', 2],
    [16, '', 'AWS', 3],
  ])('case %i: zones "%s" on %s run %i', (_, names, type, placed) => {
    const nodes = nodesOf(
      [names ? zones('n', names) : workers(3), hostedCluster('blue', { platform: { type } })],
      'kube-apiserver',
    );
    expect([nodes.length, nodes.filter((name) => name !== 'Pending').length]).toEqual([3, placed]);
  });
});

describe('a HostedCluster', () => {
  it.each([
    ['HighlyAvailable', 59, 4770, 16508],
    ['SingleReplica', 37, 2015, 7472],
  ])('stands for the %s components', (controllerAvailabilityPolicy, pods, cpu, memory) => {
    const { nodes } = plan(inputOf([zones('n', 'abc'), hostedCluster('blue', { controllerAvailabilityPolicy })]));
    const totals = (['pods', 'cpu', 'memory'] as const).map((name) => sum(nodes, ({ requested }) => requested[name]));
    expect(totals).toEqual([pods, cpu, memory * 2 ** 20]);
  });

  it('is keyed by namespace and name, and two may not collide', () => {
    expect(made(inNamespace('fleet', hostedCluster('eu.prod'))).at(-1).metadata.namespace).toBe('fleet-eu-prod');
    const pair = [inNamespace('a-b', hostedCluster('c')), inNamespace('a', hostedCluster('b-c'))];
    expect(() => plan(inputOf(pair))).toThrow('a-b/c and a/b-c would share the namespace a-b-c');
  });

  it('is quiet on three zones, and blocks drains as a single replica', () => {
    expect(check(inputOf([zones('n', 'abc'), hostedCluster('blue')])).summary).toMatchObject({
      errors: 0,
      warnings: 0,
    });
    const single = hostedCluster('blue', { controllerAvailabilityPolicy: 'SingleReplica' });
    expect(findings('drain-blocked', [zones('n', 'abc'), single])).toHaveLength(7);
  });

  it('follows its annotations and options', () => {
    const annotations = {
      [`resource-request-override.${H}kube-apiserver.kube-apiserver`]: 'memory=8Gi',
      [`${H}etcd-priority-class`]: 'mine',
    };
    const objects = made(hostedCluster('blue', { olmCatalogPlacement: 'guest' }, annotations));
    const pod = (name: string) => objects.find(({ metadata }) => metadata.name === name)?.spec.template.spec;
    expect(pod('kube-apiserver').containers[0].resources.requests).toEqual({ cpu: '350m', memory: '8Gi' });
    expect([pod('etcd').priorityClassName, pod('redhat-operators-catalog')]).toEqual(['mine', undefined]);
    expect(() => made(hostedCluster('blue', {}, { [`resource-request-override.${H}etcd.etcd`]: 'cpu=lots' }))).toThrow(
      'cpu=2',
    );
  });

  it('adds nothing when its components are in the input, but hands down its selector', () => {
    const own = inNamespace(BLUE, deployment('kube-apiserver', 1));
    own.spec.template.metadata.labels = { app: 'kube-apiserver', [`${H}control-plane-component`]: 'kube-apiserver' };
    const objects = [
      workers(3),
      node('m', { labels: { pool: 'hosted' }, cpu: '1' }),
      own,
      hostedCluster('blue', { nodeSelector: { pool: 'hosted' } }),
    ];
    expect(plan(inputOf(objects)).pods.map((pod) => pod.node)).toEqual(['m']);
  });

  it('isolates request serving on two nodes of its own, given or assigned', () => {
    const isolated = (name: string) =>
      hostedCluster(name, {}, { [`${H}topology`]: 'dedicated-request-serving-components' });
    const pool = zones('s', 'abc', kept({ [ANY]: 'true' }));
    const own = [pool, zones('r', 'ab', kept({ [SERVING]: 'true', [OWN]: BLUE })), isolated('blue')];
    expect([nodesOf(own, 'kube-apiserver'), nodesOf(own, 'etcd')]).toEqual([
      ['r0', 'r1'],
      ['s0', 's1', 's2'],
    ]);
    const free = [pool, zones('r', 'aab', kept({ [SERVING]: 'true' })), isolated('blue'), isolated('green')];
    expect(nodesOf(free, 'kube-apiserver')).toEqual(['Pending', 'Pending', 'r0', 'r2']);
  });
});

describe('the profile', () => {
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'once', namespace: BLUE },
    spec: { template: { spec: { containers: [{ name: 'a' }] } } },
  };
  const api = inNamespace(BLUE, deployment('api', 3));

  it('gives Jobs too the tolerations, affinities and colocation', () => {
    const { metadata, spec } = rendered([job, profile()]).get('Job', 'once').spec.template;
    expect(metadata.labels).toEqual({ [`${H}hosted-control-plane`]: BLUE });
    expect(spec.tolerations.map(({ key, value }: any) => `${key}=${value}`)).toEqual([`${ANY}=true`, `${OWN}=${BLUE}`]);
    expect(
      spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].podAffinityTerm.labelSelector
        .matchLabels,
    ).toEqual(metadata.labels);
    expect(nodesOf([workers(1), job, profile()], 'once')).toEqual(['w1']);
  });

  it("with Require and no nodes, takes the shared pool or the control plane's own", () => {
    const require = profile({ mode: 'Require' });
    const zoned = inNamespace(
      BLUE,
      deployment('api', 1, {
        affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: [isIn('z', 'a')] }] } } },
      }),
    );
    expect(rendered([zoned, require]).pod('api').affinity.nodeAffinity[REQUIRED].nodeSelectorTerms).toEqual([
      { matchExpressions: [isIn('z', 'a'), isIn(ANY, 'true')] },
      { matchExpressions: [isIn('z', 'a'), isIn(OWN, BLUE)] },
    ]);
    expect(nodesOf([workers(1), node('own', { ...kept({ [OWN]: BLUE }), cpu: '200m' }), api, require], 'api')).toEqual([
      'Pending',
      'own',
      'own',
    ]);
    const selector = (nodes: any[]) =>
      rendered([nodes, hostedCluster('blue'), require]).get('HostedCluster', 'blue').spec.nodeSelector;
    expect([selector([]), selector([node('own', kept({ [OWN]: BLUE }))])]).toEqual([
      { [ANY]: 'true' },
      { [OWN]: BLUE },
    ]);
  });

  it.each(['Require', 'Prefer'])('dedicates one pool to several control planes with %s', (mode) => {
    const bank = profile({ namespaces: [BLUE, 'clusters-green'], nodes: { tenant: 'bank' }, exclusive: true, mode });
    const objects = [
      zones('w', 'abc'),
      zones('b', 'abc', { labels: { tenant: 'bank' } }),
      ['blue', 'green', 'red'].map((name) => hostedCluster(name)),
      bank,
    ];
    expect([BLUE, 'clusters-green', 'clusters-red'].map((name) => usedBy(objects, name).join())).toEqual([
      'b0,b1,b2',
      'b0,b1,b2',
      'w0,w1,w2',
    ]);
    const { spec } = rendered(objects).get('HostedCluster', 'green');
    expect([spec.nodeSelector, spec.tolerations.length]).toEqual([
      mode === 'Require' ? { tenant: 'bank' } : undefined,
      1,
    ]);
    expect(planText(plan(inputOf(objects)))).toMatch(/clusters-blue +59 +b0, b1 and b2 +clusters-green\n/);
  });
});

describe.skipIf(!SHARED)('a real control plane', () => {
  const pending = async (names: string) => {
    const input = await load([shared('samples/manifests/hypershift-control-plane')], {
      beneath: inputOf(zones('n', names, { labels: { 'kubernetes.io/os': 'linux' } })),
    });
    const stuck = plan(input)
      .pods.filter((pod) => pod.node === null)
      .map(({ owner }) => owner.name);
    const reported = check(input)
      .findings.filter(({ rule }) => rule === 'unschedulable')
      .map(({ object }) => object.name);
    expect(reported.sort()).toEqual(stuck.sort());
    return stuck;
  };

  it('is placed in full on three zones', async () => expect(await pending('abc')).toEqual([]));

  it('lacks a third zone for each component with three replicas', async () => {
    expect(await pending('aabb')).toEqual([
      'etcd',
      'kube-apiserver',
      'oauth-openshift',
      'openshift-apiserver',
      'openshift-oauth-apiserver',
      'packageserver',
      'router',
    ]);
  });

  it('already has the profile', async () => {
    const beneath = inputOf([profile({ namespaces: ['hcp-namespace'] })]);
    const { documents } = await load([shared('samples/manifests/hypershift-control-plane')], { beneath });
    expect(
      withPolicy(documents)
        .documents.filter(({ previous }) => previous)
        .map(({ object }) => object.metadata.name),
    ).toEqual([]);
  });
});
