import { Cluster } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Documents, NotModelled, ObjectRef } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { MAX_PODS } from '../model/limits.ts';
import type { PodObject } from '../model/objects.ts';
import { podSpecOf } from '../model/pod.ts';
import type { Workload } from '../model/pod.ts';
import { DEFAULT_SCHEDULER } from '../model/profile.ts';
import { KUBERNETES_WORKLOADS } from '../model/workload-kinds.ts';
import { profilesIn } from '../scheduler/profiles.ts';
import { Scheduler } from '../scheduler/scheduler.ts';
import { Admission } from './apiserver/admission.ts';
import { Webhooks } from './apiserver/webhooks.ts';
import { Jobs } from './controllers/jobs.ts';
import { loadAttachments } from './controllers/attach-detach.ts';
import { QuotaAdmission } from './apiserver/resource-quota.ts';
import { Owners } from './controllers/owners.ts';
import { Revisions } from './controllers/revisions.ts';
import { markUnscalable } from './controllers/scale.ts';
import { Controllers } from './controllers/workloads.ts';
import type { Event } from './events.ts';
import type { Hooks } from './hooks.ts';
import { addPods } from './load-pods.ts';
import { quorumMarks } from './quorum.ts';
import { Requirements } from './requirements.ts';

/** A cluster with its control plane. It starts as the input gives it: no pod is made or placed yet. */
export class World {
  readonly hooks: Hooks;
  readonly cluster: Cluster;
  readonly scheduler: Scheduler;
  readonly admission: Admission;
  readonly webhooks: Webhooks;
  readonly jobs: Jobs;
  readonly quotas = new QuotaAdmission(this);
  readonly revisions = new Revisions(this);
  readonly controllers = new Controllers(this);
  /** The workloads that had a Pending pod when the input was taken from its cluster. */
  readonly seenPending = new Set<Workload>();
  /** The finalizers on each workload's running pods, which some controller has to remove before they can go. */
  readonly finalizers = new Map<Workload, readonly string[]>();
  /** The value of each workload's `stowage.dev/quorum`. */
  readonly quorumMarks: ReadonlyMap<Workload, string>;
  readonly requirements: Requirements;
  /** What has happened in the run under way, if anyone is listening. */
  events: Event[] | undefined;
  readonly #assumptions = new Map<string, NotModelled>();
  readonly #derived = new WeakMap<object, Map<unknown, unknown>>();
  readonly #current = new WeakMap<object, WeakMap<object, Map<unknown, unknown>>>();

  constructor(documents: Documents, hooks: Hooks = {}) {
    this.hooks = hooks;
    const profiles = profilesIn(documents, {
      ...hooks.schedulers,
      [DEFAULT_SCHEDULER]: hooks.scoring ?? 'LeastAllocated',
    });
    this.cluster = new Cluster(documents, hooks.nodeGroups, hooks.features, profiles);
    this.scheduler = new Scheduler(this.cluster, hooks.plugins);
    this.admission = new Admission(documents, hooks);
    this.webhooks = new Webhooks(this.cluster, documents);
    this.jobs = new Jobs(this.cluster.journal, documents);
    const owners = new Owners(this.cluster, documents, hooks.workloadKinds ?? KUBERNETES_WORKLOADS);
    addPods(this, owners, documents.of<PodObject>('Pod'));
    markUnscalable(this.cluster, documents, owners);
    loadAttachments(this.cluster);
    this.quorumMarks = quorumMarks(documents, this.cluster.workloads, owners);
    let wanted = 0;
    for (const workload of this.cluster.workloads) {
      wanted += workload.replicas;
      if (wanted > MAX_PODS)
        throw new InputError(`the input makes more than the limit of ${MAX_PODS} pods`, workload.source);
      workload.nodeBound = hooks.isNodeBound?.(workload) ?? false;
      workload.unknownScheduler = !profiles.has(podSpecOf(workload).schedulerName || DEFAULT_SCHEDULER);
      this.revisions.start(workload);
    }
    this.quotas.start(documents);
    this.requirements = new Requirements(documents, this.cluster.workloads);
  }

  get assumptions(): NotModelled[] {
    return [...this.#assumptions.values()];
  }

  assume(object: ObjectRef, reason: string): void {
    memo(this.#assumptions, `${refKey(object)} ${reason}`, () => ({ object, reason }));
  }

  log(event: Event): void {
    if (!this.events) return;
    event.afterChange = this.cluster.lastChange?.serial;
    this.events.push(event);
  }

  /** Runs `work`, then takes back every change that it made. */
  trial<T>(work: () => T): T {
    return this.cluster.journal.trial(work);
  }

  /** Something that follows from the input and the set of nodes alone, worked out on first use. It must hold no state of a run. */
  derived<T>(derive: (world: World) => T): T {
    return memo(
      memo(this.#derived, this.cluster.membership, () => new Map()),
      derive,
      () => derive(this),
    ) as T;
  }

  /** The same for something that follows from the nodes' states and the placed pods too. It is kept for when undo brings those back. */
  current<T>(derive: (world: World) => T): T {
    const { condition, lastChange = this } = this.cluster;
    const known = memo(
      memo(this.#current, lastChange, () => new WeakMap()),
      condition,
      () => new Map(),
    );
    return memo(known, derive, () => derive(this)) as T;
  }
}
