# 16-storage-plugin-missing.yaml, fixed: the plugin tolerates the taint.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: disk-plugin}
spec:
  selector: {matchLabels: {app: disk-plugin}}
  template:
    metadata: {labels: {app: disk-plugin}}
    spec:
      tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
      volumes:
        - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry}}
        - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}}
      containers:
        - name: disk-plugin
          image: example.com/disk-plugin:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: disk-plugin-b
  labels: {app: disk-plugin}
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: disk-plugin, controller: true}]
spec:
  nodeName: w1
  tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
  volumes:
    - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry}}
    - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}}
  containers:
    - name: disk-plugin
      image: example.com/disk-plugin:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: disk-plugin-c
  labels: {app: disk-plugin}
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: disk-plugin, controller: true}]
spec:
  nodeName: w2
  tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
  volumes:
    - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry}}
    - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}}
  containers:
    - name: disk-plugin
      image: example.com/disk-plugin:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: disk-plugin-d
  labels: {app: disk-plugin}
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: disk-plugin, controller: true}]
spec:
  nodeName: w3
  tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
  volumes:
    - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry}}
    - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/disk.example.com}}
  containers:
    - name: disk-plugin
      image: example.com/disk-plugin:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trainer}
spec:
  replicas: 1
  selector: {matchLabels: {app: trainer}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: trainer}}
    spec:
      nodeSelector: {pool: gpu}
      tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
      containers:
        - name: trainer
          image: example.com/trainer:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Pod
metadata:
  name: trainer-5d8f7-b
  labels: {app: trainer, pod-template-hash: 5d8f7}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: trainer-5d8f7, controller: true}]
spec:
  nodeName: w2
  nodeSelector: {pool: gpu}
  tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
  containers:
    - name: trainer
      image: example.com/trainer:1
      resources: {requests: {cpu: 100m}}
status: {phase: Running}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models
  annotations: {pv.kubernetes.io/bind-completed: "yes"}
spec: {volumeName: disk-models, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-models}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: disk-models}
---
apiVersion: v1
kind: Node
metadata: {name: w1, labels: {kubernetes.io/hostname: w1}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: w2
  labels: {kubernetes.io/hostname: w2, pool: gpu}
spec:
  taints: [{key: gpu, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: w3
  labels: {kubernetes.io/hostname: w3, pool: gpu}
spec:
  taints: [{key: gpu, effect: NoSchedule}]
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}
