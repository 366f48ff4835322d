import { expect, test } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import { seeded } from '../../src/model/random.ts';
import { Drain } from '../../src/scenario/drain.ts';
import { Loss } from '../../src/scenario/loss.ts';
import { Rollout } from '../../src/scenario/rollout/rollout.ts';
import { tryRun } from '../../src/scenario/run.ts';
import { apart, deployment, inputOf, running, workers } from '../support/objects.ts';

function outcomeOf(objects, phaseOf) {
  const { world } = settled(inputOf(objects), {});
  const { outcome } = tryRun(world, [phaseOf(world)], { random: seeded(0) });
  const { before, lowest, after, lost, placed, problems } = outcome.workloads().get(world.cluster.workloads[0]!)!;
  const names = (pods) => [...pods.values()].map(({ name }) => name);
  return {
    ready: [before, lowest, after],
    lost: names(lost),
    placed: names(placed),
    problems: problems.map(({ kind }) => kind),
  };
}

const web = (more = {}) => running(deployment('web', 2, apart('web'), more), ['w1', 'w2']);

test('a drain takes one pod away and places another', () => {
  expect(outcomeOf([workers(3), web()], (world) => new Drain(world, world.cluster.node('w1')))).toEqual({
    ready: [2, 1, 2],
    lost: ['w1'],
    placed: ['w3'],
    problems: [],
  });
});

test('a loss with nowhere to go leaves the replacement Pending', () => {
  expect(outcomeOf([workers(2), web()], (world) => new Loss(world, [world.cluster.node('w2')]))).toEqual({
    ready: [2, 1, 1],
    lost: ['w2'],
    placed: [],
    problems: ['pending'],
  });
});

test.each([
  ['RollingUpdate', 2],
  ['Recreate', 0],
])('the lowest point of a %s rollout is %i', (type, lowest) => {
  const rollout = (world) => new Rollout(world, world.cluster.workloads[0]);
  expect(outcomeOf([workers(3), web({ strategy: { type } })], rollout).ready).toEqual([2, lowest, 2]);
});
