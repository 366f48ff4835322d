import { makePod } from '../../model/cluster.ts';
import type { PodInit } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import { TEMPLATE_HASH } from '../../model/controller.ts';
import { refKey } from '../../model/document.ts';
import { type Node, NodeState } from '../../model/node.ts';
import type { PodSpec } from '../../model/objects.ts';
import { activePods } from '../../model/pod.ts';
import type { Pod, Template, Workload } from '../../model/pod.ts';
import { selectsNode } from '../../model/selector.ts';
import { barringTaints } from '../../model/taints.ts';
import type { Volumes } from '../../scheduler/claims.ts';
import type { Rejected } from '../hooks.ts';
import type { World } from '../world.ts';
import { nameSuffix, statefulName, withDaemonTolerations } from './revisions.ts';

/** A StatefulSet of which the input has only pods has just the ordinals that were seen. */
function ordinalsOf({ spec, replicas }: Workload, departed: ReadonlyMap<number, Pod> | undefined): number[] {
  const stateful = spec?.stateful;
  return stateful ? Array.from({ length: replicas }, (_, at) => stateful.start + at) : [...(departed?.keys() ?? [])];
}

/** The workload controllers: they make the pods that are missing, at once, and leave them Pending. */
export class Controllers {
  /** Why the API server refuses a workload's new pods. */
  readonly rejected = new Map<Workload, string>();
  readonly #world: World;
  /** The last pod to have had each ordinal. */
  readonly #departed = new Map<Workload, Map<number, Pod>>();
  readonly #remedies = new Map<string, string>();
  readonly #daemonSpecs = new Map<Workload, PodSpec>();

  constructor(world: World) {
    this.#world = world;
  }

  reject(workload: Workload, reason: string): void {
    this.#world.cluster.journal.set(this.rejected, workload, reason);
  }

  /** Why the workload's next pod is not created: the API server refuses it, for good or until a quota has room. */
  refusalOf(workload: Workload): Rejected | undefined {
    const rejected = this.rejected.get(workload);
    return rejected ? { rejected, remedy: this.#remedies.get(rejected) } : this.#world.quotas.refusalOf(workload);
  }

  /** Each workload that lacks a pod because the API server refuses it, with the reason. */
  refusals(): [Workload, string][] {
    const waiting = [...this.#world.quotas.waiting.keys()].filter((workload) => this.missing(workload) > 0);
    return [...new Set([...this.rejected.keys(), ...waiting])].map((workload) => [
      workload,
      this.refusalOf(workload)?.rejected ?? '',
    ]);
  }

  /** How many more pods the workload should have. */
  missing(workload: Workload): number {
    if (!workload.controller.perNode) return Math.max(0, workload.replicas - activePods(workload).length);
    return this.uncovered(workload).length;
  }

  /** The nodes for which a DaemonSet has yet to create a pod. */
  uncovered(workload: Workload): Node[] {
    const covered = new Set([...workload.pods].map((pod) => pod.pinnedTo));
    return this.targets(workload).filter(({ name }) => !covered.has(name));
  }

  /** Tries again to create the pods that a quota refused. In a rollout, `sync` says which those are. */
  retry(workload: Workload, sync?: () => void): void {
    this.#world.quotas.retry(workload, ({ template, neverReady, pinnedTo }) => {
      const { perNode, stableIdentity } = workload.controller;
      const again = (): Pod | undefined => this.#add(workload, this.#init(template, { neverReady, pinnedTo }));
      const there = activePods(workload).filter((pod) => pod.pinnedTo === pinnedTo);
      if (perNode && there.every(({ id }) => sync && id < this.#world.revisions.of(workload).since)) again();
      if (sync) sync();
      else if (perNode || stableIdentity) this.reconcile(workload);
      else for (let left = this.missing(workload); left > 0 && again();) left--;
    });
  }

  /** Makes every pod that a workload lacks. */
  reconcile(workload: Workload): void {
    if (workload.controller.stableIdentity) return this.#syncStatefulSet(workload);
    if (!workload.spec?.controller || this.#world.jobs.hasFailed(workload)) return;
    if (workload.controller.perNode) {
      const covered = new Set([...workload.pods].map((pod) => pod.pinnedTo));
      for (const node of this.targets(workload))
        if (!covered.has(node.name)) this.create(workload, { pinnedTo: node.name });
      return;
    }
    for (let have = activePods(workload).length; have < workload.replicas; have++) if (!this.create(workload)) break;
  }

  /** A new pod of the workload's current revision, unless the API server refuses it. */
  create(workload: Workload, init: Partial<PodInit> = {}): Pod | undefined {
    return this.#add(workload, this.#fresh(workload, init));
  }

  /** Such a pod, without adding it. */
  specimen(workload: Workload, init: Partial<PodInit> = {}): Pod | Rejected {
    const ordinal = workload.controller.stableIdentity ? (workload.spec?.stateful?.start ?? 0) : -1;
    const fresh = this.#fresh(workload, { ordinal, ...init });
    return 'rejected' in fresh ? fresh : makePod(fresh);
  }

  /** The pod that would take this one's place, without adding it. Undefined if nothing replaces it. */
  successor(pod: Pod): Pod | Rejected | undefined {
    const init = this.#replacement(pod);
    return init && ('rejected' in init ? init : makePod(init));
  }

  /** The same, unless the API server would refuse it. */
  admittedSuccessor(pod: Pod): Pod | undefined {
    const successor = this.successor(pod);
    return successor && 'rejected' in successor ? undefined : successor;
  }

  /** Makes the pod's replacement while the pod still runs. */
  startMigration(pod: Pod): void {
    const init = this.#replacement(pod);
    const name = `${pod.name.replace(/-[a-z0-9]+$/, '')}-${nameSuffix(this.#world.cluster.nextPodId, 5)}`;
    if (init) this.#add(pod.template.workload, 'rejected' in init ? init : { ...init, name });
  }

  /** Starts a pod's deletion. Its controller replaces it unless it is the one that is scaling down. */
  terminate(pod: Pod, replace = true): void {
    const { cluster } = this.#world;
    const { workload } = pod.template;
    cluster.update(pod, { terminating: true, ready: false });
    if (replace && workload.controller.replacement === 'at-once' && !this.#world.jobs.waitsForEnd(pod))
      this.#replace(pod);
    if (!pod.node) this.remove(pod, replace);
  }

  /** A terminating pod is gone. */
  remove(pod: Pod, replace = true): void {
    const { cluster } = this.#world;
    const { workload } = pod.template;
    cluster.remove(pod);
    if (!replace) return;
    if (workload.controller.stableIdentity) {
      cluster.journal.set(
        memo(this.#departed, workload, () => new Map()),
        pod.ordinal,
        pod,
      );
      this.#syncStatefulSet(workload);
    } else if (workload.controller.perNode || this.#world.jobs.waitsForEnd(pod)) {
      this.#replace(pod);
    }
  }

  /** Deletes a pod from start to end, for when the time between cannot matter. */
  delete(pod: Pod, replace = true): void {
    if (!pod.terminating) this.terminate(pod, replace);
    if (pod.exists) this.remove(pod, replace);
  }

  bind(pod: Pod, node: Node, volumes?: Volumes): void {
    this.#world.scheduler.bind(pod, node, volumes);
    const { workload } = pod.template;
    if (pod.ready && workload.spec?.stateful?.ordered) this.#syncStatefulSet(workload);
  }

  /** The spec by which a DaemonSet picks its nodes: the template, before admission adds to it. */
  daemonSpec(workload: Workload): PodSpec {
    return memo(this.#daemonSpecs, workload, () =>
      withDaemonTolerations(workload.spec?.template.spec ?? this.#world.revisions.of(workload).sample?.spec ?? {}),
    );
  }

  isTarget(workload: Workload, node: Node): boolean {
    const spec = this.daemonSpec(workload);
    return (
      !this.#world.cluster.is(node, NodeState.Deleted) &&
      (spec.nodeName ?? node.name) === node.name &&
      selectsNode(spec, node) &&
      barringTaints(spec.tolerations, this.#world.cluster.taintsOf(node)).length === 0
    );
  }

  /** The nodes on which a DaemonSet makes pods. */
  targets(workload: Workload): Node[] {
    return this.#world.cluster.nodes.filter((node) => this.isTarget(workload, node));
  }

  /** A Job that fails deletes its other pods. */
  #replace(pod: Pod): void {
    const { cluster, jobs } = this.#world;
    const { workload } = pod.template;
    const job = jobs.of(pod);
    if (!job || jobs.survives(job, pod)) {
      const replacement = this.#replacement(pod);
      if (replacement) this.#add(workload, replacement);
      return;
    }
    if (jobs.failed.get(job) !== pod) return;
    this.#world.log({ action: 'note', pod, message: `${refKey(workload.ref)} fails, as ${job.reason}` });
    for (const other of job.byIndex ? [] : activePods(workload).filter((each) => jobs.of(each) === job)) {
      this.#world.log({ action: 'delete', pod: other, node: other.node });
      if (other.node && !cluster.isUp(other.node)) this.terminate(other, false);
      else this.delete(other, false);
    }
  }

  #add(workload: Workload, init: PodInit | Rejected): Pod | undefined {
    if ('rejected' in init && init.remedy) this.#remedies.set(init.rejected, init.remedy);
    const refusal = 'rejected' in init ? init.rejected : this.#world.webhooks.refusal(init.template);
    if (refusal !== undefined) this.reject(workload, refusal);
    else if (this.#world.quotas.admit(init as PodInit)) return this.#world.cluster.add(init as PodInit);
    return undefined;
  }

  #init(template: Template, init: Partial<PodInit>): PodInit {
    const { workload, labels } = template;
    const { ordinal = -1 } = init;
    const hash = workload.controller.revisionLabel === TEMPLATE_HASH ? labels[TEMPLATE_HASH] : undefined;
    const name =
      ordinal >= 0
        ? statefulName(workload, ordinal)
        : `${workload.ref.name}${hash ? `-${hash}` : ''}-${nameSuffix(this.#world.cluster.nextPodId, 5)}`;
    return { name, template, nodeName: workload.spec?.template.spec?.nodeName, ...init };
  }

  #fresh(workload: Workload, init: Partial<PodInit>): PodInit | Rejected {
    const { revisions } = this.#world;
    const template = revisions.template(workload, init.ordinal);
    return 'rejected' in template
      ? template
      : this.#init(template, { neverReady: revisions.of(workload).neverReady, ...init });
  }

  #replacement(pod: Pod): PodInit | Rejected | undefined {
    const { cluster, revisions } = this.#world;
    const { workload } = pod.template;
    const { controller } = workload;
    if (controller.replacement === 'never' || workload.nodeBound) return undefined;
    const { neverReady, ordinal, pinnedTo } = pod;
    const node = cluster.node(pinnedTo);
    if (controller.perNode && !(node && this.isTarget(workload, node))) return undefined;
    if (this.#isReplacedWithLatest(pod))
      return this.#fresh(workload, {
        ordinal,
        pinnedTo,
        ...(neverReady && !workload.document?.previous && { neverReady }),
      });
    const template = revisions.successor(pod.template);
    return 'rejected' in template ? template : this.#init(template, { neverReady, ordinal, pinnedTo });
  }

  /** A StatefulSet keeps the old revision for the ordinals below its partition. */
  #isReplacedWithLatest({ id, ordinal, template: { workload } }: Pod): boolean {
    const { replacesWithLatest, stableIdentity } = workload.controller;
    const heldBack = stableIdentity && ordinal < (workload.spec?.strategy?.partition ?? 0);
    return replacesWithLatest && !heldBack && id < this.#world.revisions.of(workload).since;
  }

  #syncStatefulSet(workload: Workload): void {
    const departed = this.#departed.get(workload);
    const byOrdinal = new Map<number, Pod>();
    for (const pod of workload.pods) byOrdinal.set(pod.ordinal, pod);
    const ordered = workload.spec?.stateful?.ordered;
    for (const ordinal of ordinalsOf(workload, departed)) {
      let pod = byOrdinal.get(ordinal);
      if (!pod) {
        const last = departed?.get(ordinal);
        pod = this.#add(workload, (last && this.#replacement(last)) ?? this.#fresh(workload, { ordinal }));
      }
      if (!pod || (ordered && !pod.ready)) return;
    }
  }
}
