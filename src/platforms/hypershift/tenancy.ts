// Summarizes which nodes each hosted control plane runs on.
import type { Cluster } from '../../model/cluster.ts';
import { compareText, groupBy, unique } from '../../model/collections.ts';
import { CONTROL_PLANE_LABEL } from '../../placement/hosted-profile.ts';

export interface HostedControlPlane {
  namespace: string;
  /** The number of its pods, including Pending ones. */
  pods: number;
  pending: number;
  nodes: string[];
}

/** Where each hosted control plane's pods are. */
export function hostedControlPlanes(cluster: Cluster): HostedControlPlane[] {
  const hosted = [...cluster.pods()].filter(({ template }) => template.labels[CONTROL_PLANE_LABEL] !== undefined);
  return [...groupBy(hosted, ({ template }) => template.namespace)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([namespace, pods]) => ({
      namespace,
      pods: pods.length,
      pending: pods.filter(({ node }) => !node).length,
      nodes: unique(pods.flatMap(({ node }) => node?.name ?? [])).sort(compareText),
    }));
}
