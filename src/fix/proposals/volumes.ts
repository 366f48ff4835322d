import { unique } from '../../model/collections.ts';
import { earlyClaims } from '../../scheduler/volume-zones.ts';
import { editsBetween } from '../edits.ts';
import { Cost } from '../proposal.ts';
import type { FixContext, Proposal } from '../proposal.ts';

/** Has each volume made where its pod is scheduled. The field is immutable, so only a manifest is edited. */
export function bindLate({ finding, inputIndex }: FixContext): (Proposal | undefined)[] {
  const { cluster, controllers } = inputIndex.prepared.world;
  const workload = inputIndex.workload(finding.object);
  const pod = workload && (workload.pods.values().next().value ?? (workload.spec && controllers.specimen(workload)));
  if (!pod || 'rejected' in pod) return [];
  const classes = unique(earlyClaims(cluster, pod).map(({ storageClass }) => storageClass));
  const patches = classes.flatMap((storageClass) => {
    const document = inputIndex.written(cluster.storage.documentOf(storageClass));
    if (!document || inputIndex.destinationOf(document) === 'cluster') return [];
    const edits = editsBetween(['volumeBindingMode'], storageClass.volumeBindingMode, 'WaitForFirstConsumer');
    return { document, edits };
  });
  if (patches.length === 0) return [];
  const summary = 'Set volumeBindingMode: WaitForFirstConsumer, so that volumes are made where their pod is scheduled';
  const tradeOff = 'The field is immutable, so a StorageClass that exists already must be deleted and created again.';
  return [{ summary, tradeOff, cost: Cost.Adjustment, patches }];
}
