import { expect, test } from 'vitest';
import type { World } from '../../src/control-plane/world.ts';
import { preemptionsBetween } from '../../src/model/history.ts';
import { seeded } from '../../src/model/random.ts';
import { prepare } from '../../src/prepare/prepare.ts';
import { preemptorsKey } from '../../src/scenario/cascades.ts';
import { Converge } from '../../src/scenario/converge.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import type { Phase } from '../../src/scenario/phase.ts';
import { rollingStrategy, Rollout } from '../../src/scenario/rollout/rollout.ts';
import { play } from '../../src/scenario/run.ts';
import { search } from '../../src/verify/search.ts';
import { inputOf } from '../support/objects.ts';
import { forSeeds, randomObjects } from '../support/random-cluster.ts';
import { eachRun } from './enumerate.ts';

/** A tiny cluster in which priorities mostly differ, with its pods still to be placed. */
function rankedWorld(seed: number) {
  const below = seeded(seed);
  const objects = randomObjects(seed, { nodes: [2, 3], workloads: 3, replicas: 3, quotas: true });
  for (const { spec } of objects) if (spec?.template) spec.template.spec.priority = 100 * below(3);
  return prepare(inputOf(objects)).world;
}

/** Describes where a run from the present state ends: who preempted, and how many pods each workload has and has placed. */
function describer({ cluster }: World) {
  const since = cluster.lastChange;
  return () => {
    const counts = cluster.workloads.map(({ pods }) => `${[...pods].filter(({ node }) => node).length}/${pods.size}`);
    return `${counts.join()} ${preemptorsKey(preemptionsBetween(since, cluster.lastChange))}`;
  };
}

function searched(world: World, phase: Phase) {
  const [ends, describe] = [new Set<string>(), describer(world)];
  const covered = search(world, [phase], { breadth: 'possible', steps: 20_000 }, () => Boolean(ends.add(describe())));
  return covered ? [...ends].sort() : undefined;
}

test('the search of the first placement ends as plain enumeration does', () => {
  let racy = 0;
  forSeeds(150, (seed) => {
    const world = rankedWorld(seed);
    const [ends, describe] = [new Set<string>(), describer(world)];
    if (!eachRun(world, new Converge(world), 'possible', () => ends.add(describe()))) return;
    expect(searched(world, new Converge(world))).toEqual([...ends].sort());
    racy += Number(ends.size > 1);
  });
  expect(racy).toBeGreaterThan(3);
});

test('a run in batches, as on a large cluster, is one of those that the search covers', () => {
  let compared = 0;
  forSeeds(
    200,
    (seed) => {
      const world = rankedWorld(seed);
      const random = seeded(seed);
      const compare = (phase: Phase) => {
        const [ends, describe] = [searched(world, phase), describer(world)];
        for (let run = 0; ends && run < 4; run++, compared++) {
          const end = world.trial(() => (play(world, [phase], { random, inBatches: true, shuffle: true }), describe()));
          expect(ends, phase.constructor.name).toContain(end);
        }
      };
      compare(new Converge(world));
      play(world, [new Converge(world)], { random });
      const { nodes, workloads } = world.cluster;
      compare(new Drain(world, nodes[0]!));
      compare(new Loss(world, [nodes[0]!]));
      compare(new Loss(world, [nodes[0]!], { outOfService: true }));
      compare(new Rollout(world, workloads.filter(rollingStrategy).slice(0, 2)));
    },
    [
      920724657, // A DaemonSet gets its share of a quota first.
      396113377, // A pod waits for the affinity of one that it outranks.
      561926805, // Two pods of one StatefulSet tie as victims.
      476972737, // Another rollout decides whether a pod gets the node of its volume.
      861264766, // Another rollout frees the one node that a spread leaves to a pod.
      409426064, // A Pending pod races for the host port that the second rollout frees.
      822863546, // One preemption takes several pods of a StatefulSet.
      1041255212, // Replacements race for a quota before any is scheduled.
      364287368, // A victim leaves room in a quota.
      439785414,
    ],
  );
  expect(compared).toBeGreaterThan(3500);
});
