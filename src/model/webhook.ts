import type { Document, Documents } from './document.ts';
import type { KubeObject, LabelSelector } from './objects.ts';

export interface Webhook {
  name?: string;
  failurePolicy?: string;
  clientConfig?: { service?: { namespace?: string; name: string } };
  rules?: { apiGroups?: string[]; operations?: string[]; resources?: string[]; scope?: string }[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchConditions?: unknown[];
}

export type WebhookConfiguration = KubeObject & { webhooks?: Webhook[] };

export function webhookConfigurationsIn(documents: Documents): Document<WebhookConfiguration>[] {
  return ['Mutating', 'Validating'].flatMap((kind) =>
    documents.of(`${kind}WebhookConfiguration`, 'admissionregistration.k8s.io'),
  );
}
