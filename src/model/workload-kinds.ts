// Which kinds of object make pods. Kubernetes' own are here, and `platforms/` adds those of other products.
import { groupBy } from './collections.ts';
import { CONTROLLERS } from './controller.ts';
import type { ControllerTraits } from './controller.ts';
import { groupOf } from './document.ts';
import type { KubeObject, PodSpec } from './objects.ts';
import { templated, withMapSelector, workloadIdentity } from './workload-spec.ts';
import type { WorkloadSpec, WrittenSpec } from './workload-spec.ts';

/** How the objects of one kind make pods. */
export interface WorkloadReader {
  kind: string;
  /** Empty for the core group. */
  group: string;
  /** The workloads that an object holds. Most hold one. */
  read: (object: KubeObject) => WorkloadSpec[];
  /** Its traits, for when the input has its pods and not the object itself. */
  controller?: ControllerTraits;
  /** The kind of the workloads through which it makes its pods, if it does not make them itself. */
  makes?: string;

  /** Whether it counts only as a manifest, because a cluster lists the workloads that it holds by themselves. */
  manifestOnly?: boolean;
}

export class WorkloadKinds {
  readonly readers: readonly WorkloadReader[];
  readonly #byKind: Map<string, WorkloadReader[]>;

  constructor(readers: readonly WorkloadReader[]) {
    this.readers = readers;
    this.#byKind = groupBy(readers, ({ kind }) => kind);
  }

  /** For an object or an owner reference. */
  readerOf(object: { apiVersion?: string; kind: string }): WorkloadReader | undefined {
    return this.#byKind.get(object.kind)?.findLast(({ group }) => group === groupOf(object));
  }

  workloadsIn(object: KubeObject): WorkloadSpec[] {
    return this.readerOf(object)?.read(object) ?? [];
  }

  /** The kind of the workloads that an owner of this kind makes. */
  madeBy(kind: string): string | undefined {
    return this.#byKind.get(kind)?.find(({ makes }) => makes)?.makes;
  }

  /** The traits of an owner that is not in the input. Old and hand-written references may lack their API group. */
  controllerFor(kind: string, group: string): ControllerTraits {
    const loose = ['', 'extensions'].includes(group);
    const reader = this.#byKind.get(kind)?.find((each) => loose || each.group === group);
    return reader?.controller ?? CONTROLLERS.Unknown;
  }
}

export function readPod(object: KubeObject): WorkloadSpec {
  const template = { metadata: object.metadata, spec: (object.spec ?? {}) as PodSpec };
  return { ...workloadIdentity(object), template, paths: { podSpec: ['spec'], podMetadata: ['metadata'] } };
}

function readCronJob(object: KubeObject): WorkloadSpec[] {
  const { jobTemplate, suspend } = (object.spec ?? {}) as { jobTemplate?: { spec?: WrittenSpec }; suspend?: boolean };
  const at = ['spec', 'jobTemplate', 'spec'];
  return [templated(workloadIdentity(object), CONTROLLERS.Job, { ...jobTemplate?.spec, suspend }, at)];
}

function plainReader(
  kind: string,
  group: string,
  controller: ControllerTraits,
  adapt = (spec: WrittenSpec): WrittenSpec => spec,
): WorkloadReader {
  const read = (object: KubeObject): WorkloadSpec[] => [
    templated(workloadIdentity(object), controller, adapt(object.spec ?? {}), ['spec']),
  ];
  return { kind, group, controller, read };
}

export const KUBERNETES_WORKLOADS = new WorkloadKinds([
  { kind: 'Pod', group: '', read: (object) => [readPod(object)] },
  { ...plainReader('Deployment', 'apps', CONTROLLERS.Deployment), makes: 'ReplicaSet' },
  plainReader('ReplicaSet', 'apps', CONTROLLERS.ReplicaSet),
  plainReader('ReplicationController', '', CONTROLLERS.ReplicaSet, withMapSelector),
  plainReader('StatefulSet', 'apps', CONTROLLERS.StatefulSet),
  plainReader('DaemonSet', 'apps', CONTROLLERS.DaemonSet),
  plainReader('Job', 'batch', CONTROLLERS.Job),
  { kind: 'CronJob', group: 'batch', controller: CONTROLLERS.Job, makes: 'Job', read: readCronJob },
]);
