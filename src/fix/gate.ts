// What no fix may do, however well it checks. Every proposal passes here before it is tried.
import type { Finding } from '../check/findings.ts';
import { unique } from '../model/collections.ts';
import { refKey, refOf } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { KubeObject, Labels, PdbSpec } from '../model/objects.ts';
import { sameValue } from '../model/patch.ts';
import { desiredHealthy, needsScale } from '../model/pdb.ts';
import type { Workload } from '../model/pod.ts';
import { selects } from '../model/selector.ts';
import { listOf } from '../model/words.ts';
import type { FixDraft } from './draft.ts';
import { describeOwner, drainAdviceFor, operatorResourceOf, ownerOf } from './ownership.ts';
import { labelSetsOf, pdbsIn } from './pdb-coverage.ts';
import { Cost } from './proposal.ts';
import type { FixContext, Proposal } from './proposal.ts';
import { shapesOf } from './verifier.ts';

/** A proposal, with the finding that the user was shown and the draft before and after the proposal. */
interface Attempt extends FixContext {
  proposal: Proposal;
  documents: Document[];
  after: FixDraft;
}

export interface Objection {
  /** Why the proposal is not offered. */
  reason: string;
  /** What to do instead, where the finding's own remedy would advise the same edit. */
  remedy?: string;
}

type Guard = (attempt: Attempt) => Objection | undefined;

function nameOf({ object }: Document): string {
  return refKey(refOf(object));
}

function isPdb({ object }: Document): boolean {
  return object.kind === 'PodDisruptionBudget';
}

const leavesOwnedObjects: Guard = ({ documents, proposal }) => {
  const owned = documents.find(({ object }) => ownerOf(object));
  if (!owned) return undefined;
  const owner = ownerOf(owned.object)!;
  return {
    reason: `${nameOf(owned)} is owned by ${describeOwner(owner)}, whose controller would revert an edit.`,
    remedy: isPdb(owned)
      ? drainAdviceFor(owner)
      : `Make this change through ${describeOwner(owner)}, and check again: ${proposal.summary}.`,
  };
};

/** Whether the edit changes what the PDB allows for the pods of this workload. */
function changesBudgetOf(workload: Workload, pdb: Document, { draft, after, inputIndex }: Attempt): boolean {
  const [was, now] = [draft, after].map((each) => each.objectOf<KubeObject<PdbSpec>>(pdb).spec ?? {});
  const guarded = labelSetsOf(workload, inputIndex, draft).filter((labels) => selects(was!.selector, labels));
  // A limit that cannot be computed may be restated as the number that it meant.
  const restated = { minAvailable: desiredHealthy(was!, workload.replicas), maxUnavailable: undefined };
  const meant = !workload.controller.scalable && needsScale(was!) ? [was, { ...was, ...restated }] : [was];
  const sameLimits = meant.some((each) => sameValue({ ...each, selector: {} }, { ...now, selector: {} }));
  return guarded.some((labels) => !sameLimits || !selects(now!.selector, labels));
}

const keepsOperatorsPdbs: Guard = (attempt) => {
  for (const pdb of attempt.documents.filter(isPdb)) {
    const resource = attempt.inputIndex
      .workloadsIn(pdb.object.metadata.namespace ?? '')
      .map((workload) => changesBudgetOf(workload, pdb, attempt) && operatorResourceOf(workload, attempt.inputIndex))
      .find(Boolean);
    if (!resource) continue;
    return {
      reason: `${nameOf(pdb)} guards the pods of ${describeOwner(resource)}, which may hold data, so it is not loosened.`,
      remedy: drainAdviceFor(resource),
    };
  }
  return undefined;
};

const keepsEveryPodCovered: Guard = ({ documents, inputIndex, draft, after, proposal }) => {
  const pdbs = documents.filter(isPdb);
  const affected = unique([
    ...pdbs.flatMap(({ object }) => inputIndex.workloadsIn(object.metadata.namespace ?? '')),
    ...documents.flatMap((document) => inputIndex.workloadsOf(document)),
  ]);
  const bare = affected.find((workload) => {
    const [was, now] = [draft, after].map((each) => {
      const own = pdbsIn(workload.ref.namespace, inputIndex, each);
      // One that cannot be computed for a Job's pods is no protection, but a fault.
      const working = own.filter(({ spec }) => !workload.controller.runsToCompletion || !needsScale(spec));
      const isCovered = (labels: Labels): boolean => working.some(({ spec }) => selects(spec.selector, labels));
      return labelSetsOf(workload, inputIndex, each).map(isCovered);
    });
    return was!.some((covered, at) => covered && !now![at]);
  });
  return (
    bare && { reason: `"${proposal.summary}" would leave pods of ${refKey(bare.ref)} with no PodDisruptionBudget.` }
  );
};

const editsOnlyItsOwnWorkload: Guard = ({ documents, inputIndex, finding, proposal }) => {
  const other = documents.find((document) => {
    const workloads = inputIndex.workloadsOf(document);
    return workloads.length > 0 && workloads.every(({ ref }) => refKey(ref) !== refKey(finding.object));
  });
  return other && { reason: `"${proposal.summary}" would edit ${nameOf(other)}, which this finding is not about.` };
};

const concedesOnlyToKnownFaults: Guard = ({ finding: { assumptions = [] }, proposal }) =>
  assumptions.length > 0 && proposal.cost >= Cost.Concession
    ? { reason: `"${proposal.summary}" gives up a guarantee, and may not be needed: ${assumptions[0]!.reason}.` }
    : undefined;

/** A manifest that is checked on presets goes to clusters of other shapes too, where its hard rules do their job. */
const keepsHardRulesForOtherShapes: Guard = ({ finding, inputIndex, proposal }) => {
  const shapes = inputIndex.shapes.filter((shape) => shapesOf(finding)?.includes(shape) ?? true);
  if (!proposal.softens || (!shapes.includes('single') && shapes.length === inputIndex.shapes.length)) return undefined;
  const most = shapes.includes('single')
    ? '1 where status.infrastructureTopology of the Infrastructure is SingleReplica'
    : `no more than its hard rules allow on ${listOf(shapes)}`;
  return {
    reason: `"${proposal.summary}" is not offered, as it would weaken the rule on every other shape too.`,
    remedy: `Set its replicas by topology: ${most}.`,
  };
};

const GUARDS: readonly Guard[] = [
  editsOnlyItsOwnWorkload,
  leavesOwnedObjects,
  keepsOperatorsPdbs,
  keepsEveryPodCovered,
  keepsHardRulesForOtherShapes,
  concedesOnlyToKnownFaults,
];

/** Says why the proposal must not be offered for the finding, if it must not. */
export function objectionTo(proposal: Proposal, context: FixContext): Objection | undefined {
  const documents = unique(proposal.patches.map(({ document }) => document));
  const attempt = { ...context, proposal, documents, after: context.draft.with(proposal.patches) };
  return GUARDS.map((guard) => guard(attempt)).find(Boolean);
}

/** A fix may take further steps for a finding that it causes, but only on the object that the user was shown. */
export function isOnSameObject(shown: Finding, caused: Finding): boolean {
  return refKey(shown.object) === refKey(caused.object);
}
