import { compareText, memo, unique } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import { type Addition, by, recordOf, rewrite, sameIntent } from './additions.ts';
import type { ManagedObject } from './compare-additions.ts';

/** The planned change to one node or workload. */
export interface PlannedWrite {
  document: Document;
  applied: Addition[];
  next: Addition[];
  /** The pruned object as it will be. */
  after: KubeObject;
  /** The Placements, existing or deleted, whose additions change. */
  placements: string[];
  /** Taints are removed first and added last, so that a toleration is in place whenever its taint is. */
  step: 'untaint' | 'workload' | 'taint';
  /** Whether it takes off what a Placement still asks for, because that cannot be kept whole. */
  withdraws: boolean;
}

/** The additions that each object is to have, as Placements are accepted one after another. */
export class AcceptedAdditions {
  readonly #documents: readonly Document[];
  readonly #subjects: readonly ManagedObject[];
  readonly #next: Map<ManagedObject, Addition[]>;
  readonly #accepted = new Map<ManagedObject, Set<string>>();
  readonly #withdrawn = new Map<ManagedObject, Set<string>>();

  constructor(documents: readonly Document[], subjects: readonly ManagedObject[]) {
    this.#documents = documents;
    this.#subjects = subjects;
    this.#next = new Map(subjects.map((subject) => [subject, subject.applied]));
  }

  /** The objects whose current additions from this Placement differ from those that it wants. */
  differing(name: string): ManagedObject[] {
    return this.#subjects.filter(
      (each) => !this.#withdrawn.get(each)?.has(name) && !sameIntent(by(name, each.applied), by(name, each.wanted)),
    );
  }

  /** The nodes that have this Placement's taint, or are to get it. */
  pool(name: string): ManagedObject[] {
    return this.#subjects.filter(
      ({ document, applied, wanted }) =>
        document.object.kind === 'Node' && by(name, [...applied, ...wanted]).length > 0,
    );
  }

  /** Whether the object keeps what it has from this Placement, because nothing was accepted or withdrawn. */
  isUndecided(name: string, subject: ManagedObject): boolean {
    return ![this.#accepted, this.#withdrawn].some((decided) => decided.get(subject)?.has(name));
  }

  /** Whether the object is to have anything from this Placement. */
  has(name: string, subject: ManagedObject): boolean {
    return by(name, this.#next.get(subject)!).length > 0;
  }

  /** Leaves these objects with nothing from this Placement, whatever it wants. */
  withdraw(name: string, subjects: readonly ManagedObject[]): void {
    for (const subject of subjects) {
      memo(this.#withdrawn, subject, () => new Set()).add(name);
      this.#next.set(subject, this.#without(name, subject));
    }
  }

  accept(name: string, subjects: readonly ManagedObject[]): void {
    for (const subject of subjects) {
      memo(this.#accepted, subject, () => new Set()).add(name);
      this.#next.set(subject, this.#with(name, subject));
    }
  }

  /** The cluster with the additions accepted so far, and those that this Placement wants on these objects. */
  preview(name: string, subjects: readonly ManagedObject[], only?: (addition: Addition) => boolean): Document[] {
    const counts = (addition: Addition): boolean => addition.by !== name || !only || only(addition);
    return this.#cluster(subjects.map((each) => [each, this.#with(name, each).filter(counts)]));
  }

  /** The cluster with the additions accepted so far, less those of this Placement on these objects. */
  previewWithout(name: string, subjects: readonly ManagedObject[]): Document[] {
    return this.#cluster(subjects.map((each) => [each, this.#without(name, each)]));
  }

  #cluster(instead: [ManagedObject, Addition[]][]): Document[] {
    const next = new Map([...this.#next, ...instead]);
    const changed = new Map<Document, Document>();
    for (const [{ document, applied }, additions] of next) {
      if (additions.length === applied.length && additions.every((each, at) => each === applied[at])) continue;
      changed.set(document, {
        ...document,
        object: rewrite(document.object, applied, additions),
        previous: document.object,
      });
    }
    return this.#documents.map((document) => changed.get(document) ?? document);
  }

  changes(): PlannedWrite[] {
    return [...this.#next].flatMap(([subject, next]): PlannedWrite[] => {
      const { document, applied } = subject;
      const { object } = document;
      const record = recordOf(object);
      const after = rewrite(object, applied, next);
      if (sameValue(after.spec, object.spec) && sameIntent(record, next)) return [];
      const placements = unique([...record, ...applied, ...next].map((addition) => addition.by)).filter(
        (name) => ![record, applied].every((additions) => sameIntent(by(name, additions), by(name, next))),
      );
      const step = object.kind !== 'Node' ? 'workload' : next.length > 0 ? 'taint' : 'untaint';
      return [{ document, applied, next, after, placements, step, withdraws: this.#withdrawn.has(subject) }];
    });
  }

  #with(name: string, subject: ManagedObject): Addition[] {
    return [...this.#without(name, subject), ...by(name, subject.wanted)].sort((a, b) => compareText(a.by, b.by));
  }

  #without(name: string, subject: ManagedObject): Addition[] {
    return this.#next.get(subject)!.filter((addition) => addition.by !== name);
  }
}
