import { describe, expect, it } from 'vitest';
import { findings, node } from '../../support/objects.ts';
import { agent, config, credentials, install, role, topology } from './support.ts';

const found = (objects: any[], options = {}) => findings('topology-invalid', objects, options)[0];
const on = (platform: string, settings = {}) => ({ platform: { [platform]: settings } });
const fenced = (replicas: number, given: object[]) => ({ controlPlane: { replicas, fencing: { credentials: given } } });
const compute = (...pools: object[]) => ({ compute: pools.map((pool) => ({ replicas: 2, ...pool })) });
const hosts = (...roles: string[]) => roles.map((each, at) => ({ name: `h${at}`, hostname: `h${at}`, role: each }));
const addressed = (name: string) => ({
  role: name,
  networkConfig: { interfaces: [{ ipv4: { address: [{ ip: '192.0.2.9' }] } }] },
});
const rendezvous = { rendezvousIP: '192.0.2.9' };
const arm = { architecture: 'arm64' };

describe("the installer's rules", () => {
  it.each([
    ['controlPlane.replicas is 0', [install(0, 0, 3)]],
    ['compute[worker].replicas is -1', [install(3, 0, -1)]],
    ['arbiter.replicas is 0', [install(3, 0, 0, { arbiter: { replicas: 0 } })]],
    ['arbiter.replicas is 0', [install(3, 0, 0, { arbiter: { name: 'arbiter' } })]],
    ['arbiter.replicas: an arbiter needs at least 2', [install(1, 1, 0)]],
    ['arbiter.platform', [install(2, 1, 0, on('aws'))]],
    ['has 0 entries', [install(2, 0, 0, { controlPlane: { replicas: 2 } })]],
    ['has 1 entry', [install(2, 0, 0, fenced(2, credentials(1)))]],
    ['only for two control-plane nodes', [install(3, 0, 0, fenced(3, credentials(2)))]],
    ['fencing is not supported on vsphere', [install(2, 0, 0, on('vsphere'))]],
    ['compute[worker].fencing', [install(3, 0, 0, compute({ fencing: { credentials: credentials(1) } }))]],
    ...['hostname', 'address', 'username', 'password'].map((key) => [
      `has no ${key}`,
      [install(2, 0, 0, fenced(2, credentials(2, { [key]: undefined })))],
    ]),
    ['repeats an earlier hostname', [install(2, 0, 0, fenced(2, credentials(2, { hostname: 'same' })))]],
    ['repeats an earlier address', [install(2, 0, 0, fenced(2, credentials(2, { address: 'redfish://same' })))]],
    ['not Redfish', [install(2, 0, 0, fenced(2, credentials(2, { address: 'ipmi://192.0.2.1' })))]],
    ['certificateVerification', [install(2, 0, 0, fenced(2, credentials(2, { certificateVerification: 'No' })))]],
    ['named worker or edge', [install(3, 0, 0, compute({ name: 'infra' }))]],
    ['listed twice', [install(3, 0, 0, compute({ name: 'worker' }, { name: 'worker' }))]],
    ['exists only on aws', [install(3, 0, 0, compute({ name: 'edge' }))]],
    ['cannot join', [install(3, 0, 0, compute(arm))]],
    ['cannot join', [install(3, 0, 0, { ...on('baremetal'), ...compute({ architecture: 's390x' }) })]],
    ['architecture is x86_64', [install(3, 0, 0, { controlPlane: { architecture: 'x86_64' } })]],
    ['0 arbiter hosts for 1 replica', [install(2, 1, 0, on('baremetal', { hosts: hosts('master', 'master') }))]],
    ['has the role infra', [install(1, 0, 0, on('baremetal', { hosts: hosts('master', 'infra') }))]],
    ['1 to 5', [install(7, 0, 0), agent()]],
    ['exactly 1 arbiter', [install(2, 3, 0), agent()]],
    ['no workers beside a single node', [install(1, 0, 1), agent()]],
    ['an arbiter needs at least 2', [install(1, 1, 0), agent()]],
    ['single node on baremetal', [install(1, 0, 0, on('baremetal')), agent()]],
    ['2 master hosts for 1 replica', [install(1, 0, 0), agent(hosts('master', 'master'))]],
    ['1 worker host for 0 replicas', [install(1, 0, 0), agent(hosts('', ''))]],
    ['rendezvousIP', [install(3, 0, 1), agent([addressed('worker')], rendezvous)]],
  ] as [string, any[]][])('refuses: %s (%#)', (words, objects) => {
    expect(found(objects)).toMatchObject({ severity: 'error', message: expect.stringContaining(words) });
  });

  it.each([
    ['no role', [install(3, 0, 0, on('baremetal', { hosts: hosts('master', 'master', '') }))]],
    ['2 master hosts for 3 replicas', [install(3, 0, 0), agent(hosts('master', 'master'))]],
    ['support no workers', [install(2, 0, 2)]],
  ])('warns: %s', (words, objects) => {
    expect(found(objects)).toMatchObject({ severity: 'warning', message: expect.stringContaining(words) });
  });

  it.each([
    ...['baremetal', 'none', 'external'].map((name) => [`an arbiter on ${name}`, [install(2, 1, 0, on(name))]]),
    ['three masters and two arbiters', [install(3, 2, 0)]],
    ['any count of credentials beside an arbiter', [install(2, 1, 0, fenced(2, credentials(1)))]],
    ['a fenced pair', [install(2, 0, 0, fenced(2, credentials(2, { certificateVerification: 'Disabled' })))]],
    ['placeholders in credentials', [install(2, 0, 0, fenced(2, credentials(2, { address: '<url>' })))]],
    ...['aws', 'gcp', 'baremetal'].map((name) => [
      `ARM workers on ${name}`,
      [install(3, 0, 0, { ...on(name), ...compute(arm) })],
    ]),
    ['an ARM arbiter', [install(2, 0, 0, { arbiter: { replicas: 1, ...arm } })]],
    ['the arbiter as the rendezvous host', [install(2, 1, 0), agent([addressed('arbiter')], rendezvous)]],
  ] as [string, any[]][])('accepts %s', (_, objects) => {
    expect(found(objects)).toBeUndefined();
  });

  it('gives every fault in the one finding', () => {
    expect(found([install(1, 1, 0, on('aws'))])!.message).toMatch(/arbiter\.replicas.*arbiter\.platform.*even number/);
  });

  it('knows which release brought a shape', () => {
    expect(found([install(2, 1, 0)], { openshiftVersion: '4.18.9' })!.message).toContain('needs OpenShift 4.19');
    expect(found([install(2, 1, 0)], { openshiftVersion: '4.20' })).toBeUndefined();
  });
});

describe('members, sizes and latency', () => {
  const site = (arbiter: object, more = {}) =>
    topology(
      [
        { name: 'master', count: 2 },
        { name: 'arbiter', ...arbiter },
      ],
      more,
    );

  it.each([
    [install(4, 0, 0)],
    [install(3, 1, 0)],
    [site({ count: 2 })],
    [topology([{ name: 'master', count: 2 }], { platform: 'Kubernetes' })],
  ])('finds even membership, case %#', (given) => {
    expect(found([given])).toMatchObject({ severity: 'error', message: expect.stringContaining('even number') });
  });

  it('only warns of a fourth member in a running cluster', () => {
    const masters = ['a', 'b', 'c', 'd'].map((name) => {
      const master = node(name, { labels: { [role('master')]: '' } });
      return { ...master, metadata: { ...master.metadata, uid: name } };
    });
    expect(found(masters)!.severity).toBe('warning');
  });

  it("holds a Topology to the installer's rules", () => {
    expect(found([topology([{ name: 'master' }, { name: 'arbiter', count: 2 }])])!.message).toContain('at least 2');
    expect(found([site({}, { provider: 'GCP' })])!.message).toContain('not supported on GCP');
  });

  it('finds nodes below the minimum, on OpenShift only', () => {
    const small = { cpu: 1, memory: '4Gi', disk: '20G' };
    expect(found([site(small)])!.message).toMatch(
      /arbiter is below the minimum of 2 CPUs.*8 GB of memory.*50 GB of disk/,
    );
    expect(found([site({ cpu: 2, memory: '8G', disk: '50G' })])).toBeUndefined();
    expect(found([site(small, { platform: 'Kubernetes' })])).toBeUndefined();
  });

  it("judges the arbiter's latency against the profile in force", () => {
    const slow = { roundTripMs: 150, diskLatencyMs: 20 };
    const etcd = (speed: string) =>
      config('Etcd', { spec: { controlPlaneHardwareSpeed: speed } }, 'operator.openshift.io');
    expect(found([site(slow)])).toMatchObject({ severity: 'error', remedy: expect.stringContaining('Slower') });
    expect(found([site(slow, { etcdProfile: 'Slower' })])).toBeUndefined();
    expect(found([site(slow), etcd('Slower')])).toBeUndefined();
    expect(found([site(slow, { etcdProfile: 'Slower' }), etcd('Standard')])).toBeDefined();
    expect(found([site({ roundTripMs: 450, diskLatencyMs: 50 }), etcd('Slower')])!.severity).toBe('error');
    expect(found([site({ roundTripMs: 60 })])!.severity).toBe('warning');
  });

  it("takes Slower on Azure, and does not judge a worker's latency", () => {
    const pools = [
      { name: 'master', count: 3, roundTripMs: 150 },
      { name: 'worker', count: 2, roundTripMs: 900 },
    ];
    expect(found([topology(pools, { provider: 'Azure' })])).toBeUndefined();
  });
});
