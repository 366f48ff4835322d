apiVersion: v1
kind: Namespace
metadata:
  name: stowage-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
