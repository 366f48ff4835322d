import { HOSTNAME, ZONE } from '../../model/objects.ts';
import type { Container, KubeObject, Labels, PodAffinity, PodSpec, Taint } from '../../model/objects.ts';
import { parseLabels, requirementsOf } from '../../model/selector.ts';
import { tolerationFor } from '../../model/taints.ts';
import {
  CONTROL_PLANE_LABEL,
  hostedAffinity,
  hostedTolerations,
  OWN_POOL,
  REQUEST_SERVING,
} from '../../placement/hosted-profile.ts';
import { pdbFor } from '../operated.ts';
import type { Deployment } from '../operated.ts';
import { hostedComponentsOf } from './components.ts';
import type { HostedComponent } from './components.ts';
import {
  annotationOf,
  COMPONENT_LABEL,
  controlPlaneNamespace,
  isolatesRequestServing,
  REQUEST_OVERRIDE,
  requestServingSelector,
} from './hosted-cluster.ts';
import type { HostedCluster } from './hosted-cluster.ts';

const SERVING_TAINT: Taint = { key: REQUEST_SERVING, value: 'true', effect: 'NoSchedule' };
const ETCD_CLAIM = {
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '8Gi' } } },
};

function containersOf(cluster: HostedCluster, { name, requests, sidecars }: HostedComponent): Container[] {
  const [cpu, memory] = sidecars ?? [0, 0];
  const byName = new Map<string, Labels>([
    [name, { cpu: `${requests[0] - cpu}m`, memory: `${requests[1] - memory}Mi` }],
  ]);
  if (sidecars) byName.set('sidecars', { cpu: `${cpu}m`, memory: `${memory}Mi` });
  const prefix = `${REQUEST_OVERRIDE}${name}.`;
  for (const [key, value] of Object.entries(cluster.metadata.annotations ?? {})) {
    const container = key.slice(prefix.length);
    if (key.startsWith(prefix)) byName.set(container, { ...byName.get(container), ...parseLabels(value) });
  }
  return [...byName].map(([container, own]) => ({ name: container, resources: { requests: own } }));
}

function antiAffinity({ spec }: HostedCluster, matchLabels: Labels): PodAffinity {
  const [zone, host] = [ZONE, HOSTNAME].map((topologyKey) => ({ labelSelector: { matchLabels }, topologyKey }));
  if (spec?.platform?.type !== 'KubeVirt' && spec?.platform?.type !== 'OpenStack') {
    return { requiredDuringSchedulingIgnoredDuringExecution: [zone!, host!] };
  }
  return {
    requiredDuringSchedulingIgnoredDuringExecution: [host!],
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: zone! }],
  };
}

/** Whether the component runs on request-serving nodes that are dedicated to this cluster. */
function isIsolated(cluster: HostedCluster, { requestServing = false }: HostedComponent): boolean {
  return requestServing && isolatesRequestServing(cluster);
}

function podSpecOf(cluster: HostedCluster, component: HostedComponent, labels: Labels, replicas: number): PodSpec {
  const { priority } = component;
  const namespace = controlPlaneNamespace(cluster);
  const isolated = isIsolated(cluster, component);
  const affinity = hostedAffinity(namespace);
  if (replicas > 1) affinity.podAntiAffinity = antiAffinity(cluster, labels);
  if (isolated) {
    const matchLabels = { [REQUEST_SERVING]: 'true', [OWN_POOL]: namespace, ...requestServingSelector(cluster) };
    const nodeSelectorTerms = [{ matchExpressions: requirementsOf({ matchLabels }) }];
    affinity.nodeAffinity = {
      ...affinity.nodeAffinity,
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
    };
  }
  return {
    containers: containersOf(cluster, component),
    nodeSelector: cluster.spec?.nodeSelector,
    tolerations: [
      ...hostedTolerations(namespace),
      ...(isolated ? [tolerationFor(SERVING_TAINT)] : []),
      ...(cluster.spec?.tolerations ?? []),
    ],
    affinity,
    priorityClassName: annotationOf(cluster, `${priority}-priority-class`) || `hypershift-${priority}`,
  };
}

function rollingUpdateOf(
  { requestServing }: HostedComponent,
  replicas: number,
): { maxSurge: number; maxUnavailable: number } {
  if (replicas === 3) return { maxSurge: 0, maxUnavailable: 1 };
  return { maxSurge: 1, maxUnavailable: replicas === 2 && requestServing ? 1 : 0 };
}

function objectsOf(cluster: HostedCluster, component: HostedComponent): KubeObject[] {
  const { name, priority, requestServing } = component;
  const namespace = controlPlaneNamespace(cluster);
  const single = cluster.spec?.controllerAvailabilityPolicy === 'SingleReplica';
  const replicas = single ? 1 : isIsolated(cluster, component) ? 2 : component.replicas;
  const labels = {
    ...cluster.spec?.labels,
    app: name,
    [CONTROL_PLANE_LABEL]: namespace,
    [COMPONENT_LABEL]: name,
    ...(requestServing && { [REQUEST_SERVING]: 'true' }),
  };
  const pod = podSpecOf(cluster, component, labels, replicas);
  const rollingUpdate = rollingUpdateOf(component, replicas);
  const stateful = name === 'etcd';
  const workload: Deployment = {
    apiVersion: 'apps/v1',
    kind: stateful ? 'StatefulSet' : 'Deployment',
    metadata: { name, namespace },
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels }, spec: pod },
      ...(stateful
        ? { podManagementPolicy: 'Parallel', volumeClaimTemplates: [ETCD_CLAIM] }
        : { strategy: { type: 'RollingUpdate', rollingUpdate } }),
    },
  };
  if (priority === 'control-plane') return [workload];
  const limit = single ? { minAvailable: 1 } : { maxUnavailable: 1 };
  return [workload, pdbFor(workload, { ...limit, unhealthyPodEvictionPolicy: 'AlwaysAllow' })];
}

/** The workloads and PodDisruptionBudgets that HyperShift creates for a HostedCluster. */
export function controlPlaneOf(cluster: HostedCluster): KubeObject[] {
  return hostedComponentsOf(cluster).flatMap((component) => objectsOf(cluster, component));
}
