import type { ControllerTraits } from './controller.ts';
import type { Document, ObjectRef, Source } from './document.ts';
import type { AffinityTerm, PodGroup } from './groups.ts';
import type { Node, TopologyDomains } from './node.ts';
import type { ClaimSpec, Labels, LabelSelector, PodSpec, TopologySpreadConstraint } from './objects.ts';
import type { Pdb } from './pdb.ts';
import type { Profile } from './profile.ts';
import type { Charges, NamespaceQuotas } from './quota.ts';
import type { ScenarioKind } from './requirement.ts';
import type { WorkloadSpec } from './workload-spec.ts';

/** The top object that a person edits. A pod without an owner is its own workload. */
export interface Workload {
  readonly id: number;
  readonly ref: ObjectRef;
  readonly source: Source;
  controller: ControllerTraits;
  /** Absent when only its pods are in the input. */
  readonly document: Document | undefined;
  /** What the controller works from. For a custom resource in a dump, that can be the workload that it has made. */
  readonly spec: WorkloadSpec | undefined;
  /** What it asked for before a later path or a Placement changed it. */
  readonly previous?: WorkloadSpec;
  /** Changed through `Cluster.scale`. */
  replicas: number;
  /** Whether `replicas` is no longer what the input gave. */
  rescaled?: boolean;
  /** Terminating pods included. */
  readonly pods: Set<Pod>;
  /** How many of its pods are Ready. `Cluster` keeps the count. */
  ready: number;
  /** Guard, installer and other pods that their operator ties to one node on purpose. */
  nodeBound: boolean;
  /** Its `schedulerName` is that of no known profile. */
  unknownScheduler?: boolean;
  /** The scenarios in which a Requirement lets it go down. */
  mayGoDownIn?: readonly ScenarioKind[];
}

export interface Request {
  /** An index into `Cluster.resources`. */
  readonly resource: number;
  readonly amount: number;
}

export interface HostPort {
  /** Such as `TCP/443`. */
  readonly key: string;
  readonly ip: string;
}

export interface Spread {
  readonly constraint: TopologySpreadConstraint;
  readonly topology: TopologyDomains;
  /** Absent for an empty or missing selector, which counts no pod. */
  readonly group: PodGroup | undefined;
  /** 1 if the pod matches the selector itself. */
  readonly self: 0 | 1;
}

export interface ClaimUse {
  /** The claim's name or, for an ephemeral volume, the volume's. */
  readonly name: string;
  readonly ephemeral?: ClaimSpec;
}

/** An inline disk that two pods on one node cannot both mount, unless both only read. */
export interface Disk {
  readonly key: string;
  readonly readOnly: boolean;
}

/** What equal pods share: an admitted spec, and all that is worked out from it once. */
export interface Template {
  readonly id: number;
  readonly workload: Workload;
  readonly namespace: string;
  readonly labels: Labels;
  readonly spec: PodSpec;
  /** The selector of the pod's ReplicaSet or StatefulSet, for default spreading. */
  readonly ownerSelector: LabelSelector | undefined;
  /** That of its `schedulerName`, or the default scheduler's if that is not known. */
  readonly profile: Profile;
  readonly priority: number;
  /** Ends with one unit of `pods`, which is the least likely to run out. */
  readonly requests: readonly Request[];
  /** What a placed pod adds to the NodeResourcesFit score's cpu and memory. */
  readonly scored: readonly [number, number];
  readonly ports: readonly HostPort[];
  readonly claims: readonly ClaimUse[];
  readonly disks: readonly Disk[];
  /** Its pod affinity and anti-affinity. */
  readonly terms: AffinityTerm[];
  readonly spread: Spread[];
  /** The groups and PodDisruptionBudgets that select it. */
  readonly groups: PodGroup[];
  readonly pdbs: Pdb[];
  /** The ResourceQuotas of its namespace, and what one pod uses of them. */
  readonly quotas: NamespaceQuotas | undefined;
  readonly charges: Charges;
  /** Its pods that have a node. */
  readonly placed: Set<Pod>;
}

export interface PodState {
  node: Node | undefined;
  ready: boolean;
  terminating: boolean;
}

/** State changes go through `Cluster`, which keeps the counts in step and can undo them. */
export interface Pod extends Readonly<PodState> {
  readonly id: number;
  readonly name: string;
  readonly template: Template;
  /** False once it is gone. */
  readonly exists: boolean;
  /** The only node that a DaemonSet pod may take. Kept out of the template, so that its pods can share one. */
  readonly pinnedTo: string | undefined;
  /** Set by `spec.nodeName`, which skips the scheduler. */
  readonly nodeName: string | undefined;
  /** It never turns Ready, and nor does its replacement. */
  readonly neverReady: boolean;
  /** On a node, yet still in phase Pending. */
  readonly starting: boolean;
  /** A StatefulSet pod's ordinal, otherwise -1. */
  readonly ordinal: number;
  /** Milliseconds; Infinity stands for "now". */
  readonly startTime: number;
  readonly deletionCost: number;
  readonly nominatedNode: string | undefined;
  /** The finalizers that keep a terminating pod from going, and whether its containers have ended. */
  readonly held: { finalizers: readonly string[]; ended: boolean } | undefined;
  /** Absent for a pod that Stowage made. */
  readonly source: Source | undefined;
}

export function podName(pod: Pod): string {
  return `${pod.template.namespace}/${pod.name}`;
}

export function byId(a: { id: number }, b: { id: number }): number {
  return a.id - b.id;
}

/** A workload's pods that are not on their way out, oldest first. */
export function activePods(workload: Workload): Pod[] {
  return [...workload.pods].filter((pod) => !pod.terminating).sort(byId);
}

/** Whether the workload's pods stay with their node, so that drains and losses do not move them. */
export function staysOnNode({ controller, nodeBound }: Workload): boolean {
  return controller.perNode || controller.isStatic || nodeBound;
}

export function claimKey(pod: Pod, { name, ephemeral }: ClaimUse): string {
  return `${pod.template.namespace}/${ephemeral ? `${pod.name}-${name}` : name}`;
}

/** The template of any one of its pods. */
export function someTemplate({ pods }: Workload): Template | undefined {
  return pods.values().next().value?.template;
}

/** As written or, where only its pods are in the input, as one of those has it. */
export function podSpecOf(workload: Workload): PodSpec {
  return workload.spec?.template.spec ?? someTemplate(workload)?.spec ?? {};
}

export function podLabelsOf(workload: Workload): Labels {
  return workload.spec?.template.metadata?.labels ?? someTemplate(workload)?.labels ?? {};
}

export function isPending(pod: Pod): boolean {
  return pod.exists && !pod.node;
}

/** The one node that a Pending pod waits for, if any. */
export function awaitedNode({ pinnedTo, nodeName, nominatedNode }: Pod): string | undefined {
  return pinnedTo ?? nodeName ?? nominatedNode;
}
