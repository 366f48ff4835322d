// The workloads that OpenShift itself runs, with their requests and scheduling constraints.
import { ROLE_PREFIX } from '../../model/objects.ts';
import type { Labels, PodSpec, Toleration } from '../../model/objects.ts';
import { NETWORK_UNAVAILABLE, NOT_READY, UNREACHABLE } from '../../model/taints.ts';
import { CONTROL_PLANE, INFRA, MASTER } from '../topology/roles.ts';
import { NODE_CRITICAL, USER_CRITICAL } from './component.ts';
import type { Component, Controlled } from './component.ts';

export const LINUX: Labels = { 'kubernetes.io/os': 'linux' };

const tolerateAll = (key: string): Toleration => ({ key, operator: 'Exists' });
const tolerateNoSchedule = (key: string): Toleration => ({ ...tolerateAll(key), effect: 'NoSchedule' });
const tolerateTwoMinutes = (key: string): Toleration => ({
  ...tolerateAll(key),
  effect: 'NoExecute',
  tolerationSeconds: 120,
});
const onMasters = (...more: Toleration[]): PodSpec => ({
  nodeSelector: { [MASTER]: '' },
  tolerations: [tolerateNoSchedule(MASTER), ...more],
});

const SHORT_NODE_OUTAGE = [tolerateTwoMinutes(UNREACHABLE), tolerateTwoMinutes(NOT_READY)];
const BEFORE_THE_NETWORK = [tolerateNoSchedule(NETWORK_UNAVAILABLE), tolerateNoSchedule(NOT_READY)];
export const OPERATOR = onMasters(...SHORT_NODE_OUTAGE);
export const ON_EVERY_NODE: PodSpec = { nodeSelector: LINUX, tolerations: [{ operator: 'Exists' }] };
export const ON_LINUX: PodSpec = { nodeSelector: LINUX };

export const ETCD: Component = { id: 'etcd/etcd', requests: [370, 960], priority: NODE_CRITICAL };

/** The static pods of a control-plane node, other than etcd. Each has a guard pod. */
export const CONTROL_PLANE_PODS: Component[] = [
  { id: 'kube-apiserver/kube-apiserver', requests: [290, 1224], priority: NODE_CRITICAL },
  { id: 'kube-controller-manager/kube-controller-manager', requests: [80, 500], priority: NODE_CRITICAL },
  { id: 'kube-scheduler/openshift-kube-scheduler', requests: [25, 150], priority: NODE_CRITICAL },
];

export const CRIO_PROXY: Component = { id: 'machine-config-operator/kube-rbac-proxy-crio', requests: [20, 50] };

export const NODE_AGENTS: Controlled[] = (
  [
    { id: 'ovn-kubernetes/ovnkube-node', requests: [120, 1630] },
    { id: 'multus/multus', requests: [10, 65] },
    { id: 'multus/multus-additional-cni-plugins', requests: [10, 10] },
    { id: 'multus/network-metrics-daemon', requests: [20, 120], priority: USER_CRITICAL },
    { id: 'network-diagnostics/network-check-target', requests: [10, 15], priority: USER_CRITICAL },
    { id: 'network-operator/iptables-alerter', requests: [10, 65], priority: USER_CRITICAL },
    { id: 'machine-config-operator/machine-config-daemon', requests: [40, 100] },
    { id: 'monitoring/node-exporter', requests: [9, 47], priority: undefined },
    { id: 'cluster-node-tuning-operator/tuned', requests: [10, 50], capability: 'NodeTuning' },
    { id: 'image-registry/node-ca', requests: [10, 10], priority: undefined, capability: 'ImageRegistry' },
    { id: 'dns/node-resolver', requests: [5, 21] },
    { id: 'dns/dns-default', requests: [60, 110], pod: { ...ON_LINUX, tolerations: [tolerateAll(MASTER)] } },
    {
      id: 'ingress-canary/ingress-canary',
      requests: [10, 20],
      priority: undefined,
      pod: { ...ON_LINUX, tolerations: [tolerateAll(INFRA)] },
      capability: 'Ingress',
    },
  ] satisfies Component[]
).map((agent) => ({ kind: 'DaemonSet', priority: NODE_CRITICAL, pod: ON_EVERY_NODE, ...agent }));

/** The workloads that run on control-plane nodes, and so are absent from a hosted cluster. */
export function controlPlaneComponents(masters: number): Controlled[] {
  const perMaster = { replicas: masters, onePerNode: true, pod: OPERATOR };
  const apiServer = { ...perMaster, priority: NODE_CRITICAL, pdb: { maxUnavailable: 1 } };
  const operator = (id: string, memory: number, capability?: string): Controlled => {
    return { id, requests: [10, memory], pod: OPERATOR, capability };
  };
  const machineConfig = onMasters(...SHORT_NODE_OUTAGE, tolerateNoSchedule(CONTROL_PLANE));
  return [
    { ...apiServer, id: 'apiserver/apiserver', requests: [110, 250], pdbName: 'openshift-apiserver-pdb' },
    { ...apiServer, id: 'oauth-apiserver/apiserver', requests: [150, 200], pdbName: 'oauth-apiserver-pdb' },
    {
      ...perMaster,
      id: 'authentication/oauth-openshift',
      requests: [10, 50],
      rollout: [masters, Math.max(masters - 1, 1)],
    },
    {
      id: 'cluster-version/cluster-version-operator',
      requests: [20, 50],
      pod: onMasters(...SHORT_NODE_OUTAGE, ...BEFORE_THE_NETWORK),
    },
    operator('etcd-operator/etcd-operator', 50),
    operator('ingress-operator/ingress-operator', 56, 'Ingress'),
    operator('dns-operator/dns-operator', 29),
    operator('console-operator/console-operator', 100, 'Console'),
    operator('image-registry/cluster-image-registry-operator', 50, 'ImageRegistry'),
    { id: 'network-operator/network-operator', requests: [10, 50], pod: onMasters(...BEFORE_THE_NETWORK) },
    {
      id: 'ovn-kubernetes/ovnkube-control-plane',
      requests: [20, 320],
      replicas: Math.min(masters, 2),
      hostPorts: [9108],
      pod: { ...OPERATOR, tolerations: [MASTER, NOT_READY, UNREACHABLE, NETWORK_UNAVAILABLE].map(tolerateAll) },
    },
    { id: 'machine-config-operator/machine-config-operator', requests: [20, 50], pod: machineConfig },
    { id: 'machine-config-operator/machine-config-controller', requests: [40, 100], pod: machineConfig },
    {
      kind: 'DaemonSet',
      id: 'machine-config-operator/machine-config-server',
      requests: [20, 50],
      pod: onMasters(tolerateNoSchedule(CONTROL_PLANE), tolerateNoSchedule(`${ROLE_PREFIX}etcd`)),
    },
    {
      kind: 'DaemonSet',
      id: 'network-node-identity/network-node-identity',
      requests: [20, 100],
      priority: NODE_CRITICAL,
      pod: { ...ON_EVERY_NODE, nodeSelector: OPERATOR.nodeSelector },
    },
  ];
}

/** On a hosted cluster, which has no control-plane nodes, these run on the workers. */
export function consoleComponents(replicas: number, hosted: boolean): Controlled[] {
  const shared = {
    replicas,
    onePerNode: true,
    pod: hosted ? ON_LINUX : onMasters(tolerateTwoMinutes(UNREACHABLE)),
    pdb: { maxUnavailable: 1 },
    capability: 'Console',
  };
  return [
    { ...shared, id: 'console/console', requests: [10, 100], rollout: [3, 1] },
    { ...shared, id: 'console/downloads', requests: [10, 50], rollout: [3, 1] },
  ];
}

export function monitoringComponents(replicas: number, hosted: boolean): Controlled[] {
  const paired = { replicas, onePerNode: true, pod: ON_LINUX, pdb: { minAvailable: 1 } };
  return [
    { ...paired, kind: 'Prometheus', id: 'monitoring/k8s', requests: [73, 1064], pdbName: 'prometheus-k8s' },
    {
      ...paired,
      kind: 'Alertmanager',
      id: 'monitoring/main',
      requests: [8, 110],
      pdb: { maxUnavailable: 1 },
      pdbName: 'alertmanager-main',
    },
    { ...paired, id: 'monitoring/thanos-querier', requests: [15, 87], pdbName: 'thanos-querier-pdb' },
    { ...paired, id: 'monitoring/monitoring-plugin', requests: [10, 50], capability: 'Console' },
    {
      ...paired,
      id: 'monitoring/metrics-server',
      requests: [1, 40],
      pod: { ...ON_LINUX, tolerations: [tolerateNoSchedule(MASTER)] },
    },
    { ...paired, id: 'monitoring/prometheus-operator-admission-webhook', requests: [5, 30], pod: {} },
    { id: 'monitoring/prometheus-operator', requests: [6, 165], pod: hosted ? ON_LINUX : onMasters() },
    { id: 'monitoring/kube-state-metrics', requests: [4, 110], pod: ON_LINUX },
    { id: 'monitoring/openshift-state-metrics', requests: [3, 72], pod: ON_LINUX },
    { id: 'monitoring/telemeter-client', requests: [3, 70], pod: ON_LINUX },
  ];
}

export function userWorkloadMonitoring(replicas: number, hosted: boolean): Controlled[] {
  const id = 'user-workload-monitoring/user-workload';
  const paired = { id, replicas, onePerNode: true, pod: ON_LINUX, priority: USER_CRITICAL, pdb: { maxUnavailable: 1 } };
  return [
    { ...paired, kind: 'Prometheus', requests: [6, 30], pdbName: 'prometheus-user-workload' },
    { ...paired, kind: 'ThanosRuler', requests: [1, 21], pdbName: 'thanos-ruler-user-workload' },
    { ...paired, kind: 'Alertmanager', requests: [4, 40], pdbName: 'alertmanager-user-workload' },
    { id: 'user-workload-monitoring/prometheus-operator', requests: [2, 27], pod: hosted ? ON_LINUX : onMasters() },
  ];
}
