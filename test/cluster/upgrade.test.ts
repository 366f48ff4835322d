import { afterEach, beforeEach, expect, test } from 'vitest';
import { parse } from '../../src/index.ts';
import { simulateUpgrade } from '../../src/upgrade/simulate-upgrade.ts';
import { apart, pdb, deployment, HOST } from '../support/objects.ts';
import { readyNode, startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';

const NODES = ['w1', 'w2', 'w3'];
let plane: ControlPlane;

beforeEach(async () => {
  plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
  for (const name of NODES) await plane.api.create(readyNode(name));
});
afterEach(() => plane?.stop());

const pods = () => plane.api.list('v1', 'Pod');
const isReady = (pod: any) =>
  !pod.metadata.deletionTimestamp &&
  pod.status?.conditions?.some((c: any) => c.type === 'Ready' && c.status === 'True');

/** Runs the objects until all their pods are Ready, and gives what Stowage makes of a dump of that. */
async function predict(objects: any[]) {
  for (const object of objects) await plane.api.create(object);
  await atRest(objects[0].spec.replicas);
  const { stdout } = await plane.kubectl(['get', 'nodes,pods,deployments,replicasets,pdb', '-o', 'json']);
  return simulateUpgrade(parse(stdout));
}

async function atRest(ready: number) {
  await until(async () => {
    const [all, pdbs] = [await pods(), await plane.api.list('policy/v1', 'PodDisruptionBudget')];
    return all.length === ready && all.every(isReady) && pdbs.every((b) => b.status?.currentHealthy === ready);
  });
}

/** Drains and uncordons each node in turn, and gives the one that cannot be emptied, with kubectl's last words. */
async function upgrade(replicas: number, timeout: string) {
  for (const name of NODES) {
    let [attempts, said] = [0, ''];
    while ((await pods()).some((pod) => pod.spec.nodeName === name)) {
      if (++attempts > 2) return { stopsAt: [name], said };
      const { code, stdout, stderr } = await plane.kubectl(['drain', name, '--force', `--timeout=${timeout}`]);
      said = stdout + stderr;
      // A replacement exists, and the scheduler has had its say on it.
      const wasTried = (pod: any) => pod.spec.nodeName || pod.status?.conditions?.length;
      if (code === 0) await until(async () => (await pods()).filter(wasTried).length >= replicas);
    }
    await plane.kubectl(['uncordon', name]);
    await atRest(replicas);
  }
  return { stopsAt: [], said: '' };
}

test('replicas on every node each wait for their own, and the upgrade completes', async () => {
  const predicted = await predict([deployment('web', 3, apart('web')), pdb('web', { maxUnavailable: 1 })]);
  expect(predicted).toMatchObject({ completes: true, certainty: 'always', pendingAfter: 0 });
  expect((await upgrade(3, '120s')).stopsAt).toEqual(predicted.upgrade.stopsAt);
});

test('a PodDisruptionBudget that permits no eviction stops it at the node that Stowage names', async () => {
  const predicted = await predict([deployment('db', 1), pdb('db', { minAvailable: 1 })]);
  expect(predicted).toMatchObject({ completes: false, certainty: 'always' });
  expect((await upgrade(1, '2s')).stopsAt).toEqual(predicted.upgrade.stopsAt);
});

test('a pod that must return is on the cordoned node again after each drain', async () => {
  const tied = { tolerations: [{ operator: 'Exists' }], nodeSelector: { [HOST]: 'w2' } };
  const predicted = await predict([deployment('agent', 1, tied)]);
  expect(predicted.findings).toMatchObject([{ rule: 'drain-loops', severity: 'error' }]);
  expect(await upgrade(1, '120s')).toEqual({
    stopsAt: predicted.upgrade.stopsAt,
    said: expect.stringContaining('node/w2 drained'),
  });
});
