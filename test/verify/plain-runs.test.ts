import { expect, test } from 'vitest';
import { seeded } from '../../src/model/random.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import type { Phase } from '../../src/scenario/phase.ts';
import { tryRun } from '../../src/scenario/run.ts';
import { problemKey } from '../../src/verify/explore.ts';
import { search } from '../../src/verify/search.ts';
import { decompose } from '../../src/verify/parts.ts';
import { problemsOf } from '../../src/verify/problems.ts';
import type { Disruption } from '../../src/verify/parts.ts';
import { forSeeds, randomWorld } from '../support/random-cluster.ts';
import type { Size } from '../support/random-cluster.ts';
import { plainDrain, plainLoss, plainSummary } from './plain-runs.ts';

test('the search of a drain, and of the loss of two nodes, ends as the plain runs do', () => {
  let [compared, racy] = [0, 0];
  forSeeds(150, (seed) => {
    const world = randomWorld(seed, { nodes: [3, 4], workloads: 3, replicas: 3 });
    const anyFeasible = seed % 2 === 0;
    const compare = (phase: Phase, plain: unknown[] | undefined) => {
      if (!plain) return;
      const ends = new Set<string>();
      const options = { breadth: anyFeasible ? 'feasible' : 'possible', steps: 1e6 } as const;
      const covered = search(world, [phase], options, (outcome) => Boolean(ends.add(plainSummary(outcome))));
      expect({ covered, ends: [...ends].sort() }).toEqual({ covered: true, ends: plain });
      compared++;
      racy += Number(plain.length > 1);
    };
    const [first, ...others] = world.cluster.nodes;
    compare(new Drain(world, first!), plainDrain(world, first!, anyFeasible));
    const second = others.find(({ zone }) => zone === first!.zone);
    if (second) compare(new Loss(world, [first!, second]), plainLoss(world, [first!, second], anyFeasible));
  });
  expect(compared).toBeGreaterThan(170);
  expect(racy).toBeGreaterThan(3);
});

test.each<[string, Size]>([
  ['over 100 nodes, where the scheduler samples', { nodes: [102, 130], workloads: 6, replicas: 150 }],
  ['over 200 nodes and about 2,000 pods', { nodes: [201, 220], workloads: 10, replicas: 700 }],
])('what bounds and parts prove holds in shuffled runs on %s', (_, size) => {
  let settled = 0;
  forSeeds(6, (seed) => {
    const world = randomWorld(seed, size);
    const random = seeded(seed);
    for (const node of world.cluster.nodes.slice(0, 2)) {
      const disruptions: Disruption[] = [
        (only) => new Drain(world, node, only),
        (only) => new Loss(world, [node], { only }),
      ];
      for (const disruption of disruptions) {
        const parts = decompose(world, disruption, 'placed', { seed, strict: true, steps: 500 });
        if (!parts.every(({ exploration }) => exploration.exhaustive)) continue;
        const proved = parts.flatMap(({ exploration }) => problemsOf(exploration));
        const keys = (verified: typeof proved) => verified.map(({ problems }) => problemKey(problems[0]!));
        const { outcome } = tryRun(world, [disruption()], { random, breadth: 'feasible', shuffle: true });
        const seen = outcome.problems.map(problemKey);
        expect(keys(proved)).toEqual(expect.arrayContaining(seen));
        expect(seen).toEqual(expect.arrayContaining(keys(proved.filter(({ certainty }) => certainty === 'always'))));
        settled++;
      }
    }
  });
  expect(settled).toBeGreaterThan(0);
});
