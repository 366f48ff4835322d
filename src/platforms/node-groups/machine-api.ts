// What MachineSets, MachineDeployments and HyperShift's NodePools have in common as node groups.
import { type Document, type Documents, isExported, refOf } from '../../model/document.ts';
import type { NodeLimit, MachineSize, NodeTemplate } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import type { KubeObject, Labels, ResourceList, Taint } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { parseDuration, parseMilli } from '../../model/quantity.ts';
import { hasLabels, labelOf } from '../../model/selector.ts';
import { MACHINE_API } from '../machines/kinds.ts';
import { WORKER } from '../topology/roles.ts';
import { afterReservation, autoSized } from '../topology/sizes.ts';
import {
  amended,
  EXPENDABLE_BELOW,
  limitAt,
  type ManagedGroup,
  namesOf,
  nodesOf,
  sizeOf,
  systemTemplate,
  usedBy,
} from './group.ts';
import { capacityOf, GPU, INSTANCE_TYPE, instanceType } from './instance-types.ts';
import { OPENSHIFT_AUTOSCALING } from './kinds.ts';

interface Timeout {
  timeout?: string;
  timeoutSeconds?: number;
}

export const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io';

export function at<T>(object: unknown, path: string): T | undefined {
  return valueAt(object, path.split('.')) as T | undefined;
}

export function annotation({ metadata }: KubeObject, key: string): string | undefined {
  return labelOf(metadata.annotations, key);
}

/** What the autoscaler is told about a group that may have no node to look at. */
export function annotatedCapacity(object: KubeObject): ResourceList | undefined {
  const either = (name: string, older: string, unit = ''): string | undefined => {
    const value =
      annotation(object, `${CAPACITY}/${name}`) ?? annotation(object, `${MACHINE_API}/${older}`)?.concat(unit);
    return value !== undefined && parseMilli(value) !== undefined ? value : undefined;
  };
  const [cpu, memory, gpus] = [either('cpu', 'vCPU'), either('memory', 'memoryMb', 'Mi'), either('gpu-count', 'GPU')];
  if (!cpu || !memory) return undefined;
  const gpu = Number(gpus) > 0 && { [annotation(object, `${CAPACITY}/gpu-type`) ?? GPU]: gpus! };
  return {
    cpu,
    memory,
    pods: either('maxPods', 'maxPods') ?? 110,
    'ephemeral-storage': either('ephemeral-disk', 'ephemeral-disk') ?? '100Gi',
    ...gpu,
  };
}

export function withAnnotated(template: NodeTemplate, object: KubeObject): NodeTemplate {
  const entries = (name: string): string[][] =>
    (annotation(object, `${CAPACITY}/${name}`) ?? '')
      .split(',')
      .filter(Boolean)
      .map((each) => each.trim().split(/[=:]/));
  const labels = Object.fromEntries(entries('labels').map(([key, value = '']) => [key, value])) as Labels;
  const taints = entries('taints').map(
    (parts) => ({ key: parts[0]!, value: parts.length > 2 ? parts[1] : undefined, effect: parts.at(-1) }) as Taint,
  );
  return amended(template, labels, taints);
}

/** A machine of OpenShift's, going by a node of the same type where the cluster has one. */
function openShiftSize(
  documents: Documents,
  name: string | undefined,
  stated: ResourceList | undefined,
): MachineSize[] {
  const peer = documents.derived(nodesOf).find(({ labels }) => name !== undefined && labels[INSTANCE_TYPE] === name);
  const type = instanceType(name);
  const capacity = type ? capacityOf(type, 250) : stated;
  if (peer?.sized) return sizeOf(peer);
  return capacity ? [{ name, capacity, allocatable: afterReservation(capacity, autoSized(capacity)) }] : [];
}

export function workerTemplate(
  documents: Documents,
  zone: string | undefined,
  type: string | undefined,
  stated?: ResourceList,
): NodeTemplate {
  const system = systemTemplate(documents, zone, instanceType(type)?.architecture);
  return {
    ...amended(system, { [WORKER]: '', ...(type && { [INSTANCE_TYPE]: type }) }, []),
    sizes: openShiftSize(documents, type, stated),
  };
}

/** The limits of OpenShift's ClusterAutoscaler, which all groups share. */
export function clusterLimits(documents: Documents): NodeLimit[] {
  const [document] = documents.of('ClusterAutoscaler', OPENSHIFT_AUTOSCALING);
  const fields = [
    ['nodes', 'maxNodesTotal', 1],
    ['cpu', 'cores.max', 1000],
    ['memory', 'memory.max', 2 ** 30],
  ] as const;
  return fields.flatMap(([resource, field, unit]) => {
    const path = `spec.resourceLimits.${field}`;
    const most = at<number>(document?.object, path);
    const used = usedBy(documents.derived(nodesOf), resource);
    return most === undefined
      ? []
      : limitAt(document!, path.split('.'), { resource, most: most * unit, used }, (amount) =>
          Math.ceil(amount / unit),
        );
  });
}

export type GroupRange = Pick<ManagedGroup, 'minCount' | 'autoscaling'>;

export function rangeAt(document: Document, [least, most]: string[][], members: readonly Node[]): GroupRange {
  const [minCount, max] = [least, most].map((path) => Number(valueAt(document.object, path!)));
  if (!(max! >= 0)) return {};
  const write = most![1] === 'annotations' ? String : Number;
  const limit = limitAt(document, most!, { resource: 'nodes', most: max!, used: members.length }, write);
  return { minCount: minCount || 0, autoscaling: { limits: [limit], minPriority: EXPENDABLE_BELOW } };
}

export function annotatedRange(document: Document, prefix: string, members: readonly Node[]): GroupRange {
  const paths = ['min', 'max'].map((end) => [
    'metadata',
    'annotations',
    `${prefix}/cluster-api-autoscaler-node-group-${end}-size`,
  ]);
  return rangeAt(document, paths, members);
}

/** When a MachineHealthCheck has a lost machine deleted. One that is only for spot instances does not count. */
export function repairSeconds(documents: Documents, group: string, labels: Labels): number | undefined {
  const timeouts = documents
    .of('MachineHealthCheck', group)
    .filter(({ object }) => hasLabels(at(object, 'spec.selector.matchLabels'), labels))
    .flatMap(
      ({ object }) =>
        at<Timeout[]>(object, 'spec.unhealthyConditions') ??
        at<Timeout[]>(object, 'spec.checks.unhealthyNodeConditions') ??
        [],
    )
    .flatMap(({ timeout, timeoutSeconds }) => timeoutSeconds ?? parseDuration(timeout) ?? []);
  return timeouts.length > 0 ? Math.min(...timeouts) : undefined;
}

/** What all three forms have in common. A count is a question only where the object is new or has been changed. */
export function common(document: Document, members: readonly Node[]): Omit<ManagedGroup, 'templates'> {
  const { object, previous, source } = document;
  const count = at<number>(object, 'spec.replicas');
  const isAsked = previous ? count !== at(previous, 'spec.replicas') : !isExported(object);
  const changed =
    previous &&
    members.length > 0 &&
    JSON.stringify(at(previous, 'spec.template')) !== JSON.stringify(at(object, 'spec.template'));
  return {
    name: object.metadata.name,
    ref: refOf(object),
    source,
    document,
    members: namesOf(members),
    ...(isAsked && count !== undefined && { wanted: { count, field: 'replicas', document } }),
    caveats: changed
      ? [
          `its changed template reaches new nodes only, so the ${members.length} that it has keep their labels, taints and size`,
        ]
      : [],
  };
}
