// If every run of a drain or loss has the same verdict, one run is shown. The runs may still differ in which workloads suffer.
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import type { Outcome } from '../scenario/outcome.ts';
import { type Effort, type Exploration, problemKey } from './explore.ts';
import { decompose, type Disruption } from './parts.ts';
import { problemsOf, type Verified } from './problems.ts';
import { verify } from './verify.ts';

/** A problem that only some choices of node or orders of events bring. `verified` is absent if no run showed it. */
export interface Varying {
  key: string;
  verified: Verified | undefined;
}

export const verdictOf = ({ completes, pendingAfter }: Outcome): string => `${completes} ${pendingAfter}`;

const keyOf = ({ problems }: Verified): string => problemKey(problems[0]!);

/** False unless each part of a drain or loss has one verdict on any feasible nodes. Otherwise, the problems that vary. */
export function partsAgree(world: World, disruption: Disruption, effort: Effort): false | Varying[] {
  const share = { ...effort, steps: effort.steps / 10 };
  const parts = decompose(world, disruption, 'placed', share).map(({ exploration }) => exploration);
  const agrees = ({ exhaustive, runs }: Exploration): boolean =>
    exhaustive && new Set(runs.map(({ outcome }) => verdictOf(outcome))).size === 1;
  if (!parts.every(agrees)) return false;
  const varying = parts.flatMap(problemsOf).filter(({ certainty }) => certainty !== 'always');
  if (varying.length === 0) return [];
  const byKey = new Map(verify(world, disruption, 'placed', share).verified.map((each) => [keyOf(each), each]));
  return unique(varying.map(keyOf)).map((key) => ({ key, verified: byKey.get(key) }));
}

/** Corrects the problems of the runs that were played. One that they lack is not in every run. */
export function withVarying(seen: readonly Verified[], varying: readonly Varying[]): Verified[] {
  const all = new Map(seen.map((each) => [keyOf(each), each]));
  for (const { key, verified } of varying) {
    const known = all.get(key);
    if (known && known.certainty !== 'sometimes') {
      const certainty = verified?.certainty ?? 'unknown';
      if (certainty !== 'always') all.set(key, { ...known, certainty });
    } else if (!known && verified) all.set(key, { ...verified, certainty: 'sometimes' });
  }
  return [...all.values()];
}
