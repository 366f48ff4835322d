import type * as api from './objects.ts';
import type { ControllerTraits } from './controller.ts';
import { refOf } from './document.ts';
import type { FieldPath, ObjectRef } from './document.ts';
import type { Member, Operated } from './operated.ts';

export interface Strategy {
  type: 'RollingUpdate' | 'Recreate' | 'OnDelete';
  maxSurge: api.IntOrPercent;
  maxUnavailable: api.IntOrPercent;
  partition: number;
  /** A paused Deployment starts no rollout, and takes none further. */
  paused?: boolean;
  /** No old pod goes until every new one is Ready, as in a blue-green update. */
  keepsOld?: boolean;
  minReadySeconds?: number;
}

export interface ClaimTemplate {
  metadata?: Partial<api.ObjectMeta>;
  spec?: api.ClaimSpec;
}

/** What an object asks for, with the differences between the workload kinds taken out. */
export interface WorkloadSpec {
  ref: ObjectRef;
  /** Whose rules make and replace the pods. Absent for a bare Pod. */
  controller?: ControllerTraits;
  labels: api.Labels;
  template: api.PodTemplateSpec;
  selector?: api.LabelSelector;
  /** As written. The API server makes an absent count 1. */
  replicas?: number;
  /** Absent where a change of template replaces no pod. */
  strategy?: Strategy;
  stateful?: { name: string; ordered: boolean; start: number; claims: ClaimTemplate[]; members?: Member[] };
  /** Set for the pods of an operator's custom resource. */
  operated?: Operated;
  /** Where these fields lie in the object, for edits. */
  paths: {
    podSpec: FieldPath;
    podMetadata: FieldPath;
    replicas?: FieldPath;
    strategy?: FieldPath;
    /** The object that holds `maxSurge` and `maxUnavailable`. */
    rolling?: FieldPath;
  };
  /** The label on its running pods that tells revisions apart, where that is not its controller's usual one. */
  revisionLabel?: string;
}

interface WrittenStrategy {
  type?: string;
  rollingUpdate?: Partial<Strategy>;
}

/** The fields that the specs of Kubernetes' own workload kinds have between them. */
export interface WrittenSpec {
  replicas?: number;
  template?: api.PodTemplateSpec;
  selector?: api.LabelSelector;
  strategy?: WrittenStrategy;
  updateStrategy?: WrittenStrategy;
  podManagementPolicy?: string;
  ordinals?: { start?: number };
  volumeClaimTemplates?: ClaimTemplate[];
  parallelism?: number;
  completions?: number;
  suspend?: boolean;
  minReadySeconds?: number;
  paused?: boolean;
}

export type WorkloadIdentity = Pick<WorkloadSpec, 'ref' | 'labels'>;

export function workloadIdentity(object: api.KubeObject): WorkloadIdentity {
  return { ref: refOf(object), labels: object.metadata.labels ?? {} };
}

/** With the API server's defaults for a controller of this kind. */
export function strategyOf({ rollout }: ControllerTraits, written: WrittenStrategy = {}): Strategy {
  const type = written.type === 'Recreate' || written.type === 'OnDelete' ? written.type : 'RollingUpdate';
  const [maxSurge, maxUnavailable] = rollout === 'replica-sets' ? ['25%', '25%'] : [0, 1];
  return { type, maxSurge, maxUnavailable, partition: 0, ...written.rollingUpdate };
}

function replicasOf({ runsToCompletion, perNode }: ControllerTraits, spec: WrittenSpec): number | undefined {
  if (runsToCompletion) return spec.suspend ? 0 : Math.min(spec.parallelism ?? 1, spec.completions ?? Infinity);
  return perNode ? undefined : spec.replicas;
}

function statefulOf({ name }: ObjectRef, spec: WrittenSpec): WorkloadSpec['stateful'] {
  const ordered = spec.podManagementPolicy !== 'Parallel';
  return { name, ordered, start: spec.ordinals?.start ?? 0, claims: spec.volumeClaimTemplates ?? [] };
}

/** A workload whose spec, found at the path `at`, is laid out as those of Kubernetes' own kinds are. */
export function templated(
  identity: WorkloadIdentity,
  controller: ControllerTraits,
  spec: WrittenSpec,
  at: FieldPath,
): WorkloadSpec {
  const paths: WorkloadSpec['paths'] = {
    podSpec: [...at, 'template', 'spec'],
    podMetadata: [...at, 'template', 'metadata'],
  };
  const { template = {}, selector } = spec;
  const workload: WorkloadSpec = { ...identity, controller, template, selector, paths };
  workload.replicas = replicasOf(controller, spec);
  if (controller.scalable) paths.replicas = [...at, 'replicas'];
  if (controller.rollout) {
    const field = controller.rollout === 'replica-sets' ? 'strategy' : 'updateStrategy';
    workload.strategy = {
      ...strategyOf(controller, spec[field]),
      ...(spec.paused && { paused: true }),
      ...(spec.minReadySeconds ? { minReadySeconds: spec.minReadySeconds } : {}),
    };
    paths.strategy = [...at, field];
    paths.rolling = [...at, field, 'rollingUpdate'];
  }
  if (controller.stableIdentity) workload.stateful = statefulOf(identity.ref, spec);
  return workload;
}

/** A ReplicationController selects by a plain map, which defaults to the labels of its template. */
export function withMapSelector(spec: WrittenSpec): WrittenSpec {
  return {
    ...spec,
    selector: { matchLabels: (spec.selector as api.Labels | undefined) ?? spec.template?.metadata?.labels },
  };
}
