import { memo } from './collections.ts';
import type { KubeObject, OwnerReference } from './objects.ts';
import type { PdbOperator } from './operated.ts';

export interface Source {
  file: string;
  line: number;
}

/** The path to a field inside an object, such as `['spec', 'tolerations', 0]`. */
export type FieldPath = readonly (string | number)[];

/** An object and where it came from. Documents are never changed in place. */
export interface Document<T = KubeObject> {
  object: T;
  source: Source;
  /** The object as it runs, when a later path or a Placement has changed it. */
  previous?: T;
  /** Set on objects that Stowage generated, such as a preset's components. They have no source text to edit. */
  generated?: boolean;
  /** Set on a generated custom resource that stands in for the owner of running pods. */
  implied?: boolean;
  /** By name, the line of each workload that the object holds, as a ClusterServiceVersion holds Deployments. */
  lines?: Record<string, number>;
  /** The Chart.yaml or kustomization that it was rendered from. Its `source` is then only where a person would look. */
  renderedFrom?: string;
  /** Set on a PodDisruptionBudget that a known operator keeps. */
  operator?: PdbOperator;
}

export interface ObjectRef {
  kind: string;
  /** Empty for an object that has no namespace. */
  namespace: string;
  name: string;
  /** Which group of its pods, where a custom resource has several. */
  component?: string;
}

export const CLUSTER_REF: ObjectRef = { kind: 'Cluster', namespace: '', name: 'cluster' };

/** An assumption that was made, or something that the model cannot check. */
export interface NotModelled {
  object: ObjectRef;
  reason: string;
}

/** Everything that was read. */
export interface Input {
  documents: Document[];
  /** What the input is known to lack, as sentences that say how to collect it. */
  gaps: string[];
  /** Notices about reading the input, such as a damaged file that was skipped. */
  notices: string[];
}

export function refOf({ kind, metadata }: KubeObject): ObjectRef {
  return { kind, namespace: metadata.namespace ?? '', name: metadata.name };
}

/** Identifies the object that a finding is about. */
export function aboutOf({ object, source }: Document): { ref: ObjectRef; source: Source } {
  return { ref: refOf(object), source };
}

export function qualifiedName({ namespace, name }: { namespace?: string; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function refKey(ref: ObjectRef): string {
  return `${ref.kind} ${qualifiedName(ref)}${ref.component === undefined ? '' : ` (${ref.component})`}`;
}

/** Whether a typed `NAMESPACE/NAME`, `KIND/NAMESPACE/NAME` or, in `default`, `NAME` refers to this object. */
export function isNamed(ref: ObjectRef, wanted: string): boolean {
  const name = qualifiedName(ref);
  return [name, `${ref.kind.toLowerCase()}/${name}`, ref.namespace === 'default' && ref.name].includes(
    wanted.toLowerCase(),
  );
}

/** The API group, empty for the core group. */
export function groupOf({ apiVersion = '' }: { apiVersion?: string }): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller);
}

/** Whether the object was read back from a cluster, and so has been through defaulting and admission. */
export function isExported({ metadata }: KubeObject): boolean {
  return metadata.uid !== undefined || metadata.creationTimestamp !== undefined;
}

/** Documents by kind and API group. The group matters: Longhorn and OpenShift each have a `Node` of their own. */
export class Documents {
  readonly all: readonly Document[];
  readonly #byKind = new Map<string, Document[]>();
  readonly #derived = new Map<unknown, unknown>();

  constructor(all: readonly Document[]) {
    this.all = all;
    for (const document of all) {
      const key = `${document.object.kind}.${groupOf(document.object)}`;
      const list = this.#byKind.get(key);
      if (list) list.push(document);
      else this.#byKind.set(key, [document]);
    }
  }

  of<T = KubeObject>(kind: string, group = ''): readonly Document<T>[] {
    return (this.#byKind.get(`${kind}.${group}`) ?? []) as unknown as Document<T>[];
  }

  named<T = KubeObject>(
    kind: string,
    group: string,
    namespace: string | undefined,
    name: string | undefined,
  ): Document<T> | undefined {
    const index = memo(
      this.#derived,
      `${kind}.${group}`,
      () => new Map(this.of(kind, group).map((each) => [qualifiedName(each.object.metadata), each])),
    );
    return (index as Map<string, Document<T>>).get(qualifiedName({ namespace, name: name ?? '' }));
  }

  /** Something that follows from the documents alone, worked out on first use. */
  derived<T>(derive: (documents: Documents) => T): T {
    return memo(this.#derived, derive, () => derive(this)) as T;
  }
}
