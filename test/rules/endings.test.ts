import { describe, expect, test } from 'vitest';
import { check, fix, load, simulate, simulateUpgrade } from '../../src/index.ts';
import { FINALIZER, held, job, onDisruption, webhookServedBy } from '../support/endings.ts';
import { deployment, findings, inputOf, pdb, pod, running, workers, workload } from '../support/objects.ts';

const NODES = workers(3);
const drain = (objects: any[], node = 'w1') => simulate(inputOf([NODES, objects]), { disruptions: [{ drain: node }] });
const said = ({ findings: all }: { findings: any[] }) =>
  all.filter(({ severity }) => severity !== 'note').map((each) => `${each.rule} ${each.object.name} ${each.certainty}`);
const runningJob = (more: object, nodes = ['w1'], status = {}) => {
  const [owner, ...pods] = running(job('batch', nodes.length, more), nodes);
  return [{ ...owner, status }, ...pods];
};
const summaries = (objects: any[]) => JSON.stringify(fix(inputOf([NODES, objects])).fixes);

describe.each([
  ['50-bare-pod-stops-upgrade', 'bad', ['warning pod-lost probe'], undefined],
  [
    '51-budget-selects-job-pods',
    'bad',
    ['error drain-blocked batch', 'error drain-blocked batch-nightly'],
    /release=batch/,
  ],
  [
    '51-budget-selects-job-pods',
    'bad-between-runs',
    ['error drain-blocked batch', 'error drain-blocked batch-nightly'],
    /release=batch/,
  ],
  ['56-budget-on-kind-without-scale', 'bad', ['error drain-blocked kv'], /minAvailable: 2/],
  ['56-budget-on-kind-without-scale', 'bad-with-status', ['error drain-blocked kv'], /minAvailable: 2/],
])('incident %s, %s', (name, form, expected, edit) => {
  const read = (file: string) => load([`test/fixtures/incidents/${name}/${file}.yaml`]);
  const faults = (input: any) =>
    check(input).findings.flatMap(({ severity, rule, object }) =>
      severity === 'note' ? [] : `${severity} ${rule} ${object.name}`,
    );

  test('is found, and its twin is quiet', async () => {
    expect(faults(await read(form))).toEqual(expected);
    expect(faults(await read('good'))).toEqual([]);
  });

  test('has a proved fix if an edit can do it', async () => {
    const { fixes } = fix(await read(form));
    expect(fixes).toMatchObject(edit ? [{ proved: true, steps: [expect.stringMatching(edit)] }] : []);
  });
});

describe('a PodDisruptionBudget that cannot be computed', () => {
  const web = running(deployment('web', 2), ['w1', 'w2']);

  test('is known from its own status, without the CRD', async () => {
    const input = await load(['test/fixtures/incidents/56-budget-on-kind-without-scale/bad-with-status.yaml']);
    const documents = input.documents.filter(({ object }) => object.kind !== 'CustomResourceDefinition');
    const result = simulate({ ...input, documents }, { disruptions: [{ drain: 'w1' }] });
    expect(result).toMatchObject({ completes: false, certainty: 'always' });
  });

  test("counts a Job's finished pod", () => {
    const [, first] = runningJob({});
    const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'batch', controller: true }];
    const done = {
      ...first,
      metadata: { ...first.metadata, ownerReferences, labels: { app: 'web' } },
      status: { phase: 'Succeeded' },
    };
    const objects = [web, done, pdb('web', { maxUnavailable: 1 })];
    expect(drain(objects, 'w2').findings[0]!.message).toMatch(/finished pods of Job/);
    expect(drain([web, done, pdb('web', { minAvailable: 1 })], 'w2').completes).toBe(true);
    // The drain of its own node removes it.
    expect(drain(objects, 'w1')).toMatchObject({ completes: true, certainty: 'always' });
    expect(findings('drain-blocked', [NODES, objects])).toMatchObject([{ nodes: expect.not.arrayContaining(['w1']) }]);
  });

  test('leaves a drain between the runs of a CronJob in doubt', async () => {
    const input = await load(['test/fixtures/incidents/51-budget-selects-job-pods/bad-between-runs.yaml']);
    expect(simulate(input, { disruptions: [{ drain: 'w1' }] })).toMatchObject({
      completes: true,
      certainty: 'unknown',
    });
    expect(simulateUpgrade(input).upgrade.certainty).toBe('unknown');
  });
});

describe('pod-lost', () => {
  const lone = pod('lone', { nodeName: 'w1' });
  const exitCodes = (values: number[]) => ({
    podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values } }] },
  });

  test('is reported by a drain and an upgrade too', () => {
    expect(said(drain([lone]))).toEqual(['pod-lost lone always']);
    expect(said(drain([lone], 'w2'))).toEqual([]);
    expect(simulateUpgrade(inputOf([NODES, lone])).findings.map(({ rule }) => rule)).toEqual(['pod-lost']);
  });

  test.each([
    ['static', { metadata: { ...lone.metadata, annotations: { 'kubernetes.io/config.mirror': 'x' } } }],
    ['finished', { status: { phase: 'Succeeded' } }],
    ['guard', { metadata: { name: 'etcd-guard-w1', namespace: 'openshift-etcd' } }],
    ['catalog', { metadata: { ...lone.metadata, ownerReferences: [{ kind: 'CatalogSource', name: 'c' }] } }],
  ])('leaves out a %s pod', (_, more) => {
    expect(findings('pod-lost', [NODES, { ...lone, ...more }])).toEqual([]);
  });

  test.each([
    [{ backoffLimit: 0 }, ['w1'], {}, 'always'],
    [{}, ['w1'], {}, undefined],
    [{}, ['w1'], { failed: 6 }, 'always'],
    [{ backoffLimit: 1 }, ['w1', 'w2'], {}, undefined],
    [{ backoffLimit: 1 }, ['w1', 'w1'], {}, 'always'],
    [{ backoffLimitPerIndex: 0 }, ['w1'], {}, 'always'],
    [{ backoffLimit: 0, ...onDisruption('Ignore') }, ['w1'], {}, undefined],
    [onDisruption('FailJob'), ['w1'], {}, 'always'],
    [exitCodes([42]), ['w1'], {}, undefined],
    [exitCodes([137, 143]), ['w1'], {}, 'always'],
    [exitCodes([143]), ['w1'], {}, 'unknown'],
  ])('a Job with %j on %j, status %j: %s', (spec, nodes, status, certainty) => {
    const found = findings('pod-lost', [NODES, runningJob(spec, nodes, status)]);
    expect(found.map((each) => each.certainty)).toEqual(certainty ? [certainty] : []);
  });

  test('a Job in a manifest gets a podFailurePolicy', () => {
    expect(summaries([job('batch', 1, { backoffLimit: 0 })])).toMatch(/podFailurePolicy that ignores/);
  });
});

test('with podReplacementPolicy: Failed, a pod on a lost node is not replaced', () => {
  const placed = (more: object) =>
    simulate(inputOf([NODES, runningJob(more)]), { disruptions: [{ lose: 'w1' }] }).steps.some(
      ({ action }) => action === 'schedule',
    );
  expect([placed({}), placed({ podReplacementPolicy: 'Failed' })]).toEqual([true, false]);
});

describe('a finalizer', () => {
  const [web, first, second] = running(deployment('web', 2), ['w1', 'w2']);

  test.each(['Running', 'Failed'])('on a terminating pod in phase %s holds a drain and an upgrade', (phase) => {
    const objects = [web, held(first, phase), second];
    expect(drain(objects)).toMatchObject({ completes: false, certainty: 'always' });
    expect(findings('drain-blocked', [NODES, objects])).toMatchObject([
      { nodes: ['w1'], message: expect.stringContaining(FINALIZER) },
    ]);
    expect(simulateUpgrade(inputOf([NODES, objects])).completes).toBe(false);
  });

  test('of the Job controller holds nothing, and one on a running pod leaves doubt', () => {
    expect(drain([web, held(first, 'Running', ['batch.kubernetes.io/job-tracking']), second]).completes).toBe(true);
    const marked = { ...first, metadata: { ...first.metadata, finalizers: [FINALIZER] } };
    expect(drain([web, marked, second])).toMatchObject({ completes: true, certainty: 'unknown' });
  });

  test('stalls the rollout of a StatefulSet', () => {
    const [set, member] = running(workload('StatefulSet', 'db', 1), ['w1']);
    const { findings: found } = simulate(inputOf([NODES, set, held(member, 'Failed')]), { rollout: 'default/db' });
    expect(found).toMatchObject([{ rule: 'rollout-stalls', message: expect.stringContaining(FINALIZER) }]);
  });
});

test('a paused Deployment does not roll out', () => {
  const objects = running(deployment('web', 2, {}, { paused: true }), ['w1', 'w2']);
  expect(simulate(inputOf([NODES, objects]), { rollout: 'default/web' })).toMatchObject({
    completes: false,
    certainty: 'always',
  });
  expect(findings('rollout-stalls', [NODES, objects])).toMatchObject([{ severity: 'warning' }]);
  expect(summaries(objects)).toMatch(/paused: false/);
});

describe('a webhook that must admit its own pods', () => {
  const guard = (nodes: string[], more = {}) => [
    running(deployment('guard', nodes.length), nodes),
    webhookServedBy('guard', more),
  ];

  test.each([[['w1']], [['w1', 'w1']]])('stops pod creation in a drain that takes all of %j', (nodes) => {
    expect(said(drain(guard(nodes)))).toEqual(['webhook-deadlock guard always']);
    expect(said(simulate(inputOf([NODES, guard(nodes)]), { disruptions: [{ lose: 'w1' }] }))).toContain(
      'webhook-deadlock guard always',
    );
  });

  test('blocks the next drain, as no replacement is made', () => {
    const web = [running(deployment('web', 2), ['w2', 'w2']), pdb('web', { minAvailable: 1 })];
    const twice = (more: object) =>
      simulate(inputOf([NODES, guard(['w1'], more), web]), { disruptions: [{ drain: 'w1' }, { drain: 'w2' }] })
        .completes;
    expect([twice({}), twice({ failurePolicy: 'Ignore' })]).toEqual([false, true]);
  });

  test('survives with a pod on another node', () => {
    expect(said(drain(guard(['w1', 'w2'])))).toEqual([]);
  });
});

test('a pod that waits for a quota can take the room that a drain frees', () => {
  const spec = { hard: { pods: '2' } };
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team', namespace: 'default' }, spec };
  const objects = [running(deployment('web', 1), ['w1']), running(deployment('late', 2), ['w2']), quota];
  const web = findings('drain-strands', [NODES, objects]).find(({ object }) => object.name === 'web');
  expect(web).toMatchObject({ certainty: 'sometimes', nodes: ['w1'], message: expect.stringContaining('has no room') });
});
