import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { check, load, plan } from '../../src/index.ts';
import { Documents } from '../../src/model/document.ts';
import { applyEdits } from '../../src/model/patch.ts';
import { podEditor } from '../../src/placement/admit.ts';
import { evaluatePlacements } from '../../src/prepare/policy.ts';
import { deployment, findings, inputOf, node, pod, running, workers, workload, ZONE } from '../support/objects.ts';
import { inNamespace, isIn, nodesOf, placement, rendered, REQUIRED, taint } from './support.ts';

const POOL = { pool: 'db' };
const pooled = (name: string, more = {}) => node(name, { labels: POOL, ...more });
const db = (spec: object) => placement('db', { app: 'db', nodes: POOL, mode: 'Require', ...spec });
const documentsOf = (objects: any[]) => new Documents(inputOf(objects).documents);
const keys = (spec: any) => spec.tolerations?.map(({ key }: any) => key);

describe('modes', () => {
  const cluster = [pooled('p1', { taints: [taint('team', 'db')] }), ...workers(2), deployment('db', 1)];

  it('Allow only tolerates, Prefer also draws, and Require confines', () => {
    const [allow, prefer, require] = ['Allow', 'Prefer', 'Require'].map((mode) =>
      rendered([cluster, db({ mode })]).pod('db'),
    );
    expect([allow, prefer, require].map(keys)).toEqual([['team'], ['team'], ['team']]);
    expect(allow.affinity).toBeUndefined();
    expect(Object.keys(prefer.affinity.nodeAffinity)).toEqual(['preferredDuringSchedulingIgnoredDuringExecution']);
    expect(require.affinity.nodeAffinity[REQUIRED].nodeSelectorTerms).toEqual([
      { matchExpressions: [isIn('pool', 'db')] },
    ]);
    expect(nodesOf([cluster, db({ mode: 'Prefer' })], 'db')).toEqual(['p1']);
  });

  it('keeps what a workload has, and ANDs into each term', () => {
    const named = { matchFields: [isIn('metadata.name', 'p1')] };
    const affinity = {
      nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: [isIn(ZONE, 'a')] }, named, {}] } },
    };
    const own = deployment('db', 1, { affinity, tolerations: [{ key: 'mine', operator: 'Exists' }] });
    const spec = rendered([own, db({ exclusive: true })]).pod('db');
    expect(spec.affinity.nodeAffinity[REQUIRED].nodeSelectorTerms).toEqual([
      { matchExpressions: [isIn(ZONE, 'a'), isIn('pool', 'db')] },
      { ...named, matchExpressions: [isIn('pool', 'db')] },
      {},
    ]);
    expect(keys(spec)).toEqual(['mine', 'stowage.dev/placement']);
  });

  it("tolerates the pool's taints, but not a stray or passing one", () => {
    const passing = [taint('node.kubernetes.io/disk-pressure'), taint('ToBeDeletedByClusterAutoscaler', '1')];
    const nodes = [
      pooled('p1', { taints: [taint('team'), ...passing] }),
      pooled('p2', { taints: [taint('team'), taint('repair'), ...passing] }),
    ];
    expect(keys(rendered([nodes, deployment('db', 1), db({})]).pod('db'))).toEqual(['team']);
    expect(keys(rendered([nodes, deployment('db', 1), db({ mode: 'Allow' })]).pod('db'))).toEqual(['repair', 'team']);
  });

  it('opts an agent past both taints of a bare-metal arbiter, with or without the node in the input', () => {
    const [arbiter, master] = ['arbiter', 'master'].map((role) => `node-role.kubernetes.io/${role}`) as [
      string,
      string,
    ];
    const objects = [
      workload('DaemonSet', 'agent', undefined),
      placement('in', { nodes: { [arbiter]: '' }, mode: 'Allow' }),
    ];
    const nodes = [node('a1', { labels: { [arbiter]: '' }, taints: [taint(arbiter), taint(master)] }), ...workers(1)];
    expect(nodesOf([nodes, objects], 'agent')).toEqual(['a1', 'w1']);
    expect(findings('on-arbiter', [nodes, objects])).toEqual([]);
    expect(keys(rendered(objects).pod('agent', 'DaemonSet'))).toEqual([arbiter, master]);
  });

  it('edits top workloads only, and says what it cannot change', () => {
    const old = { ...pod('old', {}, { app: 'db' }), metadata: { name: 'old', labels: { app: 'db' }, uid: '1' } };
    const [result] = evaluatePlacements(
      documentsOf([cluster.slice(0, 3), running(deployment('db', 1), ['w1']), old, db({})]),
    );
    expect(result!.patches.map(({ document }) => document.object.kind)).toEqual(['Deployment']);
    expect(result!.warnings).toEqual([expect.stringContaining('Pod default/old')]);
  });

  it('warns of a selection that is empty or cannot be met', () => {
    expect(rendered([workers(1), db({})]).notices.join()).toMatch(/selects no workload.*no node has pool=db/);
    const elsewhere = deployment('db', 1, { nodeSelector: { pool: 'web' } });
    expect(rendered([pooled('p1'), elsewhere, db({})]).notices.join()).toContain('rules out all of its nodes');
  });
});

describe('exclusive', () => {
  const objects = [pooled('p1'), ...workers(1), deployment('db', 2), deployment('web', 4), db({ exclusive: true })];

  it('taints the pool once, and keeps others out', () => {
    const { get } = rendered(objects);
    expect(get('Node', 'p1').spec.taints).toEqual([taint('stowage.dev/placement', 'db')]);
    expect(get('Deployment', 'web')).toEqual(JSON.parse(JSON.stringify(deployment('web', 4))));
    expect([nodesOf(objects, 'db'), nodesOf(objects, 'web')]).toEqual([
      ['p1', 'p1'],
      ['w1', 'w1', 'w1', 'w1'],
    ]);
  });

  it('keeps node agents, and names those that it cannot', () => {
    const agent = (name: string, spec = {}) => inNamespace('kube-system', workload('DaemonSet', name, undefined, spec));
    const dns = inNamespace('openshift-dns', agent('dns'));
    const [, orphan] = running(agent('unlisted'), ['p1']);
    const all = [objects, agent('cni'), agent('gpu', { nodeSelector: { gpu: 'yes' } }), dns, orphan];
    expect(nodesOf(all, 'cni')).toEqual(['p1', 'w1']);
    expect(rendered(all).pod('gpu', 'DaemonSet').tolerations).toBeUndefined();
    expect(rendered(all).notices.join()).toContain('DaemonSet kube-system/unlisted and DaemonSet openshift-dns/dns');
  });

  it('takes its taint off a node that has left, and no other', () => {
    const left = node('p0', { taints: [taint('other'), taint('stowage.dev/placement', 'db')] });
    expect(rendered([objects, left]).get('Node', 'p0').spec.taints).toEqual([taint('other')]);
  });

  it('admits the workloads of a second Placement on the same nodes', () => {
    const guest = placement('guest', { app: 'web', nodes: POOL, mode: 'Require' });
    expect(nodesOf([objects, guest], 'web')).toEqual(['p1', 'p1', 'p1', 'p1']);
    expect(findings('not-exclusive', [objects, guest])).toEqual([]);
  });
});

describe('replicas and spread', () => {
  const count = (objects: any[], replicas: unknown = 'PerNode') =>
    rendered([objects, deployment('db', 9, { cpu: '2', ports: [{ hostPort: 80 }] }), db({ replicas })]).get(
      'Deployment',
      'db',
    ).spec.replicas;
  const notReady = { ...pooled('x'), status: { conditions: [{ type: 'Ready', status: 'False' }] } };

  it.each([
    ['cordoned', [pooled('x', { unschedulable: true })]],
    ['not Ready', [notReady]],
    ['tainted for another reason', [pooled('x', { taints: [taint('repair')] })]],
    ['too small', [pooled('x', { cpu: '1' })]],
    ['full', [pooled('x'), pod('big', { cpu: '7', nodeName: 'x' })]],
    ['holding the port', [pooled('x'), pod('proxy', { ports: [{ hostPort: 80 }], nodeName: 'x' })]],
  ])('PerNode leaves out a node that is %s', (_, more) => {
    expect(count([pooled('p1'), pooled('p2'), workers(1), more])).toBe(2);
  });

  it('can count a node that is being drained', () => {
    const documents = documentsOf([
      pooled('p1'),
      pooled('p2', { unschedulable: true }),
      deployment('db', 9),
      db({ replicas: 'PerNode' }),
    ]);
    const { edits } = evaluatePlacements(documents, { countCordoned: true })[0]!.patches[0]!;
    expect(edits).toContainEqual({ op: 'set', path: ['spec', 'replicas'], value: 2 });
  });

  it('puts one on each node, however uneven their sizes', () => {
    const objects = [pooled('p1', { cpu: '64' }), pooled('p2', { cpu: '1' }), deployment('db', 9, { cpu: '900m' })];
    expect(nodesOf([objects, db({ replicas: 'PerNode' })], 'db')).toEqual(['p1', 'p2']);
  });

  it('takes a number, 0 or the topology, and keeps its count without nodes or under an autoscaler', () => {
    const target = { scaleTargetRef: { kind: 'Deployment', name: 'db' }, maxReplicas: 9 };
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'db' },
      spec: target,
    };
    expect([count([], 3), count([], 0), count([pooled('p1')], 'Topology'), count(workers(5), 'Topology')]).toEqual([
      3, 0, 1, 2,
    ]);
    expect([count([]), count([pooled('p1'), autoscaler])]).toEqual([9, 9]);
  });

  it('spreads over zones, and strands nothing where there are none', () => {
    const zoned = [pooled('a1', { zone: 'a' }), pooled('a2', { zone: 'a' }), pooled('b1', { zone: 'b', cpu: '1' })];
    const objects = [deployment('db', 4), db({ spread: 'Zone' })];
    expect(nodesOf([zoned, objects], 'db')).toEqual(['a1', 'a2', 'b1', 'b1']);
    expect(nodesOf([pooled('p1'), objects], 'db')).not.toContain('Pending');
  });

  it('mends four routers and four registries on two nodes', async () => {
    const where = async (path: string) =>
      plan(await load([path]))
        .pods.map((each) => `${each.owner.name} ${each.node}`)
        .sort();
    const before = plan(await load(['examples/placement/router-registry/cluster.yaml']));
    expect(before.pods.filter(({ message }) => message?.includes('free ports'))).toHaveLength(3);
    expect(before.pods.filter((each) => each.node === 'node-2')).toHaveLength(4);
    expect(await where('examples/placement/router-registry')).toEqual(['registry node-2', 'router node-1']);
    expect(check(await load(['examples/placement/router-registry'])).summary.errors).toBe(0);
  });
});

describe('contradictions', () => {
  const cluster = [pooled('p1'), node('s1', { labels: { ssd: 'true' } }), deployment('db', 1)];

  it.each([
    ['two values of a label', {}, { nodes: { pool: 'web' }, mode: 'Require' }],
    ['pools that share no node', {}, { nodes: { ssd: 'true' }, mode: 'Require' }],
    ['two counts', { replicas: 2 }, { replicas: 'PerNode' }],
    ['one node for two', { exclusive: true }, { app: 'web', nodes: POOL, mode: 'Allow', exclusive: true }],
  ])('%s is an error naming both', (_, first, second) => {
    const objects = [cluster, db(first), placement('other', second)];
    expect(() => check(inputOf(objects))).toThrow(/Placements db and other contradict/);
    expect(evaluatePlacements(documentsOf(objects)).flatMap(({ patches }) => patches)).toEqual([]);
  });

  it('refuses a node that an absent Placement still holds', () => {
    const held = pooled('p1', { taints: [taint('stowage.dev/placement', 'gone')] });
    expect(() => rendered([held, db({ exclusive: true })])).toThrow(/Placement db wants Node p1.*Placement gone/);
  });
});

it('is idempotent, and the rendered objects plan as the Placements do', () => {
  const labels = fc.record({ a: fc.constantFrom('1', '2'), b: fc.constantFrom('1', '2') }, { requiredKeys: [] });
  const taints = fc.subarray([taint('a', '1'), taint('t'), taint('stowage.dev/placement', 'p0')]);
  const spec = fc.record({
    app: fc.constantFrom(undefined, 'x', 'y'),
    nodes: labels,
    mode: fc.constantFrom('Allow', 'Prefer', 'Require'),
    exclusive: fc.boolean(),
    replicas: fc.constantFrom(undefined, 'PerNode', 'Topology'),
    spread: fc.constantFrom(undefined, 'Node', 'Zone'),
    profile: fc.constantFrom(undefined, 'HostedControlPlane'),
  });
  const sizes = { minLength: 1, maxLength: 3 };
  const property = fc.property(
    fc.array(fc.record({ labels, taints }), sizes),
    fc.array(spec, sizes),
    (nodes, specs) => {
      const objects = [
        nodes.map((each, at) => node(`n${at}`, each)),
        specs.map((each, at) => placement(`p${at}`, each)),
        [deployment('x', 2), deployment('y', 1), inNamespace('agents', workload('DaemonSet', 'z', undefined))],
      ];
      fc.pre(evaluatePlacements(documentsOf(objects)).every(({ errors }) => errors.length === 0));
      const plain = rendered(objects).all.filter(({ kind }) => kind !== 'Placement');
      expect(plan(inputOf(plain)).pods).toEqual(plan(inputOf(objects)).pods);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

describe('a pod being created', () => {
  const edit = podEditor(documentsOf([pooled('p1'), db({ exclusive: true })]));
  const admitted = (created: any) => applyEdits(created, edit(created));

  it('is made right once', () => {
    const first = admitted(pod('a', {}, { app: 'db' }));
    expect([keys(first.spec), first.spec.affinity.nodeAffinity[REQUIRED].nodeSelectorTerms.length]).toEqual([
      ['stowage.dev/placement'],
      1,
    ]);
    expect([edit(first), edit(pod('b', {}, { app: 'web' }))]).toEqual([[], []]);
  });

  it('gets only tolerations when it is tied to a node', () => {
    const { spec } = admitted(pod('a', { nodeName: 'w1' }, { app: 'db' }));
    expect([keys(spec), spec.affinity]).toEqual([['stowage.dev/placement'], undefined]);
  });
});
