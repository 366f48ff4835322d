import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import yaml from 'js-yaml';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { simulate } from '../../src/index.ts';
import { findings, inputOf, pod, workers, withSpec, workload } from '../support/objects.ts';
import { until } from './support/control-plane.ts';
import type { KubeObject } from './support/control-plane.ts';
import { incidentFile, STORIES } from './support/incidents.ts';
import { isolate, isolatedName, SCENARIO } from './support/isolate.ts';
import { Lab } from './support/lab.ts';
import type { Experiment, Result } from './support/lab.ts';

const FORMS = ['broken', 'fixed'] as const;
type Form = (typeof FORMS)[number];

const objectsOf = (name: string, form: Form) =>
  yaml.loadAll(readFileSync(incidentFile(name, form === 'fixed'), 'utf8')) as KubeObject[];
const idOf = (name: string, form: Form) => `${form}-${name}`;

const EXPERIMENTS = STORIES.flatMap(({ name, disruptions, rollout }) =>
  FORMS.map((form): Experiment => ({ id: idOf(name, form), objects: objectsOf(name, form), disruptions, rollout })),
);

let lab: Lab;
let results: Map<string, Result>;
const before = new Map<string, KubeObject[]>();

beforeAll(async () => {
  lab = await Lab.start();
  await lab.install(EXPERIMENTS);
  for (const { id } of EXPERIMENTS) before.set(id, await lab.pods(id));
  results = await lab.run(EXPERIMENTS);
});

afterAll(() => lab?.stop());

const isReady = ({ metadata, status }: KubeObject) =>
  !metadata.deletionTimestamp &&
  status.conditions?.some((each: any) => each.type === 'Ready' && each.status === 'True');

/** The nodes of an application's Ready pods. */
function serving(id: string, app: string, pods: KubeObject[]): string {
  const own = pods.filter((each) => each.metadata.labels.app === app && isReady(each));
  return own
    .map(({ spec }): string => spec.nodeName.replace(isolatedName(id, ''), ''))
    .sort()
    .join(' ');
}

describe.each(STORIES)('$name', ({ name, ...verdicts }) => {
  test.each(FORMS)('ends as simulate says, %s', (form) => {
    const { completes, pendingAfter } = results.get(idOf(name, form))!;
    expect([completes, pendingAfter]).toEqual(verdicts[form]);
  });
});

test.each([
  ['09-tainted-spread-domain', 'web', /^w1 w2 w3$/, /^(w\d ){6}w\d$/],
  ['13-spread-over-one-zone', 'portal', /^w1 w1$/, /^w1 w2$/],
  ['14-anti-affinity-matches-nothing', 'metrics', /^w1 w1 w1$/, /^w1 w2 w3$/],
  ['17-daemonset-on-full-node', 'log-agent', /^w2 w3$/, /^w1 w2 w3$/],
])('%s: where %s first runs', (name, app, broken, fixed) => {
  const nodes = (form: Form) => serving(idOf(name, form), app, before.get(idOf(name, form))!);
  expect(nodes('broken')).toMatch(broken);
  expect(nodes('fixed')).toMatch(fixed);
});

test.each([
  ['05-returns-to-cordon', 'operator', /^w1$/, /^w2$/],
  ['05-returns-to-cordon-noschedule', 'operator', /^w1$/, /^w2$/],
  ['06-stays-on-dead-node', 'attacher', /^$/, /^w2$/],
  ['10-cordoned-spread-domain', 'web', /^w1 w1 w2 w2 w3$/, /^w1 w1 w1 w2 w2 w2$/],
  ['11-rollout-empties-zone', 'web', /^w2 w2 w2$/, /^w1 w\d w2$/],
  ['12-dns-on-first-node', 'dns', /^w2 w3$/, /^w2 w3$/],
  ['15-zonal-volume', 'db', /^$/, /^w4$/],
  ['21-label-removed', 'reflector', /^$/, /^cp[23]$/],
])('%s: where %s runs afterwards', async (name, app, broken, fixed) => {
  const nodes = async (form: Form) => serving(idOf(name, form), app, await lab.pods(idOf(name, form)));
  expect(await nodes('broken')).toMatch(broken);
  expect(await nodes('fixed')).toMatch(fixed);
});

test.each([
  ['broken', 'w1 w3'],
  ['fixed', 'w1 w2 w3'],
] as const)('16-storage-plugin-missing: deleting the pod on w2 leaves the %s plugin on %s', async (form, nodes) => {
  const id = idOf('16-deletion', form);
  await lab.install([{ id, objects: objectsOf('16-storage-plugin-missing', form) }]);
  const pods = await lab.pods(id);
  expect(serving(id, 'disk-plugin', pods)).toBe('w1 w2 w3');
  await lab.plane.api.delete(
    pods.find(({ metadata, spec }) => metadata.labels.app === 'disk-plugin' && spec.nodeName.endsWith('w2'))!,
  );
  await lab.settle();
  expect(serving(id, 'disk-plugin', await lab.pods(id))).toBe(nodes);
});

/** Stands in for the webhook's Service, which answers while one of its pods is Ready. It borrows the API server's key. */
async function serveWebhook(id: string, onCall: () => void): Promise<{ url: string; caBundle: string }> {
  const cert = readFileSync(lab.plane.caFile);
  const key = readFileSync(lab.plane.caFile.replace(/crt$/, 'key'));
  const server = createServer({ cert, key }, (request, response) => {
    onCall();
    void Promise.all([json(request), lab.pods(id)]).then(
      ([review, pods]: [any, KubeObject[]]) => {
        response.writeHead(pods.some(isReady) ? 200 : 503, { 'content-type': 'application/json' });
        response.end(JSON.stringify({ ...review, response: { uid: review.request.uid, allowed: true } }));
      },
      () => response.destroy(),
    );
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, caBundle: cert.toString('base64') };
}

test.each([
  ['broken', 0],
  ['fixed', 2],
] as const)('20-webhook-blocks-itself: a drain leaves the %s webhook with %i pods', async (form, left) => {
  const { api } = lab.plane;
  const id = idOf('20-webhook-blocks-itself', form);
  const objects = objectsOf('20-webhook-blocks-itself', form);
  const isWebhook = ({ kind }: KubeObject) => kind === 'ValidatingWebhookConfiguration';
  await lab.install([{ id, objects: objects.filter((each) => !isWebhook(each)) }]);

  const configuration = isolate(id, objects).find(isWebhook)!;
  const [webhook] = configuration.webhooks;
  let calls = 0;
  webhook.clientConfig = await serveWebhook(id, () => calls++);
  webhook.namespaceSelector = { ...webhook.namespaceSelector, matchLabels: { [SCENARIO]: id } };
  await api.create(configuration);
  const trial = { ...pod('trial'), metadata: { name: 'trial' } };
  const path = `/api/v1/namespaces/${isolatedName(id, 'default')}/pods?dryRun=All`;
  await until(async () => (await api.call('POST', path, trial)) && calls > 0, { what: 'the webhook to be called' });

  const node = (await lab.pods(id))[0]!.spec.nodeName.replace(isolatedName(id, ''), '');
  const result = await lab.run([{ id, objects, disruptions: [{ drain: node }] }]);
  expect(result.get(id)).toEqual({ completes: true, pendingAfter: 0 });
  expect((await lab.pods(id)).filter(isReady)).toHaveLength(left);
});

test('a dead node holds up a DaemonSet as simulate says', async () => {
  const everything = { tolerations: [{ operator: 'Exists' }] };
  const cases = [
    [{ maxUnavailable: 1 }, {}, false],
    [{ maxUnavailable: '21%' }, {}, false],
    [{ maxUnavailable: 2 }, {}, true],
    [{ maxUnavailable: 0, maxSurge: 1 }, {}, true],
    [{ maxUnavailable: 2 }, everything, false],
    [{ maxUnavailable: 0, maxSurge: 1 }, everything, false],
  ] as const;
  const experiments = cases.map(([rollingUpdate, spec], at) => ({
    id: `dead-node-${at}`,
    objects: [
      ...workers(5),
      withSpec(workload('DaemonSet', 'agent', undefined, spec), { updateStrategy: { rollingUpdate } }),
    ],
  }));
  await lab.install(experiments);
  await lab.run(experiments.map((each) => ({ ...each, disruptions: [{ lose: 'w1' }] })));
  const predicted = [];
  for (const { id } of experiments) {
    const dump = await lab.dump(id);
    const { namespace } = dump.find(({ kind }) => kind === 'DaemonSet')!.metadata;
    predicted.push(simulate(inputOf(dump), { rollout: `${namespace}/agent` }).completes);
  }
  const real = await lab.run(experiments.map((each) => ({ ...each, rollout: 'agent' })));
  const expected = cases.map(([, , completes]) => completes);
  expect([predicted, [...real.values()].map(({ completes }) => completes)]).toEqual([expected, expected]);
});

test.each([
  ['Parallel', 'web', 'always'],
  ['OrderedReady', 'db', 'sometimes'],
])(
  'a StatefulSet that is %s and outranks a Deployment leaves a pod of %s Pending',
  async (policy, waiting, certainty) => {
    const id = `outranks-${policy.toLowerCase()}`;
    const high = { metadata: { name: 'high' }, value: 100, preemptionPolicy: 'Never' };
    const objects = [
      ...workers(2, { cpu: '2' }),
      { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', ...high },
      withSpec(workload('StatefulSet', 'db', 2, { cpu: '1500m', priorityClassName: 'high' }), {
        podManagementPolicy: policy,
        // The stand-in for the kubelet starts a pod at once, where a container needs seconds.
        minReadySeconds: 3,
      }),
      workload('Deployment', 'web', 1, { cpu: '1500m' }),
    ];
    await lab.install([{ id, objects }]);
    await until(async () => (await lab.pods(id)).length === 3, { what: 'the second pod of db' });
    await lab.settle();
    const pending = (await lab.pods(id)).filter(({ spec }) => !spec.nodeName);
    expect(pending.map(({ metadata }) => metadata.labels.app)).toEqual([waiting]);
    expect(findings('unschedulable', objects)).toContainEqual(
      expect.objectContaining({ object: expect.objectContaining({ name: waiting }), certainty }),
    );
  },
);
