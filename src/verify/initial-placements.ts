import type { World } from '../control-plane/world.ts';
import type { Node } from '../model/node.ts';
import { seeded } from '../model/random.ts';
import type { Outcome } from '../scenario/outcome.ts';
import type { Phase } from '../scenario/phase.ts';
import { play } from '../scenario/run.ts';
import type { Effort } from './explore.ts';
import { LIMITS } from './limits.ts';
import { search } from './search.ts';

/**
 * Calls `visit` with the world at rest, once for each distinct way in which the unplaced pods can first be scheduled. The
 * first call is the seeded run that `plan` shows. The result is true if every way was covered.
 */
export function eachInitialPlacement(
  world: World,
  phases: readonly Phase[],
  { seed, strict, steps, named = [] }: Effort & { named?: readonly Node[] },
  visit: (settled: Outcome) => void,
): boolean {
  const { cluster } = world;
  const breadth = strict ? 'feasible' : 'possible';
  let choices = 0;
  let size = 0;
  const random = seeded(seed);
  world.trial(() => {
    const settled = play(world, phases, { random: (below) => (choices++, random(below)) });
    size = cluster.podCount + cluster.nodes.length;
    visit(settled);
  });
  if (choices === 0) return true;

  // Counting the placements first is cheap, and tells whether they can all be verified.
  const most = Math.min(LIMITS.placements, Math.max(1, Math.floor(LIMITS.placementWork / size)));
  let found = 0;
  const options = { breadth, steps, named } as const;
  if (choices * choices < steps * 4 && search(world, phases, options, () => ++found <= most)) {
    return found === 1 || search(world, phases, options, (settled) => (visit(settled), true));
  }
  for (let left = Math.min(LIMITS.sampledPlacements, most - 1); left > 0; left--) {
    world.trial(() => visit(play(world, phases, { random, breadth, shuffle: true })));
  }
  return false;
}
