import { World } from '../control-plane/world.ts';
import { Documents, type Input, type NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { seeded } from '../model/random.ts';
import type { Confinement } from '../placement/daemon-sets.ts';
import { withOperators } from '../platforms/operators/reconcile.ts';
import { releaseCaveats } from '../platforms/kubernetes-release.ts';
import { detectPlatform, type GroupOptions, type Platform, type PlatformOptions } from '../platforms/platform.ts';
import { withShape } from '../platforms/shape.ts';
import { Converge } from '../scenario/converge.ts';
import { play } from '../scenario/run.ts';
import type { Effort } from '../verify/explore.ts';
import { LIMITS } from '../verify/limits.ts';
import { asListed, type Assumption } from './assumptions.ts';
import { gapsIn } from './coverage.ts';
import { startInRange } from './hpa.ts';
import { withPolicy } from './policy.ts';
import { assumptionsIn, unmodelled } from './unmodelled.ts';

export const API_VERSION = 'stowage.dev/v1';

/** What every command takes. */
export interface Options extends PlatformOptions {
  /** Breaks ties. The default is 0. */
  seed?: number;
  /** Lets the scheduler choose any feasible node, which tells what the hard rules alone guarantee. */
  strict?: boolean;
  /** Lets each search go so many times further before it leaves a question undecided. The default is 1. */
  effort?: number;
}

export interface Coverage {
  complete: boolean;
  gaps: string[];
}

/** An input made ready for any command. The platform's own pods are placed; the rest are not made yet. */
export interface Prepared {
  documents: Documents;
  platform: Platform;
  world: World;
  coverage: Coverage;
  /** The DaemonSets that a Placement keeps off some nodes. */
  confined: Confinement[];
  /** The nodes that a what-if removes. */
  leaving: string[];
  /** Call it last, with the world at rest: assumptions are noted as they are made. */
  notModelled: () => NotModelled[];
  /** Those of them that lower the certainty of what they bear on. Call it last too. */
  assumptions: () => Assumption[];
}

/** What the searches of `size` and the drains of a what-if change about the preparation. */
export interface Preparation extends Options, GroupOptions {
  /** The nodes that a what-if removes are still there. */
  keepsLeaving?: boolean;
  /** Sets every autoscaled workload to one end of its range. */
  replicasAt?: 'minimum' | 'maximum';
}

export function prepare(input: Input, options: Preparation = {}): Prepared {
  const shaped = withShape(input.documents, options);
  const governed = withPolicy(shaped.documents);
  const operated = withOperators(governed.documents);
  const documents = new Documents(operated.documents);
  const platform = detectPlatform(documents, options);
  const world = new World(documents, platform.hooks);
  startInRange(documents, world, options.replicasAt);
  const preinstalled = world.cluster.workloads.filter((workload) => platform.hooks.isPreinstalled?.(workload));
  // The platform's layout is part of the stated shape, so no seed changes it.
  if (preinstalled.length > 0) play(world, [new Converge(world, preinstalled)], { random: seeded(0) });
  const assumptions = (): Assumption[] => assumptionsIn({ documents, world, platform });
  const gaps = [
    ...new Set([...input.gaps, ...shaped.gaps, ...governed.gaps, ...operated.gaps, ...gapsIn(documents, world)]),
  ];
  return {
    documents,
    platform,
    world,
    coverage: { complete: gaps.length === 0, gaps },
    confined: governed.confined,
    leaving: shaped.leaving,
    notModelled: () => [
      ...asListed(assumptions()),
      ...releaseCaveats(platform.kubernetes),
      ...shaped.notModelled,
      ...governed.notModelled,
      ...platform.nodeGroups.groups.flatMap(({ ref, caveats = [] }) =>
        caveats.map((reason) => ({ object: ref, reason })),
      ),
      ...unmodelled(documents, world),
    ],
    assumptions,
  };
}

export function effortOf({ seed = 0, strict = false, effort = 1 }: Options, steps: number): Effort {
  if (!Number.isInteger(effort) || effort < 1 || effort > LIMITS.effort)
    throw new InputError(`the effort must be a whole number from 1 to ${LIMITS.effort}`);
  return { seed, strict, steps: steps * effort, factor: effort };
}

export function requireNodes({ cluster }: World): void {
  if (cluster.nodes.length === 0)
    throw new InputError('the input has no nodes; add a dump, or a shape with --topology');
}
