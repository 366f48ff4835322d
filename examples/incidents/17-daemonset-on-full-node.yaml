# w1 was filled before the log agent was installed, and is 50m of CPU short for it. The agent has no other node to
# go to, and at equal priority it preempts nothing.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: log-agent}
spec:
  selector: {matchLabels: {app: log-agent}}
  template:
    metadata: {labels: {app: log-agent}}
    spec:
      containers:
        - name: log-agent
          image: example.com/log-agent:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 3
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          resources: {requests: {cpu: 650m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: app-5d8f7-b
  labels: {app: app, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-5d8f7, controller: true}]
spec:
  nodeName: w1
  containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 650m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: app-5d8f7-c
  labels: {app: app, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-5d8f7, controller: true}]
spec:
  nodeName: w1
  containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 650m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: app-5d8f7-d
  labels: {app: app, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-5d8f7, controller: true}]
spec:
  nodeName: w1
  containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 650m}}
status: {phase: Running}
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 2, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: w2, labels: {kubernetes.io/hostname: w2}}
status: {allocatable: {cpu: 2, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: w3, labels: {kubernetes.io/hostname: w3}}
status: {allocatable: {cpu: 2, memory: 16Gi, pods: 110}}
