import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, hasStatus, messageOf } from '../../input/live/client.ts';
import { discover } from '../../input/live/resources.ts';
import type { ApiResource } from '../../input/live/resources.ts';
import { failureGap, forbiddenGap, toInput } from '../../input/live/stored.ts';
import { compareText } from '../../model/collections.ts';
import { groupOf } from '../../model/document.ts';
import type { Input } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { Feed } from './feed.ts';
import type { FeedEntry, FeedOptions } from './feed.ts';

export const PLACEMENTS = 'placements.stowage.dev';

/** Without these, no change can be judged. Any other kind that is refused is only a gap. */
const ESSENTIAL = [
  PLACEMENTS,
  'nodes',
  'pods',
  'namespaces',
  'deployments.apps',
  'replicasets.apps',
  'statefulsets.apps',
  'daemonsets.apps',
  'horizontalpodautoscalers.autoscaling',
];

const DISCOVERY_MS = { waiting: 2000, running: 60_000 };

/** All that placement depends on in a cluster, pruned and kept current. */
export class Mirror {
  readonly #options: FeedOptions;
  readonly #feeds = new Map<string, Feed>();

  constructor(options: FeedOptions) {
    this.#options = options;
  }

  /** Follows the kinds that the server has, as CRDs come and go. It never returns. */
  async run(): Promise<never> {
    const { log } = this.#options;
    for (let complaint = ''; ;) {
      const problem = await this.#discover().catch(messageOf);
      if (problem !== undefined && problem !== complaint) log.error({ error: problem }, 'waiting for the API server');
      complaint = problem ?? '';
      await sleep(problem === undefined ? DISCOVERY_MS.running : DISCOVERY_MS.waiting);
    }
  }

  /** Whether it is fit to decide on. A Placement that is merely not listed yet must never pass for a deleted one. */
  get current(): boolean {
    return (
      ESSENTIAL.every((name) => this.#feeds.get(name)?.live) &&
      [...this.#feeds.values()].every(({ live, failure }) => live || failure instanceof ApiError)
    );
  }

  /** In the order of a list, so that no decision depends on the order of events. */
  entries(name: string): FeedEntry[] {
    return [...(this.#feeds.get(name)?.entries ?? [])].sort(([a], [b]) => compareText(a, b)).map(([, entry]) => entry);
  }

  input(): Input {
    const gaps = [...this.#feeds].flatMap(([name, { failure }]) => {
      if (failure === undefined) return [];
      return hasStatus(failure, 403) ? forbiddenGap([name]) : failureGap(name, messageOf(failure));
    });
    return toInput(
      [...this.#feeds.keys()].flatMap((name) => this.entries(name)),
      gaps,
    );
  }

  resourceOf({ kind, apiVersion }: Pick<KubeObject, 'kind' | 'apiVersion'>): ApiResource {
    const feeds = [...this.#feeds.values()];
    const feed = feeds.find(({ resource }) => resource.kind === kind && resource.apiVersion === apiVersion);
    if (!feed) throw new Error(`the server no longer serves ${kind} in ${apiVersion}`);
    return feed.resource;
  }

  /** Gives what it has to wait for, if anything. */
  async #discover(): Promise<string | undefined> {
    const { resources, failures } = await discover(this.#options.client);
    for (const [name, feed] of this.#feeds) {
      const served = resources.find((resource) => resource.name === name);
      if (served?.apiVersion === feed.resource.apiVersion) continue;
      // A server that is starting leaves groups out for a moment, so only the kind's own 404 settles it.
      if (!served && (failures.has(groupOf(feed.resource)) || !hasStatus(feed.failure, 404))) continue;
      feed.stop();
      this.#feeds.delete(name);
    }
    for (const resource of resources) {
      if (!this.#feeds.has(resource.name)) this.#feeds.set(resource.name, new Feed(resource, this.#options));
    }
    const missing = ESSENTIAL.find((name) => !this.#feeds.has(name));
    return missing && `it does not serve ${missing}${missing === PLACEMENTS ? '; apply the CRDs in deploy/crds' : ''}`;
  }
}
