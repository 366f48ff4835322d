// Fail-closed webhooks on pod creation. One that is down for a while only delays pods, so only a deadlock is modelled.
import type { Cluster } from '../../model/cluster.ts';
import { unique } from '../../model/collections.ts';
import { type Documents, type NotModelled, qualifiedName } from '../../model/document.ts';
import type { KubeObject, Labels } from '../../model/objects.ts';
import { type Pod, staysOnNode, type Template, type Workload } from '../../model/pod.ts';
import { hasLabels, selects } from '../../model/selector.ts';
import { failsClosed, interceptsCreation, type Webhook, webhookConfigurationsIn } from '../../model/webhook.ts';

/** A fail-closed webhook on pod creation, and the pods that serve it. */
export interface ServedWebhook {
  webhook: Webhook;
  backends: Template[];
  workloads: Workload[];
}

function failClosedWebhooks(documents: Documents): Webhook[] {
  return webhookConfigurationsIn(documents)
    .flatMap(({ object }) => failsClosed(object))
    .filter((webhook) => interceptsCreation(webhook, ['pods', 'pods/*', '*', '*/*']));
}

export class Webhooks {
  /** The webhooks that cannot be checked, and why. */
  readonly skipped: NotModelled[] = [];
  readonly #cluster: Cluster;
  readonly #services: { webhook: Webhook; namespace: string | undefined; selector: Labels }[] = [];
  /** The webhooks that can deadlock and were serving when a scenario began, and the pods that it evicts all at once. */
  readonly #state: { watched: ServedWebhook[]; together: Pod[] } = { watched: [], together: [] };
  #known: { templates: number; served: ServedWebhook[] } | undefined;

  constructor(cluster: Cluster, documents: Documents) {
    this.#cluster = cluster;
    const services = documents.of<KubeObject<{ selector?: Labels }>>('Service');
    for (const webhook of failClosedWebhooks(documents)) {
      const ref = webhook.clientConfig?.service;
      if (!ref) continue;
      const service = services.find(({ object }) => qualifiedName(object.metadata) === qualifiedName(ref));
      const selector = service?.object.spec?.selector;
      if (selector && !webhook.matchConditions?.length) {
        this.#services.push({ webhook, namespace: ref.namespace, selector });
        continue;
      }
      const why = selector ? 'its matchConditions are not evaluated' : 'its Service is not in the input';
      const object = { kind: 'Service', namespace: ref.namespace ?? '', name: ref.name };
      this.skipped.push({ object, reason: `the webhook ${webhook.name} is not checked: ${why}` });
    }
  }

  get watched(): readonly ServedWebhook[] {
    return this.#state.watched;
  }

  /** The webhooks that must admit one of these pods. */
  covering(templates: readonly Template[], among = this.#served()): ServedWebhook[] {
    return among.filter(({ webhook: { namespaceSelector = {}, objectSelector = {} } }) =>
      templates.some(
        ({ namespace, labels, workload }) =>
          // A static pod runs even when its mirror is refused.
          !workload.controller.isStatic &&
          selects(namespaceSelector, this.#cluster.namespaceLabels(namespace)) &&
          selects(objectSelector, labels),
      ),
    );
  }

  /** Those that must admit their own pods, or the pods of another webhook that must admit theirs. */
  deadlocking(): ServedWebhook[] {
    return this.#served().filter((served) => {
      const needed = new Set(this.covering(served.backends));
      for (const other of needed) for (const next of this.covering(other.backends)) needed.add(next);
      return needed.has(served);
    });
  }

  /** Those of them that serve now, and whose pods a scenario can take away. */
  atRisk(): ServedWebhook[] {
    return this.deadlocking().filter(
      ({ workloads }) => workloads.some(({ ready }) => ready > 0) && !workloads.some(staysOnNode),
    );
  }

  /** Call it as a scenario begins. Until then, each webhook is taken to be installed after its pods. */
  watch(evicted: readonly Pod[] = []): void {
    const { journal } = this.#cluster;
    const { watched } = this.#state;
    const added = this.atRisk().filter(({ webhook }) => watched.every((each) => each.webhook !== webhook));
    if (added.length + watched.length === 0) return;
    journal.assign(this.#state, 'watched', [...watched, ...added]);
    const unguarded = evicted.filter(({ template, terminating }) => template.pdbs.length === 0 && !terminating);
    journal.assign(this.#state, 'together', unguarded);
  }

  /** The webhooks that have no pod left, and can get none. */
  down(): ServedWebhook[] {
    let down = this.#state.watched.filter(({ workloads }) => !workloads.some((each) => this.#serves(each)));
    for (let before = Infinity; down.length < before;) {
      const all = down;
      before = all.length;
      down = all.filter(({ backends }) => this.covering(backends, all).length > 0);
    }
    return down;
  }

  /** Why the API server refuses a new pod. */
  refusal(template: Template): string | undefined {
    const [down] = this.#state.watched.length > 0 ? this.covering([template], this.down()) : [];
    return down && `the webhook ${down.webhook.name} has no pod left to answer`;
  }

  #serves(workload: Workload): boolean {
    const together = this.#state.together.filter(({ template }) => template.workload === workload);
    const ending = together.some(({ terminating }) => terminating) ? together : [];
    return [...workload.pods].some((pod) => !pod.terminating && (pod.ready || !pod.node) && !ending.includes(pod));
  }

  #served(): ServedWebhook[] {
    const { all } = this.#cluster.templates;
    if (this.#known?.templates === all.length) return this.#known.served;
    const served = this.#services.map(({ webhook, namespace, selector }) => {
      const backends = all.filter((each) => each.namespace === namespace && hasLabels(selector, each.labels));
      return { webhook, backends, workloads: unique(backends.map(({ workload }) => workload)) };
    });
    this.#known = { templates: all.length, served };
    return served;
  }
}
