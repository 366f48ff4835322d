// The node groups of OpenShift's MachineSets, listed with those of Cluster API and HyperShift.
import { controllerOf, type Document, type Documents, refKey, refOf } from '../../model/document.ts';
import type { Autoscaling, NodeTemplate } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import type { KubeObject } from '../../model/objects.ts';
import { CLUSTER_API, MACHINE_API } from '../machines/kinds.ts';
import { amended, EXPENDABLE_BELOW, type ManagedGroup, membersOf, sizeOf, templatesLike } from './group.ts';
import { OPENSHIFT_AUTOSCALING } from './kinds.ts';
import { HYPERSHIFT } from '../../placement/hosted-profile.ts';
import { clusterApiGroup, hyperShiftGroup } from './cluster-api.ts';
import {
  at,
  annotation,
  annotatedCapacity,
  workerTemplate,
  clusterLimits,
  rangeAt,
  annotatedRange,
  repairSeconds,
  common,
  type GroupRange,
} from './machine-api.ts';

function machineSetOf(documents: Documents, { document: { object } }: Node): string | undefined {
  const [namespace, name] = annotation(object, `${MACHINE_API}/machine`)?.split('/') ?? [];
  const machine = name === undefined ? undefined : documents.named('Machine', MACHINE_API, namespace, name);
  // A MachineSet names its machines after itself.
  return machine ? controllerOf(machine.object)?.name : name?.replace(/-[a-z0-9]{5}$/, '');
}

function openShiftRange(documents: Documents, document: Document, members: readonly Node[]): GroupRange {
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
