# 18-control-plane-in-two-zones.yaml, fixed: each member has a zone of its own.
apiVersion: v1
kind: Node
metadata:
  name: cp1
  labels: {kubernetes.io/hostname: cp1, topology.kubernetes.io/zone: a, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: cp2
  labels: {kubernetes.io/hostname: cp2, topology.kubernetes.io/zone: c, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: cp3
  labels: {kubernetes.io/hostname: cp3, topology.kubernetes.io/zone: b, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
