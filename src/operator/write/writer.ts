import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, hasStatus, messageOf } from '../../input/live/client.ts';
import type { ApiObject, Client } from '../../input/live/client.ts';
import { pathOf } from '../../input/live/resources.ts';
import { decodeStored } from '../../input/live/stored.ts';
import { unique } from '../../model/collections.ts';
import { isRecord } from '../../model/decode.ts';
import type { KubeObject } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';
import { recordOf, rewrite } from '../decide/additions.ts';
import type { PlannedWrite } from '../decide/decide.ts';
import { appliersOf, ownedField } from '../decide/field-owners.ts';
import { DELETION_COST } from '../decide/scale-down.ts';
import type { WriteDeadline } from '../leader/write-deadline.ts';
import type { Logger } from '../log.ts';
import type { ClusterCache } from '../watch/cluster-cache.ts';

/** The object has changed since the decision was made, so it must be made again. This is not a failure. */
export class Stale extends Error {}

export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

const ATTEMPTS = 4;

/** The JSON merge patch between two values. It replaces whole lists, which is safe only with a resourceVersion. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after)) return after ?? null;
  const changed = unique([...Object.keys(before), ...Object.keys(after)]).filter(
    (key) => !sameValue(before[key], after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, mergePatch(before[key], after[key])]));
}

function comparedFields(object: KubeObject): unknown {
  const { uid, labels } = object.metadata;
  return { uid, labels, spec: object.spec, record: recordOf(object) };
}

/** Makes every write of the operator, other than to its Lease. No request starts or runs past the write deadline. */
export class Writer {
  readonly #client: Client;
  readonly #cache: ClusterCache;
  readonly #writeDeadline: WriteDeadline;
  readonly #log: Logger;

  constructor(client: Client, cache: ClusterCache, writeDeadline: WriteDeadline, log: Logger) {
    [this.#client, this.#cache, this.#writeDeadline, this.#log] = [client, cache, writeDeadline, log];
  }

  /** The cache holds pruned objects, so the change is made again on the whole object, fresh from the server. */
  async change({ document: { object }, applied, next }: PlannedWrite): Promise<void> {
    const path = this.#pathOf(object);
    for (let attempt = 1; ; attempt++) {
      try {
        const whole = await this.#client.get<ApiObject>(path, this.#deadline());
        const pruned = decodeStored(whole).document?.object;
        if (!pruned || !sameValue(comparedFields(pruned), comparedFields(object))) throw new Stale();
        // An apply can come to own a field without changing its value.
        const appliers = appliersOf(whole);
        if ([...applied, ...next].some((addition) => ownedField(whole, appliers, addition.path))) throw new Stale();
        const patch = mergePatch(whole, rewrite(whole, applied, next)) as Partial<ApiObject>;
        const { resourceVersion } = whole.metadata;
        return await this.#send('PATCH', path, { ...patch, metadata: { ...patch.metadata, resourceVersion } });
      } catch (error) {
        if (hasStatus(error, 404) || (hasStatus(error, 409) && attempt === ATTEMPTS)) throw new Stale();
        if (!hasStatus(error, 409, 429) || attempt === ATTEMPTS) throw error;
        await sleep(backoffMs(attempt - 1, 2000, error));
      }
    }
  }

  /** Makes a scale-down delete this pod first. If the write fails, the scale-down still goes ahead. */
  async lowerDeletionCost(pod: KubeObject): Promise<void> {
    const metadata = { uid: pod.metadata.uid, annotations: { [DELETION_COST]: '-1000' } };
    await this.#tryTo('mark a pod outside its pool', this.#send('PATCH', this.#pathOf(pod), { metadata }));
  }

  /** The next check writes it again if this fails. */
  async holds(requirement: ApiObject, status: unknown): Promise<void> {
    await this.#tryTo("write a Requirement's status", this.status(requirement, status));
  }

  async status(object: ApiObject, status: unknown): Promise<void> {
    const { resourceVersion } = object.metadata;
    const patch = { metadata: { resourceVersion }, status: mergePatch(object.status, status) };
    await this.#send('PATCH', `${this.#pathOf(object)}/status`, patch).catch((error: unknown) => {
      throw hasStatus(error, 404, 409) ? new Stale() : error;
    });
  }

  /** Events about an object without a namespace belong in `default`. */
  async event({ apiVersion, kind, metadata: { name, namespace, uid } }: KubeObject, notice: Notice): Promise<void> {
    const time = new Date().toISOString().replace(/\.\d+/, '');
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { generateName: `${name.slice(0, 200)}-` },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      ...notice,
      message: notice.message.slice(0, 1000),
      source: { component: 'stowage-operator' },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    const path = pathOf({ apiVersion: 'v1', plural: 'events' }, { namespace: namespace ?? 'default' });
    await this.#tryTo('record an Event', this.#send('POST', path, event));
  }

  async #tryTo(action: string, write: Promise<void>): Promise<void> {
    await write.catch((error: unknown) => {
      if (error instanceof Stale || hasStatus(error, 404)) return;
      this.#log.warn({ action, error: messageOf(error) }, 'an optional write failed');
    });
  }

  #pathOf(object: KubeObject): string {
    return pathOf(this.#cache.resourceOf(object), object.metadata);
  }

  #deadline(): AbortSignal {
    const { remainingMs } = this.#writeDeadline;
    if (remainingMs === 0) throw new Stale();
    return AbortSignal.timeout(remainingMs);
  }

  async #send(method: 'PATCH' | 'POST', path: string, body: unknown): Promise<void> {
    await this.#client.send(`${path}?fieldManager=stowage`, { method, body, signal: this.#deadline() });
  }
}
