import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, hasStatus, messageOf } from '../../input/live/client.ts';
import { discover } from '../../input/live/resources.ts';
import type { ApiResource } from '../../input/live/resources.ts';
import { failureGap, forbiddenGap, toInput } from '../../input/live/stored.ts';
import { compareText } from '../../model/collections.ts';
import { groupOf } from '../../model/document.ts';
import type { Document, Input } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { Applier } from '../decide/field-owners.ts';
import { Informer } from './informer.ts';
import type { InformerEntry, InformerOptions } from './informer.ts';

export const PLACEMENTS = 'placements.stowage.dev';
export const REQUIREMENTS = 'requirements.stowage.dev';

/** Without these, no change can be checked for harm. Any other kind that cannot be listed is only a gap. */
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

/** A cache of all that placement depends on in a cluster, with an informer for each kind. */
export class ClusterCache {
  readonly #options: InformerOptions;
  readonly #informers = new Map<string, Informer>();

  constructor(options: InformerOptions) {
    this.#options = options;
  }

  /** Follows the kinds that the server has, as CRDs come and go. It never returns. */
  async run(): Promise<never> {
    const { log } = this.#options;
    for (let lastProblem = ''; ;) {
      const problem = await this.#discover().catch(messageOf);
      if (problem !== undefined && problem !== lastProblem) log.error({ error: problem }, 'waiting for the API server');
      lastProblem = problem ?? '';
      await sleep(problem === undefined ? DISCOVERY_MS.running : DISCOVERY_MS.waiting);
    }
  }

  /**
   * Whether the cache is complete enough to act on. A Placement that is not listed yet must never be taken for deleted.
   */
  get current(): boolean {
    return (
      ESSENTIAL.every((name) => this.#informers.get(name)?.live) &&
      [...this.#informers.values()].every(({ live, failure }) => live || failure instanceof ApiError)
    );
  }

  /** The objects are sorted by name, so that no decision depends on the order of events. */
  entries(name: string): InformerEntry[] {
    return [...(this.#informers.get(name)?.entries ?? [])]
      .sort(([a], [b]) => compareText(a, b))
      .map(([, entry]) => entry);
  }

  input(): Input {
    const gaps = [...this.#informers].flatMap(([name, { failure }]) => {
      if (failure === undefined) return [];
      return hasStatus(failure, 403) ? forbiddenGap([name]) : failureGap(name, messageOf(failure));
    });
    return toInput(
      [...this.#informers.keys()].flatMap((name) => this.entries(name)),
      gaps,
    );
  }

  /** The server-side appliers of each object that has any. */
  appliers(): Map<Document, Applier[]> {
    const entries = [...this.#informers.values()].flatMap((informer) => [...informer.entries.values()]);
    return new Map(
      entries.flatMap(({ document, appliers }) => (document && appliers.length > 0 ? [[document, appliers]] : [])),
    );
  }

  resourceOf({ kind, apiVersion }: Pick<KubeObject, 'kind' | 'apiVersion'>): ApiResource {
    const informers = [...this.#informers.values()];
    const informer = informers.find(({ resource }) => resource.kind === kind && resource.apiVersion === apiVersion);
    if (!informer) throw new Error(`the server no longer serves ${kind} in ${apiVersion}`);
    return informer.resource;
  }

  /** Starts and stops informers to match the server's APIs. It returns a message if an essential kind is missing. */
  async #discover(): Promise<string | undefined> {
    const { resources, failures } = await discover(this.#options.client);
    for (const [name, informer] of this.#informers) {
      const served = resources.find((resource) => resource.name === name);
      if (served?.apiVersion === informer.resource.apiVersion) continue;
      // A server that is starting leaves groups out for a moment, so only the kind's own 404 settles it.
      if (!served && (failures.has(groupOf(informer.resource)) || !hasStatus(informer.failure, 404))) continue;
      informer.stop();
      this.#informers.delete(name);
    }
    for (const resource of resources) {
      if (!this.#informers.has(resource.name))
        this.#informers.set(resource.name, new Informer(resource, this.#options));
    }
    const missing = ESSENTIAL.find((name) => !this.#informers.has(name));
    return missing && `it does not serve ${missing}${missing === PLACEMENTS ? '; apply the CRDs in deploy/crds' : ''}`;
  }
}
