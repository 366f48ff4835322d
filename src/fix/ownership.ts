import { controllerOf, groupOf } from '../model/document.ts';
import type { KubeObject, OwnerReference } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import type { InputIndex } from './input-index.ts';

export type NamedOwner = Pick<OwnerReference, 'kind' | 'name'> & { apiVersion?: string };

/** The kinds that only run a pod template, and know nothing of the application in it. */
const PLAIN_KINDS = new Set([
  'Pod',
  'Deployment',
  'ReplicaSet',
  'ReplicationController',
  'StatefulSet',
  'DaemonSet',
  'Job',
  'CronJob',
  'DeploymentConfig',
  'Rollout',
]);

/** Some operators, such as Strimzi and OLM, reconcile what they own without marking themselves its controller. */
export function ownerOf(object: KubeObject): OwnerReference | undefined {
  return controllerOf(object) ?? object.metadata.ownerReferences?.[0];
}

export function describeOwner({ kind, name }: NamedOwner): string {
  return `${kind} ${name}`;
}

/** The operator's custom resource that the workload is, or belongs to. */
export function operatorResourceOf(workload: Workload, inputIndex: InputIndex): NamedOwner | undefined {
  const { ref, document } = workload;
  const owners = [document, inputIndex.podsOf(workload)[0]].map((each) => each && ownerOf(each.object));
  return [...owners, ref].find((each) => each && each.kind !== 'Node' && !PLAIN_KINDS.has(each.kind));
}

/** What lets a drain pass an operator's PodDisruptionBudget, by the API group of its resource. */
const DRAIN_ADVICE = new Map<string, (resource: string) => string>([
  [
    'postgresql.cnpg.io',
    (resource) =>
      `CloudNativePG switches the primary over when its node is cordoned. Keep spec.instances of ${resource} at 2 or more, on different nodes.`,
  ],
  [
    'longhorn.io',
    () =>
      "Longhorn lifts the PodDisruptionBudget once no volume depends on the node. Give each Volume a healthy replica on another node (spec.numberOfReplicas), or set Longhorn's node-drain-policy to block-for-eviction-if-contains-last-replica.",
  ],
]);

export function drainAdviceFor(owner: NamedOwner): string {
  const resource = describeOwner(owner);
  return (
    DRAIN_ADVICE.get(groupOf({ apiVersion: owner.apiVersion ?? '' }))?.(resource) ??
    `No change is needed if the operator of ${resource} handles drains. If it does not, add a replica or change the disruption settings in ${resource}.`
  );
}
