import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, backoffMs, hasStatus, messageOf } from '../../input/live/client.ts';
import type { ApiObject, Client } from '../../input/live/client.ts';
import { listResource, pathOf } from '../../input/live/resources.ts';
import type { ApiResource } from '../../input/live/resources.ts';
import { decodeStored } from '../../input/live/stored.ts';
import type { Stored } from '../../input/live/stored.ts';
import { qualifiedName } from '../../model/document.ts';
import { sameValue } from '../../model/patch.ts';
import { type Applier, appliersOf } from '../decide/field-owners.ts';
import type { Logger } from '../log.ts';

export interface InformerEntry extends Stored {
  /** Kept only for Placements and Requirements, whose status and generation the operator needs. */
  whole?: ApiObject;
  appliers: Applier[];
}

export interface InformerOptions {
  client: Client;
  log: Logger;
  /** Called when an object changes in a field that placement reads, or when the watch starts or stops working. */
  onChange: (resource: ApiResource, what: 'objects' | 'state') => void;
  onList: (resource: ApiResource) => void;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: ApiObject & { code?: number; message?: string };
}

/** The server ends each watch after one to two times this long, so a longer silence means a dead connection. */
const WATCH_SECONDS = 60;

function entryOf(object: ApiObject): [string, InformerEntry] {
  const whole = ['Placement', 'Requirement'].includes(object.kind) ? object : undefined;
  return [
    qualifiedName(object.metadata),
    { ...decodeStored(object), whole, appliers: object.kind === 'Pod' ? [] : appliersOf(object) },
  ];
}

/** Keeps the objects of one kind current. It lists them, watches from that revision, and lists again if it expires. */
export class Informer {
  readonly resource: ApiResource;
  entries = new Map<string, InformerEntry>();
  /** Whether it has listed and is watching. */
  live = false;
  /** The error that stopped the last list or watch, if any. */
  failure: unknown;
  readonly #options: InformerOptions;
  readonly #stop = new AbortController();
  #version: string | undefined;

  constructor(resource: ApiResource, options: InformerOptions) {
    this.resource = resource;
    this.#options = options;
    void this.#run();
  }

  stop(): void {
    this.#stop.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    for (let failures = 0; !signal.aborted; failures++) {
      const started = performance.now();
      try {
        if (this.#version === undefined) await this.#list();
        await this.#watch();
      } catch (error) {
        if (signal.aborted) return;
        // The server no longer has, or after a restore does not yet have, the revision to resume from.
        const expired = hasStatus(error, 410, 504);
        if (expired) this.#version = undefined;
        if (!expired && this.failure === undefined) {
          this.#options.log.warn({ resource: this.resource.name, error: messageOf(error) }, 'cannot watch');
        }
        this.#become(false, expired ? undefined : error);
      }
      if (performance.now() - started > 10_000) failures = 0;
      const most = hasStatus(this.failure, 403, 404) ? 15_000 : 3000;
      await sleep(backoffMs(failures, most, this.failure));
    }
  }

  async #list(): Promise<void> {
    const { client, onChange, onList } = this.#options;
    const { items, resourceVersion } = await listResource(client, this.resource, entryOf, {
      signal: this.#stop.signal,
    });
    [this.entries, this.#version] = [new Map(items), resourceVersion];
    onList(this.resource);
    onChange(this.resource, 'objects');
  }

  async #watch(): Promise<void> {
    const seconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const query = `watch=true&allowWatchBookmarks=true&timeoutSeconds=${seconds}&resourceVersion=${encodeURIComponent(this.#version!)}`;
    const call = { signal: this.#stop.signal, idleMs: (seconds + 10) * 1000 };
    const input = await this.#options.client.open(`${pathOf(this.resource)}?${query}`, call);
    this.#become(true, undefined);
    try {
      for await (const line of createInterface({ input })) if (line) this.#take(JSON.parse(line) as WatchEvent);
    } catch (error) {
      // The parser's message would quote the object.
      throw error instanceof SyntaxError ? new Error('the watch broke off within an event') : error;
    } finally {
      input.destroy();
    }
  }

  #take({ type, object }: WatchEvent): void {
    if (type === 'ERROR') throw new ApiError(object.code ?? 500, object.message ?? 'the watch failed');
    this.#version = object.metadata.resourceVersion;
    if (type === 'BOOKMARK') return;
    const [key, entry] = entryOf(object);
    if (type === 'DELETED') this.entries.delete(key);
    else if (sameValue(this.entries.get(key), entry)) return;
    else this.entries.set(key, entry);
    this.#options.onChange(this.resource, 'objects');
  }

  #become(live: boolean, failure: unknown): void {
    const same = live === this.live && (failure === undefined) === (this.failure === undefined);
    [this.live, this.failure] = [live, failure];
    if (!same) this.#options.onChange(this.resource, 'state');
  }
}
