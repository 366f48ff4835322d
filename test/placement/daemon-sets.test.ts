import { describe, expect, test } from 'vitest';
import { check, plan } from '../../src/index.ts';
import { Documents } from '../../src/model/document.ts';
import { decide } from '../../src/operator/decide/decide.ts';
import { podEditor } from '../../src/placement/admit.ts';
import { planText } from '../../src/report/text/plan.ts';
import { deployment, findings, inputOf, node, running, workers, workload } from '../support/objects.ts';
import { nodesOf, placement, rendered, taint } from './support.ts';

const nodes = [node('i1', { labels: { pool: 'infra' } }), node('g1', { labels: { pool: 'gpu' } }), ...workers(2)];
const ALL = ['g1', 'i1', 'w1', 'w2'];
const agent = (spec = {}) => workload('DaemonSet', 'agent', undefined, spec);
const infra = (more = {}) =>
  placement('infra', { nodes: { pool: 'infra' }, mode: 'Require', exclusive: true, ...more });
const selecting = (selector: object) => infra({ workloads: { namespaces: ['default'], selector } });
const decided = (objects: any[]) =>
  decide(inputOf(objects).documents, { established: new Set(), unreadable: new Set() });

describe('a Placement of a whole namespace', () => {
  test.each([
    ['no selector', infra()],
    ['an empty selector', selecting({})],
    ['a selector that only excludes', selecting({ matchExpressions: [{ key: 'skip', operator: 'DoesNotExist' }] })],
    ['mode Prefer', infra({ mode: 'Prefer' })],
    ['a profile', infra({ profile: 'HostedControlPlane' })],
  ])('gives a DaemonSet only tolerations: %s', (_, policy) => {
    const objects = [nodes, agent(), deployment('web', 1), policy];
    const result = rendered(objects);
    expect(Object.keys(result.pod('agent', 'DaemonSet')).sort()).toEqual(['containers', 'tolerations']);
    expect(result.pod('web').affinity).toBeDefined();
    expect(nodesOf(objects, 'agent')).toEqual(ALL);
    expect(findings('daemonset-gap', objects)).toEqual([]);
  });

  test('does not contradict one that confines the DaemonSet elsewhere', () => {
    const gpu = placement('gpu', { app: 'agent', nodes: { pool: 'gpu' }, mode: 'Require' });
    expect(nodesOf([nodes, agent(), infra(), gpu], 'agent')).toEqual(['g1']);
  });

  test("gives a DaemonSet's pod only tolerations in the webhook", () => {
    const edit = podEditor(new Documents(inputOf([nodes, infra({ profile: 'HostedControlPlane' })]).documents));
    const [, pod] = running(agent(), ['w1']);
    expect(new Set(edit(pod).map(({ path }) => path.join('.')))).toEqual(new Set(['spec.tolerations']));
  });

  test('releases a DaemonSet that it had confined, even onto a node that has filled up', () => {
    const { changes } = decided([nodes, agent(), infra({ app: 'agent', exclusive: false })]);
    const full = running(deployment('big', 1, { cpu: '8' }), ['w1']);
    const released = decided([
      nodes,
      full,
      running(changes[0]!.after, ['i1']),
      infra({ exclusive: false, app: undefined }),
    ]);
    const after: any = released.changes.find((each) => each.after.kind === 'DaemonSet')!.after;
    expect(after.spec.template.spec.affinity).toBeUndefined();
  });
});

describe('a Placement that selects a DaemonSet by label', () => {
  const policy = infra({ app: 'agent' });
  const barred = node('t1', { taints: [taint('other')] });
  const objects = [nodes, barred, running(agent(), ALL), policy];
  const LOST = 'g1, w1 and w2 lose';

  test('confines it, and check, plan and render name the nodes that lose it', () => {
    expect(nodesOf(objects, 'agent')).toEqual(['i1']);
    expect(findings('daemonset-gap', objects)).toMatchObject([
      { severity: 'warning', nodes: ['g1', 'w1', 'w2'], message: expect.stringContaining(LOST) },
    ]);
    expect(planText(plan(inputOf(objects))).replace(/\s+/g, ' ')).toContain(LOST);
    expect(rendered(objects).notices.join()).toContain(LOST);
  });

  test('is a note once the operator has applied it', () => {
    const { after } = decided(objects).changes.find((each) => each.after.kind === 'DaemonSet')!;
    expect(findings('daemonset-gap', [nodes, running(after, ['i1']), policy])).toMatchObject([
      { severity: 'note', nodes: ['g1', 'w1', 'w2'] },
    ]);
  });

  test('takes no node from one that already selects the pool', () => {
    expect(findings('daemonset-gap', [nodes, agent({ nodeSelector: { pool: 'infra' } }), policy])).toEqual([]);
  });
});

describe('a Placement that the operator has not applied', () => {
  const policy = infra({ app: 'web', nodes: { pool: 'gpu' } });
  const cluster = [
    nodes,
    running(deployment('web', 2, { cpu: '6' }), ['w1', 'w2']),
    running(deployment('old', 1), ['g1']),
  ];
  const stored = (reason: string) => ({
    ...policy,
    status: { conditions: [{ type: 'Ready', status: 'False', reason, message: 'No room.' }] },
  });

  test.each(['HeldBack', 'Contested', 'WriteFailed'])('adds no finding, and is named: %s', (reason) => {
    const report = check(inputOf([cluster, stored(reason)]));
    expect(report.findings).toEqual(check(inputOf([cluster])).findings);
    expect(report.notModelled).toContainEqual({
      object: { kind: 'Placement', namespace: '', name: 'infra' },
      reason: expect.stringContaining(`${reason}: No room.`),
    });
  });

  test('leaves another Placement of the same workload as it would be alone', () => {
    const later = placement('later', { app: 'web', nodes: { pool: 'gpu' }, mode: 'Require', replicas: 1 });
    expect(plan(inputOf([cluster, stored('HeldBack'), later])).pods).toEqual(plan(inputOf([cluster, later])).pods);
  });

  test('is simulated when a later path gives its manifest', () => {
    const { findings: found } = check(inputOf([cluster, stored('HeldBack')], [policy]));
    expect(found.map(({ rule }) => rule)).toEqual(expect.arrayContaining(['not-exclusive', 'rollout-stalls']));
  });
});
