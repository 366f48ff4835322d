import { describe, expect, test } from 'vitest';
import { InputError, simulate } from '../../src/index.ts';
import { endingSentence } from '../../src/report/text/simulation.ts';
import {
  apart,
  pdb,
  deployment,
  inputOf,
  node,
  running,
  spread,
  workers,
  withSpec,
  workload,
  ZONE,
} from '../support/objects.ts';

const run = (objects: any[], ...disruptions: any[]) => simulate(inputOf(objects), { disruptions });
const story = ({ steps }: { steps: { message: string }[] }) => steps.map(({ message }) => message).join('\n');

describe('drains', () => {
  const router = [
    workers(3),
    deployment('router', 3, { ports: [{ containerPort: 443, hostPort: 443 }] }),
    pdb('router', { maxUnavailable: 1 }),
  ];

  test('one drain completes and leaves a pod Pending', () => {
    expect(run(router, { drain: 'w1' })).toMatchObject({ completes: true, pendingAfter: 1, certainty: 'always' });
  });

  test('the second hangs on the budget that the first spent', () => {
    const simulation = run(router, { drain: 'w1' }, { drain: 'w2' }, { drain: 'w3' });
    expect(simulation).toMatchObject({ completes: false, pendingAfter: 1, certainty: 'always' });
    expect(simulation.findings[0]).toMatchObject({ rule: 'drain-blocked', nodes: ['w2'] });
    expect(story(simulation)).not.toContain('w3 is cordoned');
  });

  test('of two workloads that race for one node, neither is said to be always left Pending', () => {
    const [web, api] = [deployment('web', 1), deployment('api', 1, apart('web'))];
    const simulation = run([workers(2), running(web, ['w1']), running(api, ['w1'])], { drain: 'w1' });
    expect(simulation).toMatchObject({ completes: true, pendingAfter: 1, certainty: 'always' });
    const stranded = simulation.findings.filter(({ rule }) => rule === 'drain-strands');
    expect(stranded.map(({ object, certainty }) => `${object.name} ${certainty}`).sort()).toEqual([
      'api sometimes',
      'web sometimes',
    ]);
  });

  test('the run that is shown adds as many nodes as pods that all leave at once need', () => {
    const spec = { nodes: { matchLabels: { pool: 'all' } }, maxCount: 5 };
    const group = { apiVersion: 'stowage.dev/v1', kind: 'NodeGroup', metadata: { name: 'all' }, spec };
    const web = running(deployment('web', 4, spread('web')), ['w1', 'w2', 'w2', 'w3']);
    const simulation = run([workers(3, { labels: { pool: 'all' } }), group, web], { drain: 'w2' });
    expect(simulation).toMatchObject({ pendingAfter: 0, nodesAdded: [{}, {}] });
  });

  test('a race for room is `sometimes`, and the worse run is shown', () => {
    const objects = [
      node('w1'),
      ['w2', 'w3'].map((name) => node(name, { cpu: '2' })),
      running(deployment('small', 2, { cpu: '1' }), ['w1', 'w1']),
      running(deployment('large', 1, { cpu: '2' }), ['w1']),
    ];
    expect(run(objects, { drain: 'w1' })).toMatchObject({ completes: true, pendingAfter: 1, certainty: 'sometimes' });
  });

  test('an unknown node is refused by name', () => {
    expect(() => run(router, { drain: 'w9' })).toThrow(
      new InputError('there is no node w9; the nodes are w1, w2 and w3'),
    );
  });
});

describe('losses', () => {
  test('a Deployment is back after 350 s, and a StatefulSet pod never', () => {
    const simulation = run(
      [workers(2), running(deployment('web', 1), ['w1']), running(workload('StatefulSet', 'db', 1), ['w1'])],
      { lose: 'w1' },
    );
    expect(simulation.steps).toContainEqual(expect.objectContaining({ action: 'delete', atSeconds: 350 }));
    expect(story(simulation)).toContain('Deployment default/web is down; 1 back after about 5 min 50 s');
    expect(story(simulation)).toContain('default/db-0 never comes back');
  });

  test('nothing is rescheduled without a quorum', () => {
    const masters = ['a', 'a', 'b'].map((zone, at) =>
      node(`m${at}`, { zone, labels: { 'node-role.kubernetes.io/master': '' } }),
    );
    const simulation = run([masters, running(deployment('web', 1), ['m0'])], { lose: `${ZONE}=a` });
    expect(simulation).toMatchObject({ completes: false, pendingAfter: 0, certainty: 'always' });
    expect(simulation.findings[0]!.rule).toBe('quorum-lost');
    expect(endingSentence(simulation)).toBe('The control plane stops, as etcd loses its quorum.');
    expect(simulation.steps.filter(({ action }) => action === 'schedule')).toEqual([]);
  });

  test('losing three of a zone’s five nodes evicts nothing', () => {
    const nodes = [1, 2, 3, 4, 5].map((at) => node(`w${at}`, { labels: { rack: at <= 3 ? 'r1' : 'r2' } }));
    expect(story(run([nodes, running(deployment('web', 1), ['w1'])], { lose: 'rack=r1' }))).toContain('evicts nothing');
  });

  test('a terminating pod on the lost node still bars its zone', () => {
    const nodes = [node('w1', { zone: 'a' }), node('w2', { zone: 'a' })];
    const objects = [nodes, running(deployment('web', 1, apart('web', ZONE)), ['w1'])];
    expect(run(objects, { lose: 'w1' }).pendingAfter).toBe(1);
    expect(run(objects, { drain: 'w1' }).pendingAfter).toBe(0);
  });
});

describe('rollouts', () => {
  test('a StatefulSet goes from the highest ordinal down to its partition', () => {
    const db = withSpec(workload('StatefulSet', 'db', 3), { updateStrategy: { rollingUpdate: { partition: 1 } } });
    const { steps, completes } = simulate(inputOf([workers(3), db]), { rollout: 'default/db' });
    expect(completes).toBe(true);
    expect(steps.filter(({ action }) => action === 'delete').map(({ pod }) => pod)).toEqual([
      'default/db-2',
      'default/db-1',
    ]);
  });

  test('a change in a later path is the rollout that is played', () => {
    const input = inputOf(
      [workers(2), running(deployment('web', 2), ['w1', 'w2'])],
      [deployment('web', 2, { nodeSelector: { disk: 'ssd' } })],
    );
    expect(simulate(input, { rollout: 'default/web' })).toMatchObject({
      completes: false,
      pendingAfter: 1,
      certainty: 'always',
    });
  });
});
