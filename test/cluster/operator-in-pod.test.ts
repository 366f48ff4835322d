// The shipped Deployment as a kubelet would start it: no kubeconfig, only its ServiceAccount's mounted token.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { install, placement, reaches, spawnOperator, SYSTEM } from '../operator/support.ts';
import type { Operator } from '../operator/support.ts';
import { deployment } from '../support/objects.ts';
import { readyNode, ref, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
let plane: ControlPlane;
let operator: Operator;
let container: any;

beforeAll(async () => {
  plane = await startControlPlane();
  await install(plane);
  const { template } = (await plane.api.get(ref('apps/v1', 'Deployment', 'stowage-operator', SYSTEM)))!.spec;
  // The namespace enforces the restricted Pod Security Standard, so a pod that breaks it is refused here.
  const metadata = { ...template.metadata, name: 'operator', namespace: SYSTEM };
  const { spec } = await plane.api.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec });
  [container] = spec.containers;

  const root = join(plane.dir, 'pod');
  const mounted = join(root, SERVICE_ACCOUNT);
  mkdirSync(mounted, { recursive: true });
  writeFileSync(join(mounted, 'token'), await plane.tokenFor(SYSTEM, spec.serviceAccountName));
  writeFileSync(join(mounted, 'namespace'), SYSTEM);
  copyFileSync(plane.caFile, join(mounted, 'ca.crt'));
  const { hostname, port } = new URL(plane.url);
  operator = await spawnOperator([...container.args, '--webhook-listen=127.0.0.1:0'], {
    HOME: root,
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
    NODE_OPTIONS: `--import=${new URL('support/mounts.mjs', import.meta.url).href}`,
    POD_ROOT: root,
    POD_MOUNTS: [SERVICE_ACCOUNT, ...container.volumeMounts.map(({ mountPath }: any) => mountPath)].join(':'),
  });
});

afterAll(async () => {
  await operator?.stop('SIGKILL');
  await plane?.stop();
});

test("its probes pass, and it takes the Lease in the pod's namespace", async () => {
  for (const { httpGet } of [container.readinessProbe, container.livenessProbe])
    expect((await operator.get(httpGet.path)).status).toBe(200);
  const lease = await until(() => plane.api.get(ref('coordination.k8s.io/v1', 'Lease', 'stowage-operator', SYSTEM)));
  expect(lease.spec.holderIdentity).toBe(operator.identity);
});

test('its roles are enough to apply a Placement and report it, with no error logged', async () => {
  const node = await plane.api.create(readyNode('fast', { labels: { disk: 'fast' } }));
  await plane.api.create(readyNode('plain'));
  const db = await plane.api.create(deployment('db', 1));
  await plane.api.create(
    placement('db', { nodes: { matchLabels: { disk: 'fast' } }, mode: 'Require', exclusive: true }),
  );
  await reaches(plane, 'db', 'Applied');
  const taint = { key: 'stowage.dev/placement', value: 'db', effect: 'NoSchedule' };
  expect((await plane.api.get(node))!.spec.taints).toEqual([taint]);
  expect((await plane.api.get(db))!.spec.template.spec.tolerations).toMatchObject([taint]);
  await until(async () => (await plane.api.list('v1', 'Event')).some((each) => each.involvedObject.name === 'db'));
  expect(await operator.stop()).toBe(0);
  expect(operator.logs().filter(({ level }) => level === 'error')).toEqual([]);
});
