import { readFileSync } from 'node:fs';
import { startControlPlane, until } from '../test/cluster/support/control-plane.ts';

const AT_ONCE = 16;
const PATIENCE = { timeoutMs: 3_600_000, intervalMs: 200 };

/** How long kube-scheduler takes to bind the file's pods, once they all exist, scoring every feasible node. */
export async function timeRealScheduler(file: string): Promise<{ seconds: number }> {
  const objects: any[] = JSON.parse(readFileSync(file, 'utf8')).items;
  const wanted = objects.reduce((pods, { kind, spec }) => pods + (kind === 'Deployment' ? spec.replicas : 0), 0);
  const plane = await startControlPlane({ controllers: { names: ['deployment', 'replicaset'] } });
  try {
    const [made, bound] = [new Set<string>(), new Set<string>()];
    const stopWatching = plane.api.watch('v1', 'Pod', (_, { metadata, spec }) =>
      (spec.nodeName ? bound : made).add(metadata.uid),
    );
    for (const kind of ['Namespace', 'Node', 'PodDisruptionBudget', 'Deployment']) {
      const queue = objects.filter((object) => object.kind === kind);
      const send = async () => {
        for (let next = queue.shift(); next; next = queue.shift())
          await plane.api.create({ ...next, metadata: { ...next.metadata, uid: undefined } });
      };
      await Promise.all(Array.from({ length: AT_ONCE }, send));
    }
    await until(() => made.size >= wanted, PATIENCE);
    await plane.controllers!.stop();

    await plane.startScheduler({ qps: 5000, percentageOfNodesToScore: 100 });
    // The clock starts at the first binding, so start-up and the first list are not counted against it.
    await until(() => bound.size > 0, { ...PATIENCE, intervalMs: 10 });
    const start = performance.now();
    await until(() => bound.size >= wanted, PATIENCE);
    stopWatching();
    return { seconds: (performance.now() - start) / 1000 };
  } finally {
    await plane.stop();
  }
}
