# The values of production.
replicaCount: 3 # One for each zone.
podDisruptionBudget:
  maxUnavailable: 0
