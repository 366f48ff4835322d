import type { World } from '../../src/control-plane/world.ts';
import type { Breadth, Phase } from '../../src/scenario/phase.ts';

/** Calls `atEnd` at the end of every run, with nothing folded or remembered. False if there are too many. */
export function eachRun(world: World, phase: Phase, breadth: Breadth, atEnd: () => void) {
  let left = 3000;
  const walk = () => {
    const enabled = phase.tasks().flatMap((task) => {
      const options = task.options(breadth);
      return options ? [{ tier: task.tier ?? 0, mayLag: task.mayLag, options }] : [];
    });
    if (enabled.length === 0) atEnd();
    const first = Math.min(...enabled.filter(({ mayLag }) => !mayLag).map(({ tier }) => tier));
    for (const { options } of enabled.filter(({ tier }) => tier <= first))
      for (let choice = 0; choice < options.count && --left > 0; choice++)
        world.trial(() => (options.take(choice), walk()));
  };
  world.trial(() => (phase.begin(), walk()));
  return left > 0;
}
