// CloudNativePG's Cluster: one primary and its replicas, each a pod with claims of its own.

import { flag, oneOf, text } from '../../model/decode.ts';
import { qualifiedName } from '../../model/document.ts';
import { NodeState } from '../../model/node.ts';
import type { KubeObject, Labels, LabelSelector, NodeObject, PodAffinity, PodObject } from '../../model/objects.ts';
import type { PdbOperator } from '../../model/operated.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';
import type { Budget, OperatorKind, ResourceContext } from './operator-kind.ts';
import { keptApart, withPodSpec } from './read.ts';
import { ownersOfPods } from './related.ts';

interface ClusterSpec {
  instances?: number;
  enablePDB?: boolean;
  nodeMaintenanceWindow?: { inProgress?: boolean; reusePVC?: boolean };
  affinity?: { enablePodAntiAffinity?: boolean; podAntiAffinityType?: string; topologyKey?: string };
}

const GROUP = 'postgresql.cnpg.io';
const CLUSTER = 'cnpg.io/cluster';
const ROLE = 'cnpg.io/instanceRole';

const specOf = (object: KubeObject): ClusterSpec => (object.spec ?? {}) as ClusterSpec;
const instancesOf = ({ metadata }: KubeObject): Labels => ({ [CLUSTER]: metadata.name, 'cnpg.io/podRole': 'instance' });

function antiAffinityOf(object: KubeObject, additional: PodAffinity = {}): PodAffinity {
  const { enablePodAntiAffinity, podAntiAffinityType, topologyKey } = specOf(object).affinity ?? {};
  if (enablePodAntiAffinity === false) return additional;
  const own = keptApart(instancesOf(object), podAntiAffinityType === 'required', topologyKey || undefined);
  const [required, preferred] = [
    'requiredDuringSchedulingIgnoredDuringExecution',
    'preferredDuringSchedulingIgnoredDuringExecution',
  ] as const;
  return {
    [required]: [...(own[required] ?? []), ...(additional[required] ?? [])],
    [preferred]: [...(own[preferred] ?? []), ...(additional[preferred] ?? [])],
  };
}

function refine(workload: WorkloadSpec, { object }: ResourceContext): WorkloadSpec {
  const { affinity } = workload.template.spec!;
  const { name } = object.metadata;
  const members = Array.from({ length: Math.min(workload.replicas ?? 1, 1000) }, (_, at) => {
    const role = at === 0 ? 'primary' : 'replica';
    return { name: `${name}-${at + 1}`, labels: { [ROLE]: role, role } };
  });
  const podAntiAffinity = antiAffinityOf(object, affinity?.podAntiAffinity);
  const message = 'It loses its primary, and takes no writes until the operator has promoted a replica.';
  return {
    // Its Services make the scheduler spread the instances by default, as it does a StatefulSet's pods.
    ...withPodSpec(workload, { affinity: { ...affinity, podAntiAffinity } }),
    stateful: { ...workload.stateful!, start: 1, members },
    operated: { ...workload.operated!, onLoss: { labels: { [ROLE]: 'primary' }, message } },
  };
}

function budgets({ object }: ResourceContext): Budget[] {
  const { instances = 1, enablePDB, nodeMaintenanceWindow: window } = specOf(object);
  const { name } = object.metadata;
  const inMaintenance = window?.inProgress === true && window.reusePVC !== false;
  if (enablePDB === false || (inMaintenance && instances === 1)) return [];
  const selector = (role: string): LabelSelector => ({ matchLabels: { [CLUSTER]: name, [ROLE]: role } });
  const primary = { name: `${name}-primary`, spec: { selector: selector('primary'), minAvailable: 1 } };
  if (instances < 3 || inMaintenance) return [primary];
  return [primary, { name, spec: { selector: selector('replica'), minAvailable: instances - 2 } }];
}

const hasSuccessor: PdbOperator['lifts'] = (pod, cluster) =>
  [...pod.template.workload.pods].some(
    ({ ready, node }) => ready && node && node !== pod.node && !cluster.is(node, NodeState.Cordoned),
  );

/** Whether replicas run, and all of them on nodes that are cordoned already. */
function areReplicasCordoned({ object, documents }: ResourceContext): boolean {
  const nodes = documents.of<NodeObject>('Node').filter((node) => node.object.spec?.unschedulable);
  if (nodes.length === 0) return false;
  const replicas = documents.of<PodObject>('Pod').filter(({ object: { metadata } }) => {
    const { namespace, labels = {} } = metadata;
    return (
      namespace === object.metadata.namespace && labels[CLUSTER] === object.metadata.name && labels[ROLE] === 'replica'
    );
  });
  const isCordoned = (pod: PodObject): boolean =>
    nodes.some((node) => node.object.metadata.name === pod.spec?.nodeName);
  return replicas.length > 0 && replicas.every((pod) => isCordoned(pod.object));
}

/**
 * A cordon makes the operator switch the primary over, and the old primary then leaves as a replica. So the two
 * PodDisruptionBudgets act as one over all instances, which needs the sum of what they need.
 */
function duringDrain(present: Budget[], context: ResourceContext): Budget[] {
  const { object } = context;
  const { name } = object.metadata;
  const primary = present.find((each) => each.name === `${name}-primary`);
  if (!primary) return present;
  const resource = `Cluster ${qualifiedName(object.metadata)}`;
  const protects = `PodDisruptionBudget ${qualifiedName({ ...object.metadata, name: primary.name })} protects the primary`;
  const others = present.filter((each) => each !== primary);
  if ((specOf(object).instances ?? 1) < 2) {
    const remedy = `Set spec.instances to 2 or more in ${resource}, so that CloudNativePG can switch the primary over. If the database may be down during a drain, set spec.enablePDB: false instead.`;
    return [{ ...primary, cause: `${protects}, and there is no replica to switch over to`, remedy }, ...others];
  }
  if (areReplicasCordoned(context)) {
    const cause = `${protects}, and every replica that could take over is on a cordoned node`;
    const remedy = `Uncordon the node of a replica of ${resource}, or drain that node first.`;
    return [{ ...primary, cause, remedy, lifts: hasSuccessor }, ...others];
  }
  const replicas = others.find((each) => each.name === name);
  const minAvailable = 1 + Number(replicas?.spec.minAvailable ?? 0);
  const matchExpressions = [{ key: ROLE, operator: 'Exists' as const }];
  const cause = `CloudNativePG's PodDisruptionBudgets keep the primary${minAvailable > 1 ? ` and ${minAvailable - 1} of its replicas` : ''}, and no other instance is Ready`;
  const spec = { selector: { matchLabels: { [CLUSTER]: name }, matchExpressions }, minAvailable };
  return [{ name: primary.name, spec, cause }, ...others.filter((each) => each !== replicas)];
}

const claim = (name: string, at: string): NonNullable<OperatorKind['storage']>[number] => ({
  name,
  size: `${at}.size`,
  storageClassName: `${at}.storageClass`,
  claimSpec: `${at}.pvcTemplate`,
});

export const CLOUDNATIVE_PG: OperatorKind[] = [
  {
    group: GROUP,
    kind: 'Cluster',
    identity: 'Stable',
    replicas: 'spec.instances',
    container: 'postgres',
    labels: { [CLUSTER]: '{name}', 'cnpg.io/podRole': 'instance' },
    fields: {
      resources: 'spec.resources',
      image: 'spec.imageName',
      labels: 'spec.inheritedMetadata.labels',
      nodeSelector: 'spec.affinity.nodeSelector',
      nodeAffinity: 'spec.affinity.nodeAffinity',
      podAffinity: 'spec.affinity.additionalPodAffinity',
      podAntiAffinity: 'spec.affinity.additionalPodAntiAffinity',
      tolerations: 'spec.affinity.tolerations',
      topologySpreadConstraints: 'spec.topologySpreadConstraints',
      priorityClassName: 'spec.priorityClassName',
      schedulerName: 'spec.schedulerName',
      terminationGracePeriodSeconds: 'spec.stopDelay',
    },
    storage: [claim('pgdata', 'spec.storage'), { ...claim('pg-wal', 'spec.walStorage'), from: 'spec.walStorage' }],
    reads: {
      'spec.enablePDB': flag,
      'spec.nodeMaintenanceWindow.inProgress': flag,
      'spec.nodeMaintenanceWindow.reusePVC': flag,
      'spec.affinity.enablePodAntiAffinity': flag,
      'spec.affinity.podAntiAffinityType': oneOf('preferred', 'required', ''),
      'spec.affinity.topologyKey': text,
    },
    refine,
    budgets,
    duringDrain,
    impliedBy: (pods) =>
      ownersOfPods(pods, { apiVersion: `${GROUP}/v1`, kind: 'Cluster' }, ({ length }) => ({ instances: length })),
  },
];
