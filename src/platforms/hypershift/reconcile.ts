// Does what the HyperShift operator would do for each HostedCluster in the input.
import { groupBy } from '../../model/collections.ts';
import { controllerOf, qualifiedName, refOf } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { ZONE } from '../../model/objects.ts';
import type { NodeObject } from '../../model/objects.ts';
import type { Patch } from '../../model/patch.ts';
import { hasLabels, selectsWorkload } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { Draft } from '../../placement/draft.ts';
import { OWN_POOL, REQUEST_SERVING } from '../../placement/hosted-profile.ts';
import type { PlacementSpec } from '../../placement/placement.ts';
import { isImmutable, targetsIn } from '../../placement/target.ts';
import type { Owner } from '../../placement/target.ts';
import { generatedFrom } from '../operated.ts';
import type { Reconciled } from '../operated.ts';
import { KNOWN_WORKLOADS, workloadsIn } from '../workload-kinds.ts';
import { controlPlaneOf } from './control-plane.ts';
import {
  COMPONENT_LABEL,
  controlPlaneNamespace,
  hostedClustersIn,
  isolatesRequestServing,
  requestServingSelector,
} from './hosted-cluster.ts';
import type { HostedCluster } from './hosted-cluster.ts';

const PAIR = 'osd-fleet-manager.openshift.io/paired-nodes';

function isComponent({ object }: Document): boolean {
  if (controllerOf(object)?.kind === 'HostedControlPlane') return workloadsIn(object).length > 0;
  return workloadsIn(object).some(({ template }) => template.metadata?.labels?.[COMPONENT_LABEL] !== undefined);
}

/** A Placement selects the control plane's namespace or, if it sets a profile, the HostedCluster's namespace. */
export function selectsHostedCluster(spec: PlacementSpec, cluster: HostedCluster): boolean {
  const { namespace = '', labels = {} } = cluster.metadata;
  const names = [controlPlaneNamespace(cluster), ...(spec.profile ? [namespace] : [])];
  return names.some((name) => selectsWorkload(spec, name, labels));
}

export function hostedOwners(documents: Documents): Owner[] {
  return hostedClustersIn(documents).map((document) => ({
    document,
    ref: refOf(document.object),
    namespace: controlPlaneNamespace(document.object),
    paths: { nodeSelector: ['spec', 'nodeSelector'], tolerations: ['spec', 'tolerations'] },
    isSelectedBy: (spec) => selectsHostedCluster(spec, document.object),
    owns: isComponent,
  }));
}

/** Copies the HostedCluster's node selector and tolerations to a component that is in the input. */
function inheritPlacement({ object, previous }: Document<HostedCluster>, component: Document): Patch[] {
  if (isImmutable(component)) return [];
  return targetsIn(component, KNOWN_WORKLOADS).map(({ paths }) => {
    const draft = new Draft(component.object);
    if (object.spec?.nodeSelector ?? previous?.spec?.nodeSelector) {
      draft.set([...paths.tolerations.slice(0, -1), 'nodeSelector'], object.spec?.nodeSelector);
    }
    draft.tolerate(paths.tolerations, object.spec?.tolerations ?? []);
    return { document: component, edits: draft.take() };
  });
}

/** Assigns two free request-serving nodes of one pair, in different zones, as HyperShift does for a new cluster. */
function assignServingNodes(cluster: HostedCluster, serving: Set<Document<NodeObject>>): Reconciled {
  const key = controlPlaneNamespace(cluster);
  const label = (node: Document, name: string): string | undefined => node.object.metadata.labels?.[name];
  if (!isolatesRequestServing(cluster) || [...serving].some((node) => label(node, OWN_POOL) === key)) return {};
  const free = [...serving].filter(
    (node) =>
      label(node, OWN_POOL) === undefined &&
      label(node, ZONE) !== undefined &&
      hasLabels(requestServingSelector(cluster), node.object.metadata.labels ?? {}),
  );
  const nodes = [...groupBy(free, (node) => label(node, PAIR)).values()]
    .map((pair) => [...groupBy(pair, (node) => label(node, ZONE)).values()].slice(0, 2).map(([first]) => first!))
    .find((pair) => pair.length === 2);
  if (!nodes) return {};
  for (const node of nodes) serving.delete(node);
  const edits: Patch['edits'] = [
    { op: 'set', path: ['metadata', 'labels', OWN_POOL], value: key },
    { op: 'append', path: ['spec', 'taints'], value: { key: OWN_POOL, value: key, effect: 'NoSchedule' } },
  ];
  const reason = `HyperShift is assumed to give it the request-serving nodes ${listOf(nodes.map(({ object }) => object.metadata.name))}`;
  return { patches: nodes.map((document) => ({ document, edits })), notModelled: [{ object: refOf(cluster), reason }] };
}

export function reconcileHostedClusters(documents: Documents): Reconciled[] {
  const clusters = groupBy(hostedClustersIn(documents), ({ object }) => controlPlaneNamespace(object));
  if (clusters.size === 0) return [];
  const contents = groupBy(
    documents.all.filter(({ object }) => clusters.has(object.metadata.namespace ?? '')),
    ({ object }) => object.metadata.namespace,
  );
  const serving = new Set(
    documents.of<NodeObject>('Node').filter(({ object }) => object.metadata.labels?.[REQUEST_SERVING] === 'true'),
  );
  return [...clusters].flatMap(([namespace, [first, second]]): Reconciled[] => {
    const cluster = first!;
    if (second) {
      const names = listOf([cluster, second].map(({ object }) => qualifiedName(object.metadata)));
      throw new InputError(`the HostedClusters ${names} would share the namespace ${namespace}`, second.source);
    }
    const present = contents.get(namespace) ?? [];
    const isCore = ({ object }: Document): boolean =>
      workloadsIn(object).some(({ ref }) => /^(kube-apiserver|etcd)(-|$)/.test(ref.name) && !ref.kind.endsWith('Job'));
    const patches = present.filter(isComponent).flatMap((component) => inheritPlacement(cluster, component));
    if (present.some((each) => isCore(each) || (isComponent(each) && !each.object.kind.endsWith('Job'))))
      return [{ patches }];
    const taken = new Set(present.map(({ object }) => `${object.kind} ${object.metadata.name}`));
    const objects = controlPlaneOf(cluster.object).filter(
      ({ kind, metadata }) => !taken.has(`${kind} ${metadata.name}`),
    );
    const reason = "its pods are not in the input, so HyperShift's usual components and requests are assumed";
    return [
      { added: generatedFrom(cluster, objects), patches, notModelled: [{ object: refOf(cluster.object), reason }] },
      assignServingNodes(cluster.object, serving),
    ];
  });
}
