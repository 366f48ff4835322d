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
import { DELETION_COST } from '../decide/scale-down.ts';
import type { Fence } from '../leader/fence.ts';
import type { Logger } from '../log.ts';
import type { Mirror } from '../watch/mirror.ts';

/** The decision rests on something that has changed since, so it must be made again. Nothing is wrong. */
export class Stale extends Error {}

export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

const ATTEMPTS = 4;

/** The JSON merge patch between two values. Lists go whole, which is safe only under a resourceVersion. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after)) return after ?? null;
  const changed = unique([...Object.keys(before), ...Object.keys(after)]).filter(
    (key) => !sameValue(before[key], after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, mergePatch(before[key], after[key])]));
}

function gist(object: KubeObject): unknown {
  const { uid, labels } = object.metadata;
  return { uid, labels, spec: object.spec, record: recordOf(object) };
}

/** Every write that the operator makes, other than to its Lease. None starts or lasts beyond the fence. */
export class Writer {
  readonly #client: Client;
  readonly #mirror: Mirror;
  readonly #fence: Fence;
  readonly #log: Logger;

  constructor(client: Client, mirror: Mirror, fence: Fence, log: Logger) {
    [this.#client, this.#mirror, this.#fence, this.#log] = [client, mirror, fence, log];
  }

  /** The mirror holds pruned objects, so the change is made again on the whole one, fresh from the server. */
  async change({ document: { object }, held, next }: PlannedWrite): Promise<void> {
    const path = this.#pathOf(object);
    for (let attempt = 1; ; attempt++) {
      try {
        const whole = await this.#client.get<ApiObject>(path, this.#deadline());
        const pruned = decodeStored(whole).document?.object;
        if (!pruned || !sameValue(gist(pruned), gist(object))) throw new Stale();
        const patch = mergePatch(whole, rewrite(whole, held, next)) as Partial<ApiObject>;
        const { resourceVersion } = whole.metadata;
        return await this.#send('PATCH', path, { ...patch, metadata: { ...patch.metadata, resourceVersion } });
      } catch (error) {
        if (hasStatus(error, 404) || (hasStatus(error, 409) && attempt === ATTEMPTS)) throw new Stale();
        if (!hasStatus(error, 409, 429) || attempt === ATTEMPTS) throw error;
        await sleep(backoffMs(attempt - 1, 2000, error));
      }
    }
  }

  /** The scale-down goes ahead without it, if need be. */
  async markStray(pod: KubeObject): Promise<void> {
    const metadata = { uid: pod.metadata.uid, annotations: { [DELETION_COST]: '-1000' } };
    await this.#tryTo('mark a pod outside its pool', this.#send('PATCH', this.#pathOf(pod), { metadata }));
  }

  async status(placement: ApiObject, status: unknown): Promise<void> {
    const { resourceVersion } = placement.metadata;
    const patch = { metadata: { resourceVersion }, status: mergePatch(placement.status, status) };
    await this.#send('PATCH', `${this.#pathOf(placement)}/status`, patch).catch((error: unknown) => {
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
    return pathOf(this.#mirror.resourceOf(object), object.metadata);
  }

  #deadline(): AbortSignal {
    const { remainingMs } = this.#fence;
    if (remainingMs === 0) throw new Stale();
    return AbortSignal.timeout(remainingMs);
  }

  async #send(method: 'PATCH' | 'POST', path: string, body: unknown): Promise<void> {
    await this.#client.send(`${path}?fieldManager=stowage`, { method, body, signal: this.#deadline() });
  }
}
