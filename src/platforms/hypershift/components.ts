import type { HostedCluster } from './hosted-cluster.ts';

/** Millicores and MiB. */
type Requests = readonly [cpu: number, memory: number];

export interface HostedComponent {
  name: string;
  /** The replicas of a highly available control plane. They run on separate nodes and in separate zones. */
  replicas: number;
  /** The requests of the whole pod. */
  requests: Requests;
  /** The part of `requests` that is known to belong to sidecars. */
  sidecars?: Requests;
  /** Components with any priority but `control-plane` also have a PodDisruptionBudget. */
  priority: 'etcd' | 'api-critical' | 'control-plane';
  requestServing?: boolean;
}

const CLOUD_TOKEN = { sidecars: [10, 30] } as const;
const SERVING = { requestServing: true };

function component(
  name: string,
  replicas: number,
  requests: Requests,
  more?: Partial<HostedComponent>,
): HostedComponent {
  return {
    name,
    replicas,
    requests,
    priority: replicas === 3 ? 'api-critical' : 'control-plane',
    ...more,
  };
}

const ON_EVERY_PLATFORM = [
  component('openshift-apiserver', 3, [125, 250]),
  component('router', 3, [50, 40], SERVING),
  component('kube-controller-manager', 2, [100, 600]),
  component('kube-scheduler', 2, [25, 150]),
  component('openshift-controller-manager', 2, [100, 100]),
  component('openshift-route-controller-manager', 2, [100, 100]),
  component('cluster-policy-controller', 2, [10, 200]),
  component('konnectivity-agent', 2, [40, 50]),
  component('ignition-server', 2, [10, 40]),
  component('control-plane-operator', 1, [20, 110], CLOUD_TOKEN),
  component('control-plane-pki-operator', 1, [10, 80]),
  component('hosted-cluster-config-operator', 1, [60, 80]),
  component('cluster-version-operator', 1, [20, 70]),
  component('cluster-network-operator', 1, [30, 160]),
  component('cluster-node-tuning-operator', 1, [10, 50]),
  component('cluster-storage-operator', 1, [10, 20]),
  component('csi-snapshot-controller-operator', 1, [10, 65]),
  component('dns-operator', 1, [10, 29]),
  component('ingress-operator', 1, [30, 140], CLOUD_TOKEN),
  component('cluster-image-registry-operator', 1, [30, 110], CLOUD_TOKEN),
  component('cluster-api', 1, [10, 40]),
  component('capi-provider', 1, [20, 130]),
  component('cluster-autoscaler', 1, [10, 60]),
  component('machine-approver', 1, [10, 50]),
  component('catalog-operator', 1, [20, 110]),
  component('olm-operator', 1, [20, 190]),
];

const CAPABILITIES: Record<string, string> = {
  'cluster-image-registry-operator': 'ImageRegistry',
  'cluster-node-tuning-operator': 'NodeTuning',
  'ingress-operator': 'Ingress',
};

const OAUTH = [
  component('openshift-oauth-apiserver', 3, [175, 130]),
  component('oauth-openshift', 3, [50, 110], SERVING),
];

const CATALOGS = [
  component('certified-operators-catalog', 1, [10, 160]),
  component('community-operators-catalog', 1, [10, 160]),
  component('redhat-operators-catalog', 1, [10, 420]),
];

const BY_PLATFORM = new Map([
  [
    'AWS',
    [
      component('aws-cloud-controller-manager', 1, [85, 90], CLOUD_TOKEN),
      component('cloud-credential-operator', 1, [10, 75]),
    ],
  ],
  ['Azure', [component('azure-cloud-controller-manager', 1, [85, 90], CLOUD_TOKEN)]],
  ['GCP', [component('gcp-cloud-controller-manager', 1, [85, 90], CLOUD_TOKEN)]],
  ['PowerVS', [component('powervs-cloud-controller-manager', 1, [75, 60])]],
  ['OpenStack', [component('openstack-cloud-controller-manager', 1, [200, 50])]],
  [
    'KubeVirt',
    [component('kubevirt-cloud-controller-manager', 2, [75, 60]), component('kubevirt-csi-controller', 1, [60, 300])],
  ],
]);

function etcdComponents({ spec = {} }: HostedCluster): HostedComponent[] {
  if (spec.etcd?.managementType === 'Unmanaged') return [];
  const single = spec.controllerAvailabilityPolicy === 'SingleReplica';
  return [component('etcd', 3, single ? [350, 850] : [360, 900], { priority: 'etcd' })];
}

function apiServer(platform: string): HostedComponent {
  const sidecars: Requests = platform === 'AWS' ? [35, 95] : [25, 70];
  return component('kube-apiserver', 3, [350 + sidecars[0], 2048 + sidecars[1]], { sidecars, ...SERVING });
}

/** The long-running components of a control plane, as HyperShift made them in August 2026. */
export function hostedComponentsOf(cluster: HostedCluster): HostedComponent[] {
  const { spec = {} } = cluster;
  const platform = spec.platform?.type ?? 'None';
  return [
    ...etcdComponents(cluster),
    apiServer(platform),
    component('packageserver', platform === 'IBMCloud' ? 2 : 3, [30, 290], { priority: 'api-critical' }),
    ...(spec.configuration?.authentication?.type === 'OIDC' ? [] : OAUTH),
    ...(platform === 'IBMCloud' ? [] : [component('ignition-server-proxy', 2, [10, 20], SERVING)]),
    ...ON_EVERY_PLATFORM.filter(({ name }) => !spec.capabilities?.disabled?.includes(CAPABILITIES[name] ?? '')),
    ...(spec.olmCatalogPlacement === 'guest' ? [] : CATALOGS),
    ...(BY_PLATFORM.get(platform) ?? []),
  ];
}
