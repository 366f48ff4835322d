// Decides which writes apply the Placements, and holds back those that would harm a running workload.
import { compareText, unique } from '../../model/collections.ts';
import { type Document, refKey, refOf } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import type { PlacementResult } from '../../placement/policy.ts';
import { type Addition, recordOf, rewrite, sameIntent } from './additions.ts';
import { compareAdditions, type ManagedObject } from './compare-additions.ts';
import { newHarm } from './harm.ts';
import { releasesDaemonSet } from './release.ts';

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
}

export interface PlacementVerdict extends PlacementResult {
  /** Why some or all of it is held back. */
  harms: string[];
}

export interface PlacementStates {
  /** Placements that exist, yet cannot be read. What they added stays. */
  unreadable: ReadonlySet<string>;
  /** Placements whose current spec has been applied once. A new spec goes in whole or not at all. */
  established: ReadonlySet<string>;
}

function by(name: string, additions: readonly Addition[]): Addition[] {
  return additions.filter((addition) => addition.by === name);
}

/** The additions that each object is to have, as Placements are accepted one after another. */
class AcceptedAdditions {
  readonly #documents: readonly Document[];
  readonly #subjects: readonly ManagedObject[];
  readonly #next: Map<ManagedObject, Addition[]>;

  constructor(documents: readonly Document[], subjects: readonly ManagedObject[]) {
    this.#documents = documents;
    this.#subjects = subjects;
    this.#next = new Map(subjects.map((subject) => [subject, subject.applied]));
  }

  /** The objects whose current additions from this Placement differ from those that it wants. */
  differing(name: string): ManagedObject[] {
    return this.#subjects.filter(({ applied, wanted }) => !sameIntent(by(name, applied), by(name, wanted)));
  }

  accept(name: string, subjects: readonly ManagedObject[]): void {
    for (const subject of subjects) this.#next.set(subject, this.#with(name, subject));
  }

  /** The cluster with the additions accepted so far, and those that this Placement wants on these objects. */
  preview(name: string, subjects: readonly ManagedObject[]): Document[] {
    const next = new Map([...this.#next, ...subjects.map((each) => [each, this.#with(name, each)] as const)]);
    const changed = new Map<Document, Document>();
    for (const [{ document, applied }, additions] of next) {
      if (additions === applied) continue;
      changed.set(document, {
        ...document,
        object: rewrite(document.object, applied, additions),
        previous: document.object,
      });
    }
    return this.#documents.map((document) => changed.get(document) ?? document);
  }

  changes(): PlannedWrite[] {
    return [...this.#next].flatMap(([{ document, applied }, next]): PlannedWrite[] => {
      const { object } = document;
      const record = recordOf(object);
      const after = rewrite(object, applied, next);
      if (sameValue(after.spec, object.spec) && sameIntent(record, next)) return [];
      const placements = unique([...record, ...applied, ...next].map((addition) => addition.by)).filter(
        (name) => ![record, applied].every((additions) => sameIntent(by(name, additions), by(name, next))),
      );
      const step = object.kind !== 'Node' ? 'workload' : next.length > 0 ? 'taint' : 'untaint';
      return [{ document, applied, next, after, placements, step }];
    });
  }

  #with(name: string, subject: ManagedObject): Addition[] {
    const others = this.#next.get(subject)!.filter((addition) => addition.by !== name);
    return [...others, ...by(name, subject.wanted)].sort((a, b) => compareText(a.by, b.by));
  }
}

/** Accepts as much of a Placement as does no harm, and says why it holds back the rest. */
function acceptHarmless(
  accepted: AcceptedAdditions,
  { name, placement, warnings }: PlacementResult,
  mayApplyInPart: boolean,
): string[] {
  const reasons = new Map<string, string>();
  const mayStop = placement.object.spec.replicas === 0;
  let subjects = accepted.differing(name);
  while (subjects.length > 0) {
    const harms = newHarm(accepted.preview(name, []), accepted.preview(name, subjects), mayStop, (doubt) =>
      warnings.push(doubt),
    );
    if (harms.length === 0) break;
    for (const { object, message } of harms) if (!reasons.has(refKey(object))) reasons.set(refKey(object), message);
    const harmless = subjects.filter(({ document: { object }, wanted }) =>
      object.kind === 'Node' ? by(name, wanted).length === 0 : !reasons.has(refKey(refOf(object))),
    );
    subjects = mayApplyInPart && harmless.length < subjects.length ? harmless : [];
  }
  accepted.accept(name, subjects);
  return [...reasons.values()];
}

/** Works out the writes that bring the cluster in line with its Placements. It does no I/O. */
export function decide(
  documents: readonly Document[],
  { unreadable, established }: PlacementStates,
): { changes: PlannedWrite[]; verdicts: PlacementVerdict[] } {
  const { results, subjects } = compareAdditions(documents);
  const accepted = new AcceptedAdditions(documents, subjects);
  const existing = new Set([...unreadable, ...results.map(({ name }) => name)]);
  // Deleting a Placement only restores what the objects' owners wrote, so it is never held back.
  for (const name of unique(subjects.flatMap(({ applied }) => applied.map((addition) => addition.by)))) {
    if (!existing.has(name)) accepted.accept(name, accepted.differing(name));
  }
  for (const { name, errors } of results) {
    if (errors.length === 0)
      accepted.accept(
        name,
        accepted.differing(name).filter((each) => releasesDaemonSet(name, each)),
      );
  }
  const verdicts = results.map((result): PlacementVerdict => {
    return {
      ...result,
      harms: result.errors.length > 0 ? [] : acceptHarmless(accepted, result, established.has(result.name)),
    };
  });
  return { changes: accepted.changes(), verdicts };
}
