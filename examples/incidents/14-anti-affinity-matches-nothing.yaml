# The anti-affinity was copied from another instance and still selects that one's label. It is valid, matches
# nothing, and all three replicas share a node.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: metrics}
spec:
  replicas: 3
  selector: {matchLabels: {app: metrics}}
  template:
    metadata: {labels: {app: metrics}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: metrics-staging}}
      containers:
        - name: metrics
          image: example.com/metrics:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
