import { describe, expect, it } from 'vitest';
import { machines } from '../../../src/commands/machines.ts';
import { check } from '../../../src/index.ts';
import { pickFailureDomain } from '../../../src/platforms/machines/failure-domain.ts';
import { stowage } from '../../support/cli.ts';
import { findings, inputOf, node } from '../../support/objects.ts';
import { SHARED, shared } from '../../support/shared.ts';
import { clusterApi, machineSet, planOf, trace } from './support.ts';

const run = (items: any[], ...flags: string[]) =>
  stowage(['machines', '-', ...flags], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
const masters = (...zones: string[]) =>
  zones.map((zone, at) => node(`node-m${at + 1}`, { zone, labels: { 'node-role.kubernetes.io/control-plane': '' } }));
const EXTERNAL = {
  kubeadmConfigSpec: { clusterConfiguration: { etcd: { external: { endpoints: ['https://etcd'] } } } },
};

describe('machines that could not be read', () => {
  const whole = clusterApi('a b c', 'a, b, c');

  it.each([
    ['no Machine', whole.slice(0, 2), 'counts 3 machines, but the input has none'],
    ['one Machine too few', whole.slice(0, -1), 'counts 3 machines, but the input has 2'],
    ['no Cluster', whole.slice(1), 'lists the failure domains, is not in the input'],
    ['only a running Cluster', [{ ...whole[0], status: { controlPlaneReady: true } }], 'has none of its machines'],
  ])('are an error and never a pick, with %s', (_, objects, error) => {
    const { status, stderr, json } = run(objects, '-o', 'json', '--replicas', '5');
    expect(json().controlPlanes[0]).toMatchObject({ outcome: 'unreadable', nextAdd: [], nextRemove: [], steps: [] });
    expect([status, stderr]).toEqual([2, expect.stringContaining(error)]);
  });

  it('are told apart by the picker, and listed by check as not checked', () => {
    expect(pickFailureDomain([], { unreadable: 'forbidden' })).toEqual({ outcome: 'unreadable', reason: 'forbidden' });
    const report = check(inputOf(whole.slice(0, -1)));
    expect([report.findings, report.notModelled[0]!.reason]).toEqual([[], expect.stringContaining('not checked')]);
  });

  it('are not confused with a cluster that has no failure domains', () => {
    expect(run(clusterApi('', '-, -, -'))).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('which is fine'),
    });
    expect(run([node('w1')])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no control-plane machines'),
    });
  });
});

describe('sequences', () => {
  it('shows quorum and tolerance at each step', () => {
    const { steps } = planOf(clusterApi('a b c', 'a, b, c'), { replicas: 5 });
    expect(steps).toMatchObject([
      { add: 'a', ties: ['b', 'c'], after: { members: 4, needed: 3, survivesDomainLoss: false, fatalDomains: ['a'] } },
      { add: 'b', ties: ['c'], after: { members: 5, needed: 3, survivesDomainLoss: true } },
    ]);
  });

  it('exits with 1 when a sequence that was asked for stops short', () => {
    expect(run(clusterApi('a b c', 'a, a, b sick'), '--rollout')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('waits until m3'),
    });
  });

  it.each([
    [clusterApi('a b', 'a'), 4, 'must be odd'],
    [clusterApi('a b', 'a'), 0, 'give 1 to'],
    [clusterApi('a b', 'a, a, b', { maxSurge: 0 }), 1, 'needs at least 3'],
    [machineSet(3, 'a b c', 'a, b, c'), 5, 'immutable'],
  ])('refuses a count that the API server would (%#)', (objects, replicas, why) => {
    expect(() => planOf(objects, { replicas })).toThrow(why);
  });

  it('takes an even count where etcd is external', () => {
    expect(trace(planOf(clusterApi('a b', 'a', { spec: EXTERNAL }), { replicas: 2 }))).toBe('+b');
  });

  it('rolls machines of another version, and those older than a rollout.after that has passed', () => {
    expect(planOf(clusterApi('a b c', 'a, b, c', { spec: { version: 'v1.35.0' } })).steps).toHaveLength(6);
    const timed = clusterApi('a b c', 'a, b, c', { spec: { rollout: { after: '2026-01-01T12:00:00Z' } } });
    expect(trace(planOf(timed, { now: Date.UTC(2026, 5) }))).toBe('+a -m1');
    expect(trace(planOf(timed, { now: Date.UTC(2025, 5) }))).toBe('');
  });

  it('keeps clusters apart, and leaves workers out', () => {
    const other = clusterApi('a b', 'a').map((object) => ({
      ...object,
      metadata: { ...object.metadata, namespace: 'other' },
    }));
    const [, , first] = clusterApi('a b', 'b');
    const worker = { ...first, metadata: { name: 'worker', namespace: 'other' } };
    const { controlPlanes } = machines(inputOf([clusterApi('a b', 'b'), other, worker]));
    expect(controlPlanes.map(({ namespace, nextAdd }) => [namespace, nextAdd])).toEqual([
      ['default', ['a']],
      ['other', ['b']],
    ]);
  });
});

describe('domains added to a living cluster', () => {
  it("offers to back-fill from a machine's status or its Node, and replaces only what it must", () => {
    const plan = planOf([...clusterApi('a b c', '- @a, -, z'), ...masters('a', 'b')], { rebalance: true });
    expect(plan.machines.map(({ zone, states }: any) => [zone, ...states])).toEqual([
      ['a', 'no-domain'],
      ['b', 'no-domain'],
      ['z', 'unknown-domain'],
    ]);
    expect(plan.backfill).toEqual([
      { machine: 'm1', failureDomain: 'a' },
      { machine: 'm2', failureDomain: 'b' },
    ]);
    expect(trace(plan)).toBe('+c -m3');
  });

  it("knows Azure's zone labels", () => {
    expect(planOf([...clusterApi('1 2 3', '-'), ...masters('westeurope-2')]).backfill).toEqual([
      { machine: 'm1', failureDomain: '2' },
    ]);
  });

  it('adds before it removes, even with no surge', () => {
    expect(trace(planOf(clusterApi('a b c', 'a, a, a', { maxSurge: 0 }), { rebalance: true }))).toBe('+b -m1 +c -m2');
  });

  it('quotes a strange domain in the command that it offers', () => {
    expect(run(clusterApi("it's", "- @it's")).stdout).toContain(`-p '{"spec":{"failureDomain":"it'\\''s"}}'`);
  });
});

describe('check', () => {
  it.each([
    ['a b c', 'a, b, c', [], []],
    ['a b c', 'a old, b old, c old, a', [], []],
    ['a', 'a, a, a', [], []],
    ['', '-, -, -', [], []],
    ['a b c', '- @a, - @b, - @c', [], []],
    ['a b', 'a, a, b', [], ['error']],
    ['a b c', 'a, a, b', ['warning'], ['error']],
    ['a b c', 'a, a, a', ['warning'], ['error']],
    ['a b c', '-, -, -', ['warning'], []],
    ['a b', 'a, b, z', ['note'], []],
    ['a b c', 'a, b, c sick', [], ['error']],
  ])('domains "%s" with machines "%s"', (domains, listed, unbalanced, quorum) => {
    const severities = (rule: string) => findings(rule, clusterApi(domains, listed)).map(({ severity }) => severity);
    expect([severities('machines-unbalanced'), severities('quorum-lost')]).toEqual([unbalanced, quorum]);
  });

  it('leaves quorum alone where etcd is external, and only notes a single machine', () => {
    expect(findings('quorum-lost', clusterApi('a b', 'a, a, b', { spec: EXTERNAL }))).toEqual([]);
    expect(findings('quorum-lost', clusterApi('a b', 'a', { replicas: 1 }))).toMatchObject([{ severity: 'note' }]);
  });

  it('says once what both the Machines and their Nodes show', () => {
    const objects = clusterApi('a b', 'a, a, b');
    const kinds = (nodes: any[]) => findings('quorum-lost', [objects, nodes]).map(({ object }) => object.kind);
    expect([kinds(masters('a', 'a', 'b')), kinds(masters('', '', ''))]).toEqual([['Cluster'], ['KubeadmControlPlane']]);
  });

  it('judges a ControlPlaneMachineSet', () => {
    expect(findings('machines-unbalanced', machineSet(3, 'a b c', 'a, b, a', { state: 'Inactive' }))).toMatchObject([
      { object: { kind: 'ControlPlaneMachineSet' }, remedy: expect.stringContaining('once its spec.state is Active') },
    ]);
  });
});

describe.skipIf(!SHARED)('samples', () => {
  const sample = (name: string) => stowage(['machines', shared('samples/clusters', name)]).stdout;

  it('shows the AWS must-gather as 2+1, with what that risks', () => {
    expect(sample('openshift-aws-must-gather')).toMatch(
      /spread 2\+1: 2 in us-east-1b, 1 in us-east-1c.\n +Losing us-east-1b loses etcd's quorum/,
    );
  });

  it('shows the Insights archive as safe', () => {
    expect(sample('openshift-4.17-insights')).toMatch(/spread 1\+1\+1.*\n.*survives the loss of any one domain/);
  });
});
