import { compareText, unique } from '../../model/collections.ts';
import { refKey, refOf } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import type { PlacementResult } from '../../placement/policy.ts';
import { recordOf, rewrite, sameIntent } from './additions.ts';
import type { Addition } from './additions.ts';
import { newHarm } from './harm.ts';
import { survey } from './survey.ts';
import type { SurveyedObject } from './survey.ts';

/** One write. */
export interface PlannedWrite {
  document: Document;
  held: Addition[];
  next: Addition[];
  /** The pruned object as it will be. */
  after: KubeObject;
  /** The Placements, existing or deleted, whose additions change. */
  placements: string[];
  /** Taints come off first and go on last, so that a toleration is there whenever its taint is. */
  step: 'untaint' | 'workload' | 'taint';
}

export interface PlacementVerdict extends PlacementResult {
  /** Why some or all of it is held back. */
  harms: string[];
}

export interface Standing {
  /** Placements that exist, yet cannot be read. What they added stays. */
  unreadable: ReadonlySet<string>;
  /** Placements whose current spec has been applied once. A new spec goes in whole or not at all. */
  established: ReadonlySet<string>;
}

function by(name: string, additions: readonly Addition[]): Addition[] {
  return additions.filter((addition) => addition.by === name);
}

/** The additions that each object is to have, as Placements are accepted one after another. */
class Ledger {
  readonly #documents: readonly Document[];
  readonly #subjects: readonly SurveyedObject[];
  readonly #next: Map<SurveyedObject, Addition[]>;

  constructor(documents: readonly Document[], subjects: readonly SurveyedObject[]) {
    this.#documents = documents;
    this.#subjects = subjects;
    this.#next = new Map(subjects.map((subject) => [subject, subject.held]));
  }

  /** The objects on which the Placement has other additions than it wants. */
  differing(name: string): SurveyedObject[] {
    return this.#subjects.filter(({ held, wanted }) => !sameIntent(by(name, held), by(name, wanted)));
  }

  accept(name: string, subjects: readonly SurveyedObject[]): void {
    for (const subject of subjects) this.#next.set(subject, this.#with(name, subject));
  }

  /** The cluster with what is accepted so far, and with the Placement's wishes for these objects. */
  preview(name: string, subjects: readonly SurveyedObject[]): Document[] {
    const next = new Map([...this.#next, ...subjects.map((each) => [each, this.#with(name, each)] as const)]);
    const changed = new Map<Document, Document>();
    for (const [{ document, held }, additions] of next) {
      if (additions === held) continue;
      changed.set(document, {
        ...document,
        object: rewrite(document.object, held, additions),
        previous: document.object,
      });
    }
    return this.#documents.map((document) => changed.get(document) ?? document);
  }

  changes(): PlannedWrite[] {
    return [...this.#next].flatMap(([{ document, held }, next]): PlannedWrite[] => {
      const { object } = document;
      const record = recordOf(object);
      const after = rewrite(object, held, next);
      if (sameValue(after.spec, object.spec) && sameIntent(record, next)) return [];
      const placements = unique([...record, ...held, ...next].map((addition) => addition.by)).filter(
        (name) => ![record, held].every((additions) => sameIntent(by(name, additions), by(name, next))),
      );
      const step = object.kind !== 'Node' ? 'workload' : next.length > 0 ? 'taint' : 'untaint';
      return [{ document, held, next, after, placements, step }];
    });
  }

  #with(name: string, subject: SurveyedObject): Addition[] {
    const others = this.#next.get(subject)!.filter((addition) => addition.by !== name);
    return [...others, ...by(name, subject.wanted)].sort((a, b) => compareText(a.by, b.by));
  }
}

/** Accepts as much of a Placement as does no harm, and says why it holds back the rest. */
function judge(ledger: Ledger, { name, placement }: PlacementResult, piecemeal: boolean): string[] {
  const reasons = new Map<string, string>();
  const mayStop = placement.object.spec.replicas === 0;
  let subjects = ledger.differing(name);
  while (subjects.length > 0) {
    const harms = newHarm(ledger.preview(name, []), ledger.preview(name, subjects), mayStop);
    if (harms.length === 0) break;
    for (const { object, message } of harms) if (!reasons.has(refKey(object))) reasons.set(refKey(object), message);
    const harmless = subjects.filter(({ document: { object }, wanted }) =>
      object.kind === 'Node' ? by(name, wanted).length === 0 : !reasons.has(refKey(refOf(object))),
    );
    subjects = piecemeal && harmless.length < subjects.length ? harmless : [];
  }
  ledger.accept(name, subjects);
  return [...reasons.values()];
}

/** From the cluster as it stands to the writes that make its Placements true. Pure. */
export function decide(
  documents: readonly Document[],
  { unreadable, established }: Standing,
): { changes: PlannedWrite[]; verdicts: PlacementVerdict[] } {
  const { results, subjects } = survey(documents);
  const ledger = new Ledger(documents, subjects);
  const existing = new Set([...unreadable, ...results.map(({ name }) => name)]);
  // A deletion only gives objects back to their owners as they wrote them, so it is never held back.
  for (const name of unique(subjects.flatMap(({ held }) => held.map((addition) => addition.by)))) {
    if (!existing.has(name)) ledger.accept(name, ledger.differing(name));
  }
  const verdicts = results.map((result): PlacementVerdict => {
    return { ...result, harms: result.errors.length > 0 ? [] : judge(ledger, result, established.has(result.name)) };
  });
  return { changes: ledger.changes(), verdicts };
}
