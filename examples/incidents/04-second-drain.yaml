# Each router needs port 443 of a node to itself. Any one node drains, but its router then stays Pending, so the PDB
# allows 0 disruptions. A second drain blocks for as long as the first node is cordoned: try simulate --drain w1 --drain w2.
apiVersion: apps/v1
kind: Deployment
metadata: {name: router}
spec:
  replicas: 3
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  selector: {matchLabels: {app: router}}
  template:
    metadata: {labels: {app: router}}
    spec:
      containers:
        - name: router
          image: example.com/router:1
          resources: {requests: {cpu: 100m}}
          ports: [{containerPort: 443, hostPort: 443}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: router}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: router}}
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
---
apiVersion: v1
kind: Node
metadata: {name: w3, labels: {kubernetes.io/hostname: w3}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
