// What keeps a check from proving a fix: questions that it left undecided, and what it does not model.
import type { Report } from '../check/check.ts';
import { POD_RULES } from '../check/checker.ts';
import type { Finding } from '../check/findings.ts';
import { memo } from '../model/collections.ts';
import { refKey, refOf } from '../model/document.ts';
import type { NotModelled, ObjectRef } from '../model/document.ts';
import type { Patch } from '../model/patch.ts';
import type { Pod, Workload } from '../model/pod.ts';
import { listOf } from '../model/words.ts';
import { assumedFor } from '../prepare/assumptions.ts';
import type { Premise } from '../prepare/assumptions.ts';
import type { Undecided } from '../verify/undecided.ts';
import type { InputIndex } from './input-index.ts';

/** The scenarios that cannot give a rule's findings. */
const UNRELATED: Record<string, RegExp> = {
  unschedulable: /^(drain|lose|rollout)/,
  'drain-blocked': /^(lose|rollout)/,
  'drain-loops': /^(lose|rollout)/,
  'drain-strands': /^(lose|rollout)/,
  'rollout-stalls': /^(drain|lose)/,
  preempts: /^lose/,
};

export function isSimulated({ rule }: Finding): boolean {
  return POD_RULES.some(({ name }) => name === rule);
}

const byObject = new WeakMap<readonly Undecided[], Map<string, Undecided[]>>();

/** The undecided questions that could hide the finding. */
export function questionsOn(finding: Finding, undecided: readonly Undecided[]): Undecided[] {
  if (!isSimulated(finding)) return [];
  const index = memo(byObject, undecided, () => {
    const questions = new Map<string, Undecided[]>();
    for (const each of undecided)
      for (const object of each.objects) memo(questions, refKey(object), () => []).push(each);
    return questions;
  });
  return (index.get(refKey(finding.object)) ?? []).filter(({ scenario }) => !UNRELATED[finding.rule]?.test(scenario));
}

/** The questions that are undecided now, each with only the objects for which it was settled before. */
export function newlyUndecided(now: Report, before: Report): Undecided[] {
  const keyOf = (scenario: string, object: ObjectRef): string => `${scenario} ${refKey(object)}`;
  const known = new Set(
    before.undecided.flatMap(({ scenario, objects }) => objects.map((each) => keyOf(scenario, each))),
  );
  return now.undecided
    .map((each) => ({ ...each, objects: each.objects.filter((object) => !known.has(keyOf(each.scenario, object))) }))
    .filter(({ objects }) => objects.length > 0);
}

/** Whether a fix can only edit its PodDisruptionBudgets, and no eviction under them waits for a replacement. */
function drainsWithoutReplacement({ controller, pods }: Workload): boolean {
  const isAlone = (pod: Pod): boolean =>
    pod.ready &&
    pod.node!.pods.every(
      (other) => other === pod || !other.template.pdbs.some((pdb) => pod.template.pdbs.includes(pdb)),
    );
  return !controller.scalable && [...pods].every(isAlone);
}

function premisesAfter({ rule }: Finding, workload: Workload): Premise[] {
  if (rule === 'drain-blocked' && drainsWithoutReplacement(workload)) return ['eviction'];
  return ['scheduling', 'replacement', ...(rule.startsWith('drain-') ? (['eviction', 'pdb'] as const) : [])];
}

/** What is not modelled, and either the findings or their absence after a fix rest on. */
export function assumptionsBehind(findings: readonly Finding[], inputIndex: InputIndex): NotModelled[] {
  const all = findings.flatMap((finding) => {
    const workload = isSimulated(finding) ? inputIndex.workload(finding.object) : undefined;
    const after = workload ? assumedFor(inputIndex.assumptions, workload, premisesAfter(finding, workload)) : [];
    return [...(finding.assumptions ?? []), ...after];
  });
  return [...new Map(all.map(({ object, reason }) => [`${refKey(object)} ${reason}`, { object, reason }])).values()];
}

/** The minor release from which each field that a fix may set is on by default. */
const SINCE = { minDomains: 27, matchLabelKeys: 27, nodeTaintsPolicy: 26, unhealthyPodEvictionPolicy: 27 };

/** A release that is older than those modelled drops such a field, and the fix then does something else. */
export function tooNewFields(patches: readonly Patch[], { prepared }: InputIndex): NotModelled[] {
  const version = prepared.platform.kubernetes?.version ?? '';
  const minor = Number(version.split('.')[1]);
  // A controller's pods only follow its template.
  const own = patches.filter(({ document: { object } }) => object.kind !== 'Pod' || !object.metadata.ownerReferences);
  return own.flatMap(({ document, edits }) => {
    const text = JSON.stringify(edits.filter(({ op }) => op !== 'remove'));
    const fields = Object.entries(SINCE).flatMap(([field, since]) =>
      minor < since && text.includes(`"${field}"`) ? field : [],
    );
    const reason = `the edit needs ${listOf(fields)}, which Kubernetes ${version} ignores, so upgrade the cluster first`;
    return fields.length > 0 ? { object: refOf(document.object), reason } : [];
  });
}
