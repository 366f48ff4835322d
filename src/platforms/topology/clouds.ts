// The presets of managed Kubernetes: one node in each of three zones, with that cloud's labels, reservations and node agents.
import type { KubeObject, Labels } from '../../model/objects.ts';
import { REGION } from '../../model/objects.ts';
import type { Pool, TopologySpec } from './topology.ts';

/** A name, millicores and MiB. */
type Agent = [string, number, number];

function cloud(
  provider: string,
  region: string,
  zones: string[],
  pool: Partial<Pool> & { labels: Labels },
): TopologySpec {
  const workers = {
    name: 'worker',
    count: 3,
    zones: zones.map((zone) => region + zone),
    ...pool,
    labels: { [REGION]: region, ...pool.labels },
  };
  return { platform: 'Kubernetes', provider, roleLabels: false, pools: [workers] };
}

export const CLOUD_PRESETS: Record<string, { spec: TopologySpec; agents: Agent[] }> = {
  eks: {
    spec: cloud('AWS', 'us-east-1', ['a', 'b', 'c'], {
      instanceType: 'm6i.xlarge',
      pods: 58,
      reserved: { cpu: '80m', memory: '1600Mi' },
      labels: { 'eks.amazonaws.com/nodegroup': 'worker', 'eks.amazonaws.com/capacityType': 'ON_DEMAND' },
    }),
    agents: [
      ['aws-node', 50, 0],
      ['kube-proxy', 100, 0],
      ['ebs-csi-node', 30, 120],
    ],
  },
  gke: {
    spec: cloud('GCP', 'us-central1', ['-a', '-b', '-c'], {
      instanceType: 'e2-standard-4',
      reserved: { cpu: '80m', memory: '3100Mi' },
      labels: { 'cloud.google.com/gke-nodepool': 'worker', 'cloud.google.com/gke-os-distribution': 'cos' },
    }),
    agents: [
      ['kube-proxy', 100, 0],
      ['fluentbit-gke', 105, 230],
      ['gke-metrics-agent', 20, 110],
      ['pdcsi-node', 10, 20],
    ],
  },
  aks: {
    spec: cloud('Azure', 'eastus', ['-1', '-2', '-3'], {
      instanceType: 'Standard_D4s_v5',
      reserved: { cpu: '140m', memory: '2750Mi' },
      labels: {
        'kubernetes.azure.com/agentpool': 'worker',
        agentpool: 'worker',
        'kubernetes.azure.com/mode': 'system',
      },
    }),
    agents: [
      ['kube-proxy', 100, 0],
      ['azure-ip-masq-agent', 50, 36],
      ['cloud-node-manager', 50, 50],
      ['csi-azuredisk-node', 30, 60],
      ['csi-azurefile-node', 30, 60],
    ],
  },
};

export function cloudAgents(preset: string | undefined): KubeObject[] {
  return (CLOUD_PRESETS[preset ?? '']?.agents ?? []).map(([name, cpu, memory]) => {
    const labels = { 'k8s-app': name };
    const spec = {
      containers: [{ name, resources: { requests: { cpu: `${cpu}m`, memory: `${memory}Mi` } } }],
      priorityClassName: 'system-node-critical',
      tolerations: [{ operator: 'Exists' }],
    };
    return {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name, namespace: 'kube-system' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    };
  });
}
