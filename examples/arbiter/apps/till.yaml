apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  namespace: store
spec:
  replicas: 2
  # Both masters hold a replica, so an old pod has to be removed before a new one can start.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app: till }
  template:
    metadata:
      labels: { app: till }
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: till }
      containers:
        - name: till
          image: registry.example.com/till:1.4
          resources:
            requests: { cpu: 250m, memory: 512Mi }
