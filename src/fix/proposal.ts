// A proposal is one edit that might fix a finding. This module holds what the files in proposals/ build them with.
import type { Finding } from '../check/findings.ts';
import { refKey } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { Labels, PodSpec } from '../model/objects.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { Workload } from '../model/pod.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import type { FixDraft } from './draft.ts';
import { editsBetween } from './edits.ts';
import type { InputIndex } from './input-index.ts';
import { editsInOwnFields } from './own-fields.ts';

/** How disruptive a proposal is. A fix costs the sum of its proposals, and the cheapest verified fix is chosen. */
export const Cost = {
  /** It makes the manifest do what it already meant to. */
  Correction: 2,
  /** It changes where pods run, or how they are replaced. */
  Adjustment: 3,
  /** It uses more of the cluster's capacity. */
  Expense: 5,
  /** It gives up a guarantee. */
  Concession: 11,
} as const;

export interface ProposalSummary {
  /** What to do, as a sentence without its full stop. */
  summary: string;
  cost: number;
  /** The guarantee or capacity that the edit gives up. */
  tradeOff?: string;
  /** Whether it softens a hard rule that keeps replicas apart. */
  softens?: boolean;
  /** The PodDisruptionBudgets that shared pods with the edited one, so that their status may be stale. */
  stalePdbs?: Document[];
}

/** One candidate edit. It is only a guess until a check has verified it. */
export interface Proposal extends ProposalSummary {
  patches: Patch[];
}

export interface FixContext {
  finding: Finding;
  inputIndex: InputIndex;
  draft: FixDraft;
}

/** The context of a finding about a workload, with that workload's manifest as the draft has edited it. */
export interface WorkloadContext extends FixContext {
  workload: Workload;
  document: Document;
  spec: WorkloadSpec;
  pod: PodSpec;
  labels: Labels;
}

/** Proposes edits for a finding. An entry is undefined if that edit does not apply. */
export type Proposer<T = FixContext> = (context: T) => (Proposal | undefined)[];

/** Returns undefined if the workload has no manifest to edit, or if the API server would refuse the edit. */
export function workloadContextOf(context: FixContext): WorkloadContext | undefined {
  const { finding, inputIndex, draft } = context;
  const workload = inputIndex.workload(finding.object);
  const document = inputIndex.written(workload?.document);
  if (!workload || !document || workload.controller.isStatic) return undefined;
  if (['Pod', 'Job'].includes(document.object.kind) && inputIndex.destinationOf(document) === 'cluster')
    return undefined;
  const spec = inputIndex.specsIn(draft.objectOf(document)).find(({ ref }) => refKey(ref) === refKey(workload.ref));
  if (!spec) return undefined;
  const { spec: pod = {}, metadata } = spec.template;
  return { ...context, workload, document, spec, pod, labels: metadata?.labels ?? {} };
}

/** Combines proposers that edit the manifest of the workload that the finding is about. */
export function onWorkload(...proposers: Proposer<WorkloadContext>[]): Proposer {
  return (context) => {
    const target = workloadContextOf(context);
    return target ? proposers.flatMap((propose) => propose(target)) : [];
  };
}

export function edit(document: Document, edits: Edit[], wording: ProposalSummary): Proposal | undefined {
  return edits.length > 0 ? { ...wording, patches: [{ document, edits }] } : undefined;
}

/** Proposes setting these fields of the pod spec, unless they already have these values. */
export function editPod(
  { document, spec, pod, draft }: WorkloadContext,
  fields: PodSpec,
  wording: ProposalSummary,
): Proposal | undefined {
  const after = { ...pod, ...fields };
  const edits = spec.operated
    ? editsInOwnFields(draft.objectOf(document), spec.operated, pod, after)
    : editsBetween(spec.paths.podSpec, pod, after);
  return edit(document, edits, wording);
}
