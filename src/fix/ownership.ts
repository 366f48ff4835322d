import { controllerOf } from '../model/document.ts';
import type { KubeObject, OwnerReference } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';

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

/** Names the operator's custom resource that the workload is, or belongs to. */
export function operatorResourceOf({ ref, document }: Workload): string | undefined {
  const owner = document && ownerOf(document.object);
  const resource = [owner, ref].find((each) => each && each.kind !== 'Node' && !PLAIN_KINDS.has(each.kind));
  return resource && `${resource.kind} ${resource.name}`;
}
