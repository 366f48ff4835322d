import type { World } from '../control-plane/world.ts';
import type { Node } from '../model/node.ts';
import { seeded } from '../model/random.ts';
import type { Outcome, Phase } from '../scenario/phase.ts';
import { play } from '../scenario/run.ts';
import type { Effort } from './explore.ts';
import { search } from './search.ts';

const MOST_PLACEMENTS = 48;
const MOST_SAMPLES = 6;
/** How many pods and nodes may be judged in all, over the landings after the first. */
const MOST_WORK = 4000;

/**
 * Calls `visit` with the world at rest, once for each distinct way in which the unplaced pods can first land. The
 * first call is the seeded run that `plan` shows. The result is true if every way was covered.
 */
export function eachInitialPlacement(
  world: World,
  phases: readonly Phase[],
  { seed, strict, steps }: Effort,
  visit: (settled: Outcome) => void,
  named: readonly Node[] = [],
): boolean {
  const { cluster } = world;
  const breadth = strict ? 'feasible' : 'possible';
  let landed = 0;
  let size = 0;
  const random = seeded(seed);
  world.trial(() => {
    const settled = play(phases, { random: (below) => (landed++, random(below)) });
    size = cluster.podCount + cluster.nodes.length;
    visit(settled);
  });
  if (landed === 0) return true;

  // Counting the landings first is cheap, and tells whether they can all be judged.
  const most = Math.min(MOST_PLACEMENTS, Math.max(1, Math.floor(MOST_WORK / size)));
  let found = 0;
  const options = { breadth, steps, named } as const;
  if (landed * landed < steps * 4 && search(world, phases, options, () => ++found <= most)) {
    return found === 1 || search(world, phases, options, (settled) => (visit(settled), true));
  }
  for (let left = Math.min(MOST_SAMPLES, most - 1); left > 0; left--) {
    world.trial(() => visit(play(phases, { random, breadth, shuffle: true })));
  }
  return false;
}
