# 20-webhook-blocks-itself.yaml, fixed: its own namespace is exempt, and two replicas run with a PDB.
apiVersion: v1
kind: Namespace
metadata: {name: policy}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guard, namespace: policy}
spec:
  replicas: 2
  selector: {matchLabels: {app: guard}}
  template:
    metadata: {labels: {app: guard}}
    spec:
      containers:
        - name: guard
          image: example.com/guard:1
          resources: {requests: {cpu: 100m}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guard, namespace: policy}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: guard}}
---
apiVersion: v1
kind: Service
metadata: {name: guard, namespace: policy}
spec: {selector: {app: guard}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.com
    failurePolicy: Fail
    clientConfig: {service: {namespace: policy, name: guard}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [policy]}]
    admissionReviewVersions: [v1]
    sideEffects: None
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
