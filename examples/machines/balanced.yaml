# Three control-plane machines, one in each failure domain.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: { name: shop, namespace: fleet }
spec:
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: shop }
status:
  failureDomains:
    - { name: a, controlPlane: true }
    - { name: b, controlPlane: true }
    - { name: c, controlPlane: true }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: { name: shop, namespace: fleet }
spec:
  replicas: 3
  version: v1.34.3
  machineTemplate:
    spec:
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: shop }
status: { replicas: 3 }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-1
  namespace: fleet
  creationTimestamp: '2026-01-01T00:00:00Z'
  labels: { cluster.x-k8s.io/control-plane: '' }
spec:
  clusterName: shop
  bootstrap: { dataSecretName: shop-1 }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachine, name: shop-1 }
  failureDomain: a
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-2
  namespace: fleet
  creationTimestamp: '2026-01-02T00:00:00Z'
  labels: { cluster.x-k8s.io/control-plane: '' }
spec:
  clusterName: shop
  bootstrap: { dataSecretName: shop-2 }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachine, name: shop-2 }
  failureDomain: b
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: shop-3
  namespace: fleet
  creationTimestamp: '2026-01-03T00:00:00Z'
  labels: { cluster.x-k8s.io/control-plane: '' }
spec:
  clusterName: shop
  bootstrap: { dataSecretName: shop-3 }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachine, name: shop-3 }
  failureDomain: c
