# One router and one registry on each node that is labelled for it.
apiVersion: stowage.dev/v1
kind: Placement
metadata: { name: router }
spec:
  workloads: { namespaces: [default], selector: { matchLabels: { router: router } } }
  nodes: { matchLabels: { purpose: router } }
  mode: Require
  replicas: PerNode
---
apiVersion: stowage.dev/v1
kind: Placement
metadata: { name: registry }
spec:
  workloads: { namespaces: [default], selector: { matchLabels: { docker-registry: default } } }
  nodes: { matchLabels: { purpose: registry } }
  mode: Require
  replicas: PerNode
