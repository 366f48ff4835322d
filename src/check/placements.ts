import { type Candidate, worstCandidateFirst } from './findings.ts';

/** Joins what was found in each way that the unplaced pods can first be scheduled. `complete` says that those were all the ways. */
export function acrossPlacements(
  placements: readonly Map<string, Candidate>[],
  complete: boolean,
): Map<string, Candidate> {
  const joined = new Map<string, Candidate>();
  for (const key of new Set(placements.flatMap((placement) => [...placement.keys()]))) {
    const seen = placements.flatMap((placement) => placement.get(key) ?? []);
    const { severity } = seen.toSorted(worstCandidateFirst)[0]!;
    const alike = seen.filter((candidate) => candidate.severity === severity);
    const varies = alike.length < placements.length || alike.some(({ certainty }) => certainty === 'sometimes');
    const proved = (complete || alike[0]!.anyPlacement) && alike.every(({ certainty }) => certainty === 'always');
    joined.set(key, { ...alike[0]!, certainty: varies ? 'sometimes' : proved ? 'always' : 'unknown' });
  }
  return joined;
}
