# Three nodes for hosted control planes, and the first of them.
apiVersion: stowage.dev/v1
kind: Topology
metadata: { name: management }
spec:
  platform: Kubernetes
  pools:
    - { name: master, count: 3, cpu: 4, memory: 16Gi, zones: [a, b, c] }
    - { name: worker, count: 3, cpu: 16, memory: 32Gi, pods: 250, zones: [a, b, c] }
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: { name: blue, namespace: clusters }
spec:
  platform: { type: AWS }
