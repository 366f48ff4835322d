apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - reader.yaml
  - rbac.yaml
  - operator.yaml
