// The resources that install KubeVirt: its own pods, and the defaults for every virtual machine.
import { integer, text } from '../../../model/decode.ts';
import { type Documents, isExported } from '../../../model/document.ts';
import type { NodeObject } from '../../../model/objects.ts';
import { valueAt } from '../../../model/patch.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import type { OperatorKind, ResourceContext } from '../operator-kind.ts';
import type { PodsDeclaration } from '../workload-kind.ts';

const HCO = { kind: 'HyperConverged', group: 'hco.kubevirt.io' };
const KUBEVIRT = { kind: 'KubeVirt', group: 'kubevirt.io' };

/** HyperConverged keeps the KubeVirt resource, so it has the last word. It migrates by default where there are several workers. */
export function clusterSettings(documents: Documents): { evictionStrategy: string; cpuRatio: number } {
  const [hco, kubevirt] = [HCO, KUBEVIRT].map(({ kind, group }) => documents.of(kind, group)[0]?.object.spec);
  const nodes = documents
    .of<NodeObject>('Node')
    .filter(({ object }) => !object.spec?.taints?.some(({ key }) => key.startsWith('node-role.')));
  const strategy = valueAt(hco, ['evictionStrategy']) ?? valueAt(kubevirt, ['configuration', 'evictionStrategy']);
  const ratio =
    valueAt(hco, ['resourceRequirements', 'vmiCPUAllocationRatio']) ??
    valueAt(kubevirt, ['configuration', 'developerConfiguration', 'cpuAllocationRatio']);
  const fallback = documents.of(HCO.kind, HCO.group).length > 0 && nodes.length !== 1 ? 'LiveMigrate' : 'None';
  return { evictionStrategy: (strategy as string | undefined) ?? fallback, cpuRatio: Number(ratio) || 10 };
}

function component(name: string, placement: string, cpu: string, memory: string): PodsDeclaration & { name: string } {
  const at = `spec.${placement}.nodePlacement`;
  return {
    name,
    labels: { 'kubevirt.io': name },
    defaultResources: { requests: { cpu, memory } },
    fields: { nodeSelector: `${at}.nodeSelector`, affinity: `${at}.affinity`, tolerations: `${at}.tolerations` },
    ...(placement === 'infra' ? { defaultReplicas: 2, antiAffinity: 'Preferred' } : { identity: 'PerNode' }),
  };
}

/** Its workloads name no owner, so those of a dump stand for themselves. */
function unlessInstalled(
  workload: WorkloadSpec,
  { object, documents }: ResourceContext,
): WorkloadSpec | WorkloadSpec[] {
  const isInstalled =
    isExported(object) || documents.named('Deployment', 'apps', object.metadata.namespace, 'virt-api');
  const isKept = object.kind === KUBEVIRT.kind && documents.of(HCO.kind, HCO.group).length > 0;
  if (isInstalled || isKept) return [];
  return workload.replicas && documents.of('Node').length === 1 ? { ...workload, replicas: 1 } : workload;
}

const SHARED = {
  components: [
    component('virt-api', 'infra', '5m', '500Mi'),
    component('virt-controller', 'infra', '10m', '275Mi'),
    component('virt-handler', 'workloads', '10m', '325Mi'),
  ],
  refine: unlessInstalled,
};

export const INSTALLATION: OperatorKind[] = [
  {
    ...KUBEVIRT,
    ...SHARED,
    reads: {
      'spec.configuration.evictionStrategy': text,
      'spec.configuration.developerConfiguration.cpuAllocationRatio': integer(0),
    },
  },
  {
    ...HCO,
    ...SHARED,
    reads: { 'spec.evictionStrategy': text, 'spec.resourceRequirements.vmiCPUAllocationRatio': integer(0) },
  },
];
