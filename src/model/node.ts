import type { Document } from './document.ts';
import type { Launch } from './node-group.ts';
import { BETA_ZONE, ROLE_PREFIX, ZONE } from './objects.ts';
import type { Labels, NodeObject, ResourceList, Taint } from './objects.ts';
import type { Pod } from './pod.ts';
import { labelOf } from './selector.ts';
import { UNSCHEDULABLE } from './taints.ts';

/**
 * All that a scenario can change about a node. Labels and other taints stay fixed, so what depends on them is
 * worked out once and never invalidated.
 */
export const NodeState = {
  /** `spec.unschedulable`. */
  Unschedulable: 1,
  /** The taint that the node controller adds for it. */
  CordonTaint: 2,
  Cordoned: 3,
  /** Lost in a scenario, with both `unreachable` taints. */
  Unreachable: 4,
  /** Its Node object is deleted, so it takes no pod and counts in no domain. */
  Deleted: 8,
} as const;

export interface Node {
  /** Its place in the cluster's typed arrays. */
  readonly index: number;
  readonly name: string;
  readonly labels: Labels;
  /** Without the cordon taint, which is part of the node's state. */
  readonly taints: readonly Taint[];
  readonly roles: readonly string[];
  readonly zone: string | undefined;
  /** False when the input says that the node is not Ready. */
  readonly ready: boolean;
  /** False when the input gives no capacity. Such a node is taken to have capacity for anything. */
  readonly sized: boolean;
  readonly document: Document<NodeObject>;
  /** Set on a node that a scenario added. */
  readonly launch?: Launch;
  /** In order of id, terminating pods included. */
  readonly pods: Pod[];
}

function rolesOf(labels: Labels): string[] {
  const roles = Object.keys(labels).flatMap((key) =>
    key.startsWith(ROLE_PREFIX) ? key.slice(ROLE_PREFIX.length) : [],
  );
  const legacy = labelOf(labels, 'kubernetes.io/role');
  return [...new Set(legacy ? [...roles, legacy] : roles)].sort();
}

function isCordonTaint({ key, effect }: Taint): boolean {
  return key === UNSCHEDULABLE && effect === 'NoSchedule';
}

export function makeNode(document: Document<NodeObject>, index: number): Node {
  const { metadata, spec, status } = document.object;
  const labels = metadata.labels ?? {};
  return {
    index,
    name: metadata.name,
    labels,
    taints: spec?.taints?.filter((taint) => !isCordonTaint(taint)) ?? [],
    roles: rolesOf(labels),
    zone: labelOf(labels, ZONE) ?? labelOf(labels, BETA_ZONE),
    ready: status?.conditions?.every(({ type, status: value }) => type !== 'Ready' || value === 'True') ?? true,
    sized: Object.keys(allocatableOf(document.object)).length > 0,
    document,
    pods: [],
  };
}

export function initialState({ spec }: NodeObject): number {
  const taint = spec?.taints?.some(isCordonTaint) ? NodeState.CordonTaint : 0;
  return (spec?.unschedulable ? NodeState.Unschedulable : 0) | taint;
}

/** The domains into which one label divides the nodes. */
export class TopologyDomains {
  readonly key: string;
  /** By node index; -1 where the node lacks the label. */
  readonly domainOf: Int32Array;
  readonly values: string[] = [];
  /** Whether no two nodes share a domain, as with hostnames. */
  perNode = true;
  /** Whether every node has the label. */
  complete = true;
  readonly #domains = new Map<string, number>();
  /** By domain, the index of its first node. */
  readonly #firsts: number[] = [];
  #labelled = 0;

  constructor(key: string, nodes: readonly Node[], slots = nodes.length) {
    this.key = key;
    this.domainOf = new Int32Array(slots);
    for (const node of nodes) this.count(node, 1);
  }

  /** Follows the coming or going of the last node. */
  count({ index, labels }: Node, by: 1 | -1): void {
    const value = labelOf(labels, this.key);
    if (value !== undefined) this.#labelled += by;
    if (by > 0) {
      this.domainOf[index] = value === undefined ? -1 : (this.#domains.get(value) ?? this.#open(value, index));
    } else if (this.#firsts.at(-1) === index) {
      this.#firsts.pop();
      this.#domains.delete(this.values.pop()!);
    }
    this.perNode = this.#labelled === this.values.length;
    this.complete = this.#labelled === index + Number(by > 0);
  }

  #open(value: string, first: number): number {
    this.#domains.set(value, this.values.length);
    this.#firsts.push(first);
    return this.values.push(value) - 1;
  }
}

/** What pods can have of a node. It is empty where the input gives no size. */
export function allocatableOf({ status }: NodeObject): ResourceList {
  return status?.allocatable ?? status?.capacity ?? {};
}
