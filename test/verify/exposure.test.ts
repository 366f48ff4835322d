import { expect, test } from 'vitest';
import { Checker, POD_RULES } from '../../src/check/checker.ts';
import { seeded } from '../../src/model/random.ts';
import { prepare } from '../../src/prepare/prepare.ts';
import { convergence } from '../../src/scenario/converge.ts';
import { play } from '../../src/scenario/run.ts';
import { exposures } from '../../src/verify/bounds/exposure.ts';
import { inputOf } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';

const PENDING = ['unschedulable', 'drain-strands', 'no-failover-room', 'drain-loops'];

test('a workload that is not exposed is left Pending in no placement and no scenario', () => {
  let cleared = 0;
  forSeeds(
    60,
    (seed) => {
      const prepared = prepare(inputOf(randomObjects(seed, { nodes: [3, 6], workloads: 4, replicas: 3 })));
      const { world } = prepared;
      const random = seeded(seed);
      const agents = world.cluster.workloads.filter(({ controller }) => controller.perNode);
      const movers = world.cluster.workloads.filter((each) => !agents.includes(each));
      play(world, convergence(world, undefined, agents), { random });
      const exposed = exposures(world, movers, movers);
      const clear = movers.filter((workload) => !exposed.has(workload));
      cleared += clear.length;
      for (let run = 0; run < 3 && clear.length > 0; run++) {
        world.trial(() => {
          const settled = play(world, convergence(world), { random, breadth: 'feasible', shuffle: true });
          const rules = POD_RULES.filter(({ name }) => PENDING.includes(name));
          const found = [...new Checker(prepared, { strict: true }).apply(rules, settled, clear).values()];
          expect(found.filter(({ anyPlacement }) => !anyPlacement).map(({ message }) => message)).toEqual([]);
        });
      }
    },
    [308618702], // Only the loss of a zone leaves a pod Pending behind its hostname spread.
  );
  expect(cleared).toBeGreaterThan(20);
});
