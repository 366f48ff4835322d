import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { check } from '../../src/index.ts';
import { kubectl } from '../operator/support.ts';
import { deployment, inputOf, pod, workload } from '../support/objects.ts';
import { ref, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const RULES = ['never-evicted', 'tolerates-condition', 'tolerates-cordon', 'tolerates-everything'];
const condition = (name: string) => `node.kubernetes.io/${name}`;
const KEYS = [
  '',
  'team',
  ...[
    'unschedulable',
    'not-ready',
    'unreachable',
    'disk-pressure',
    'memory-pressure',
    'pid-pressure',
    'network-unavailable',
    'out-of-service',
  ].map(condition),
];
const EFFECTS = [
  {},
  ...['NoSchedule', 'PreferNoSchedule', 'NoExecute'].map((effect) => ({ effect })),
  { effect: 'NoExecute', tolerationSeconds: 60 },
];
const MATCHES = [{ operator: 'Exists' }, {}, { operator: 'Equal', value: 'x' }];
const EVERYTHING = [{ operator: 'Exists' }];
const limited = (key: string) => ({
  key: condition(key),
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 60,
});

const lists: object[][] = [
  [],
  ...KEYS.flatMap((key) =>
    EFFECTS.flatMap((effect) =>
      (key ? MATCHES : EVERYTHING).map((match) => [{ ...(key && { key }), ...effect, ...match }]),
    ),
  ),
  [limited('not-ready'), limited('unreachable'), ...EVERYTHING],
  [...EVERYTHING, limited('not-ready'), limited('unreachable')],
  [limited('not-ready'), ...EVERYTHING],
];

const WAIVERS = [
  'tolerates-cordon: it drains nodes',
  ' never-evicted : local disk\n\ntolerates-everything:why: not',
  'tolerates-cordon',
  'tolerates-cordon:  \nnever-evicted: yes',
  'not tolerates-cordon: no',
];

function waived(text: string, onTemplate: boolean) {
  const object = deployment('app', 1, { tolerations: EVERYTHING });
  (onTemplate ? object.spec.template : object).metadata.annotations = { 'stowage.dev/allow': text };
  return object;
}

const batch = {
  template: workload('Job', 'app', undefined, { tolerations: EVERYTHING, restartPolicy: 'Never' }).spec.template,
};
const TABLE = [
  ...lists.map((tolerations) => deployment('app', 1, { tolerations })),
  ...WAIVERS.flatMap((text) => [waived(text, false), waived(text, true)]),
  ...['StatefulSet', 'ReplicaSet', 'DaemonSet'].map((kind) =>
    workload(kind, 'app', undefined, { tolerations: EVERYTHING }),
  ),
  { apiVersion: 'batch/v1', kind: 'Job', metadata: {}, spec: batch },
  { apiVersion: 'batch/v1', kind: 'CronJob', metadata: {}, spec: { schedule: '@daily', jobTemplate: { spec: batch } } },
  pod('app', { tolerations: EVERYTHING }),
  pod('app'),
].map((object, at) => ({ ...object, metadata: { ...object.metadata, name: `case-${at}`, namespace: 'default' } }));

let plane: ControlPlane;
const offender = (namespace: string) => ({
  ...deployment('app', 1, { tolerations: EVERYTHING }),
  metadata: { name: 'app', namespace },
});
const apply = (object: object) =>
  plane.kubectl(['create', '--dry-run=server', '--validate=false', '-f', '-'], JSON.stringify(object));

/** The Warning headers of a dry run. kubectl would take too long for the whole table. */
async function warningsFor(object: any): Promise<string> {
  const path = (await plane.api.pathOf(object)).replace(/\/[^/]+$/, '?dryRun=All');
  const headers = { authorization: `Bearer ${plane.token}`, 'content-type': 'application/json' };
  const call = request(plane.url + path, { method: 'POST', headers, ca: readFileSync(plane.caFile) });
  const [response] = await once(call.end(JSON.stringify(object)), 'response');
  expect(response.resume().statusCode).toBe(201);
  return response.headers.warning ?? '';
}

beforeAll(async () => {
  plane = await startControlPlane();
  for (const name of ['deny', 'ignore']) {
    await plane.api.create({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { 'stowage.dev/tolerations': name } },
    });
  }
  await plane.api.create({ ...offender('deny'), metadata: { name: 'earlier', namespace: 'deny' } });
  await kubectl(plane, 'apply', '-k', 'deploy/policy');
  await until(async () => (await apply(offender('deny'))).code !== 0 && (await apply(offender('default'))).stderr);
});

afterAll(() => plane?.stop());

test(`the policy warns of just what the rules find, on ${TABLE.length} workloads`, async () => {
  const { findings } = check(inputOf(TABLE));
  const [found, warned]: Record<string, string[]>[] = [{}, {}];
  for (const object of TABLE) {
    const key = JSON.stringify(object);
    const own = findings.filter((finding) => finding.object.name === object.metadata.name);
    found[key] = RULES.filter((rule) => own.some((finding) => finding.rule === rule));
    const warnings = await warningsFor(object);
    expect(warnings).not.toContain('resulted in error');
    warned[key] = RULES.filter((rule) => warnings.includes(`: ${rule}: `));
  }
  expect(warned).toEqual(found);
  expect(new Set(Object.values(found).flat()).size).toBe(RULES.length);
});

test('a namespace label makes it deny, or look away', async () => {
  expect((await apply(offender('deny'))).stderr).toMatch(/denied request: tolerates-cordon/);
  expect(await apply(offender('ignore'))).toMatchObject({ code: 0, stderr: '' });
});

test('a workload that was there first can still be scaled, but not made worse', async () => {
  const earlier = ref('apps/v1', 'Deployment', 'earlier', 'deny');
  expect((await plane.api.patch(earlier, { spec: { replicas: 2 } })).spec.replicas).toBe(2);
  const tolerations = [...EVERYTHING, limited('not-ready')];
  await expect(plane.api.patch(earlier, { spec: { template: { spec: { tolerations } } } })).rejects.toThrow(/denied/);
});
