# A management cluster: ordinary workers, a pool that any control plane may use, and three nodes to dedicate.
apiVersion: stowage.dev/v1
kind: Topology
metadata: { name: management }
spec:
  platform: Kubernetes
  pools:
    - { name: master, role: ControlPlane, count: 3, cpu: 4, memory: 16Gi, zones: [a, b, c] }
    - { name: worker, role: Worker, count: 3, cpu: 8, memory: 32Gi, zones: [a, b, c] }
    - name: shared
      role: Worker
      count: 3
      cpu: 16
      memory: 64Gi
      zones: [a, b, c]
      labels: { hypershift.openshift.io/control-plane: 'true' }
      taints:
        - { key: hypershift.openshift.io/control-plane, value: 'true', effect: NoSchedule }
    - { name: bank, role: Worker, count: 3, cpu: 16, memory: 64Gi, zones: [a, b, c], labels: { tenant: bank } }
