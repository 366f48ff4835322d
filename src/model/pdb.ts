import type { Cluster } from './cluster.ts';
import { tally } from './collections.ts';
import { refOf } from './document.ts';
import type { Document, ObjectRef } from './document.ts';
import type { KubeObject, PdbSpec } from './objects.ts';
import type { Pod, Workload } from './pod.ts';
import { scaled } from './quantity.ts';

export interface PdbStatus {
  expected: number;
  desired: number;
  healthy: number;
  allowed: number;
  /** A selected workload without a scale, which makes the disruption controller give up on the PodDisruptionBudget. */
  unscalable?: { ref: ObjectRef };
}

/** A PodDisruptionBudget, with the counts of the disruption controller kept up to date. */
export class Pdb {
  readonly document: Document<KubeObject<PdbSpec>>;
  readonly ref: ObjectRef;
  readonly spec: PdbSpec;
  /** How many pods of each workload it selects. */
  readonly workloads = new Map<Workload, number>();
  /** Whether its operator lets the pod go now, whatever the numbers say. Absent if it never does. */
  readonly lifts: ((pod: Pod) => boolean) | undefined;
  /** The finished pods that it selects, by their owners, which have no scale. The disruption controller counts those too. */
  finished: readonly { ref: ObjectRef; nodeName: string | undefined }[] = [];
  /** The nodes, by index, whose cached preemption victims depend on its status. `noteChange` marks them stale. */
  readonly readFor = new Set<number>();
  readonly #turnover: Float64Array;
  #selected = 0;
  #healthy = 0;

  constructor(document: Document<KubeObject<PdbSpec>>, cluster: Cluster) {
    const lifts = document.operator?.lifts;
    this.lifts = lifts && ((pod) => lifts(pod, cluster));
    this.#turnover = cluster.turnover;
    this.document = document;
    this.ref = refOf(document.object);
    this.spec = document.object.spec ?? {};
  }

  get finishedOwner(): { ref: ObjectRef } | undefined {
    return this.finished[0];
  }

  noteChange(): void {
    if (this.readFor.size === 0) return;
    for (const node of this.readFor) this.#turnover[node]!++;
    this.readFor.clear();
  }

  count(pod: Pod, by: 1 | -1): void {
    this.noteChange();
    this.#selected += by;
    if (pod.ready && !pod.terminating) this.#healthy += by;
    tally(this.workloads, pod.template.workload, by);
  }

  status(): PdbStatus {
    const { minAvailable, maxUnavailable } = this.spec;
    const healthy = this.#healthy;
    let [expected, desired] = [0, 0];
    if (typeof minAvailable === 'number') {
      [expected, desired] = [this.#selected, minAvailable];
    } else if (minAvailable !== undefined || maxUnavailable !== undefined) {
      if (this.finishedOwner) return { expected: 0, desired: 0, healthy, allowed: 0, unscalable: this.finishedOwner };
      for (const workload of this.workloads.keys()) {
        const { bare, scalable } = workload.controller;
        if (!scalable && !bare) {
          return { expected: 0, desired: 0, healthy, allowed: 0, unscalable: workload };
        }
        if (scalable) expected += workload.replicas;
      }
      desired = desiredHealthy(this.spec, expected);
    }
    return { expected, desired, healthy, allowed: expected > 0 ? Math.max(0, healthy - desired) : 0 };
  }
}

/** Whether the disruption controller has to read the scale of each selected pod's owner. */
export function needsScale({ minAvailable, maxUnavailable }: PdbSpec): boolean {
  return typeof minAvailable === 'string' || maxUnavailable !== undefined;
}

/** How many of so many pods the PodDisruptionBudget wants healthy. */
export function desiredHealthy({ minAvailable, maxUnavailable }: PdbSpec, expected: number): number {
  return minAvailable === undefined
    ? Math.max(0, expected - scaled(maxUnavailable ?? 0, expected, 'up'))
    : scaled(minAvailable, expected, 'up');
}
