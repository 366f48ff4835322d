import type { ApiObject } from '../../input/live/client.ts';
import { compareText } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { ValueOf } from '../../model/schema/field.ts';
import { count } from '../../model/words.ts';
import { remarksOn } from '../../placement/policy.ts';
import { MOST_LISTED, type PLACEMENT_STATUS } from '../../placement/status.ts';
import type { PlacementVerdict } from '../decide/decide.ts';
import { UNPROVED } from '../decide/harm.ts';

export type Reason = 'Applied' | 'Invalid' | 'HeldBack' | 'Contested' | 'FieldConflict' | 'WriteFailed';

export interface StatusProblem {
  reason: Exclude<Reason, 'Applied'>;
  message: string;
}

export interface ReadyCondition {
  type: 'Ready';
  status: 'True' | 'False';
  reason: Reason;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

export interface PlacementStatus extends ValueOf<typeof PLACEMENT_STATUS> {
  conditions: [ReadyCondition];
}

export type StoredPlacement = ApiObject<unknown, Partial<PlacementStatus>>;

const MOST_SENTENCES = 5;

export function readyOf({ status }: StoredPlacement): ReadyCondition | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready');
}

export function isEstablished({ metadata, status }: StoredPlacement): boolean {
  return status?.appliedGeneration !== undefined && status.appliedGeneration === metadata.generation;
}

/** Such a problem leaves the rest of the Placement in force. */
export function isAboutOneObject({ reason }: StatusProblem): boolean {
  return reason === 'Contested' || reason === 'FieldConflict';
}

function isInForce(verdict: PlacementVerdict | undefined, problems: readonly StatusProblem[]): boolean {
  return problems.every(isAboutOneObject) && !verdict?.placesNothing;
}

function joined(problems: readonly StatusProblem[]): string {
  const sentences = problems.slice(0, MOST_SENTENCES).map(({ message }) => message.replace(/\.?$/, '.'));
  const more = problems.length - sentences.length;
  return [...sentences, ...(more > 0 ? [`And ${more} more.`] : [])].join(' ');
}

function readyCondition(
  placement: StoredPlacement,
  problems: readonly StatusProblem[],
  applied: string,
  time: Date,
): ReadyCondition {
  const status = problems.length === 0 ? 'True' : 'False';
  const before = readyOf(placement);
  return {
    type: 'Ready',
    status,
    reason: problems[0]?.reason ?? 'Applied',
    message: problems.length === 0 ? applied : joined(problems),
    observedGeneration: placement.metadata.generation,
    lastTransitionTime: before?.status === status ? before.lastTransitionTime : time.toISOString().replace(/\.\d+/, ''),
  };
}

/** The same state gives the same status, time included, so that nothing is written when nothing changed. */
export function statusOf(
  placement: StoredPlacement,
  verdict: PlacementVerdict | undefined,
  problems: readonly StatusProblem[],
  time: Date,
): PlacementStatus {
  const { generation } = placement.metadata;
  const { nodes = [], workloads = [] } = verdict ?? {};
  // Only the pass that makes a change verifies it, so its doubt is kept until the spec changes.
  const earlier = placement.status?.observedGeneration === generation ? (placement.status?.warnings ?? []) : [];
  const remarks = verdict ? remarksOn(verdict) : [];
  const isDoubt = (warning: string): boolean => warning.startsWith(UNPROVED);
  const warnings = remarks.some(isDoubt) ? remarks : [...remarks, ...earlier.filter(isDoubt)];
  const applied = `Applied to ${count(workloads.length, 'workload')} and ${count(nodes.length, 'node')}.`;
  return {
    observedGeneration: generation,
    appliedGeneration: isInForce(verdict, problems) ? generation : placement.status?.appliedGeneration,
    matchedNodes: nodes.length,
    matchedWorkloads: workloads.length,
    nodes: nodes.toSorted(compareText).slice(0, MOST_LISTED),
    workloads: workloads.toSorted((a, b) => compareText(refKey(a), refKey(b))).slice(0, MOST_LISTED),
    warnings: warnings.slice(0, MOST_LISTED),
    conditions: [readyCondition(placement, problems, applied, time)],
  };
}
