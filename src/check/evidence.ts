// Joins what the rules found on one workload in several initial placements.
import { groupBy, unique } from '../model/collections.ts';
import type { ObjectRef } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import { premisesOfAll } from '../rules/shared/premises.ts';
import type { Found } from './checker.ts';
import { type Candidate, worstCandidateFirst } from './findings.ts';

/** What the rules found in one initial placement, by object. */
export type Sample = ReadonlyMap<ObjectRef, readonly Candidate[]>;

export const NOTHING_FOUND: Sample = new Map();

export function sampleOf(found: Found): Sample {
  return groupBy(found.values(), ({ about }) => about.ref);
}

/** The finding that answers the question for the workload in each placement that has one. */
export function occurrences(samples: readonly Sample[], workload: Workload, question: string): Candidate[] {
  return samples.flatMap((sample) => sample.get(workload.ref)?.find((each) => each.question === question) ?? []);
}

export function questionsSeen(samples: readonly Sample[], workload: Workload): string[] {
  return unique(samples.flatMap((sample) => sample.get(workload.ref)?.map(({ question }) => question) ?? []));
}

/** One finding from those of several placements. `isProved` says whether no other placement could differ. */
export function joinedOver(
  placements: number,
  seen: readonly Candidate[],
  isProved: (worst: Candidate) => boolean,
): Candidate {
  const { severity } = seen.toSorted(worstCandidateFirst)[0]!;
  const alike = seen.filter((candidate) => candidate.severity === severity);
  const first = alike[0]!;
  if (alike.length < placements || alike.some(({ certainty }) => certainty === 'sometimes'))
    return { ...first, certainty: 'sometimes' };
  const proved = alike.every(({ certainty }) => certainty === 'always') && (first.anyPlacement || isProved(first));
  return { ...first, restsOn: premisesOfAll(alike), certainty: proved ? 'always' : 'unknown' };
}
