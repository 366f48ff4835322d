replicaCount: 3
updateStrategy: {}
podDisruptionBudget:
  maxUnavailable: 1
