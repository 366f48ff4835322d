import { describe, expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import {
  apart,
  deployment,
  findings,
  HOST,
  inputOf,
  node,
  pod,
  running,
  spread,
  workers,
  workload,
  ZONE,
} from '../support/objects.ts';

const TAINTED = { taints: [{ key: 'gpu', effect: 'NoSchedule' }] };
const agent = (spec = {}) => workload('DaemonSet', 'agent', undefined, spec);

describe('unschedulable', () => {
  test.each([
    ['capacity', { cpu: '9' }, 'cpu is 1 short: needs 9, with 8 free of 8'],
    ['a label', { nodeSelector: { disk: 'ssd' } }, 'nodeSelector needs disk=ssd'],
    ['a free domain', apart('web'), `is already in ${HOST}=w1`],
    ['a port', { ports: [{ containerPort: 80, hostPort: 80 }] }, 'host port TCP/80 is held by default/web-'],
  ])('names what is in the way when it lacks %s', (_, spec, words) => {
    const [finding] = findings('unschedulable', [workers(2), deployment('web', 3, spec)]);
    expect(finding).toMatchObject({
      severity: 'error',
      certainty: 'always',
      object: { kind: 'Deployment', name: 'web' },
    });
    expect(finding!.message).toContain(words);
  });

  test('is a warning when only some orders of arrival strand a pod', () => {
    const objects = [
      workers(2, { cpu: '2' }),
      deployment('small', 2, { cpu: '1' }),
      deployment('large', 1, { cpu: '2' }),
    ];
    expect(findings('unschedulable', objects)).toMatchObject([
      { severity: 'warning', certainty: 'sometimes', object: { name: 'large' } },
    ]);
  });

  test('falls on the victim when a pod preempts', () => {
    const objects = [
      workers(1),
      running(deployment('batch', 1, { cpu: '6' }), ['w1']),
      deployment('urgent', 1, { cpu: '6', priority: 10 }),
    ];
    expect(findings('unschedulable', objects).map(({ object }) => object.name)).toEqual(['batch']);
  });

  test('reports a pod that admission refuses', () => {
    const limits = {
      apiVersion: 'v1',
      kind: 'LimitRange',
      metadata: { name: 'l' },
      spec: { limits: [{ type: 'Container', min: { cpu: '1' } }] },
    };
    expect(findings('unschedulable', [workers(1), limits, deployment('web', 1)])[0]!.message).toContain(
      'minimum cpu usage per Container is 1, but request is 100m',
    );
  });

  test('leaves another scheduler unjudged, and says so', () => {
    const report = check(inputOf([workers(1), deployment('job', 1, { cpu: '99', schedulerName: 'volcano' })]));
    expect(report.findings).toEqual([]);
    expect(report.notModelled).toMatchObject([{ object: { name: 'job' }, reason: expect.stringContaining('volcano') }]);
  });

  test('takes a gated pod as waiting by design', () => {
    expect(findings('unschedulable', [workers(1), pod('p', { schedulingGates: [{ name: 'quota' }] })])).toMatchObject([
      { severity: 'note' },
    ]);
  });
});

describe('would-not-return', () => {
  test('finds a pod whose label has gone', () => {
    const objects = [workers(2), running(deployment('web', 1, { nodeSelector: { role: 'master' } }), ['w1'])];
    expect(findings('would-not-return', objects)).toMatchObject([{ severity: 'error', nodes: ['w1'] }]);
  });

  test('finds a pod whose only node has gained a taint', () => {
    const [finding] = findings('would-not-return', [node('w1', TAINTED), running(deployment('web', 1), ['w1'])]);
    expect(finding!.message).toContain('gpu:NoSchedule');
  });

  test('is quiet when another node would take it, or its own is only cordoned', () => {
    const web = running(deployment('web', 1), ['w1']);
    expect(findings('would-not-return', [node('w1', TAINTED), node('w2'), web])).toEqual([]);
    expect(findings('would-not-return', [node('w1', { unschedulable: true }), web])).toEqual([]);
  });
});

describe('ineffective-spread', () => {
  test.each([
    ['a selector that misses its own pods', apart('other'), 'does not match its own pods'],
    ['a key that no node has', apart('web', 'rack'), 'none of its nodes has that label'],
    ['one domain', spread('web', ZONE), 'all its nodes are in one domain'],
  ])('finds %s', (_, spec, words) => {
    expect(findings('ineffective-spread', [workers(3, { zone: 'a' }), deployment('web', 2, spec)])).toMatchObject([
      { severity: 'warning', message: expect.stringContaining(words) },
    ]);
  });

  test('leaves alone a rule that works, one replica, and anti-affinity to another workload', () => {
    const objects = [
      workers(4),
      deployment('a', 2, apart('a')),
      deployment('b', 1, spread('b', ZONE)),
      deployment('c', 2, apart('a')),
    ];
    expect(findings('ineffective-spread', objects)).toEqual([]);
  });

  test('without nodes, checks only the selector', () => {
    const objects = [deployment('a', 2, spread('a', ZONE)), deployment('b', 2, spread('typo'))];
    expect(findings('ineffective-spread', objects).map(({ object }) => object.name)).toEqual(['b']);
  });
});

describe('daemonset-gap', () => {
  test('finds a pod that a later taint would keep from coming back', () => {
    expect(findings('daemonset-gap', [node('w1'), node('w2', TAINTED), running(agent(), ['w1', 'w2'])])).toMatchObject([
      { nodes: ['w2'] },
    ]);
  });

  test('finds a node too full for it', () => {
    const objects = [
      workers(2, { cpu: '2' }),
      running(deployment('web', 3, { cpu: '650m' }), ['w1', 'w1', 'w1']),
      agent(),
    ];
    expect(findings('daemonset-gap', objects)).toMatchObject([
      { nodes: ['w1'], message: expect.stringContaining('50m short') },
    ]);
  });

  test('is quiet about a tainted node that it never ran on', () => {
    expect(findings('daemonset-gap', [node('w1'), node('w2', TAINTED), agent()])).toEqual([]);
  });
});

describe('webhook-deadlock', () => {
  const webhook = (app: string, more = {}) => [
    deployment(app, 1),
    { apiVersion: 'v1', kind: 'Service', metadata: { name: app }, spec: { selector: { app } } },
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: app },
      webhooks: [
        {
          name: `${app}.example.com`,
          clientConfig: { service: { namespace: 'default', name: app } },
          rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
          ...more,
        },
      ],
    },
  ];
  const except = (key: string, value: string) => ({ matchExpressions: [{ key, operator: 'NotIn', values: [value] }] });

  test('finds a webhook that covers its own pods', () => {
    expect(findings('webhook-deadlock', [workers(2), webhook('gate')])).toMatchObject([
      { severity: 'error', object: { name: 'gate' } },
    ]);
  });

  test('finds two that cover each other', () => {
    const pair = ['a', 'b'].map((app) => webhook(app, { objectSelector: except('app', app) }));
    expect(findings('webhook-deadlock', pair).map(({ object }) => object.name)).toEqual(['a', 'b']);
  });

  test.each([{ failurePolicy: 'Ignore' }, { namespaceSelector: except('kubernetes.io/metadata.name', 'default') }])(
    'is quiet with %j',
    (more) => {
      expect(findings('webhook-deadlock', [workers(2), webhook('gate', more)])).toEqual([]);
    },
  );
});
