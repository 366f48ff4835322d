import type { Event } from '../control-plane/events.ts';
import type { Workload } from '../model/pod.ts';
import { type Cascade, cascadesOf, evictsOnlyPlaceholders } from '../scenario/cascades.ts';
import type { Certainty, Exploration } from './explore.ts';

/** What a workload's preemptions set off in the shortest run that shows them. */
export interface VerifiedCascade extends Cascade {
  certainty: Certainty;
  events: Event[];
}

/** Each workload that preempts in some run. A run in which it evicts more than placeholders is preferred. */
export function preemptorsOf({ runs, exhaustive }: Exploration): VerifiedCascade[] {
  const found = new Map<Workload, { cascade: Cascade; events: Event[]; mild: boolean; showing: number }>();
  for (const { outcome, events } of runs.toSorted((a, b) => a.events.length - b.events.length)) {
    for (const cascade of cascadesOf(outcome.preemptions)) {
      const [known, mild] = [found.get(cascade.workload), evictsOnlyPlaceholders(cascade.own)];
      if (!known || (known.mild && !mild)) found.set(cascade.workload, { cascade, events, mild, showing: 1 });
      else if (known.mild === mild) known.showing++;
    }
  }
  const inEvery = exhaustive ? 'always' : 'unknown';
  return Array.from(found.values(), ({ cascade, events, showing }) => ({
    ...cascade,
    certainty: showing < runs.length ? 'sometimes' : inEvery,
    events,
  }));
}

export function showsPreemption({ runs }: Exploration): boolean {
  return runs.some(({ events }) => events.some(({ action }) => action === 'preempt'));
}
