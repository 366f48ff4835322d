apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 2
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
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: shop }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: web }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders-db
  namespace: shop
  annotations: { stowage.dev/quorum: "true" }
spec:
  replicas: 3
  serviceName: orders-db
  selector:
    matchLabels: { app: orders-db }
  template:
    metadata:
      labels: { app: orders-db }
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels: { app: orders-db }
      containers:
        - name: db
          image: shop/db:16
          resources:
            requests: { cpu: "2", memory: 8Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: orders-db, namespace: shop }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: orders-db }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: checkout, namespace: shop }
spec:
  replicas: 1
  selector:
    matchLabels: { app: checkout }
  template:
    metadata:
      labels: { app: checkout }
    spec:
      containers:
        - name: checkout
          image: shop/checkout:2.0
          resources:
            requests: { cpu: 500m, memory: 1Gi }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: log-agent, namespace: shop }
spec:
  selector:
    matchLabels: { app: log-agent }
  template:
    metadata:
      labels: { app: log-agent }
    spec:
      tolerations: [{ operator: Exists }]
      containers:
        - name: agent
          image: shop/log-agent:3
          resources:
            requests: { cpu: 100m, memory: 128Mi }
