import { isExported } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import type { NodeObject } from '../../model/objects.ts';
import { applyPatches } from '../../model/patch.ts';
import type { Edit } from '../../model/patch.ts';
import { CONTROL_PLANE, MASTER, noSchedule, WORKER } from '../topology/roles.ts';
import { configObject } from './config.ts';
import type { SchedulerConfig } from './config.ts';

function editsFor({ metadata, spec }: NodeObject, schedulable: boolean): Edit[] {
  const taints = spec?.taints ?? [];
  const isWorker = metadata.labels?.[WORKER] !== undefined;
  const kept = taints.filter(({ key, effect }) => effect !== 'NoSchedule' || (key !== MASTER && key !== CONTROL_PLANE));
  const tainted = kept.length < taints.length;
  if (metadata.labels?.[MASTER] === undefined || (isWorker === schedulable && tainted !== schedulable)) return [];
  const path = ['metadata', 'labels', WORKER];
  return [
    schedulable ? { op: 'set', path, value: '' } : { op: 'remove', path },
    { op: 'set', path: ['spec', 'taints'], value: schedulable ? kept : [...kept, noSchedule(MASTER)] },
  ];
}

/** Updates the control-plane nodes as the machine config operator does when a manifest sets `mastersSchedulable`. */
export function withSchedulableMasters(documents: Documents): Document[] {
  const scheduler = configObject<SchedulerConfig>(documents, 'Scheduler');
  const schedulable = scheduler?.object.spec?.mastersSchedulable;
  if (!scheduler || schedulable === undefined || (isExported(scheduler.object) && !scheduler.previous))
    return [...documents.all];
  const nodes = documents.of<NodeObject>('Node');
  return applyPatches(
    documents.all,
    nodes.map((document) => ({ document, edits: editsFor(document.object, schedulable) })),
  );
}
