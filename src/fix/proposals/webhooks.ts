import type { SelectorRequirement } from '../../model/objects.ts';
import { selects } from '../../model/selector.ts';
import { webhookConfigurationsIn } from '../../model/webhook.ts';
import type { WebhookConfiguration } from '../../model/webhook.ts';
import { Cost, edit } from '../proposal.ts';
import type { FixContext, Move } from '../proposal.ts';

/** Exempts the workload's namespace from one webhook that covers it, those served from there first. */
export function exemptNamespace({ finding, scene, draft }: FixContext): (Move | undefined)[] {
  const { namespace } = finding.object;
  const labels = scene.prepared.world.cluster.namespaceLabels(namespace);
  const value: SelectorRequirement = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: [namespace] };
  return webhookConfigurationsIn(scene.editable).flatMap((document) => {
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
