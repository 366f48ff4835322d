# Three control-plane nodes and three workers, one of each in each zone.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: control-a
      labels:
        kubernetes.io/hostname: control-a
        topology.kubernetes.io/zone: a
        node-role.kubernetes.io/control-plane: ""
    spec:
      taints: [{ key: node-role.kubernetes.io/control-plane, effect: NoSchedule }]
    status:
      allocatable: { cpu: "4", memory: 16Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: control-b
      labels:
        kubernetes.io/hostname: control-b
        topology.kubernetes.io/zone: b
        node-role.kubernetes.io/control-plane: ""
    spec:
      taints: [{ key: node-role.kubernetes.io/control-plane, effect: NoSchedule }]
    status:
      allocatable: { cpu: "4", memory: 16Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: control-c
      labels:
        kubernetes.io/hostname: control-c
        topology.kubernetes.io/zone: c
        node-role.kubernetes.io/control-plane: ""
    spec:
      taints: [{ key: node-role.kubernetes.io/control-plane, effect: NoSchedule }]
    status:
      allocatable: { cpu: "4", memory: 16Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-a
      labels:
        kubernetes.io/hostname: worker-a
        topology.kubernetes.io/zone: a
        node-role.kubernetes.io/worker: ""
    status:
      allocatable: { cpu: "8", memory: 32Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-b
      labels:
        kubernetes.io/hostname: worker-b
        topology.kubernetes.io/zone: b
        node-role.kubernetes.io/worker: ""
    status:
      allocatable: { cpu: "8", memory: 32Gi, pods: "110" }
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-c
      labels:
        kubernetes.io/hostname: worker-c
        topology.kubernetes.io/zone: c
        node-role.kubernetes.io/worker: ""
    status:
      allocatable: { cpu: "8", memory: 32Gi, pods: "110" }
