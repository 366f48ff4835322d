import type { Finding } from '../../check/findings.ts';
import { kubectlPatch, kubectlResync } from '../../edit/kubectl-patch.ts';
import type { Change, ChangeDetails, Fix, Fixes, FixProof, Unfixed } from '../../fix/fix.ts';
import { sum } from '../../model/collections.ts';
import { type Document, type ObjectRef, qualifiedName, refOf, type Source } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { applyEdits } from '../../model/patch.ts';
import type { KubernetesRelease } from '../../platforms/kubernetes-release.ts';
import { listOf } from '../../model/words.ts';
import { API_VERSION, type Coverage } from '../../prepare/prepare.ts';
import type { Undecided } from '../../verify/undecided.ts';

export interface PlannedChange extends ChangeDetails {
  object: ObjectRef;
  source: Source;
  /** For a change to a cluster. */
  command?: string;
}

/** What a running cluster needs once the changes are made. */
export interface FollowUp {
  message: string;
  /** Empty if a change goes to a file, as they would run before that is applied. */
  commands: string[];
}

export interface PlannedFix extends FixProof {
  mends: Pick<Finding, 'rule' | 'severity' | 'object'>[];
  steps: string[];
  tradeOffs: string[];
  changes: PlannedChange[];
  followUp?: FollowUp;
  /** For a rendered object whose source cannot hold the edit: a kustomization's `patches` that make it afterwards. */
  postRenderPatch?: string;
}

export interface PlannedFile {
  /** As the diff names it. */
  path: string;
  /** Null for UTF-16 text, which a diff cannot patch, and if all of it is withheld. */
  diff: string | null;
  /** Says which changes the diff leaves out, because their lines may hold a secret. */
  withheld?: string;
  written: boolean;
}

/** What `stowage fix` prints. */
export interface FixPlan {
  apiVersion: typeof API_VERSION;
  kind: 'FixPlan';
  /** The findings that the fixes clear, and the errors and warnings that are left. */
  summary: { mended: number; errors: number; warnings: number };
  fixes: PlannedFix[];
  unfixed: Unfixed[];
  files: PlannedFile[];
  /** The questions that the last check sampled and did not settle. */
  undecided: Undecided[];
  coverage: Coverage;
  /** The release whose behaviour it follows. */
  kubernetes?: KubernetesRelease;
}

/** The disruption controller tells only one of a pod's PodDisruptionBudgets that the pod changed. */
function followUpOf(stalePdbs: readonly Document[], changes: Fix['changes'], kubectlFlags: string[]): FollowUp {
  const kind = stalePdbs.length > 1 ? 'PodDisruptionBudgets' : 'PodDisruptionBudget';
  const names = listOf(
    stalePdbs.map(({ object }) => qualifiedName(refOf(object))),
    Infinity,
  );
  const cause = `The overlap may have left a stale status on ${kind} ${names}, which would still block a drain.`;
  if (changes.some(({ destination }) => destination === 'file')) {
    const message = `${cause} If you apply this edit to a running cluster, then change any annotation on the ${kind} named, so that the status is computed again.`;
    return { message, commands: [] };
  }
  return {
    message: `${cause} These commands set and remove an annotation, so that the status is computed again.`,
    commands: stalePdbs.flatMap(({ object }) => kubectlResync(object, kubectlFlags)),
  };
}

export function fixPlan({ fixes, unfixed, after }: Fixes, files: PlannedFile[], kubectlFlags: string[]): FixPlan {
  // Each command is written for the object as the commands before it leave it.
  const patched = new Map<Document, KubeObject>();
  const planned = ({ document, ...change }: Change): PlannedChange => {
    const object = patched.get(document) ?? document.object;
    patched.set(document, applyEdits(object, change.edits));
    const command = change.destination === 'cluster' && { command: kubectlPatch(object, change.edits, kubectlFlags) };
    return { object: refOf(object), source: document.source, ...change, ...command };
  };
  const { errors, warnings } = after.summary;
  return {
    apiVersion: API_VERSION,
    kind: 'FixPlan',
    summary: { mended: sum(fixes, ({ mends }) => mends.length), errors, warnings },
    fixes: fixes.map(({ mends, steps, tradeOffs, changes, stalePdbs, ...proof }) => ({
      mends: mends.map(({ rule, severity, object }) => ({ rule, severity, object })),
      steps,
      tradeOffs,
      changes: changes.map(planned),
      ...(stalePdbs && { followUp: followUpOf(stalePdbs, changes, kubectlFlags) }),
      ...proof,
    })),
    unfixed,
    files,
    undecided: after.undecided,
    coverage: after.coverage,
    kubernetes: after.kubernetes,
  };
}
