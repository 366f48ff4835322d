import type { Finding } from '../check/findings.ts';
import { refKey } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { Labels, PodSpec } from '../model/objects.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { Workload } from '../model/pod.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import { workloadsIn } from '../platforms/workload-kinds.ts';
import type { FixDraft } from './draft.ts';
import { editsBetween } from './edits.ts';
import type { Scene } from './input-index.ts';

/** How much a move disturbs. The costs of a fix's moves add up, and the cheapest fix that is proved wins. */
export const Cost = {
  /** It makes the manifest do what it already meant to. */
  Correction: 2,
  /** It changes where pods run, or how they are replaced. */
  Adjustment: 3,
  /** It takes more from the cluster. */
  Expense: 5,
  /** It gives up a guarantee. */
  Concession: 11,
} as const;

export interface Wording {
  /** What to do, as a sentence without its full stop. */
  summary: string;
  cost: number;
  /** What it gives up. */
  tradeOff?: string;
}

/** One candidate edit. It is only a guess until a check has proved it. */
export interface Move extends Wording {
  patches: Patch[];
}

export interface FixContext {
  finding: Finding;
  scene: Scene;
  draft: FixDraft;
}

/** A workload's manifest, with the draft's edits made. */
export interface Subject extends FixContext {
  workload: Workload;
  document: Document;
  spec: WorkloadSpec;
  pod: PodSpec;
  labels: Labels;
}

/** A move that does not apply is undefined. */
export type Proposer<T = FixContext> = (context: T) => (Move | undefined)[];

/** Undefined where there is no text to edit, or the API server would refuse the edit. */
export function subjectOf(context: FixContext): Subject | undefined {
  const { finding, scene, draft } = context;
  const workload = scene.workload(finding.object);
  const document = scene.written(workload?.document);
  if (!workload || !document || workload.controller.isStatic) return undefined;
  if (['Pod', 'Job'].includes(document.object.kind) && scene.destinationOf(document) === 'cluster') return undefined;
  const spec = workloadsIn(draft.objectOf(document)).find(({ ref }) => refKey(ref) === refKey(workload.ref));
  if (!spec) return undefined;
  const { spec: pod = {}, metadata } = spec.template;
  return { ...context, workload, document, spec, pod, labels: metadata?.labels ?? {} };
}

/** For moves on the manifest of the workload that the finding is about. */
export function onWorkload(...proposers: Proposer<Subject>[]): Proposer {
  return (context) => {
    const subject = subjectOf(context);
    return subject ? proposers.flatMap((propose) => propose(subject)) : [];
  };
}

export function edit(document: Document, edits: Edit[], wording: Wording): Move | undefined {
  return edits.length > 0 ? { ...wording, patches: [{ document, edits }] } : undefined;
}

/** The move that gives the pod these fields, unless it has them. */
export function editPod({ document, spec, pod }: Subject, fields: PodSpec, wording: Wording): Move | undefined {
  return edit(document, editsBetween(spec.paths.podSpec, pod, { ...pod, ...fields }), wording);
}
