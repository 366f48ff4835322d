apiVersion: stowage.dev/v1
kind: Placement
metadata: { name: router }
spec:
  workloads:
    namespaces: [infra]
    selector:
      matchLabels: { app: router }
  nodes:
    matchLabels: { router: 'true' }
  mode: Require
  replicas: PerNode
---
apiVersion: stowage.dev/v1
kind: Placement
metadata: { name: registry }
spec:
  workloads:
    namespaces: [infra]
    selector:
      matchLabels: { app: registry }
  nodes:
    matchLabels: { registry: 'true' }
  mode: Require
  replicas: PerNode
