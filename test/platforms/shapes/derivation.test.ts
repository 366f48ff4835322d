import { describe, expect, it } from 'vitest';
import { explain } from '../../../src/index.ts';
import { prepare } from '../../../src/prepare/prepare.ts';
import { deployment, inputOf, node, pod } from '../../support/objects.ts';
import { agent, checked, config, install, nodesOf, planned, role, serious, tolerating } from './support.ts';

const [HA, ARB, DUAL, SINGLE] = ['HighlyAvailable', 'HighlyAvailableArbiter', 'DualReplica', 'SingleReplica'];
const metal = { platform: { baremetal: {} } };
const marks = (objects: any[], name: string) => {
  const { roles, taints } = planned(objects).nodes.find((each) => each.name === name)!;
  return [roles.join(), taints.map((taint) => taint.replace(role(''), '')).join()];
};

describe('from an install-config to a topology', () => {
  it.each([
    { masters: 1, arbiters: 0, workers: 0, controlPlane: SINGLE, infrastructure: SINGLE, open: true },
    { masters: 1, arbiters: 0, workers: 1, controlPlane: SINGLE, infrastructure: SINGLE, open: false },
    { masters: 1, arbiters: 0, workers: 2, controlPlane: SINGLE, infrastructure: HA, open: false },
    { masters: 2, arbiters: 0, workers: 0, controlPlane: DUAL, infrastructure: HA, open: true },
    { masters: 2, arbiters: 0, workers: 1, controlPlane: DUAL, infrastructure: SINGLE, open: false },
    { masters: 2, arbiters: 0, workers: 2, controlPlane: DUAL, infrastructure: HA, open: false },
    { masters: 2, arbiters: 1, workers: 0, controlPlane: ARB, infrastructure: HA, open: true },
    { masters: 2, arbiters: 1, workers: 1, controlPlane: ARB, infrastructure: SINGLE, open: false },
    { masters: 2, arbiters: 1, workers: 2, controlPlane: ARB, infrastructure: HA, open: false },
    { masters: 3, arbiters: 2, workers: 0, controlPlane: ARB, infrastructure: HA, open: true },
    { masters: 3, arbiters: 0, workers: 0, controlPlane: HA, infrastructure: HA, open: true },
    { masters: 3, arbiters: 0, workers: 1, controlPlane: HA, infrastructure: SINGLE, open: false },
    { masters: 3, arbiters: 0, workers: 2, controlPlane: HA, infrastructure: HA, open: false },
    { masters: 5, arbiters: 0, workers: 3, controlPlane: HA, infrastructure: HA, open: false },
  ])(
    '$masters masters, $arbiters arbiters, $workers workers: $controlPlane, $infrastructure',
    ({ masters, arbiters, workers, controlPlane, infrastructure, open }) => {
      const { topology, nodes, pods } = planned([install(masters, arbiters, workers)]);
      expect(topology).toEqual({ controlPlane, infrastructure });
      expect(nodes).toHaveLength(masters + arbiters + workers);
      expect(nodes[0]!.taints.length === 0).toBe(open);
      expect(pods.filter((each) => each.node === null)).toEqual([]);
    },
  );

  it('defaults to three masters, and adds three workers when no worker pool is listed', () => {
    const { nodes } = planned([install(0, 0, 0, { controlPlane: {}, compute: undefined })]);
    expect(nodes.map(({ name }) => name).join()).toBe('master-0,master-1,master-2,worker-0,worker-1,worker-2');
  });

  it('counts edge nodes as workers, and has none by default', () => {
    const withEdge = (edge: object) =>
      install(3, 0, 0, { platform: { aws: {} }, compute: [{ name: 'worker', replicas: 1 }, edge] });
    expect(planned([withEdge({ name: 'edge' })]).topology.infrastructure).toBe(SINGLE);
    expect(planned([withEdge({ name: 'edge', replicas: 1 })]).topology.infrastructure).toBe(HA);
  });

  it("lets the cluster's own Infrastructure and Scheduler win", () => {
    const status = { controlPlaneTopology: HA, infrastructureTopology: HA };
    const own = [config('Infrastructure', { status }), config('Scheduler', { spec: { mastersSchedulable: true } })];
    const result = planned([install(3, 0, 1), ...own]);
    expect(result.topology.infrastructure).toBe(HA);
    expect(nodesOf(result, 'router-default')).toHaveLength(2);
    expect(result.nodes[0]!.taints).toEqual([]);
  });

  it.each([
    [install(1, 0, 0), 'ControlPlane'],
    [install(1, 0, 0, { platform: { aws: {} } }), 'Workers'],
    [install(3, 0, 0), 'Workers'],
  ])('places the router by default, case %#', (given, defaultPlacement) => {
    const [ingress] = prepare(inputOf([given])).documents.of('Ingress', 'config.openshift.io');
    expect(ingress!.object.status).toEqual({ defaultPlacement });
  });

  it('says that no workers need not mean a compact cluster', () => {
    expect(JSON.stringify(planned([install(3, 0, 0)]).notModelled)).toContain('add workers by hand');
  });
});

describe('labels and taints', () => {
  const edge = install(3, 0, 0, { platform: { aws: {} }, compute: [{ name: 'edge', replicas: 1 }] });

  it.each([
    ['master-0', install(3, 0, 2), 'control-plane,master', 'master:NoSchedule'],
    ['master-0', install(3, 0, 0), 'control-plane,master,worker', ''],
    ['arbiter-0', install(2, 1, 0), 'arbiter', 'arbiter:NoSchedule'],
    ['arbiter-0', install(2, 1, 0, { platform: { external: {} } }), 'arbiter', 'arbiter:NoSchedule'],
    ['arbiter-0', install(2, 1, 0, metal), 'arbiter', 'arbiter:NoSchedule,master:NoSchedule'],
    ['worker-0', install(3, 0, 2), 'worker', ''],
    ['edge-0', edge, 'edge,worker', 'edge:NoSchedule'],
  ])('%s, case %#', (name, given, roles, taints) => {
    expect(marks([given], name)).toEqual([roles, taints]);
  });

  it('only prefers other nodes to one that waits for its update', () => {
    const waiting = node('a', { taints: [{ key: 'UpdateInProgress', effect: 'PreferNoSchedule' }] });
    const [result] = explain(inputOf([waiting, node('b'), pod('p')])).pods;
    expect([result!.feasible, result!.best]).toEqual([['a', 'b'], ['b']]);
  });

  it('keeps new pods off a fenced node', () => {
    const taint = { key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', effect: 'NoExecute' };
    expect(nodesOf(planned([node('a', { taints: [taint] }), node('b'), deployment('web', 2)]), 'web')).toEqual([
      'b',
      'b',
    ]);
  });

  it('applies a change of mastersSchedulable to masters, and never to the arbiter', () => {
    const tainted = (name: string) =>
      node(name, { labels: { [role(name)]: '' }, taints: [{ key: role(name), effect: 'NoSchedule' }] });
    const scheduler = (mastersSchedulable: boolean) => config('Scheduler', { spec: { mastersSchedulable } });
    const opened = [tainted('master'), tainted('arbiter'), scheduler(true)];
    expect(marks(opened, 'master')).toEqual(['master,worker', '']);
    expect(marks(opened, 'arbiter')).toEqual(['arbiter', 'arbiter:NoSchedule']);
    const open = node('master', { labels: { [role('master')]: '', [role('worker')]: '' } });
    expect(marks([open, scheduler(false)], 'master')).toEqual(['master', 'master:NoSchedule']);
  });
});

describe('who reaches a tainted master, an arbiter, and an arbiter on bare metal', () => {
  const places = [
    [install(2, 1, 2), 'master-0'],
    [install(2, 1, 2), 'arbiter-0'],
    [install(2, 1, 2, metal), 'arbiter-0'],
  ] as const;

  it.each([
    ['no toleration', [], [false, false, false]],
    ['master', tolerating('master'), [true, false, false]],
    ['arbiter', tolerating('arbiter'), [false, true, false]],
    ['master and arbiter', tolerating('master', 'arbiter'), [true, true, true]],
    ['no key', [{ operator: 'Exists' }], [true, true, true]],
    ['no key, NoSchedule', [{ operator: 'Exists', effect: 'NoSchedule' }], [true, true, true]],
  ])('%s', (_, tolerations, expected) => {
    const reaches = places.map(([given, name]) =>
      explain(inputOf([given, pod('p', { tolerations })]), { pod: 'default/p' }).pods[0]!.feasible.includes(name),
    );
    expect(reaches).toEqual(expected);
  });

  it.each(places)('nodeName, case %#', (given, nodeName) => {
    expect(nodesOf(planned([given, deployment('web', 1, { nodeName })]), 'web')).toEqual([nodeName]);
  });
});

describe('hosts, zones and sizes', () => {
  const names = (objects: any[]) => planned(objects).nodes.map(({ name }) => name);
  const zones = (given: object) => planned([given]).nodes.map(({ zone }) => zone);
  const zoned = (platform: string, settings: object, pool: object) =>
    install(3, 0, 0, { platform: { [platform]: settings }, controlPlane: { platform: { [platform]: pool } } });

  it('fills master, arbiter and worker in order, after the hosts that name a role', () => {
    const hosts = [{ name: 'a' }, { name: 'b' }, { name: 'c' }, { name: 'd', role: 'master' }];
    expect(names([install(2, 1, 1, { platform: { baremetal: { hosts } } })])).toEqual(['d', 'a', 'b', 'c']);
    const listed = agent(hosts.map(({ name, role: given }) => ({ hostname: name, role: given })));
    expect(names([install(2, 1, 1), listed])).toEqual(['d', 'a', 'b', 'c']);
  });

  it('passes over placeholders', () => {
    const hosts = [{ name: '<first>', role: 'master' }, { name: '${SECOND}' }];
    const given = install(1, 0, 1, { metadata: { name: { x: null } }, platform: { baremetal: { hosts } } });
    expect(names([given])).toEqual(['master-0', 'worker-0']);
  });

  it.each(['aws', 'azure', 'gcp', 'ibmcloud', 'openstack', 'powervc'])('deals masters to zones on %s', (platform) => {
    expect(zones(zoned(platform, {}, { zones: ['x', 'y'] }))).toEqual(['x', 'y', 'x']);
  });

  it("takes vSphere's and Nutanix's zones from failure domains, and has none on bare metal", () => {
    const failureDomains = [1, 2, 3].map((at) => ({ name: `fd${at}`, zone: `z${at}` }));
    expect(zones(zoned('vsphere', { failureDomains }, { zones: ['fd1', 'fd3'] }))).toEqual(['z1', 'z3', 'z1']);
    expect(zones(zoned('nutanix', {}, { failureDomains: ['p', 'q', 'r'] }))).toEqual(['p', 'q', 'r']);
    expect(zones(install(3, 0, 0, metal))).toEqual([null, null, null]);
  });

  it('gives the first zones the extra workers', () => {
    const compute = [{ replicas: 5, platform: { aws: { zones: ['x', 'y', 'z'] } } }];
    const workers = zones(install(3, 0, 0, { platform: { aws: {} }, compute })).slice(3);
    expect(workers.join('').split('').sort().join('')).toBe('xxyyz');
  });

  it('loses quorum with three masters in two zones', () => {
    expect(serious(checked([zoned('aws', {}, { zones: ['x', 'y'] })]))).toContain('quorum-lost cluster');
  });

  it.each([
    ['aws', { type: 'm6i.2xlarge' }, 7500],
    ['azure', { type: 'Standard_D16s_v3' }, 15500],
    ['gcp', { type: 'n2-standard-8' }, 7500],
    ['vsphere', { cpus: 12, coresPerSocket: 4, memoryMB: 32768 }, 11500],
    ['aws', { type: 'x2iezn.metal' }, 3500],
  ])('reads a size on %s from %o', (platform, pool, cpu) => {
    expect(planned([zoned(platform, {}, pool)]).nodes[0]!.allocatable!.cpu).toBe(cpu);
  });
});
