import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  install,
  issueCertificate,
  kubectl,
  placement,
  reaches,
  startOperator,
  SYSTEM,
  tlsFlags,
} from '../operator/support.ts';
import type { Operator } from '../operator/support.ts';
import { deployment, pod } from '../support/objects.ts';
import { readyNode, ref, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

let plane: ControlPlane;
let operator: Operator;
let tls: string;
const TOLERATION = { key: 'stowage.dev/placement', operator: 'Equal', value: 'db', effect: 'NoSchedule' };

/** A pod as another operator makes it. */
function made(namespace = 'default', app = 'db') {
  const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Database', name: 'db', uid: 'u1', controller: true }];
  return { ...pod('db'), metadata: { generateName: 'db-', namespace, labels: { app }, ownerReferences } };
}

const tried = (object: any) =>
  plane.api.call('POST', `/api/v1/namespaces/${object.metadata.namespace}/pods?dryRun=All`, object);
const isPlaced = ({ spec }: any) => spec.tolerations.some(({ key }: any) => key === TOLERATION.key);

/** No Service leads to this machine, so the shipped configuration is given a URL. */
async function trust(certificate: Buffer) {
  const [, configuration] = yaml.loadAll(readFileSync('deploy/webhook/webhook.yaml', 'utf8')) as any[];
  const url = `https://127.0.0.1:${operator.webhookPort}/mutate`;
  const webhook = { ...configuration.webhooks[0], timeoutSeconds: 30 };
  // Without the selector, it is the operator's own exemption that is tested.
  delete webhook.namespaceSelector;
  await plane.api.apply({
    ...configuration,
    webhooks: [{ ...webhook, clientConfig: { url, caBundle: certificate.toString('base64') } }],
  });
}

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: {} });
  tls = join(plane.dir, 'tls');
  await install(plane);
  await kubectl(plane, 'apply', '-k', 'deploy/webhook', '--dry-run=server');
  await plane.api.create(readyNode('plain'));
  await plane.api.create(readyNode('fast', { labels: { disk: 'fast' } }));
  const spec = { nodes: { matchLabels: { disk: 'fast' } }, mode: 'Require', exclusive: true };
  await plane.api.create(placement('db', spec, ['default', SYSTEM]));
  await plane.api.patch(ref('v1', 'Namespace', SYSTEM), {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': null } },
  });
  // The command line of the shipped Deployment, started before its certificate is issued.
  const shipped = await plane.api.get(ref('apps/v1', 'Deployment', 'stowage-operator', SYSTEM));
  operator = await startOperator(plane, [...shipped!.spec.template.spec.containers[0].args, ...tlsFlags(tls)]);
  await reaches(plane, 'db', 'Applied');
  await trust(issueCertificate(tls));
  await until(async () => isPlaced(await tried(made())));
});

afterAll(async () => {
  await operator?.stop('SIGKILL');
  await plane?.stop();
});

test("another operator's first pod is scheduled in the pool", async () => {
  const created = await plane.api.create(made());
  expect(created.spec.tolerations).toContainEqual(TOLERATION);
  expect(await until(async () => (await plane.api.get(created))!.spec.nodeName)).toBe('fast');
});

test("other pods, and those of the operator's own namespace, are left alone", async () => {
  expect(isPlaced(await tried(made('default', 'other')))).toBe(false);
  expect(isPlaced(await tried(made(SYSTEM)))).toBe(false);
});

test('a workload whose tolerations an applier owns is steered through its pods', async () => {
  const owned = await plane.api.apply(deployment('db', 1, { tolerations: [{ key: 'spot', operator: 'Exists' }] }));
  const policy = ref('stowage.dev/v1', 'Placement', 'db');
  const warnings = async () => (await plane.api.get(policy))!.status.warnings ?? [];
  // The pod of the first test has its labels, and came through the webhook.
  await expect
    .poll(warnings, { timeout: 60_000 })
    .toContain('Deployment default/db is left alone, and the webhook steers its pods');
  await reaches(plane, 'db', 'Applied');
  expect((await plane.api.get(owned))!.spec).toEqual(owned.spec);
});

test('a renewed certificate is served without a restart', async () => {
  const reloads = operator.logs('reloaded the certificate').length;
  await trust(issueCertificate(tls));
  await until(() => operator.logs('reloaded the certificate').length > reloads);
  expect(await until(async () => isPlaced(await tried(made())))).toBe(true);
});

test('with the webhook down, pods are still created', async () => {
  expect(await operator.stop()).toBe(0);
  expect(isPlaced(await plane.api.create(made()))).toBe(false);
});
