import type { Document } from '../../model/document.ts';
import type { PdbSpec } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { selects } from '../../model/selector.ts';

/**
 * An Insights archive has every PodDisruptionBudget but few pods, mostly the unhealthy ones. A PDB with only some of
 * its pods in the archive would seem to block every drain, so it is left out.
 */
export function withoutPartialPdbs(documents: readonly Document[]): Document[] {
  const pods = documents.filter(({ object }) => object.kind === 'Pod').map(({ object }) => object.metadata);
  return documents.filter(({ object }) => {
    if (object.kind !== 'PodDisruptionBudget') return true;
    const selector = (object.spec as PdbSpec | undefined)?.selector;
    const selected = pods.filter((pod) => pod.namespace === object.metadata.namespace && selects(selector, pod.labels));
    return selected.length === 0 || selected.length >= Number(valueAt(object, ['status', 'expectedPods']));
  });
}
