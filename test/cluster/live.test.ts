import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { install, kubectl, placement, SYSTEM } from '../operator/support.ts';
import { stowage } from '../support/cli.ts';
import { apart, pdb, deployment, workload } from '../support/objects.ts';
import { readyNode, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const SECRET = 'hunter2-not-for-snapshots';
let plane: ControlPlane;

function checked(...args: string[]) {
  const result = stowage(['check', ...args, '-o', 'json']);
  expect(result.status, result.stderr).toBeLessThan(2);
  const { findings, summary, coverage } = result.json();
  return { summary, coverage, findings: findings.map((finding: any) => ({ ...finding, source: undefined })) };
}

async function accountWith(name: string, ...grant: string[]) {
  await kubectl(plane, 'create', 'serviceaccount', name);
  if (grant.length > 0) await kubectl(plane, 'create', ...grant, name, `--serviceaccount=default:${name}`);
  return plane.kubeconfigFor(await plane.tokenFor('default', name));
}

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
  await install(plane);
  for (const name of ['n1', 'n2', 'n3']) await plane.api.create(readyNode(name));
  const web = deployment('web', 3, apart('web'));
  Object.assign(web.spec.template.spec.containers[0], { env: [{ name: 'KEY', value: SECRET }], args: [SECRET] });
  const pools = [{ name: 'worker', role: 'Worker', count: 9 }];
  const objects = [
    web,
    workload('StatefulSet', 'db', 2),
    pdb('db', { maxUnavailable: 0 }),
    deployment('loose', 1, { tolerations: [{ operator: 'Exists' }] }),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData: { key: SECRET } },
    {
      apiVersion: 'stowage.dev/v1',
      kind: 'Topology',
      metadata: { name: 'next' },
      spec: { platform: 'Kubernetes', pools },
    },
  ];
  const applied = await plane.kubectl(
    ['apply', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
  );
  expect(applied.stderr).toBe('');
  await until(async () => {
    const pods = await plane.api.list('v1', 'Pod');
    return pods.length === 6 && pods.every(({ status }) => status.phase === 'Running');
  });
});

afterAll(() => plane?.stop());

test('a live check, and one of its snapshot, find what a check of kubectl get does', async () => {
  const dump = join(plane.dir, 'dump.yaml');
  const kinds = 'nodes,namespaces,all,pdb,pvc,pv,storageclasses,priorityclasses';
  writeFileSync(dump, await kubectl(plane, 'get', kinds, '-A', '-o', 'yaml'));
  const expected = checked(dump);
  expect(expected.findings.map(({ rule }: any) => rule)).toEqual(
    expect.arrayContaining(['drain-blocked', 'tolerates-cordon']),
  );
  const live = checked('--kubeconfig', plane.kubeconfig);
  expect(live).toEqual({ ...expected, coverage: { complete: true, gaps: [] } });
  for (const name of ['snapshot.yaml', 'snapshot.json']) {
    const file = join(plane.dir, name);
    expect(stowage(['snapshot', file, '--kubeconfig', plane.kubeconfig]).status).toBe(0);
    expect(readFileSync(file, 'utf8')).not.toContain(SECRET);
    expect(checked(file)).toEqual(live);
  }
});

test('the ClusterRole stowage-reader is enough to see everything', async () => {
  const kubeconfig = await accountWith('reader', 'clusterrolebinding', '--clusterrole=stowage-reader');
  expect(checked('--kubeconfig', kubeconfig)).toEqual(checked('--kubeconfig', plane.kubeconfig));
});

test('with stowage-reader, render fetches the objects that it changes', async () => {
  const kubeconfig = await accountWith('renderer', 'clusterrolebinding', '--clusterrole=stowage-reader');
  const input = JSON.stringify(
    placement('loose', { mode: 'Prefer', nodes: { matchLabels: { 'kubernetes.io/hostname': 'n1' } } }),
  );
  const result = stowage(['render', '-', '--live', '--kubeconfig', kubeconfig, '-o', 'json'], { input });
  expect(result.status, result.stderr).toBe(0);
  expect(result.json().items.map(({ kind, metadata }: any) => `${kind} ${metadata.name}`)).toContain(
    'Deployment loose',
  );
});

test('--as and --as-group read with the rights of that user', async () => {
  await kubectl(plane, 'create', 'clusterrolebinding', 'auditors', '--clusterrole=stowage-reader', '--group=auditors');
  const asJane = ['--kubeconfig', plane.kubeconfig, '--as', 'jane'];
  expect(stowage(['check', ...asJane])).toMatchObject({ status: 2, stderr: expect.stringContaining('forbidden') });
  expect(checked(...asJane, '--as-group', 'auditors').coverage).toEqual({ complete: true, gaps: [] });
});

test('what an account may not list is a gap, in its snapshot too', async () => {
  const kubeconfig = await accountWith('tenant', 'rolebinding', '--clusterrole=stowage-reader');
  const { coverage } = checked('--kubeconfig', kubeconfig, '-n', 'default');
  expect(coverage.gaps.join()).toMatch(/may not list .*nodes.*only default was read/);
  const file = join(plane.dir, 'tenant.yaml');
  writeFileSync(file, stowage(['snapshot', '--kubeconfig', kubeconfig, '-n', 'default']).stdout);
  expect(checked(file).coverage).toEqual(coverage);
});

test('an account that may list nothing, or is not known, is an error', async () => {
  const nobody = stowage(['check', '--kubeconfig', await accountWith('nobody'), '-n', SYSTEM]);
  expect(nobody).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('forbidden') });
  const stranger = stowage(['check', '--kubeconfig', plane.kubeconfigFor('expired')]);
  expect(stranger).toMatchObject({ status: 2, stderr: expect.stringContaining('does not accept the credentials') });
});
