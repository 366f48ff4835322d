apiVersion: stowage.dev/v1
kind: Topology
metadata:
  name: store-12
spec:
  pools:
    - { name: master, cpu: 8, memory: 32Gi, disk: 480G, roundTripMs: 1, diskLatencyMs: 2 }
    - { name: arbiter, cpu: 2, memory: 8Gi, disk: 120G, roundTripMs: 4, diskLatencyMs: 8 }
