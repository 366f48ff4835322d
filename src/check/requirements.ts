// The verdict on each Requirement, from the findings and from what was left in doubt.
import type { Step } from '../control-plane/events.ts';
import { allowsOutage, type ReadyMinimum } from '../control-plane/requirements.ts';
import type { World } from '../control-plane/world.ts';
import { compareText, groupBy } from '../model/collections.ts';
import { aboutOf, type Document, type ObjectRef, refKey } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import type { Requirement, ScenarioKind } from '../model/requirement.ts';
import { listOf } from '../model/words.ts';
import { assumedFor, type Assumption } from '../prepare/assumptions.ts';
import { requirementViolated } from '../rules/requirement-violated.ts';
import type { Certainty } from '../verify/explore.ts';
import type { Finding } from './findings.ts';

export interface RequirementViolation {
  object: ObjectRef;
  /** Both are null where it is violated with nothing failing. */
  through: ScenarioKind | null;
  scenario: string | null;
  /** The fewest Ready pods in the run, and how many are needed. Both are 0 if it selects nothing. */
  lowest: number;
  needed: number;
  downSeconds?: number | null;
  certainty: Certainty;
  message: string;
  steps: Step[];
}

export interface RequirementVerdict {
  name: string;
  verdict: 'holds' | 'violated' | 'undecided';
  violations: RequirementViolation[];
}

interface Evidence {
  /** With every finding on each Requirement, before those on one object are joined. */
  findings: readonly Finding[];
  isInDoubt: (minimum: ReadyMinimum) => boolean;
  assumptions: readonly Assumption[];
  /** Leaves out the Requirements that do not name it. */
  through?: ScenarioKind;
  /** Leaves out those that do not select it. */
  among?: Workload;
}

function selectsNothing(document: Document<Requirement>): Finding {
  const { ref, source } = aboutOf(document);
  const { namespaces, selector } = document.object.spec.workloads;
  return {
    rule: requirementViolated.name,
    severity: 'error',
    certainty: 'always',
    object: ref,
    nodes: [],
    message: `It selects no workload in ${listOf(namespaces)}, so nothing meets it.`,
    remedy: `Correct spec.workloads.${selector ? 'selector or spec.workloads.' : ''}namespaces, or add the workload to the input.`,
    source,
    breach: { requirement: ref.name, lowest: 0, needed: 0 },
  };
}

function violationOf({ object, breach, certainty, message, steps = [] }: Finding): RequirementViolation {
  const { through = null, scenario = null, lowest, needed, downSeconds } = breach!;
  return {
    object,
    through,
    scenario,
    lowest,
    needed,
    ...(downSeconds !== undefined && { downSeconds }),
    certainty,
    message,
    steps,
  };
}

/** A group that is counted together has one finding for each scenario, on its Requirement. */
function ownFindings(
  document: Document<Requirement>,
  minimums: readonly ReadyMinimum[],
  found: readonly Finding[],
): Finding[] {
  if (minimums.length === 0) return [selectsNothing(document)];
  if (minimums[0]!.members.length === 1) return [...found];
  const { ref: object, source } = aboutOf(document);
  return [...groupBy(found, ({ breach }) => breach!.through).values()].map(([first]) => ({
    ...first!,
    object,
    source,
  }));
}

/** Gives the findings as they are reported, and the verdicts. */
export function judgeRequirements(
  { requirements }: World,
  { findings, isInDoubt, assumptions, through, among }: Evidence,
): { findings: Finding[]; requirements: RequirementVerdict[] } {
  const byName = groupBy(findings, ({ breach }) => breach?.requirement);
  const isOpen = (minimum: ReadyMinimum): boolean =>
    !allowsOutage(minimum) &&
    (isInDoubt(minimum) ||
      minimum.members.some((each) => assumedFor(assumptions, each, ['placement', 'scheduling', 'pdb']).length > 0));
  const judged = [...requirements.all]
    .filter(([, [first]]) => !through || !first || first.through.includes(through))
    .filter(([, minimums]) => !among || minimums.some(({ members }) => members.includes(among)))
    .map(([document, minimums]) => {
      const { name } = document.object.metadata;
      const own = ownFindings(document, minimums, byName.get(name) ?? []);
      const verdict = own.length > 0 ? 'violated' : minimums.some(isOpen) ? 'undecided' : 'holds';
      const violations = own
        .map(violationOf)
        .sort((a, b) => compareText(refKey(a.object), refKey(b.object)) || a.lowest - b.lowest);
      return { own, result: { name, verdict, violations } satisfies RequirementVerdict };
    });
  return {
    findings: [...(byName.get(undefined) ?? []), ...judged.flatMap(({ own }) => own)],
    requirements: judged.map(({ result }) => result).sort((a, b) => compareText(a.name, b.name)),
  };
}

/** The worst verdict on each Requirement over several clusters. */
export function joinVerdicts(all: readonly RequirementVerdict[]): RequirementVerdict[] {
  const order = ['violated', 'undecided', 'holds'] as const;
  return [...groupBy(all, ({ name }) => name)].map(([name, own]) => ({
    name,
    verdict: order.find((verdict) => own.some((each) => each.verdict === verdict))!,
    violations: own.flatMap(({ violations }) => violations),
  }));
}
