import { describe, expect, test } from 'vitest';
import { check, parse } from '../../src/index.ts';
import { deployment, node, pod, running, workload } from '../support/objects.ts';
import { exported, toYaml } from './support.ts';

const object = (apiVersion: string, kind: string, more = {}, name = 'a') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...more,
});
const gapsOf = (...paths: unknown[][]) =>
  check(parse(paths.map((objects, at) => ({ file: `${at}.yaml`, text: toYaml(...objects) })))).coverage.gaps;
const gists = (...paths: unknown[][]) => gapsOf(...paths).map((gap) => gap.split('. ')[0]);
const APP = [node('w1'), deployment('web', 1)];
const DUMP = [node('w1'), ...running(deployment('web', 1), ['w1'])].map(exported);
const cache = (name: string) => object('example.com/v1', 'Cache', { spec: { size: 5 } }, name);

describe('among manifests', () => {
  test('each kind that is not read is a gap, by name and count', () => {
    const gaps = gapsOf([cache('a'), cache('b'), object('other.example.com/v1', 'Cache')], [...APP, cache('c')]);
    expect(gaps).toEqual([
      expect.stringMatching(/^3 objects of kind Cache \(example.com\) were not read. The first is at 0.yaml:1\./),
      expect.stringMatching(/^1 object of kind Cache \(other.example.com\) was not read\./),
    ]);
  });

  test('an object that is given twice counts once', () => {
    expect(gists(APP, [cache('a')], [cache('a')])).toEqual(['1 object of kind Cache (example.com) was not read']);
  });

  test.each([
    object('v1', 'Secret'),
    object('v1', 'ConfigMap'),
    object('v1', 'ServiceAccount'),
    object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding'),
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
    object('networking.k8s.io/v1', 'NetworkPolicy'),
    object('extensions/v1beta1', 'Ingress'),
    object('policy/v1beta1', 'PodSecurityPolicy'),
    object('gateway.networking.k8s.io/v1', 'HTTPRoute'),
    object('cert-manager.io/v1', 'Certificate'),
    object('monitoring.coreos.com/v1', 'ServiceMonitor'),
    object('route.openshift.io/v1', 'Route'),
    object('image.openshift.io/v1', 'ImageStream'),
    object('kyverno.io/v1', 'ClusterPolicy', { spec: { rules: [{ validate: {} }] } }),
  ])('a $kind is harmless', (harmless) => {
    expect(gapsOf([...APP, harmless])).toEqual([]);
  });

  test.each([
    object('v1', 'Binding'),
    object('tekton.dev/v1', 'PipelineRun'),
    object('argoproj.io/v1alpha1', 'Application'),
    object('admissionregistration.k8s.io/v1beta1', 'MutatingAdmissionPolicy'),
    object('kyverno.io/v1', 'ClusterPolicy', { spec: { rules: [{ mutate: {} }] } }),
    object('machineconfiguration.openshift.io/v1', 'MachineConfig', { spec: { kernelArguments: ['hugepages=9'] } }),
    object('cilium.io/v2', 'Future', { spec: { template: { spec: { containers: [{ name: 'a' }] } } } }),
    object('example.com/v1', 'Secret'),
  ])('a $kind of $apiVersion is not', (steering) => {
    expect(gapsOf([...APP, steering])).toEqual([expect.stringContaining(`1 object of kind ${steering.kind} `)]);
  });

  test('an exported object is a manifest if there is no dump', () => {
    expect(gapsOf([...APP, exported(cache('a'))])).toHaveLength(1);
  });
});

describe('in a dump', () => {
  const ownedBy = (kind: string, name: string, phase = 'Running') => {
    const owned = exported(pod(`${name}-0`, { nodeName: 'w1' }));
    owned.metadata.ownerReferences = [{ apiVersion: 'example.com/v1', kind, name, uid: name, controller: true }];
    return { ...owned, status: { phase } };
  };

  test('a kind that owns no pod does not matter, until a manifest changes it', () => {
    expect(gapsOf([...DUMP, exported(cache('a'))])).toEqual([]);
    expect(gapsOf([...DUMP, exported(cache('a'))], [cache('a')])).toHaveLength(1);
  });

  test('an unknown owner is a gap, with or without the object itself', () => {
    const pods = [ownedBy('Cache', 'a'), ownedBy('Cache', 'b')];
    const gap = '2 objects of kind Cache own pods, and were not read';
    expect(gists([...DUMP, ...pods])).toEqual([gap]);
    expect(gists([...DUMP, ...pods, exported(cache('a'))])).toEqual([gap]);
  });

  test('so is the unknown owner of ReplicaSets, counted once', () => {
    const revisions = ['a1', 'a2'].flatMap((name) => {
      const set = exported(workload('ReplicaSet', name, 1));
      set.metadata.ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Canary', name: 'a', controller: true }];
      const owned = ownedBy('ReplicaSet', name);
      Object.assign(owned.metadata.ownerReferences[0], { apiVersion: 'apps/v1', uid: set.metadata.uid });
      return [set, owned];
    });
    expect(gists([...DUMP, ...revisions])).toEqual(['1 object of kind Canary owns pods, and was not read']);
  });

  test('the owners of static, catalog and finished pods are not', () => {
    const pods = [ownedBy('Node', 'w1'), ownedBy('CatalogSource', 'b'), ownedBy('Cache', 'c', 'Succeeded')];
    expect(gapsOf([...DUMP, ...pods])).toEqual([]);
  });
});
