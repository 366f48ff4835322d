import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { install, kubectl, placement, reaches, startOperator, SYSTEM } from '../operator/support.ts';
import type { Operator } from '../operator/support.ts';
import { deployment, workload } from '../support/objects.ts';
import { readyNode, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

let plane: ControlPlane;
let operator: Operator;
const ALL = 'a1 a2 w1 w2';
const POOL = { nodes: { matchLabels: { pool: 'a' } }, mode: 'Require', exclusive: true };
const whole = placement('agent', { ...POOL, workloads: { namespaces: ['default'] } });
const agent = workload('DaemonSet', 'agent', undefined);

async function nodesOf(app: string) {
  const pods = await plane.api.list('v1', 'Pod', { labelSelector: `app=${app}` });
  return pods
    .map(({ spec, status }): string => (status.phase === 'Running' ? spec.nodeName : 'waiting'))
    .sort()
    .join(' ');
}

const runsOn = (app: string, nodes: string) =>
  until(async () => (await nodesOf(app)) === nodes, { what: `${app} to run on ${nodes}` });

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
  await install(plane);
  for (const name of ALL.split(' ')) {
    const node: any = readyNode(name, { labels: { pool: name[0]! } });
    node.status.allocatable.cpu = node.status.capacity.cpu = name[0] === 'a' ? '4200m' : '16';
    await plane.api.create(node);
  }
  await plane.api.create(agent);
  await runsOn('agent', ALL);
});

afterAll(async () => {
  await operator?.stop('SIGKILL');
  await plane?.stop();
});

test('a DaemonSet that an earlier release confined for a whole namespace is released', async () => {
  const path = ['spec', 'template', 'spec'];
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const value = { key: 'pool', operator: 'In', values: ['a'] };
  const toleration = { key: 'stowage.dev/placement', operator: 'Equal', value: 'agent', effect: 'NoSchedule' };
  const terms = [...path, 'affinity', 'nodeAffinity', required, 'nodeSelectorTerms', 0, 'matchExpressions'];
  const record = [
    { by: 'agent', op: 'append', path: [...path, 'tolerations'], value: toleration, own: 3 },
    { by: 'agent', op: 'append', path: terms, value, own: 3 },
  ];
  const affinity = { nodeAffinity: { [required]: { nodeSelectorTerms: [{ matchExpressions: [value] }] } } };
  await plane.api.patch(agent, {
    metadata: { annotations: { 'stowage.dev/applied': JSON.stringify(record) } },
    spec: { template: { spec: { affinity, tolerations: [toleration] } } },
  });
  await runsOn('agent', 'a1 a2');
  await plane.api.create(whole);
  operator = await startOperator(plane);
  expect((await reaches(plane, 'agent', 'Applied')).warnings ?? []).toEqual([]);
  await runsOn('agent', ALL);
  const { spec } = (await plane.api.get(agent))!.spec.template;
  expect([spec.affinity, spec.tolerations]).toEqual([undefined, [toleration]]);
});

test('selected by label it is confined, and the status names the nodes that lose it', async () => {
  await plane.api.patch(whole, { spec: { workloads: { selector: { matchLabels: { app: 'agent' } } } } });
  expect((await reaches(plane, 'agent', 'Applied')).warnings).toEqual([expect.stringContaining('w1 and w2 lose')]);
  await runsOn('agent', 'a1 a2');
  await plane.api.delete(whole);
  await runsOn('agent', ALL);
});

test('harm in some runs holds a Placement back, and check does not blame it', async () => {
  const away = { weight: 100, preference: { matchExpressions: [{ key: 'pool', operator: 'In', values: ['w'] }] } };
  const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [away] } };
  for (const [at, cpu] of ['3', '2', '2'].entries()) await plane.api.create(deployment(`d${at}`, 1, { cpu, affinity }));
  for (const app of ['d0', 'd1', 'd2']) await until(async () => /^w\d$/.test(await nodesOf(app)));
  // The operator must have seen the pods run, so it starts afresh.
  await operator.stop();
  await plane.api.create(whole);
  operator = await startOperator(plane);
  const { conditions } = await reaches(plane, 'agent', 'HeldBack');
  expect(conditions[0].message).toContain('In some orders of scheduling, Deployment default/d0');

  const env = { KUBECONFIG: plane.kubeconfigFor(await plane.tokenFor(SYSTEM, 'stowage-operator'), SYSTEM) };
  const cli = (...args: string[]) => spawnSync(process.execPath, ['dist/cli.js', ...args], { env, encoding: 'utf8' });
  const [snapshot, dump] = [join(plane.dir, 'snapshot.yaml'), join(plane.dir, 'dump.yaml')];
  expect(cli('snapshot', snapshot).status).toBe(0);
  writeFileSync(dump, await kubectl(plane, 'get', 'nodes,pods,deploy,rs,ds,placements', '-A', '-o', 'yaml'));
  for (const paths of [[], [snapshot], [dump]]) {
    const { findings, notModelled } = JSON.parse(cli('check', ...paths, '-o', 'json').stdout);
    const own = findings.filter(({ object }: any) => object.namespace === 'default');
    // Each Deployment has one replica, which is all that there is to say of it.
    expect(own.map(({ rule, severity }: any) => `${severity} ${rule}`)).toEqual(Array(3).fill('note outage'));
    expect(JSON.stringify(notModelled)).toContain('Its status is HeldBack');
  }
});
