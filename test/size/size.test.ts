import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, plan } from '../../src/index.ts';
import { leastThat } from '../../src/model/bisect.ts';
import { size } from '../../src/size/index.ts';
import { stowage } from '../support/cli.ts';
import {
  apart,
  deployment,
  HOST,
  inputOf,
  node,
  pod,
  running,
  spread,
  workers,
  workload,
  ZONE,
} from '../support/objects.ts';
import { hostedSite, topology } from './support.ts';

const sized = (objects: any[], options = {}) => size(inputOf(objects), { pool: 'worker', ...options });
const fitted = (objects: any[], options = {}) => size(inputOf(objects), { fit: 'default/web', ...options });
const web = deployment('web', 10, { cpu: '3' });
const zoned = topology({ zones: ['a', 'b', 'c'] });

describe('--pool', () => {
  it.each([
    ['none', 5],
    ['node', 6],
    ['zone', 8],
  ])('ten 3-CPU replicas on 8-CPU nodes, surviving %s, need %i', (survive, count) => {
    const answer = { count, limitedBy: 'cpu', certainty: 'always', holds: true };
    expect(sized([zoned, web], { survive })).toMatchObject(answer);
    const listed = ['a', 'b', 'c'].map((zone) => node(zone, { zone }));
    expect(sized([listed, web], { survive })).toMatchObject({ ...answer, current: 3 });
  });

  it.each([
    ['anti-affinity', deployment('web', 4, apart('web')), 5],
    ['host ports', deployment('web', 2, { ports: [{ containerPort: 80, hostPort: 80 }] }), 3],
    ['pods', deployment('web', 221, { cpu: '1m' }), 4],
    ['cpu', workload('StatefulSet', 'db', 4, { cpu: '3' }), 3],
  ])('names %s as the limit', (limitedBy, object, count) => {
    expect(sized([topology(), object])).toMatchObject({ count, limitedBy, certainty: 'always' });
  });

  it('places running pods afresh, and gives each copy of a node its agents', () => {
    const agents = running(workload('DaemonSet', 'agent', undefined, { cpu: '2500m' }), ['w1', 'w2']).slice(1);
    expect(sized([workers(2), agents, running(deployment('web', 4, { cpu: '3' }), ['w1', 'w2'])]).count).toBe(5);
    expect(sized([workers(9), running(deployment('web', 2), ['w8', 'w9'])]).count).toBe(2);
  });

  it('evens out lopsided zones to survive the loss of one', () => {
    const lopsided = [workers(5, { zone: 'a' }), node('lone', { zone: 'b' })];
    expect(sized([lopsided, deployment('web', 2, apart('web'))], { survive: 'zone' }).count).toBe(4);
  });

  it('keeps the nodes to which a pod is tied', () => {
    const tied = ['w3', 'w4', 'w5'].map((name) =>
      running(deployment(name, 1, { nodeSelector: { [HOST]: name } }), [name]),
    );
    expect(sized([workers(5), tied])).toMatchObject({ count: 3, limitedBy: 'pods tied to nodes', leftOut: [] });
  });

  it('says when one fewer was only not found', () => {
    // Two nodes would hold 4+4 and 8, but the scheduler spreads the small pods before the large one comes.
    const objects = [topology({ cpu: 8 }), deployment('small', 2, { cpu: '4' }), deployment('large', 1, { cpu: '8' })];
    expect(sized(objects, { survive: 'none' })).toMatchObject({ count: 3, certainty: 'unknown' });
  });

  it.each([
    ['cpu', deployment('huge', 1, { cpu: '9' })],
    ['cpu', pod('huge', { cpu: '9' })],
    ['node selector', deployment('gpu', 1, { nodeSelector: { gpu: 'yes' } })],
    ['anti-affinity', deployment('wide', 4, apart('wide', ZONE))],
  ])('gives no count when %s rules out every one', (limitedBy, object) => {
    expect(sized([zoned, web, object])).toMatchObject({ count: null, limitedBy, holds: false, countForTheRest: 6 });
  });

  it.each([apart('db', ZONE), spread('db', ZONE)])(
    'needs a spare node in each zone for a rule over zones (%#)',
    (rule) => {
      const objects = [zoned, deployment('db', 3, rule)];
      expect(sized(objects).count).toBe(6);
      expect(sized(objects, { survive: 'zone' })).toMatchObject({ count: null, beyondHelp: [{ loss: 'zone a' }] });
    },
  );

  it("leaves out another pool's trouble, and says so", () => {
    const infra = node('i1', {
      labels: { 'node-role.kubernetes.io/infra': '' },
      taints: [{ key: 'infra', effect: 'NoSchedule' }],
    });
    const router = deployment('router', 3, {
      cpu: '4',
      nodeSelector: { [HOST]: 'i1' },
      tolerations: [{ key: 'infra', operator: 'Exists' }],
    });
    expect(sized([workers(1), infra, web, router])).toMatchObject({
      count: 6,
      holds: false,
      leftOut: [{ object: { name: 'router' } }],
    });
  });

  it('names no resource where the limit is that no node is left', () => {
    expect(sized([workers(3), deployment('web', 2)])).toMatchObject({ count: 2, limitedBy: 'surviving nodes' });
  });

  it('keeps enough control-plane nodes for etcd', () => {
    expect(sized([topology({ name: 'master', count: 5 })], { pool: 'master' })).toMatchObject({
      count: 3,
      limitedBy: 'etcd quorum',
    });
  });

  it.each([
    ['ha', 'master', 3],
    ['compact', 'worker', 3],
    ['arbiter', 'master', 2],
  ])("needs no spare control-plane node for OpenShift's API servers: %s, pool %s", (topology, pool, count) => {
    expect(sized([], { topology, pool })).toMatchObject({ count, holds: true, beyondHelp: [] });
  });

  describe('on a compact Topology', () => {
    const pools = [
      { name: 'master', count: 3, cpu: 8, memory: '32Gi' },
      { name: 'worker', count: 0, cpu: 8, memory: '32Gi' },
    ];
    const compact = { ...topology(), spec: { platform: 'OpenShift', pools } };

    it('needs no node more while the control plane has room', () => {
      expect(sized([compact], { pool: 'master' })).toMatchObject({ count: 3, limitedBy: 'etcd quorum' });
      expect(sized([compact])).toMatchObject({ count: 0, holds: true });
    });

    it('advises against more control-plane nodes once it has not', () => {
      expect(sized([compact, web]).count).toBeGreaterThanOrEqual(6);
      expect(sized([compact, web], { pool: 'master' }).reason).toContain('add a pool of workers');
    });

    it("still gives the user's own replicas a spare node", () => {
      const own = deployment('web', 3, apart('web'));
      expect(sized([compact, own], { pool: 'master' })).toMatchObject({ count: 4, limitedBy: 'anti-affinity' });
    });
  });

  it("counts OpenShift's own components on a preset", () => {
    const count = (platform: string) =>
      sized([deployment('web', 8, { cpu: '700m' })], { topology: 'ha', platform }).count!;
    expect(count('openshift')).toBeGreaterThan(count('kubernetes'));
  });

  it('gives a count that plan achieves, and calls one fewer impossible only if no packing exists', () => {
    const packs = (sizes: number[], free: number[]): boolean =>
      sizes.length === 0 ||
      free.some(
        (room, at) =>
          room >= sizes[0]! && free.indexOf(room) === at && packs(sizes.slice(1), free.with(at, room - sizes[0]!)),
      );
    const property = fc.property(
      fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 9 }),
      fc.nat(1),
      (cpus, spare) => {
        const objects = cpus.map((cpu, at) => deployment(`app-${at}`, 1, { cpu: String(cpu) }));
        const { count, certainty } = sized([topology(), objects], { survive: spare ? 'node' : 'none' });
        expect(plan(inputOf([topology({ count }), objects])).pods.every((each) => each.node)).toBe(true);
        expect(packs(cpus, Array(count! - spare).fill(8))).toBe(true);
        if (certainty === 'always') expect(packs(cpus, Array(count! - spare - 1).fill(8))).toBe(false);
      },
    );
    fc.assert(property, { seed: 7, numRuns: 60 });
  });
});

describe('--resources', () => {
  it('gives the size at which one node carries all', () => {
    const app = deployment('web', 4);
    app.spec.template.spec.containers[0].resources.requests = { cpu: '3', memory: '5Gi' };
    for (const nodes of [topology({ count: 2 }), workers(2)]) {
      const answer = {
        count: 2,
        resources: { cpu: '12', memory: '20Gi' },
        limitedBy: 'cpu and memory',
        certainty: 'always',
      };
      expect(sized([nodes, app], { resources: true })).toMatchObject(answer);
    }
  });

  it("answers for an arbiter site, with the system's share on top", () => {
    const { resources, holds } = size(parse(readFileSync('examples/sizing/store.yaml', 'utf8')), {
      pool: 'master',
      resources: true,
    });
    expect([holds, resources]).toEqual([
      true,
      expect.objectContaining({ cpu: '11', allocatable: expect.objectContaining({ cpu: '10500m' }) }),
    ]);
  });

  it('gives no size when the pods are too many', () => {
    expect(sized([workers(2), deployment('web', 111)], { resources: true })).toMatchObject({
      count: null,
      limitedBy: 'pods',
    });
  });
});

describe('--fit', () => {
  it.each([
    ['none', 6],
    ['node', 4],
  ])('counts more replicas, surviving %s', (survive, count) => {
    const answer = { count, current: 10, limitedBy: 'cpu', certainty: 'always', holds: true };
    expect(fitted([workers(8), web], { survive })).toMatchObject(answer);
    const names = Array.from({ length: 10 }, (_, at) => `w${(at % 8) + 1}`);
    expect(fitted([workers(8), running(web, names)], { survive })).toMatchObject(answer);
  });

  it('stops at anti-affinity', () => {
    expect(fitted([workers(5), deployment('web', 2, apart('web'))])).toMatchObject({
      count: 2,
      limitedBy: 'anti-affinity',
    });
  });

  it('does not count room that is taken by preempting', () => {
    const urgent = deployment('web', 1, { cpu: '2', priorityClassName: 'system-cluster-critical' });
    const objects = [workers(1), running(deployment('batch', 2, { cpu: '2' }), ['w1', 'w1']), urgent];
    expect(fitted(objects, { survive: 'none' }).count).toBe(1);
  });

  it('says when even the present replicas do not survive', () => {
    expect(fitted([workers(5), web])).toMatchObject({
      count: 0,
      holds: false,
      reason: expect.stringMatching(/^Already, after losing/),
    });
  });

  it.each([
    { cpu: 16, memory: 32, pods: 250, total: 5, limitedBy: 'memory' },
    { cpu: 32, memory: 128, pods: 250, total: 12, limitedBy: 'pods' },
    { cpu: 64, memory: 128, pods: 500, total: 23, limitedBy: 'memory' },
    { cpu: 128, memory: 256, pods: 500, total: 25, limitedBy: 'pods' },
  ])(
    'three nodes of $cpu CPUs, $memory GiB and $pods pods hold $total hosted control planes',
    ({ cpu, memory, pods, total, limitedBy }) => {
      const answer = fitted(hostedSite({ cpu, memory: `${memory}Gi`, pods }), {
        fit: 'clusters/blue',
        survive: 'none',
      });
      expect(answer).toMatchObject({ count: total - 1, limitedBy });
    },
  );

  it('says how many control planes fit if third replicas may wait for a lost zone', () => {
    const answer = fitted(hostedSite({ cpu: 16, memory: '32Gi', pods: 250 }), { fit: 'clusters/blue' });
    expect(answer).toMatchObject({ count: 0, limitedBy: 'anti-affinity', countForTheRest: 3 });
  });
});

it('gallops to the boundary from any start', () => {
  const property = fc.property(fc.nat(300), fc.nat(300), (boundary, start) => {
    expect(leastThat((value) => value >= boundary, { least: 1, most: 250, start })).toBe(
      boundary > 250 ? undefined : Math.max(1, boundary),
    );
  });
  fc.assert(property, { seed: 7 });
});

it.each([
  ['--pool worker', 0, 'Pool worker needs 6 nodes'],
  ['--fit web -n shop', 0, 'capacity for 4 more replicas'],
  ['--pool gpu', 2, 'there is no pool gpu; the pools are master and worker'],
  ['--fit shop/api', 2, 'there is no workload or HostedCluster shop/api'],
  ['--pool worker --fit shop/web', 2, 'cannot be used with'],
  ['--survive zone', 2, 'give either --pool or --fit'],
])('stowage size %s', (flags, code, text) => {
  const { status, stdout, stderr } = stowage(['size', 'examples/sizing/web.yaml', ...flags.split(' ')]);
  expect([status, stdout + stderr]).toEqual([code, expect.stringContaining(text)]);
});

it('refuses to survive a zone where there is one', () => {
  expect(() => sized([topology(), web], { survive: 'zone' })).toThrow('at least two zones');
});
