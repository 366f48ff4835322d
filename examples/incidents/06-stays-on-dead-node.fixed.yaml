# 06-stays-on-dead-node.yaml, fixed: it waits a minute for an unreachable node, and then moves.
apiVersion: apps/v1
kind: Deployment
metadata: {name: attacher}
spec:
  replicas: 1
  selector: {matchLabels: {app: attacher}}
  template:
    metadata: {labels: {app: attacher}}
    spec:
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
      containers:
        - name: attacher
          image: example.com/attacher:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: attacher-5d8f7-b
  labels: {app: attacher, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: attacher-5d8f7, controller: true}]
spec:
  nodeName: w1
  tolerations:
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  containers:
    - name: attacher
      image: example.com/attacher:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: w2, labels: {kubernetes.io/hostname: w2}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
