import { findingKey } from '../check/findings.ts';
import type { Finding } from '../check/findings.ts';
import { groupBy, memo } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { FixDraft } from './draft.ts';
import { Cost } from './proposal.ts';
import type { Move } from './proposal.ts';
import { hasUnreadyPods } from './proposals/pdbs.ts';
import { listedIn } from './running-pods.ts';
import type { Scene } from './input-index.ts';
import { patchesOf, Search } from './search.ts';
import type { CheckedReport, FixVerifier } from './verifier.ts';

/** Moves that a check has proved, and the findings that went with them. */
export interface Proved {
  moves: Move[];
  mends: Finding[];
}

/** Says why a patch cannot be made, if it cannot. It is given every edit to the document so far. */
export type RefusedFix = (patch: Patch) => string | undefined;

/** Up to this many findings are searched one at a time, if each can have this many checks. */
const ALONE = { findings: 8, checks: 6 };

/** Of the notes, only a stranded pod has a mend that costs nothing. */
export function isWanted({ severity, rule }: Finding): boolean {
  return severity !== 'note' || rule === 'drain-strands';
}

function documentsOf(search: Search): Document[] {
  return search.next ? patchesOf(search.next).map(({ document }) => document) : [];
}

/** Drives a search for each finding. Where there are many, one check judges a trial of each. */
export class FixPlanner {
  readonly proved: Proved[] = [];
  /** The searches that ran out of trials, by finding. */
  readonly exhausted = new Map<string, Search>();
  draft: FixDraft;
  verdict: CheckedReport;
  readonly #scene: Scene;
  readonly #judge: FixVerifier;
  readonly #refusal: (patches: readonly Patch[]) => string | undefined;
  readonly #made = new Map<Document, Edit[]>();
  readonly #searches = new Map<string, Search>();
  #width = 1;

  constructor(scene: Scene, draft: FixDraft, judge: FixVerifier, refusal: RefusedFix) {
    this.#scene = scene;
    this.#judge = judge;
    this.#refusal = (patches) =>
      [...groupBy(patches, ({ document }) => document)]
        .map(([document, own]) =>
          refusal({ document, edits: [...(this.#made.get(document) ?? []), ...own.flatMap(({ edits }) => edits)] }),
        )
        .find(Boolean);
    this.draft = draft;
    this.verdict = judge.first;
  }

  /** One fix can open the way for another, so it goes round until a whole pass adds none. */
  run(): void {
    for (let before = -1; before < this.proved.length;) {
      before = this.proved.length;
      const open = this.verdict.report.findings.filter(isWanted);
      const live = open.filter((finding) => this.#searchFor(finding).next).length;
      this.#width = live <= ALONE.findings && live * ALONE.checks <= this.#judge.leftForEdits ? 1 : Infinity;
      for (let batch = this.#batch(open); batch.length > 0 && this.#judge.leftForEdits > 0; batch = this.#batch(open))
        this.#try(batch);
      this.#searches.clear();
    }
  }

  #searchFor(finding: Finding): Search {
    const key = findingKey(finding);
    const search = this.#searches.get(key) ?? new Search(finding, this.#scene, this.draft);
    this.#searches.set(key, search);
    if (!search.next) this.exhausted.set(key, search);
    return search;
  }

  /** Searches that share no object, so that what a check finds can be laid at the door of one. */
  #batch(open: readonly Finding[]): Search[] {
    const taken = new Set<Document | string>();
    const batch: Search[] = [];
    for (const finding of open) {
      const now = batch.length < this.#width ? this.verdict.remains(finding) : undefined;
      if (!now || taken.has(refKey(now.object))) continue;
      const search = this.#searchFor(now);
      const documents = documentsOf(search);
      if (!search.next || documents.some((document) => taken.has(document))) continue;
      for (const each of [refKey(now.object), ...documents]) taken.add(each);
      batch.push(search);
    }
    return batch;
  }

  #try(batch: readonly Search[]): void {
    // The model takes a new template's pods to be healthy. No edit cures a crash loop, so such pods are kept as they are.
    const neverReady = batch.flatMap(documentsOf).filter((each) => this.#scene.workloadsOf(each).some(hasUnreadyPods));
    const draft = this.draft.with(batch.flatMap(({ next }) => patchesOf(next!))).reread(neverReady);
    const verdict = this.#judge.check(draft.input);
    const left = this.#blame(batch, verdict);
    if (!left) return this.#narrow(batch);
    const passed: Search[] = [];
    for (const [search, findings] of left) {
      const reason = findings.length > 0 ? undefined : this.#refusal(patchesOf(search.next!));
      if (findings.length > 0) search.failed(findings);
      else if (reason === undefined) passed.push(search);
      else search.refused(reason);
    }
    if (passed.length === batch.length) this.#settle(batch, draft, verdict);
    else if (passed.length > 0) this.#try(passed);
  }

  #narrow(batch: readonly Search[]): void {
    this.#width = Math.floor(batch.length / 2);
  }

  /** What each search has left to mend. Undefined if something new cannot be traced to one of them. */
  #blame(batch: readonly Search[], verdict: CheckedReport): Map<Search, Finding[]> | undefined {
    const keyOf = ({ object }: Finding): string => (batch.length === 1 ? '' : refKey(object));
    const brought = groupBy(verdict.regressionsFrom(this.verdict), keyOf);
    const left = new Map(
      batch.map((search) => {
        const own = brought.get(keyOf(search.finding)) ?? [];
        brought.delete(keyOf(search.finding));
        const still = verdict.remains(search.finding);
        return [search, still ? [still, ...own] : own];
      }),
    );
    return brought.size === 0 ? left : undefined;
  }

  /** The trials hold as a rollout. They must also hold for the next check, which reads the files afresh. */
  #settle(batch: readonly Search[], rolled: FixDraft, verdict: CheckedReport): void {
    const listed = new Map(batch.map((search) => [search, listedIn(patchesOf(search.next!), this.#scene, rolled)]));
    const all = [...listed.values()].flat();
    if (all.length === 0) return this.#accept(batch, rolled, verdict, () => []);
    const ways = [
      ['updated', 'Change its listed Pods to match, as the rollout would'],
      ['unbound', 'Change its listed Pods to match and take them off their nodes, as the rollout would'],
    ] as const;
    for (const [way, summary] of ways) {
      const draft = rolled.with(all.flatMap((each) => each[way])).reread(all.map(({ document }) => document));
      const again = this.#judge.check(draft.input);
      const left = this.#blame(batch, again);
      if (
        left &&
        [...left.values()].every(({ length }) => length === 0) &&
        !this.#refusal(all.flatMap((each) => each[way]))
      ) {
        return this.#accept(batch, draft, again, (search) => {
          const patches = listed.get(search)!.flatMap((each) => each[way]);
          return patches.length > 0 ? [{ summary, cost: Cost.Correction, patches }] : [];
        });
      }
      if (batch.length > 1) return this.#narrow(batch);
    }
    batch[0]!.refused('the input lists its old Pods, which a check would go on judging');
  }

  #accept(batch: readonly Search[], draft: FixDraft, verdict: CheckedReport, more: (search: Search) => Move[]): void {
    const gone = this.verdict.report.findings.filter((finding) => isWanted(finding) && !verdict.remains(finding));
    const own = new Set(batch.map(({ finding }) => refKey(finding.object)));
    // What went from other objects is the doing of whichever trial touched a budget or webhook of theirs.
    const shared = batch.find((search) =>
      documentsOf(search).some((each) => this.#scene.workloadsOf(each).length === 0),
    );
    const byObject = groupBy(gone, ({ object }) =>
      refKey(own.has(refKey(object)) ? object : (shared ?? batch[0]!).finding.object),
    );
    const touched = new Set(batch.flatMap(documentsOf));
    for (const search of batch) {
      const moves = [...search.next!.moves, ...more(search)];
      this.proved.push({ moves, mends: byObject.get(refKey(search.finding.object))! });
      for (const { document, edits } of patchesOf({ moves })) memo(this.#made, document, () => []).push(...edits);
    }
    // A trial that was planned on an object's old text no longer fits it.
    for (const [key, search] of this.#searches) if (search.touches(touched)) this.#searches.delete(key);
    this.draft = draft;
    this.verdict = verdict;
  }
}
