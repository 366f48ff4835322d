import { expect, test } from 'vitest';
import { identityOf } from '../../src/model/overlay.ts';
import { decide } from '../../src/operator/decide/decide.ts';
import { appliersOf, ownedField } from '../../src/operator/decide/field-owners.ts';
import { RevertDetector } from '../../src/operator/write/reverts.ts';
import { deployment, inputOf, node, running, workload } from '../support/objects.ts';
import { placement } from './support.ts';

const SPOT = { key: 'spot', operator: 'Exists' };
const POD = ['spec', 'template', 'spec'];
const policy = placement('web', { nodes: { matchLabels: { pool: 'a' } }, mode: 'Require', exclusive: true });
const member = node('a1', { labels: { pool: 'a' } });
const web = (spec = {}) => deployment('web', 1, { tolerations: [SPOT], ...spec });

function managed(podFields: object, operation = 'Apply') {
  const fieldsV1 = { 'f:spec': { 'f:selector': {}, 'f:template': { 'f:spec': { 'f:containers': {}, ...podFields } } } };
  return appliersOf({ metadata: { managedFields: [{ manager: 'helm', operation, fieldsV1 }] } });
}

/** One pass. `owned` gives the appliers of workloads, and `undone` names those that something keeps resetting. */
function pass(objects: any[], { owned = {} as any, undone = [] as string[], established = ['web'] } = {}) {
  const { documents } = inputOf(objects);
  const { changes, verdicts } = decide(documents, {
    established: new Set(established),
    unreadable: new Set(),
    appliers: new Map(documents.map((document) => [document, owned[document.object.metadata.name] ?? []])),
    keepsUndoing: ({ metadata }) => undone.includes(metadata.name),
  });
  const after = new Map(changes.map((change) => [identityOf(change.after), change.after]));
  const left: any[] = JSON.parse(
    JSON.stringify(documents.map(({ object }) => after.get(identityOf(object)) ?? object)),
  );
  const get = (name: string) => left.find(({ kind, metadata }) => kind !== 'Placement' && metadata.name === name);
  const changed = changes.map((change) => change.after.metadata.name).sort();
  return {
    verdict: verdicts[0]!,
    changes,
    changed,
    objects: left,
    get,
    pod: (name: string) => get(name).spec.template.spec,
  };
}

/** The cluster after the Placement was applied and the workload's tolerations were then reset. */
function reset(...objects: any[]) {
  const applied = pass([member, ...objects, policy]);
  expect(applied.get('a1').spec.taints).toHaveLength(1);
  applied.pod('web').tolerations = [SPOT];
  return applied.objects;
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const TERMS = ['affinity', 'nodeAffinity', REQUIRED, 'nodeSelectorTerms', 0, 'matchExpressions'];

test.each([
  [{ 'f:tolerations': {} }, ['tolerations'], 'tolerations'],
  [{ 'f:affinity': {} }, TERMS, undefined],
  [{ 'f:affinity': { 'f:podAntiAffinity': {} } }, TERMS, undefined],
  [{ 'f:affinity': { 'f:nodeAffinity': { [`f:${REQUIRED}`]: {} } } }, TERMS, REQUIRED],
  [{ 'f:nodeSelector': {} }, ['nodeSelector', 'pool'], 'nodeSelector'],
  [{ 'f:topologySpreadConstraints': { 'k:{}': {} } }, ['topologySpreadConstraints'], undefined],
])('an applier of %j, and a write to %j', (fields, path, taken) => {
  expect(ownedField(web(), managed(fields), [...POD, ...path])?.path.at(-1)).toBe(taken);
  expect(ownedField(web(), managed(fields, 'Update'), [...POD, ...path])).toBeUndefined();
});

test('a contested workload loses the affinity, and the pool keeps its taint', () => {
  const { changed, pod, verdict } = pass(reset(node('b1'), running(web(), ['b1'])), { undone: ['web'] });
  expect([changed, pod('web').affinity]).toEqual([['web'], undefined]);
  expect(verdict.obstacles).toMatchObject([{ reason: 'Contested' }]);
});

test.each([
  ['selects the pool itself', node('b1'), { nodeSelector: { pool: 'a' } }],
  ['fits on no other node', node('b1', { cpu: '1' }), { cpu: '2' }],
])('the taint gives way to a contested workload that %s', (_, other, spec) => {
  const first = pass(reset(other, running(web(spec), ['a1'])), { undone: ['web'] });
  expect(first.get('a1').spec.taints).toBeUndefined();
  expect(first.verdict.warnings).toContainEqual(expect.stringContaining('the taint is kept off a1'));
  expect(pass(first.objects, { undone: ['web'] }).changed).toEqual([]);
});

test('no taint keeps off a DaemonSet that cannot be given the toleration', () => {
  const agent = workload('DaemonSet', 'agent', undefined, { tolerations: [SPOT] });
  const owned = { agent: managed({ 'f:tolerations': {} }) };
  const { changed, verdict } = pass([member, node('b1'), web(), agent, policy], { owned, established: [] });
  expect(changed).toEqual(['web']);
  expect(verdict.obstacles[0]!.message).toMatch(/^DaemonSet default\/agent is left alone/);
});

test('an invalid Placement leaves no affinity without its toleration', () => {
  const rival = { ...policy, metadata: { name: 'rival' } };
  expect(pass([reset(node('b1'), web()), rival]).pod('web').affinity).toBeUndefined();
});

test('tolerations that were taken from an applier earlier are given back', () => {
  const taken = pass([member, node('b1'), web(), policy]).objects;
  const owned = { web: managed({}) };
  const returned = pass(taken, { owned });
  expect(returned.pod('web')).toMatchObject({ tolerations: [SPOT] });
  expect(returned.pod('web').affinity).toBeUndefined();
  expect(pass(returned.objects, { owned }).changed).toEqual([]);
});

test('a toleration that the applier has adopted outlives the Placement', () => {
  const { objects } = pass([member, web(), policy]);
  const unplaced = objects.filter(({ kind }) => kind !== 'Placement');
  expect(pass(unplaced, { owned: { web: managed({ 'f:tolerations': {} }) } }).pod('web').tolerations).toHaveLength(2);
});

test('the webhook is held back from sending pods to a pool that has no node', () => {
  const owned = { web: managed({ 'f:tolerations': {} }) };
  const { changed, verdict } = pass([node('b1'), running(web(), ['b1']), policy], { owned });
  expect(changed).toEqual([]);
  expect(verdict.harms).toEqual([expect.stringContaining('If the webhook steered its pods, Deployment default/web')]);
});

test('the taint gives way until a pod that a StatefulSet made during a reset is replaced', () => {
  const applied = pass([member, node('b1'), workload('StatefulSet', 'web', 1), policy]);
  const [, made] = running(applied.get('web'), ['a1']);
  const halfMade = { ...made, spec: { ...made.spec, tolerations: [], nodeName: undefined } };
  const lifted = pass([applied.objects, { ...halfMade, status: { phase: 'Pending' } }]);
  expect([lifted.changed, lifted.get('a1').spec.taints]).toEqual([['a1'], undefined]);
  const rest = lifted.objects.filter(({ kind }) => kind !== 'Pod');
  expect(pass([rest, made]).get('a1').spec.taints).toHaveLength(1);
});

test('a taint that the operator lifts itself is never taken for contested', () => {
  const fresh = pass([member, node('b1'), web({ nodeSelector: { pool: 'a' } }), policy]);
  fresh.pod('web').tolerations = [SPOT];
  const [taint, lift] = [fresh, pass(fresh.objects, { undone: ['web'] })].map(({ changes }) =>
    changes.find(({ after }) => after.kind === 'Node'),
  );
  const [own, others] = [new RevertDetector(), new RevertDetector()];
  for (let now = 0; now < 3; now++) {
    for (const change of [taint!, lift!]) own.wrote(change, now);
    others.wrote(taint!, now);
  }
  expect([own, others].map((each) => each.isContested(taint!, 3))).toEqual([false, true]);
});
