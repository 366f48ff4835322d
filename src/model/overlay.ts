// Merges the input paths into one set of objects, as if each path were applied over those before it.
import { isRecord } from './decode.ts';
import { groupOf, isExported } from './document.ts';
import type { Document } from './document.ts';
import type { KubeObject, PodObject } from './objects.ts';
import { sameValue } from './patch.ts';

export function identityOf(object: KubeObject): string {
  return `${object.kind}.${groupOf(object)} ${object.metadata.namespace ?? ''}/${object.metadata.name}`;
}

/** A later status of these asks what an upgrade would do in that state. */
const STATES_ITS_STATUS = new Set(['ClusterVersion', 'ClusterOperator', 'MachineConfigPool']);

/** The object that results from running `kubectl apply` with `later` when `earlier` exists. */
function appliedObject(earlier: KubeObject, later: KubeObject): KubeObject {
  const object: KubeObject = { ...later, metadata: { ...earlier.metadata, ...later.metadata } };
  if (earlier.metadata.uid !== undefined) object.metadata.uid = earlier.metadata.uid;
  if (earlier.status !== undefined && !(later.status && STATES_ITS_STATUS.has(later.kind)))
    object.status = earlier.status;
  if (isRecord(earlier.spec) && isRecord(later.spec)) {
    // The cluster fills these in, and a manifest that omits them does not clear them.
    const kept = ['replicas', 'nodeName', 'volumeName'].filter((field) => field in (earlier.spec as object));
    const before = earlier.spec;
    object.spec = { ...Object.fromEntries(kept.map((field) => [field, before[field]])), ...later.spec };
  }
  return object;
}

/** Whether a pod has been seen in a cluster, rather than only described. */
export function isRunningPod({ object }: Document): boolean {
  return object.kind === 'Pod' && (object as PodObject).status?.phase !== undefined;
}

/** A later dump of the same nodes replaces the running pods of every namespace in which it has pods. */
function dropStalePods(joined: Map<string, Document>, later: ReadonlyMap<string, Document>): void {
  const documents = [...later.values()];
  const isKnownNode = ({ object }: Document): boolean =>
    object.kind === 'Node' && isExported(object) && joined.has(identityOf(object));
  if (!documents.some(isKnownNode)) return;
  const namespaces = new Set(documents.filter(isRunningPod).map(({ object }) => object.metadata.namespace));
  for (const [identity, document] of joined) {
    if (isRunningPod(document) && namespaces.has(document.object.metadata.namespace)) joined.delete(identity);
  }
}

function applyOver(earlier: Document, later: Document): Document {
  const object = appliedObject(earlier.object, later.object);
  // An identical copy exported from the cluster is not a change, so it starts no rollout.
  const copy =
    isExported(later.object) &&
    sameValue([object.spec, object.metadata.labels], [earlier.object.spec, earlier.object.metadata.labels]);
  const previous = earlier.previous ?? (copy ? undefined : earlier.object);
  return { ...later, object, ...(previous && { previous }) };
}

function profilesOf(object: KubeObject): string {
  const keys = isExported(object) ? [] : Object.keys(object.metadata.annotations ?? {});
  return keys
    .filter((key) => key.startsWith('include.release.openshift.io/'))
    .sort()
    .join();
}

/**
 * The key under which an object is deduplicated. An OpenShift release has several manifests of one object, for
 * different cluster profiles. All are kept here, because the topology decides later which one applies.
 */
function deduplicationKey(object: KubeObject, taken: ReadonlyMap<string, Document>): string {
  const identity = identityOf(object);
  const other = taken.get(identity)?.object;
  const [theirs, ours] = other ? [profilesOf(other), profilesOf(object)] : [];
  return theirs && ours && theirs !== ours ? `${identity} ${ours}` : identity;
}

type OnConflict = (dropped: Document, kept: Document) => void;

/** Keeps one document for each object of a path: the first copy from a cluster, or else the last manifest. */
function deduplicate(documents: readonly Document[], onConflict: OnConflict | undefined): Map<string, Document> {
  const own = new Map<string, Document>();
  for (const document of documents) {
    const identity = deduplicationKey(document.object, own);
    const seen = own.get(identity);
    if (!seen || !isExported(seen.object)) own.set(identity, document);
    if (!seen || (isExported(seen.object) && isExported(document.object))) continue;
    if (sameValue(seen.object, document.object)) continue;
    if (isExported(seen.object)) onConflict?.(document, seen);
    else onConflict?.(seen, document);
  }
  return own;
}

/**
 * Joins the documents of several paths. An object in a later path is applied over the earlier one. Within one
 * path the same object counts once: the copy from a cluster, or else the last. `onConflict` is called for two
 * manifests in one path that differ.
 */
export function overlay(paths: readonly (readonly Document[])[], onConflict?: OnConflict): Document[] {
  let joined = new Map<string, Document>();
  for (const documents of paths) {
    const own = deduplicate(documents, onConflict);
    if (joined.size === 0) {
      joined = own;
      continue;
    }
    dropStalePods(joined, own);
    for (const [identity, document] of own) {
      const earlier = joined.get(identity);
      joined.set(identity, earlier ? applyOver(earlier, document) : document);
    }
  }
  return [...joined.values()];
}
