# 07-anti-affinity-rollout.yaml, fixed: an old pod may leave first.
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  replicas: 3
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  selector: {matchLabels: {app: proxy}}
  template:
    metadata: {labels: {app: proxy}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: proxy}}
      containers:
        - name: proxy
          image: example.com/proxy:1
          resources: {requests: {cpu: 100m}}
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
