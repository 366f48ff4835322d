import { expect, test } from 'vitest';
import { seeded } from '../../src/model/random.ts';
import type { Preemption } from '../../src/scheduler/victims.ts';
import { prepare } from '../../src/prepare/prepare.ts';
import { deployment, inputOf, pdb, running, workers } from '../support/objects.ts';
import { forSeeds } from '../support/random-cluster.ts';

const summary = ({ node, victims }: Preemption) =>
  `${node.name} ${victims
    .map(({ template }) => template.workload.ref.name)
    .sort()
    .join()}`;

/** Full nodes, and the candidates of a pod that has to preempt. */
function crowded(seed: number) {
  const below = seeded(seed);
  const nodes = workers(1 + below(2), { cpu: '6' });
  const hosts: string[][] = [[], [], []];
  const sizes = hosts.map((_, at) => (at === 0 ? 1 : 1 + below(3)));
  for (const { metadata } of nodes) {
    for (let free = 6, at = below(3); free > 0; at = below(3)) {
      if (sizes[at]! <= free) free -= (hosts[at]!.push(metadata.name), sizes[at]!);
    }
  }
  const objects = hosts.map((on, at) => [
    running(deployment(`app${at}`, on.length, { cpu: String(sizes[at]), priority: Number(below(4) === 0) }), on),
    below(2) === 0 ? [pdb(`app${at}`, { maxUnavailable: below(3) })] : [],
  ]);
  const { world } = prepare(
    inputOf([nodes, objects, deployment('new', 1, { cpu: String(1 + below(4)), priority: 9 })]),
    {},
  );
  const workload = world.cluster.workloads.find(({ ref }) => ref.name === 'new')!;
  return world.scheduler.preemptionCandidates(world.controllers.create(workload)!)!;
}

test('the listed victims are just those that some order of tied pods gives', () => {
  let tied = 0;
  forSeeds(60, (seed) => {
    const candidates = crowded(seed);
    const listed = new Set(candidates.all().ways.map(summary));
    const random = seeded(seed);
    const drawn = new Set<string>();
    for (let round = 0; round < 100 || (drawn.size < listed.size && round < 50_000); round++)
      for (const way of candidates.sample(random)) drawn.add(summary(way));
    expect({ partial: candidates.all().partial, victims: listed }).toEqual({ partial: false, victims: drawn });
    tied += Number(listed.size > 1);
  });
  expect(tied).toBeGreaterThan(15);
});
