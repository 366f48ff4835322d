import { describe, expect, test } from 'vitest';
import { identityOf } from '../../src/model/overlay.ts';
import { APPLIED } from '../../src/operator/decide/additions.ts';
import { decide } from '../../src/operator/decide/decide.ts';
import { PodWebhook } from '../../src/operator/serve/admission.ts';
import { deployment, inputOf, node, pod, running } from '../support/objects.ts';
import { placement } from './support.ts';

const POOL = { matchLabels: { pool: 'a' } };
const TAINT = { key: 'stowage.dev/placement', value: 'web', effect: 'NoSchedule' };
const THEIRS = { key: 'theirs', operator: 'Exists' };
const member = (name: string, more = {}) => node(name, { labels: { pool: 'a' }, ...more });
const exclusive = placement('web', { nodes: POOL, mode: 'Require', exclusive: true, replicas: 'PerNode' });
const cluster = () => [member('a1'), member('a2'), node('b1'), running(deployment('web', 1), ['b1'])];

/** One pass, and the objects that it leaves. */
function pass(objects: any[], { established = [] as string[], unreadable = [] as string[] } = {}) {
  const { documents } = inputOf(objects);
  const decision = decide(documents, { established: new Set(established), unreadable: new Set(unreadable) });
  const after = new Map(decision.changes.map((change) => [identityOf(change.after), change.after]));
  const left: any[] = JSON.parse(
    JSON.stringify(documents.map(({ object }) => after.get(identityOf(object)) ?? object)),
  );
  return {
    ...decision,
    changed: decision.changes.map((change) => change.after.metadata.name).sort(),
    objects: left,
    unplaced: left.filter(({ kind }) => kind !== 'Placement'),
    get: (name: string) => left.find(({ kind, metadata }) => kind !== 'Placement' && metadata.name === name),
  };
}

const specs = (objects: any[]) => objects.map(({ spec }) => spec);

describe('additions', () => {
  const terms = [
    { matchExpressions: [{ key: 'x', operator: 'DoesNotExist' }] },
    { matchExpressions: [{ key: 'y', operator: 'Exists' }] },
  ];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } } };
  const policies = [
    [exclusive],
    [placement('web', { nodes: POOL, mode: 'Prefer', spread: 'Node', replicas: 3 })],
    [placement('web', { profile: 'HostedControlPlane' })],
    [
      exclusive,
      {
        ...placement('web', { nodes: { matchLabels: { 'kubernetes.io/hostname': 'a1' } }, mode: 'Require' }),
        metadata: { name: 'narrow' },
      },
    ],
  ];
  const cases = policies.flatMap((policy) =>
    [{}, { affinity, tolerations: [THEIRS] }].map((spec) => ({ policy, spec })),
  );

  test.each(cases)('go on once, and come off without a trace (%#)', ({ policy, spec }) => {
    const objects = [member('a1'), member('a2'), deployment('web', 1, spec)];
    const applied = pass([objects, policy]);
    expect(applied.changed).toContain('web');
    expect(pass(applied.objects).changed).toEqual([]);
    const restored = pass(applied.unplaced);
    expect(specs(restored.objects)).toEqual(specs(pass(objects).objects));
    expect(JSON.stringify(restored.objects)).not.toContain(APPLIED);
  });

  test("someone else's later toleration and taint cause no write, and outlive the Placement", () => {
    const applied = pass([cluster(), exclusive]);
    applied.get('web').spec.template.spec.tolerations.push(THEIRS);
    applied.get('a1').spec.taints.push({ key: 'soft', effect: 'PreferNoSchedule' });
    expect(pass(applied.objects).changed).toEqual([]);
    const restored = pass(applied.unplaced);
    expect(restored.get('web').spec.template.spec.tolerations).toEqual([THEIRS]);
    expect(restored.get('a1').spec.taints).toEqual([{ key: 'soft', effect: 'PreferNoSchedule' }]);
  });

  test('a toleration that the owner wrote first is not taken away', () => {
    const tolerations = [{ ...TAINT, operator: 'Equal' }];
    const applied = pass([member('a1'), deployment('web', 1, { tolerations }), exclusive]);
    expect(pass(applied.unplaced).get('web').spec.template.spec.tolerations).toEqual(tolerations);
  });

  test('the count is left alone once an autoscaler takes over', () => {
    const spec = { scaleTargetRef: { kind: 'Deployment', name: 'web' }, maxReplicas: 9 };
    const autoscaler = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name: 'h' }, spec };
    const scaled = pass([pass([cluster(), exclusive]).objects, autoscaler]);
    expect(scaled.get('web').spec.replicas).toBe(2);
    expect(pass(scaled.unplaced).get('web').spec.replicas).toBe(2);
  });

  test('a Placement that cannot be read is not taken for deleted', () => {
    expect(pass(pass([cluster(), exclusive]).unplaced, { unreadable: ['web'] }).changed).toEqual([]);
  });

  test("a record that names someone else's taint, or is damaged, removes nothing", () => {
    const taint = { key: 'theirs', effect: 'NoSchedule' };
    const record = JSON.stringify([{ by: 'gone', op: 'append', path: ['spec', 'taints'], value: taint, own: 1 }]);
    for (const text of [record, '{', '[1]']) {
      const tainted = node('n', { taints: [taint] });
      expect(pass([{ ...tainted, metadata: { name: 'n', annotations: { [APPLIED]: text } } }]).changed).toEqual([]);
    }
  });

  test('the taints that linger after an uncordon do not lower the count', () => {
    const applied = pass([cluster(), exclusive]);
    applied.get('a1').spec.taints.push({ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' });
    expect(pass(applied.objects).changed).toEqual([]);
  });

  test('an IngressController is changed in place of its Deployment', () => {
    const metadata = { name: 'default', namespace: 'openshift-ingress-operator' };
    const owner = {
      apiVersion: 'operator.openshift.io/v1',
      kind: 'IngressController',
      metadata,
      spec: { replicas: 1 },
    };
    const routers = { ...exclusive, spec: { ...exclusive.spec, workloads: { namespaces: ['openshift-ingress'] } } };
    const labels = { pool: 'a', 'kubernetes.io/os': 'linux', 'node-role.kubernetes.io/worker': '' };
    const applied = pass([node('a1', { labels }), node('a2', { labels }), owner, routers]);
    expect(applied.get('default').spec).toMatchObject({ replicas: 2, nodePlacement: { tolerations: [TAINT] } });
    expect(pass(applied.objects).changed).toEqual([]);
    expect(pass(applied.unplaced).get('default').spec).toEqual({ replicas: 1 });
  });
});

describe('holding back', () => {
  const tenant = running(deployment('tenant', 1, { nodeSelector: { 'kubernetes.io/hostname': 'a3' } }), ['a3']);

  test('a selector that matches no node does not turn the workload off', () => {
    const { changed, verdicts } = pass([node('b1'), running(deployment('web', 1), ['b1']), exclusive]);
    expect(changed).toEqual([]);
    expect(verdicts[0]!.harms).toEqual([expect.stringContaining('Deployment default/web would be left with no pod')]);
  });

  test("a change to an IngressController is judged by its routers' rollout", () => {
    const metadata = { name: 'default', namespace: 'openshift-ingress-operator' };
    const owner = {
      apiVersion: 'operator.openshift.io/v1',
      kind: 'IngressController',
      metadata,
      spec: { replicas: 1 },
    };
    const router = deployment('router-default', 1);
    router.metadata.namespace = 'openshift-ingress';
    router.metadata.labels = { 'ingresscontroller.operator.openshift.io/owning-ingresscontroller': 'default' };
    const routers = placement('routers', {
      workloads: { namespaces: ['openshift-ingress'] },
      nodes: POOL,
      mode: 'Require',
    });
    const { changed, verdicts } = pass([node('b1'), owner, running(router, ['b1']), routers]);
    expect(changed).toEqual([]);
    expect(verdicts[0]!.harms).toEqual([expect.stringContaining('Deployment openshift-ingress/router-default')]);
  });

  test('replicas: 0 does turn it off', () => {
    expect(pass([cluster(), placement('web', { replicas: 0 })]).get('web').spec.replicas).toBe(0);
  });

  test("a new Placement whose taint would strand another's pod changes nothing", () => {
    const { changed, verdicts } = pass([cluster(), member('a3'), tenant, exclusive]);
    expect(changed).toEqual([]);
    expect(verdicts[0]!.harms).toEqual([expect.stringContaining('Deployment default/tenant would have nowhere to go')]);
  });

  test('an established one holds back only the taint', () => {
    const grown = pass([pass([cluster(), exclusive]).objects, member('a3'), tenant], { established: ['web'] });
    expect(grown.changed).toEqual(['web']);
    expect(grown.verdicts[0]!.harms).toHaveLength(1);
  });

  test('trouble that was there already, or that another Placement would cause, holds nothing back', () => {
    const stranded = running(deployment('old', 1, { nodeSelector: { gone: 'true' } }), ['b1']);
    const other = placement('other', { nodes: { matchLabels: { none: 'true' } }, mode: 'Require' });
    const { changed } = pass([cluster(), stranded, running(deployment('other', 1), ['b1']), exclusive, other]);
    expect(changed).toEqual(['a1', 'a2', 'web']);
  });
});

describe('admission', () => {
  const review = (object: unknown) => ({
    request: { uid: 'u', kind: { group: '', kind: 'Pod' }, operation: 'CREATE', namespace: 'default', object },
  });
  function answer(body: unknown, dryRun = false): any {
    const admission = new PodWebhook('stowage-system', dryRun);
    admission.update(inputOf([member('a1'), exclusive]).documents);
    return admission.answer(body);
  }

  test("keeps the pod's own tolerations", () => {
    const { patch } = answer(review(pod('p', { tolerations: [THEIRS] }, { app: 'web' }))).review.response;
    const added = { op: 'add', path: '/spec/tolerations', value: [THEIRS, { ...TAINT, operator: 'Equal' }] };
    expect(JSON.parse(atob(patch))).toContainEqual(added);
  });

  test('only warns in a dry run', () => {
    const { response } = answer(review(pod('p', {}, { app: 'web' })), true).review;
    expect(response).toEqual({ uid: 'u', allowed: true, warnings: [expect.stringContaining('/spec/tolerations')] });
  });

  test('admits a pod that it cannot make sense of, and answers only reviews', () => {
    expect(answer(review(pod('p', { tolerations: 7 }, { app: 'web' }))).review.response).toEqual({
      uid: 'u',
      allowed: true,
    });
    expect(answer({ hello: 1 })).toBeUndefined();
  });
});
