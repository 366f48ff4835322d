import { describe, expect, test } from 'vitest';
import { check, simulate } from '../../src/index.ts';
import {
  apart,
  deployment,
  findings,
  inputOf,
  node,
  running,
  workers,
  withSpec,
  workload,
} from '../support/objects.ts';

const PORT = { hostNetwork: true, ports: [{ containerPort: 9104 }] };
const strategy = (maxSurge: unknown, maxUnavailable: unknown) => ({
  strategy: { rollingUpdate: { maxSurge, maxUnavailable } },
});

test.each([
  ['anti-affinity on as many nodes as replicas', 3, deployment('web', 3, apart('web')), '3 old, 0 new, 1 Pending'],
  ['a host port on one node', 1, deployment('web', 1, PORT), 'host port TCP/9104'],
  ['no capacity to surge', 1, deployment('web', 1, { cpu: '5' }), 'cpu is 2 short'],
  [
    'a DaemonSet that surges on a host port',
    2,
    withSpec(workload('DaemonSet', 'web', undefined, PORT), { updateStrategy: strategy(1, 0).strategy }),
    '0 of 2 nodes',
  ],
])('rollout-stalls finds %s', (_, nodes, web, words) => {
  expect(findings('rollout-stalls', [workers(nodes), web])).toMatchObject([
    { severity: 'error', certainty: 'always', message: expect.stringContaining(words) },
  ]);
});

test.each([
  ['a spare node', 4, deployment('web', 3, apart('web'))],
  ['four replicas, of which a quarter may go', 4, deployment('web', 4, apart('web'))],
  ['maxUnavailable 1', 3, deployment('web', 3, apart('web'), strategy(0, 1))],
  ['Recreate', 1, deployment('web', 1, PORT, { strategy: { type: 'Recreate' } })],
  ['a StatefulSet, which never surges', 3, workload('StatefulSet', 'web', 3, apart('web'))],
  ['a DaemonSet that does not surge', 3, workload('DaemonSet', 'web', undefined, PORT)],
])('rollout-stalls is quiet with %s', (_, nodes, web) => {
  expect(findings('rollout-stalls', [workers(nodes), web])).toEqual([]);
});

test('a later path is checked as a rollout from the pods that are there', () => {
  const dump = [workers(2), running(deployment('web', 2, { cpu: '4' }), ['w1', 'w2'])];
  const rules = (cpu: string) =>
    check(inputOf(dump, [deployment('web', 2, { cpu })])).findings.filter(({ severity }) => severity === 'error');
  expect(rules('3')).toEqual([]);
  expect(rules('5')).toContainEqual(
    expect.objectContaining({ rule: 'rollout-stalls', message: expect.stringContaining('this change') }),
  );
});

test.each([
  [1, ['note']],
  [2, []],
])('a node that is down, and a DaemonSet with maxUnavailable %i', (maxUnavailable, severities) => {
  const taints = ['NoSchedule', 'NoExecute'].map((effect) => ({ key: 'node.kubernetes.io/unreachable', effect }));
  const dead = { ...node('dead', { taints }), status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } };
  const agent = withSpec(workload('DaemonSet', 'agent', undefined), {
    updateStrategy: { rollingUpdate: { maxUnavailable } },
  });
  const found = findings('rollout-stalls', [workers(2), dead, running(agent, ['w1', 'w2', 'dead'])]);
  expect(found.map(({ severity }) => severity)).toEqual(severities);
  for (const { message } of found) expect(message).toContain('while dead does not answer');
});

describe('the update of a DaemonSet that has Pending pods', () => {
  const agent = (maxSurge: number) =>
    withSpec(workload('DaemonSet', 'agent', undefined, PORT), {
      updateStrategy: strategy(maxSurge, 1 - maxSurge).strategy,
    });
  const holder = running(workload('DaemonSet', 'holder', undefined, PORT), ['w1', 'w2']);
  const waitingFor = (owner: any, name: string) => {
    const { metadata, spec, ...rest } = running(owner, [name])[1];
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    return {
      ...rest,
      metadata: { ...metadata, name: `agent-for-${name}` },
      spec: { ...spec, nodeName: undefined, affinity },
      status: { phase: 'Pending' },
    };
  };
  const roll = (...objects: any[]) => simulate(inputOf(objects), { rollout: 'default/agent' });

  test.each([0, 1])('replaces them one for one, with maxSurge %i', (maxSurge) => {
    const pods = ['w1', 'w2'].map((name) => waitingFor(agent(maxSurge), name));
    expect(roll(workers(2), holder, agent(maxSurge), pods)).toMatchObject({ completes: false, pendingAfter: 2 });
  });

  test('drops the pod that an earlier surge left', () => {
    const found = roll(workers(2), running(agent(1), ['w1', 'w2']), waitingFor(agent(1), 'w1'));
    expect(found).toMatchObject({ completes: false, pendingAfter: 1, certainty: 'always' });
  });

  test('drops the pod of a node that was tainted since, and makes no new one', () => {
    const tainted = node('far', { taints: [{ key: 'dedicated', effect: 'NoSchedule' }] });
    const found = roll(workers(2), tainted, running(agent(0), ['w1', 'w2']), waitingFor(agent(0), 'far'));
    expect(found).toMatchObject({ completes: true, pendingAfter: 0, certainty: 'always' });
  });

  test('is not told to give up a surge that it does not have', () => {
    const { findings: found } = roll(workers(2), holder, agent(0), waitingFor(agent(0), 'w1'));
    expect(found).toMatchObject([{ rule: 'rollout-stalls', remedy: expect.not.stringContaining('maxSurge') }]);
  });
});

test('a pod that tolerates a node that is down is scheduled there, and holds up its rollout', () => {
  const taints = ['NoSchedule', 'NoExecute'].map((effect) => ({ key: 'node.kubernetes.io/unreachable', effect }));
  const up = node('w2');
  const conditions = [{ type: 'Ready', status: 'Unknown' }];
  const down = { ...up, spec: { taints }, status: { ...up.status, conditions } };
  const web = running(deployment('web', 2, { tolerations: [{ operator: 'Exists' }] }), ['w1', 'w1']);
  expect(findings('rollout-stalls', [node('w1'), down, web])).toMatchObject([
    { object: { name: 'web' }, message: expect.stringContaining('w2 does not answer') },
  ]);
});
