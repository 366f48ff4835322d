// The resources that install KubeVirt: its own pods, and the defaults for every virtual machine.
import { integer, someFields, text } from '../../../model/decode.ts';
import { type Documents, isExported } from '../../../model/document.ts';
import type { NodeObject, PodSpec } from '../../../model/objects.ts';
import { valueAt } from '../../../model/patch.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import type { Budget, OperatorKind, ResourceContext } from '../operator-kind.ts';
import type { PodsDeclaration } from '../workload-kind.ts';
import { labels } from '../../../model/schema/metadata.ts';
import * as pod from '../../../model/schema/pod.ts';
import { clusterConfig } from '../../openshift/config.ts';
import { CONTROL_PLANE, MASTER } from '../../topology/roles.ts';
import { withPodSpec } from '../read.ts';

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
  const placed = object.kind === HCO.kind ? placedByHco(workload, { object, documents }) : workload;
  const isSingle =
    documents.of('Node').length === 1 || clusterConfig(documents).controlPlaneTopology === 'SingleReplica';
  return placed.replicas && isSingle ? { ...placed, replicas: 1 } : placed;
}

/** v1 keeps the placement elsewhere. With none, the infra pods run on the masters, if the cluster has any. */
function placedByHco(workload: WorkloadSpec, { object, documents }: ResourceContext): WorkloadSpec {
  const isInfra = !workload.controller?.perNode;
  const moved = valueAt(object, ['spec', 'deployment', 'nodePlacements', isInfra ? 'infra' : 'workload']) as
    PodSpec | undefined;
  if (moved)
    return withPodSpec(workload, { ...moved, affinity: { ...workload.template.spec?.affinity, ...moved.affinity } });
  const hasMasters = documents.of('Node').some((node) => node.object.metadata.labels?.[MASTER] !== undefined);
  if (!isInfra || !hasMasters || valueAt(object, ['spec', 'infra', 'nodePlacement'])) return workload;
  const tolerations = [MASTER, CONTROL_PLANE].map((key) => ({
    key,
    operator: 'Exists' as const,
    effect: 'NoSchedule' as const,
  }));
  return withPodSpec(workload, { nodeSelector: { [MASTER]: '' }, tolerations });
}

function budgets({ workloads }: { workloads: WorkloadSpec[] }): Budget[] {
  return workloads.flatMap(({ ref, replicas = 0, selector }) =>
    replicas > 1 ? { name: `${ref.component}-pdb`, spec: { selector, minAvailable: replicas - 1 } } : [],
  );
}

const nodePlacement = someFields({ nodeSelector: labels, affinity: pod.affinity, tolerations: pod.tolerations });

const SHARED = {
  components: [
    component('virt-api', 'infra', '5m', '500Mi'),
    component('virt-controller', 'infra', '10m', '275Mi'),
    component('virt-handler', 'workloads', '10m', '325Mi'),
  ],
  refine: unlessInstalled,
  budgets,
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
    reads: {
      'spec.deployment.nodePlacements': someFields({ infra: nodePlacement, workload: nodePlacement }),
      'spec.evictionStrategy': text,
      'spec.resourceRequirements.vmiCPUAllocationRatio': integer(0),
    },
  },
];
