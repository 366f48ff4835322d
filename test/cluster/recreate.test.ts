import { expect, test } from 'vitest';
import { FINALIZER } from '../support/endings.ts';
import { deployment, withSpec } from '../support/objects.ts';
import { restart } from './support/actions.ts';
import { readyNode, startControlPlane, until } from './support/control-plane.ts';

test('a Recreate rollout beside a pod that has ended goes on by its progress deadline', async () => {
  const plane = await startControlPlane({ scheduler: {}, controllers: {}, kubelet: {} });
  try {
    const { api, kubelet } = plane;
    await api.create(readyNode('n1'));
    const web = await api.create(
      withSpec(deployment('web', 2), { strategy: { type: 'Recreate' }, progressDeadlineSeconds: 10 }),
    );
    const pods = (phase: string) => api.list('v1', 'Pod', { fieldSelector: `status.phase=${phase}` });
    await until(async () => (await pods('Running')).length === 2);
    const [held] = await pods('Running');
    await api.patch(held!, { metadata: { finalizers: [FINALIZER] } });
    await api.delete(held!);
    await until(async () => (await pods('Running')).length === 2 && (await api.list('v1', 'Pod')).length === 3);
    // The controller sees the old pods go only if no pod at all is left.
    const rollout = await kubelet!.holding(async () => {
      const begun = await restart(plane, web);
      await until(async () => !(await api.get(web))!.status.replicas);
      return begun;
    });
    expect(await until(rollout.completes, { timeoutMs: 60_000 })).toBe(true);
  } finally {
    await plane.stop();
  }
});
