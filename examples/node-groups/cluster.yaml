# Three nodes that run full, in a group that an autoscaler may grow.
apiVersion: stowage.dev/v1
kind: Topology
metadata: { name: cloud }
spec:
  platform: Kubernetes
  pools:
    - { name: general, count: 3, maxCount: 6, instanceType: m6i.xlarge, zones: [a, b, c] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 3
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: web
          image: web:1
          resources: { requests: { cpu: 3, memory: 4Gi } }
