# Two changes to examples/shop that look like improvements: a PodDisruptionBudget for checkout, and a third web replica.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: checkout, namespace: shop }
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: checkout }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 3
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: web }
      containers:
        - name: web
          image: shop/web:1.4
          resources:
            requests: { cpu: "1", memory: 2Gi }
---
