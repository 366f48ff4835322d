import { once } from 'node:events';
import { backoffMs, Client, messageOf } from '../input/live/client.ts';
import type { ApiResource } from '../input/live/resources.ts';
import type { Document, Input } from '../model/document.ts';
import { applyEdits } from '../model/patch.ts';
import { now, WriteDeadline } from './leader/write-deadline.ts';
import { createLogger } from './log.ts';
import type { Logger } from './log.ts';
import { startWorker } from './messages.ts';
import type { CheckResult, ControllerSettings, FromController } from './messages.ts';
import { ClusterCache, PLACEMENTS, REQUIREMENTS } from './watch/cluster-cache.ts';
import { holdsStatus, type StoredRequirement } from './write/holds.ts';
import { Reconciler } from './write/reconciler.ts';
import type { PassResult } from './write/reconciler.ts';
import { readyOf } from './write/status.ts';
import type { StoredPlacement } from './write/status.ts';
import { Writer } from './write/writer.ts';

/** These change all the time and seldom alter a decision, so they wait for the next periodic pass. */
const NOISY_KINDS =
  /^(Pod|ReplicaSet|Job|Service|Lease|PersistentVolume|PersistentVolumeClaim|VolumeAttachment|CSI\w+)$/;

/** Long enough for one `kubectl label` of several nodes to become one change. */
const DEBOUNCE_MS = 100;
const PERIOD_MS = { held: 5000, done: 30_000 };

/** Reconciles whenever the cluster may have changed. One pass covers all Placements, because they affect each other. */
export class PlacementController {
  readonly #settings: ControllerSettings;
  readonly #post: (message: FromController) => void;
  readonly #log: Logger;
  readonly #writeDeadline: WriteDeadline;
  readonly #cache: ClusterCache;
  readonly #reconciler: Reconciler;
  readonly #writer: Writer | undefined;
  /** The generations of the Requirements that the last check judged. */
  #judged = '';
  #timer: NodeJS.Timeout | undefined;
  #due = Infinity;
  #busy = false;
  #stopping = false;
  #synced = false;
  #poolsChanged = true;
  #failures = 0;
  #nextCheck = 0;

  constructor(settings: ControllerSettings, post: (message: FromController) => void) {
    const client = new Client(settings.access);
    const log = createLogger(settings.logLevel);
    [this.#settings, this.#post, this.#log, this.#writeDeadline] = [
      settings,
      post,
      log,
      new WriteDeadline(settings.writeDeadline),
    ];
    this.#cache = new ClusterCache({
      client,
      log,
      onChange: (resource, what) => this.#changed(resource, what),
      onList: ({ name }) => post({ type: 'listed', resource: name }),
    });
    this.#writer = settings.dryRun ? undefined : new Writer(client, this.#cache, this.#writeDeadline, log);
    this.#reconciler = new Reconciler(this.#writer, log);
  }

  run(): Promise<never> {
    return this.#cache.run();
  }

  /** Asks for a pass within this time. */
  wake(delayMs: number): void {
    this.#due = Math.min(this.#due, now() + delayMs);
    clearTimeout(this.#timer);
    if (!this.#busy && !this.#stopping)
      this.#timer = setTimeout(() => void this.#turn(), Math.max(0, this.#due - now()));
  }

  /** Answers once no write is under way. */
  stop(): void {
    this.#stopping = true;
    clearTimeout(this.#timer);
    if (!this.#busy) this.#post({ type: 'stopped' });
  }

  get #mayReconcile(): boolean {
    return this.#settings.dryRun || this.#writeDeadline.remainingMs > 0;
  }

  #changed({ kind, name }: ApiResource, what: 'objects' | 'state'): void {
    if (name === PLACEMENTS || name === 'nodes') this.#poolsChanged = true;
    if (what === 'state' || !NOISY_KINDS.test(kind)) this.wake(DEBOUNCE_MS);
  }

  async #turn(): Promise<void> {
    this.#due = Infinity;
    if (!this.#cache.current) return this.wake(PERIOD_MS.held);
    this.#share();
    // A standby keeps its cache current, so that it can act as soon as it becomes the leader.
    if (!this.#mayReconcile) return this.wake(PERIOD_MS.held);
    this.#busy = true;
    const started = now();
    const input = this.#cache.input();
    const result = await this.#reconciler
      .pass(input.documents, this.#cache.entries(PLACEMENTS), this.#cache.appliers())
      .catch((error: unknown): PassResult => {
        this.#log.error({ error: messageOf(error) }, 'a pass failed');
        return { outcome: 'failed', written: [], reasons: [] };
      });
    const tookMs = now() - started;
    this.#busy = false;
    this.#log.debug({ outcome: result.outcome, ms: tookMs }, 'made a pass');
    this.#post({ type: 'pass', seconds: tookMs / 1000, result });
    if (this.#stopping) return this.stop();
    const { outcome } = result;
    const again = outcome === 'stale' || outcome === 'failed';
    this.#failures = again ? this.#failures + 1 : 0;
    // Periodic passes take at most a fifth of a core.
    this.wake(again ? backoffMs(this.#failures, 30_000) : Math.max(PERIOD_MS[outcome], 4 * tookMs));
    if (this.#settings.checkSeconds > 0) this.#checkIfDue(input, result);
  }

  #requirements(): StoredRequirement[] {
    return this.#cache.entries(REQUIREMENTS).map(({ whole }) => whole as StoredRequirement);
  }

  /** A new or changed Requirement is judged at once. */
  #checkIfDue(input: Input, result: PassResult): void {
    if (this.#nextCheck === Infinity) return;
    const generations = this.#requirements()
      .map(({ metadata }) => `${metadata.uid} ${metadata.generation}`)
      .join();
    if (now() < this.#nextCheck && generations === this.#judged) return this.wake(this.#nextCheck - now());
    this.#judged = generations;
    void this.#check(input, result);
  }

  async #writeHolds(stored: readonly StoredRequirement[], { requirements }: CheckResult): Promise<void> {
    const verdicts = new Map(requirements.map((each) => [each.name, each]));
    for (const requirement of stored) {
      const verdict = verdicts.get(requirement.metadata.name);
      const status = verdict && holdsStatus(requirement, verdict, new Date());
      if (status) await this.#writer?.holds(requirement, status);
    }
  }

  /** Tells the main thread what the webhook needs. A Placement that is held back only grants its tolerations. */
  #share(): void {
    if (this.#settings.webhook && this.#poolsChanged) {
      const placements = this.#cache.entries(PLACEMENTS).flatMap(({ document, whole }): Document[] => {
        if (!document || readyOf(whole as StoredPlacement)?.reason !== 'HeldBack') return document ? [document] : [];
        return [
          { ...document, object: applyEdits(document.object, [{ op: 'set', path: ['spec', 'mode'], value: 'Allow' }]) },
        ];
      });
      const nodes = this.#cache
        .entries('nodes')
        .flatMap(({ document }) =>
          document ? { ...document, object: { ...document.object, status: undefined } } : [],
        );
      this.#post({ type: 'pools', documents: [...placements, ...nodes] });
    }
    if (!this.#synced) this.#post({ type: 'synced' });
    [this.#poolsChanged, this.#synced] = [false, true];
  }

  /** The findings are about the cluster as it is, so a Placement that is not in force is left out. */
  async #check(whole: Input, { reasons }: PassResult): Promise<void> {
    this.#nextCheck = Infinity;
    const inForce = new Set(reasons.flatMap(([name, reason]) => (reason === 'Applied' ? name : [])));
    const documents = whole.documents.filter(
      ({ object }) => object.kind !== 'Placement' || inForce.has(object.metadata.name),
    );
    const input = { ...whole, documents };
    const requirements = this.#requirements();
    try {
      const [result] = (await once(startWorker({ role: 'check', input }), 'message')) as [CheckResult];
      if (this.#mayReconcile) this.#post({ type: 'check', result });
      await this.#writeHolds(requirements, result);
    } catch (error) {
      this.#log.error({ error: messageOf(error) }, 'the periodic check failed');
    }
    this.#nextCheck = now() + this.#settings.checkSeconds * 1000;
    // A Requirement may have changed meanwhile.
    this.wake(
      requirements.length + this.#requirements().length > 0 ? PERIOD_MS.held : this.#settings.checkSeconds * 1000,
    );
  }
}
