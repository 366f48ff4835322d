import { type AddedNode, addedNode } from '../check/simulation.ts';
import { unschedulableMessage, whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import { type Cluster, CPU, MEMORY, PODS } from '../model/cluster.ts';
import { compareText, memo } from '../model/collections.ts';
import type { Input, NotModelled, ObjectRef } from '../model/document.ts';
import { preemptionsBetween } from '../model/history.ts';
import type { Node } from '../model/node.ts';
import { type Pod, podName, type Template } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { formatTaint } from '../model/taints.ts';
import type { Confinement } from '../placement/daemon-sets.ts';
import { type HostedControlPlane, hostedControlPlanes } from '../platforms/hypershift/tenancy.ts';
import type { TopologyModes } from '../platforms/platform.ts';
import { arbiterPlan, type ArbiterPlan } from '../platforms/topology/arbiter.ts';
import type { KubernetesRelease } from '../platforms/kubernetes-release.ts';
import { API_VERSION, type Coverage, type Options, prepare, type Prepared, requireNodes } from '../prepare/prepare.ts';
import { convergence } from '../scenario/converge.ts';
import { play } from '../scenario/run.ts';

/** Cpu in millicores, and memory in bytes. */
export interface Amounts {
  cpu: number;
  memory: number;
  pods: number;
}

export interface PlannedNode {
  name: string;
  roles: string[];
  zone: string | null;
  taints: string[];
  /** Null when the input does not say. */
  allocatable: Amounts | null;
  requested: Amounts;
}

export interface PlannedPod {
  namespace: string;
  name: string;
  owner: ObjectRef;
  node: string | null;
  /** The scheduler's message, for a pod without a node. */
  message: string | null;
  /** For a pod without a node, why the nodes that came closest rejected it. */
  reason?: string;
}

/** A pod that takes a node from running pods. Pods are given as `namespace/name`. */
export interface PlannedPreemption {
  pod: string;
  owner: ObjectRef;
  node: string;
  victims: string[];
}

export interface Plan {
  apiVersion: typeof API_VERSION;
  kind: 'Plan';
  topology: TopologyModes;
  nodes: PlannedNode[];
  pods: PlannedPod[];
  /** The nodes among them that an autoscaler adds. Absent when there is none. */
  nodesAdded?: AddedNode[];
  /** In order. Absent when there is none. */
  preemptions?: PlannedPreemption[];
  /** The DaemonSets that a Placement keeps off some nodes. Absent when there is none. */
  confined?: Confinement[];
  /** Absent when there is no arbiter. */
  arbiter?: ArbiterPlan;
  /** Which hosted control planes are on which nodes. */
  hostedControlPlanes: HostedControlPlane[];
  coverage: Coverage;
  /** The release whose behaviour it follows. */
  kubernetes?: KubernetesRelease;
  notModelled: NotModelled[];
}

/** The input with every pod placed that can be, in one seeded run. */
export function settled(input: Input, options: Options = {}): Prepared {
  const prepared = prepare(input, options);
  requireNodes(prepared.world);
  play(prepared.world, convergence(prepared.world), { random: seeded(options.seed ?? 0) });
  return prepared;
}

export function plannedNode(cluster: Cluster, node: Node): PlannedNode {
  const amounts = (side: 'allocatable' | 'requested'): Amounts => {
    const of = (resource: number): number => cluster.resources[resource]![side][node.index]!;
    return { cpu: of(CPU), memory: of(MEMORY), pods: of(PODS) };
  };
  return {
    name: node.name,
    roles: [...node.roles],
    zone: node.zone ?? null,
    taints: cluster.taintsOf(node).map(formatTaint),
    allocatable: node.sized ? amounts('allocatable') : null,
    requested: amounts('requested'),
  };
}

function plannedPods(world: World): PlannedPod[] {
  const known = new Map<Template | Pod, { message: string; reason: string }>();
  const pods = [...world.cluster.pods()].map((pod): PlannedPod => {
    const { name, node, template } = pod;
    const { namespace, workload } = template;
    if (node) return { namespace, name, owner: workload.ref, node: node.name, message: null };
    const { message, reason } = memo(known, pod.pinnedTo === undefined ? template : pod, () => ({
      message: unschedulableMessage(world, pod),
      reason: whyUnschedulable(world, pod).reason,
    }));
    return { namespace, name, owner: workload.ref, node: null, message, reason };
  });
  for (const [{ ref }, rejected] of world.controllers.refusals()) {
    const message = `the API server refuses the pod: ${rejected}`;
    pods.push({ namespace: ref.namespace, name: ref.name, owner: ref, node: null, message, reason: message });
  }
  return pods.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name));
}

function plannedPreemptions({ lastChange }: Cluster): PlannedPreemption[] {
  return preemptionsBetween(undefined, lastChange).map(({ pod, node, victims }) => ({
    pod: podName(pod),
    owner: pod.template.workload.ref,
    node: node.name,
    victims: victims.map(podName),
  }));
}

export function planOf({ world, platform, coverage, confined, notModelled }: Prepared): Plan {
  const preemptions = plannedPreemptions(world.cluster);
  return {
    apiVersion: API_VERSION,
    kind: 'Plan',
    topology: platform.topology,
    nodes: world.cluster.nodes.map((node) => plannedNode(world.cluster, node)),
    pods: plannedPods(world),
    ...(world.cluster.added.length > 0 && { nodesAdded: world.cluster.added.map(addedNode) }),
    ...(preemptions.length > 0 && { preemptions }),
    ...(confined.length > 0 && { confined }),
    arbiter: arbiterPlan(world.cluster),
    hostedControlPlanes: hostedControlPlanes(world.cluster),
    coverage,
    kubernetes: platform.kubernetes,
    notModelled: notModelled(),
  };
}

/** Reports where each pod is scheduled, and how much of each node is requested. */
export function plan(input: Input, options: Options = {}): Plan {
  return planOf(settled(input, options));
}
