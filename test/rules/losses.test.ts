import { describe, expect, test } from 'vitest';
import { apart, deployment, findings, node, running, workers, workload } from '../support/objects.ts';

const masters = (...zones: string[]) =>
  zones.map((zone, at) => node(`m${at}`, { zone, labels: { 'node-role.kubernetes.io/control-plane': '' } }));

describe('outage', () => {
  const zoned = [node('w1', { zone: 'a' }), node('w2', { zone: 'a' }), node('w3', { zone: 'b' })];

  test.each([
    [['w1', 'w1'], 'on w1. Losing that node stops it for at least 5 min 50 s'],
    [['w1', 'w2'], 'in zone a'],
  ])('finds replicas on %j', (nodes, words) => {
    expect(findings('outage', [zoned, running(deployment('dns', 2), nodes)])).toMatchObject([
      { severity: 'warning', message: expect.stringContaining(words) },
    ]);
  });

  test('a single replica is a note, which says when it never comes back', () => {
    expect(findings('outage', [zoned, workload('StatefulSet', 'db', 1)])).toMatchObject([
      { severity: 'note', message: expect.stringContaining('indefinitely') },
    ]);
  });

  test('is quiet across zones, and where only one zone is labelled', () => {
    expect(findings('outage', [zoned, running(deployment('dns', 2), ['w1', 'w3'])])).toEqual([]);
    expect(findings('outage', [workers(2, { zone: 'a' }), running(deployment('dns', 2), ['w1', 'w2'])])).toEqual([]);
  });

  test('--strict shows what only scoring prevented', () => {
    const objects = [workers(2), deployment('dns', 2)];
    expect(findings('outage', objects)).toEqual([]);
    expect(findings('outage', objects, { strict: true })).toMatchObject([{ certainty: 'sometimes' }]);
  });
});

describe('quorum-lost', () => {
  test.each([
    [['a', 'a', 'b'], 'error', ['m0', 'm1']],
    [['a', 'a', 'a', 'b', 'b'], 'error', ['m0', 'm1', 'm2']],
    [['', ''], 'error', ['m0', 'm1']],
    [[''], 'note', ['m0']],
  ])('etcd in zones %j is a(n) %s', (zones, severity, nodes) => {
    expect(findings('quorum-lost', masters(...zones))).toMatchObject([
      { severity, nodes, object: { kind: 'Cluster' } },
    ]);
  });

  test.each([[['a', 'b', 'c']], [['a', 'a', 'a']], [['a', 'a', 'b', 'b', 'c']]])(
    'is quiet with etcd in zones %j',
    (zones) => {
      expect(findings('quorum-lost', masters(...zones))).toEqual([]);
    },
  );

  test('checks a workload only if it is marked', () => {
    const zk = workload('StatefulSet', 'zk', 3);
    expect(findings('quorum-lost', [workers(2), running(zk, ['w1', 'w1', 'w2'])])).toEqual([]);
    zk.metadata.annotations = { 'stowage.dev/quorum': 'true' };
    expect(findings('quorum-lost', [workers(2), running(zk, ['w1', 'w1', 'w2'])])).toMatchObject([
      { severity: 'error', nodes: ['w1'] },
    ]);
  });
});

describe('no-failover-room', () => {
  test('finds survivors that are too full', () => {
    const objects = [workers(2), running(deployment('web', 2, { cpu: '5' }), ['w1', 'w2'])];
    expect(findings('no-failover-room', objects)).toMatchObject([
      { severity: 'warning', certainty: 'always', nodes: ['w1', 'w2'] },
    ]);
  });

  test('is quiet when a constraint, not capacity, keeps the replacement waiting', () => {
    expect(findings('no-failover-room', [workers(2), deployment('web', 2, { cpu: '5', ...apart('web') })])).toEqual([]);
  });
});
