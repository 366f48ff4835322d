import { isRecord } from './decode.ts';
import { groupOf, isExported } from './document.ts';
import type { Document } from './document.ts';
import type { KubeObject } from './objects.ts';

export function identityOf(object: KubeObject): string {
  return `${object.kind}.${groupOf(object)} ${object.metadata.namespace ?? ''}/${object.metadata.name}`;
}

/** What `kubectl apply` of `later` leaves of `earlier`. */
function applied(earlier: KubeObject, later: KubeObject): KubeObject {
  const object: KubeObject = { ...later, metadata: { ...earlier.metadata, ...later.metadata } };
  if (earlier.metadata.uid !== undefined) object.metadata.uid = earlier.metadata.uid;
  if (earlier.status !== undefined) object.status = earlier.status;
  if (isRecord(earlier.spec) && isRecord(later.spec)) {
    // The cluster fills these in, and a manifest that omits them does not clear them.
    const kept = ['replicas', 'nodeName', 'volumeName'].filter((field) => field in (earlier.spec as object));
    const before = earlier.spec;
    object.spec = { ...Object.fromEntries(kept.map((field) => [field, before[field]])), ...later.spec };
  }
  return object;
}

/**
 * Joins the documents of several paths. An object in a later path is applied over the earlier one. Within one
 * path the same object counts once: the copy from a cluster, or else the last.
 */
export function overlay(paths: readonly (readonly Document[])[]): Document[] {
  const joined = new Map<string, Document>();
  for (const documents of paths) {
    const own = new Map<string, Document>();
    for (const document of documents) {
      const identity = identityOf(document.object);
      const seen = own.get(identity);
      if (!seen || !isExported(seen.object)) own.set(identity, document);
    }
    for (const [identity, document] of own) {
      const earlier = joined.get(identity);
      joined.set(
        identity,
        earlier
          ? {
              ...document,
              object: applied(earlier.object, document.object),
              previous: earlier.previous ?? earlier.object,
            }
          : document,
      );
    }
  }
  return [...joined.values()];
}
