import { memo, tally, unique } from './collections.ts';
import type { Documents } from './document.ts';
import { InputError } from './errors.ts';
import { DEFAULT_FEATURES } from './features.ts';
import type { Features } from './features.ts';
import { GroupIndex } from './groups.ts';
import type { PodChange, Preempted } from './history.ts';
import { MAX_PODS } from './limits.ts';
import type { NodeGroup } from './node-group.ts';
import { Nodes } from './nodes.ts';
import type { KubeObject, Labels, PdbSpec } from './objects.ts';
import { Pdb } from './pdb.ts';
import { awaitedNode, byId, claimKey, isPending } from './pod.ts';
import type { Pod, PodState, Workload } from './pod.ts';

import type { Profile } from './profile.ts';

import { type NamespaceQuotas, quotasByNamespace } from './quota.ts';
import { isEmptySelector } from './selector.ts';
import { Storage } from './storage.ts';

import { Templates } from './template.ts';

export const CPU = 0;
export const MEMORY = 1;
export const PODS = 2;

const UNPLACED: PodState = { node: undefined, ready: false, terminating: false };

function deviceResourcesIn(documents: Documents): Set<string> {
  const classes = documents.of<KubeObject<{ extendedResourceName?: string }>>('DeviceClass', 'resource.k8s.io');
  return new Set(
    classes.flatMap(({ object: { metadata, spec } }) => [
      `deviceclass.resource.kubernetes.io/${metadata.name}`,
      ...(spec?.extendedResourceName ? [spec.extendedResourceName] : []),
    ]),
  );
}

export type PodInit = Pick<Pod, 'name' | 'template'> & Partial<Omit<Pod, 'id' | 'exists'>>;

/** Nodes and pods, with every count that scheduling needs kept up to date as pods come and go. */
export class Cluster extends Nodes {
  readonly features: Features;
  /** The scheduler profiles that are known, by `schedulerName`. */
  readonly profiles: ReadonlyMap<string, Profile>;
  /** By node index, how many claims and inline disks its pods use. */
  readonly claimsInUse: Int32Array;

  /** Cpu and memory as the NodeResourcesFit score counts them. */
  readonly scored: readonly [Float64Array, Float64Array];
  readonly workloads: Workload[] = [];
  /** Pods that wait for a node. */
  readonly pending = new Set<Pod>();
  /** Those of them that wait for one node by name. */
  readonly awaitingOneNode = new Set<Pod>();
  readonly pdbs: readonly Pdb[];
  /** Those of them that selected a finished pod in the input. */
  readonly withFinishedPods: Pdb[] = [];
  readonly quotas: ReadonlyMap<string, NamespaceQuotas>;
  readonly groups = new GroupIndex((namespace) => this.namespaceLabels(namespace));
  readonly templates = new Templates(this);
  readonly storage: Storage;
  /** Service selectors by namespace. */
  readonly services = new Map<string, Labels[]>();
  podCount = 0;
  /** Ids rise, so a pod made after some moment has an id of at least this value then. */
  nextPodId = 0;
  /** The latest change to a pod. The pods of the input are no change. */
  lastChange: PodChange | undefined;
  /** Another object for each set of Pending pods, as a key for what follows from them. */
  pendingSet: object = {};

  /** By id. Those from `nextPodId` on were undone. */
  readonly #made: Pod[] = [];

  readonly #namespaces = new Map<string, Labels>();

  readonly #holders = new Map<string, Set<Pod>>();

  constructor(
    documents: Documents,
    nodeGroups: readonly NodeGroup[] = [],
    features = DEFAULT_FEATURES,
    profiles: ReadonlyMap<string, Profile> = new Map(),
  ) {
    super(documents, nodeGroups, features.draExtendedResource ? deviceResourcesIn(documents) : undefined);
    this.features = features;
    this.profiles = profiles;
    this.claimsInUse = new Int32Array(this.slots);
    this.scored = [new Float64Array(this.slots), new Float64Array(this.slots)];
    for (const { object } of documents.of('Namespace')) {
      const { name, labels } = object.metadata;
      this.#namespaces.set(name, { ...labels, 'kubernetes.io/metadata.name': name });
    }
    for (const { object } of documents.of<KubeObject<{ selector?: Labels }>>('Service')) {
      const selector = object.spec?.selector;
      if (selector) memo(this.services, object.metadata.namespace ?? '', () => []).push(selector);
    }
    this.storage = new Storage(documents);
    this.follow(({ name, launch }, by) => {
      const drivers = this.storage.driversOfNode.get(launch?.template.like ?? '');
      if (by > 0 && drivers) this.storage.driversOfNode.set(name, drivers);
      else this.storage.driversOfNode.delete(name);
    });
    this.quotas = quotasByNamespace(documents);
    this.pdbs = documents.of<KubeObject<PdbSpec>>('PodDisruptionBudget', 'policy').map((document) => {
      const pdb = new Pdb(document, this);
      const { selector } = pdb.spec;
      // An empty selector selected nothing until policy/v1.
      const selectsNothing = document.object.apiVersion === 'policy/v1beta1' && selector && isEmptySelector(selector);
      if (!selectsNothing) this.groups.group({ selector, namespaces: [pdb.ref.namespace] }).pdbs.push(pdb);
      return pdb;
    });
  }

  namespaceLabels(namespace: string): Labels {
    return memo(this.#namespaces, namespace, () => ({ 'kubernetes.io/metadata.name': namespace }));
  }

  /** The placed pods that hold a host port, an inline disk or a claim, by its key. */
  holdersOf(key: string): ReadonlySet<Pod> {
    return memo(this.#holders, key, () => new Set());
  }

  *pods(): Generator<Pod> {
    for (const workload of this.workloads) yield* workload.pods;
  }

  /** The Pending pods that were made since `nextPodId` had this value, oldest first. */
  pendingSince(id: number): Pod[] {
    if (this.pending.size < this.nextPodId - id) return [...this.pending].filter((pod) => pod.id >= id).sort(byId);
    return this.#made.slice(id, this.nextPodId).filter(isPending);
  }

  scale(workload: Workload, replicas: number): void {
    this.journal.assign(workload, 'rescaled', workload.rescaled || replicas !== workload.replicas);
    this.journal.assign(workload, 'replicas', replicas);
    this.notePdbChange(unique([...workload.pods].flatMap(({ template }) => template.pdbs)));
  }

  /** For a change to their status that no pod's coming or going brings. */
  notePdbChange(pdbs: readonly Pdb[]): void {
    const note = (): void => pdbs.forEach((pdb) => pdb.noteChange());
    note();
    this.journal.record(note);
  }

  add(init: PodInit): Pod {
    if (this.podCount >= MAX_PODS) {
      throw new InputError(`the input makes more than the limit of ${MAX_PODS} pods`, init.template.workload.source);
    }
    const pod = makePod(init, this.nextPodId++);
    this.#made[pod.id] = pod;
    const { lastChange, pendingSet } = this;
    this.#count(pod, 1);
    if (pod.node && !pod.source) this.#note(pod, UNPLACED, pod);
    this.journal.record(() => {
      this.#count(pod, -1);
      this.#rewind(lastChange, pendingSet);
      this.nextPodId--;
    });
    return pod;
  }

  remove(pod: Pod): void {
    const { lastChange, pendingSet } = this;
    this.#count(pod, -1);
    this.#note(pod, pod, UNPLACED);
    this.journal.record(() => {
      this.#count(pod, 1);
      this.#rewind(lastChange, pendingSet);
    });
  }

  update(pod: Pod, change: Partial<PodState>): void {
    const before: PodState = { node: pod.node, ready: pod.ready, terminating: pod.terminating };
    const { lastChange, pendingSet } = this;
    this.#put(pod, change);
    this.#note(pod, before, pod);
    this.journal.record(() => {
      this.#put(pod, before);
      this.#rewind(lastChange, pendingSet);
    });
  }

  /** Call it once the pod is placed. */
  notePreemption(preemption: Omit<Preempted, 'previous'>): void {
    const last = this.lastChange!;
    this.journal.assign<Cluster, 'lastChange'>(this, 'lastChange', {
      ...last,
      preemption: { ...preemption, previous: last.preemption },
    });
  }

  #rewind(lastChange: PodChange | undefined, pendingSet: object): void {
    this.lastChange = lastChange;
    this.pendingSet = pendingSet;
  }

  #countPending(pod: Pod, present: boolean): void {
    keep(this.pending, pod, present);
    if (awaitedNode(pod) !== undefined) keep(this.awaitingOneNode, pod, present);
    this.pendingSet = {};
  }

  #note(pod: Pod, before: PodState, after: PodState): void {
    const moved = before.node !== after.node;
    const lost = moved || (before.ready && !after.ready) || (!before.terminating && after.terminating);
    const readyAfter = pod.template.workload.ready;
    this.lastChange = {
      previous: this.lastChange,
      serial: (this.lastChange?.serial ?? 0) + 1,
      pod,
      wasPending: !before.node,
      placedOn: moved ? after.node : undefined,
      lostFrom: lost ? before.node : undefined,
      readyBefore: readyAfter - Number(after.ready) + Number(before.ready),
      readyAfter,
      preemption: this.lastChange?.preemption,
    };
  }

  #put(pod: Pod, state: Partial<PodState>): void {
    const moves = 'node' in state && state.node !== pod.node;
    const ends = state.terminating !== undefined && state.terminating !== pod.terminating;
    const recount = (by: 1 | -1): void => {
      this.#countHealth(pod, by);
      if (moves) this.#countOnNode(pod, by);
      else if (ends && pod.node) for (const group of pod.template.groups) group.count(pod, pod.node, by);
    };
    recount(-1);
    Object.assign(pod, state);
    recount(1);
    if (pod.node) this.onChange?.(pod.node);
  }

  #count(pod: Pod, by: 1 | -1): void {
    (pod as { exists: boolean }).exists = by > 0;
    this.podCount += by;
    keep(pod.template.workload.pods, pod, by > 0);
    this.#countHealth(pod, by);
    this.#countOnNode(pod, by);
  }

  #countHealth(pod: Pod, by: 1 | -1): void {
    if (pod.ready) pod.template.workload.ready += by;
    for (const pdb of pod.template.pdbs) pdb.count(pod, by);
    pod.template.quotas?.count(pod, by);
  }

  /** Counts the pod on its node, or among the Pending. */
  #countOnNode(pod: Pod, by: 1 | -1): void {
    const { template, node } = pod;
    const present = by > 0;
    if (!node) return this.#countPending(pod, present);

    if (present) node.pods.splice(node.pods.findLastIndex((other) => other.id < pod.id) + 1, 0, pod);
    else node.pods.splice(node.pods.lastIndexOf(pod), 1);
    this.turnover[node.index]!++;
    this.claimsInUse[node.index]! += by * (template.claims.length + template.disks.length);
    keep(template.placed, pod, present);
    for (const { resource: index, amount } of template.requests) {
      const resource = this.resources[index]!;
      const free = resource.allocatable[node.index]! - (resource.requested[node.index]! += by * amount);
      if (free < resource.leastFree) resource.leastFree = free;
      resource.mostFree.changed(node.index);
    }
    this.scored[CPU][node.index]! += by * template.scored[CPU];
    this.scored[MEMORY][node.index]! += by * template.scored[MEMORY];
    for (const group of template.groups) group.count(pod, node, by);
    for (const term of template.terms) tally(term.holders, node, by);
    for (const { key } of template.ports) keep(this.holdersOf(key) as Set<Pod>, pod, present);
    for (const { key } of template.disks) keep(this.holdersOf(key) as Set<Pod>, pod, present);
    for (const use of template.claims) keep(this.holdersOf(claimKey(pod, use)) as Set<Pod>, pod, present);
    this.onChange?.(node);
  }
}

function keep<T>(set: Set<T>, value: T, present: boolean): void {
  if (present) set.add(value);
  else set.delete(value);
}

/** A pod that is in no cluster yet. It can be shown to the scheduler to ask where such a pod would go. */
export function makePod(init: PodInit, id = -1): Pod {
  return {
    id,
    name: init.name,
    template: init.template,
    exists: false,
    node: init.node,
    ready: init.ready ?? false,
    terminating: init.terminating ?? false,
    pinnedTo: init.pinnedTo,
    nodeName: init.nodeName,
    neverReady: init.neverReady ?? false,
    starting: init.starting ?? false,
    ordinal: init.ordinal ?? -1,
    startTime: init.startTime ?? Infinity,
    deletionCost: init.deletionCost ?? 0,
    nominatedNode: init.nominatedNode,
    held: init.held,
    source: init.source,
  };
}
