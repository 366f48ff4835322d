import { expect, test } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import type { World } from '../../src/control-plane/world.ts';
import type { Workload } from '../../src/model/pod.ts';
import { RequirementJudge } from '../../src/rules/requirement-violated.ts';
import { zonesOf } from '../../src/rules/shared/scenarios.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import type { Phase } from '../../src/scenario/phase.ts';
import { rollingStrategy, Rollout } from '../../src/scenario/rollout/rollout.ts';
import { inputOf } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';

/** The fewest Ready pods in any state of any run, with nothing folded or remembered. Undefined if there are too many. */
function plainLowest(world: World, phases: Phase[], members: Workload[]) {
  const ready = () => members.reduce((total, each) => total + each.ready, 0);
  let [lowest, left] = [ready(), 4000];
  const walk = (phase: Phase) => {
    lowest = Math.min(lowest, ready());
    const enabled = phase.tasks().flatMap((task) => {
      const options = task.options('possible');
      return options ? [{ tier: task.tier ?? 0, options }] : [];
    });
    const first = Math.min(...enabled.map(({ tier }) => tier));
    for (const { options } of enabled.filter(({ tier }) => tier === first))
      for (let choice = 0; choice < options.count && --left > 0; choice++)
        world.trial(() => (options.take(choice), walk(phase)));
  };
  for (const phase of phases) world.trial(() => (phase.begin(), walk(phase)));
  return left > 0 ? lowest : undefined;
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
    [469129239],
  ); // A loss fails a Job.
  expect(Math.min(seen.holds, seen.violated)).toBeGreaterThan(300);
  expect(seen.undecided).toBeLessThan(seen.holds / 50);
});
