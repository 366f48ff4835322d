import { type Finding, findingKey } from '../check/findings.ts';
import { groupBy, memo, unique } from '../model/collections.ts';
import { type Document, refKey } from '../model/document.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { Undecided } from '../verify/undecided.ts';
import { newlyUndecided, questionsOn } from './doubts.ts';
import type { FixDraft } from './draft.ts';
import type { InputIndex } from './input-index.ts';
import { Cost, type Proposal } from './proposal.ts';
import { hasUnreadyPods } from './proposals/pdbs.ts';
import { listedPodsOf } from './running-pods.ts';
import { FixSearch, patchesOf } from './search.ts';
import type { CheckedReport, FixVerifier } from './verifier.ts';

/** The proposals that a check has verified together, and the findings that they resolved. */
export interface VerifiedFix {
  proposals: Proposal[];
  resolved: Finding[];
  /** The questions that the check left open, and that could hide those findings or a new one. */
  undecided: Undecided[];
}

/** Says why a patch cannot be made, if it cannot. It is given every edit to the document so far. */
export type PatchRefusal = (patch: Patch) => string | undefined;

/** Findings are searched one at a time if there are at most this many, and each can have this many checks. */
const ONE_AT_A_TIME = { findings: 8, checks: 6 };

/** Whether to look for a fix. Among notes, only `drain-strands` has a fix without a trade-off. */
export function isWanted({ severity, rule }: Finding): boolean {
  return severity !== 'note' || rule === 'drain-strands';
}

function documentsOf(search: FixSearch): Document[] {
  return search.next ? patchesOf(search.next).map(({ document }) => document) : [];
}

/** Runs a search for each finding. When there are many, a single check verifies one trial from each search. */
export class FixPlanner {
  readonly verified: VerifiedFix[] = [];
  /** The searches that ran out of trials, by finding. */
  readonly exhausted = new Map<string, FixSearch>();
  /** The findings that a fix for another one left undecided. */
  readonly doubted: Finding[] = [];
  draft: FixDraft;
  checked: CheckedReport;
  readonly #inputIndex: InputIndex;
  readonly #verifier: FixVerifier;
  readonly #refusal: (patches: readonly Patch[]) => string | undefined;
  readonly #made = new Map<Document, Edit[]>();
  readonly #searches = new Map<string, FixSearch>();
  #batchSize = 1;

  constructor(inputIndex: InputIndex, draft: FixDraft, verifier: FixVerifier, refusal: PatchRefusal) {
    this.#inputIndex = inputIndex;
    this.#verifier = verifier;
    this.#refusal = (patches) =>
      [...groupBy(patches, ({ document }) => document)]
        .map(([document, own]) =>
          refusal({ document, edits: [...(this.#made.get(document) ?? []), ...own.flatMap(({ edits }) => edits)] }),
        )
        .find(Boolean);
    this.draft = draft;
    this.checked = verifier.first;
  }

  /** One fix can make another possible, so passes are repeated until one adds no fix. */
  run(): void {
    for (let before = -1; before < this.verified.length;) {
      before = this.verified.length;
      const open = this.#open();
      const live = open.filter((finding) => this.#searchFor(finding).next).length;
      this.#batchSize =
        live <= ONE_AT_A_TIME.findings && live * ONE_AT_A_TIME.checks <= this.#verifier.leftForEdits ? 1 : Infinity;
      for (
        let batch = this.#batch(open);
        batch.length > 0 && this.#verifier.leftForEdits > 0;
        batch = this.#batch(open)
      )
        this.#try(batch);
      this.#searches.clear();
    }
  }

  /** The findings to fix. One that only arose from an earlier fix was never shown, so nothing is edited for it. */
  #open(): Finding[] {
    return this.checked.report.findings.filter((finding) => isWanted(finding) && this.#verifier.first.remains(finding));
  }

  #searchFor(finding: Finding): FixSearch {
    const key = findingKey(finding);
    const search = this.#searches.get(key) ?? new FixSearch(finding, this.#inputIndex, this.draft);
    this.#searches.set(key, search);
    if (!search.next) this.exhausted.set(key, search);
    return search;
  }

  /** Picks searches that share no object, so that each result of a check can be attributed to one of them. */
  #batch(open: readonly Finding[]): FixSearch[] {
    const taken = new Set<Document | string>();
    const batch: FixSearch[] = [];
    for (const finding of open) {
      const now = batch.length < this.#batchSize ? this.checked.remains(finding) : undefined;
      if (!now || taken.has(refKey(now.object))) continue;
      const search = this.#searchFor(now);
      const documents = documentsOf(search);
      if (!search.next || documents.some((document) => taken.has(document))) continue;
      for (const each of [refKey(now.object), ...documents]) taken.add(each);
      batch.push(search);
    }
    return batch;
  }

  #try(batch: readonly FixSearch[]): void {
    // The model assumes that a new template's pods are healthy. No edit cures a crash loop, so workloads with pods that
    // are never Ready are not rolled out.
    const neverReady = batch
      // Keeping pods off the platform that they fail on does.
      .filter(({ finding }) => finding.rule !== 'wrong-platform')
      .flatMap(documentsOf)
      .filter((each) => this.#inputIndex.workloadsOf(each).some(hasUnreadyPods));
    const draft = this.draft.with(batch.flatMap(({ next }) => patchesOf(next!))).reread(neverReady);
    const checked = this.#verifier.check(draft.input);
    const left = this.#attribute(batch, checked);
    if (!left) return this.#narrow(batch);
    const passed: FixSearch[] = [];
    for (const [search, findings] of left) {
      const reason = findings.length > 0 ? undefined : this.#refusal(patchesOf(search.next!));
      if (findings.length === 1 && findings[0] === search.finding && !checked.remains(search.finding))
        search.undecided();
      else if (findings.length > 0) search.failed(findings);
      else if (reason === undefined) passed.push(search);
      else search.refused(reason);
    }
    if (passed.length === batch.length) this.#verifyAsFiles(batch, draft, checked);
    else if (passed.length > 0) this.#try(passed);
  }

  #narrow(batch: readonly FixSearch[]): void {
    this.#batchSize = Math.floor(batch.length / 2);
  }

  /**
   * Returns the findings that each search has yet to fix, or undefined if a new finding cannot be attributed to one.
   */
  #attribute(batch: readonly FixSearch[], checked: CheckedReport): Map<FixSearch, Finding[]> | undefined {
    const keyOf = ({ object }: Finding): string => (batch.length === 1 ? '' : refKey(object));
    const introduced = groupBy(checked.regressionsFrom(this.checked), keyOf);
    const left = new Map(
      batch.map((search) => {
        const own = introduced.get(keyOf(search.finding)) ?? [];
        introduced.delete(keyOf(search.finding));
        const still = checked.unresolved(search.finding, this.checked);
        return [search, still ? [still, ...own] : own];
      }),
    );
    return introduced.size === 0 ? left : undefined;
  }

  /** The trials passed as a rollout. This verifies that they also pass when the edited files are read again. */
  #verifyAsFiles(batch: readonly FixSearch[], rolled: FixDraft, checked: CheckedReport): void {
    const listed = new Map(
      batch.map((search) => [search, listedPodsOf(patchesOf(search.next!), this.#inputIndex, rolled)]),
    );
    const all = [...listed.values()].flat();
    if (all.length === 0) return this.#accept(batch, rolled, checked, () => []);
    const ways = [
      ['updated', 'Change its listed Pods to match, as the rollout would'],
      ['unbound', 'Change its listed Pods to match and take them off their nodes, as the rollout would'],
    ] as const;
    for (const [way, summary] of ways) {
      const draft = rolled.with(all.flatMap((each) => each[way])).reread(all.map(({ document }) => document));
      const again = this.#verifier.check(draft.input);
      const left = this.#attribute(batch, again);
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
    batch[0]!.refused('the input lists its old Pods, which a later check would still report');
  }

  #accept(
    batch: readonly FixSearch[],
    draft: FixDraft,
    checked: CheckedReport,
    more: (search: FixSearch) => Proposal[],
  ): void {
    const open = this.#open();
    const gone = new Set(open.filter((finding) => !checked.unresolved(finding, this.checked)));
    this.doubted.push(...open.filter((finding) => !checked.remains(finding) && !gone.has(finding)));
    const opened = newlyUndecided(checked.report, this.checked.report);
    const own = new Set(batch.map(({ finding }) => refKey(finding.object)));
    // Credit findings resolved on other objects to the fix that edited a shared PDB or webhook.
    const shared = batch.find((search) =>
      documentsOf(search).some((each) => this.#inputIndex.workloadsOf(each).length === 0),
    );
    const byObject = groupBy(gone, ({ object }) =>
      refKey(own.has(refKey(object)) ? object : (shared ?? batch[0]!).finding.object),
    );
    const touched = new Set(batch.flatMap(documentsOf));
    for (const search of batch) {
      const proposals = [...search.next!.proposals, ...more(search)];
      const resolved = byObject.get(refKey(search.finding.object)) ?? [search.finding];
      const old = resolved.flatMap((finding) => questionsOn(finding, checked.report.undecided));
      this.verified.push({ proposals, resolved, undecided: unique([...old, ...opened]) });
      for (const { document, edits } of patchesOf({ proposals })) memo(this.#made, document, () => []).push(...edits);
    }
    // Restart the searches whose trials were planned against an object that has now changed.
    for (const [key, search] of this.#searches) if (search.touches(touched)) this.#searches.delete(key);
    this.draft = draft;
    this.checked = checked;
  }
}
