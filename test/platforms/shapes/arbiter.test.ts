import { describe, expect, it } from 'vitest';
import { simulate } from '../../../src/index.ts';
import { deployment, findings, inputOf, node, pod, running, workload } from '../../support/objects.ts';
import { checked, install, nodesOf, planned, role, serious, tolerating, topology } from './support.ts';

const ARBITER = { topology: 'arbiter' };
const everything = { tolerations: [{ operator: 'Exists' }] };
const daemon = (name: string, spec: object) => workload('DaemonSet', name, undefined, spec);
const intruders = (objects: any[], options: object = ARBITER) =>
  findings('on-arbiter', objects, options).map(({ severity, object }) => `${severity} ${object.kind} ${object.name}`);
const arbiterNode = (...keys: string[]) =>
  node('tie', {
    labels: { [role('arbiter')]: '' },
    taints: keys.map((key) => ({ key: role(key), effect: 'NoSchedule' })),
  });

describe('the plan of an arbiter', () => {
  it.each([
    ['none', 14, 654, 3148],
    ['baremetal', 15, 854, 3548],
  ])('has the baseline on %s', (platform, pods, cpu, mebibytes) => {
    const { nodes } = planned([install(2, 1, 0, { platform: { [platform]: {} } })]);
    expect(nodes.at(-1)!.requested).toEqual({ pods, cpu, memory: mebibytes * 2 ** 20 });
  });

  it('lists what runs there and what does not', () => {
    const added = [daemon('logs', everything), daemon('probe', { tolerations: tolerating('arbiter') })];
    const { runs, leavesOut } = planned(added, ARBITER).arbiter!;
    const standings = Object.fromEntries(runs.map(({ object, standing }) => [object.name, standing]));
    expect(standings).toMatchObject({ etcd: 'essential', logs: 'uninvited', probe: 'opted-in' });
    expect(leavesOut.map(({ name }) => name)).toEqual(expect.arrayContaining(['kube-apiserver', 'dns-default']));
    expect(leavesOut.map(({ name }) => name)).not.toContain('etcd');
    expect(planned([], { topology: 'ha' }).arbiter).toBeUndefined();
  });
});

describe('on-arbiter', () => {
  it('finds what tolerates everything, and what names the node', () => {
    const objects = [
      daemon('logs', everything),
      deployment('web', 1, everything),
      pod('pin', { nodeName: 'arbiter-0' }),
    ];
    expect(intruders(objects)).toEqual(['error DaemonSet logs', 'error Pod pin', 'error Deployment web']);
  });

  it.each([
    ['a plain agent', daemon('logs', {})],
    ['an agent for masters', daemon('logs', { tolerations: tolerating('master') })],
    ['an agent that selects workers', daemon('logs', { ...everything, nodeSelector: { [role('worker')]: '' } })],
    ["an agent for the user's own nodes", daemon('gpu', { ...everything, nodeSelector: { gpu: 'true' } })],
    ["a workload for the user's own nodes", deployment('web', 1, { ...everything, nodeSelector: { gpu: 'true' } })],
    ['a pod too large for it', deployment('web', 1, { ...everything, cpu: '1600m' })],
    ['an agent that opted in', daemon('logs', { tolerations: [{ operator: 'Exists' }, ...tolerating('arbiter')] })],
    ['a network plugin', daemon('calico-node', everything)],
  ])('leaves alone %s', (_, given) => {
    expect(intruders([given])).toEqual([]);
  });

  it('takes a Placement as opting in, with both taints of bare metal', () => {
    const placement = {
      apiVersion: 'stowage.dev/v1',
      kind: 'Placement',
      metadata: { name: 'logs' },
      spec: {
        workloads: { namespaces: ['default'] },
        nodes: { matchLabels: { [role('arbiter')]: '' } },
        mode: 'Allow',
      },
    };
    const objects = [install(2, 1, 0, { platform: { baremetal: {} } }), daemon('logs', {}), placement];
    expect(nodesOf(planned(objects), 'logs')).toContain('arbiter-0');
    expect(intruders(objects, {})).toEqual([]);
  });

  it("minds the arbiter's architecture", () => {
    const arm = install(2, 0, 0, { arbiter: { replicas: 1, architecture: 'arm64' } });
    const intel = daemon('logs', { ...everything, nodeSelector: { 'kubernetes.io/arch': 'amd64' } });
    expect(intruders([arm, intel], {})).toEqual([]);
    expect(intruders([intel])).toHaveLength(1);
  });

  it.each([[[]], [['master']]])('reports a lost taint once, on the node (%#)', (keys) => {
    const objects = [arbiterNode(...keys), node('w'), deployment('web', 2), daemon('logs', everything)];
    expect(intruders(objects, {})).toEqual(['error Node tie']);
  });

  it('finds a pod that landed before the taint came back', () => {
    const [finding] = findings('on-arbiter', [
      arbiterNode('arbiter'),
      node('w'),
      running(deployment('web', 1), ['tie']),
    ]);
    expect(finding!.message).toContain('a new one would not be scheduled there');
  });
});

describe('losses', () => {
  const run = (...disruptions: any[]) => simulate(inputOf([]), { ...ARBITER, disruptions });
  const rules = (result: ReturnType<typeof run>) => result.findings.map(({ rule }) => rule);

  it.each(['master-0', 'master-1', 'arbiter-0'])('keeps quorum without %s, and says what is degraded', (lose) => {
    const result = run({ lose });
    expect(rules(result)).not.toContain('quorum-lost');
    expect(JSON.stringify(result.steps)).toMatch(/keeps its quorum.*degraded.*no other etcd node may be drained/);
  });

  it.each(['master-1', 'arbiter-0'])('drains nothing more once %s is lost', (lose) => {
    const result = run({ lose }, { drain: 'master-0' });
    expect(result.completes).toBe(false);
    expect(JSON.stringify(result.findings)).toContain('etcd-guard-pdb');
  });

  it.each(['master-1', 'arbiter-0'])('loses quorum without master-0 and %s', (lose) => {
    expect(rules(run({ lose: 'master-0' }, { lose }))).toContain('quorum-lost');
  });

  it('notes the degraded state in a check', () => {
    const notes = checked([], ARBITER).findings.filter(({ object }) => object.kind === 'Cluster');
    expect(notes).toMatchObject([
      { severity: 'note', message: expect.stringContaining('no other etcd node may be drained') },
    ]);
  });
});

describe("the survivor's load", () => {
  const site = (workers: number, size: object) =>
    topology([{ name: 'master', count: 2, ...size }, { name: 'arbiter' }, { name: 'worker', count: workers }]);

  it('judges the master against the sizing for its workers', () => {
    const [finding] = findings('no-failover-room', [site(30, {})]);
    expect(finding).toMatchObject({
      severity: 'warning',
      object: { kind: 'Cluster' },
      nodes: ['master-0', 'master-1'],
    });
    expect(finding!.message).toContain('one API server serves 30 workers');
    expect(serious(checked([site(30, { cpu: 8, memory: '32Gi' })]))).toEqual([]);
    expect(serious(checked([site(3, {})]))).toEqual([]);
  });

  it('judges it against the pods that must move', () => {
    expect(serious(checked([deployment('web', 2, { cpu: '1' })], ARBITER))).toContain('no-failover-room web');
  });
});
