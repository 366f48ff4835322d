import { type Finding, findingKey } from '../check/findings.ts';
import { sum } from '../model/collections.ts';
import { type Document, refKey } from '../model/document.ts';
import type { Patch } from '../model/patch.ts';
import { candidatesFor } from './candidates.ts';
import type { FixDraft } from './draft.ts';
import { isOnSameObject, type Objection, objectionTo } from './gate.ts';
import type { InputIndex } from './input-index.ts';
import type { Proposal } from './proposal.ts';

const MAX_PROPOSALS = 5;
const MAX_TRIALS = 30;

/**
 * Proposals to verify together. The last one addresses the finding itself, or one that the earlier proposals caused.
 */
export interface FixTrial {
  proposals: Proposal[];
  /** The findings that remained before the last proposal. */
  before: readonly Finding[];
}

export function patchesOf({ proposals }: { proposals: readonly Proposal[] }): Patch[] {
  return proposals.flatMap(({ patches }) => patches);
}

function costOf({ proposals }: FixTrial): number {
  return sum(proposals, ({ cost }) => cost);
}

/** Searches for the cheapest proposals that fix one finding. A trial that partly succeeds is extended with more. */
export class FixSearch {
  readonly finding: Finding;
  /** Why the trial that came closest was rejected. */
  rejection: string | undefined;
  /** Why the gate stopped a proposal. */
  objection: Objection | undefined;
  readonly #inputIndex: InputIndex;
  readonly #draft: FixDraft;
  readonly #queue: FixTrial[] = [];
  readonly #seen = new Set<string>();
  #tried = 0;

  constructor(finding: Finding, inputIndex: InputIndex, draft: FixDraft) {
    this.finding = finding;
    this.#inputIndex = inputIndex;
    this.#draft = draft;
    this.#extend([], [finding]);
  }

  /** The cheapest trial that is left. */
  get next(): FixTrial | undefined {
    return this.#tried < MAX_TRIALS ? this.#queue[0] : undefined;
  }

  touches(documents: ReadonlySet<Document>): boolean {
    return this.#queue.some((trial) => patchesOf(trial).some(({ document }) => documents.has(document)));
  }

  /** Records that the next trial left these findings: the original one, if it remains, and then any new ones. */
  failed(left: readonly Finding[]): void {
    const { proposals, before } = this.#queue.shift()!;
    this.#tried++;
    const first = left[0]!;
    if (findingKey(first) !== findingKey(this.finding)) {
      this.rejection ??= `${summaryOf(proposals)} would fix it, but would cause ${first.rule} on ${refKey(first.object)}.`;
    }
    const progressed = fingerprintOf(left) !== fingerprintOf(before);
    if (progressed && isOnSameObject(this.finding, first) && proposals.length < MAX_PROPOSALS)
      this.#extend(proposals, left);
  }

  /** Records that the finding is not seen after the next trial, but that the check could not rule it out. */
  undecided(): void {
    const { proposals } = this.#queue.shift()!;
    this.#tried++;
    this.rejection ??= `${summaryOf(proposals)} might fix it, but the check that follows leaves that undecided.`;
  }

  /**
   * Records that the next trial works but cannot be applied. The search ends, as a costlier fix is not the smallest.
   */
  refused(reason: string): void {
    this.rejection = `${summaryOf(this.#queue[0]!.proposals)} would fix it, but ${reason}.`;
    this.#queue.length = 0;
  }

  #extend(proposals: readonly Proposal[], before: readonly Finding[]): void {
    const draft = proposals.length > 0 ? this.#draft.with(patchesOf({ proposals })) : this.#draft;
    const inputIndex = this.#inputIndex.forFinding(before[0]!);
    for (const proposal of candidatesFor({ finding: before[0]!, inputIndex, draft })) {
      // A later step rests on whatever the first finding does.
      const finding = { ...before[0]!, assumptions: this.finding.assumptions ?? before[0]!.assumptions };
      const objection = objectionTo(proposal, { finding, inputIndex, draft });
      this.objection ??= objection;
      if (objection) continue;
      const trial = { proposals: [...proposals, proposal], before };
      const edits = patchesOf(trial).map(
        ({ document, edits: own }) => document.object.metadata.name + JSON.stringify(own),
      );
      const key = edits.sort().join();
      if (!this.#seen.has(key)) this.#queue.push(trial);
      this.#seen.add(key);
    }
    this.#queue.sort((a, b) => costOf(a) - costOf(b));
  }
}

function summaryOf(proposals: readonly Proposal[]): string {
  return proposals.map(({ summary }) => `"${summary}"`).join(' with ');
}

function fingerprintOf(findings: readonly Finding[]): string {
  return findings.map((finding) => `${findingKey(finding)} ${finding.message}`).join('\n');
}
