apiVersion: stowage.dev/v1
kind: Placement
metadata: { name: bank }
spec:
  profile: HostedControlPlane
  workloads:
    namespaces: [clusters-ledger, clusters-payments]
  nodes:
    matchLabels: { tenant: bank }
  mode: Require
  exclusive: true
