import { sum } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import type { KubeObject, PdbSpec, SelectorRequirement } from '../../model/objects.ts';
import { podLabelsOf } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { formatRequirement, requirementsOf, selects } from '../../model/selector.ts';
import { editsBetween } from '../edits.ts';
import { Cost, edit } from '../proposal.ts';
import type { FixContext, Proposal, ProposalSummary } from '../proposal.ts';
import { replicasOf, scaleTo } from './replicas.ts';

/** A PodDisruptionBudget that selects the finding's workload, as the draft has edited it. */
interface MatchingPdb {
  document: Document;
  name: string;
  spec: PdbSpec;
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
  return inputIndex.editable.of('PodDisruptionBudget', 'policy').flatMap((document) => {
    const { metadata, spec = {} } = draft.objectOf<KubeObject<PdbSpec>>(document);
    if (!workload || metadata.namespace !== namespace || !isSelected(spec, workload)) return [];
    const selected = inputIndex.workloadsIn(namespace).filter((each) => isSelected(spec, each));
    return [{ document, name: metadata.name, spec, workload, selected }];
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

/** Excludes the workload from one of several overlapping PDBs, the widest first. Another PDB still covers it. */
export function separatePdbs(context: FixContext): (Proposal | undefined)[] {
  const pdbs = matchingPdbs(context).sort((a, b) => b.selected.length - a.selected.length);
  if (pdbs.length < 2) return [];
  return pdbs.map((pdb) => {
    const requirement = exclusion(pdb);
    if (!requirement) return undefined;
    const { selector } = pdb.spec;
    const idle = pdb.selected.length === 1;
    return editPdb(
      pdb,
      { selector: { ...selector, matchExpressions: [...(selector?.matchExpressions ?? []), requirement] } },
      {
        summary: `Narrow the PodDisruptionBudget ${pdb.name} with ${formatRequirement(requirement)}`,
        cost: idle ? Cost.Expense : Cost.Correction,
        tradeOff: `The PDB ${pdb.name} no longer covers these pods${idle ? ', and selects no other in the input' : ''}. They keep their other PDB.`,
      },
    );
  });
}

function allowsEviction({ minAvailable, maxUnavailable }: PdbSpec, pods: number): boolean {
  if (minAvailable !== undefined) return scaled(minAvailable, pods, 'up') < pods;
  return scaled(maxUnavailable ?? 0, pods, 'up') > 0;
}

function expectedBy({ selected }: MatchingPdb, context: FixContext): number {
  return sum(selected, (workload) => replicasOf(context, workload));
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
    const [minAvailable, maxUnavailable] = scalable ? [undefined, 1] : [Math.max(0, expected - 1), undefined];
    return editPdb(
      pdb,
      { minAvailable, maxUnavailable },
      {
        summary: `Set ${scalable ? 'maxUnavailable: 1' : `minAvailable: ${minAvailable}`} on the PodDisruptionBudget ${name}`,
        cost: expected > 1 ? Cost.Expense : Cost.Concession,
        tradeOff: `The PDB is loosened: ${expected > 1 ? 'one pod at a time may be down' : 'the only pod is down for a moment'} in a drain.`,
      },
    );
  });
}
