import { describe, expect, it } from 'vitest';
import { prepare } from '../../../src/prepare/prepare.ts';
import { deployment, findings, inputOf, node, pod, running, workload } from '../../support/objects.ts';
import { config, install, nodesOf, planned, role } from './support.ts';

const NODES = [node('west', { labels: { region: 'west' } }), node('east', { labels: { region: 'east', disk: 'ssd' } })];
const PROJECT = 'openshift.io/node-selector';
const UPSTREAM = 'scheduler.alpha.kubernetes.io/';
const namespace = (annotations: object) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: 'default', annotations },
});
const admitted = (annotations: object, spec: object = {}) => {
  const scheduler = config('Scheduler', { spec: { defaultNodeSelector: 'tier=app' } });
  const { world } = prepare(inputOf([NODES, scheduler, namespace(annotations), deployment('web', 1, spec)]));
  const template = world.revisions.template(world.cluster.workloads[0]!);
  if ('rejected' in template) return template as any;
  expect(world.admission.readmit(template)).toBe(template.spec);
  return template.spec;
};
const inNamespace = (given: any, name: string) => ({ ...given, metadata: { ...given.metadata, namespace: name } });

describe('admission', () => {
  it.each([
    [{}, { tier: 'app' }],
    [{ [PROJECT]: 'region=west' }, { region: 'west' }],
    [{ [PROJECT]: '' }, undefined],
    [{ [PROJECT]: 'region=west', [`${UPSTREAM}node-selector`]: 'region=east' }, { region: 'east' }],
    [{ [PROJECT]: 'region=west', [`${UPSTREAM}node-selector`]: '' }, undefined],
  ])('under %o selects %o', (annotations, selector) => {
    expect(admitted(annotations).nodeSelector).toEqual(selector);
  });

  it("merges a pod's own selector, and rejects a conflict", () => {
    const west = { [PROJECT]: 'region=west' };
    expect(admitted(west, { nodeSelector: { disk: 'ssd' } }).nodeSelector).toEqual({ region: 'west', disk: 'ssd' });
    expect(admitted(west, { nodeSelector: { region: 'east' } }).rejected).toContain('conflicts');
  });

  it("leaves a pod for masters Pending under a default for workers, and spares the platform's own", () => {
    const scheduler = config('Scheduler', { spec: { defaultNodeSelector: `${role('worker')}=` } });
    const spec = { nodeSelector: { [role('master')]: '' }, tolerations: [{ key: role('master'), operator: 'Exists' }] };
    const { pods } = planned([scheduler, deployment('web', 1, spec)], { topology: 'ha' });
    expect(pods.filter((each) => each.node === null).map(({ owner }) => owner.name)).toEqual(['web']);
  });

  it('adds default tolerations, and memory pressure unless the pod is BestEffort', () => {
    const keys = (spec: any) => spec.tolerations.map(({ key }: any) => key);
    const defaults = { [`${UPSTREAM}defaultTolerations`]: '[{"key": "own", "operator": "Exists"}]' };
    expect(keys(admitted(defaults))).toEqual(expect.arrayContaining(['own', 'node.kubernetes.io/memory-pressure']));
    expect(keys(admitted({}, { containers: [{ name: 'main' }] }))).not.toContain('node.kubernetes.io/memory-pressure');
  });

  it('rejects tolerations outside the whitelist', () => {
    const allowed = ['not-ready', 'unreachable', 'memory-pressure'].map((key) => ({
      key: `node.kubernetes.io/${key}`,
      operator: 'Exists',
    }));
    const whitelist = { [`${UPSTREAM}tolerationsWhitelist`]: JSON.stringify(allowed) };
    expect(admitted(whitelist).rejected).toBeUndefined();
    expect(admitted(whitelist, { tolerations: [{ key: 'gpu', operator: 'Exists' }] }).rejected).toContain('gpu');
    expect(() => admitted({ [`${UPSTREAM}tolerationsWhitelist`]: '[' })).toThrow(/JSON list of tolerations/);
  });

  it("ignores OpenShift's annotation on Kubernetes", () => {
    const objects = [NODES, namespace({ [PROJECT]: 'region=north' }), deployment('web', 1)];
    expect(nodesOf(planned(objects), 'web')).toEqual(['Pending']);
    expect(nodesOf(planned(objects, { platform: 'kubernetes' }), 'web')).not.toEqual(['Pending']);
  });
});

describe('the platform', () => {
  const version = config('ClusterVersion', { status: { desired: { version: '4.20.3' } } });

  it("reads the cluster's own settings", () => {
    const { platform } = prepare(
      inputOf([
        NODES,
        version,
        config('Infrastructure', { status: { controlPlaneTopology: 'DualReplica' } }),
        config('Scheduler', { spec: { profile: 'HighNodeUtilization' } }),
        config('Node', { spec: { workerLatencyProfile: 'MediumUpdateAverageReaction' } }),
      ]),
    );
    const hooks = {
      fenced: true,
      scoring: 'MostAllocated',
      nodeMonitorGraceSeconds: 120,
      defaultTolerationSeconds: 60,
    };
    expect(platform).toMatchObject({ name: 'OpenShift', version: '4.20.3', hooks });
  });

  it('owns what runs in its namespaces, and not a manifest that names one', () => {
    const given = inNamespace(deployment('op', 1, { tolerations: [{ operator: 'Exists' }] }), 'openshift-widgets');
    const severity = (objects: any[]) => findings('tolerates-everything', [NODES, version, objects])[0]!.severity;
    expect([severity([given]), severity(running(given, ['west']))]).toEqual(['warning', 'note']);
  });

  it('ties guards and debug pods to their node', () => {
    const guard = inNamespace(pod('etcd-guard-west', { nodeName: 'west' }), 'openshift-etcd');
    const pods = [guard, pod('west-debug-x7k2p', { nodeName: 'west' }), pod('web', { nodeName: 'west' })];
    const { workloads } = prepare(inputOf([NODES, pods])).world.cluster;
    expect(workloads.map(({ nodeBound }) => nodeBound)).toEqual([true, true, false]);
  });

  it("knows a hosted control plane's etcd for a quorum", () => {
    const etcd = workload('StatefulSet', 'etcd', 3, { priorityClassName: 'hypershift-etcd' });
    etcd.spec.template.metadata.labels['hypershift.openshift.io/control-plane-component'] = 'etcd';
    expect(findings('quorum-lost', [NODES, etcd])).toMatchObject([{ object: { name: 'etcd' } }]);
  });

  it('leaves out the capabilities that an install-config does not enable', () => {
    const capabilities = { baselineCapabilitySet: 'None', additionalEnabledCapabilities: ['Ingress'] };
    const result = planned([install(1, 0, 0, { capabilities })]);
    expect([nodesOf(result, 'console'), nodesOf(result, 'router-default')]).toEqual([[], ['master-0']]);
  });
});

describe('release profiles', () => {
  const variant = (profile: string, replicas: number) => {
    const given = deployment('op', replicas);
    given.metadata.annotations = { [`include.release.openshift.io/${profile}`]: 'true' };
    return given;
  };
  const [usual, hosted] = [variant('self-managed-high-availability', 1), variant('ibm-cloud-managed', 2)];

  it.each([[[usual, hosted]], [[hosted, usual]]])('picks the variant for the shape, in either order (%#)', (both) => {
    expect(['ha', 'hosted'].map((topology) => nodesOf(planned(both, { topology }), 'op').length)).toEqual([1, 2]);
  });

  it('leaves out a manifest of another profile, and says so', () => {
    const result = planned([usual], { topology: 'hosted' });
    expect(nodesOf(result, 'op')).toEqual([]);
    expect(JSON.stringify(result.notModelled)).toContain('do not include the profile');
  });
});
