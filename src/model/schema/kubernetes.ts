import { anyText, FieldError, fields, flag, integer, intOrPercent, list, oneOf, quantity, text } from '../decode.ts';
import type { PdbSpec } from '../objects.ts';
import { ATTACHED_IN_TREE, IN_TREE_PLUGINS } from '../volume-drivers.ts';
import { defineKind } from './kind.ts';
import type { Kind } from './kind.ts';
import { conditions, labels, labelSelector, texts } from './metadata.ts';
import { claimSpec, nodeSelectorTerms, taints, tolerations } from './pod.ts';
import { QUOTA_KIND } from './quota.ts';
import { containerAmounts, nodeAmounts, rangeLimits, storageAmounts } from './resources.ts';
import { CONFIGURATION_KINDS } from './scheduler.ts';
import { WORKLOAD_KINDS } from './workloads.ts';
import { EVENT_KIND } from './event.ts';

const phase = fields({ phase: text });

const pdbSpec = fields<PdbSpec>(
  {
    selector: labelSelector,
    minAvailable: intOrPercent,
    maxUnavailable: intOrPercent,
    unhealthyPodEvictionPolicy: oneOf('IfHealthyBudget', 'AlwaysAllow'),
  },
  {
    check: ({ minAvailable, maxUnavailable }) => {
      if (minAvailable !== undefined && maxUnavailable !== undefined) {
        throw new FieldError('minAvailable and maxUnavailable cannot both be set');
      }
    },
  },
);

const DROP = { unknown: 'drop' } as const;
const subresources = fields({ scale: fields({ specReplicasPath: anyText }, DROP) }, DROP);

const pdbCondition = fields<{ reason?: string }>({ reason: anyText, message: anyText }, DROP);
const syncFailures = list((value) => {
  const condition = pdbCondition(value);
  return condition.reason === 'SyncFailed' ? condition : undefined;
});

const webhooks = list(
  fields({
    name: text,
    failurePolicy: oneOf('Fail', 'Ignore'),
    clientConfig: fields({ service: fields({ namespace: text, name: text }) }),
    rules: list(fields({ apiGroups: texts, operations: texts, resources: texts, scope: text })),
    namespaceSelector: labelSelector,
    objectSelector: labelSelector,
    matchConditions: list(fields({ name: text })),
  }),
);

/** Only which one a volume has matters. */
const inTreeSources = Object.fromEntries(
  [...IN_TREE_PLUGINS.map(({ field }) => field), ...ATTACHED_IN_TREE].map((field) => [field, fields({ fsType: text })]),
);

const STORAGE_KINDS: Kind[] = [
  defineKind('PersistentVolumeClaim', 'Namespaced', { spec: claimSpec, status: phase }),
  defineKind('PersistentVolume', 'Cluster', {
    spec: fields({
      capacity: storageAmounts,
      accessModes: texts,
      storageClassName: text,
      volumeMode: text,
      volumeAttributesClassName: text,
      claimRef: fields({ namespace: text, name: text }),
      nodeAffinity: fields({ required: nodeSelectorTerms }),
      csi: fields({ driver: text }),
      ...inTreeSources,
    }),
    status: phase,
  }),
  defineKind('StorageClass.storage.k8s.io', 'Cluster', {
    provisioner: text,
    volumeBindingMode: oneOf('Immediate', 'WaitForFirstConsumer'),
    allowedTopologies: list(fields({ matchLabelExpressions: list(fields({ key: text, values: texts })) })),
  }),
  defineKind('CSIDriver.storage.k8s.io', 'Cluster', {
    spec: fields({ storageCapacity: flag, preventPodSchedulingIfMissing: flag, attachRequired: flag }),
  }),
  defineKind('CSINode.storage.k8s.io', 'Cluster', {
    spec: fields({
      drivers: list(fields({ name: text, topologyKeys: texts, allocatable: fields({ count: integer(0) }) })),
    }),
  }),
  defineKind('CSIStorageCapacity.storage.k8s.io', 'Namespaced', {
    storageClassName: text,
    nodeTopology: labelSelector,
    capacity: quantity,
    maximumVolumeSize: quantity,
  }),
  defineKind('VolumeAttachment.storage.k8s.io', 'Cluster', {
    spec: fields({ attacher: text, nodeName: text, source: fields({ persistentVolumeName: text }) }),
  }),
];

export const KUBERNETES_KINDS: Kind[] = [
  EVENT_KIND,
  ...WORKLOAD_KINDS,
  ...STORAGE_KINDS,
  ...CONFIGURATION_KINDS,
  defineKind('Node', 'Cluster', {
    spec: fields({ unschedulable: flag, taints }),
    status: fields({
      allocatable: nodeAmounts,
      capacity: nodeAmounts,
      conditions: conditions('Ready', 'DiskPressure', 'NetworkUnavailable'),
      images: list(fields({ names: list(anyText), sizeBytes: integer() })),
      nodeInfo: fields({ kubeletVersion: anyText }, { unknown: 'drop' }),
    }),
  }),
  defineKind('Namespace', 'Cluster', {}),
  defineKind('DeviceClass.resource.k8s.io', 'Cluster', { spec: fields({ extendedResourceName: text }) }),
  defineKind('Service', 'Namespaced', { spec: fields({ selector: labels }) }),
  defineKind('PodDisruptionBudget.policy', 'Namespaced', {
    spec: pdbSpec,
    status: fields({
      expectedPods: integer(),
      currentHealthy: integer(),
      disruptionsAllowed: integer(),
      conditions: syncFailures,
    }),
  }),
  defineKind('CustomResourceDefinition.apiextensions.k8s.io', 'Cluster', {
    spec: fields(
      {
        group: anyText,
        names: fields({ kind: anyText }, DROP),
        subresources,
        versions: list(fields({ subresources }, DROP)),
      },
      DROP,
    ),
  }),
  defineKind('PriorityClass.scheduling.k8s.io', 'Cluster', {
    value: integer(),
    globalDefault: flag,
    preemptionPolicy: oneOf('Never', 'PreemptLowerPriority'),
  }),
  defineKind('RuntimeClass.node.k8s.io', 'Cluster', {
    overhead: fields({ podFixed: containerAmounts }),
    scheduling: fields({ nodeSelector: labels, tolerations }),
  }),
  defineKind('LimitRange', 'Namespaced', { spec: fields({ limits: rangeLimits }) }),
  QUOTA_KIND,
  defineKind('HorizontalPodAutoscaler.autoscaling', 'Namespaced', {
    spec: fields(
      { scaleTargetRef: fields({ kind: text, name: text }), minReplicas: integer(0), maxReplicas: integer(1) },
      { required: ['scaleTargetRef', 'maxReplicas'] },
    ),
  }),
  defineKind('MutatingWebhookConfiguration.admissionregistration.k8s.io', 'Cluster', { webhooks }),
  defineKind('ValidatingWebhookConfiguration.admissionregistration.k8s.io', 'Cluster', { webhooks }),
];
