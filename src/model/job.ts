// What the Job controller makes of a pod that is evicted, preempted or deleted from a lost node.
import type { Condition, KubeObject, PodTemplateSpec } from './objects.ts';

export interface FailureRule {
  action?: string;
  onExitCodes?: { operator?: string; values?: number[] };
  onPodConditions?: Partial<Condition>[];
}

export interface JobSpec {
  template?: PodTemplateSpec;
  backoffLimit?: number;
  backoffLimitPerIndex?: number;
  podFailurePolicy?: { rules?: FailureRule[] };
  podReplacementPolicy?: string;
  ttlSecondsAfterFinished?: number;
}

export interface CronJobSpec {
  suspend?: boolean;
  successfulJobsHistoryLimit?: number;
  jobTemplate?: { spec?: JobSpec };
}

export type JobObject = KubeObject<JobSpec, { failed?: number; conditions?: Condition[] }>;

/** The exit codes of a container that SIGTERM ends, and of one that is killed when its grace period is over. */
export const SIGTERM_CODE = 143;
export const SIGKILL_CODE = 137;
export const DISRUPTION_TARGET = 'DisruptionTarget';
const DEFAULT_BACKOFF_LIMIT = 6;

function matches({ onExitCodes, onPodConditions = [] }: FailureRule, code: number): boolean {
  if (onExitCodes) return (onExitCodes.values ?? []).includes(code) === (onExitCodes.operator === 'In');
  return onPodConditions.some(({ type, status = 'True' }) => type === DISRUPTION_TARGET && status === 'True');
}

/** The action of the first rule that matches a disrupted pod. */
export function disruptionAction({ podFailurePolicy }: JobSpec, code = SIGTERM_CODE): string {
  return podFailurePolicy?.rules?.find((rule) => matches(rule, code))?.action ?? 'Count';
}

export function backoffLimitOf({ backoffLimit, backoffLimitPerIndex }: JobSpec): number {
  return backoffLimit ?? (backoffLimitPerIndex === undefined ? DEFAULT_BACKOFF_LIMIT : Infinity);
}

/** Whether a pod is replaced only once it has ended, and not as soon as its deletion starts. */
export function replacesOnceFailed({ podReplacementPolicy, podFailurePolicy }: JobSpec): boolean {
  return podReplacementPolicy === 'Failed' || podFailurePolicy !== undefined;
}
