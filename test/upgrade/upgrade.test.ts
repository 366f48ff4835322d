import { describe, expect, test } from 'vitest';
import { simulateUpgrade } from '../../src/upgrade/simulate-upgrade.ts';
import type { UpgradeSimulation } from '../../src/upgrade/simulate-upgrade.ts';
import { stowage } from '../support/cli.ts';
import { apart, pdb, deployment, inputOf, node, running, workers, workload } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';

const upgrade = (objects: any[], options = {}) => simulateUpgrade(inputOf(objects), options);
const role = (...names: string[]) => Object.fromEntries(names.map((name) => [`node-role.kubernetes.io/${name}`, '']));
const worker = (name: string, more = {}) => node(name, { labels: role('worker'), ...more });
const masters = () => ['m1', 'm2', 'm3'].map((name) => node(name, { labels: role('master') }));
const pool = (name: string, spec = {}) => ({
  apiVersion: 'machineconfiguration.openshift.io/v1',
  kind: 'MachineConfigPool',
  metadata: { name },
  spec: { nodeSelector: { matchLabels: role(name) }, ...spec },
});
const withMetadata = (object: any, more: object) => ({ ...object, metadata: { ...object.metadata, ...more } });
const order = ({ steps }: UpgradeSimulation) => steps.filter(({ action }) => action === 'cordon').map((s) => s.node);
const found = ({ findings }: UpgradeSimulation) =>
  findings.filter(({ severity }) => severity !== 'note').map((f) => `${f.severity} ${f.rule} ${f.object.name}`);

/** The most of some nodes that the run has out together. */
function mostOut({ steps }: UpgradeSimulation, among = /./) {
  let [out, most] = [0, 0];
  for (const step of steps.filter((each) => among.test(each.node ?? ''))) {
    out += Number(step.action === 'cordon') - Number(step.action === 'done');
    most = Math.max(most, out);
  }
  return most;
}

describe('plain Kubernetes', () => {
  test("a DaemonSet's pod that does not fit on a surge node stays Pending, as on a real control plane", () => {
    const spec = { nodes: { matchLabels: { pool: 'all' } }, upgrade: { strategy: 'Surge' } };
    const group = { apiVersion: 'stowage.dev/v1', kind: 'NodeGroup', metadata: { name: 'all' }, spec };
    const agent = (name: string, priority: number) =>
      workload('DaemonSet', name, undefined, { cpu: '1500m', priority });
    const result = upgrade([workers(2, { cpu: '2', labels: { pool: 'all' } }), group, agent('a', 9), agent('b', 0)]);
    expect(result).toMatchObject({ completes: true, pendingAfter: 2 });
    expect(result.steps.filter(({ action }) => action === 'pending').map(({ message }) => message)).toEqual([
      expect.stringMatching(/b-\S+ stays Pending: on all-new-1, .*cpu/),
      expect.stringMatching(/b-\S+ stays Pending: on all-new-2, .*cpu/),
    ]);
  });

  test('the control plane goes first and singly, then the workers as many at once as asked', () => {
    const result = upgrade([workers(4), masters()], { maxUnavailable: '50%' });
    expect(order(result)).toEqual(['m1', 'm2', 'm3', 'w1', 'w2', 'w3', 'w4']);
    expect([mostOut(result, /^m/), mostOut(result, /^w/)]).toEqual([1, 2]);
    expect(result).toMatchObject({ completes: true, pendingAfter: 0, certainty: 'always' });
  });

  test('a budget that permits no eviction stops it, and those further on are named too', () => {
    const result = upgrade([
      workers(3),
      running(deployment('db', 1), ['w2']),
      running(deployment('cache', 1), ['w3']),
      pdb('db', { minAvailable: 1 }),
      pdb('cache', { maxUnavailable: 0 }),
    ]);
    expect(result).toMatchObject({ completes: false, certainty: 'always' });
    expect(result.upgrade).toMatchObject({ stopsAt: ['w2'], pools: [{ updated: 1 }], mostAtOnce: { nodes: 0 } });
    expect(found(result)).toEqual(['error drain-blocked cache', 'error drain-blocked db']);
  });

  test('a pod that waits for its node lands when the node returns', () => {
    const web = running(deployment('web', 3, apart('web')), ['w1', 'w2', 'w3']);
    const result = upgrade([workers(3), web, pdb('web', { maxUnavailable: 1 })]);
    expect(result).toMatchObject({ completes: true, pendingAfter: 0, certainty: 'always' });
    expect(result.findings).toMatchObject([{ rule: 'drain-strands', severity: 'note' }]);
    expect(result.upgrade.mostAtOnce).toMatchObject({ nodes: 1, unsafeAt: 2 });
    expect(upgrade([workers(4), web, pdb('web', { maxUnavailable: 1 })]).upgrade.mostAtOnce.nodes).toBe(2);
  });

  test('two budgets can hold each other up when two nodes go at once', () => {
    const app = (name: string) => [
      running(deployment(name, 3, apart(name)), ['w1', 'w2', 'w3']),
      pdb(name, { maxUnavailable: 1 }),
    ];
    const result = upgrade([workers(3), app('a'), app('b')], { maxUnavailable: 2 });
    expect(result).toMatchObject({ completes: false, certainty: 'sometimes' });
    expect(result.upgrade.mostAtOnce).toMatchObject({
      nodes: 1,
      proved: true,
      limitedBy: expect.stringContaining('cannot leave'),
    });
  });

  test('a width that takes a workload down is not safe', () => {
    const big = running(deployment('big', 2, { cpu: '5' }), ['w1', 'w2']);
    const { mostAtOnce } = upgrade([workers(5), big]).upgrade;
    expect(mostAtOnce.nodes).toBe(4);
    expect(mostAtOnce.limitedBy).toContain('default/big');
  });

  test.each([
    ['a selector', { tolerations: [{ operator: 'Exists' }], nodeSelector: { 'kubernetes.io/hostname': 'w2' } }],
    ['nodeName', { nodeName: 'w2' }],
  ])('a pod that %s brings back to the cordoned node stops it', (_, spec) => {
    const result = upgrade([workers(3), running(deployment('agent', 1, spec), ['w2'])]);
    expect(result).toMatchObject({ completes: false, certainty: 'always', upgrade: { stopsAt: ['w2'] } });
    expect(found(result)).toEqual(['error drain-loops agent']);
  });

  test('a pod that can return, but need not, only makes the drain try again', () => {
    const agent = running(deployment('agent', 1, { tolerations: [{ operator: 'Exists' }] }), ['w1']);
    const result = upgrade([workers(2), agent, running(deployment('load', 1, { cpu: '6' }), ['w2'])]);
    expect(result).toMatchObject({ completes: true, certainty: 'always' });
    expect(result.steps.map(({ message }) => message).join()).toContain('by the next attempt');
    expect(found(result)).toEqual(['warning drain-loops agent']);
  });

  test('says so when every node is in the control plane, which the flag leaves alone', () => {
    expect(upgrade([masters()], { maxUnavailable: 2 }).notModelled[0]!.reason).toContain('has no effect');
  });

  test('a cordoned node holds no slot', () => {
    expect(upgrade([node('w0', { unschedulable: true }), workers(2)]).completes).toBe(true);
  });

  test('two etcd members lose their quorum at the first reboot', () => {
    const result = upgrade([masters().slice(1)]);
    expect([result.completes, found(result)]).toEqual([false, ['error quorum-lost cluster']]);
  });
});

describe('MachineConfigPools', () => {
  test('a node belongs to master before a custom pool, and to that before worker', () => {
    const result = upgrade([
      node('m1', { labels: role('master', 'worker', 'infra') }),
      node('i1', { labels: role('worker', 'infra') }),
      node('both', { labels: role('worker', 'infra', 'gpu') }),
      node('none'),
      worker('w1'),
      ['master', 'worker', 'infra', 'gpu'].map((name) => pool(name)),
    ]);
    const members = Object.fromEntries(result.upgrade.pools.map(({ name, nodes }) => [name, nodes]));
    expect(members).toEqual({ master: ['m1'], infra: ['i1'], worker: ['w1'] });
    expect(result.findings.filter(({ rule }) => rule === 'upgrade-blocked').map(({ object }) => object.name)).toEqual(
      expect.arrayContaining(['both', 'none']),
    );
  });

  test('nodes go by zone and then oldest first, with unlabelled ones last', () => {
    const born = (name: string, zone: string, year: number) =>
      withMetadata(worker(name, { zone }), { creationTimestamp: `${year}-01-01T00:00:00Z` });
    const nodes = [born('none', '', 2019), born('b', 'b', 2020), born('a-new', 'a', 2024), born('a-old', 'a', 2021)];
    expect(order(upgrade([nodes, pool('worker')]))).toEqual(['a-old', 'a-new', 'b', 'none']);
  });

  test.each([
    ['10%', 1],
    ['50%', 2],
    [0, 1],
    [3, 3],
  ])('maxUnavailable %s of five nodes is %i', (maxUnavailable, most) => {
    expect(mostOut(upgrade([workers(5, { labels: role('worker') }), pool('worker', { maxUnavailable })]))).toBe(most);
  });

  test('pools roll side by side, and the flag leaves the masters alone', () => {
    const result = upgrade([masters(), workers(3, { labels: role('worker') }), pool('worker')], { maxUnavailable: 2 });
    expect([mostOut(result), mostOut(result, /^m/)]).toEqual([3, 1]);
  });

  test('one cordoned node stalls a default pool, and is left behind in a wider one', () => {
    const nodes = [worker('w1'), worker('w2', { unschedulable: true }), worker('w3')];
    const stalled = upgrade([nodes, pool('worker')]);
    expect(stalled).toMatchObject({ completes: false, certainty: 'always', upgrade: { stopsAt: ['w2'] } });
    expect([order(stalled), found(stalled)]).toEqual([[], ['error rollout-stalls worker']]);
    const wider = upgrade([nodes, pool('worker', { maxUnavailable: 2 })]);
    expect([wider.completes, found(wider)]).toEqual([false, ['error upgrade-blocked worker']]);
  });

  test('a node in mid-update carries on, and a degraded one never does', () => {
    const inState = (state: string) =>
      withMetadata(worker('w2', { unschedulable: true }), {
        annotations: { 'machineconfiguration.openshift.io/state': state },
      });
    expect(order(upgrade([worker('w1'), inState('Working'), pool('worker')]))).toEqual(['w2', 'w1']);
    const degraded = upgrade([worker('w1'), inState('Degraded'), pool('worker', { maxUnavailable: 2 })]);
    expect([degraded.completes, order(degraded)]).toEqual([false, ['w1']]);
  });

  test('a paused worker pool is left behind with its budgets, but a paused master pool stops the upgrade', () => {
    const cluster = [masters(), worker('w1'), running(deployment('db', 1), ['w1']), pdb('db', { minAvailable: 1 })];
    expect(upgrade([cluster, pool('worker', { paused: true })])).toMatchObject({ completes: true, findings: [] });
    expect(found(upgrade([masters(), pool('master', { paused: true })]))).toEqual(['error rollout-stalls master']);
  });

  test("the machine-config operator's node goes last", () => {
    const operator = withMetadata(deployment('machine-config-operator', 1), {
      namespace: 'openshift-machine-config-operator',
    });
    expect(order(upgrade([masters(), pool('master'), running(operator, ['m1'])]))).toEqual(['m2', 'm3', 'm1']);
  });

  test('without guards, two masters at once lose the quorum', () => {
    expect(found(upgrade([masters(), pool('master', { maxUnavailable: 2 })]))).toEqual(['error quorum-lost cluster']);
  });
});

describe('OpenShift shapes', () => {
  test.each(['single', 'two-node', 'arbiter', 'compact', 'ha', 'hosted'])('%s upgrades quietly', (topology) => {
    const result = upgrade([], { topology });
    expect([result.completes, result.pendingAfter, found(result)]).toEqual([true, 0, []]);
  });

  test('a single node reboots without a drain, whatever its budgets', () => {
    const result = upgrade([deployment('db', 1), pdb('db', { minAvailable: 1 })], { topology: 'single' });
    expect(result.steps.map(({ action }) => action)).toEqual(['reboot', 'done']);
    expect(result).toMatchObject({ completes: true, certainty: 'always' });
  });

  test('guards keep a wide master pool to one reboot at a time', () => {
    const result = upgrade([pool('master', { maxUnavailable: 3 })], { topology: 'ha' });
    expect(result.findings.map(({ rule }) => rule)).not.toContain('quorum-lost');
    expect(result.completes).toBe(false);
    expect(result.steps.map(({ message }) => message).join()).toMatch(/guard.* cannot leave/);
  });

  test('the arbiter waits for the masters, and an unknown release gets a caveat', () => {
    const result = upgrade([], { topology: 'arbiter' });
    expect([mostOut(result), order(result).at(-1)]).toEqual([1, 'arbiter-0']);
    expect(result.notModelled[0]!.reason).toMatch(/older release.*quorum/);
    const current = upgrade([], { topology: 'arbiter', openshiftVersion: '5.0' });
    expect([mostOut(current), JSON.stringify(current).includes('older release')]).toEqual([1, false]);
  });

  test('an older release takes the arbiter out beside a master', () => {
    const result = upgrade([], { topology: 'arbiter', openshiftVersion: '4.20.3' });
    expect([mostOut(result), found(result)]).toEqual([2, ['warning quorum-lost arbiter']]);
  });
});

describe('the command', () => {
  test('says where the upgrade stops, and exits 1', () => {
    const { status, stdout } = stowage(['simulate', 'examples/incidents/01-budget-of-one.yaml', '--upgrade']);
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(/^No-go: the upgrade stops at \S+, with \d of 2 nodes/),
    ]);
  });

  test.each([
    [['--upgrade', '--max-unavailable', '0'], 'at least 1'],
    [['--upgrade', '--max-unavailable', 'half'], 'at least 1'],
    [['--drain', 'worker-0', '--max-unavailable', '2'], 'goes with --upgrade'],
    [['--upgrade', '--drain', 'worker-0'], 'one scenario'],
    [[], 'one scenario'],
  ])('refuses %j', (flags, words) => {
    const { status, stderr } = stowage(['simulate', '--topology', 'ha', ...flags]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
  });
});

describe.skipIf(!SHARED)('real must-gathers', () => {
  test.each(['openshift-aws-must-gather', 'openshift-metal-must-gather'])('%s is proved to upgrade', (name) => {
    const result = stowage(['simulate', shared('samples/clusters', name), '--upgrade', '-o', 'json']).json();
    expect(result).toMatchObject({ completes: true, pendingAfter: 0, certainty: 'always' });
    expect(result.upgrade.pools).toMatchObject([
      { name: 'master', updated: 3 },
      { name: 'worker', updated: 3 },
    ]);
  });
});
