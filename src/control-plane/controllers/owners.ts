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

/** A pod's top workload, and the selector of its direct controller. */
interface PodOwner {
  workload: Workload;
  ownerSelector?: LabelSelector;
}

interface Entry {
  document: Document;
  spec: WorkloadSpec;
}

export function isHelmTest({ metadata }: KubeObject): boolean {
  return /(^|,)\s*test(-success|-failure)?\s*(,|$)/.test(labelOf(metadata.annotations, 'helm.sh/hook') ?? '');
}

function isFinishedJob({ status }: KubeObject): boolean {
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

  constructor(cluster: Cluster, documents: Documents, kinds: WorkloadKinds) {
    this.#cluster = cluster;
    this.#kinds = kinds;
    const pods = documents.of<PodObject>('Pod');
    this.#dumps = new Set(pods.filter(({ object }) => object.status?.phase).map(({ source }) => source.file));
    for (const document of documents.all) {
      for (const spec of this.#workloadsIn(document)) this.#entries.set(refKey(spec.ref), { document, spec });
    }
    const children = new Map<string, Entry>();
    const tops = [...this.#entries].filter(([, entry]) => {
      const parent = this.#parentOf(entry);
      if (parent && this.#entries.has(refKey(parent))) children.set(refKey(parent), entry);
      // A ReplicaSet whose Deployment is missing is found through its pods.
      return !parent || !(this.#entries.has(refKey(parent)) || entry.spec.ref.kind === 'ReplicaSet');
    });
    for (const [key, entry] of tops) this.#addTop(entry, children.get(key)?.spec);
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

  #addTop({ document, spec: own }: Entry, child: WorkloadSpec | undefined): void {
    const { object, source } = document;
    const reader = this.#kinds.readerOf(object)!;
    const spec =
      child && reader.runsThroughChild && !document.previous ? { ...child, ref: own.ref, paths: own.paths } : own;
    const controller = spec.controller!;
    const replicas = this.#replicasOf(document, spec);
    const previous = document.previous && reader.read(document.previous).find(({ ref }) => ref.name === spec.ref.name);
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

  #ofControlled({ object, source }: Document, owner: OwnerReference): PodOwner {
    const { namespace = '', labels } = object.metadata;
    const direct = { kind: owner.kind, namespace, name: owner.name };
    const hash = labelOf(labels, TEMPLATE_HASH);
    const ref = this.#topOf(direct, hash);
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
