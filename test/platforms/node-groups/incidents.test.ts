import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { check, load, plan } from '../../../src/index.ts';
import { alarms, fixed, fixture, serious } from '../../support/fixtures.ts';
import { SHARED, shared } from '../../support/shared.ts';

test.each([
  ['30-quota-blocks-surge', 'error rollout-stalls scheduler', 'ResourceQuota flows/tenant has no room'],
  ['30-quota-blocks-surge', 'error rollout-stalls worker', 'ResourceQuota flows/tenant has no room'],
  ['31-gke-critical-priority-quota', 'error unschedulable cni-agent', 'only in a namespace with a ResourceQuota'],
  ['34-karpenter-do-not-disrupt', 'warning node-pinned session', 'karpenter.sh/do-not-disrupt'],
  ['35-karpenter-pool-at-limit', 'error rollout-stalls consent', 'spec.limits.cpu of NodePool default'],
  ['39-autoscaler-from-zero', 'error unschedulable cruncher', 'capacity.cluster-autoscaler.kubernetes.io/labels'],
  ['47-argo-canary-full-cluster', 'error rollout-stalls ledger', 'spec.limits.cpu of NodePool default'],
])('%s gives %s, and its twin is quiet', (name, alarm, words) => {
  const found = serious(check(fixture(`incidents/${name}/bad.yaml`)));
  const own = found.find(({ severity, rule, object }) => `${severity} ${rule} ${object.name}` === alarm);
  expect(own).toMatchObject({ certainty: 'always', message: expect.stringContaining(words) });
  expect(alarms(fixture(`incidents/${name}/good.yaml`))).toEqual([]);
});

test('a rollout that needs a second GPU cites the GPU node and the maximum, and one without surge completes', () => {
  const stalls = (file: string) =>
    check(fixture(`incidents/41-gpu-pool-at-max/${file}`)).findings.filter(({ rule }) => rule === 'rollout-stalls');
  expect(stalls('bad.yaml')).toMatchObject([{ message: expect.stringMatching(/on gpu1, .* limit of 1 node/) }]);
  expect(stalls('good.yaml')).toEqual([]);
});

test.each(['35-karpenter-pool-at-limit', '41-gpu-pool-at-max'])('fix leaves %s quiet', (name) => {
  expect(alarms(fixed(fixture(`incidents/${name}/bad.yaml`)))).toEqual([]);
});

const CLUSTER = 'faults/nodes/karpenter-cluster.json';
const SHORTAGE = /unschedulable|drain-strands|no-failover-room|rollout-stalls/;
const POOLS = loadAll(readFileSync('test/fixtures/faults/nodes/nodepools.yaml', 'utf8')) as any[];
const USED_UP = POOLS.map((each) =>
  each.kind === 'NodePool' ? { ...each, spec: { ...each.spec, limits: { cpu: '1' } } } : each,
);

test.each([[[]], [['faults/nodes/hpa-max.yaml']]])('Karpenter meets each shortage until its limit, with %j', (more) => {
  const shortages = (pools: any[]) =>
    serious(check(fixture(CLUSTER, pools, ...more))).filter(({ rule }) => SHORTAGE.test(rule));
  expect(shortages(POOLS).map(({ rule, object }) => `${rule} ${object.name}`)).toEqual([]);
  const back = shortages(USED_UP);
  expect(back.length).toBeGreaterThan(3);
  expect(back.filter(({ message }) => !message.includes('spec.limits.cpu'))).toEqual([]);
});

test.skipIf(!SHARED)(
  'a new MachineSet adds three infra nodes to a must-gather, and the routers move there',
  async () => {
    const changes = ['infra-machineset', 'infra-routers'].map((name) => `test/fixtures/faults/nodes/${name}.yaml`);
    const { nodes, pods } = plan(await load([shared('samples/clusters/openshift-aws-must-gather'), ...changes]));
    expect(nodes).toHaveLength(9);
    const routers = pods.filter(({ name }) => name.includes('router-default'));
    expect(routers.map(({ node }) => node)).toEqual([
      expect.stringContaining('infra'),
      expect.stringContaining('infra'),
    ]);
  },
);
