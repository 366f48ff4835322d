// KubeVirt: a VirtualMachine starts a VirtualMachineInstance of the same name, which owns one pod.
import { CONTROLLERS } from '../../../model/controller.ts';
import { anyText, type Decoder, someFields, flag, integer, list, quantity, text } from '../../../model/decode.ts';
import { type Document, type Documents, isExported, refKey, refOf } from '../../../model/document.ts';
import type { ClaimSpec, Condition, KubeObject, NodeObject, Quantity } from '../../../model/objects.ts';
import type { Operated } from '../../../model/operated.ts';

import { annotations, conditions } from '../../../model/schema/metadata.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import type { OperatorKind, ResourceContext } from '../operator-kind.ts';
import { withDirectPods, withNodeSelector, withOperated, withPodLabels, withPodSpec } from '../read.ts';
import { clusterSettings, INSTALLATION } from './installation.ts';
import {
  claimVolumes,
  dataVolumeSpec,
  launcherResources,
  MACHINE_FIELDS,
  type MachineSpec,
  migrationObstacle,
} from './machine.ts';

type DataVolume = KubeObject<{ pvc?: ClaimSpec; storage?: ClaimSpec }>;
type Instance = KubeObject<MachineSpec, { phase?: string; conditions?: Condition[] }>;

interface VirtualMachineSpec {
  running?: boolean;
  runStrategy?: string;
  instancetype?: { kind?: string; name?: string };
  dataVolumeTemplates?: DataVolume[];
  template?: { metadata?: { annotations?: object }; spec?: MachineSpec };
}

const GROUP = 'kubevirt.io';
const INSTANCE = 'VirtualMachineInstance';
const TYPES = 'instancetype.kubevirt.io';
const SCHEDULABLE = 'kubevirt.io/schedulable';

const vmSpec = (object: KubeObject): VirtualMachineSpec => (object.spec ?? {}) as VirtualMachineSpec;
const hasEnded = (instance: Instance): boolean => ['Succeeded', 'Failed'].includes(instance.status?.phase ?? '');

function hasHandlers(documents: Documents): boolean {
  return documents.of<NodeObject>('Node').some(({ object }) => object.metadata.labels?.[SCHEDULABLE] !== undefined);
}

function instanceOf({ object: { metadata }, documents }: ResourceContext): Instance | undefined {
  const instance = documents.named<Instance>(INSTANCE, GROUP, metadata.namespace, metadata.name)?.object;
  return instance && !hasEnded(instance) ? instance : undefined;
}

function evictionStrategyOf(machine: MachineSpec, context: ResourceContext): string {
  return (
    machine.evictionStrategy ??
    instanceOf(context)?.spec?.evictionStrategy ??
    context.documents.derived(clusterSettings).evictionStrategy
  );
}

/** Why it cannot migrate, if it cannot. A running machine's own condition has the last word. */
function migrationOf(machine: MachineSpec, context: ResourceContext): { why?: string; doubt?: string } {
  const { object, documents } = context;
  const said = instanceOf(context)?.status?.conditions?.[0];
  const own = vmSpec(object).template?.metadata?.annotations ?? object.metadata.annotations;
  const { cause, doubt } = migrationObstacle(machine, object, own, documents);
  if (!said) return { why: cause, doubt };
  return said.status === 'True'
    ? {}
    : { why: cause ?? `its condition LiveMigratable is False${said.reason ? ` (${said.reason})` : ''}` };
}

/** What a drain does to it. A running instance knows whether it can migrate. */
function evictionOf(
  machine: MachineSpec,
  at: string,
  context: ResourceContext,
): Pick<Operated, 'eviction' | 'evictionDoubt'> {
  const { object } = context;
  const strategy = evictionStrategyOf(machine, context);
  if (strategy === 'External')
    return {
      evictionDoubt: 'its evictionStrategy is External, so another controller is assumed to shut it down in a drain',
    };
  if (!strategy.startsWith('LiveMigrate')) return {};
  const { why, doubt } = migrationOf(machine, context);
  if (!why) return { eviction: 'migrates', evictionDoubt: doubt };
  if (strategy !== 'LiveMigrate') return {};

  return {
    eviction: {
      cause: `its evictionStrategy is LiveMigrate, and it cannot migrate, as ${why}`,
      remedy: `Set ${at}.evictionStrategy: LiveMigrateIfPossible in ${refKey(refOf(object))}, so that a drain shuts it down. To keep it running, give it ReadWriteMany disks, no host device, and no bridge to the pod network.`,
    },
  };
}

function launcherOf(declared: WorkloadSpec, machine: MachineSpec, at: string, context: ResourceContext): WorkloadSpec {
  const {
    object: {
      metadata: { name },
    },
    documents,
  } = context;
  const resources = launcherResources(machine, documents.derived(clusterSettings).cpuRatio);
  const sized = withPodSpec(declared, { containers: [{ name: 'compute', resources }], volumes: claimVolumes(machine) });
  const steered = documents.derived(hasHandlers) ? withNodeSelector(sized, { [SCHEDULABLE]: 'true' }) : sized;
  const labelled = withPodLabels(steered, { 'kubevirt.io': 'virt-launcher', 'vm.kubevirt.io/name': name });
  return withDirectPods(
    withOperated(labelled, {
      ...evictionOf(machine, at, context),
      through: { kind: INSTANCE, name },
      parts: { ...declared.operated!.parts, resources: [...at.split('.'), 'domain', 'resources'] },
      evictionPath: [...at.split('.'), 'evictionStrategy'],
      singleRemedy:
        'If that downtime matters, have a lost node fenced or tainted out-of-service, and keep the disks on storage that other nodes can reach.',
    }),
  );
}

/** Nothing starts it again once it has been shut down. */
function unrestarted(workload: WorkloadSpec): WorkloadSpec {
  if (workload.operated!.eviction) return { ...workload, strategy: undefined };
  const singleRemedy =
    'Run it from a VirtualMachine with spec.runStrategy: Always, or give it an evictionStrategy that migrates it.';
  return {
    ...withOperated(workload, { singleRemedy }),
    controller: CONTROLLERS.None,
    stateful: undefined,
    strategy: undefined,
  };
}

function instanceTypeOf({ object, documents }: ResourceContext): MachineSpec['domain'] {
  const { kind = 'VirtualMachineClusterInstancetype', name } = vmSpec(object).instancetype ?? {};
  const own = kind.toLowerCase() === 'virtualmachineinstancetype';
  const type = own
    ? documents.named('VirtualMachineInstancetype', TYPES, object.metadata.namespace, name)
    : documents.named('VirtualMachineClusterInstancetype', TYPES, undefined, name);
  const { cpu, memory } = (type?.object.spec ?? {}) as { cpu?: { guest?: number }; memory?: { guest?: Quantity } };
  return type && { cpu: { cores: cpu?.guest }, memory };
}

function sizedMachine(context: ResourceContext): MachineSpec {
  const { template, instancetype } = vmSpec(context.object);
  const size = instancetype && (instanceTypeOf(context) ?? instanceOf(context)?.spec?.domain);
  return { ...template?.spec, domain: { ...template?.spec?.domain, ...size } };
}

function refineMachine(declared: WorkloadSpec, context: ResourceContext): WorkloadSpec | WorkloadSpec[] {
  const { running, runStrategy = running ? 'Always' : 'Halted' } = vmSpec(context.object);
  const instance = instanceOf(context);
  const restarts = runStrategy === 'Always' || runStrategy === 'RerunOnFailure';
  const starts = runStrategy === 'Always' || ((restarts || runStrategy === 'Once') && !isExported(context.object));
  if (!starts && (!instance || runStrategy === 'Halted')) return [];
  const machine = sizedMachine(context);
  const workload = launcherOf(declared, machine, 'spec.template.spec', context);
  return restarts ? workload : unrestarted(workload);
}

function refineInstance(declared: WorkloadSpec, context: ResourceContext): WorkloadSpec | WorkloadSpec[] {
  const { object, documents } = context;
  const { namespace, name, ownerReferences = [] } = object.metadata;
  if (hasEnded(object as Instance) || documents.named('VirtualMachine', GROUP, namespace, name)) return [];
  const workload = withPodLabels(
    launcherOf(declared, object.spec ?? {}, 'spec', context),
    object.metadata.labels ?? {},
  );
  return ownerReferences.length > 0 ? { ...workload, strategy: undefined } : unrestarted(workload);
}

/** The claim of a DataVolume, unless the input has it. */
function claimsFor({ object, source }: Document, volumes: readonly DataVolume[], documents: Documents): Document[] {
  const { namespace } = object.metadata;
  return volumes
    .filter(({ metadata }) => metadata?.name && !documents.named('PersistentVolumeClaim', '', namespace, metadata.name))
    .map(({ metadata: { name }, spec }) => ({
      object: {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name, namespace },
        spec: spec?.pvc ?? spec?.storage ?? {},
      },
      source,
      generated: true,
    }));
}

function unsized(documents: Documents): string[] {
  const lacking = documents
    .of('VirtualMachine', GROUP)
    .find(({ object }) => vmSpec(object).instancetype && !isExported(object) && !instanceTypeOf({ object, documents }));
  if (!lacking) return [];
  return [
    `The input lacks the instance type of ${refKey(refOf(lacking.object))}, so its size is not counted. Collect it: kubectl get virtualmachineclusterinstancetypes,virtualmachineinstancetypes -A -o json > instancetypes.json`,
  ];
}

function machineKind(kind: string, at: string, reads: Record<string, Decoder>): OperatorKind {
  const parts = [
    'nodeSelector',
    'affinity',
    'tolerations',
    'topologySpreadConstraints',
    'priorityClassName',
    'schedulerName',
    'terminationGracePeriodSeconds',
  ];
  const fields = Object.fromEntries(parts.map((part) => [part, `${at}.${part}`]));
  return {
    group: GROUP,
    kind,
    identity: 'Stable',
    podName: 'virt-launcher-{name}',
    fields: kind === INSTANCE ? fields : { ...fields, labels: 'spec.template.metadata.labels' },
    reads: {
      ...Object.fromEntries(Object.entries(MACHINE_FIELDS).map(([name, decode]) => [`${at}.${name}`, decode])),
      ...reads,
    },
    evictionWebhooks: /eviction-interceptor\.kubevirt\.io$/,
    // Up to KubeVirt 1.5 each instance has a PodDisruptionBudget, which only backs up the webhook.
    ownsBudget: ({ metadata }, { object }) =>
      metadata.ownerReferences?.some((owner) => owner.kind === INSTANCE && owner.name === object.metadata.name) ??
      false,
    duringDrain: () => [],
  };
}

const instanceType = (kind: string, clusterScoped: boolean): OperatorKind => ({
  group: TYPES,
  kind,
  clusterScoped,
  ignore: true,
  reads: { 'spec.cpu.guest': integer(0), 'spec.memory.guest': quantity },
});

export const KUBEVIRT: OperatorKind[] = [
  {
    ...machineKind('VirtualMachine', 'spec.template.spec', {
      'spec.running': flag,
      'spec.runStrategy': text,
      'spec.instancetype': someFields({ kind: text, name: text }),
      'spec.template.metadata.annotations': annotations,
      'spec.dataVolumeTemplates': list(someFields({ metadata: someFields({ name: text }), spec: dataVolumeSpec })),
    }),
    reconcile: (resource, documents) =>
      claimsFor(resource, vmSpec(resource.object).dataVolumeTemplates ?? [], documents),
    refine: refineMachine,
    gaps: unsized,
  },
  {
    ...machineKind(INSTANCE, 'spec', { 'status.phase': anyText, 'status.conditions': conditions('LiveMigratable') }),
    refine: refineInstance,
  },
  {
    group: 'cdi.kubevirt.io',
    kind: 'DataVolume',
    ignore: true,
    reads: { spec: dataVolumeSpec },
    reconcile: (resource, documents) => claimsFor(resource, [resource.object as DataVolume], documents),
  },
  instanceType('VirtualMachineClusterInstancetype', true),
  instanceType('VirtualMachineInstancetype', false),
  ...INSTALLATION,
];
