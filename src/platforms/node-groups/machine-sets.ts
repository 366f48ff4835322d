// The groups whose machines are objects of the cluster: OpenShift's MachineSets, Cluster API's and HyperShift's.
import {
  controllerOf,
  type Document,
  type Documents,
  isExported,
  qualifiedName,
  refKey,
  refOf,
} from '../../model/document.ts';
import type { Autoscaling, NodeLimit, MachineSize, NodeTemplate } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import type { KubeObject, Labels, ResourceList, Taint } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { parseDuration, parseMilli } from '../../model/quantity.ts';
import { hasLabels, labelOf } from '../../model/selector.ts';
import { CLUSTER_API, MACHINE_API } from '../machines/kinds.ts';
import { WORKER } from '../topology/roles.ts';
import { afterReservation, autoSized } from '../topology/sizes.ts';
import {
  amended,
  EXPENDABLE_BELOW,
  limitAt,
  type ManagedGroup,
  membersOf,
  namesOf,
  nodesOf,
  sizeOf,
  systemTemplate,
  templatesLike,
  type UpgradeSettings,
  usedBy,
} from './group.ts';
import { capacityOf, GPU, INSTANCE_TYPE, instanceType } from './instance-types.ts';
import { OPENSHIFT_AUTOSCALING } from './kinds.ts';
import { HYPERSHIFT } from '../../placement/hosted-profile.ts';

interface Timeout {
  timeout?: string;
  timeoutSeconds?: number;
}

const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io';

function at<T>(object: unknown, path: string): T | undefined {
  return valueAt(object, path.split('.')) as T | undefined;
}

function annotation({ metadata }: KubeObject, key: string): string | undefined {
  return labelOf(metadata.annotations, key);
}

/** What the autoscaler is told about a group that may have no node to look at. */
function annotatedCapacity(object: KubeObject): ResourceList | undefined {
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

function withAnnotated(template: NodeTemplate, object: KubeObject): NodeTemplate {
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

function workerTemplate(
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
function clusterLimits(documents: Documents): NodeLimit[] {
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

type Range = Pick<ManagedGroup, 'minCount' | 'autoscaling'>;

function rangeAt(document: Document, [least, most]: string[][], members: readonly Node[]): Range {
  const [minCount, max] = [least, most].map((path) => Number(valueAt(document.object, path!)));
  if (!(max! >= 0)) return {};
  const write = most![1] === 'annotations' ? String : Number;
  const limit = limitAt(document, most!, { resource: 'nodes', most: max!, used: members.length }, write);
  return { minCount: minCount || 0, autoscaling: { limits: [limit], minPriority: EXPENDABLE_BELOW } };
}

function annotatedRange(document: Document, prefix: string, members: readonly Node[]): Range {
  const paths = ['min', 'max'].map((end) => [
    'metadata',
    'annotations',
    `${prefix}/cluster-api-autoscaler-node-group-${end}-size`,
  ]);
  return rangeAt(document, paths, members);
}

/** When a MachineHealthCheck has a lost machine deleted. One that is only for spot instances does not count. */
function repairSeconds(documents: Documents, group: string, labels: Labels): number | undefined {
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
function common(document: Document, members: readonly Node[]): Omit<ManagedGroup, 'templates'> {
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

function machineSetOf(documents: Documents, { document: { object } }: Node): string | undefined {
  const [namespace, name] = annotation(object, `${MACHINE_API}/machine`)?.split('/') ?? [];
  const machine = name === undefined ? undefined : documents.named('Machine', MACHINE_API, namespace, name);
  // A MachineSet names its machines after itself.
  return machine ? controllerOf(machine.object)?.name : name?.replace(/-[a-z0-9]{5}$/, '');
}

function openShiftRange(documents: Documents, document: Document, members: readonly Node[]): Range {
  const scaler = documents
    .of('MachineAutoscaler', OPENSHIFT_AUTOSCALING)
    .find(({ object }) => at(object, 'spec.scaleTargetRef.name') === document.object.metadata.name);
  const own = scaler
    ? rangeAt(
        scaler,
        [
          ['spec', 'minReplicas'],
          ['spec', 'maxReplicas'],
        ],
        members,
      )
    : annotatedRange(document, MACHINE_API, members);
  if (!own.autoscaling) return own;
  const threshold = at<number>(
    documents.of('ClusterAutoscaler', OPENSHIFT_AUTOSCALING)[0]?.object,
    'spec.podPriorityThreshold',
  );
  const autoscaling: Autoscaling = {
    limits: [...own.autoscaling.limits, ...documents.derived(clusterLimits)],
    minPriority: threshold ?? EXPENDABLE_BELOW,
  };
  return { ...own, autoscaling };
}

function machineSetTemplate(documents: Documents, object: KubeObject, members: readonly Node[]): NodeTemplate {
  const provider = at<Record<string, string | undefined>>(object, 'spec.template.spec.providerSpec.value') ?? {};
  const { location, zone, instanceType: aws, vmSize, machineType, numCPUs, memoryMiB } = provider;
  const own = at<string>(provider, 'placement.availabilityZone') ?? (zone && location ? `${location}-${zone}` : zone);
  const stated =
    numCPUs && memoryMiB
      ? { cpu: numCPUs, memory: `${memoryMiB}Mi`, pods: 250, 'ephemeral-storage': '100Gi' }
      : annotatedCapacity(object);
  const made = workerTemplate(documents, own ?? members[0]?.zone, aws ?? vmSize ?? machineType, stated);
  const sizes = made.sizes.length > 0 ? made.sizes : members.slice(0, 1).flatMap(sizeOf);
  return amended(
    { ...made, sizes },
    at(object, 'spec.template.spec.metadata.labels'),
    at(object, 'spec.template.spec.taints'),
  );
}

function openShiftGroup(documents: Documents, document: Document): ManagedGroup {
  const { object } = document;
  const members = membersOf(
    documents,
    object.metadata.name,
    (node) => machineSetOf(documents, node) === object.metadata.name,
  );
  const name = refKey(refOf(object));
  const asItIs = members.length > 0 && !document.previous;
  return {
    ...common(document, members),
    manager: 'OpenShift',
    templates: asItIs ? templatesLike(members) : [machineSetTemplate(documents, object, members)],
    ...openShiftRange(documents, document, members),
    repairSeconds: repairSeconds(documents, MACHINE_API, at(object, 'spec.template.metadata.labels') ?? {}),
    declaredIn: { labels: `spec.template.spec.metadata.labels of ${name}`, sizes: `the providerSpec of ${name}` },
  };
}

function surgeSettings(rolling: unknown, drainSeconds: number | undefined): UpgradeSettings {
  return {
    ...at<UpgradeSettings>(rolling, 'rollingUpdate'),
    ...(drainSeconds ? { drainSeconds, onTimeout: 'Force' } : {}),
  };
}

/** A management cluster also holds the groups of other clusters, which are left out. */
function clusterApiGroup(documents: Documents, document: Document): ManagedGroup[] {
  const { object } = document;
  const { name, namespace } = object.metadata;
  const isMember = ({ document: { object: node } }: Node): boolean => {
    const set = annotation(node, `${CLUSTER_API}/owner-name`);
    const known = documents.named('MachineSet', CLUSTER_API, namespace, set)?.object;
    return set === name || (known ? controllerOf(known)?.name : set?.replace(/-[a-z0-9]+$/, '')) === name;
  };
  const members = membersOf(documents, name, isMember);
  const clusters = documents
    .derived(nodesOf)
    .flatMap((node) => annotation(node.document.object, `${CLUSTER_API}/cluster-name`) ?? []);
  if (
    members.length === 0 &&
    (clusters.length > 0 || isExported(object)) &&
    !clusters.includes(at(object, 'spec.clusterName') ?? '')
  )
    return [];
  const capacity = annotatedCapacity(object);
  const fromZero = {
    ...systemTemplate(documents, at(object, 'spec.template.spec.failureDomain')),
    sizes: capacity ? [{ capacity, allocatable: capacity }] : [],
  };
  const drain =
    at<number>(object, 'spec.template.spec.deletion.nodeDrainTimeoutSeconds') ??
    parseDuration(at(object, 'spec.template.spec.nodeDrainTimeout'));
  const own = `${object.kind} ${qualifiedName(object.metadata)}`;
  return [
    {
      ...common(document, members),
      manager: 'Cluster API',
      templates: members.length > 0 ? templatesLike(members) : [withAnnotated(fromZero, object)],
      ...annotatedRange(document, CLUSTER_API, members),
      repairSeconds: repairSeconds(documents, CLUSTER_API, {
        [`${CLUSTER_API}/deployment-name`]: name,
        ...at<Labels>(object, 'spec.template.metadata.labels'),
      }),
      declaredIn:
        members.length > 0
          ? undefined
          : {
              labels: `the annotation ${CAPACITY}/labels of ${own}`,
              sizes: `the annotations ${CAPACITY}/cpu and memory of ${own}`,
            },
      upgrade: surgeSettings(at(object, 'spec.rollout.strategy') ?? at(object, 'spec.strategy'), drain),
    },
  ];
}

/** A NodePool counts only beside its own nodes, as it lives in another cluster than they do. */
function hyperShiftGroup(documents: Documents, document: Document): ManagedGroup[] {
  const { object } = document;
  const members = membersOf(
    documents,
    object.metadata.name,
    ({ labels }) => labels[`${HYPERSHIFT}/nodePool`] === object.metadata.name,
  );
  if (members.length === 0) return [];
  const management =
    at<{ upgradeType?: string; autoRepair?: boolean; replace?: object; inPlace?: object }>(object, 'spec.management') ??
    {};
  const inPlace: UpgradeSettings = { strategy: 'InPlace', ...management.inPlace };
  return [
    {
      ...common(document, members),
      manager: 'HyperShift',
      templates: templatesLike(members).map((each) =>
        amended(each, at(object, 'spec.nodeLabels'), at(object, 'spec.taints')),
      ),
      ...rangeAt(
        document,
        ['min', 'max'].map((end) => ['spec', 'autoScaling', end]),
        members,
      ),
      repairSeconds: management.autoRepair ? 480 : undefined,
      upgrade:
        management.upgradeType === 'InPlace'
          ? inPlace
          : surgeSettings(management.replace, parseDuration(at(object, 'spec.nodeDrainTimeout'))),
    },
  ];
}

export function machineGroups(documents: Documents): ManagedGroup[] {
  const unowned = documents.of('MachineSet', CLUSTER_API).filter(({ object }) => !controllerOf(object));
  return [
    ...documents.of('MachineSet', MACHINE_API).map((document) => openShiftGroup(documents, document)),
    ...[...documents.of('MachineDeployment', CLUSTER_API), ...unowned].flatMap((document) =>
      clusterApiGroup(documents, document),
    ),
    ...documents.of('NodePool', HYPERSHIFT).flatMap((document) => hyperShiftGroup(documents, document)),
  ];
}
