import { readFileSync } from 'node:fs';
import yaml from 'js-yaml';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ADDING, clusterApi, planOf, REMOVING, VERSIONS } from '../platforms/machines/support.ts';
import { SHARED, shared } from '../support/shared.ts';
import { startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const CRDS = [
  'cluster-api-core/cluster.x-k8s.io_clusters.yaml',
  'cluster-api-core/cluster.x-k8s.io_machines.yaml',
  'cluster-api-kubeadm/controlplane.cluster.x-k8s.io_kubeadmcontrolplanes.yaml',
];

describe.skipIf(!SHARED).each(VERSIONS)("Cluster API's own %s schemas", (version) => {
  let plane: ControlPlane;
  let spaces = 0;

  beforeAll(async () => {
    plane = await startControlPlane();
    for (const file of CRDS) {
      const crd: any = yaml.load(readFileSync(shared('samples/crds', file), 'utf8'));
      // Converting between the versions takes Cluster API's webhook, so each is stored as it is.
      crd.spec.versions = crd.spec.versions
        .filter(({ name }: any) => name === version)
        .map((own: any) => ({ ...own, storage: true }));
      await plane.api.create(crd);
      const path = `/apis/${crd.spec.group}/${version}/${crd.spec.names.plural}`;
      await until(async () => (await plane.api.fetch('GET', path)).status === 200);
    }
  });
  afterAll(() => plane?.stop());

  /** The objects as the API server gives them back. It refuses any field that the schema lacks. */
  async function stored(objects: any[]) {
    const namespace = `case-${spaces++}`;
    await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    const all = [];
    for (const object of objects) {
      const path = `/apis/${object.apiVersion}/namespaces/${namespace}/${object.kind.toLowerCase()}s`;
      const made = await plane.api.call('POST', `${path}?fieldValidation=Strict`, {
        ...object,
        metadata: { ...object.metadata, namespace },
      });
      const status = `${path}/${object.metadata.name}/status?fieldValidation=Strict`;
      const kept = object.status ? await plane.api.call('PUT', status, { ...made, status: object.status }) : made;
      // The server alone sets the times, and would give every machine the same.
      const { creationTimestamp, deletionTimestamp } = object.metadata;
      all.push({ ...kept, metadata: { ...kept.metadata, creationTimestamp, deletionTimestamp } });
    }
    return all;
  }

  it.each(ADDING)('take the objects for adding: %s', async (_, domains, machines, next) => {
    expect(planOf(await stored(clusterApi(domains, machines, { version }))).nextAdd).toEqual(next.split(' '));
  });

  it.each(REMOVING)('take the objects for removing: %s', async (_, machines, next) => {
    expect(planOf(await stored(clusterApi('a b c', machines, { version, maxSurge: 0 }))).nextRemove).toEqual(
      next.split(' '),
    );
  });

  it.each(version === 'v1beta2' ? ['balanced', 'domains-added'] : [])('take the example %s', async (name) => {
    const objects = yaml.loadAll(readFileSync(`examples/machines/${name}.yaml`, 'utf8'));
    expect(planOf(await stored(objects)).machines).toEqual(planOf(objects).machines);
  });
});
