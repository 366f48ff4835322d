import { expect, test } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import { seeded } from '../../src/model/random.ts';
import { Loss } from '../../src/scenario/loss.ts';
import { heldBySpread } from '../../src/verify/bounds/held-by-spread.ts';
import { searchRuns } from '../../src/verify/explore.ts';
import { problemsOf } from '../../src/verify/problems.ts';
import { verify } from '../../src/verify/verify.ts';
import { deployment, inputOf, node, running, spread, ZONE } from '../support/objects.ts';
import { forSeeds } from '../support/random-cluster.ts';

/** Tight nodes in three zones, and workloads that spread from their own pods or from another's. */
function spreadWorld(seed: number, priorities: boolean) {
  const below = seeded(seed);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)]!;
  const names = Array.from({ length: pick(3, 4, 5) }, (_, at) => `n${at}`);
  const nodes = names.map((name, at) => node(name, { cpu: pick('800m', '1200m', '2'), zone: `z${at % 3}` }));
  const workloads = [0, 1, 2].map((at) => {
    const more = pick({}, {}, {}, { maxSkew: 2 }, { nodeTaintsPolicy: 'Honor' }, { minDomains: 4 });
    const spec = {
      cpu: pick('200m', '400m'),
      ...(below(4) > 0 && spread(`app${pick(at, at, at, 0)}`, ZONE, more)),
      ...(priorities && { priority: pick(0, 10) }),
    };
    const hosts = Array.from({ length: pick(2, 3, 3, 4) }, (_, i) => (below(6) ? names[i % 3]! : pick(...names)));
    return running(deployment(`app${at}`, hosts.length + Number(below(8) === 0), spec), hosts);
  });
  const { world } = settled(inputOf([nodes, workloads]), { seed });
  const lost = world.cluster.nodes.filter(({ zone }) => zone === 'z0');
  return { world, loss: (only?: ReadonlySet<any>) => new Loss(world, lost, { only, zone: 'z0' }) };
}

test('the replacements that a spread is proved to hold stay Pending in every run, and never for lack of capacity', () => {
  let proved = 0;
  forSeeds(150, (seed) => {
    const { world, loss } = spreadWorld(seed, false);
    const held = world.trial(() => {
      const phase = loss();
      phase.begin();
      return [...heldBySpread(world, phase.movement())].map(({ template }) => template.workload);
    });
    const { runs } = searchRuns(world, [loss()], { breadth: 'feasible', steps: 3000 });
    for (const workload of new Set(held)) {
      const expected = held.filter((each) => each === workload).map(() => false);
      for (const { outcome } of runs) {
        const pending = outcome.problems.filter((each) => each.kind === 'pending' && each.workload === workload);
        expect(pending.map((each: any) => each.unplaced.lacksCapacity)).toEqual(expected);
      }
      proved++;
    }
  });
  expect(proved).toBeGreaterThan(40);
});

test('leaving those pods out of the bounds hides no shortage of capacity, also where pods preempt', () => {
  const shortages = (verified: ReturnType<typeof problemsOf>) =>
    verified
      .filter(({ problems: [first] }) => first!.kind === 'pending' && first!.unplaced.lacksCapacity)
      .map(({ problems, certainty }) => `${problems[0]!.workload.ref.name} ${certainty}`)
      .sort();
  let found = 0;
  forSeeds(150, (seed) => {
    const { world, loss } = spreadWorld(seed, seed % 2 === 0);
    const whole = searchRuns(world, [loss()], { breadth: 'feasible', steps: 5000 });
    if (!whole.exhaustive) return;
    const expected = shortages(problemsOf(whole));
    expect(shortages(verify(world, loss, 'capacity', { seed, strict: true, steps: 20_000 }).verified)).toEqual(
      expected,
    );
    found += expected.length;
  });
  expect(found).toBeGreaterThan(30);
});
