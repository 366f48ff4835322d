// The fields that Stowage reads of the objects that describe node groups.
import {
  anyText,
  type Decoder,
  flag,
  integer,
  intOrPercent,
  list,
  mapOf,
  someFields,
  text,
} from '../../model/decode.ts';
import { defineKind, type Kind } from '../../model/schema/kind.ts';
import { labels, resourceList, texts } from '../../model/schema/metadata.ts';
import { taints } from '../../model/schema/pod.ts';
import { CLUSTER_API, MACHINE_API } from '../machines/kinds.ts';
import { NODE_GROUP_KIND } from './node-group.ts';
import { HYPERSHIFT } from '../../placement/hosted-profile.ts';

export const KARPENTER = 'karpenter.sh';

export const OPENSHIFT_AUTOSCALING = 'autoscaling.openshift.io';
/** The cluster autoscaler's status ConfigMap is kept as an object of this group, with its numbers alone. */
export const STATUS_GROUP = 'autoscaler.stowage.dev';

/** A template may leave a count as `${VARIABLE}`. */
const orVariable =
  (decode: Decoder): Decoder =>
  (value) =>
    typeof value === 'string' && value.startsWith('${') ? undefined : decode(value);
const count = orVariable(integer(0));
const amount = orVariable((value) => intOrPercent(/^\d+$/.test(String(value)) ? Number(value) : value));
const rolling = someFields({ type: anyText, rollingUpdate: someFields({ maxSurge: amount, maxUnavailable: amount }) });
const range = someFields({ min: count, max: count });
const scalars = list((value) => String(value));
const kubelet = someFields({ maxPods: count });
const timeouts = list(someFields({ timeout: anyText, timeoutSeconds: count }));
const healthCheck = {
  spec: someFields({
    selector: someFields({ matchLabels: labels }),
    unhealthyConditions: timeouts,
    checks: someFields({ unhealthyNodeConditions: timeouts }),
  }),
};

function kind(name: string, scope: 'Namespaced' | 'Cluster', shape: Record<string, Decoder>): Kind {
  return defineKind(name, scope, shape, { unknown: 'drop' });
}

const machineDeployment = {
  spec: someFields({
    clusterName: anyText,
    replicas: count,
    strategy: rolling,
    rollout: someFields({ strategy: rolling }),
    template: someFields({
      metadata: someFields({ labels: mapOf(anyText, '') }),
      spec: someFields({
        failureDomain: anyText,
        nodeDrainTimeout: anyText,
        deletion: someFields({ nodeDrainTimeoutSeconds: count }),
      }),
    }),
  }),
};

export const NODE_GROUP_KINDS: Kind[] = [
  NODE_GROUP_KIND,
  kind(`NodePool.${KARPENTER}`, 'Cluster', {
    spec: someFields({
      weight: integer(),
      replicas: count,
      limits: resourceList,
      disruption: someFields({ budgets: list(someFields({ nodes: amount, reasons: texts, schedule: text })) }),
      template: someFields({
        metadata: someFields({ labels }),
        spec: someFields({
          nodeClassRef: someFields({ group: text, kind: text, name: text }),
          requirements: list(someFields({ key: text, operator: text, values: scalars })),
          taints,
          expireAfter: text,
          terminationGracePeriod: text,
        }),
      }),
    }),
    status: someFields({ resources: resourceList }),
  }),
  kind('EC2NodeClass.karpenter.k8s.aws', 'Cluster', {
    spec: someFields({ kubelet }),
    status: someFields({ subnets: list(someFields({ zone: text })) }),
  }),
  kind(`MachineSet.${MACHINE_API}`, 'Namespaced', {
    spec: someFields({
      replicas: count,
      template: someFields({
        metadata: someFields({ labels }),
        spec: someFields({
          metadata: someFields({ labels }),
          taints,
          providerSpec: someFields({
            value: someFields({
              placement: someFields({ availabilityZone: anyText }),
              ...Object.fromEntries(
                ['zone', 'location', 'instanceType', 'vmSize', 'machineType'].map((name) => [name, anyText]),
              ),
              numCPUs: count,
              memoryMiB: count,
            }),
          }),
        }),
      }),
    }),
  }),
  kind(`MachineAutoscaler.${OPENSHIFT_AUTOSCALING}`, 'Namespaced', {
    spec: someFields({ minReplicas: count, maxReplicas: count, scaleTargetRef: someFields({ name: text }) }),
  }),
  kind(`ClusterAutoscaler.${OPENSHIFT_AUTOSCALING}`, 'Cluster', {
    spec: someFields({
      podPriorityThreshold: integer(),
      resourceLimits: someFields({ maxNodesTotal: count, cores: range, memory: range }),
    }),
  }),
  kind(`MachineHealthCheck.${MACHINE_API}`, 'Namespaced', healthCheck),
  kind(`MachineHealthCheck.${CLUSTER_API}`, 'Namespaced', healthCheck),
  kind(`MachineDeployment.${CLUSTER_API}`, 'Namespaced', machineDeployment),
  kind(`MachineSet.${CLUSTER_API}`, 'Namespaced', machineDeployment),
  kind(`NodePool.${HYPERSHIFT}`, 'Namespaced', {
    spec: someFields({
      replicas: count,
      autoScaling: range,
      nodeLabels: labels,
      taints,
      nodeDrainTimeout: anyText,
      platform: someFields({ aws: someFields({ instanceType: anyText }), azure: someFields({ vmSize: anyText }) }),
      management: someFields({
        upgradeType: text,
        autoRepair: flag,
        replace: rolling,
        inPlace: someFields({ maxUnavailable: amount }),
      }),
    }),
  }),
  kind(`AutoscalerStatus.${STATUS_GROUP}`, 'Cluster', {
    groups: list(someFields({ name: text, min: count, max: count })),
  }),
];
