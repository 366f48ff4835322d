// The LVM Storage operator's LVMCluster: an agent on each node with disks, and a StorageClass for each device class.
import { flag, list, someFields, text } from '../../../model/decode.ts';
import type { Document, Documents } from '../../../model/document.ts';
import type { KubeObject, NodeSelectorTerm } from '../../../model/objects.ts';
import { valueAt } from '../../../model/patch.ts';
import { nodeSelectorTerms } from '../../../model/schema/pod.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import { generatedFrom } from '../../operated.ts';
import type { OperatorKind, ResourceContext } from '../operator-kind.ts';
import { withPodSpec } from '../read.ts';

interface DeviceClass {
  name?: string;
  default?: boolean;
  nodeSelector?: { nodeSelectorTerms: NodeSelectorTerm[] };
}

function deviceClassesOf(object: KubeObject): DeviceClass[] {
  return (valueAt(object, ['spec', 'storage', 'deviceClasses']) ?? []) as DeviceClass[];
}

function onNodesWithDisks(workload: WorkloadSpec, { object }: ResourceContext): WorkloadSpec {
  const classes = deviceClassesOf(object);
  const terms = classes.flatMap(({ nodeSelector }) => nodeSelector?.nodeSelectorTerms ?? []);
  if (terms.length === 0 || classes.some(({ nodeSelector }) => !nodeSelector)) return workload;
  return withPodSpec(workload, {
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } } },
  });
}

function storageClasses(resource: Document, documents: Documents): Document[] {
  const present = documents.of('StorageClass', 'storage.k8s.io').map(({ object }) => object.metadata.name);
  const classes = deviceClassesOf(resource.object).map(({ name, default: isDefault }) => ({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: {
      name: `lvms-${name}`,
      ...(isDefault &&
        present.length === 0 && { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } }),
    },
    provisioner: 'topolvm.io',
    volumeBindingMode: 'WaitForFirstConsumer',
  }));
  return generatedFrom(
    resource,
    classes.filter(({ metadata }) => !present.includes(metadata.name)),
  );
}

export const LVM_CLUSTER: OperatorKind = {
  group: 'lvm.topolvm.io',
  kind: 'LVMCluster',
  components: [
    {
      name: 'vg-manager',
      identity: 'PerNode',
      labels: { 'app.kubernetes.io/name': 'vg-manager' },
      fields: { tolerations: 'spec.tolerations' },
      defaultResources: { requests: { cpu: '5m', memory: '45Mi' } },
    },
  ],
  reads: {
    'spec.storage.deviceClasses': list(someFields({ name: text, default: flag, nodeSelector: nodeSelectorTerms })),
  },
  refine: onNodesWithDisks,
  reconcile: storageClasses,
};
