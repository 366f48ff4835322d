# 21-label-removed.yaml, fixed: both the selector and the toleration use the new name.
apiVersion: apps/v1
kind: Deployment
metadata: {name: reflector}
spec:
  replicas: 1
  selector: {matchLabels: {app: reflector}}
  template:
    metadata: {labels: {app: reflector}}
    spec:
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]
      containers:
        - name: reflector
          image: example.com/reflector:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: reflector-5d8f7-b
  labels: {app: reflector, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: reflector-5d8f7, controller: true}]
spec:
  nodeName: cp1
  nodeSelector: {node-role.kubernetes.io/control-plane: ""}
  tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}]
  containers:
    - name: reflector
      image: example.com/reflector:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: v1
kind: Node
metadata:
  name: cp1
  labels: {kubernetes.io/hostname: cp1, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: cp2
  labels: {kubernetes.io/hostname: cp2, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: cp3
  labels: {kubernetes.io/hostname: cp3, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
