import { describe, expect, it } from 'vitest';
import { check, load, plan } from '../../src/index.ts';
import { withPolicy } from '../../src/prepare/policy.ts';
import { findings, inputOf, node, pod } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';
import { isIn, nodesOf, placement, rendered, taint } from './support.ts';

const WORKER = { 'kubernetes.io/os': 'linux', 'node-role.kubernetes.io/worker': '' };
const worker = (name: string, labels = {}, more = {}) => node(name, { labels: { ...WORKER, ...labels }, ...more });
const ingress = (name: string, spec = {}, metadata = {}) => ({
  apiVersion: 'operator.openshift.io/v1',
  kind: 'IngressController',
  metadata: { name, namespace: 'openshift-ingress-operator', ...metadata },
  spec,
});
const config = (spec = {}, metadata = {}) => ({
  apiVersion: 'imageregistry.operator.openshift.io/v1',
  kind: 'Config',
  metadata: { name: 'cluster', ...metadata },
  spec: { managementState: 'Managed', ...spec },
});
const routers = (spec = {}) =>
  placement('routers', { namespaces: ['openshift-ingress'], nodes: { router: 'true' }, mode: 'Require', ...spec });
const registry = (spec = {}) =>
  placement('registry', {
    namespaces: ['openshift-image-registry'],
    nodes: { registry: 'true' },
    mode: 'Require',
    ...spec,
  });
const made = (owner: any, kind: string): any =>
  withPolicy(inputOf([owner]).documents).documents.find(({ object }) => object.kind === kind)?.object.spec;
const two = [worker('n1', { router: 'true' }), worker('n2', { registry: 'true' })];

describe('an IngressController', () => {
  it.each([
    [1, 'HostNetwork', undefined, { maxSurge: 0, maxUnavailable: '25%' }],
    [2, 'LoadBalancerService', 1, { maxSurge: '25%', maxUnavailable: '50%' }],
    [4, 'Private', '25%', { maxSurge: '25%', maxUnavailable: '25%' }],
    [undefined, 'NodePortService', '50%', { maxSurge: '25%', maxUnavailable: '50%' }],
  ])('with %s replicas and %s', (replicas, type, budget, rollingUpdate) => {
    const owner = ingress('default', { replicas, endpointPublishingStrategy: { type } });
    expect(made(owner, 'Deployment')).toMatchObject({ replicas: replicas ?? 2, strategy: { rollingUpdate } });
    expect(made(owner, 'PodDisruptionBudget')?.maxUnavailable).toBe(budget);
  });

  it('has shards, which clash on host ports unless they take others', () => {
    const hostNetwork = { httpPort: 8080, httpsPort: 8443, statsPort: 8936 };
    const other = ingress('shard', { endpointPublishingStrategy: { type: 'HostNetwork', hostNetwork } });
    const pending = (shard: any) =>
      plan(inputOf([two, ingress('default'), shard])).pods.filter((each) => !each.node).length;
    expect([pending(ingress('shard')), pending(other)]).toEqual([2, 0]);
  });

  it('is what a Placement changes, one shard at a time', () => {
    const objects = [
      two,
      ingress('default'),
      ingress('shard', {}, { labels: { app: 'shard' } }),
      routers({ app: 'shard', exclusive: true, replicas: 'PerNode' }),
    ];
    const { get } = rendered(objects);
    expect(get('IngressController', 'default').spec).toEqual({});
    expect(get('IngressController', 'shard').spec).toEqual({
      replicas: 1,
      nodePlacement: {
        nodeSelector: { matchLabels: { router: 'true' } },
        tolerations: [{ ...taint('stowage.dev/placement', 'routers'), operator: 'Equal' }],
      },
    });
  });

  it('refuses what its selector cannot say', () => {
    expect(() =>
      rendered([ingress('default'), routers({ nodes: { matchExpressions: [isIn('rack', 'a', 'b')] } })]),
    ).toThrow('takes only matchLabels');
    const taken = ingress('default', { nodePlacement: { nodeSelector: { matchLabels: { router: 'no' } } } });
    expect(() => rendered([taken, routers()])).toThrow('selects router=no');
    expect(rendered([ingress('default'), routers({ mode: 'Prefer' })]).notices.join()).toContain('takes no preference');
  });
});

describe("the registry's Config", () => {
  it('keeps two replicas apart, and spreads unless it has a selector', () => {
    const pod_ = (spec: object) => made(config(spec), 'Deployment').template.spec;
    expect([2, 3].map((replicas) => Boolean(pod_({ replicas }).affinity))).toEqual([true, false]);
    expect([{}, { nodeSelector: { a: 'b' } }].map((spec) => pod_(spec).topologySpreadConstraints?.length)).toEqual([
      2,
      undefined,
    ]);
    expect([1, 2].map((replicas) => made(config({ replicas }), 'PodDisruptionBudget').minAvailable)).toEqual([0, 1]);
    expect(made(config({ managementState: 'Removed', replicas: 2 }), 'Deployment')).toBeUndefined();
  });

  it('raises no alarm when a dump lacks its Deployment', () => {
    const report = check(inputOf([two, pod('seen', { nodeName: 'n1' }), config({ replicas: 9 }, { uid: '1' })]));
    expect(report.summary.pods).toBe(1);
    expect(report.notModelled.map(({ reason }) => reason).join()).toContain('image-registry is not in the input');
  });
});

it('gives the router and the registry a count and a node each', () => {
  const before = [
    two,
    ingress('default', { replicas: 4, nodePlacement: { nodeSelector: { matchLabels: { router: 'true' } } } }),
    config({ replicas: 4, nodeSelector: { registry: 'true' } }),
  ];
  const where = (objects: any[]) => ['router-default', 'image-registry'].map((name) => nodesOf(objects, name).join());
  expect(where(before)).toEqual(['Pending,Pending,Pending,n1', 'n2,n2,n2,n2']);
  const after = [before, routers({ replicas: 'PerNode' }), registry({ replicas: 'PerNode' })];
  expect([where(after), where(rendered(after).all)]).toEqual([
    ['n1', 'n2'],
    ['n1', 'n2'],
  ]);
  expect(check(inputOf(after)).summary.errors).toBe(0);
  expect(where([before, routers({ replicas: 0 }), registry({ replicas: 0 })])).toEqual(['', '']);
});

it("moves a described cluster's router to nodes that are not workers", () => {
  const pools = [
    { name: 'master', role: 'ControlPlane', count: 3 },
    { name: 'worker', role: 'Worker', count: 2 },
    { name: 'edge', role: 'Infra', count: 3, labels: { router: 'true' } },
  ];
  const topology = {
    apiVersion: 'stowage.dev/v1',
    kind: 'Topology',
    metadata: { name: 'a' },
    spec: { platform: 'OpenShift', pools },
  };
  const objects = [topology, routers({ replicas: 'PerNode', exclusive: true })];
  expect(nodesOf(objects, 'router-default')).toEqual(['edge-0', 'edge-1', 'edge-2']);
  expect(findings('not-exclusive', objects)).toEqual([]);
});

describe.skipIf(!SHARED).each(['aws', 'metal'])('the %s must-gather', (name) => {
  const path = shared(`samples/clusters/openshift-${name}-must-gather`);

  it('is left as it is, and is quiet', async () => {
    const input = await load([path]);
    expect(withPolicy(input.documents).documents.filter((each, at) => each !== input.documents[at])).toEqual([]);
    expect(check(input).findings.filter(({ rule }) => rule.startsWith('not-'))).toEqual([]);
  });

  it('rolls its routers onto every worker', async () => {
    const wish = routers({ nodes: { 'node-role.kubernetes.io/worker': '' }, replicas: 'PerNode' });
    const { pods } = plan(await load([path], { beneath: inputOf([wish]) }));
    expect(
      new Set(pods.filter(({ owner }) => owner.name === 'router-default').flatMap((each) => each.node ?? [])).size,
    ).toBe(3);
  });
});
