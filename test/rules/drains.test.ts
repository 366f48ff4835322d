import { describe, expect, test } from 'vitest';
import { simulate } from '../../src/index.ts';
import {
  apart,
  pdb,
  deployment,
  findings,
  HOST,
  inputOf,
  node,
  pod,
  running,
  spread,
  workers,
  withSpec,
  workload,
} from '../support/objects.ts';

const pair = (options = {}) => running(deployment('web', 2), ['w1', 'w2'], options);

describe('drain-blocked', () => {
  test.each([
    ['a PDB that allows no disruption', [pair(), pdb('web', { minAvailable: 2 })], 'needs 2 healthy pods and has 2'],
    ['a percentage that rounds up', [pair(), pdb('web', { minAvailable: '51%' })], 'needs 2 healthy pods'],
    [
      'two PDBs',
      [pair(), pdb('web', { maxUnavailable: 1 }), pdb('web', { maxUnavailable: 1 }, 'other')],
      'more than one',
    ],
    ['unready pods', [pair({ ready: false }), pdb('web', { maxUnavailable: 1 })], 'not Ready'],
  ])('finds %s, on every node that it holds', (_, objects, words) => {
    expect(findings('drain-blocked', [workers(3), objects])).toMatchObject([
      { severity: 'error', certainty: 'always', nodes: ['w1', 'w2'], message: expect.stringContaining(words) },
    ]);
  });

  test('finds a replacement that stays Pending and uses up the PDB', () => {
    const web = running(deployment('web', 6, spread('web')), ['w1', 'w1', 'w2', 'w2', 'w3', 'w3']);
    const [finding] = findings('drain-blocked', [workers(3), web, pdb('web', { maxUnavailable: 1 })]);
    expect(finding).toMatchObject({ certainty: 'always', remedy: expect.stringContaining('nodeTaintsPolicy') });
  });

  test('finds a PDB that counts by scale over a bare pod', () => {
    const lone = pod('lone', { nodeName: 'w1' }, { app: 'lone' });
    expect(findings('drain-blocked', [workers(2), lone, pdb('lone', { maxUnavailable: 1 })])).toMatchObject([
      { object: { kind: 'Pod' } },
    ]);
  });

  test('needs no nodes to see a PDB that permits no eviction', () => {
    const objects = [
      deployment('a', 1),
      pdb('a', { minAvailable: 1 }),
      workload('StatefulSet', 'b', 3),
      pdb('b', { minAvailable: 2 }),
    ];
    expect(findings('drain-blocked', objects)).toMatchObject([
      { object: { name: 'a' }, nodes: [], certainty: 'always' },
    ]);
  });

  test.each([
    ['slack', [pair(), pdb('web', { maxUnavailable: '1%' })]],
    [
      'AlwaysAllow',
      [pair({ ready: false }), pdb('web', { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' })],
    ],
    ['a DaemonSet, which is not evicted', [workload('DaemonSet', 'web', undefined), pdb('web', { maxUnavailable: 0 })]],
  ])('is quiet with %s', (_, objects) => {
    expect(findings('drain-blocked', [workers(3), objects])).toEqual([]);
  });
});

describe('drain-loops', () => {
  const web = running(deployment('web', 1, { tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }] }), ['w1']);

  test('is a warning when only scoring brings it back', () => {
    const objects = [workers(2, { cpu: '4' }), web, pod('filler', { cpu: '3', nodeName: 'w2' })];
    expect(findings('drain-loops', objects)).toMatchObject([
      { severity: 'warning', certainty: 'always', nodes: ['w1'] },
    ]);
  });

  test('is an error when it has nowhere else to go', () => {
    const objects = [workers(2, { cpu: '4' }), web, pod('filler', { cpu: '4', nodeName: 'w2' })];
    expect(findings('drain-loops', objects)).toMatchObject([{ severity: 'error', certainty: 'always' }]);
    const { findings: simulated } = simulate(inputOf(objects), { disruptions: [{ drain: 'w1' }] });
    expect(simulated).toMatchObject([{ rule: 'drain-loops', severity: 'error' }]);
  });

  test('is a warning, with the run, when the nodes tie', () => {
    const [finding] = findings('drain-loops', [workers(2), web]);
    expect(finding).toMatchObject({ severity: 'warning', certainty: 'sometimes' });
    expect(finding!.steps).toContainEqual(expect.objectContaining({ action: 'schedule', node: 'w1' }));
  });

  test('finds a template that names its node', () => {
    expect(findings('drain-loops', [workers(2), deployment('web', 1, { nodeName: 'w1' })])).toMatchObject([
      { severity: 'error' },
    ]);
  });

  test('is quiet without the toleration', () => {
    expect(findings('drain-loops', [workers(2), pair()])).toEqual([]);
  });
});

describe('drain-strands', () => {
  test('is a warning when the workload is down meanwhile', () => {
    const objects = [workers(2), running(deployment('db', 1, { nodeSelector: { [HOST]: 'w1' } }), ['w1'])];
    expect(findings('drain-strands', objects)).toMatchObject([{ severity: 'warning', nodes: ['w1'] }]);
  });

  test('is a note when the pod only waits for its node and service holds', () => {
    expect(findings('drain-strands', [workers(2), deployment('web', 2, apart('web'))])).toMatchObject([
      { severity: 'note', certainty: 'always' },
    ]);
  });

  test('follows a volume that was provisioned in the zone where the pod was first scheduled', () => {
    const zonal = {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'zonal' },
      provisioner: 'disk.example.com',
      volumeBindingMode: 'WaitForFirstConsumer',
    };
    const db = withSpec(workload('StatefulSet', 'db', 1), {
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { storageClassName: 'zonal' } }],
    });
    const [finding] = findings('drain-strands', [node('w1', { zone: 'a' }), node('w2', { zone: 'b' }), zonal, db]);
    expect(finding).toMatchObject({
      severity: 'warning',
      certainty: 'always',
      message: expect.stringContaining('the volume pvc-data-db-0 needs'),
    });
  });
});
