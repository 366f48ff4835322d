// OpenShift's smaller operators, OLM, the machine API and storage, with the requests that must-gathers show.
import { isCloud } from '../topology/roles.ts';
import { ON_EVERY_NODE, ON_LINUX, OPERATOR } from './catalog.ts';
import { type Controlled, NODE_CRITICAL } from './component.ts';

/** Each has one replica on a master: its id, millicores, MiB, and the capability that installs it. */
const SINGLE: [string, number, number, string?][] = [
  ['apiserver-operator/openshift-apiserver-operator', 10, 50],
  ['authentication-operator/authentication-operator', 20, 200],
  ['cloud-credential-operator/cloud-credential-operator', 20, 170, 'CloudCredential'],
  ['cluster-machine-approver/machine-approver', 20, 70],
  ['cluster-node-tuning-operator/cluster-node-tuning-operator', 10, 20, 'NodeTuning'],
  ['cluster-samples-operator/cluster-samples-operator', 20, 100, 'openshift-samples'],
  ['cluster-storage-operator/cluster-storage-operator', 10, 20, 'Storage'],
  ['cluster-storage-operator/csi-snapshot-controller-operator', 10, 65, 'CSISnapshot'],
  ['config-operator/openshift-config-operator', 10, 50],
  ['controller-manager-operator/openshift-controller-manager-operator', 10, 50],
  ['insights/insights-operator', 10, 30, 'Insights'],
  ['kube-apiserver-operator/kube-apiserver-operator', 10, 50],
  ['kube-controller-manager-operator/kube-controller-manager-operator', 10, 50],
  ['kube-scheduler-operator/openshift-kube-scheduler-operator', 10, 50],
  ['kube-storage-version-migrator-operator/kube-storage-version-migrator-operator', 10, 50],
  ['machine-api/cluster-autoscaler-operator', 30, 70, 'MachineAPI'],
  ['machine-api/cluster-baremetal-operator', 20, 70, 'baremetal'],
  ['machine-api/machine-api-operator', 20, 70, 'MachineAPI'],
  ['marketplace/marketplace-operator', 10, 50, 'marketplace'],
  ['marketplace/certified-operators', 10, 50, 'marketplace'],
  ['marketplace/community-operators', 10, 50, 'marketplace'],
  ['marketplace/redhat-marketplace', 10, 50, 'marketplace'],
  ['marketplace/redhat-operators', 10, 50, 'marketplace'],
  ['monitoring/cluster-monitoring-operator', 11, 95],
  ['operator-lifecycle-manager/catalog-operator', 10, 80, 'OperatorLifecycleManager'],
  ['operator-lifecycle-manager/olm-operator', 10, 160, 'OperatorLifecycleManager'],
  ['operator-lifecycle-manager/package-server-manager', 10, 50, 'OperatorLifecycleManager'],
  ['service-ca-operator/service-ca-operator', 10, 80],
  ['service-ca/service-ca', 10, 120],
];

function paired(masters: number): Pick<Controlled, 'replicas' | 'onePerNode' | 'pod' | 'pdb'> {
  return { replicas: Math.min(masters, 2), onePerNode: true, pod: OPERATOR, pdb: { maxUnavailable: 1 } };
}

export function clusterOperators(masters: number, provider: string): Controlled[] {
  const machines: Controlled = {
    id: 'machine-api/machine-api-controllers',
    requests: [70, 140],
    pod: OPERATOR,
    capability: 'MachineAPI',
  };
  return [
    ...SINGLE.map(([id, cpu, memory, capability]): Controlled => ({
      id,
      requests: [cpu, memory],
      pod: OPERATOR,
      capability,
    })),
    ...(provider === 'None' || provider === 'External' ? [] : [machines]),
    {
      ...paired(masters),
      id: 'operator-lifecycle-manager/packageserver',
      requests: [10, 50],
      capability: 'OperatorLifecycleManager',
    },
    {
      ...paired(masters),
      id: 'cluster-storage-operator/csi-snapshot-controller',
      requests: [10, 50],
      capability: 'CSISnapshot',
    },
    { ...paired(masters), id: 'multus/multus-admission-controller', requests: [20, 70], pdb: undefined },
    {
      ...paired(masters),
      id: 'controller-manager/controller-manager',
      requests: [100, 100],
      replicas: masters,
      pdb: undefined,
    },
    { id: 'kube-storage-version-migrator/migrator', requests: [10, 200], pod: ON_LINUX },
    { id: 'network-diagnostics/network-check-source', requests: [10, 40], pod: ON_LINUX },
  ];
}

/** A cloud's disk driver, sized as that of AWS. A hosted cluster has only its node agents. */
export function cloudStorage(provider: string, masters: number): Controlled[] {
  const driver = { capability: 'Storage' };
  const agent: Controlled = {
    ...driver,
    kind: 'DaemonSet',
    id: 'cluster-csi-drivers/csi-driver-node',
    requests: [30, 150],
    priority: NODE_CRITICAL,
    pod: ON_EVERY_NODE,
  };
  const controller: Controlled = {
    ...driver,
    ...paired(masters),
    id: 'cluster-csi-drivers/csi-driver-controller',
    requests: [110, 400],
  };
  return isCloud(provider) ? [agent, ...(masters > 0 ? [controller] : [])] : [];
}
