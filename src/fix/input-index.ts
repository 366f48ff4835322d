import type { Finding } from '../check/findings.ts';
import { groupBy, memo } from '../model/collections.ts';
import { type Document, Documents, type Input, type ObjectRef, refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { KubeObject } from '../model/objects.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import { identityOf } from '../model/overlay.ts';
import type { Workload } from '../model/pod.ts';
import { designIn } from '../platforms/topology/design.ts';
import type { Assumption } from '../prepare/assumptions.ts';
import { type Options, prepare, type Prepared } from '../prepare/prepare.ts';
import { shapesOf } from './verifier.ts';

/** Where an edit to a document goes: into the file that holds it, or to the cluster that it was read from. */
export type Destination = 'file' | 'cluster';

/** The input as it was read, indexed for proposing edits. */
export class InputIndex {
  readonly nodes: readonly Node[];
  readonly destinationOf: (document: Document) => Destination;
  /** The documents that someone can edit. */
  readonly editable: Documents;
  readonly prepared: Prepared;
  readonly options: Options;
  /** The preset that gave it its nodes, and all the presets on which fixes are proved. None if the input has nodes. */
  readonly shape: string | undefined;
  readonly shapes: readonly string[];
  readonly assumptions: readonly Assumption[];
  readonly #input: Input;
  readonly #otherShapes = new Map<string, InputIndex>();
  readonly #byIdentity: Map<string, Document>;
  readonly #workloads: Map<string, Workload>;
  readonly #byNamespace: Map<string, Workload[]>;
  readonly #byDocument: Map<Document | undefined, Workload[]>;

  constructor(
    input: Input,
    options: Options,
    destinationOf: (document: Document) => Destination,
    shapes: readonly string[],
  ) {
    this.#input = input;
    this.options = options;
    this.prepared = prepare(input, options);
    this.shape = designIn(this.prepared.documents)?.object.status.preset;
    this.shapes = this.shape === undefined ? [] : shapes;
    this.assumptions = this.prepared.assumptions();
    const { nodes, workloads } = this.prepared.world.cluster;
    this.nodes = nodes;
    this.destinationOf = destinationOf;
    this.editable = new Documents(input.documents.filter(({ generated }) => !generated));
    this.#byIdentity = new Map(this.editable.all.map((document) => [identityOf(document.object), document]));
    this.#workloads = new Map(workloads.map((workload) => [refKey(workload.ref), workload]));
    this.#byNamespace = groupBy(workloads, ({ ref }) => ref.namespace);
    this.#byDocument = groupBy(workloads, ({ document }) => this.written(document));
  }

  /** The index for a shape on which the finding occurs. */
  forFinding(finding: Finding): InputIndex {
    const topology = shapesOf(finding)?.[0];
    if (topology === undefined || this.shape === undefined || topology === this.shape) return this;
    const options = { ...this.options, topology };
    return memo(
      this.#otherShapes,
      topology,
      () => new InputIndex(this.#input, options, this.destinationOf, this.shapes),
    );
  }

  workload(ref: ObjectRef): Workload | undefined {
    return this.#workloads.get(refKey(ref));
  }

  workloadsIn(namespace: string): readonly Workload[] {
    return this.#byNamespace.get(namespace) ?? [];
  }

  /** What an object, perhaps an edited one, asks for. */
  specsIn(object: KubeObject): WorkloadSpec[] {
    return this.prepared.platform.hooks.workloadKinds?.workloadsIn(object) ?? [];
  }

  workloadsOf(document: Document): readonly Workload[] {
    return this.#byDocument.get(document) ?? [];
  }

  /** Returns the document as the user wrote it, before any Placement changed it. Undefined if Stowage generated it. */
  written(document: Document | undefined): Document | undefined {
    return document && this.#byIdentity.get(identityOf(document.object));
  }

  /** The Pod documents of a workload that has a controller. */
  podsOf({ controller, pods, ref }: Workload): Document[] {
    if (controller.bare) return [];
    return [...pods].flatMap(({ name }) => {
      const metadata = { namespace: ref.namespace, name };
      return this.#byIdentity.get(identityOf({ apiVersion: 'v1', kind: 'Pod', metadata })) ?? [];
    });
  }

  /** Names the operator or tool that would revert a change made directly to the object in the cluster. */
  managerOf(document: Document): string | undefined {
    const { object } = document;
    const { labels = {}, namespace = '' } = object.metadata;
    const { platform } = this.prepared;
    const own = this.workloadsOf(document);
    // A PDB or an autoscaler is assumed to have the same manager as the workloads in its namespace.
    if ((own.length > 0 ? own : this.workloadsIn(namespace)).some(platform.owns))
      return `an operator of ${platform.name}`;
    if (labels['addonmanager.kubernetes.io/mode'] === 'Reconcile') return "the cluster's add-on manager";
    return labels['argocd.argoproj.io/instance'] ? 'Argo CD' : labels['app.kubernetes.io/managed-by'];
  }
}
