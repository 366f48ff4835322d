import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { checkShapes } from '../../../src/check/matrix.ts';
import { PRESET_NAMES, presetTopology } from '../../../src/platforms/topology/presets.ts';
import { TOPOLOGY_KIND } from '../../../src/platforms/topology/topology.ts';
import { apart, deployment, findings, inputOf, node, workload } from '../../support/objects.ts';
import { checked, install, nodesOf, planned, role, serious, topology } from './support.ts';

const assumptions = (objects: any[], options = {}) => JSON.stringify(planned(objects, options).notModelled);

describe('presets', () => {
  it.each(PRESET_NAMES)('%s has no error or warning, whatever the seed or platform', (name) => {
    for (const options of [{}, { seed: 1 }, { seed: 2, strict: true }, { platform: 'kubernetes' }])
      expect(serious(checked([], { topology: name, ...options }))).toEqual([]);
  });

  it('leaves OpenShift out on Kubernetes', () => {
    const { nodes, pods } = planned([], { topology: 'ha', platform: 'kubernetes' });
    expect(pods).toEqual([]);
    expect(nodes[0]).toMatchObject({ roles: ['control-plane'], taints: [`${role('control-plane')}:NoSchedule`] });
  });

  it('supplies nodes only where the input has none', () => {
    expect(planned([node('mine')], { topology: 'ha' }).nodes).toHaveLength(1);
    expect(assumptions([install(1, 0, 0)], { topology: 'ha' })).toContain('--topology ha is not used');
  });

  it("takes the user's own labels and devices as met, and says so", () => {
    const matchExpressions = [{ key: 'tier', operator: 'In', values: ['fast'] }];
    const required = { nodeSelectorTerms: [{ matchExpressions }] };
    const objects = [
      deployment('a', 1, { nodeSelector: { pool: 'a' } }),
      deployment('b', 1, { nodeSelector: { pool: 'b' } }),
      deployment('c', 1, { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } } }),
      deployment('d', 1, { containers: [{ name: 'main', resources: { limits: { 'nvidia.com/gpu': 1 } } }] }),
      workload('DaemonSet', 'agent', undefined, { nodeSelector: { pool: 'a' } }),
    ];
    expect(serious(checked(objects, { topology: 'ha' }))).toEqual([]);
    expect(nodesOf(planned(objects, { topology: 'ha' }), 'agent')).toHaveLength(3);
    expect(assumptions(objects, { topology: 'ha' })).toMatch(/pool=b is taken as met.*enough nvidia.com\/gpu/);
  });

  it.each([{ 'kubernetes.io/os': 'windows' }, { [role('master')]: '' }])('holds to %o', (nodeSelector) => {
    expect(serious(checked([deployment('web', 1, { nodeSelector })], { topology: 'hosted' }))).toEqual([
      'unschedulable web',
    ]);
  });

  it('lets a manifest replace the component of the same name', () => {
    const own = { ...deployment('console', 1), metadata: { name: 'console', namespace: 'openshift-console' } };
    expect(nodesOf(planned([own], { topology: 'ha' }), 'console')).toEqual([expect.stringMatching(/^worker/)]);
  });
});

describe('a Topology', () => {
  const infra = { name: 'infra', count: 2, labels: { disk: 'ssd' }, taints: [{ key: 'own', effect: 'NoSchedule' }] };

  it('adds labels and taints to those of the role, and is held to its labels', () => {
    const site = topology([{ name: 'master', hosts: ['m'] }, infra, { name: 'worker', count: 2, zones: ['a', 'b'] }]);
    const result = planned([site, deployment('web', 1, { nodeSelector: { disk: 'nvme' } })]);
    expect(result.nodes.map(({ name }) => name).join()).toBe('m,infra-0,infra-1,worker-0,worker-1');
    expect(result.nodes[1]).toMatchObject({ roles: ['infra', 'worker'], taints: ['own:NoSchedule'] });
    expect(nodesOf(result, 'web')).toEqual(['Pending']);
  });

  it('adds sizes and later pools to an install-config', () => {
    const objects = [install(2, 1, 0), topology([{ name: 'master', cpu: 8, memory: '32Gi', count: 9 }, infra])];
    const { nodes } = planned(objects);
    expect(nodes.map(({ allocatable }) => allocatable!.cpu)).toEqual([7500, 7500, 1500, 1500, 1500]);
    expect(assumptions(objects)).toMatch(/minimum is used for arbiter.*keeps its installed count of 2/);
  });

  it('refuses sizes for a pool that is not there, and two designs at once', () => {
    expect(() => planned([install(3, 0, 0), topology([{ name: 'wroker', cpu: 8 }])])).toThrow(/no pool wroker/);
    const other = { ...topology([]), metadata: { name: 'other' } };
    expect(() => planned([topology([{ name: 'master' }]), other])).toThrow(/one at a time/);
    expect(() => inputOf([topology([{ name: 'a' }, { name: 'a' }])])).toThrow(/pool a is named twice/);
  });

  const validate = new Ajv({ strict: false }).compile(TOPOLOGY_KIND.schema);
  const decodes = (given: object) => {
    try {
      return inputOf([given]).documents.length === 1;
    } catch {
      return false;
    }
  };
  const VALUES = [-1, 0, 2, 1.5, true, '', 'x', '8Gi', 'arm64', 'Infra', 'AWS', 'Slower', 'Kubernetes', [], ['x'], [1]];
  const MAPS = [{ a: 'b' }, { 'example.com/a': '1' }, [{ key: 'k', effect: 'NoSchedule' }], [{ key: 'k' }]];

  it('has a JSON Schema that agrees with the decoder on every field', () => {
    const spec = (TOPOLOGY_KIND.schema as any).properties.spec.properties;
    const poolFields = [...Object.keys(spec.pools.items.properties), 'unknown'];
    const cases = [...VALUES, ...MAPS].flatMap((value) => [
      ...poolFields.map((field) => topology([{ name: 'p', [field]: value }])),
      ...[...Object.keys(spec), 'unknown'].map((field) => topology([], { [field]: value })),
    ]);
    expect(cases.filter((given) => validate(given) !== decodes(given)).map(({ spec: each }) => each)).toEqual([]);
    expect(() => inputOf([topology([{ name: 'p', unknown: 1 }])])).toThrow(poolFields.slice(0, -1).join(', '));
    expect(() => inputOf([topology([], { unknown: 1 })])).toThrow(Object.keys(spec).join(', '));
    expect(PRESET_NAMES.every((name) => validate(presetTopology(name).object))).toBe(true);
  });
});

describe('topology-unsupported', () => {
  const metadata = (value: string) => ({
    name: 'op',
    namespace: 'ops',
    annotations: { 'stowage.dev/topologies': value },
  });
  const refusing = (given: object) =>
    PRESET_NAMES.filter((name) => findings('topology-unsupported', [given], { topology: name }).length > 0).join();

  it.each([
    ['single, ha', 'two-node,arbiter,compact,hosted,eks,gke,aks'],
    ['["HighlyAvailable", "HighlyAvailableArbiter"]', 'single,two-node,hosted,eks,gke,aks'],
  ])('reads %s on a workload', (value, shapes) => {
    expect(refusing({ ...deployment('op', 1), metadata: metadata(value) })).toBe(shapes);
  });

  it('reports a ClusterServiceVersion once, and a name that is no shape', () => {
    const spec = { install: { spec: { deployments: [{ name: 'manager', spec: deployment('manager', 1).spec }] } } };
    const version = { apiVersion: 'operators.coreos.com/v1alpha1', kind: 'ClusterServiceVersion', spec };
    expect(
      findings('topology-unsupported', [{ ...version, metadata: metadata('sno') }], { topology: 'single' }),
    ).toMatchObject([{ object: { kind: 'ClusterServiceVersion' }, remedy: expect.stringContaining('Correct sno') }]);
  });

  it('finds a ControlPlaneMachineSet on a shape that it cannot describe', () => {
    const set = {
      apiVersion: 'machine.openshift.io/v1',
      kind: 'ControlPlaneMachineSet',
      metadata: { name: 'cluster', namespace: 'openshift-machine-api' },
      spec: { replicas: 3 },
    };
    expect(refusing(set)).toBe('single,two-node,arbiter,hosted,eks,gke,aks');
  });
});

it('joins the findings of several shapes, and tabulates them', () => {
  const input = inputOf([deployment('plain', 1), deployment('trio', 3, apart('trio'))]);
  const { findings: all, matrix, summary } = checkShapes(input, {}, ['single', 'arbiter', 'ha']);
  expect(all.filter(({ rule }) => rule === 'unschedulable')).toMatchObject([{ topologies: ['single', 'arbiter'] }]);
  expect(matrix.rows.map(({ object, cells }) => [object.name, ...cells.map(({ rules }) => rules[0])])).toEqual([
    ['plain', undefined, undefined, undefined],
    ['trio', 'unschedulable', 'unschedulable', 'rollout-stalls'],
  ]);
  expect(summary.errors).toBe(2);
});
