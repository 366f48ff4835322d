import { unique } from '../model/collections.ts';
import { type Documents, qualifiedName } from '../model/document.ts';
import type { KubeObject, Labels } from '../model/objects.ts';
import type { Template, Workload } from '../model/pod.ts';
import { hasLabels, selects } from '../model/selector.ts';
import { interceptsCreation, type Webhook, webhookConfigurationsIn } from '../model/webhook.ts';
import { listOf } from '../model/words.ts';
import type { Rule, RuleContext } from './shared/rule.ts';

/** A fail-closed webhook on pod creation, and the pods that serve it. */
interface ServedWebhook {
  webhook: Webhook;
  backends: Template[];
}

function failClosedWebhooks(documents: Documents): Webhook[] {
  return webhookConfigurationsIn(documents)
    .flatMap(({ object: { apiVersion, webhooks = [] } }) =>
      webhooks.filter(
        ({ failurePolicy = apiVersion.endsWith('v1beta1') ? 'Ignore' : 'Fail' }) => failurePolicy === 'Fail',
      ),
    )
    .filter((webhook) => interceptsCreation(webhook, ['pods', 'pods/*', '*', '*/*']));
}

function servedWebhooks({ documents, cluster, world }: RuleContext): ServedWebhook[] {
  const services = documents.of<KubeObject<{ selector?: Labels }>>('Service');
  return failClosedWebhooks(documents).flatMap((webhook) => {
    const ref = webhook.clientConfig?.service;
    if (!ref) return [];
    const skip = (reason: string): never[] => {
      world.assume(
        { kind: 'Service', namespace: ref.namespace ?? '', name: ref.name },
        `the webhook ${webhook.name} is not checked: ${reason}`,
      );
      return [];
    };
    const selector = services.find(({ object }) => qualifiedName(object.metadata) === qualifiedName(ref))?.object.spec
      ?.selector;
    if (!selector) return skip('its Service is not in the input');
    if (webhook.matchConditions?.length) return skip('its matchConditions are not evaluated');
    const backends = cluster.templates.all.filter(
      ({ namespace, labels, workload }) =>
        namespace === ref.namespace && hasLabels(selector, labels) && workload.pods.size > 0,
    );
    return [{ webhook, backends }];
  });
}

export const webhookDeadlock: Rule = {
  name: 'webhook-deadlock',
  severity: 'error',
  summary: 'A fail-closed webhook must admit its own replacement',
  needs: 'objects',
  *check(context) {
    const webhooks = servedWebhooks(context);
    const webhooksCovering = (templates: Template[]): ServedWebhook[] =>
      webhooks.filter(({ webhook: { namespaceSelector = {}, objectSelector = {} } }) =>
        templates.some(
          ({ namespace, labels, workload }) =>
            // A static pod runs even when its mirror is refused.
            !workload.controller.isStatic &&
            selects(namespaceSelector, context.cluster.namespaceLabels(namespace)) &&
            selects(objectSelector, labels),
        ),
      );
    for (const served of webhooks) {
      const needed = new Set(webhooksCovering(served.backends));
      for (const other of needed) for (const next of webhooksCovering(other.backends)) needed.add(next);
      if (!needed.has(served)) continue;
      const own = webhooksCovering(served.backends);
      const through = own.includes(served)
        ? 'must admit its own pods'
        : `must admit the pods of ${listOf(own.map(({ webhook }) => webhook.name ?? ''))}, which must admit its own`;
      for (const workload of unique(served.backends.map((template): Workload => template.workload))) {
        const nodes = unique([...workload.pods].flatMap(({ node }) => node?.name ?? []));
        const when = nodes.length === 1 ? `Draining or losing ${nodes[0]}` : 'Losing all its replicas at once';
        yield {
          about: workload,
          certainty: 'always',
          nodes,
          message: `It serves the fail-closed webhook ${served.webhook.name}, which ${through}. ${when} stops the creation of every pod that it covers, including its own replacement.`,
          remedy: `Exempt the namespace ${workload.ref.namespace} in the webhook's namespaceSelector. Then run 2 replicas on different nodes, with a PodDisruptionBudget.`,
        };
      }
    }
  },
};
