import type { Event } from '../control-plane/events.ts';
import type { Workload } from '../model/pod.ts';
import { type Cascade, cascadesOf, evictsOnlyPlaceholders } from '../scenario/cascades.ts';
import type { Outcome } from '../scenario/outcome.ts';
import { type Certainty, certaintyOf, type Exploration } from './explore.ts';

/** What a workload's preemptions set off in the shortest run that shows them. */
export interface VerifiedCascade extends Cascade {
  certainty: Certainty;
  events: Event[];
}

/** Each workload that preempts in some run. A run in which it evicts more than placeholders is preferred. */
export function preemptorsOf(exploration: Exploration): VerifiedCascade[] {
  const found = new Map<Workload, VerifiedCascade>();
  for (const { outcome, events } of exploration.runs.toSorted((a, b) => a.events.length - b.events.length)) {
    for (const cascade of cascadesOf(outcome.preemptions)) {
      const { workload } = cascade;
      const mild = evictsOnlyPlaceholders(cascade.own);
      const known = found.get(workload);
      if (known && (mild || !evictsOnlyPlaceholders(known.own))) continue;
      const holds = ({ preemptions }: Outcome): boolean =>
        preemptions.some(
          (each) => each.pod.template.workload === workload && (mild || !evictsOnlyPlaceholders([each])),
        );
      found.set(workload, { ...cascade, certainty: certaintyOf(exploration, holds), events });
    }
  }
  return [...found.values()];
}
