import type { Hooks } from '../../control-plane/hooks.ts';
import { type Documents, isExported } from '../../model/document.ts';

const CRITICAL = new Set(['system-node-critical', 'system-cluster-critical']);
const MANAGED_NAMESPACE = /^(kube-system$|gke-|gmp-)/;

/**
 * GKE admits a pod of a system PriorityClass only in a namespace that has a quota for it. A quota can be missed only
 * in an input for which quotas were collected, as one from the cluster or from kube-system shows.
 */
export function criticalPodHooks(documents: Documents): Hooks {
  const collected = documents
    .of('ResourceQuota')
    .some(({ object }) => isExported(object) || object.metadata.namespace === 'kube-system');
  const isGke = documents.of('Node').some(({ object }) => object.metadata.labels?.['cloud.google.com/gke-nodepool']);
  if (!collected || !isGke) return {};
  return { needsPriorityQuota: (namespace, name) => CRITICAL.has(name) && !MANAGED_NAMESPACE.test(namespace) };
}
