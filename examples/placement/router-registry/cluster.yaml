# Two nodes, one labelled for the router and one for the registry, and four replicas of each.
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: { kubernetes.io/hostname: node-1, router: 'true' }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: { kubernetes.io/hostname: node-2, registry: 'true' }
status:
  allocatable: { cpu: 4, memory: 16Gi, pods: 110 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: router, namespace: infra }
spec:
  replicas: 4
  selector:
    matchLabels: { app: router }
  template:
    metadata:
      labels: { app: router }
    spec:
      nodeSelector: { router: 'true' }
      containers:
        - name: router
          image: example.com/router:1
          ports:
            - { containerPort: 80, hostPort: 80 }
            - { containerPort: 443, hostPort: 443 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: registry, namespace: infra }
spec:
  replicas: 4
  selector:
    matchLabels: { app: registry }
  template:
    metadata:
      labels: { app: registry }
    spec:
      nodeSelector: { registry: 'true' }
      containers:
        - name: registry
          image: example.com/registry:1
          resources:
            requests: { cpu: 100m, memory: 256Mi }
