import { expect, test } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import type { World } from '../../src/control-plane/world.ts';
import { changesBetween } from '../../src/model/history.ts';
import type { Workload } from '../../src/model/pod.ts';
import { RequirementJudge } from '../../src/rules/requirement-violated.ts';
import { zonesOf } from '../../src/rules/shared/scenarios.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import type { Phase } from '../../src/scenario/phase.ts';
import { rollingStrategy, Rollout } from '../../src/scenario/rollout/rollout.ts';
import { inputOf } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';
import { eachRun } from './enumerate.ts';

/** The fewest Ready pods at any moment of any run, be it within a preemption. Undefined if there are too many runs. */
function plainLowest(world: World, phases: Phase[], members: Workload[]) {
  const { cluster } = world;
  const [since, before] = [cluster.lastChange, members.reduce((total, each) => total + each.ready, 0)];
  let lowest = before;
  const atEnd = () => {
    let ready = before;
    for (const { pod, readyBefore, readyAfter } of changesBetween(since, cluster.lastChange)) {
      if (members.includes(pod.template.workload)) ready += readyAfter - readyBefore;
      lowest = Math.min(lowest, ready);
    }
  };
  return phases.every((phase) => eachRun(world, phase, 'possible', atEnd)) ? lowest : undefined;
}

test('holds and violated are those of plain enumeration', () => {
  const seen = { holds: 0, violated: 0, undecided: 0 };
  forSeeds(
    120,
    (seed) => {
      const objects = randomObjects(seed, { nodes: [2, 4], workloads: 3, replicas: 3, endings: true, quotas: true });
      const { world } = settled(inputOf(objects), { seed });
      const { nodes, workloads } = world.cluster;
      const members = seed % 3 === 0 ? workloads.slice(-2) : [workloads[seed % workloads.length]!];
      const phases = {
        NodeLoss: nodes.map((node) => new Loss(world, [node])),
        ZoneLoss: zonesOf(world).map(({ nodes: own, zone }) => new Loss(world, own, { zone })),
        Drain: nodes.map((node) => new Drain(world, node)),
        Rollout: members.filter(rollingStrategy).map((each) => new Rollout(world, each)),
      };
      for (const kind of ['NodeLoss', 'ZoneLoss', 'Drain', 'Rollout'] as const) {
        const lowest = plainLowest(world, phases[kind], members);
        for (const minReady of lowest === undefined ? [] : [lowest, lowest + 1]) {
          let verdict: keyof typeof seen = 'holds';
          const judge = new RequirementJudge(
            world,
            { seed, strict: false, steps: 20_000 },
            () => (verdict = 'undecided'),
          );
          if (judge.misses({ name: 'r', members, minReady, through: [kind] }).length > 0) verdict = 'violated';
          seen[verdict]++;
          expect([minReady > lowest! ? 'violated' : 'holds', 'undecided'], `${kind} ${minReady}`).toContain(verdict);
        }
      }
    },
    // In the first a loss fails a Job. In the others the dip lasts only as long as a preemption.
    [469129239, 290242011, 47159388, 113138658],
  );
  expect(Math.min(seen.holds, seen.violated)).toBeGreaterThan(300);
  expect(seen.undecided).toBeLessThan(seen.holds / 50);
});
