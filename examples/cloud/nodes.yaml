# Three nodes of an EKS managed node group.
apiVersion: v1
kind: Node
metadata:
  name: general-a
  labels:
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/hostname: general-a
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: eu-west-1a
spec: { providerID: 'aws:///eu-west-1a/i-0a' }
status:
  allocatable: { cpu: 3920m, memory: 14Gi, pods: '58' }
  conditions: [{ type: Ready, status: 'True' }]
  nodeInfo: { kubeletVersion: v1.33.4-eks-99d6cc0 }
---
apiVersion: v1
kind: Node
metadata:
  name: general-b
  labels:
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/hostname: general-b
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: eu-west-1b
spec: { providerID: 'aws:///eu-west-1b/i-0b' }
status:
  allocatable: { cpu: 3920m, memory: 14Gi, pods: '58' }
  conditions: [{ type: Ready, status: 'True' }]
  nodeInfo: { kubeletVersion: v1.33.4-eks-99d6cc0 }
---
apiVersion: v1
kind: Node
metadata:
  name: general-c
  labels:
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/hostname: general-c
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: eu-west-1c
spec: { providerID: 'aws:///eu-west-1c/i-0c' }
status:
  allocatable: { cpu: 3920m, memory: 14Gi, pods: '58' }
  conditions: [{ type: Ready, status: 'True' }]
  nodeInfo: { kubeletVersion: v1.33.4-eks-99d6cc0 }
