import type { Hooks } from '../control-plane/hooks.ts';
import { isExported } from '../model/document.ts';
import type { Document, Documents, NotModelled } from '../model/document.ts';
import { makeNode } from '../model/node.ts';
import type { NodeObject } from '../model/objects.ts';
import { sameValue } from '../model/patch.ts';
import type { Workload } from '../model/pod.ts';
import { namespaceAdmission } from './openshift/admission.ts';
import { clusterConfig, CONFIG_GROUP } from './openshift/config.ts';
import { COMMON_HOOKS, openshiftHooks } from './openshift/hooks.ts';
import { isComponent, isRunningComponent } from './openshift/workloads.ts';
import { controlPlaneTopology, infrastructureTopology } from './topology/derive.ts';
import { designIn } from './topology/design.ts';
import { easedSelectors } from './topology/own-labels.ts';
import { countNodes } from './topology/roles.ts';
import type { Design } from './topology/topology.ts';
import { KNOWN_WORKLOADS } from './workload-kinds.ts';

export interface PlatformOptions {
  /** A preset that supplies nodes where the input has none. */
  topology?: string;
  platform?: 'openshift' | 'kubernetes';
  openshiftVersion?: string;
}

/** Documents with more added or changed, and what that step had to assume or found lacking. */
export interface Expansion {
  documents: Document[];
  gaps: string[];
  notModelled: NotModelled[];
}

export interface Platform {
  name: 'Kubernetes' | 'OpenShift';
  /** In OpenShift's words, where known. */
  topology: { controlPlane: string | null; infrastructure: string | null };
  /** The installer's platform, such as `AWS` or `BareMetal`, where known. */
  provider?: string;
  /** The OpenShift release, where known. */
  version?: string;
  /** The preset, Topology or install-config in force. */
  design?: Design;
  hooks: Hooks;
  /** Whether the platform manages the workload, so that the cluster's owner cannot edit it. */
  owns: (workload: Workload) => boolean;
}

type Nodes = readonly Document<NodeObject>[];

function looksLikeOpenShift(documents: Documents, nodes: Nodes): boolean {
  return (
    ['Infrastructure', 'ClusterVersion', 'Scheduler', 'Node'].some((kind) => documents.of(kind, CONFIG_GROUP)[0]) ||
    documents.of('MachineConfigPool', 'machineconfiguration.openshift.io').length > 0 ||
    nodes.some(({ object }) => object.metadata.labels?.['node.openshift.io/os_id'] !== undefined) ||
    documents.of('Pod').some(({ object }) => object.metadata.namespace === 'openshift-etcd')
  );
}

function admission(documents: Documents, openshift: boolean, presetNodes: Nodes | undefined): Hooks['admit'] {
  const admit = namespaceAdmission(documents, openshift);
  if (!presetNodes) return admit;
  return (pod) => {
    const admitted = admit(pod);
    if ('rejected' in admitted) return admitted;
    const eased = easedSelectors(admitted, presetNodes);
    return sameValue(eased, pod.spec) ? pod.spec : eased;
  };
}

/** Nodes written by hand show no platform, so a namespace that carries OpenShift's selector is taken at its word. */
function hasProjectSelectors(documents: Documents, nodes: Nodes): boolean {
  return (
    !nodes.some(({ object, generated }) => generated || isExported(object)) &&
    documents.of('Namespace').some(({ object }) => object.metadata.annotations?.['openshift.io/node-selector'])
  );
}

export function detectPlatform(documents: Documents, options: PlatformOptions): Platform {
  const nodes = documents.of<NodeObject>('Node');
  const design = designIn(documents);
  const stated = options.platform ?? design?.object.spec.platform?.toLowerCase();
  const openshift = stated
    ? stated === 'openshift'
    : options.openshiftVersion !== undefined || looksLikeOpenShift(documents, nodes);
  const config = clusterConfig(documents);
  const described = nodes.every(({ generated }) => generated) ? design?.object.status : undefined;
  const counts = countNodes(nodes.map(makeNode));
  // With no master in sight the input may be partial, so nothing is derived from it.
  const counted = openshift && counts.masters > 0;
  const topology = {
    controlPlane:
      config.controlPlaneTopology ?? described?.controlPlaneTopology ?? (counted ? controlPlaneTopology(counts) : null),
    infrastructure:
      config.infrastructureTopology ??
      described?.infrastructureTopology ??
      (counted ? infrastructureTopology(counts) : null),
  };
  const projects = openshift || (!stated && hasProjectSelectors(documents, nodes));
  return {
    name: openshift ? 'OpenShift' : 'Kubernetes',
    topology,
    provider: config.provider ?? design?.object.spec.provider,
    version: options.openshiftVersion ?? config.version,
    design,
    hooks: {
      ...COMMON_HOOKS,
      workloadKinds: KNOWN_WORKLOADS,
      // Two masters in a dump prove no fencing: they may be what is left of three.
      ...(openshift && openshiftHooks(config, config.controlPlaneTopology ?? described?.controlPlaneTopology ?? null)),
      ...(described && { fenced: described.fenced, isPreinstalled: isComponent }),
      ...(described && nodes.length === 1 && { neverDrains: true }),
      ...((projects || described?.preset) && {
        admit: admission(documents, projects, described?.preset ? nodes : undefined),
      }),
    },
    owns: (workload) => openshift && (isComponent(workload) || isRunningComponent(workload)),
  };
}
