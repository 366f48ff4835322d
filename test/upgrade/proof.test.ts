import { expect, test } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import { seeded } from '../../src/model/random.ts';
import type { Outcome } from '../../src/scenario/outcome.ts';
import { tryRun } from '../../src/scenario/run.ts';
import { planUpgrade } from '../../src/upgrade/pools.ts';
import { proveUpgrade } from '../../src/upgrade/proof.ts';
import { upgradeScenario } from '../../src/upgrade/requirements.ts';
import { Upgrade } from '../../src/upgrade/upgrade.ts';
import { AnyLayout } from '../../src/verify/bounds/any-layout.ts';
import { readyPodsOf } from '../../src/verify/bounds/ready-pods.ts';
import { searchRuns } from '../../src/verify/explore.ts';
import { inputOf } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';
import type { Size } from '../support/random-cluster.ts';

/** Odd seeds have two pools that roll side by side. */
function randomUpgrade(seed: number, size: Size) {
  const pool = {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfigPool',
    metadata: { name: 'east' },
    spec: { nodeSelector: { matchLabels: { 'topology.kubernetes.io/zone': 'z1' } } },
  };
  const prepared = settled(inputOf([randomObjects(seed, { ...size, endings: true }), seed % 2 ? [pool] : []]), {
    seed,
  });
  return { world: prepared.world, plan: planUpgrade(prepared, { maxUnavailable: seed % 3 === 0 ? 2 : 1 }).plan };
}

const MANAGED = [
  [{ 'eks.amazonaws.com/nodegroup': 'all' }, {}],
  [{ 'cloud.google.com/gke-nodepool': 'all' }, { onTimeout: 'Fail' }],
  [{ 'cloud.google.com/gke-nodepool': 'all' }, { maxSurge: 2, maxUnavailable: 1, onTimeout: 'Fail' }],
  [{ 'cloud.google.com/gke-nodepool': 'all' }, {}],
  [{ 'cloud.google.com/gke-nodepool': 'all' }, { strategy: 'BlueGreen', onTimeout: 'Fail' }],
  [{ 'kubernetes.azure.com/agentpool': 'all' }, {}],
  [{ 'kops.k8s.io/instancegroup': 'all' }, {}],
  [{ 'karpenter.sh/nodepool': 'all' }, {}],
];

/** One group, under each platform's procedure in turn. */
function managedUpgrade(seed: number, size: Size) {
  const [labels, upgrade] = MANAGED[seed % MANAGED.length]!;
  const objects = randomObjects(seed, { ...size, endings: true }).map((each) =>
    each.kind === 'Node'
      ? { ...each, metadata: { ...each.metadata, labels: { ...each.metadata.labels, ...labels } } }
      : each,
  );
  const metadata = { name: 'all' };
  const group =
    'karpenter.sh/nodepool' in labels!
      ? { apiVersion: 'karpenter.sh/v1', kind: 'NodePool', metadata, spec: { limits: { cpu: 8 + (seed % 400) } } }
      : { apiVersion: 'stowage.dev/v1', kind: 'NodeGroup', metadata, spec: { upgrade } };
  const prepared = settled(inputOf([objects, group]), { seed });
  return { world: prepared.world, plan: planUpgrade(prepared).plan };
}

const verdict = ({ completes, pendingAfter }: Outcome) => `${completes} ${pendingAfter}`;

const RARE = [
  168661198, // Two pods with a zone anti-affinity share a node without a zone.
  24119008, // A webhook deadlocks, so that no pod is made again.
  73865283, // A drain is forced past a PodDisruptionBudget that an unready pod has spent.
  103189403, // A forced drain takes a webhook's last pod.
  515507476, // Pods that tolerate the cordon are deleted with the old nodes.
];

test.each([randomUpgrade, managedUpgrade])(
  'no run on any feasible nodes contradicts what the bounds prove: %o',
  (make) => {
    const proved = { true: 0, false: 0, undefined: 0 };
    forSeeds(
      300,
      (seed) => {
        const { world, plan } = make(seed, { nodes: [2, 7], workloads: 4, replicas: 4 });
        const layout = new AnyLayout(world);
        const proof = proveUpgrade(world, plan, layout);
        const { completes, keepsPlaced, neverWaits } = proof;
        const { mostTaken, survey } = upgradeScenario(world, plan, layout, proof);
        proved[`${completes}`]++;
        const random = seeded(seed);
        for (let run = 0; run < 12; run++) {
          const { outcome } = tryRun(world, [new Upgrade(world, plan)], {
            random,
            breadth: 'feasible',
            shuffle: true,
            eager: run % 2 === 0,
          });
          if (completes !== undefined) expect(outcome.completes).toBe(completes);
          if (keepsPlaced) expect(outcome.pendingAfter).toBe(world.cluster.pending.size);
          if (neverWaits) expect(outcome.problems.map(({ kind }) => kind)).not.toContain('pending');
          for (const [workload, { before, lowest }] of survey().preemptors.length > 0 ? [] : outcome.workloads())
            expect(before - lowest, `${workload.ref.kind} ${workload.ref.name}`).toBeLessThanOrEqual(
              before && mostTaken([workload], readyPodsOf([workload])),
            );
        }
      },
      RARE,
    );
    expect(Math.min(proved.true, proved.false)).toBeGreaterThan(40);
  },
);

test.each([randomUpgrade, managedUpgrade])(
  'a search that calls itself exhaustive has every verdict that shuffled runs find: %o',
  (make) => {
    let compared = 0;
    forSeeds(80, (seed) => {
      const { world, plan } = make(seed, { nodes: [2, 3], workloads: 2, replicas: 3 });
      const phases = [new Upgrade(world, plan)];
      const { runs, exhaustive } = searchRuns(world, phases, { breadth: 'feasible', steps: 20_000 });
      if (!exhaustive) return;
      compared++;
      const random = seeded(seed);
      for (let run = 0; run < 20; run++) {
        const { outcome } = tryRun(world, phases, { random, breadth: 'feasible', shuffle: true });
        expect(runs.map((each) => verdict(each.outcome))).toContain(verdict(outcome));
      }
    });
    expect(compared).toBeGreaterThan(15);
  },
);
