# Ten replicas of 3 CPUs. An 8-CPU node holds two, so five nodes hold them all and a sixth covers a loss.
apiVersion: stowage.dev/v1
kind: Topology
metadata: { name: shop }
spec:
  platform: Kubernetes
  pools:
    - { name: master, count: 3, cpu: 4, memory: 16Gi, zones: [a, b, c] }
    - { name: worker, count: 8, cpu: 8, memory: 32Gi, zones: [a, b, c] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 10
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: shop/web:1
          resources:
            requests: { cpu: 3, memory: 4Gi }
