import { findingKey } from '../check/findings.ts';
import type { Finding } from '../check/findings.ts';
import { sum } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { Patch } from '../model/patch.ts';
import { candidatesFor } from './candidates.ts';
import type { FixDraft } from './draft.ts';
import type { Move } from './proposal.ts';
import type { Scene } from './input-index.ts';

const MOST_MOVES = 5;
const MOST_TRIALS = 30;

/** Some moves to try together. The last one aims at the finding itself, or at one that the others brought. */
export interface FixTrial {
  moves: Move[];
  /** What was left to mend before the last move. */
  before: readonly Finding[];
}

export function patchesOf({ moves }: { moves: readonly Move[] }): Patch[] {
  return moves.flatMap(({ patches }) => patches);
}

function costOf({ moves }: FixTrial): number {
  return sum(moves, ({ cost }) => cost);
}

/** Looks for the cheapest moves that mend one finding. A trial that gets part of the way is built on. */
export class Search {
  readonly finding: Finding;
  /** Why the nearest miss was not good enough. */
  miss: string | undefined;
  readonly #scene: Scene;
  readonly #draft: FixDraft;
  readonly #queue: FixTrial[] = [];
  readonly #seen = new Set<string>();
  #tried = 0;

  constructor(finding: Finding, scene: Scene, draft: FixDraft) {
    this.finding = finding;
    this.#scene = scene;
    this.#draft = draft;
    this.#extend([], [finding]);
  }

  /** The cheapest trial that is left. */
  get next(): FixTrial | undefined {
    return this.#tried < MOST_TRIALS ? this.#queue[0] : undefined;
  }

  touches(documents: ReadonlySet<Document>): boolean {
    return this.#queue.some((trial) => patchesOf(trial).some(({ document }) => documents.has(document)));
  }

  /** The next trial left these findings: the one sought, if it remains, and then any that are new. */
  failed(left: readonly Finding[]): void {
    const { moves, before } = this.#queue.shift()!;
    this.#tried++;
    const first = left[0]!;
    if (findingKey(first) !== findingKey(this.finding)) {
      this.miss ??= `${summaryOf(moves)} would mend it, but would bring ${first.rule} on ${refKey(first.object)}.`;
    }
    if (gistOf(left) !== gistOf(before) && moves.length < MOST_MOVES) this.#extend(moves, left);
  }

  /** The next trial would do, but cannot be made. A costlier one would not be the smallest fix, so the search ends. */
  refused(reason: string): void {
    this.miss = `${summaryOf(this.#queue[0]!.moves)} would mend it, but ${reason}.`;
    this.#queue.length = 0;
  }

  #extend(moves: readonly Move[], before: readonly Finding[]): void {
    const draft = moves.length > 0 ? this.#draft.with(patchesOf({ moves })) : this.#draft;
    for (const move of candidatesFor({ finding: before[0]!, scene: this.#scene, draft })) {
      const trial = { moves: [...moves, move], before };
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

function summaryOf(moves: readonly Move[]): string {
  return moves.map(({ summary }) => `"${summary}"`).join(' with ');
}

function gistOf(findings: readonly Finding[]): string {
  return findings.map((finding) => `${findingKey(finding)} ${finding.message}`).join('\n');
}
