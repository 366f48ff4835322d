# Old pods count towards the skew while new ones are scheduled. All three new pods may go to the emptier zone b, and
# when the old ones leave, zone a has none.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 2
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
      containers:
        - name: web
          image: example.com/web:1
          resources: {requests: {cpu: 500m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f7-b
  labels: {app: web, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7, controller: true}]
spec:
  nodeName: w1
  topologySpreadConstraints:
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 2
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 500m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f7-c
  labels: {app: web, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7, controller: true}]
spec:
  nodeName: w1
  topologySpreadConstraints:
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 2
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 500m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f7-d
  labels: {app: web, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7, controller: true}]
spec:
  nodeName: w2
  topologySpreadConstraints:
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 2
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
  containers:
    - name: web
      image: example.com/web:1
      resources: {requests: {cpu: 500m}}
status: {phase: Running}
---
apiVersion: v1
kind: Node
metadata:
  name: w1
  labels: {kubernetes.io/hostname: w1, topology.kubernetes.io/zone: a}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: w2
  labels: {kubernetes.io/hostname: w2, topology.kubernetes.io/zone: b}
status: {allocatable: {cpu: 32, memory: 16Gi, pods: 110}}
