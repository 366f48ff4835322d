import { sum } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { LabelSelector, PdbSpec, SelectorRequirement } from '../../model/objects.ts';
import { desiredHealthy, needsScale } from '../../model/pdb.ts';
import { podLabelsOf, type Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { formatRequirement, formatSelector, requirementsOf, selects } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { editsBetween } from '../edits.ts';
import { type DraftPdb, labelSetsOf, pdbsIn } from '../pdb-coverage.ts';
import { Cost, edit, type FixContext, type Proposal, type ProposalSummary } from '../proposal.ts';
import { replicasOf, scaleTo } from './replicas.ts';

/** A PodDisruptionBudget that selects the finding's workload, as the draft has edited it. */
interface MatchingPdb extends DraftPdb {
  workload: Workload;
  /** Every workload that it selects. */
  selected: Workload[];
}

function isSelected({ selector }: PdbSpec, workload: Workload): boolean {
  return (
    selects(selector, podLabelsOf(workload)) ||
    [...workload.pods].some(({ template }) => selects(selector, template.labels))
  );
}

function matchingPdbs({ finding, inputIndex, draft }: FixContext): MatchingPdb[] {
  const workload = inputIndex.workload(finding.object);
  const { namespace } = finding.object;
  return pdbsIn(namespace, inputIndex, draft).flatMap((pdb) => {
    if (!workload || !isSelected(pdb.spec, workload)) return [];
    return [
      { ...pdb, workload, selected: inputIndex.workloadsIn(namespace).filter((each) => isSelected(pdb.spec, each)) },
    ];
  });
}

function editPdb({ document, spec }: MatchingPdb, fields: PdbSpec, wording: ProposalSummary): Proposal | undefined {
  return edit(document, editsBetween(['spec'], spec, { ...spec, ...fields }), wording);
}

export function hasUnreadyPods(workload: Workload | undefined): boolean {
  return [...(workload?.pods ?? [])].some(({ neverReady }) => neverReady);
}

export function allowUnhealthyEviction(context: FixContext): (Proposal | undefined)[] {
  return matchingPdbs(context)
    .filter(({ workload }) => hasUnreadyPods(workload))
    .map((pdb) =>
      editPdb(
        pdb,
        { unhealthyPodEvictionPolicy: 'AlwaysAllow' },
        {
          summary: `Set unhealthyPodEvictionPolicy: AlwaysAllow on the PodDisruptionBudget ${pdb.name}`,
          cost: Cost.Correction,
          tradeOff: 'The PDB is loosened: it no longer protects a pod that is not Ready.',
        },
      ),
    );
}

/** Finds a selector requirement that excludes this workload from the PDB, and keeps all others that it selects. */
function exclusion({ spec, workload, selected }: MatchingPdb): SelectorRequirement | undefined {
  const others = selected.filter((each) => each !== workload).map(podLabelsOf);
  // Excluding the only value that the selector allows would in effect delete the PDB.
  const pinned = requirementsOf(spec.selector ?? {}).filter(
    ({ operator, values }) => operator === 'In' && values?.length === 1,
  );
  const own = { ...workload.spec?.selector?.matchLabels, ...podLabelsOf(workload) };
  const mark = Object.entries(own).find(
    ([key, value]) => pinned.every((each) => each.key !== key) && others.every((labels) => labels[key] !== value),
  );
  return mark && { key: mark[0], operator: 'NotIn', values: [mark[1]] };
}

/** Excludes the workload from one of several PDBs that select the same pod, the widest first. */
export function separatePdbs(context: FixContext): (Proposal | undefined)[] {
  const { inputIndex, draft } = context;
  const pdbs = matchingPdbs(context).sort((a, b) => b.selected.length - a.selected.length);
  return pdbs.map((pdb) => {
    const requirement = exclusion(pdb);
    if (!requirement) return undefined;
    const { selector } = pdb.spec;
    const narrowed = { ...selector, matchExpressions: [...(selector?.matchExpressions ?? []), requirement] };
    const covered = pdb.selected
      .flatMap((each) => labelSetsOf(each, inputIndex, draft))
      .filter((labels) => selects(selector, labels));
    const dropped = covered.filter((labels) => !selects(narrowed, labels));
    const kept = pdbs.filter(
      (other) => other !== pdb && dropped.some((labels) => selects(other.spec.selector, labels)),
    );
    if (kept.length === 0) return undefined;
    const idle = dropped.length === covered.length;
    const names = listOf(kept.map(({ name }) => name));
    return editPdb(
      pdb,
      { selector: narrowed },
      {
        summary: `Narrow the PodDisruptionBudget ${pdb.name} with ${formatRequirement(requirement)}`,
        cost: idle ? Cost.Expense : Cost.Correction,
        tradeOff: `The PDB ${pdb.name} no longer covers these pods${idle ? ', and selects no other in the input' : ''}. They keep ${kept.length > 1 ? 'the PDBs' : 'the PDB'} ${names}.`,
        stalePdbs: kept.map(({ document }) => document),
      },
    );
  });
}

/** A requirement that all the pods of `kept` meet, and none of a Job. */
function withoutJobs(kept: readonly Workload[], jobs: readonly Workload[]): LabelSelector {
  const shared = Object.entries(kept[0]!.spec?.selector?.matchLabels ?? {}).find(
    ([key, value]) =>
      kept.every(({ spec }) => spec?.selector?.matchLabels?.[key] === value) &&
      jobs.every((job) => podLabelsOf(job)[key] !== value),
  );
  return shared
    ? { matchLabels: Object.fromEntries([shared]) }
    : { matchExpressions: [{ key: 'job-name', operator: 'DoesNotExist' }] };
}

/** Takes the pods of Jobs out of a PDB that they keep from being computed. */
export function leaveOutJobs(context: FixContext): (Proposal | undefined)[] {
  return matchingPdbs(context).map((pdb) => {
    const { spec, selected, name } = pdb;
    const jobs = selected.filter(({ controller }) => controller.runsToCompletion);
    const kept = selected.filter((each) => !jobs.includes(each));
    if (!needsScale(spec) || jobs.length === 0 || kept.length === 0) return undefined;
    const { matchLabels, matchExpressions } = withoutJobs(kept, jobs);
    const selector = {
      ...spec.selector,
      ...(matchLabels && { matchLabels: { ...spec.selector?.matchLabels, ...matchLabels } }),
      ...(matchExpressions && { matchExpressions: [...(spec.selector?.matchExpressions ?? []), ...matchExpressions] }),
    };
    return editPdb(
      pdb,
      { selector },
      {
        summary: `Narrow the PodDisruptionBudget ${name} with ${formatSelector({ matchLabels, matchExpressions })}`,
        cost: Cost.Correction,
        tradeOff: `The PDB no longer covers the pods of ${listOf(jobs.map(({ ref }) => refKey(ref)))}, so a drain can evict them.`,
      },
    );
  });
}

function allowsEviction({ minAvailable, maxUnavailable }: PdbSpec, pods: number): boolean {
  if (minAvailable !== undefined) return scaled(minAvailable, pods, 'up') < pods;
  return scaled(maxUnavailable ?? 0, pods, 'up') > 0;
}

/** How many pods the PDB counts. It may select only some of a workload's, such as its primary. */
function expectedBy({ selected, spec }: MatchingPdb, context: FixContext): number {
  return sum(selected, (workload) => {
    const own = [...workload.pods].filter(({ template }) => selects(spec.selector, template.labels)).length;
    return own > 0 && own < workload.pods.size ? own : replicasOf(context, workload);
  });
}

function describeEviction({ selected }: MatchingPdb, expected: number): string {
  if (selected.some(({ controller }) => controller.bare)) return 'a drain deletes a pod that no controller replaces';
  return expected > 1
    ? `one of its ${expected} pods at a time may be down in a drain`
    : 'its only pod is down in a drain, until the replacement is Ready';
}

/** Adds the one or two replicas that the PDB needs in order to allow a disruption. */
export function addSpareReplicas(context: FixContext): (Proposal | undefined)[] {
  return matchingPdbs(context).map((pdb) => {
    const expected = expectedBy(pdb, context);
    const more = [0, 1, 2].find((extra) => allowsEviction(pdb.spec, expected + extra));
    const replicas = replicasOf(context, pdb.workload);
    // A workload with several replicas can already lose one, so loosening the PDB is the better fix.
    return more ? scaleTo(context, replicas + more, replicas > 1 ? Cost.Concession : 0) : undefined;
  });
}

/** Allows one disruption at a time, for a PDB that allows none even when every pod is healthy. */
export function loosenPdb(context: FixContext): (Proposal | undefined)[] {
  return matchingPdbs(context).map((pdb) => {
    const { spec, name, selected } = pdb;
    const expected = expectedBy(pdb, context);
    // For pods without a scale subresource, the disruption controller supports only an integer minAvailable.
    const scalable = selected.every(({ controller }) => controller.scalable);
    if (allowsEviction(spec, expected) && (scalable || typeof spec.minAvailable === 'number')) return undefined;
    // A limit that cannot be computed keeps its meaning, as a number.
    const restates = !scalable && allowsEviction(spec, expected);
    const least = restates ? desiredHealthy(spec, expected) : Math.max(0, expected - 1);
    const [minAvailable, maxUnavailable] = scalable ? [undefined, 1] : [least, undefined];
    return editPdb(
      pdb,
      { minAvailable, maxUnavailable },
      {
        summary: `Set ${scalable ? 'maxUnavailable: 1' : `minAvailable: ${minAvailable}`} on the PodDisruptionBudget ${name}`,
        cost: expected > 1 ? Cost.Expense : Cost.Concession,
        tradeOff: restates
          ? `The number holds for ${expected} pods, and has to be changed with their count.`
          : `The PDB is loosened: ${describeEviction(pdb, expected)}.`,
      },
    );
  });
}
