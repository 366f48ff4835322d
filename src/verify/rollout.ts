import type { World } from '../control-plane/world.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { queueOf } from '../scenario/pending.ts';
import { Rollout } from '../scenario/rollout/rollout.ts';
import { type Run, tryRun } from '../scenario/run.ts';
import { type Effort, type Exploration, explore } from './explore.ts';

/** The ways in which a workload's next rollout ends, or at least one in which it completes and one in which it stalls. */
export function exploreRollout(world: World, workload: Workload, effort: Effort): Exploration {
  const phases = [new Rollout(world, workload)];
  const next = world.controllers.specimen(workload);
  if ('rejected' in next || world.scheduler.mayPreempt(next)) return explore(world, phases, effort);
  const isEnough = ({ runs }: Exploration): boolean => new Set(runs.map(({ outcome }) => outcome.completes)).size > 1;
  // Waiting pods take the room that an old pod leaves if they come first, and not if they come last.
  const inTurn = (own: number): Run =>
    tryRun(world, phases, { random: seeded(effort.seed), rank: (each) => (each === workload ? own : 0) });
  const directed = (): Run[] => (queueOf(world).forRoom.length > 0 ? [inTurn(-1), inTurn(1)] : []);
  return explore(world, phases, effort, { runs: directed, isEnough });
}
