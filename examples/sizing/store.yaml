# Two masters that run everything, and an arbiter. Either master must be able to carry the store alone.
apiVersion: stowage.dev/v1
kind: Topology
metadata: { name: store }
spec:
  platform: OpenShift
  pools:
    - { name: master, count: 2, cpu: 8, memory: 32Gi }
    - { name: arbiter, count: 1, cpu: 2, memory: 8Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: checkout, namespace: store }
spec:
  replicas: 4
  selector:
    matchLabels: { app: checkout }
  template:
    metadata:
      labels: { app: checkout }
    spec:
      containers:
        - name: checkout
          image: store/checkout:1
          resources:
            requests: { cpu: 2, memory: 6Gi }
