# A log shipper that is opted onto the arbiter.
apiVersion: stowage.dev/v1
kind: Placement
metadata: { name: arbiter-agents }
spec:
  workloads:
    namespaces: [agents]
  nodes:
    matchLabels: { node-role.kubernetes.io/arbiter: '' }
  mode: Allow
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: log-shipper, namespace: agents }
spec:
  selector:
    matchLabels: { app: log-shipper }
  template:
    metadata:
      labels: { app: log-shipper }
    spec:
      containers:
        - name: shipper
          image: example.com/log-shipper:1
          resources:
            requests: { cpu: 20m, memory: 64Mi }
