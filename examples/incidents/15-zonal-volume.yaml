# The disk attaches only in zone a, which has one node. That node drains, and the database then waits although the
# other zones have free capacity.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: db}}]
      containers:
        - name: db
          image: example.com/db:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: db
  annotations: {pv.kubernetes.io/bind-completed: "yes"}
spec: {volumeName: disk-db, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-db}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: disk-db}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]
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
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: w3
  labels: {kubernetes.io/hostname: w3, topology.kubernetes.io/zone: c}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
