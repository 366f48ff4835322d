import { describe, expect, test } from 'vitest';
import { fix } from '../../src/fix/fix.ts';
import { check, plan, simulate, simulateUpgrade } from '../../src/index.ts';
import {
  deployment,
  findings,
  HOST,
  inputOf,
  node,
  running,
  spread,
  workers,
  workload,
  ZONE,
} from '../support/objects.ts';

const priorityClass = (name: string, value: number, more = {}) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value,
  ...more,
});
const classes = [
  priorityClass('high', 100),
  priorityClass('spare', -10),
  priorityClass('patient', 100, { preemptionPolicy: 'Never' }),
];
const HIGH = { priorityClassName: 'high', cpu: '6' };
const summaries = (objects: any[]) => JSON.stringify(fix(inputOf(objects)).fixes);

describe('preempts', () => {
  const batch = (spec = {}) => running(deployment('batch', 1, { cpu: '6', ...spec }), ['w2']);
  const api = running(deployment('api', 1, HIGH), ['w1']);
  const full = [workers(2), classes, api, batch()];
  const finding = { rule: 'preempts', severity: 'warning', object: { name: 'api' }, victims: ['default/batch-h1-0'] };

  test('in check, and not with a spare node or preemptionPolicy Never', () => {
    expect(findings('preempts', full)).toMatchObject([{ ...finding, certainty: 'always' }]);
    expect(findings('preempts', [full, node('w3')])).toEqual([]);
    const patient = running(deployment('api', 1, { cpu: '6', priorityClassName: 'patient' }), ['w1']);
    expect(findings('preempts', [workers(2), classes, patient, batch()])).toEqual([]);
  });

  test.each([{ disruptions: [{ drain: 'w1' }] }, { disruptions: [{ lose: 'w1' }] }, { rollout: 'default/api' }])(
    'in %j',
    (scenario) => {
      const found = simulate(inputOf(full), scenario).findings.filter(({ rule }) => rule === 'preempts');
      expect(found).toMatchObject([{ ...finding, certainty: 'always' }]);
    },
  );

  test('in an upgrade', () => {
    expect(simulateUpgrade(inputOf(full)).findings.filter(({ rule }) => rule === 'preempts')).toMatchObject([
      { object: { name: 'api' } },
    ]);
  });

  test('is a note for placeholders', () => {
    expect(findings('preempts', [workers(2), classes, api, batch({ priorityClassName: 'spare' })])).toMatchObject([
      { severity: 'note' },
    ]);
  });

  test('is only sometimes where the order of replacements decides', () => {
    const small = running(deployment('small', 1, { cpu: '2' }), ['w1']);
    const objects = [workers(1), node('w2', { cpu: '7' }), classes, api, small];
    expect(simulate(inputOf(objects), { disruptions: [{ drain: 'w1' }] }).findings).toContainEqual(
      expect.objectContaining({ rule: 'preempts', certainty: 'sometimes' }),
    );
  });

  test('a DaemonSet that takes its node is found in check and plan', () => {
    const objects = [node('w2'), classes, batch(), workload('DaemonSet', 'agent', undefined, HIGH)];
    expect(findings('preempts', objects)).toMatchObject([{ object: { name: 'agent' }, certainty: 'always' }]);
    expect(plan(inputOf(objects)).preemptions).toMatchObject([{ node: 'w2', victims: ['default/batch-h1-0'] }]);
  });

  test('fix takes the surge away', () => {
    const pair = running(deployment('api', 2, { ...HIGH, cpu: '4', ports: [{ hostPort: 80 }] }), ['w1', 'w2']);
    const filler = running(deployment('batch', 1, { cpu: '6' }), ['w3']);
    expect(findings('preempts', [workers(3), classes, pair, filler])).toHaveLength(1);
    const alone = [
      node('w2'),
      classes,
      running(deployment('api', 1, { ...HIGH, cpu: '3' }), ['w2']),
      batch({ cpu: '4' }),
    ];
    expect(findings('preempts', alone)[0]!.message).toContain('next rollout');
    expect(summaries(alone)).toContain('maxSurge: 0');
  });
});

describe('wrong-platform', () => {
  const on = (name: string, os: string, arch: string, more = {}) =>
    node(name, { labels: { 'kubernetes.io/os': os, 'kubernetes.io/arch': arch }, ...more });
  const mixed = [on('lin', 'linux', 'amd64'), on('arm', 'linux', 'arm64'), on('win', 'windows', 'amd64')];
  const image = (name: string) => ({ containers: [{ name: 'main', image: name }] });

  test.each([
    [{}, []],
    [{ os: { name: 'linux' } }, ['win']],
    [{ os: { name: 'windows' } }, ['arm', 'lin']],
    [{ hostPID: true }, ['win']],
    [{ hostPID: false, securityContext: { runAsNonRoot: true, seLinuxOptions: {} } }, []],
    [{ securityContext: { runAsUser: 0 } }, ['win']],
    [{ securityContext: { runAsUser: 0 }, nodeSelector: { 'kubernetes.io/os': 'windows' } }, []],
    [{ securityContext: { windowsOptions: { hostProcess: true } } }, ['arm', 'lin']],
    [image('app:1.2-amd64'), ['arm']],
    [image('arm64v8/redis'), ['lin', 'win']],
    [image('arm64.example.com/charm64:1'), []],
    [{ ...image('app:1.2-amd64'), nodeSelector: { 'kubernetes.io/arch': 'amd64' } }, []],
  ])('%j cannot run on %j', (spec, nodes) => {
    expect(findings('wrong-platform', [mixed, deployment('web', 1, spec)]).flatMap((each) => each.nodes)).toEqual(
      nodes,
    );
  });

  test('a taint or a Ready pod there clears it', () => {
    const tainted = on('win', 'windows', 'amd64', { taints: [{ key: 'os', effect: 'NoSchedule' }] });
    expect(findings('wrong-platform', [mixed[0], tainted, deployment('web', 1, { hostPID: true })])).toEqual([]);
    expect(findings('wrong-platform', [mixed, running(deployment('web', 1, image('app:amd64')), ['arm'])])).toEqual([]);
  });

  test.each([
    [{ reason: 'ErrImagePull', message: 'secret-host: no match for platform in manifest' }, ['always']],
    [{ reason: 'ImagePullBackOff' }, ['unknown']],
    [{ reason: 'CrashLoopBackOff' }, []],
    [{ reason: 'ContainerCreating' }, []],
  ])('one pod in %j gives %j', (waiting, certainties) => {
    const [owner, good, bad] = running(deployment('web', 2), ['lin', 'arm']);
    const failing = { ...bad, status: { phase: 'Pending', containerStatuses: [{ name: 'main', state: { waiting } }] } };
    const found = findings('wrong-platform', [mixed, owner, good, failing]);
    expect(found.map(({ certainty }) => certainty)).toEqual(certainties);
    expect(JSON.stringify(found)).not.toContain('secret-host');
  });

  test('fix selects the architecture', () => {
    expect(summaries([mixed, deployment('web', 1, image('app:amd64'))])).toContain('kubernetes.io/arch=amd64');
  });
});

describe('the cause that matters', () => {
  test('the node with the smallest shortfall is cited, and only its like are likewise', () => {
    const nodes = [node('tiny', { cpu: '1' }), workers(2)];
    const load = [running(deployment('a', 1, { cpu: '7' }), ['w1']), running(deployment('b', 1, { cpu: '5' }), ['w2'])];
    expect(findings('unschedulable', [nodes, load, deployment('web', 1, { cpu: '4' })])[0]!.message).toMatch(
      /on w2, cpu is 1 short.*\(likewise w1\)/,
    );
  });

  test('the taint of the only node that is large enough is cited', () => {
    const big = node('big', { cpu: '32', taints: [{ key: 'big', effect: 'NoSchedule' }] });
    expect(findings('unschedulable', [workers(1), big, deployment('web', 1, { cpu: '16' })])).toMatchObject([
      {
        message: expect.stringContaining('on big, it does not tolerate big:NoSchedule'),
        remedy: expect.stringContaining('tolerations'),
      },
    ]);
  });

  test('no node is advised for a local volume', () => {
    const required = { nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values: ['w1'] }] }] };
    const storage = [
      { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec: { nodeAffinity: { required } } },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data', namespace: 'default', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
        spec: { volumeName: 'disk' },
        status: { phase: 'Bound' },
      },
    ];
    const db = running(
      deployment('db', 1, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
      ['w1'],
    );
    const [found] = findings('drain-strands', [workers(2), storage, db]);
    expect(found!.message).toContain('w1 is cordoned, and its volume disk is on no other node');
    expect(found!.remedy).not.toMatch(/add a node/i);
  });

  const zoned = ['a', 'b', 'c'].map((zone) => node(zone, { zone }));

  test('a hard spread that holds replacements back after a zone loss is a note', () => {
    const web = (more = {}) => deployment('web', 3, spread('web', ZONE, more));
    for (const objects of [web(), running(web(), ['a', 'b', 'c'])])
      expect(findings('no-failover-room', [zoned, objects])).toMatchObject([{ severity: 'note', certainty: 'always' }]);
    expect(findings('no-failover-room', [zoned, web({ nodeTaintsPolicy: 'Honor' })])).toEqual([]);
    expect(
      findings('no-failover-room', [zoned, running(deployment('web', 2, spread('web', ZONE)), ['a', 'b'])]),
    ).toEqual([]);
  });

  test('it is a warning when the quorum stays lost', () => {
    const web = deployment('web', 4, spread('web', ZONE));
    web.metadata.annotations = { 'stowage.dev/quorum': 'true' };
    const { findings: found } = check(inputOf([zoned.slice(0, 2), running(web, ['a', 'a', 'b', 'b'])]));
    expect(found).toContainEqual(expect.objectContaining({ rule: 'no-failover-room', severity: 'warning' }));
  });
});
