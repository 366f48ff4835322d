// Combines what each path held into one input, with later paths applied over earlier ones.
import { annotationNotices } from '../../model/annotations.ts';
import { refKey, refOf } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { overlay } from '../../model/overlay.ts';
import { KUBERNETES_KINDS } from '../../model/schema/kubernetes.ts';
import { WORKLOAD_KINDS } from '../../model/schema/workloads.ts';
import { count, listOf } from '../../model/words.ts';
import type { Collection } from '../collection.ts';
import { dumpGaps } from '../dumps/dump-gaps.ts';
import type { PathContents } from '../dumps/dump-gaps.ts';
import { withoutPartialPdbs } from '../dumps/insights.ts';
import { holdsDump, requireOneCluster } from '../dumps/one-cluster.ts';
import type { Loaded, LoadOptions } from '../options.ts';
import type { Reading } from './reading.ts';

const MOST_NOTICES = 20;
/** Kinds that only affect other objects, and so give nothing to check by themselves. */
const SUPPORTING = new Set([
  'ConfigMap',
  'WorkloadKind',
  ...KUBERNETES_KINDS.filter((kind) => kind.kind !== 'Node' && !WORKLOAD_KINDS.includes(kind)).map(({ kind }) => kind),
]);

/** Returns what the path just read held, and resets `reading` for the next path. */
export function finishPath(reading: Reading, collection?: Collection, skipInvalid = false): PathContents {
  const damage = collection?.finish(skipInvalid) ?? [];
  const { lists } = reading;
  const documents = collection?.dump === 'Insights archive' ? withoutPartialPdbs(reading.documents) : reading.documents;
  [reading.documents, reading.lists] = [[], new Set()];
  const streamed = !collection && lists.has('EventList') && lists.has('ReplicationControllerList');
  return {
    documents,
    lists,
    dump: streamed ? 'cluster-info dump' : collection?.dump,
    damage,
  };
}

export function nothingToCheck(names: readonly string[], { objects, unread: { kinds } }: Reading): InputError {
  const found = objects === 0 ? 'no Kubernetes objects' : `${count(objects, 'object')}, but no node, pod or workload`;
  const unread = kinds.length > 0 ? `; Stowage does not read ${listOf(kinds)}` : '';
  return new InputError(
    `nothing to check: ${listOf(names)} ${names.length === 1 ? 'holds' : 'hold'} ${found}${unread}`,
  );
}

export function combinePaths(
  names: readonly string[],
  paths: PathContents[],
  reading: Reading,
  options: LoadOptions,
): Loaded {
  const { beneath = { documents: [], gaps: [], notices: [] }, refuseEmpty } = options;
  reading.readDeferred([beneath, ...paths].flatMap(({ documents }) => documents));
  requireOneCluster([
    { name: beneath.documents[0]?.source.file ?? '', documents: beneath.documents },
    ...paths.map(({ documents }, at) => ({ name: names[at]!, documents })),
  ]);
  const skipped = paths.flatMap(({ damage }) => damage.map(({ fault }) => `skipped ${fault.message}`));
  const documents = overlay([beneath.documents, ...paths.map((path) => path.documents)], (dropped, kept) => {
    const [here, there] = [dropped, kept].map(({ source }) => `${source.file}:${source.line}`);
    skipped.push(`skipped ${here}: ${refKey(refOf(kept.object))} is also at ${there}, with other fields`);
  });
  const isSubject = ({ object }: Document): boolean => !SUPPORTING.has(object.kind);
  if (refuseEmpty && names.length > 0 && !documents.some(isSubject)) throw nothingToCheck(names, reading);
  if (skipped.length > MOST_NOTICES) {
    skipped.splice(MOST_NOTICES, Infinity, `skipped ${skipped.length - MOST_NOTICES} more`);
  }

  const live = { documents: beneath.documents, lists: new Set<string>(), damage: [] };
  const { originals, texts } = reading;
  return {
    documents,
    gaps: [
      ...beneath.gaps,
      ...reading.snapshots.flatMap((snapshot) => snapshot.gaps()),
      ...reading.gaps,
      ...dumpGaps([live, ...paths]),
      ...reading.unread.gaps(holdsDump(documents)),
    ],
    notices: [
      ...beneath.notices,
      ...reading.notices,
      ...annotationNotices(paths.flatMap((path) => path.documents)),
      ...skipped,
    ],
    ...(originals && { originals, texts }),
  };
}
