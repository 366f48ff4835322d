// The labels, tolerations and affinities that HyperShift gives the pods of a hosted control plane.
import { HOSTNAME } from '../model/objects.ts';
import type { Affinity, NodeSelectorTerm, Toleration } from '../model/objects.ts';

export const HYPERSHIFT = 'hypershift.openshift.io';
/** Label and taint of the nodes that serve any hosted control plane. */
export const SHARED_POOL = `${HYPERSHIFT}/control-plane`;
/** Label and taint of the nodes that serve one. The value is its namespace. */
export const OWN_POOL = `${HYPERSHIFT}/cluster`;
/** Label and taint of the nodes kept for API servers and routers, and the label of those pods. */
export const REQUEST_SERVING = `${HYPERSHIFT}/request-serving-component`;
/** On pods. The value is their namespace. */
export const CONTROL_PLANE_LABEL = `${HYPERSHIFT}/hosted-control-plane`;

export function hostedTolerations(namespace: string): Toleration[] {
  return [
    { key: SHARED_POOL, operator: 'Equal', value: 'true', effect: 'NoSchedule' },
    { key: OWN_POOL, operator: 'Equal', value: namespace, effect: 'NoSchedule' },
  ];
}

function labelled(key: string, value: string): NodeSelectorTerm {
  return { matchExpressions: [{ key, operator: 'In', values: [value] }] };
}

export function hostedAffinity(namespace: string): Affinity {
  const labelSelector = { matchLabels: { [CONTROL_PLANE_LABEL]: namespace } };
  return {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 50, preference: labelled(SHARED_POOL, 'true') },
        { weight: 100, preference: labelled(OWN_POOL, namespace) },
      ],
    },
    podAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, podAffinityTerm: { labelSelector, topologyKey: HOSTNAME } },
      ],
    },
  };
}
