// Turns an entry of the catalog of OpenShift's own workloads into Kubernetes objects.
import { HOSTNAME } from '../../model/objects.ts';
import type { IntOrPercent, KubeObject, Labels, PdbSpec, PodSpec } from '../../model/objects.ts';

/** One of OpenShift's own workloads. */
export interface Component {
  /** `namespace/name`, without the namespace's `openshift-` prefix. */
  id: string;
  /** Millicores and MiB of one pod. */
  requests: [number, number];
  /** `system-cluster-critical` if absent. */
  priority?: string;
  pod?: PodSpec;
  hostPorts?: number[];
  /** The optional cluster capability that installs it. */
  capability?: string;
}

export interface Controlled extends Component {
  /** `Deployment` if absent. */
  kind?: 'DaemonSet' | 'Prometheus' | 'Alertmanager' | 'ThanosRuler';
  replicas?: number;
  /** Whether required anti-affinity keeps the replicas on separate nodes. */
  onePerNode?: boolean;
  /** The rolling update's maxSurge and maxUnavailable. They default to 0 and 1. */
  rollout?: [IntOrPercent, IntOrPercent];
  pdb?: PdbSpec;
  pdbName?: string;
}

export const NODE_CRITICAL = 'system-node-critical';
export const USER_CRITICAL = 'openshift-user-critical';

function metadataOf({ id }: Component): { namespace: string; name: string } {
  const [namespace, name] = id.split('/');
  return { namespace: `openshift-${namespace}`, name: name! };
}

function podSpec({ id, requests: [cpu, memory], priority, pod, hostPorts }: Component): PodSpec {
  const container = {
    name: id.split('/')[1]!,
    resources: { requests: { cpu: `${cpu}m`, memory: `${memory}Mi` } },
    ...(hostPorts && { ports: hostPorts.map((port) => ({ containerPort: port, hostPort: port })) }),
  };
  return { containers: [container], priorityClassName: priority ?? 'system-cluster-critical', ...pod };
}

export function pdbObject(component: Component, name: string, matchLabels: Labels, spec: PdbSpec): KubeObject {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { ...metadataOf(component), name },
    spec: { selector: { matchLabels }, ...spec },
  };
}

/** The component's pod for one node: a static pod or, with `labels`, a bare one. */
export function nodePod(component: Component, nodeName: string, labels?: Labels): KubeObject {
  const { namespace, name } = metadataOf(component);
  const marks = labels ? { labels } : { annotations: { 'kubernetes.io/config.mirror': '' } };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name: `${name}-${nodeName}`, ...marks },
    spec: { ...podSpec(component), nodeName, tolerations: [{ operator: 'Exists' }] },
  };
}

function workloadObject(component: Controlled, labels: Labels): KubeObject {
  const { kind = 'Deployment', replicas = 1, onePerNode } = component;
  const metadata = metadataOf(component);
  const spec = podSpec(component);
  if (onePerNode && replicas > 1) {
    const term = { labelSelector: { matchLabels: labels }, topologyKey: HOSTNAME };
    spec.affinity = { ...spec.affinity, podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  }
  if (kind !== 'Deployment' && kind !== 'DaemonSet') {
    const { containers, ...placement } = spec;
    const own = { ...placement, replicas, podMetadata: { labels }, resources: containers![0]!.resources };
    return { apiVersion: 'monitoring.coreos.com/v1', kind, metadata, spec: own };
  }
  const common = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
  if (kind === 'DaemonSet') return { apiVersion: 'apps/v1', kind, metadata, spec: common };
  const [maxSurge, maxUnavailable] = component.rollout ?? [0, 1];
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } };
  return { apiVersion: 'apps/v1', kind, metadata, spec: { ...common, replicas, strategy } };
}

/** The workload and, if it has more than one replica, its PodDisruptionBudget. */
export function controlledObjects(component: Controlled): KubeObject[] {
  const { name } = metadataOf(component);
  const labels = { app: name === 'user-workload' ? component.pdbName! : name };
  const { replicas = 1, pdb, pdbName = name } = component;
  const workload = workloadObject(component, labels);
  if (!pdb || replicas < 2) return [workload];
  const spec = { ...pdb, unhealthyPodEvictionPolicy: 'AlwaysAllow' };
  return [workload, pdbObject(component, pdbName, labels, spec)];
}
