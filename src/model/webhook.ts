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

/** Whether it is called when one of these namespaced resources of the core group is created. */
export function interceptsCreation({ rules = [] }: Webhook, wanted: readonly string[]): boolean {
  const has = (values: string[] = [], value: string): boolean => values.includes('*') || values.includes(value);
  return rules.some(
    ({ apiGroups, operations, resources = [], scope }) =>
      has(apiGroups, '') &&
      has(operations, 'CREATE') &&
      resources.some((each) => wanted.includes(each)) &&
      scope !== 'Cluster',
  );
}

export type WebhookConfiguration = KubeObject & { webhooks?: Webhook[] };

export function webhookConfigurationsIn(documents: Documents): Document<WebhookConfiguration>[] {
  return ['Mutating', 'Validating'].flatMap((kind) =>
    documents.of(`${kind}WebhookConfiguration`, 'admissionregistration.k8s.io'),
  );
}

export function failsClosed({ apiVersion, webhooks = [] }: WebhookConfiguration): Webhook[] {
  return webhooks.filter(
    ({ failurePolicy = apiVersion.endsWith('v1beta1') ? 'Ignore' : 'Fail' }) => failurePolicy === 'Fail',
  );
}
