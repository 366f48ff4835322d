// Refuses the dumps of two clusters. Merged, each one's nodes would take the other's pods and hide its errors.
import { groupOf, isExported, refKey, refOf } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { isRunningPod } from '../../model/overlay.ts';

export interface NamedDocuments {
  name: string;
  documents: readonly Document[];
}

/** The names, by kind, of objects that are made with a cluster and keep their uid for as long as it lives. */
const PERMANENT = new Map([
  ['Namespace', ['kube-system', 'default']],
  ['ClusterVersion', ['version']],
  ['Infrastructure', ['cluster']],
  ['MachineConfigPool', ['master']],
  ['PriorityClass', ['system-node-critical']],
]);

function isExportedNode({ object }: Document): boolean {
  return object.kind === 'Node' && groupOf(object) === '' && isExported(object);
}

/** Whether the documents say what a cluster runs, and not only what someone means to apply. */
export function holdsDump(documents: readonly Document[]): boolean {
  return documents.some((document) => isRunningPod(document) || isExportedNode(document));
}

function twoClusters(first: string, second: string, evidence: string): InputError {
  return new InputError(`${first} and ${second} come from different clusters: ${evidence}. Check each one by itself`);
}

function refuseOtherUids(dumps: readonly NamedDocuments[]): void {
  const seen = new Map<string, { uid: string; dump: NamedDocuments; file: string }>();
  for (const dump of dumps) {
    for (const { object, source } of dump.documents) {
      const { name, uid } = object.metadata;
      if (!uid || !PERMANENT.get(object.kind)?.includes(name)) continue;
      const key = refKey(refOf(object));
      const first = seen.get(key) ?? { uid, dump, file: source.file };
      seen.set(key, first);
      if (first.uid === uid) continue;
      const evidence = `${key} has a different uid in each`;
      throw first.dump === dump
        ? twoClusters(first.file, source.file, evidence)
        : twoClusters(first.dump.name, dump.name, evidence);
    }
  }
}

/** What two dumps of one cluster would share, even if they were taken at different times or of different nodes. */
function marksOf({ documents }: NamedDocuments): string[] {
  return documents
    .flatMap((document) => {
      const { name, uid, ownerReferences = [] } = document.object.metadata;
      return [uid, isExportedNode(document) && name, ...ownerReferences.map((owner) => owner.uid)];
    })
    .filter((mark): mark is string => Boolean(mark));
}

function refuseUnrelated([first, ...rest]: readonly NamedDocuments[]): void {
  if (!first || rest.length === 0) return;
  const known = new Set(marksOf(first));
  for (const dump of rest) {
    const marks = marksOf(dump);
    if (!marks.some((mark) => known.has(mark))) {
      throw twoClusters(first.name, dump.name, 'each has nodes and pods, and they share no node, object or owner');
    }
    for (const mark of marks) known.add(mark);
  }
}

/** Only paths with a cluster's nodes are compared: applying one cluster's workloads over another is a fair question. */
export function requireOneCluster(paths: readonly NamedDocuments[]): void {
  const dumps = paths.filter(({ documents }) => documents.some(isExportedNode));
  refuseOtherUids(dumps);
  refuseUnrelated(dumps.filter(({ documents }) => documents.some(isRunningPod)));
}
