// Detects whether the cluster is OpenShift or plain Kubernetes, and gives the simulated control plane the hooks for it.
import type { Hooks } from '../control-plane/hooks.ts';
import { isExported } from '../model/document.ts';
import type { Document, Documents, NotModelled } from '../model/document.ts';
import type { NodeGroup } from '../model/node-group.ts';
import { makeNode } from '../model/node.ts';
import type { NodeObject } from '../model/objects.ts';
import { sameValue } from '../model/patch.ts';
import type { Workload } from '../model/pod.ts';
import { criticalPodHooks } from './gke/critical-pods.ts';
import { detectRelease } from './kubernetes-release.ts';
import type { KubernetesRelease } from './kubernetes-release.ts';
import { groupsOfTheRest } from './node-groups/group.ts';
import { type FoundGroups, nodeGroupsIn } from './node-groups/groups.ts';
import { namespaceAdmission } from './openshift/admission.ts';
import { clusterConfig, CONFIG_GROUP, isBefore } from './openshift/config.ts';
import type { ClusterConfig } from './openshift/config.ts';
import { COMMON_HOOKS, openshiftHooks } from './openshift/hooks.ts';
import { statedRelease } from './openshift/release.ts';
import { isComponent, isNodeBound, isRunningComponent } from './openshift/workloads.ts';
import { isBoundByOperator } from './operators/index.ts';
import { recognisesQuorum } from './quorums.ts';
import { controlPlaneTopology, infrastructureTopology } from './topology/derive.ts';
import { designIn } from './topology/design.ts';
import { easedSelectors } from './topology/own-labels.ts';
import { countNodes } from './topology/roles.ts';
import type { Design } from './topology/topology.ts';
import { workloadKindsIn } from './workload-kinds.ts';
import { MONITORING_CONFIGS } from './openshift/monitoring.ts';
import { partitioned } from './openshift/partitioning.ts';

export interface PlatformOptions {
  /** A preset that supplies nodes where the input has none. */
  topology?: string;
  /** The preset is one of several, so a Topology or install-config only gives it sizes. */
  compared?: boolean;
  platform?: 'openshift' | 'kubernetes';
  openshiftVersion?: string;
  /** Such as `1.31`. The default is the cluster's own release, or else 1.34. */
  kubernetesVersion?: string;
}

/** The result of a step that adds or changes documents, with what it had to assume and what the input lacks. */
export interface Expansion {
  documents: Document[];
  gaps: string[];
  notModelled: NotModelled[];
}

/** OpenShift's topology modes, such as `HighlyAvailable`, where they are known. */
export interface TopologyModes {
  controlPlane: string | null;
  infrastructure: string | null;
}

export interface Platform {
  name: 'Kubernetes' | 'OpenShift';
  topology: TopologyModes;
  /** The installer's platform, such as `AWS` or `BareMetal`, where known. */
  provider?: string;
  /** The OpenShift release, where known. */
  version?: string;
  kubernetes: KubernetesRelease;
  /** The preset, Topology or install-config in force. */
  design?: Design;
  nodeGroups: FoundGroups;
  hooks: Hooks;
  /** Whether the platform manages the workload, so that the cluster's owner cannot edit it. */
  owns: (workload: Workload) => boolean;
}

/** GKE gives pods the second of these under its optimize-utilization autoscaling profile. */
const GKE_SCHEDULERS: Hooks['schedulers'] = {
  'gke.io/default-scheduler': 'LeastAllocated',
  'gke.io/optimize-utilization-scheduler': 'MostAllocated',
};

type Nodes = readonly Document<NodeObject>[];

function looksLikeOpenShift(documents: Documents, nodes: Nodes): boolean {
  return (
    ['Infrastructure', 'ClusterVersion', 'Scheduler', 'Node'].some((kind) => documents.of(kind, CONFIG_GROUP)[0]) ||
    documents.of('MachineConfigPool', 'machineconfiguration.openshift.io').length > 0 ||
    nodes.some(({ object }) => object.metadata.labels?.['node.openshift.io/os_id'] !== undefined) ||
    documents.of('Pod').some(({ object }) => object.metadata.namespace === 'openshift-etcd')
  );
}

function admissionHook(documents: Documents, openshift: boolean, presetNodes: Nodes | undefined): Hooks['admit'] {
  const admit = namespaceAdmission(documents, openshift);
  const mode = clusterConfig(documents).cpuPartitioningMode ?? designIn(documents)?.object.spec.cpuPartitioningMode;
  if (!presetNodes && mode !== 'AllNodes') return admit;
  return (pod) => {
    const admitted = admit(pod);
    if ('rejected' in admitted) return admitted;
    const moved = mode === 'AllNodes' ? partitioned(pod.namespace, admitted) : admitted;
    // The shape says which nodes the platform's monitoring has.
    const relaxed = presetNodes && !MONITORING_CONFIGS.has(pod.namespace) ? easedSelectors(moved, presetNodes) : moved;
    return sameValue(relaxed, pod.spec) ? pod.spec : relaxed;
  };
}

/** Hand-written nodes do not reveal the platform, so an OpenShift node selector on a namespace is honoured. */
function hasProjectSelectors(documents: Documents, nodes: Nodes): boolean {
  return (
    !nodes.some(({ object, generated }) => generated || isExported(object)) &&
    documents.of('Namespace').some(({ object }) => object.metadata.annotations?.['openshift.io/node-selector'])
  );
}

type DesignStatus = Design['object']['status'];

/** The topology modes that the cluster's configuration states, or else those of the design, if it made the nodes. */
function statedTopology(config: ClusterConfig, described: DesignStatus | undefined): TopologyModes {
  return {
    controlPlane: config.controlPlaneTopology ?? described?.controlPlaneTopology ?? null,
    infrastructure: config.infrastructureTopology ?? described?.infrastructureTopology ?? null,
  };
}

/** Derives the modes that nothing states from the number of nodes in each role. */
function withDerivedTopology(stated: TopologyModes, nodes: Nodes): TopologyModes {
  const counts = countNodes(nodes.map(makeNode));
  // An input without a control-plane node may be partial, so nothing is derived from it.
  if (counts.masters === 0) return stated;
  return {
    controlPlane: stated.controlPlane ?? controlPlaneTopology(counts),
    infrastructure: stated.infrastructure ?? infrastructureTopology(counts),
  };
}

/** Whether the cluster is OpenShift, and whether OpenShift's project node selectors apply to it. */
function detectOpenShift(
  documents: Documents,
  options: PlatformOptions,
  design: Design | undefined,
): { openshift: boolean; projects: boolean } {
  const nodes = documents.of<NodeObject>('Node');
  const stated = options.platform ?? design?.object.spec.platform?.toLowerCase();
  if (stated) return { openshift: stated === 'openshift', projects: stated === 'openshift' };
  const openshift = options.openshiftVersion !== undefined || looksLikeOpenShift(documents, nodes);
  return { openshift, projects: openshift || hasProjectSelectors(documents, nodes) };
}

/** The hooks that depend on whether a design made the nodes, and on whether project node selectors apply. */
function designHooks(documents: Documents, described: DesignStatus | undefined, projects: boolean): Partial<Hooks> {
  const nodes = documents.of<NodeObject>('Node');
  const presetNodes = described?.preset ? nodes : undefined;
  return {
    ...(described && { fenced: described.fenced, isPreinstalled: isComponent }),
    ...(described && nodes.length === 1 && { neverDrains: true }),
    ...((projects || presetNodes) && { admit: admissionHook(documents, projects, presetNodes) }),
  };
}

export interface GroupOptions {
  /** No node is added to a group, and no lost one is deleted. */
  fixedNodes?: boolean;
  /** Any node may be replaced with its like. */
  replacesNodes?: boolean;
}

function groupsInForce(
  documents: Documents,
  groups: readonly NodeGroup[],
  { fixedNodes, replacesNodes }: GroupOptions,
): readonly NodeGroup[] {
  if (fixedNodes) return groups.map((group) => ({ ...group, autoscaling: undefined, repairSeconds: undefined }));
  return replacesNodes ? [...groups, ...groupsOfTheRest(documents, groups)] : groups;
}

export function detectPlatform(documents: Documents, options: PlatformOptions & GroupOptions): Platform {
  const nodeGroups = documents.derived(nodeGroupsIn);
  const nodes = documents.of<NodeObject>('Node');
  const design = designIn(documents);
  const { openshift, projects } = detectOpenShift(documents, options, design);
  const config = clusterConfig(documents);
  const described = nodes.every(({ generated }) => generated) ? design?.object.status : undefined;
  const stated = statedTopology(config, described);
  const { release, features } = detectRelease(documents, options.kubernetesVersion, {
    stated: statedRelease(options.openshiftVersion),
    found: config.version,
  });
  return {
    name: openshift ? 'OpenShift' : 'Kubernetes',
    topology: openshift ? withDerivedTopology(stated, nodes) : stated,
    provider: config.provider ?? design?.object.spec.provider,
    version: statedRelease(options.openshiftVersion) ?? config.version,
    kubernetes: release,
    design,
    nodeGroups,
    hooks: {
      ...COMMON_HOOKS,
      nodeGroups: groupsInForce(documents, nodeGroups.groups, options),
      ...criticalPodHooks(documents),
      features,
      schedulers: GKE_SCHEDULERS,
      isNodeBound: (workload) => isNodeBound(workload) || isBoundByOperator(workload),
      recognisesQuorum,
      workloadKinds: workloadKindsIn(documents),
      // Only a stated topology implies fencing: two control-plane nodes in a dump may be what is left of three.
      ...(openshift && openshiftHooks(config, stated.controlPlane)),
      ...designHooks(documents, described, projects),
      fencingLeavesPods: isBefore(config.version, 22),
    },
    owns: (workload) => openshift && (isComponent(workload) || isRunningComponent(workload)),
  };
}
