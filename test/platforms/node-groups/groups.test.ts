import { describe, expect, test } from 'vitest';
import { check, plan, simulate, size } from '../../../src/index.ts';
import { alarms, fixed, serious } from '../../support/fixtures.ts';
import { deployment, inputOf, node, pdb, running, spread, workload, ZONE } from '../../support/objects.ts';
import { forSeeds, randomObjects } from '../../support/random-cluster.ts';

const EKS = { 'eks.amazonaws.com/nodegroup': 'general' };
const nodes = (count: number, labels: object = EKS) =>
  Array.from({ length: count }, (_, at) => node(`w${at + 1}`, { cpu: '4', zone: 'abc'[at % 3], labels }));
const group = (spec: object, name = 'general') => ({
  apiVersion: 'stowage.dev/v1',
  kind: 'NodeGroup',
  metadata: { name },
  spec,
});
const FULL = [nodes(3), running(deployment('web', 3, { cpu: '3' }), ['w1', 'w2', 'w3'])];

describe('scale-up', () => {
  test('a drain waits for a new node, which carries the DaemonSets', () => {
    const agent = (cpu: string) => running(workload('DaemonSet', 'agent', undefined, { cpu }), ['w1', 'w2', 'w3']);
    const drain = (...more: any[]) =>
      simulate(inputOf([FULL, group({ maxCount: 4, ...more[1] }), more[0]]), { disruptions: [{ drain: 'w1' }] });
    expect(drain(agent('1'))).toMatchObject({ pendingAfter: 0, nodesAdded: [{ group: 'general' }] });
    expect(drain(agent('1'), { template: { cpu: '3500m' } })).toMatchObject({ pendingAfter: 1, nodesAdded: [] });
  });

  test('no node comes up in a lost zone', () => {
    const input = inputOf([FULL, group({ maxCount: 9 })]);
    const { nodesAdded } = simulate(input, { disruptions: [{ lose: `${ZONE}=a` }] });
    expect(nodesAdded).toEqual([expect.objectContaining({ zone: expect.stringMatching(/b|c/) })]);
  });

  test('a spread over zones leaves the pods of a lost zone Pending, whatever nodes can be added', () => {
    const web = running(deployment('web', 3, spread('web', ZONE)), ['w1', 'w2', 'w3']);
    const { findings, undecided } = check(inputOf([nodes(3), web, group({ maxCount: 9 })]));
    expect(findings).toMatchObject([{ rule: 'no-failover-room', severity: 'note', certainty: 'always' }]);
    expect(undecided).toEqual([]);
  });

  test.each([
    ['a limit', { maxCount: 3 }, {}, 'limit of 3 nodes'],
    ['a label', { maxCount: 9 }, { nodeSelector: { disk: 'ssd' } }, 'disk=ssd'],
    ['a size', { maxCount: 9 }, { cpu: '6' }, 'large enough'],
    ['a taint', { maxCount: 9, template: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } }, {}, 'gpu'],
  ])('a pod that no group can serve names %s', (_, spec, pod, words) => {
    const { findings } = check(inputOf([FULL, group(spec), deployment('new', 1, { cpu: '2', ...pod })]));
    const { message } = findings.find(({ rule }) => rule === 'unschedulable')!;
    expect(message.split('no node is added')[1]).toContain(words);
  });

  test('fix raises a maximum', () => {
    const input = inputOf([FULL, group({ maxCount: 3 })]);
    expect(alarms(input)).toContain('warning no-failover-room web');
    expect(alarms(fixed(input))).toEqual([]);
  });

  test('a group at its maximum gives the results of fixed nodes', () => {
    const verdicts = (objects: any[]) =>
      serious(check(inputOf(objects))).map(({ rule, object, severity, certainty }) =>
        [rule, object.name, severity, certainty].join(' '),
      );
    forSeeds(40, (seed) => {
      const objects = randomObjects(seed, { nodes: [2, 5], workloads: 3, replicas: 3, quotas: true });
      const maxCount = objects.filter(({ kind }) => kind === 'Node').length;
      expect(verdicts([...objects, group({ nodes: {}, maxCount })])).toEqual(verdicts(objects));
    });
  });
});

describe("each platform's own form", () => {
  const status = (text: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'cluster-autoscaler-status', namespace: 'kube-system' },
    data: { status: text },
  });
  const annotated = (annotations: object) =>
    nodes(3, {}).map((each) => ({ ...each, metadata: { ...each.metadata, annotations } }));
  const object = (apiVersion: string, kind: string, spec: object, more = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'general', namespace: 'machines', ...more },
    spec,
  });
  const flagged = (max: number) => {
    const autoscaler = deployment('cluster-autoscaler', 0);
    autoscaler.spec.template.spec.containers[0].command = ['./cluster-autoscaler', `--nodes=1:${max}:eks-general-1a`];
    return autoscaler;
  };
  const forms: Record<string, (max: number) => any[]> = {
    'the status as YAML': (max) => [
      nodes(3),
      status(`nodeGroups:\n- name: eks-general-1a\n  health: {minSize: 1, maxSize: ${max}}\n`),
    ],
    'the status as text': (max) => [
      nodes(3),
      status(`NodeGroups:\n  Name: eks-general-1a\n  Health: Healthy (ready=3 (minSize=1, maxSize=${max}))\n`),
    ],
    'a --nodes flag': (max) => [nodes(3), flagged(max)],
    'a MachineAutoscaler': (max) => [
      annotated({ 'machine.openshift.io/machine': 'machines/general-x7k2p' }),
      object('machine.openshift.io/v1beta1', 'MachineSet', { replicas: 3 }),
      object('autoscaling.openshift.io/v1beta1', 'MachineAutoscaler', {
        minReplicas: 1,
        maxReplicas: max,
        scaleTargetRef: { kind: 'MachineSet', name: 'general' },
      }),
    ],
    'a HyperShift NodePool': (max) => [
      nodes(3, { 'hypershift.openshift.io/nodePool': 'general' }),
      object('hypershift.openshift.io/v1beta1', 'NodePool', { autoScaling: { min: 1, max } }),
    ],
  };

  test.each(Object.keys(forms))('%s gives the maximum', (form) => {
    const drain = (max: number) => simulate(inputOf([forms[form]!(max), FULL[1]]), { disruptions: [{ drain: 'w1' }] });
    expect(drain(4)).toMatchObject({ pendingAfter: 0, nodesAdded: [{ group: 'general' }] });
    expect(drain(3)).toMatchObject({ pendingAfter: 1, nodesAdded: [] });
  });

  test("a Topology's pool takes maxCount and instanceType", () => {
    const pools = [{ name: 'general', count: 1, maxCount: 3, instanceType: 'm6i.xlarge' }];
    const topology = { ...group({ platform: 'Kubernetes', pools }), kind: 'Topology' };
    expect(plan(inputOf([topology, deployment('web', 3, { cpu: '3' })])).nodesAdded).toHaveLength(2);
  });
});

describe('a lost node', () => {
  const db = running(workload('StatefulSet', 'db', 2), ['w1', 'w2']);
  const returns = (labels: object, options = {}) =>
    simulate(inputOf([nodes(3, labels), db]), { disruptions: [{ lose: 'w1' }], ...options }).steps.some(
      ({ action, pod }) => action === 'schedule' && pod === 'default/db-0',
    );

  test('frees its StatefulSet pods where its platform deletes it', () => {
    expect([returns(EKS), returns({})]).toEqual([true, false]);
  });

  test('stays or goes as the user asks', () => {
    expect([returns(EKS, { lostNodes: 'stay' }), returns({}, { lostNodes: 'deleted' })]).toEqual([false, true]);
  });
});

describe('what-ifs', () => {
  test('a count adds nodes to the zones that have the fewest', () => {
    const { nodes: planned } = plan(inputOf([nodes(4), group({ count: 6 })]));
    expect(planned.map(({ zone }) => String(zone)).toSorted()).toEqual(['a', 'a', 'b', 'b', 'c', 'c']);
  });

  test('the nodes that go are drained first', () => {
    const guarded = [running(deployment('db', 1), ['w3']), pdb('db', { minAvailable: 1 })];
    const report = check(inputOf([nodes(3), guarded, group({ count: 2 })]));
    expect(report.summary.nodes).toBe(2);
    expect(report.findings).toContainEqual(expect.objectContaining({ rule: 'drain-blocked' }));
  });

  test("a NodeGroup's labels reach its members", () => {
    const picky = deployment('web', 1, { nodeSelector: { disk: 'ssd' } });
    expect(alarms(inputOf([nodes(3), picky, group({ template: { labels: { disk: 'ssd' } } })]))).toEqual([]);
  });

  test('--drain takes a label', () => {
    const { steps } = simulate(inputOf([nodes(6)]), { disruptions: [{ drain: `${ZONE}=a` }] });
    expect(steps.filter(({ action }) => action === 'done').map(({ node: name }) => name)).toEqual(['w1', 'w4']);
  });
});

describe('size', () => {
  const names = ['w1', 'w2', 'w3', 'w4', 'w5', 'w6'];
  const web = running(deployment('web', 6, { cpu: '1500m' }), names);

  test('--shrink removes nodes evenly over the zones, and says what stops the next', () => {
    const answer = size(inputOf([nodes(6), web]), { pool: 'general', shrink: true });
    expect(answer).toMatchObject({ count: 4, limitedBy: 'cpu' });
    expect(Object.values(answer.removeByZone!)).toEqual([1, 1]);
  });

  test('--shrink keeps a node that cannot be drained', () => {
    const guarded = [running(deployment('db', 1), ['w1']), pdb('db', { minAvailable: 1 })];
    const { remove } = size(inputOf([nodes(6), guarded]), { pool: 'general', shrink: true, survive: 'none' });
    expect(remove!.toSorted()).toEqual(names.slice(1));
  });

  test('an autoscaled group gets a minimum and a maximum', () => {
    const hpa = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web', namespace: 'default' },
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 2, maxReplicas: 12 },
    };
    const answer = size(inputOf([nodes(6), web, hpa, group({ maxCount: 6 })]), { pool: 'general' });
    expect(answer).toMatchObject({ count: 4, minCount: 2, maxCount: 7 });
  });
});
