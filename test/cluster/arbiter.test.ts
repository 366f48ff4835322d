import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import { parse } from '../../src/index.ts';
import { workloadsIn } from '../../src/platforms/workload-kinds.ts';
import { role, tolerating } from '../platforms/shapes/support.ts';
import { deployment, workload } from '../support/objects.ts';
import { startControlPlane, until } from './support/control-plane.ts';

const ARBITER = 'back-office';
const agent = (name: string, tolerations: object[]) =>
  workload('DaemonSet', name, undefined, { cpu: '10m', tolerations });
const drawn = (name: string, tolerations: object[]) =>
  deployment(name, 1, { cpu: '10m', tolerations, nodeSelector: { [role('arbiter')]: '' } });

const OWN = [
  agent('plain', []),
  agent('for-masters', tolerating('master')),
  agent('one-taint', tolerating('arbiter')),
  agent('both-taints', tolerating('arbiter', 'master')),
  agent('everywhere', [{ operator: 'Exists' }]),
  drawn('let-in', tolerating('arbiter', 'master')),
  drawn('kept-out', tolerating('arbiter')),
  deployment('web', 4, { cpu: '10m' }),
];

/** As the API server takes it: with images, without a kubelet's mirror, and a Prometheus as its StatefulSet. */
function creatable(object: any) {
  const [own] = workloadsIn(object);
  if (!own) return object;
  const containers = own.template.spec!.containers!.map((container) => ({ ...container, image: 'app:1' }));
  const spec = { ...own.template.spec, containers };
  const metadata = { ...object.metadata, annotations: undefined };
  if (!own.controller) return { ...object, metadata, spec };
  const template = { metadata: own.template.metadata, spec };
  const parallel = own.controller.stableIdentity && { podManagementPolicy: 'Parallel' };
  const { replicas, selector } = own;
  const kind = own.controller.stableIdentity ? 'StatefulSet' : object.kind;
  return { apiVersion: 'apps/v1', kind, metadata, spec: { replicas, selector, template, ...parallel } };
}

function ownerOf({ metadata: { namespace, name, ownerReferences: [owner] = [] as any[] } }: any) {
  return `${namespace}/${owner?.kind === 'ReplicaSet' ? owner.name.replace(/-[^-]+$/, '') : (owner?.name ?? name)}`;
}

it('puts the same pods on the arbiter as the real scheduler does', async () => {
  const { documents, world } = settled(
    parse([
      { file: 'install-config.yaml', text: readFileSync('examples/arbiter/install-config.yaml', 'utf8') },
      { file: 'own.json', text: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: OWN }) },
    ]),
  );
  const modelled = (node: string | undefined) =>
    [...world.cluster.pods()]
      .filter((pod) => pod.node?.name === node)
      .map(({ template }) => `${template.namespace}/${template.workload.ref.name}`)
      .sort();

  const plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
  onTestFinished(() => plane.stop());
  const { api } = plane;
  const objects: any[] = documents.all.map(({ object }) => object);
  const namespaced = objects.filter(({ metadata }) => metadata.namespace);
  for (const name of new Set(namespaced.map(({ metadata }) => metadata.namespace))) {
    if (name !== 'default') await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  const metadata = { name: 'openshift-user-critical' };
  await api.create({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata, value: 1e9 });
  for (const node of objects.filter(({ kind }) => kind === 'Node'))
    await api.create({ ...node, status: { ...node.status, conditions: [{ type: 'Ready', status: 'True' }] } });
  // Admission may not have seen the new PriorityClass yet.
  for (const object of namespaced) await until(() => api.create(creatable(object)), { timeoutMs: 60_000 });

  const wasTried = (pod: any) =>
    pod.spec.nodeName || pod.status.conditions?.some(({ reason }: any) => reason === 'Unschedulable');
  const pods = await until(async () => {
    const all = await api.list('v1', 'Pod');
    const placed = all.filter((pod) => pod.spec.nodeName).length;
    return all.length >= world.cluster.podCount && placed >= all.length - 1 && all.every(wasTried) && all;
  });
  const real = (node: string | undefined) =>
    pods
      .filter((pod) => pod.spec.nodeName === node)
      .map(ownerOf)
      .sort();

  expect(pods).toHaveLength(world.cluster.podCount);
  expect(real(ARBITER)).toEqual(modelled(ARBITER));
  expect(real(ARBITER).filter((name) => name.startsWith('default/'))).toEqual([
    'default/both-taints',
    'default/everywhere',
    'default/let-in',
  ]);
  expect(real(undefined)).toEqual(modelled(undefined));
});
