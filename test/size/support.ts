export function topology(pool = {}) {
  const pools = [{ name: 'worker', count: 3, cpu: 8, memory: '32Gi', ...pool }];
  return {
    apiVersion: 'stowage.dev/v1',
    kind: 'Topology',
    metadata: { name: 'site' },
    spec: { platform: 'Kubernetes', pools },
  };
}

export function hostedCluster(name: string) {
  return {
    apiVersion: 'hypershift.openshift.io/v1beta1',
    kind: 'HostedCluster',
    metadata: { name, namespace: 'clusters' },
    spec: { platform: { type: 'AWS' } },
  };
}

/** Three workers in three zones, and one highly available hosted control plane. */
export const hostedSite = (size: object) => [topology({ zones: ['a', 'b', 'c'], ...size }), hostedCluster('blue')];
