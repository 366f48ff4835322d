# 12-dns-on-first-node.yaml, fixed: the rule is required, and one replica has moved.
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns}
spec:
  replicas: 2
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: dns}}
      containers:
        - name: dns
          image: example.com/dns:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: dns-5d8f7-b
  labels: {app: dns, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns-5d8f7, controller: true}]
spec:
  nodeName: w1
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: dns}}
  containers:
    - name: dns
      image: example.com/dns:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: dns-5d8f7-c
  labels: {app: dns, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns-5d8f7, controller: true}]
spec:
  nodeName: w2
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: dns}}
  containers:
    - name: dns
      image: example.com/dns:1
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
---
apiVersion: v1
kind: Node
metadata: {name: w3, labels: {kubernetes.io/hostname: w3}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
