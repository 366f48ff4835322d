import { sum } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import type { KubeObject, PdbSpec, SelectorRequirement } from '../../model/objects.ts';
import { podLabelsOf } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { scaled } from '../../model/quantity.ts';
import { formatRequirement, requirementsOf, selects } from '../../model/selector.ts';
import { editsBetween } from '../edits.ts';
import { Cost, edit } from '../proposal.ts';
import type { FixContext, Move, Wording } from '../proposal.ts';
import { replicasOf, scaleTo } from './replicas.ts';

/** A budget over the finding's workload, with the draft's edits made. */
interface Cover {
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

function coversOf({ finding, scene, draft }: FixContext): Cover[] {
  const workload = scene.workload(finding.object);
  const { namespace } = finding.object;
  return scene.editable.of('PodDisruptionBudget', 'policy').flatMap((document) => {
    const { metadata, spec = {} } = draft.objectOf<KubeObject<PdbSpec>>(document);
    if (!workload || metadata.namespace !== namespace || !isSelected(spec, workload)) return [];
    const selected = scene.workloadsIn(namespace).filter((each) => isSelected(spec, each));
    return [{ document, name: metadata.name, spec, workload, selected }];
  });
}

function editPdb({ document, spec }: Cover, fields: PdbSpec, wording: Wording): Move | undefined {
  return edit(document, editsBetween(['spec'], spec, { ...spec, ...fields }), wording);
}

export function hasUnreadyPods(workload: Workload | undefined): boolean {
  return [...(workload?.pods ?? [])].some(({ neverReady }) => neverReady);
}

export function releaseUnready(context: FixContext): (Move | undefined)[] {
  return coversOf(context)
    .filter(({ workload }) => hasUnreadyPods(workload))
    .map((cover) =>
      editPdb(
        cover,
        { unhealthyPodEvictionPolicy: 'AlwaysAllow' },
        {
          summary: `Set unhealthyPodEvictionPolicy: AlwaysAllow on the budget ${cover.name}`,
          cost: Cost.Correction,
          tradeOff: 'The budget is loosened: it no longer protects a pod that is not Ready.',
        },
      ),
    );
}

/** A requirement that leaves this workload out of the budget, and keeps all the others that it selects. */
function exclusion({ spec, workload, selected }: Cover): SelectorRequirement | undefined {
  const others = selected.filter((each) => each !== workload).map(podLabelsOf);
  // To forbid the only value that the selector allows would be to delete the budget in all but name.
  const pinned = requirementsOf(spec.selector ?? {}).filter(
    ({ operator, values }) => operator === 'In' && values?.length === 1,
  );
  const own = { ...workload.spec?.selector?.matchLabels, ...podLabelsOf(workload) };
  const mark = Object.entries(own).find(
    ([key, value]) => pinned.every((each) => each.key !== key) && others.every((labels) => labels[key] !== value),
  );
  return mark && { key: mark[0], operator: 'NotIn', values: [mark[1]] };
}

/** Takes the workload out of one of several budgets, the widest first. Another budget always stays on it. */
export function separatePdbs(context: FixContext): (Move | undefined)[] {
  const covers = coversOf(context).sort((a, b) => b.selected.length - a.selected.length);
  if (covers.length < 2) return [];
  return covers.map((cover) => {
    const requirement = exclusion(cover);
    if (!requirement) return undefined;
    const { selector } = cover.spec;
    const idle = cover.selected.length === 1;
    return editPdb(
      cover,
      { selector: { ...selector, matchExpressions: [...(selector?.matchExpressions ?? []), requirement] } },
      {
        summary: `Narrow the budget ${cover.name} with ${formatRequirement(requirement)}`,
        cost: idle ? Cost.Expense : Cost.Correction,
        tradeOff: `The budget ${cover.name} no longer covers these pods${idle ? ', and selects no other in the input' : ''}. They keep their other budget.`,
      },
    );
  });
}

function allowsEviction({ minAvailable, maxUnavailable }: PdbSpec, pods: number): boolean {
  if (minAvailable !== undefined) return scaled(minAvailable, pods, 'up') < pods;
  return scaled(maxUnavailable ?? 0, pods, 'up') > 0;
}

function expectedBy({ selected }: Cover, context: FixContext): number {
  return sum(selected, (workload) => replicasOf(context, workload));
}

/** Adds the one or two replicas that leave the budget one to spare. */
export function addSpare(context: FixContext): (Move | undefined)[] {
  return coversOf(context).map((cover) => {
    const expected = expectedBy(cover, context);
    const more = [0, 1, 2].find((extra) => allowsEviction(cover.spec, expected + extra));
    const replicas = replicasOf(context, cover.workload);
    // With several replicas the workload can spare one already, and it is the budget that is too tight.
    return more ? scaleTo(context, replicas + more, replicas > 1 ? Cost.Concession : 0) : undefined;
  });
}

/** Lets one pod go at a time, where the budget lets none go even when all are healthy. */
export function loosenPdb(context: FixContext): (Move | undefined)[] {
  return coversOf(context).map((cover) => {
    const { spec, name, selected } = cover;
    const expected = expectedBy(cover, context);
    // The disruption controller can count pods that have no scale only against a whole minAvailable.
    const scalable = selected.every(({ controller }) => controller.scalable);
    if (allowsEviction(spec, expected) && (scalable || typeof spec.minAvailable === 'number')) return undefined;
    const [minAvailable, maxUnavailable] = scalable ? [undefined, 1] : [Math.max(0, expected - 1), undefined];
    return editPdb(
      cover,
      { minAvailable, maxUnavailable },
      {
        summary: `Set ${scalable ? 'maxUnavailable: 1' : `minAvailable: ${minAvailable}`} on the budget ${name}`,
        cost: expected > 1 ? Cost.Expense : Cost.Concession,
        tradeOff: `The budget is loosened: ${expected > 1 ? 'one pod at a time may be down' : 'the only pod is down for a moment'} in a drain.`,
      },
    );
  });
}
