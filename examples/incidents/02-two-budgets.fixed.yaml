# 02-two-budgets.yaml, fixed: the neighbour's PDB names its own pods.
apiVersion: apps/v1
kind: Deployment
metadata: {name: resolver}
spec:
  replicas: 2
  selector: {matchLabels: {app: resolver}}
  template:
    metadata: {labels: {app: resolver, part-of: dns}}
    spec:
      containers:
        - name: resolver
          image: example.com/resolver:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: records}
spec:
  replicas: 2
  selector: {matchLabels: {app: records}}
  template:
    metadata: {labels: {app: records, part-of: dns}}
    spec:
      containers:
        - name: records
          image: example.com/records:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: resolver}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: resolver}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: records}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: records}}
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: w2, labels: {kubernetes.io/hostname: w2}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
