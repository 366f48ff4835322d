import { describe, expect, it } from 'vitest';
import { deployment, findings, node, running, workers, workload } from '../support/objects.ts';
import { H, hostedCluster, isIn, placement, taint } from './support.ts';

const POOL = { dedicated: 'db' };
const tolerations = [{ key: 'dedicated', operator: 'Equal', value: 'db', effect: 'NoSchedule' }];
const tainted = node('p1', { labels: POOL, taints: [taint('dedicated', 'db')] });
const confined = deployment('db', 1, { tolerations, nodeSelector: POOL });
const brief = (found: any[]) =>
  found.map(({ severity, object, nodes }) => `${severity} ${object.kind} ${object.name} ${nodes}`);

describe('not-confined', () => {
  const found = (...objects: any[]) => findings('not-confined', [tainted, workers(2), objects]);

  it('finds a toleration with nothing to draw the pod', () => {
    expect(brief(found(deployment('db', 1, { tolerations })))).toEqual(['warning Deployment db p1']);
  });

  it('notes that a preference is not a guarantee', () => {
    const [note] = found(deployment('db', 1), placement('db', { nodes: POOL, mode: 'Prefer' }));
    expect(note).toMatchObject({ severity: 'note', message: expect.stringContaining('not a guarantee') });
  });

  it('reports a HostedCluster once, where its own node has a taint but no label', () => {
    const own = node('own', { taints: [taint(`${H}cluster`, 'clusters-blue')] });
    expect(brief(found(own, hostedCluster('blue')))).toEqual(['warning HostedCluster blue own']);
  });

  const gpu = node('g1', { taints: [taint('example.com/gpu')] });
  Object.assign(gpu.status.allocatable, { 'example.com/gpu': '1' });
  const trainer = deployment('train', 1, { tolerations: [{ key: 'example.com/gpu', operator: 'Exists' }] });
  trainer.spec.template.spec.containers[0].resources = { limits: { 'example.com/gpu': '1' } };
  const master = 'node-role.kubernetes.io/control-plane';
  const preferring = {
    preferredDuringSchedulingIgnoredDuringExecution: [
      { weight: 1, preference: { matchExpressions: [isIn('kubernetes.io/hostname', 'w1')] } },
    ],
  };

  it.each([
    ['a selector', [confined]],
    ['mode Allow', [deployment('db', 1), placement('db', { nodes: POOL, mode: 'Allow' })]],
    ['a DaemonSet', [workload('DaemonSet', 'agent', undefined, { tolerations })]],
    ['a device that only the pool has', [gpu, trainer]],
    ['a pool as a fallback', [deployment('db', 1, { tolerations, affinity: { nodeAffinity: preferring } })]],
    [
      'the control plane',
      [node('m', { taints: [taint(master)] }), deployment('dns', 1, { tolerations: [{ key: master }] })],
    ],
  ])('leaves alone %s', (_, objects) => expect(found(objects)).toEqual([]));
});

describe('not-exclusive', () => {
  const found = (...objects: any[]) => findings('not-exclusive', [workers(2), objects]);
  const labelled = node('p1', { labels: POOL });
  const exclusive = placement('db', { app: 'db', nodes: POOL, mode: 'Require', exclusive: true });

  it.each([
    ['by hand', [tainted, confined]],
    ['by a Placement', [labelled, running(deployment('db', 1), ['p1']), exclusive]],
  ])('gives the drain that clears a pool tainted %s', (_, pool) => {
    const result = found(pool, running(deployment('web', 2), ['p1', 'w1']));
    expect(brief(result)).toEqual(['warning Deployment web p1']);
    expect(result[0]!.remedy).toContain('kubectl drain p1 --ignore-daemonsets');
  });

  it('finds workloads that get past the taint', () => {
    const keyless = deployment('any', 1, { tolerations: [{ operator: 'Exists' }] });
    const copied = deployment('copy', 1, { tolerations: [{ key: 'stowage.dev/placement', operator: 'Exists' }] });
    expect(brief(found(tainted, confined, keyless))).toEqual(['warning Deployment any p1']);
    expect(brief(found(labelled, deployment('db', 1), exclusive, copied))).toEqual(['warning Deployment copy p1']);
  });

  it('finds a label without its taint', () => {
    const [finding] = found(tainted, node('p2', { labels: POOL }), confined);
    expect(finding).toMatchObject({
      nodes: ['p2'],
      remedy: expect.stringContaining('-l dedicated=db dedicated=db:NoSchedule'),
    });
    expect(brief(found(node('g', { labels: { [`${H}cluster`]: 'clusters-green' } })))).toEqual(['warning Node g g']);
  });

  it("finds a control plane's own node that the shared pool's others can enter", () => {
    const own = node('g', {
      labels: { [`${H}cluster`]: 'clusters-green' },
      taints: [taint(`${H}control-plane`, 'true')],
    });
    expect(found(own, hostedCluster('green'))).toEqual([]);
    expect(brief(found(own, hostedCluster('green'), hostedCluster('blue')))).toEqual(['warning Node g g']);
  });

  it.each([
    ['a sound pool', [tainted, confined, deployment('web', 2)]],
    [
      'node agents',
      [
        tainted,
        confined,
        running(workload('DaemonSet', 'agent', undefined, { tolerations: [{ operator: 'Exists' }] }), ['p1']),
      ],
    ],
    ['a taint that no pod is meant to pass', [tainted, running(deployment('web', 1), ['p1'])]],
    ['a plain selector', [labelled, deployment('db', 1, { nodeSelector: POOL }), deployment('web', 2)]],
  ])('leaves alone %s', (_, objects) => expect(found(objects)).toEqual([]));
});
