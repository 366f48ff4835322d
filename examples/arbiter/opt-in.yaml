apiVersion: stowage.dev/v1
kind: Placement
metadata:
  name: logs-from-the-arbiter
spec:
  workloads:
    namespaces: [logging]
  nodes:
    matchLabels: { node-role.kubernetes.io/arbiter: '' }
  mode: Allow
