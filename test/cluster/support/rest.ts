import { setTimeout as sleep } from 'node:timers/promises';
import { deployment } from '../../support/objects.ts';
import type { Api } from './api.ts';
import { until } from './until.ts';

const WATCHED = [
  ['v1', 'Pod'],
  ['v1', 'Node'],
  ['apps/v1', 'ReplicaSet'],
  ['apps/v1', 'Deployment'],
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'DaemonSet'],
  ['policy/v1', 'PodDisruptionBudget'],
  ['storage.k8s.io/v1', 'VolumeAttachment'],
] as const;

const CANARY = deployment('canary', 0, { nodeSelector: { canary: 'no-such-node' } });
const QUIET_ROUNDS = 3;
/** Longer than a controller's first few retries after a conflict. */
const ROUND_MS = 200;

/**
 * Tells when a control plane has nothing left to do. Silence alone could be a busy machine, so each round sends a
 * canary pod through the controllers and the scheduler: rest is several such rounds in which nothing else changes.
 */
export class Rest {
  private readonly api: Api;
  private readonly unwatch: (() => void)[];
  private readonly rounds: number;
  private changes = 0;

  constructor(api: Api, rounds = QUIET_ROUNDS) {
    this.rounds = rounds;
    this.api = api;
    this.unwatch = WATCHED.map(([apiVersion, kind]) =>
      api.watch(apiVersion, kind, (_type, { metadata }) => {
        if (metadata.namespace !== CANARY.metadata.namespace) this.changes++;
      }),
    );
  }

  /** `nudge` runs at the start of each round. */
  async reached(nudge?: () => Promise<unknown>): Promise<void> {
    for (let quiet = 0; quiet < this.rounds;) {
      const before = this.changes;
      await nudge?.();
      await Promise.all([this.sendCanary(), sleep(ROUND_MS)]);
      quiet = this.changes === before ? quiet + 1 : 0;
    }
  }

  stop(): void {
    for (const unwatch of this.unwatch) unwatch();
  }

  private async sendCanary(): Promise<void> {
    const pods = () => this.api.list('v1', 'Pod', { namespace: CANARY.metadata.namespace });
    await this.api.apply({ ...CANARY, spec: { ...CANARY.spec, replicas: 1 } });
    await until(async () => (await pods())[0]?.status.conditions, { what: 'the canary to be tried', intervalMs: 40 });
    await this.api.apply(CANARY);
    await until(async () => (await pods()).length === 0, { what: 'the canary to go', intervalMs: 40 });
  }
}
