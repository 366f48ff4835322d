// A kind that an operator runs: a WorkloadKind's spec, with code only for what data cannot say.
import { groupBy } from '../../model/collections.ts';
import { type Decoder, fields, flag, integer, list, quantity, text } from '../../model/decode.ts';
import type { Document, Documents } from '../../model/document.ts';
import type { KubeObject, PdbSpec, PodObject } from '../../model/objects.ts';
import type { PdbOperator } from '../../model/operated.ts';
import { defineKind, type Kind } from '../../model/schema/kind.ts';
import { labels } from '../../model/schema/metadata.ts';
import * as pod from '../../model/schema/pod.ts';
import { resources } from '../../model/schema/resources.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';
import { declaredPods, type KindDeclaration, type PodsDeclaration } from './workload-kind.ts';

/** One custom resource, with the rest of the input. */
export interface ResourceContext {
  object: KubeObject;
  documents: Documents;
}

/** A PodDisruptionBudget that the operator keeps, in the resource's namespace. */
export interface Budget extends Partial<PdbOperator> {
  name: string;
  spec: PdbSpec;
}

export interface OperatorKind extends KindDeclaration {
  /** Default: it is namespaced. */
  clusterScoped?: boolean;
  /** The other fields that the functions below read, by path. `[]` steps into a list, as in `spec.nodeSets[].config`. */
  reads?: Record<string, Decoder>;
  /** Objects that the operator makes or changes for the resource, which take the place of those with their names. */
  reconcile?: (resource: Document, documents: Documents) => Document[];
  /** Adjusts a declared workload. It may return none, or several, each with a `ref.component` of its own. */
  refine?: (workload: WorkloadSpec, context: ResourceContext & { item: unknown }) => WorkloadSpec | WorkloadSpec[];
  /** The PodDisruptionBudgets that the operator makes, in place of those that are declared. */
  budgets?: (context: ResourceContext & { workloads: WorkloadSpec[] }) => Budget[];
  /** Finds those of a dump that have neither the resource as an owner nor the name of one of `budgets`. */
  ownsBudget?: (pdb: KubeObject<PdbSpec>, context: ResourceContext) => boolean;
  /**
   * How they act in a drain, once the operator has reacted. Prefer plain numbers that have the same effect, which
   * every proof can use, to `lifts`.
   */
  duringDrain?: (budgets: Budget[], context: ResourceContext & { workloads: WorkloadSpec[] }) => Budget[];
  /** The resources that running pods imply, for a dump that lacks them. Those that it has are dropped. */
  impliedBy?: (pods: readonly PodObject[]) => KubeObject[];
  /** What else the input needs for this kind to be judged, as sentences that say how to collect it. */
  gaps?: (documents: Documents) => string[];
  /** Whether the pods that it owns exist for one node, and come back with it. */
  nodeBound?: boolean;
  /** The names of the operator's eviction webhooks, whose effect is modelled. */
  evictionWebhooks?: RegExp;
  /** Whether a Placement may edit it. It must then have a `podSpec` or a `template`. */
  placeable?: boolean;
}

const claimTemplate = fields(
  { metadata: fields({ name: text }, { unknown: 'drop' }), spec: pod.claimSpec },
  { unknown: 'drop' },
);

function affinityPart(name: string): Decoder {
  return (value, manifest) => pod.affinity({ [name]: value }, manifest)[name];
}

const PART_DECODERS: Record<keyof NonNullable<PodsDeclaration['fields']>, Decoder> = {
  resources,
  nodeSelector: labels,
  affinity: pod.affinity,
  nodeAffinity: affinityPart('nodeAffinity'),
  podAffinity: affinityPart('podAffinity'),
  podAntiAffinity: affinityPart('podAntiAffinity'),
  tolerations: pod.tolerations,
  topologySpreadConstraints: pod.topologySpreadConstraints,
  priorityClassName: text,
  schedulerName: text,
  terminationGracePeriodSeconds: integer(0),
  labels,
  image: text,
};

/** Keeps only that a field is there, or is false. */
const presence: Decoder = (value) => (typeof value === 'object' ? {} : value !== false);

const POD_SPEC_DECODERS: Record<string, Decoder> = {
  containers: pod.containers,
  initContainers: pod.containers,
  nodeSelector: labels,
  affinity: pod.affinity,
  tolerations: pod.tolerations,
  topologySpreadConstraints: pod.topologySpreadConstraints,
  priorityClassName: text,
  schedulerName: text,
  runtimeClassName: text,
  hostNetwork: flag,
  volumes: pod.volumes,
  terminationGracePeriodSeconds: integer(),
};

export const POD_SPEC_FIELDS = Object.keys(POD_SPEC_DECODERS);

type Read = [path: string | undefined, decode: Decoder];

function readsOf(declared: PodsDeclaration): Read[] {
  const { forEach, podSpec, storage = [] } = declared;
  const reads: Read[] = [
    [declared.when, presence],
    ...storage.map(({ from }): Read => [from, presence]),
    [forEach && declared.name, text],
    [declared.replicas, integer(0)],
    [declared.template, pod.podTemplate],
    [declared.volumeClaimTemplates, list(claimTemplate)],
    [declared.podDisruptionBudget?.enabled, flag],
    ...Object.entries(POD_SPEC_DECODERS).map(([name, decode]): Read => [podSpec && `${podSpec}.${name}`, decode]),
    ...Object.entries(PART_DECODERS).map(([part, decode]): Read => [
      declared.fields?.[part as keyof typeof PART_DECODERS],
      decode,
    ]),
    ...storage.flatMap(({ size, storageClassName, claimSpec }): Read[] => [
      [size, quantity],
      [storageClassName, text],
      [claimSpec, pod.claimSpec],
    ]),
  ];
  return reads.map(([path, decode]) => [path?.replace(/^item\b/, () => `${forEach}[]`), decode]);
}

type Leaf = { steps: string[]; decode: Decoder };

/** The decoders of a map's fields, from the paths that lead into it. */
function shapeOf(leaves: readonly Leaf[]): Record<string, Decoder> {
  const entries = [...groupBy(leaves, ({ steps }) => steps[0]!)].map(([name, own]) => [
    name,
    decoderOf(own.map(({ steps, decode }) => ({ steps: steps.slice(1), decode }))),
  ]);
  return Object.fromEntries(entries) as Record<string, Decoder>;
}

function decoderOf(leaves: readonly Leaf[]): Decoder {
  const whole = leaves.findLast(({ steps, decode }) => steps.length === 0 && decode !== presence);
  if (whole) return whole.decode;
  const shape = shapeOf(leaves.filter(({ steps }) => steps.length > 0));
  if (shape['[]']) return list(shape['[]']);
  return Object.keys(shape).length > 0 ? fields(shape, { unknown: 'drop' }) : presence;
}

/** The entry for the table of kinds. Its decoder keeps only the fields that the kind names. */
export function kindOfOperator(operator: OperatorKind): Kind {
  const reads = [...declaredPods(operator).flatMap(readsOf), ...Object.entries(operator.reads ?? {})];
  const leaves = reads.flatMap(([path, decode]) =>
    path ? { steps: path.replaceAll('[]', '.[]').split('.'), decode } : [],
  );
  const scope = operator.clusterScoped ? 'Cluster' : 'Namespaced';
  const kind = defineKind(`${operator.kind}.${operator.group}`, scope, shapeOf(leaves), { unknown: 'drop' });
  return { ...kind, plural: operator.plural ?? kind.plural };
}
