import { expect, test } from 'vitest';
import type { World } from '../../src/control-plane/world.ts';
import type { Pod, Workload } from '../../src/model/pod.ts';
import { seeded } from '../../src/model/random.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import { varied } from '../../src/scenario/phase.ts';
import { Rollout } from '../../src/scenario/rollout/rollout.ts';
import { play } from '../../src/scenario/run.ts';
import { scheduleTask } from '../../src/scenario/scheduling.ts';
import { Scheduler } from '../../src/scheduler/scheduler.ts';
import { surelyRollsOut } from '../../src/verify/bounds/rollout.ts';
import { problemKey, searchRuns } from '../../src/verify/explore.ts';
import type { Disruption, Goal } from '../../src/verify/parts.ts';
import { problemsOf, type Verified } from '../../src/verify/problems.ts';
import { exploreRollout } from '../../src/verify/rollout.ts';
import { verify } from '../../src/verify/verify.ts';
import { fullWorld } from '../support/full-cluster.ts';
import { forSeeds } from '../support/random-cluster.ts';

const byKey = (verified: Verified[], goal: Goal) =>
  new Map(
    verified
      .map((each) => [problemKey(each.problems[0]!), each] as const)
      .filter(([key]) => goal === 'placed' || key.includes('capacity')),
  );

test('with no steps to search, what is claimed of a full cluster is what a search of the whole finds', () => {
  const claimed = { always: 0, sometimes: 0, unknown: 0 };
  forSeeds(120, (seed) => {
    const world = fullWorld(seed, { nodes: 4 + (seed % 3), cpu: 1500, priorities: seed % 7 === 0 });
    const strict = seed % 2 === 0;
    const compare = (disruption: Disruption, goal: Goal) => {
      const whole = searchRuns(world, [disruption()], { breadth: strict ? 'feasible' : 'possible', steps: 6000 });
      if (!whole.exhaustive) return;
      const { verified, inDoubt } = verify(world, disruption, goal, { seed, strict, steps: 0 });
      const [truth, ours] = [byKey(problemsOf(whole), goal), byKey(verified, goal)];
      for (const [key, { certainty }] of ours) {
        expect(certainty === 'unknown' ? ['always', 'sometimes'] : [certainty]).toContain(truth.get(key)?.certainty);
        claimed[certainty]++;
      }
      const missed = [...truth].filter(([key]) => !ours.has(key)).map(([, { problems }]) => problems[0]!.workload);
      const reported = [...ours.values()].map(({ problems }) => problems[0]!.workload);
      expect(missed.filter((each) => ![...inDoubt, ...reported].includes(each)).map(({ ref }) => ref.name)).toEqual([]);
    };
    const { nodes } = world.cluster;
    compare((only) => new Drain(world, nodes[1]!, only), 'placed');
    compare((only) => new Loss(world, [nodes[2]!], { only }), 'capacity');
    const zone = nodes.filter((node) => node.zone === 'z0');
    compare((only) => new Loss(world, zone, { only, zone: 'z0' }), 'capacity');
  });
  expect(claimed.always).toBeGreaterThan(50);
  expect(claimed.sometimes).toBeGreaterThan(50);
});

/** Every Pending pod has a task of its own, at every step. */
function plainRollout(world: World, workload: Workload) {
  const rollout = new Rollout(world, workload);
  return varied(rollout, {
    tasks: () => [
      ...rollout.tasks().filter(({ name }) => name !== 'schedule'),
      ...[...world.cluster.pending].map((pod) => scheduleTask(world, pod)),
    ],
  });
}

test.each([
  ['a few', 3, 50],
  ['many', 90, 8],
])('beside %s Pending pods, a rollout ends as it does when each of them is tried', (_, waiting, runs) => {
  const seen = new Set<string>();
  forSeeds(runs, (seed) => {
    const world = fullWorld(seed, { nodes: 3, cpu: 1500, waiting });
    for (const workload of world.cluster.workloads.filter(({ replicas, ready }) => ready === replicas).slice(0, 4)) {
      const plain = searchRuns(world, [plainRollout(world, workload)], { breadth: 'possible', steps: 8000 });
      const endsOf = ({ runs: all }: typeof plain) =>
        [...new Set(all.map(({ outcome }) => String(outcome.completes)))].sort().join();
      if (surelyRollsOut(world, workload)) expect(endsOf(plain)).toBe('true');
      const ours = exploreRollout(world, workload, { seed, strict: false, steps: 8000 });
      if (!plain.exhaustive || (!ours.exhaustive && endsOf(ours) !== 'false,true')) continue;
      expect(endsOf(ours)).toBe(endsOf(plain));
      seen.add(endsOf(plain));
    }
  });
  expect(seen.size).toBeGreaterThan(1);
});

test('what the scheduler keeps about free capacity and victims follows every change and its undo', () => {
  let preempting = 0;
  forSeeds(6, (seed) => {
    const world = fullWorld(seed, { nodes: 120, cpu: 2000, priorities: true, waiting: 200 });
    const { cluster, scheduler, controllers } = world;
    const random = seeded(seed);
    const compare = () => {
      for (const workload of cluster.workloads.slice(0, 12)) {
        const pod = controllers.specimen(workload) as Pod;
        const plain = cluster.nodes.filter((node) => !scheduler.test(pod, node)).map(({ index }) => index);
        expect([...scheduler.feasible(pod)]).toEqual(plain);
        const victims = (by: Scheduler) =>
          by
            .preemptionCandidates(pod)
            ?.sample()
            .map((way) => `${way.violations} ${way.victims.map(({ id }) => id).join()}`);
        expect(victims(scheduler)).toEqual(victims(new Scheduler(cluster)));
        preempting += Number(victims(scheduler) !== undefined);
      }
    };
    for (let round = 0; round < 4; round++) {
      world.trial(() => {
        play(world, [new Drain(world, cluster.nodes[random(120)]!)], { random, shuffle: true });
        compare();
        for (const workload of cluster.workloads) cluster.scale(workload, workload.replicas + 1);
        compare();
      });
      compare();
    }
  });
  expect(preempting).toBeGreaterThan(50);
});
