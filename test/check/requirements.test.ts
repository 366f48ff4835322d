import { describe, expect, test } from 'vitest';
import { check, fix, simulate, size } from '../../src/index.ts';
import { alarms, fixed, fixture, serious } from '../support/fixtures.ts';
import {
  apart,
  deployment,
  inputOf,
  node,
  pdb,
  requirement,
  running,
  spread,
  workload,
  ZONE,
} from '../support/objects.ts';

const nodes = (count: number, cpu = '8') =>
  Array.from({ length: count }, (_, at) => node(`w${at + 1}`, { cpu, zone: 'abc'[at % 3] }));
const verdictOf = (...objects: any[]) => check(inputOf(objects)).requirements[0]!;
const zonal = (replicas: number, more = {}) => deployment('web', replicas, spread('web', ZONE), more);

describe('the quorum annotation', () => {
  const on = (file: string) => fixture('faults/eks.yaml', `faults/requirements/checkout-${file}.yaml`);

  test.each([
    ['1', /only 1 Ready pod with nothing failing/],
    ['5', /3 of 5 members left, 4 needed/],
    ['pct', /3 of 5 members left, 4 needed/],
    ['recreate', /rollout .* leaves 0 of its 6 pods Ready/],
  ])('checkout-%s is an error', (file, message) => {
    expect(serious(check(on(file)))).toMatchObject([
      { rule: 'quorum-lost', severity: 'error', object: { name: 'checkout' }, message: expect.stringMatching(message) },
    ]);
  });

  test('a misspelt one is refused', () => {
    expect(() => on('typo')).toThrow(/did you mean stowage.dev\/quorum/);
  });

  test.each([
    ['1', 'Run 6 replicas'],
    ['5', 'Run 6 replicas'],
    ['recreate', 'Use the RollingUpdate strategy, with maxUnavailable: 2'],
  ])('the fix of checkout-%s', (file, step) => {
    expect(fix(on(file)).fixes.flatMap(({ steps }) => steps)).toEqual([step]);
  });
});

describe('a Requirement', () => {
  test('is violated with the scenario, the lowest count and a run, and holds with one more replica', () => {
    const needs = requirement('web', { minReady: 4, through: ['ZoneLoss'] });
    expect(verdictOf(nodes(6), zonal(5), needs)).toMatchObject({
      verdict: 'violated',
      violations: [{ through: 'ZoneLoss', lowest: 3, needed: 4, certainty: 'always', steps: expect.any(Array) }],
    });
    expect(verdictOf(nodes(6), zonal(6), needs)).toEqual({ name: 'web', verdict: 'holds', violations: [] });
    expect(fix(inputOf([nodes(6), zonal(5), needs])).fixes).toMatchObject([{ steps: ['Run 6 replicas'] }]);
  });

  test.each([
    ['80%', 'violated'],
    ['60%', 'holds'],
    ['Majority', 'holds'],
  ])('minReady %s of 5 in three zones is %s', (minReady, verdict) => {
    expect(verdictOf(nodes(6), zonal(5), requirement('web', { minReady })).verdict).toBe(verdict);
  });

  test.each([-1, '4', '120%', 'majority', 1.5])('minReady %j is refused', (minReady) => {
    expect(() => inputOf([requirement('web', { minReady })])).toThrow(/spec.minReady: expected a whole number/);
  });

  test('that selects nothing is violated', () => {
    expect(alarms(inputOf([nodes(3), zonal(3), requirement('wbe', { minReady: 0 })]))).toEqual([
      'error requirement-violated wbe',
    ]);
  });

  test('through a drain holds behind a PodDisruptionBudget, which fix tightens', () => {
    const web = [nodes(3), running(deployment('web', 4), ['w1', 'w1', 'w1', 'w2'])];
    const needs = requirement('web', { minReady: 3, through: ['Drain'] });
    expect(verdictOf(web, needs).violations).toMatchObject([{ scenario: 'drain w1', lowest: 1 }]);
    expect(verdictOf(web, needs, pdb('web', { maxUnavailable: 1 })).verdict).toBe('holds');
    const loose = inputOf([web, needs, pdb('web', { maxUnavailable: 2 })]);
    expect(check(loose).requirements[0]!.violations).toMatchObject([{ lowest: 2 }]);
    expect(check(fixed(loose)).requirements[0]!.verdict).toBe('holds');
  });

  test("must hold at an autoscaler's minimum", () => {
    const hpa = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web', namespace: 'default' },
      spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 3, maxReplicas: 9 },
    };
    const { violations } = verdictOf(nodes(6), zonal(6), hpa, requirement('web', { minReady: 4 }));
    expect(violations[0]!.message).toContain("At its autoscaler's minimum of 3");
  });

  test('is broken by the pods that a loss makes preempt it', () => {
    const urgent = running(deployment('urgent', 1, { cpu: '3', priority: 100 }), ['w3']);
    const web = running(deployment('web', 2, { cpu: '3' }), ['w1', 'w2']);
    const needs = requirement('web', { minReady: 1, through: ['NodeLoss'] });
    const crowded = [node('w1', { cpu: '4' }), node('w2', { cpu: '4' }), node('w3', { cpu: '4' })];
    expect(verdictOf(crowded, urgent, web, needs).verdict).toBe('holds');
    const both = running(deployment('urgent', 2, { cpu: '2500m', priority: 100 }), ['w3', 'w3']);
    crowded[2] = node('w3', { cpu: '6' });
    expect(verdictOf(crowded, both, web, needs).violations).toMatchObject([{ scenario: 'lose w3', lowest: 0 }]);
  });

  test('together counts several workloads as one, and its finding is on the Requirement', () => {
    const pair = (second: string) => [
      running(deployment('blue', 1), ['w1']),
      running(deployment('green', 1), [second]),
    ];
    const needs = requirement('all', { workloads: { namespaces: ['default'] }, minReady: 1, together: true });
    expect(verdictOf(nodes(6), pair('w2'), needs).verdict).toBe('holds');
    expect(verdictOf(nodes(6), pair('w4'), needs).violations).toMatchObject([
      { object: { kind: 'Requirement' }, through: 'ZoneLoss' },
    ]);
  });

  test.each([
    ['Deployment', '10m', 'holds', undefined],
    ['Deployment', '1m', 'violated', 360],
    ['StatefulSet', '1h', 'violated', null],
  ])('a lone %s pod with a maxDowntime of %s %s', (kind, maxDowntime, verdict, seconds) => {
    const needs = requirement('web', { minReady: 1, through: ['NodeLoss'], maxDowntime });
    const found = verdictOf(nodes(3), running(workload(kind, 'web', 1), ['w1']), needs);
    expect([found.verdict, found.violations[0]?.downSeconds]).toEqual([verdict, seconds]);
  });

  test('that names ZoneLoss is violated in one zone, and undecided in none', () => {
    const web = running(deployment('web', 2), ['w1', 'w2']);
    const inZone = (zone: string, through?: string[]) =>
      verdictOf(node('w1', { zone }), node('w2', { zone }), web, requirement('web', { minReady: 1, through })).verdict;
    expect([inZone('a', ['ZoneLoss']), inZone('', ['ZoneLoss']), inZone('a')]).toEqual([
      'violated',
      'undecided',
      'holds',
    ]);
  });

  test('is not proved by preferences that other new pods can outweigh', () => {
    const others = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => deployment(name, 6));
    const needs = requirement('web', { minReady: 2 });
    expect(verdictOf(nodes(9), others, deployment('web', 3), needs).verdict).not.toBe('holds');
    expect(
      verdictOf(
        nodes(9),
        others,
        deployment('web', 3, apart('web', ZONE), { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } }),
        needs,
      ).verdict,
    ).toBe('holds');
  });

  test('is judged by simulate in the scenarios that it names', () => {
    const input = inputOf([nodes(6), zonal(5), requirement('web', { minReady: 5, through: ['ZoneLoss'] })]);
    expect(simulate(input, { disruptions: [{ lose: 'zone=a' }] }).requirements).toMatchObject([
      { verdict: 'violated' },
    ]);
    expect(simulate(input, { disruptions: [{ drain: 'w1' }] }).requirements).toEqual([]);
  });
});

describe('minReady: 0', () => {
  const batch = [nodes(3, '4'), running(deployment('web', 3, { cpu: '3' }), ['w1', 'w2', 'w3'])];
  const mayGoDown = requirement('web', { minReady: 0 });

  test('turns shortages into notes, in the scenarios that it names', () => {
    expect(alarms(inputOf([batch]))).toContain('warning no-failover-room web');
    expect(alarms(inputOf([batch, mayGoDown]))).toEqual(['error rollout-stalls web']);
    expect(alarms(inputOf([batch, requirement('web', { minReady: 0, through: ['Drain'] })]))).toContain(
      'warning no-failover-room web',
    );
  });

  test('lets size leave no failover room, as a waiver does', () => {
    const waivers = [{ rule: 'no-failover-room', object: { name: 'web' }, reason: 'It can wait.' }];
    const counts = [
      size(inputOf([batch]), { pool: 'worker' }),
      size(inputOf([batch, mayGoDown]), { pool: 'worker' }),
      size(inputOf([batch]), { pool: 'worker', waivers }),
    ];
    expect(counts.map(({ count }) => count)).toEqual([4, 3, 3]);
  });
});

test('size finds the fewest nodes at which a Requirement holds, and lists one that no size meets', () => {
  const sized = (spec: object) =>
    size(inputOf([nodes(3), deployment('web', 6), requirement('web', spec)]), { pool: 'worker' });
  expect(sized({ minReady: 5, through: ['NodeLoss'] })).toMatchObject({ count: 6, limitedBy: 'Requirement web' });
  expect(sized({ minReady: 6, through: ['NodeLoss'] })).toMatchObject({
    count: null,
    beyondHelp: expect.arrayContaining([expect.objectContaining({ requirement: 'web' })]),
  });
});
