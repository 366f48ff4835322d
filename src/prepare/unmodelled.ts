import type { World } from '../control-plane/world.ts';
import { refOf } from '../model/document.ts';
import type { Documents, NotModelled } from '../model/document.ts';
import type { PodSpec } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import { unreadControlPlanes } from '../platforms/machines/control-planes.ts';
import { claimsOf } from '../scheduler/claims.ts';

const AUTOSCALER_IMAGE = /(^|\/)(cluster-autoscaler|karpenter\/controller)[:@]/;

function specAssumptions({ seenPending }: World, workload: Workload, spec: PodSpec): string[] {
  const reasons: string[] = [];
  if (spec.schedulerName && spec.schedulerName !== 'default-scheduler') {
    reasons.push(
      `its scheduler is ${spec.schedulerName}; it is scheduled as the default scheduler would, and not reported if that fails`,
    );
  }
  if (seenPending.has(workload) && [...workload.pods].every(({ node }) => node)) {
    reasons.push('a pod is Pending in the input, but it fits on a node, so it is assumed to be scheduled there');
  }
  if (spec.resourceClaims?.length) reasons.push('its resourceClaims are assumed to be satisfied on any node');
  if (!workload.controller.modelled && !workload.nodeBound) {
    reasons.push(
      `the kind ${workload.ref.kind} is not known; it is assumed to replace an evicted pod with an identical one`,
    );
  }
  if (spec.containers?.some(({ image = '' }) => AUTOSCALER_IMAGE.test(image))) {
    reasons.push('the nodes that this autoscaler would add are not counted');
  }
  return reasons;
}

function reasonsFor(world: World, workload: Workload): string[] {
  const pod = workload.pods.values().next().value;
  const reasons = specAssumptions(world, workload, pod?.template.spec ?? workload.spec?.template.spec ?? {});
  const claims = pod?.template.claims.length ? claimsOf(world.cluster.storage, pod) : undefined;
  return claims && 'assumed' in claims ? [...reasons, ...claims.assumed] : reasons;
}

/** Each assumption that was made, and all that the model cannot check. */
export function unmodelled(documents: Documents, world: World): NotModelled[] {
  const { nodes, workloads } = world.cluster;
  const about = (list: readonly { object: Parameters<typeof refOf>[0] }[], reason: string): NotModelled[] =>
    list.map(({ object }) => ({ object: refOf(object), reason }));
  return [
    ...about(
      nodes.filter(({ sized }) => !sized).map(({ document }) => document),
      'its capacity is not in the input, so it is assumed to have unlimited capacity',
    ),
    ...workloads.flatMap((workload) => reasonsFor(world, workload).map((reason) => ({ object: workload.ref, reason }))),
    ...about(documents.of('ResourceQuota'), 'quotas are not counted, and could refuse a new or surging pod'),
    ...unreadControlPlanes(documents),
    ...world.assumptions,
  ];
}
