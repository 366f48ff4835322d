// How one custom resource relates to other objects of the input.
import { groupBy } from '../../model/collections.ts';
import { controllerOf, type Document, groupOf } from '../../model/document.ts';
import type { KubeObject, PodObject } from '../../model/objects.ts';

/** A stand-in for each owner of this kind that the pods name. */
export function ownersOfPods(
  pods: readonly PodObject[],
  { apiVersion, kind }: { apiVersion: string; kind: string },
  specOf: (members: PodObject[]) => object,
): KubeObject[] {
  const own = pods.filter((pod) => {
    const owner = controllerOf(pod);
    return owner?.kind === kind && groupOf(owner) === groupOf({ apiVersion });
  });
  return [...groupBy(own, (pod) => `${pod.metadata.namespace}/${controllerOf(pod)!.name}`).values()].map((members) => ({
    apiVersion,
    kind,
    metadata: { name: controllerOf(members[0]!)!.name, namespace: members[0]!.metadata.namespace },
    spec: specOf(members),
  }));
}

/** The resource with what it takes from `parent`. A change to the parent is a change to it. */
export function inheriting(
  resource: Document,
  parent: Document,
  specOf: (own: KubeObject, parent: KubeObject) => object,
): Document {
  const merged = (own: KubeObject, from: KubeObject): KubeObject => ({ ...own, spec: specOf(own, from) });
  const previous =
    (resource.previous ?? parent.previous) &&
    merged(resource.previous ?? resource.object, parent.previous ?? parent.object);
  return { ...resource, object: merged(resource.object, parent.object), ...(previous && { previous }) };
}
