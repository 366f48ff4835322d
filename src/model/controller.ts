// What Stowage needs to know about the controller that owns a pod. Code asks for a trait, never for a kind's name.

export const TEMPLATE_HASH = 'pod-template-hash';
export const REVISION_HASH = 'controller-revision-hash';

export interface ControllerTraits {
  /** When a deleted pod is replaced: as soon as its deletion starts, once it is gone, or never. */
  readonly replacement: 'at-once' | 'once-gone' | 'never';
  /** Whether the replacement of an outdated pod has the latest template, and not that of the pod it replaces. */
  readonly replacesWithLatest: boolean;
  /** Whether it runs one pod on each node that it selects. A drain leaves such pods alone. */
  readonly perNode: boolean;
  /** Whether the kubelet runs the pod from a file, so that the API server holds only a mirror. */
  readonly isStatic: boolean;
  /** Whether the pod has no controller at all. */
  readonly bare: boolean;
  /** Whether a pod's replacement keeps its name, ordinal and volumes. */
  readonly stableIdentity: boolean;
  /** Whether its pods are meant to finish, and so serve no traffic. */
  readonly runsToCompletion: boolean;
  /** Whether the owner has a replica count that a PodDisruptionBudget can read. */
  readonly scalable: boolean;
  /** How a change of template replaces its pods. Absent if it replaces none. */
  readonly rollout?: 'replica-sets' | 'ordinals' | 'nodes';
  /** The label that tells the pods of one revision from those of another. */
  readonly revisionLabel?: string;
  /** Whether the scheduler spreads its pods when they have no constraints of their own. */
  readonly defaultSpread: boolean;
  /** False if Stowage does not know the owner's kind, so that the other traits are a guess. */
  readonly modelled: boolean;
}

const REPLICATED: ControllerTraits = {
  replacement: 'at-once',
  replacesWithLatest: false,
  perNode: false,
  isStatic: false,
  bare: false,
  stableIdentity: false,
  runsToCompletion: false,
  scalable: true,
  defaultSpread: true,
  modelled: true,
};

const UNSCALED: ControllerTraits = { ...REPLICATED, scalable: false, defaultSpread: false };
const IN_PLACE = { replacement: 'once-gone', replacesWithLatest: true, revisionLabel: REVISION_HASH } as const;

export const CONTROLLERS = {
  Deployment: { ...REPLICATED, rollout: 'replica-sets', revisionLabel: TEMPLATE_HASH },
  ReplicaSet: { ...REPLICATED, replacesWithLatest: true },
  StatefulSet: { ...REPLICATED, ...IN_PLACE, stableIdentity: true, rollout: 'ordinals' },
  DaemonSet: { ...UNSCALED, ...IN_PLACE, perNode: true, rollout: 'nodes' },
  Job: { ...UNSCALED, runsToCompletion: true },
  Static: { ...UNSCALED, replacement: 'never', isStatic: true },
  None: { ...UNSCALED, replacement: 'never', bare: true },
  Unknown: { ...REPLICATED, defaultSpread: false, modelled: false },
} as const satisfies Record<string, ControllerTraits>;
