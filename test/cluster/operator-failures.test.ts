import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { install, label, placement, reaches, startOperator, SYSTEM } from '../operator/support.ts';
import type { Operator } from '../operator/support.ts';
import { deployment } from '../support/objects.ts';
import { readyNode, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const dir = mkdtempSync(join(tmpdir(), 'stowage-audit-'));
const WORKLOADS = 60;
const TAINT = { key: 'stowage.dev/placement', value: 'pool', effect: 'NoSchedule' };
const pool = placement('pool', {
  nodes: { matchLabels: { pool: 'a' } },
  mode: 'Allow',
  exclusive: true,
  replicas: 'PerNode',
});
delete pool.spec.workloads.selector;

let plane: ControlPlane;
const replicas: Operator[] = [];
const start = async () => replicas[replicas.push(await startOperator(plane, ['operator', '--check-interval=0'])) - 1]!;

/** Exactly these nodes have the taint, and every workload has one toleration and a replica for each. */
async function settlesOn(...members: string[]) {
  const expected = {
    taints: Object.fromEntries(members.map((name) => [name, [TAINT]])),
    workloads: Array.from({ length: WORKLOADS }, () => [members.length, [{ ...TAINT, operator: 'Equal' }]]),
  };
  const actual = async () => ({
    taints: Object.fromEntries(
      (await plane.api.list('v1', 'Node')).flatMap(({ metadata, spec }) =>
        spec.taints ? [[metadata.name, spec.taints]] : [],
      ),
    ),
    workloads: (await plane.api.list('apps/v1', 'Deployment', { namespace: 'default' })).map(({ spec }) => [
      spec.replicas,
      spec.template.spec.tolerations,
    ]),
  });
  await expect.poll(actual, { timeout: 180_000, interval: 300 }).toEqual(expected);
  await reaches(plane, 'pool', 'Applied');
}

beforeAll(async () => {
  const users = [`system:serviceaccount:${SYSTEM}:stowage-operator`];
  const rules = [{ level: 'Metadata', users, verbs: ['create', 'update', 'patch'], omitStages: ['RequestReceived'] }];
  writeFileSync(join(dir, 'policy.json'), JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  const apiServerFlags = [`--audit-policy-file=${join(dir, 'policy.json')}`, `--audit-log-path=${join(dir, 'log')}`];
  plane = await startControlPlane({ apiServerFlags });
  await install(plane);
  for (const name of ['n1', 'n2', 'n3', 'n4']) {
    await plane.api.create(readyNode(name, { labels: name < 'n3' ? { pool: 'a' } : {} }));
  }
  await Promise.all(Array.from({ length: WORKLOADS }, (_, at) => plane.api.create(deployment(`app-${at}`, 1))));
});

afterAll(async () => {
  for (const replica of replicas) await replica.stop('SIGKILL');
  await plane?.stop();
  rmSync(dir, { recursive: true, force: true });
});

test('a standby finishes the change of a leader that was killed in the middle of it', async () => {
  const leader = await start();
  await until(() => leader.logs('became the leader').length);
  const standby = await start();
  leader.lines.on('line', (line) => line.includes('changed an object') && leader.child.kill('SIGKILL'));
  await plane.api.create(pool);
  await settlesOn('n1', 'n2');
  expect(leader.logs('changed an object').length).toBeGreaterThan(0);
  expect(standby.logs('changed an object').length).toBeGreaterThan(0);
});

test('it carries on after the API server restarts', async () => {
  await start();
  await plane.restartApiServer();
  await until(() => label(plane, 'n3', { pool: 'a' }));
  await settlesOn('n1', 'n2', 'n3');
});

test('it lists again when a watch has expired, and sees what it missed', async () => {
  const alive = replicas.slice(1);
  const lists = () => alive[0]!.metric('stowage_lists_total{resource="nodes"}');
  const before = await lists();
  for (const { child } of alive) child.kill('SIGSTOP');
  // The first restart cuts the watches. The second empties the server's history of the changes made since.
  await plane.restartApiServer();
  await until(() => label(plane, 'n1', { pool: null }));
  await label(plane, 'n3', { pool: null });
  await label(plane, 'n4', { pool: 'a' });
  await plane.restartApiServer();
  for (const { child } of alive) child.kill('SIGCONT');
  await settlesOn('n2', 'n4');
  await until(async () => (await lists()) > before);
});

test('every write came from the replica that held the Lease at the time', () => {
  const events = readFileSync(join(dir, 'log'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.requestReceivedTimestamp.localeCompare(b.requestReceivedTimestamp));
  let holder = '';
  const writers = new Set<string>();
  for (const { user, objectRef, responseStatus } of events) {
    const [token] = user.extra['authentication.kubernetes.io/credential-id'];
    if (objectRef.resource !== 'leases') {
      writers.add(token);
      expect(token).toBe(holder);
    } else if (responseStatus.code < 300) holder = token;
  }
  expect(writers.size).toBeGreaterThan(1);
});
