import type { SelectorRequirement } from '../../model/objects.ts';
import { selects } from '../../model/selector.ts';
import { webhookConfigurationsIn } from '../../model/webhook.ts';
import type { WebhookConfiguration } from '../../model/webhook.ts';
import { Cost, edit } from '../proposal.ts';
import type { FixContext, Proposal } from '../proposal.ts';

/**
 * Exempts the workload's namespace from one webhook that covers it, preferring a webhook served from that namespace.
 */
export function exemptNamespace({ finding, inputIndex, draft }: FixContext): (Proposal | undefined)[] {
  const { namespace } = finding.object;
  const labels = inputIndex.prepared.world.cluster.namespaceLabels(namespace);
  const value: SelectorRequirement = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: [namespace] };
  return webhookConfigurationsIn(inputIndex.editable).flatMap((document) => {
    const { webhooks = [] } = draft.objectOf<WebhookConfiguration>(document);
    return webhooks.map(({ name, failurePolicy, namespaceSelector = {}, clientConfig }, at) => {
      if (failurePolicy === 'Ignore' || !selects(namespaceSelector, labels)) return undefined;
      return edit(
        document,
        [{ op: 'append', path: ['webhooks', at, 'namespaceSelector', 'matchExpressions'], value }],
        {
          summary: `Exempt the namespace ${namespace} from the webhook ${name}`,
          cost: clientConfig?.service?.namespace === namespace ? Cost.Adjustment : Cost.Expense,
          tradeOff: `The webhook ${name} no longer sees anything in ${namespace}.`,
        },
      );
    });
  });
}
