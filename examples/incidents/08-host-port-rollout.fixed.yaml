# 08-host-port-rollout.yaml, fixed: the old pod leaves before the new one is made.
apiVersion: apps/v1
kind: Deployment
metadata: {name: network-operator}
spec:
  replicas: 1
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  selector: {matchLabels: {app: network-operator}}
  template:
    metadata: {labels: {app: network-operator}}
    spec:
      hostNetwork: true
      containers:
        - name: network-operator
          image: example.com/network-operator:1
          resources: {requests: {cpu: 100m}}
          ports: [{containerPort: 9104}]
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
