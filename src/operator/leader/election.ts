import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus, messageOf } from '../../input/live/client.ts';
import type { ApiObject, Client } from '../../input/live/client.ts';
import { pathOf } from '../../input/live/resources.ts';
import type { Logger } from '../log.ts';
import { now } from './write-deadline.ts';
import type { WriteDeadline } from './write-deadline.ts';

const LEASE_NAME = 'stowage-operator';
const LEASES = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' };

type Lease = ApiObject<{
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  acquireTime?: string;
  renewTime?: string;
  leaseTransitions?: number;
}>;

export interface ElectionOptions {
  client: Client;
  log: Logger;
  writeDeadline: WriteDeadline;
  namespace: string;
  leaseSeconds: number;
  onChange: (leading: boolean) => void;
}

/** The API takes exactly six fractional digits here. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

/**
 * Leader election on a Lease. Replicas' clocks need not agree: each times the Lease from when it saw it change.
 * The leader stops writing two thirds of the way through, which leaves a third for a write that is on its way.
 */
export class Election {
  readonly identity = `${hostname()}_${randomUUID().slice(0, 8)}`;
  readonly #options: ElectionOptions;
  readonly #path: string;
  /** 2 s for the default 15 s, so a standby takes over at most 17 s after the last renewal. */
  readonly #retryMs: number;
  #seen = { version: '', expires: 0 };
  #leading = false;

  constructor(options: ElectionOptions) {
    this.#options = options;
    this.#path = pathOf(LEASES, { namespace: options.namespace, name: LEASE_NAME });
    this.#retryMs = Math.min(2000, options.leaseSeconds * 200);
  }

  /** Acquires and renews the Lease until the signal aborts, and then forbids further writes. */
  async run(signal: AbortSignal): Promise<void> {
    const { writeDeadline, log, leaseSeconds, namespace } = this.#options;
    while (!signal.aborted) {
      const started = now();
      try {
        if (await this.#claim()) writeDeadline.extendTo(started + (leaseSeconds * 2000) / 3);
        else writeDeadline.close();
      } catch (error) {
        // A conflict only means that another replica was quicker.
        if (!hasStatus(error, 409)) log.warn({ namespace, error: messageOf(error) }, 'cannot reach the Lease');
      }
      this.#report(writeDeadline.remainingMs > 0);
      const untilExpiry = this.#seen.expires - now();
      const wait = untilExpiry > 0 ? Math.min(this.#retryMs, untilExpiry + 1) : this.#retryMs;
      await sleep(wait, undefined, { signal }).catch(() => {});
    }
    writeDeadline.close();
  }

  /** Lets a standby take over at once. Call it only when no write is under way. */
  async release(): Promise<void> {
    if (!this.#leading) return;
    try {
      const lease = await this.#call('GET', this.#path);
      if (lease.spec?.holderIdentity !== this.identity) return;
      await this.#call('PUT', this.#path, { ...lease, spec: { ...lease.spec, holderIdentity: '' } });
      this.#options.log.info('released the Lease');
    } catch (error) {
      this.#options.log.warn({ error: messageOf(error) }, 'cannot release the Lease');
    }
  }

  async #claim(): Promise<boolean> {
    const { leaseSeconds, namespace } = this.#options;
    const ours = { holderIdentity: this.identity, leaseDurationSeconds: leaseSeconds, renewTime: microTime() };
    const lease = await this.#call('GET', this.#path).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
    if (!lease) {
      // If the Lease was deleted under its holder, that replica may go on writing until its time is up.
      if (now() < this.#seen.expires) return false;
      const spec = { ...ours, acquireTime: ours.renewTime, leaseTransitions: 0 };
      const created = { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata: { name: LEASE_NAME }, spec };
      await this.#call('POST', pathOf(LEASES, { namespace }), created);
      return true;
    }
    const { holderIdentity, leaseDurationSeconds = leaseSeconds, leaseTransitions = 0 } = lease.spec ?? {};
    const version = lease.metadata.resourceVersion ?? '';
    const isOurs = holderIdentity === this.identity;
    if (holderIdentity && !isOurs) {
      if (version !== this.#seen.version) this.#seen = { version, expires: now() + leaseDurationSeconds * 1000 };
      if (now() < this.#seen.expires) return false;
    }
    const taken = isOurs ? {} : { acquireTime: ours.renewTime, leaseTransitions: leaseTransitions + 1 };
    await this.#call('PUT', this.#path, { ...lease, spec: { ...lease.spec, ...ours, ...taken } });
    return true;
  }

  #call(method: 'GET' | 'POST' | 'PUT', path: string, body?: unknown): Promise<Lease> {
    const signal = AbortSignal.timeout(Math.ceil((this.#options.leaseSeconds * 1000) / 3));
    return this.#options.client.send<Lease>(path, { method, body, signal });
  }

  #report(leading: boolean): void {
    if (leading === this.#leading) return;
    this.#leading = leading;
    this.#options.log.info({ identity: this.identity }, leading ? 'became the leader' : 'is no longer the leader');
    this.#options.onChange(leading);
  }
}
