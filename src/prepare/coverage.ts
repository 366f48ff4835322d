import type { World } from '../control-plane/world.ts';
import { compareText, groupBy, unique } from '../model/collections.ts';
import { controllerOf, qualifiedName, refKey } from '../model/document.ts';
import type { Document, Documents, ObjectRef } from '../model/document.ts';
import type { NodeObject, PodObject } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { HARMLESS_OWNERS } from '../platforms/harmless-kinds.ts';
import { KINDS } from '../platforms/kinds.ts';
import { isPlatformNamespace } from '../platforms/openshift/workloads.ts';

/** The command that collects what every cluster has and a check needs. */
export const COLLECT_ALL =
  'kubectl get nodes,ns,pods,deploy,rs,sts,ds,jobs,cronjobs,rc,pdb,hpa,svc,pvc,pv,sc,csinodes,csidrivers,priorityclasses,limitranges,resourcequotas -A -o json > cluster.json';

/** A node that a kubelet has reported on, and which therefore runs the system's pods at least. */
function hasKubelet({ object }: Document<NodeObject>): boolean {
  return object.metadata.creationTimestamp !== undefined && Boolean(object.status?.images?.length);
}

function missingPods(documents: Documents, { cluster }: World): string | undefined {
  const nodes = documents.of<NodeObject>('Node').filter(({ generated }) => !generated);
  const running = documents.of<PodObject>('Pod').filter(({ object }) => object.spec?.nodeName);
  if (nodes.length === 0) return undefined;
  if (running.length === 0 && (cluster.workloads.length === 0 || nodes.some(hasKubelet))) {
    return `The nodes' pods are missing. What already runs there uses no capacity and blocks no drain in this check. Collect it: ${COLLECT_ALL}`;
  }
  if (nodes.some(hasKubelet) && !running.some(({ object }) => isPlatformNamespace(object.metadata.namespace ?? ''))) {
    return `Some namespaces are missing. The input has none of the system's own pods, so the nodes look emptier than they are. Collect them all: ${COLLECT_ALL}`;
  }
  return undefined;
}

function missingNodes(documents: Documents, { cluster }: World): string | undefined {
  if (cluster.nodes.every(({ document }) => document.generated)) return undefined;
  const absent = unique(
    documents.of<PodObject>('Pod').flatMap(({ object: { spec, status } }) => {
      return spec?.nodeName && status?.phase === 'Running' && !cluster.node(spec.nodeName) ? spec.nodeName : [];
    }),
  );
  if (absent.length === 0) return undefined;
  return `Some nodes are missing. Pods run on ${listOf(absent)}, which the input lacks. Collect them: kubectl get nodes -o json > nodes.json`;
}

function missingCapacity(_documents: Documents, { cluster }: World): string | undefined {
  const unsized = cluster.nodes.filter(({ sized, document }) => !sized && !document.generated).length;
  if (unsized === 0) return undefined;
  return `The capacity of ${count(unsized, 'node')} is missing. With no status.allocatable, a node is assumed to have unlimited capacity. Collect it: kubectl get nodes -o json > nodes.json`;
}

function missingControllers(_documents: Documents, { cluster }: World): string | undefined {
  const orphaned = cluster.workloads.filter(
    ({ document, controller, pods }) =>
      !document && pods.size > 0 && controller.modelled && !controller.runsToCompletion,
  );
  if (orphaned.length === 0) return undefined;
  const names = listOf(
    orphaned.map(({ ref }) => refKey(ref)),
    2,
  );
  return `Controllers are missing for ${count(orphaned.length, 'workload')}. Only the pods of ${names} are in the input, so replica counts are guessed and rollouts are not checked. Collect them, with their PodDisruptionBudgets: kubectl get deploy,rs,sts,ds,pdb -A -o json > controllers.json`;
}

/** The owner of a workload's pods, if its kind is not read. A ReplicaSet is only one revision of its owner. */
function unknownOwnerOf({ ref, document, controller, nodeBound, pods }: Workload): ObjectRef | undefined {
  if (nodeBound || pods.size === 0) return undefined;
  if (!controller.modelled) return HARMLESS_OWNERS.has(ref.kind) ? undefined : ref;
  const owner = ref.kind === 'ReplicaSet' && document ? controllerOf(document.object) : undefined;
  if (!owner || KINDS.some(({ kind }) => kind === owner.kind)) return undefined;
  return { kind: owner.kind, namespace: ref.namespace, name: owner.name };
}

/** In a dump what runs is what counts, so a kind that is not read matters only if it owns pods. */
function unknownOwners(_documents: Documents, { cluster }: World): string[] {
  const owners = cluster.workloads.flatMap((workload) => unknownOwnerOf(workload) ?? []);
  const distinct = new Map(owners.map((ref) => [refKey(ref), ref]));
  const names = [...distinct.values()].sort((a, b) => compareText(refKey(a), refKey(b)));
  return [...groupBy(names, ({ kind }) => kind)].map(([kind, refs]) => {
    const verbs = refs.length === 1 ? 'owns pods, and was' : 'own pods, and were';
    return `${count(refs.length, 'object')} of kind ${kind} ${verbs} not read. The pods of ${listOf(refs.map(qualifiedName), 2)} are checked as they run now, but not how their controller replaces, scales or updates them.`;
  });
}

/** What the objects themselves show to be missing from the input. The first sentence of each goes in the report's first line. */
export function gapsIn(documents: Documents, world: World): string[] {
  if (world.cluster.nodes.length === 0) {
    return [
      'The input has no nodes, so nothing was scheduled, drained, lost or rolled out. Add a cluster dump, or describe the nodes with --topology.',
    ];
  }
  return [missingPods, missingNodes, missingCapacity, missingControllers, unknownOwners].flatMap(
    (gap) => gap(documents, world) ?? [],
  );
}
