# Local volumes on the two masters.
apiVersion: lvm.topolvm.io/v1alpha1
kind: LVMCluster
metadata: { name: lvm, namespace: openshift-lvm-storage }
spec:
  storage:
    deviceClasses: [{ name: vg1, default: true }]
---
# Logs go to the head office, so the site stores none.
apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata: { name: collector, namespace: openshift-logging }
spec:
  serviceAccount: { name: collector }
---
apiVersion: hco.kubevirt.io/v1beta1
kind: HyperConverged
metadata: { name: kubevirt-hyperconverged, namespace: openshift-cnv }
---
# Its disk is local, so a drain shuts it down.
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: { name: back-office, namespace: store }
spec:
  runStrategy: Always
  dataVolumeTemplates:
    - metadata: { name: back-office }
      spec:
        storage:
          storageClassName: lvms-vg1
          accessModes: [ReadWriteOnce]
          resources: { requests: { storage: 80Gi } }
  template:
    spec:
      evictionStrategy: LiveMigrateIfPossible
      domain:
        cpu: { cores: 4 }
        memory: { guest: 8Gi }
        devices: { disks: [{ name: root }] }
      volumes: [{ name: root, dataVolume: { name: back-office } }]
