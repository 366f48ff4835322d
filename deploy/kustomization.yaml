# The CRDs and the operator. webhook/ and policy/ are optional: see docs/operator.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/nodegroups.yaml
  - crds/placements.yaml
  - crds/requirements.yaml
  - crds/topologies.yaml
  - crds/workloadkinds.yaml
  - base
