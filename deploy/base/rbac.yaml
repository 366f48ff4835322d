apiVersion: v1
kind: ServiceAccount
metadata: {name: stowage-operator, namespace: stowage-system}
---
# What it may change. It cannot create or delete any of these, and has no access to Secrets or ConfigMaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stowage-operator}
rules:
  - {apiGroups: [""], resources: [nodes, replicationcontrollers], verbs: [get, patch]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, patch]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, patch]}
  - {apiGroups: [apps.openshift.io], resources: [deploymentconfigs], verbs: [get, patch]}
  - apiGroups: [monitoring.coreos.com]
    resources: [alertmanagers, prometheusagents, prometheuses, thanosrulers]
    verbs: [get, patch]
  - {apiGroups: [operator.openshift.io], resources: [ingresscontrollers], verbs: [get, patch]}
  - {apiGroups: [imageregistry.operator.openshift.io], resources: [configs], verbs: [get, patch]}
  - {apiGroups: [hypershift.openshift.io], resources: [hostedclusters], verbs: [get, patch]}
  # Only to mark the pods that a PerNode scale-down should take. It works without this, but may leave the wrong ones.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  - {apiGroups: [stowage.dev], resources: [placements/status, requirements/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stowage-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-operator}
subjects:
  - {kind: ServiceAccount, name: stowage-operator, namespace: stowage-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stowage-operator-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-reader}
subjects:
  - {kind: ServiceAccount, name: stowage-operator, namespace: stowage-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: stowage-operator, namespace: stowage-system}
rules:
  # A create cannot be limited by name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stowage-operator], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: stowage-operator, namespace: stowage-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stowage-operator}
subjects:
  - {kind: ServiceAccount, name: stowage-operator, namespace: stowage-system}
