# Only the fields that affect scheduling are given.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: { name: blue, namespace: clusters }
spec:
  platform: { type: Agent }
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: { name: green, namespace: clusters }
spec:
  platform: { type: Agent }
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: { name: ledger, namespace: clusters }
spec:
  platform: { type: Agent }
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: { name: payments, namespace: clusters }
spec:
  platform: { type: Agent }
