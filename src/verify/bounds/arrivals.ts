import { memo, sum, tally, unique } from '../../model/collections.ts';
import type { Pod, Template } from '../../model/pod.ts';
import type { Conflicts } from '../../scheduler/conflicts.ts';
import type { ConflictKey } from '../../scheduler/declaration.ts';

interface Holders {
  pods: number;
  templates: Template[];
}

const NO_HOLDERS: Holders = { pods: 0, templates: [] };

/** The pods that will want a node, counted by template and by the keys that they hold. */
export class Arrivals {
  readonly counts = new Map<Template, number>();
  /** One pod of each template. */
  readonly samples = new Map<Template, Pod>();
  readonly #conflicts: Conflicts;
  readonly #holders = new Map<ConflictKey, Holders>();

  constructor(conflicts: Conflicts, pods: readonly Pod[]) {
    this.#conflicts = conflicts;
    for (const pod of pods) {
      tally(this.counts, pod.template);
      this.samples.set(pod.template, pod);
    }
    const watched = new Set([...this.counts.keys()].flatMap((template) => conflicts.watched(template)));
    for (const [template, count] of watched.size > 0 ? this.counts : []) {
      for (const key of conflicts.held(template)) {
        if (!watched.has(key)) continue;
        const holders = memo(this.#holders, key, () => ({ pods: 0, templates: [] }));
        holders.pods += count;
        holders.templates.push(template);
      }
    }
  }

  has(key: ConflictKey): boolean {
    return this.#holders.has(key);
  }

  /** How many arrivals, apart from this one, hold at least one of the keys. */
  othersHolding({ template }: Pod, keys: readonly ConflictKey[]): number {
    if (keys.length === 0) return 0;
    const holdersOf = (key: ConflictKey): Holders => this.#holders.get(key) ?? NO_HOLDERS;
    // The commonest key is counted without a look at its holders, of which there may be thousands.
    const [commonest, ...rest] = keys.toSorted((a, b) => holdersOf(b).pods - holdersOf(a).pods);
    const more = unique(rest.flatMap((key) => holdersOf(key).templates)).filter(
      (other) => !this.#conflicts.held(other).has(commonest!),
    );
    const self = keys.some((key) => this.#conflicts.held(template).has(key));
    return holdersOf(commonest!).pods + sum(more, (other) => this.counts.get(other)!) - Number(self);
  }
}
