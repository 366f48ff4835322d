// The initial placements of some workloads alone, for when free capacity cannot decide their fate.
import type { World } from '../control-plane/world.ts';
import type { Workload } from '../model/pod.ts';
import { convergence } from '../scenario/converge.ts';
import { NOTHING } from '../scenario/outcome.ts';
import { type Breadth, type Phase, varied } from '../scenario/phase.ts';
import type { PlacementVisitor } from './initial-placements.ts';
import { LayoutSymmetry } from './layout-symmetry.ts';
import { LIMITS } from './limits.ts';
import { search } from './search.ts';

export interface LayoutOptions {
  breadth: Breadth;
  steps: number;
  /** Whether the pods placed so far already answer the question, so that the rest need not be. */
  isAnswered?: () => boolean;
}

function endingEarly(phase: Phase, isAnswered: () => boolean): Phase {
  return varied(phase, {
    tasks: () => (isAnswered() ? [] : phase.tasks()),
    end: () => (isAnswered() ? NOTHING : phase.end()),
  });
}

/** Visits each distinct layout of the workloads' pods. The result is true if all were covered. */
export function eachLayout(
  world: World,
  workloads: readonly Workload[],
  { breadth, steps, isAnswered = () => false }: LayoutOptions,
  visit: PlacementVisitor,
): boolean {
  const phases = convergence(world, undefined, workloads).map((phase) => endingEarly(phase, isAnswered));
  const names = new LayoutSymmetry(world, workloads);
  // A step costs more in a larger cluster, but no more steps are needed there.
  const own = Math.max(steps, LIMITS.layoutSteps * (1 + world.cluster.nodes.length / 100));
  let left: number = LIMITS.placements;
  return search(world, phases, { breadth, steps: own, names }, (settled) => {
    visit(settled);
    return isAnswered() || --left > 0;
  });
}
