// Who evicts whom in a run. A victim's replacement may preempt in turn, which counts against the first preemptor too.
import { compareText, groupBy, memo, unique } from '../model/collections.ts';
import type { Preempted } from '../model/history.ts';
import type { Pod, Workload } from '../model/pod.ts';

/** The preemptions that one workload sets off. */
export interface Cascade {
  workload: Workload;
  /** Those by its own pods. */
  own: Preempted[];
  /** Those that follow, by the replacements of victims. */
  following: Preempted[];
}

export function cascadesOf(preemptions: readonly Preempted[]): Cascade[] {
  /** For a replacement, the workloads whose preemptions led to it. */
  const causes = new Map<Pod, Workload[]>();
  const cascades = new Map<Workload, Cascade>();
  for (const preemption of preemptions) {
    const own = preemption.pod.template.workload;
    const chain = unique([...(causes.get(preemption.pod) ?? []), own]);
    for (const pod of preemption.replacements) causes.set(pod, chain);
    for (const workload of chain) {
      const cascade = memo(cascades, workload, () => ({ workload, own: [], following: [] }));
      cascade[workload === own ? 'own' : 'following'].push(preemption);
    }
  }
  return [...cascades.values()];
}

/** Whether only placeholders are evicted. They have a negative priority, and are there to give way. */
export function evictsOnlyPlaceholders(preemptions: readonly Preempted[]): boolean {
  return preemptions.every(({ victims }) => victims.every(({ template }) => template.priority < 0));
}

/** Tells apart runs that end alike, but in which other workloads preempt, or do more harm. */
export function preemptorsKey(preemptions: readonly Preempted[]): string {
  if (preemptions.length === 0) return '';
  return [...groupBy(preemptions, ({ pod }) => pod.template.workload)]
    .map(([{ id }, own]) => `${id}${evictsOnlyPlaceholders(own) ? '' : '!'}`)
    .sort(compareText)
    .join();
}
