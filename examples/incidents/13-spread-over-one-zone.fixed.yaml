# 13-spread-over-one-zone.yaml, fixed: the rule demands two zones, and the pool has a node in the second.
apiVersion: apps/v1
kind: Deployment
metadata: {name: portal}
spec:
  replicas: 2
  selector: {matchLabels: {app: portal}}
  template:
    metadata: {labels: {app: portal}}
    spec:
      nodeSelector: {pool: system}
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: portal}}
          minDomains: 2
      containers:
        - name: portal
          image: example.com/portal:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Node
metadata:
  name: w1
  labels: {kubernetes.io/hostname: w1, topology.kubernetes.io/zone: a, pool: system}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: w2
  labels: {kubernetes.io/hostname: w2, topology.kubernetes.io/zone: b, pool: system}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: w3
  labels: {kubernetes.io/hostname: w3, topology.kubernetes.io/zone: b, pool: general}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
