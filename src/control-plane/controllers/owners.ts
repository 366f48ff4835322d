import type { Cluster } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import { CONTROLLERS, TEMPLATE_HASH } from '../../model/controller.ts';
import { controllerOf, groupOf, isExported, refKey, refOf } from '../../model/document.ts';
import type { Document, Documents, ObjectRef } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_PODS } from '../../model/limits.ts';
import type { Condition, KubeObject, LabelSelector, OwnerReference, PodObject } from '../../model/objects.ts';
import type { Workload } from '../../model/pod.ts';
import { labelOf } from '../../model/selector.ts';
import { readPod } from '../../model/workload-kinds.ts';
import type { WorkloadKinds } from '../../model/workload-kinds.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';
import { type Adopted, Adopters, reconciled, resourceKey, type WorkloadEntry as Entry } from './adoption.ts';

/** A pod's top workload, and the selector of its direct controller. */
interface PodOwner {
  workload: Workload;
  ownerSelector?: LabelSelector;
}

export function isHelmTest({ metadata }: KubeObject): boolean {
  return /(^|,)\s*test(-success|-failure)?\s*(,|$)/.test(labelOf(metadata.annotations, 'helm.sh/hook') ?? '');
}

export function isFinishedJob({ status }: KubeObject): boolean {
  return (
    (status as { conditions?: Condition[] } | undefined)?.conditions?.some((each) => each.status === 'True') ?? false
  );
}

/** Finds the top workload of each controller and pod, even where objects between them are not in the input. */
export class Owners {
  readonly #cluster: Cluster;
  readonly #kinds: WorkloadKinds;
  /** The files that hold running pods. */
  readonly #dumps: ReadonlySet<string>;
  readonly #entries = new Map<string, Entry>();
  readonly #workloads = new Map<string, Workload>();
  readonly #adopters: Adopters;
  /** By the key of a workload that an operator has made, the custom resource's workload that it serves. */
  readonly #adoptedBy = new Map<string, Entry>();

  constructor(cluster: Cluster, documents: Documents, kinds: WorkloadKinds) {
    this.#cluster = cluster;
    this.#kinds = kinds;
    const pods = documents.of<PodObject>('Pod');
    this.#dumps = new Set(pods.filter(({ object }) => object.status?.phase).map(({ source }) => source.file));
    for (const document of documents.all) {
      for (const spec of this.#workloadsIn(document)) this.#entries.set(refKey(spec.ref), { document, spec });
    }
    this.#adopters = new Adopters([...this.#entries.values()]);
    const adopted = this.#adopt(pods);
    const started = new Set([...adopted.keys()].map(resourceKey));
    for (const [key, entry] of this.#entries) {
      const parent = this.#parentOf(entry);
      // A ReplicaSet whose Deployment is missing is found through its pods.
      const isChild = parent && (this.#entries.has(refKey(parent)) || entry.spec.ref.kind === 'ReplicaSet');
      if (entry.spec.operated) this.#addOperated(entry, adopted.get(entry), started.has(resourceKey(entry)));
      else if (!isChild && !this.#adoptedBy.has(key)) this.#addTop(entry, this.#previousOf(entry));
    }
  }

  /** Finds what operators have made for their custom resources. */
  #adopt(pods: readonly Document<PodObject>[]): Map<Entry, Adopted> {
    const adopted = new Map<Entry, Adopted>();
    const of = (entry: Entry): Adopted => memo(adopted, entry, () => ({ children: [], pods: [] }));
    const entries = [...this.#entries];
    if (!entries.some(([, { spec }]) => spec.operated)) return adopted;
    for (const [key, entry] of entries) {
      const { spec } = entry;
      const adopter = this.#adopterOfWorkload(entry);
      if (!adopter) continue;
      this.#adoptedBy.set(key, adopter);
      // A ReplicaSet is only one revision, so it says less than the resource does.
      if (spec.ref.kind !== 'ReplicaSet') of(adopter).children.push(spec);
    }
    for (const { object } of pods) {
      const owner = controllerOf(object);
      const adopter = owner && this.#adopterOf(object, owner);
      if (adopter && !['Succeeded', 'Failed'].includes(object.status?.phase ?? '')) of(adopter).pods.push(object);
    }
    return adopted;
  }

  #adopterOfWorkload(entry: Entry): Entry | undefined {
    const { document, spec } = entry;
    if (spec.operated || spec.controller?.runsToCompletion || this.#parentOf(entry)) return undefined;
    const adopter = this.#adopters.of(document.object, spec.template.metadata?.labels);
    return adopter?.spec.controller?.perNode === spec.controller?.perNode ? adopter : undefined;
  }

  #adopterOf(object: KubeObject, { kind, name }: OwnerReference): Entry | undefined {
    const { namespace = '', labels } = object.metadata;
    const direct = { kind, namespace, name };
    const top = refKey(this.#topOf(direct, labelOf(labels, TEMPLATE_HASH)));
    const adopter = this.#adoptedBy.get(refKey(direct)) ?? this.#adoptedBy.get(top);
    if (adopter || kind === 'Job') return adopter;
    const entry = this.#entries.get(top);
    return entry && !entry.spec.operated ? undefined : this.#adopters.of(object, labels);
  }

  /** `started` says whether the operator has made anything for the resource. */
  #addOperated(entry: Entry, adopted: Adopted | undefined, started: boolean): void {
    const { document, spec: own } = entry;
    const earlier = this.#previousOf(entry);
    const origin = document.implied ? 'implied' : this.#inDump(document) ? 'dump' : 'manifest';
    // The operator has had its say, and runs no such pods.
    if (!adopted && started && origin !== 'manifest' && !document.previous) return;
    const { spec, previous } = reconciled(own, earlier, adopted ?? { children: [], pods: [] }, origin);
    const changed = previous && !document.previous ? { ...document, previous: document.object } : document;
    this.#addTop({ document: changed, spec }, previous);
  }

  #previousOf({ document: { previous }, spec }: Entry): WorkloadSpec | undefined {
    return previous && this.#kinds.workloadsIn(previous).find(({ ref }) => refKey(ref) === refKey(spec.ref));
  }

  #inDump({ object, source }: Document): boolean {
    return isExported(object) || this.#dumps.has(source.file);
  }

  #workloadsIn(document: Document): WorkloadSpec[] {
    const { object } = document;
    const reader = object.kind === 'Pod' ? undefined : this.#kinds.readerOf(object);
    if (!reader || isHelmTest(object)) return [];
    return reader.manifestOnly && (this.#inDump(document) || object.status) ? [] : reader.read(object);
  }

  #addTop({ document, spec }: Entry, previous: WorkloadSpec | undefined): void {
    const line = document.lines?.[spec.ref.name];
    const source = line ? { ...document.source, line } : document.source;
    const controller = spec.controller!;
    const replicas = this.#replicasOf(document, spec);

    this.#add({ ref: spec.ref, source, controller, document, spec, previous, replicas });
  }

  /** A Job in a dump makes no more pods than the dump shows. */
  #replicasOf(document: Document, { controller, replicas = 1, paths }: WorkloadSpec): number {
    if (controller?.runsToCompletion && (this.#inDump(document) || isFinishedJob(document.object))) return 0;
    if (replicas <= MAX_PODS) return replicas;
    throw new InputError(`${replicas} is more than the limit of ${MAX_PODS} pods`, document.source, paths.replicas);
  }

  ofPod(document: Document<PodObject>): PodOwner {
    const { object, source } = document;
    const { annotations } = object.metadata;
    const owner = controllerOf(object);
    const mirror = annotations?.['kubernetes.io/config.mirror'] !== undefined || owner?.kind === 'Node';
    if (!owner || mirror) {
      const spec = readPod(object);
      const controller = mirror ? CONTROLLERS.Static : CONTROLLERS.None;
      return { workload: this.#add({ ref: refOf(object), source, controller, document, spec, replicas: 1 }) };
    }
    return this.#ofControlled(document, owner);
  }

  /** The workload of a controlled pod that is already in the cluster. */
  known(object: KubeObject): Workload | undefined {
    const owner = controllerOf(object);
    const adopter = owner && this.#adopterOf(object, owner);
    return adopter ? this.#workloads.get(refKey(adopter.spec.ref)) : owner && this.find(object, owner).workload;
  }

  /** A controlled pod's top owner, without making a workload of it. */
  find(
    { metadata }: KubeObject,
    owner: OwnerReference,
  ): Pick<Workload, 'ref' | 'controller'> & { workload?: Workload } {
    const direct = { kind: owner.kind, namespace: metadata.namespace ?? '', name: owner.name };
    const ref = this.#topOf(direct, labelOf(metadata.labels, TEMPLATE_HASH));
    const workload = this.#workloads.get(refKey(ref));
    return { ref, workload, controller: workload?.controller ?? this.#kinds.controllerFor(ref.kind, groupOf(owner)) };
  }

  #ofControlled({ object, source }: Document, owner: OwnerReference): PodOwner {
    const { namespace = '', labels } = object.metadata;
    const direct = { kind: owner.kind, namespace, name: owner.name };
    const hash = labelOf(labels, TEMPLATE_HASH);
    const ref = this.#adopterOf(object, owner)?.spec.ref ?? this.#topOf(direct, hash);
    const workload =
      this.#workloads.get(refKey(ref)) ??
      this.#add({
        ref,
        source,
        controller: this.#kinds.controllerFor(ref.kind, groupOf(owner)),
        document: undefined,
        spec: undefined,
        replicas: 0,
      });
    if (!workload.controller.defaultSpread) return { workload };
    const selector = this.#entries.get(refKey(direct))?.spec.selector ?? withHash(workload.spec?.selector, hash);
    return { workload, ownerSelector: selector ?? { matchLabels: labels } };
  }

  #topOf(direct: ObjectRef, hash: string | undefined): ObjectRef {
    const entry = this.#entries.get(refKey(direct));
    const parent = entry ? this.#parentOf(entry) : deploymentByName(direct, hash);
    return parent && (direct.kind === 'ReplicaSet' || this.#entries.has(refKey(parent))) ? parent : direct;
  }

  #parentOf({ document, spec }: Entry): ObjectRef | undefined {
    const owner = controllerOf(document.object);
    if (!owner || this.#kinds.madeBy(owner.kind) !== spec.ref.kind) return undefined;
    return { kind: owner.kind, namespace: spec.ref.namespace, name: owner.name };
  }

  #add(init: Omit<Workload, 'id' | 'pods' | 'ready' | 'nodeBound'>): Workload {
    return memo(this.#workloads, refKey(init.ref), () => {
      const workload = {
        id: this.#cluster.workloads.length,
        ...init,
        pods: new Set<never>(),
        ready: 0,
        nodeBound: false,
      };
      this.#cluster.workloads.push(workload);
      return workload;
    });
  }
}

export function withHash(selector: LabelSelector | undefined, hash: string | undefined): LabelSelector | undefined {
  return selector && hash !== undefined
    ? { ...selector, matchLabels: { ...selector.matchLabels, [TEMPLATE_HASH]: hash } }
    : selector;
}

function deploymentByName({ kind, namespace, name }: ObjectRef, hash: string | undefined): ObjectRef | undefined {
  if (kind !== 'ReplicaSet' || hash === undefined || !name.includes('-')) return undefined;
  return { kind: 'Deployment', namespace, name: name.slice(0, name.lastIndexOf('-')) };
}
