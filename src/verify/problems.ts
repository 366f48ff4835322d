import type { Event } from '../control-plane/events.ts';
import { groupBy } from '../model/collections.ts';
import { causeOf, isMild, type Problem } from '../scenario/outcome.ts';
import { type Certainty, type Exploration, problemKey } from './explore.ts';

export interface Verified<F extends Problem = Problem> {
  /** Those of one kind about one workload, from the shortest run that shows them. */
  problems: F[];
  /** One more for each other cause that it has in other runs. */
  variants: F[];
  certainty: Certainty;
  events: Event[];
}

/** Each kind of problem about each workload that some run shows, with how certain it is. A mild one yields to any other. */
export function problemsOf({ runs, exhaustive }: Exploration): Verified[] {
  const seen = new Map<string, Omit<Verified, 'certainty'> & { showing: number }>();
  for (const { outcome, events } of runs.toSorted((a, b) => a.events.length - b.events.length)) {
    for (const [key, problems] of groupBy(outcome.problems, problemKey)) {
      const [known, problem] = [seen.get(key), problems[0]!];
      const graver = known ? Number(isMild(known.problems[0]!)) - Number(isMild(problem)) : 1;
      if (graver > 0) seen.set(key, { problems, variants: [], events, showing: 1 });
      if (!known || graver !== 0) continue;
      known.showing++;
      if (![known.problems[0]!, ...known.variants].map(causeOf).includes(causeOf(problem)))
        known.variants.push(problem);
    }
  }
  const inEvery = exhaustive ? 'always' : 'unknown';
  return Array.from(seen.values(), ({ showing, ...rest }) => ({
    ...rest,
    certainty: showing < runs.length ? 'sometimes' : inEvery,
  }));
}
