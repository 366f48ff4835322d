import { messageOf } from '../../input/live/client.ts';
import { compareText, memo } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import { sameValue } from '../../model/patch.ts';
import { listOf } from '../../model/words.ts';
import { decide } from '../decide/decide.ts';
import type { PlacementVerdict, PlannedWrite } from '../decide/decide.ts';
import { nameOf, type OtherWriters } from '../decide/left-alone.ts';
import { podsOutsidePool } from '../decide/scale-down.ts';
import { now } from '../leader/write-deadline.ts';
import type { Logger } from '../log.ts';
import type { InformerEntry } from '../watch/informer.ts';
import { RevertDetector } from './reverts.ts';
import { isAboutOneObject, isEstablished, readyOf, statusOf } from './status.ts';
import type { Reason, StatusProblem, StoredPlacement } from './status.ts';
import { mergePatch, Stale } from './writer.ts';
import type { Writer } from './writer.ts';

export interface PassResult {
  /** After `stale` or `failed` another pass runs soon. After `held`, passes run periodically. */
  outcome: 'done' | 'held' | 'stale' | 'failed';
  /** The kind of each object that was changed. */
  written: string[];
  reasons: [placement: string, reason: Reason][];
}

/** The first that applies is the Ready condition's reason, from which the webhook learns what is held back. */
const PRECEDENCE: readonly Reason[] = ['Invalid', 'HeldBack', 'WriteFailed', 'FieldConflict', 'Contested'];

/** What one pass learns as it goes. */
class Pass {
  readonly problems = new Map<string, StatusProblem[]>();
  /** Placements with a write that did not happen. Their later steps wait. */
  readonly interrupted = new Set<string>();
  readonly written: PlannedWrite[] = [];
  stale = false;
  failed = false;

  problemsOf(name: string): StatusProblem[] {
    const rank = ({ reason }: StatusProblem): number => PRECEDENCE.indexOf(reason);
    return (this.problems.get(name) ?? []).toSorted((a, b) => rank(a) - rank(b) || compareText(a.message, b.message));
  }

  note(names: readonly string[], reason: StatusProblem['reason'], message: string): void {
    for (const name of names) memo(this.problems, name, () => []).push({ reason, message });
  }
}

const WRITES_AT_ONCE = 8;

/** Carries out one decision, and reports it in each Placement's status and Events. */
export class Reconciler {
  /** Absent in a dry run. */
  readonly #writer: Writer | undefined;
  readonly #log: Logger;
  readonly #reverts = new RevertDetector();
  #reported = new Set<string>();

  constructor(writer: Writer | undefined, log: Logger) {
    [this.#writer, this.#log] = [writer, log];
  }

  async pass(
    documents: readonly Document[],
    entries: readonly InformerEntry[],
    appliers?: OtherWriters['appliers'],
  ): Promise<PassResult> {
    const pass = new Pass();
    const placements = entries.map(({ whole }) => whole as StoredPlacement);
    for (const { fault } of entries) if (fault) pass.note([fault.object.name], 'Invalid', fault.problem);
    const { changes, verdicts } = decide(documents, {
      unreadable: new Set(pass.problems.keys()),
      established: new Set(placements.filter(isEstablished).map(({ metadata }) => metadata.name)),
      appliers,
      keepsUndoing: (object, additions) => this.#reverts.keepsUndoing(object, additions, now()),
    });
    for (const { name, errors, harms, obstacles } of verdicts) {
      for (const error of errors) pass.note([name], 'Invalid', error);
      for (const harm of harms) pass.note([name], 'HeldBack', harm);
      for (const { reason, message } of obstacles) pass.note([name], reason, message);
    }
    const writer = this.#writer;
    if (writer) {
      await this.#write(writer, pass, changes, (change) => podsOutsidePool(change, verdicts, documents));
      for (const placement of placements) await this.#publish(writer, pass, placement, verdicts);
    } else this.#report(pass, changes);
    return {
      outcome: pass.failed ? 'failed' : pass.stale ? 'stale' : pass.problems.size > 0 ? 'held' : 'done',
      written: pass.written.map(({ document }) => document.object.kind),
      reasons: placements.map(({ metadata: { name } }) => [name, pass.problemsOf(name)[0]?.reason ?? 'Applied']),
    };
  }

  async #write(
    writer: Writer,
    pass: Pass,
    changes: readonly PlannedWrite[],
    outsidePool: (change: PlannedWrite) => Document['object'][],
  ): Promise<void> {
    const write = async (change: PlannedWrite): Promise<void> => {
      const [object, { placements }] = [nameOf(change), change];
      if (this.#reverts.isContested(change, now())) {
        const advice = 'Make that controller ignore these fields, or give it the output of stowage render';
        pass.note(placements, 'Contested', `Something keeps undoing the change to ${object}. ${advice}`);
        // Taints that wait for a toleration are left out of the decision already, so the rest goes on.
        if (change.step !== 'untaint') return;
      } else {
        try {
          for (const pod of outsidePool(change)) await writer.lowerDeletionCost(pod);
          await writer.change(change);
          this.#reverts.wrote(change, now());
          this.#log.info({ object, placements }, 'changed an object');
          pass.written.push(change);
          return;
        } catch (error) {
          if (this.#fail(pass, error, object)) pass.note(placements, 'WriteFailed', `${object}: ${messageOf(error)}`);
        }
      }
      for (const name of placements) pass.interrupted.add(name);
    };
    for (const step of ['untaint', 'workload', 'taint']) {
      const queue = changes
        .filter((change) => change.step === step && !change.placements.some((name) => pass.interrupted.has(name)))
        .values();
      await Promise.all(
        Array.from({ length: WRITES_AT_ONCE }, async () => {
          for (const change of queue) await write(change);
        }),
      );
    }
  }

  async #publish(
    writer: Writer,
    pass: Pass,
    placement: StoredPlacement,
    verdicts: readonly PlacementVerdict[],
  ): Promise<void> {
    const { name } = placement.metadata;
    const changed = pass.written.filter(({ placements }) => placements.includes(name)).map(nameOf);
    if (changed.length > 0) {
      await writer.event(placement, { type: 'Normal', reason: 'Applied', message: `Changed ${listOf(changed, 8)}.` });
    }
    const problems = pass.problemsOf(name);
    // The Placement is not fully applied, but nothing has failed, so its status waits for the next pass.
    if (pass.interrupted.has(name) && (problems.length === 0 || (pass.stale && problems.every(isAboutOneObject))))
      return;
    const verdict = verdicts.find((each) => each.name === name);
    const status = statusOf(placement, verdict, problems, new Date());
    if (sameValue(placement.status, status)) return;
    try {
      await writer.status(placement, status);
    } catch (error) {
      this.#fail(pass, error, `Placement ${name}`);
      return;
    }
    const { reason, message } = status.conditions[0];
    if (reason === 'Applied' || message === readyOf(placement)?.message) return;
    this.#log.warn({ placement: name, reason, detail: message }, 'a Placement is not applied');
    await writer.event(placement, { type: 'Warning', reason, message });
  }

  /** Records a write that did not happen. It returns false if the decision was merely stale. */
  #fail(pass: Pass, error: unknown, object: string): boolean {
    if (error instanceof Stale) pass.stale = true;
    else {
      pass.failed = true;
      this.#log.error({ object, error: messageOf(error) }, 'a write failed');
    }
    return !(error instanceof Stale);
  }

  /** A dry run logs each thing once, for as long as it holds. */
  #report(pass: Pass, changes: readonly PlannedWrite[]): void {
    const lines: [object, string][] = [
      ...changes.map((change): [object, string] => {
        const patch = mergePatch({ spec: change.document.object.spec }, { spec: change.after.spec });
        return [{ object: nameOf(change), placements: change.placements, patch }, 'would change an object'];
      }),
      ...[...pass.problems].flatMap(([placement, problems]) =>
        problems.map(({ reason, message }): [object, string] => {
          return [{ placement, reason, detail: message }, 'would not apply a Placement'];
        }),
      ),
    ];
    const keys = lines.map((line) => JSON.stringify(line));
    for (const [at, [fields, message]] of lines.entries()) {
      if (!this.#reported.has(keys[at]!)) this.#log.info({ ...fields, dryRun: true }, message);
    }
    this.#reported = new Set(keys);
  }
}
