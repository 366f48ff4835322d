import { expect, test } from 'vitest';
import type { World } from '../../src/control-plane/world.ts';
import { seeded } from '../../src/model/random.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import type { Outcome } from '../../src/scenario/outcome.ts';
import type { Breadth, Phase } from '../../src/scenario/phase.ts';
import { Rollout } from '../../src/scenario/rollout/rollout.ts';
import { tryRun } from '../../src/scenario/run.ts';
import { surelyRollsOut } from '../../src/verify/bounds/rollout.ts';
import { problemKey, searchRuns } from '../../src/verify/explore.ts';
import { partsAgree, withVarying } from '../../src/verify/one-verdict.ts';
import { problemsOf } from '../../src/verify/problems.ts';
import { verify } from '../../src/verify/verify.ts';
import type { Disruption } from '../../src/verify/parts.ts';
import type { Verified } from '../../src/verify/problems.ts';
import { forSeeds, randomWorld } from '../support/random-cluster.ts';
import { eachRun } from './enumerate.ts';

const summary = ({ completes, pendingAfter, problems }: Outcome) =>
  `${completes} ${pendingAfter} ${problems.map(problemKey).sort().join()}`;

/** The outcomes of every run. Undefined if there are too many. */
function enumerate(world: World, phase: Phase, breadth: Breadth) {
  const outcomes = new Set<string>();
  const covered = eachRun(world, phase, breadth, () => outcomes.add(summary(phase.end())));
  return covered ? [...outcomes].sort() : undefined;
}

test('on tiny clusters the search finds the outcomes of plain enumeration', () => {
  let [compared, racy] = [0, 0];
  forSeeds(200, (seed) => {
    const world = randomWorld(seed, { nodes: [2, 4], workloads: 3, replicas: 3, endings: true, quotas: true });
    const [node, workload] = [world.cluster.nodes[0]!, world.cluster.workloads[0]!];
    const breadth = seed % 2 === 0 ? 'feasible' : 'possible';
    for (const phase of [new Drain(world, node), new Loss(world, [node]), new Rollout(world, workload)]) {
      const plain = enumerate(world, phase, breadth);
      if (!plain) continue;
      const { runs, exhaustive } = searchRuns(world, [phase], { breadth, steps: 1e6 });
      expect({ exhaustive, outcomes: [...new Set(runs.map(({ outcome }) => summary(outcome)))].sort() }).toEqual({
        exhaustive: true,
        outcomes: plain,
      });
      compared++;
      racy += Number(plain.length > 1);
    }
  });
  expect(compared).toBeGreaterThan(400);
  expect(racy).toBeGreaterThan(5);
});

const verdicts = (verified: Verified[]) =>
  verified.map(({ problems, certainty }) => `${problemKey(problems[0]!)} ${certainty}`).sort();
const MEDIUM = { nodes: [3, 7] as [number, number], workloads: 5, replicas: 4, endings: true, quotas: true };

const RARE = [
  498813421, // A webhook deadlocks while other pods move.
  12852681, // A DaemonSet has one pod Pending, and another is preempted.
  61014383, // A quota lets a DaemonSet's pods in, and they preempt.
  688377576, // A StatefulSet's next pod takes the quota that a rollout needs.
  844487847, // The node that one pod takes decides why another fits nowhere.
  46291530, // A pod that tolerates the cordon fits on the drained node once others have left it.
  18970980,
];

test('bounds and narrowed searches give the verdicts of a search of the whole', () => {
  let found = 0;
  forSeeds(
    250,
    (seed) => {
      const world = randomWorld(seed, MEDIUM);
      const { nodes } = world.cluster;
      const effort = { seed, strict: seed % 2 === 0, steps: 20_000 };
      const compare = (disruption: Disruption, goal: 'placed' | 'capacity') => {
        const whole = searchRuns(world, [disruption()], {
          breadth: effort.strict ? 'feasible' : 'possible',
          steps: 5000,
        });
        if (!whole.exhaustive) return;
        const wanted = (all: string[]) => all.filter((verdict) => goal === 'placed' || verdict.includes('capacity'));
        const expected = wanted(verdicts(problemsOf(whole)));
        expect(wanted(verdicts(verify(world, disruption, goal, effort).verified))).toEqual(expected);
        found += expected.length;
      };
      for (const node of nodes.slice(0, 2)) {
        compare((only) => new Drain(world, node, only), 'placed');
        compare((only) => new Loss(world, [node], { only }), 'placed');
      }
      const zone = nodes.filter((node) => node.zone === 'z1');
      compare((only) => new Loss(world, zone.length > 0 ? zone : [nodes[0]!], { only }), 'capacity');
    },
    RARE,
  );
  expect(found).toBeGreaterThan(100);
});

test('where one run is shown for all, each problem has the certainty that a search of the whole gives it', () => {
  let varied = 0;
  forSeeds(150, (seed) => {
    const world = randomWorld(seed, MEDIUM);
    const disruptions = world.cluster.nodes
      .slice(0, 2)
      .flatMap((node): Disruption[] => [
        (only) => new Drain(world, node, only),
        (only) => new Loss(world, [node], { only }),
      ]);
    for (const disruption of disruptions) {
      const varying = partsAgree(world, disruption, { seed, strict: false, steps: 200_000 });
      const whole = varying && searchRuns(world, [disruption()], { breadth: 'possible', steps: 5000 });
      if (!whole || !whole.exhaustive) continue;
      const one = problemsOf({ runs: [tryRun(world, [disruption()], { random: seeded(seed) })], exhaustive: true });
      expect(verdicts(withVarying(one, varying))).toEqual(verdicts(problemsOf(whole)));
      varied += varying.length;
    }
  });
  expect(varied).toBeGreaterThan(3);
});

test('a rollout that the bounds prove completes in every run, on any feasible nodes', () => {
  let proved = 0;
  forSeeds(
    150,
    (seed) => {
      const world = randomWorld(seed, MEDIUM);
      for (const workload of world.cluster.workloads.filter((each) => surelyRollsOut(world, each))) {
        const { runs } = searchRuns(world, [new Rollout(world, workload)], { breadth: 'feasible', steps: 1500 });
        expect(runs.filter(({ outcome }) => !outcome.completes)).toEqual([]);
        proved++;
      }
    },
    RARE,
  );
  expect(proved).toBeGreaterThan(100);
});
