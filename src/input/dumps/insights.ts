import type { Document } from '../../model/document.ts';
import type { PdbSpec } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { selects } from '../../model/selector.ts';

/**
 * An Insights archive has every budget but few pods, mostly the unhealthy ones. A budget that meets only some of
 * its pods would seem to block every drain, so it is left out.
 */
export function withoutPartialPdbs(documents: readonly Document[]): Document[] {
  const pods = documents.filter(({ object }) => object.kind === 'Pod').map(({ object }) => object.metadata);
  return documents.filter(({ object }) => {
    if (object.kind !== 'PodDisruptionBudget') return true;
    const selector = (object.spec as PdbSpec | undefined)?.selector;
    const met = pods.filter((pod) => pod.namespace === object.metadata.namespace && selects(selector, pod.labels));
    return met.length === 0 || met.length >= Number(valueAt(object, ['status', 'expectedPods']));
  });
}
