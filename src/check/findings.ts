import { type Event, type Step, toStep } from '../control-plane/events.ts';
import { compareText, groupBy, memo, unique } from '../model/collections.ts';
import { type NotModelled, type ObjectRef, refKey, type Source } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import type { ScenarioKind } from '../model/requirement.ts';
import { count } from '../model/words.ts';
import { RULES } from '../rules/index.ts';
import { remedyInOwnFields } from '../rules/shared/own-fields.ts';
import type { Breach, Rule, Severity, Violation } from '../rules/shared/rule.ts';
import type { Certainty } from '../verify/explore.ts';

export interface Finding {
  rule: string;
  severity: Severity;
  certainty: Certainty;
  object: ObjectRef;
  nodes: string[];
  /** For `preempts`: the pods that are evicted in one run, as `namespace/name`. */
  victims?: string[];
  message: string;
  remedy: string;
  source: Source;
  /** The shortest failing run found, when only some runs fail. */
  steps?: Step[];
  /** What is not modelled and could change this finding. With any, it is neither `always` nor an error. */
  assumptions?: NotModelled[];
  /** Set on a note that matters more than the others, such as the single replica of the only ingress. */
  important?: true;
  /** For a minimum of Ready pods that is missed. */
  breach?: Breach;
}

/** A finding while it is being put together. */
export interface Candidate extends Violation {
  rule: string;
  /** The rule's name, with the Requirement and the kind of scenario where there is one. Each is followed apart. */
  question: string;
  severity: Severity;
  nodes: string[];
}

export const SEVERITIES: readonly Severity[] = ['error', 'warning', 'note'];
const CERTAINTIES: readonly Certainty[] = ['always', 'unknown', 'sometimes'];
const MOST_STEPS = 200;

export function findingKey({ rule, object }: Pick<Finding, 'rule' | 'object'>): string {
  return `${rule} ${refKey(object)}`;
}

export function isWorse(a: Pick<Finding, 'severity'>, b: Pick<Finding, 'severity'>): boolean {
  return SEVERITIES.indexOf(a.severity) < SEVERITIES.indexOf(b.severity);
}

export function worstCandidateFirst(a: Candidate, b: Candidate): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    CERTAINTIES.indexOf(a.certainty) - CERTAINTIES.indexOf(b.certainty) ||
    (a.restsOn?.length ?? 0) - (b.restsOn?.length ?? 0) ||
    Number(b.anyPlacement ?? false) - Number(a.anyPlacement ?? false)
  );
}

function mayGoDown(about: Violation['about'], during: ScenarioKind): boolean {
  return (about as Partial<Workload>).mayGoDownIn?.includes(during) ?? false;
}

/** One candidate per object and question: the worst violation, with the nodes of them all. */
export function gather(
  rule: Rule,
  violations: Iterable<Violation>,
  into = new Map<string, Candidate>(),
): Map<string, Candidate> {
  const groups = new Map<string, Candidate[]>();
  for (const violation of violations) {
    const { about, during, breach, nodes = [] } = violation;
    const severity = during && mayGoDown(about, during) ? 'note' : (violation.severity ?? rule.severity);
    const question = breach?.requirement ? `${rule.name} ${breach.requirement} ${breach.through}` : rule.name;
    const key = findingKey({ rule: question, object: about.ref });
    memo(groups, key, () => []).push({ ...violation, rule: rule.name, question, severity, nodes: [...nodes] });
  }
  for (const [key, group] of groups)
    into.set(key, { ...group.toSorted(worstCandidateFirst)[0]!, nodes: unique(group.flatMap(({ nodes }) => nodes)) });
  return into;
}

const byWorkload = new WeakMap<readonly Event[], Map<unknown, Event[]>>();

/** Of a run that is too long to read, only what happens to the object's own pods. */
function stepsAbout(about: Violation['about'], events: readonly Event[]): Step[] {
  if (events.length <= MOST_STEPS) return events.map(toStep);
  const own = memo(byWorkload, events, () => groupBy(events, ({ pod }) => pod?.template.workload)).get(about) ?? events;
  const shown = own.slice(-MOST_STEPS);
  const message = `${count(events.length - shown.length, 'other step')} of this run ${events.length - shown.length === 1 ? 'is' : 'are'} left out`;
  return [{ action: 'note', message }, ...shown.map(toStep)];
}

export function toFinding({
  rule,
  severity,
  certainty,
  about,
  nodes,
  victims,
  message,
  remedy,
  events,
  important,
  breach,
}: Candidate): Finding {
  const sometimes = certainty === 'sometimes';
  return {
    rule,
    severity: sometimes && severity === 'error' ? 'warning' : severity,
    certainty,
    object: about.ref,
    nodes: nodes.toSorted(compareText),
    ...(victims && { victims }),
    message,
    remedy: remedyInOwnFields({ about, remedy }),
    source: about.source,
    ...((sometimes || breach) && events && { steps: stepsAbout(about, events) }),
    ...(important && { important }),
    ...(breach && { breach }),
  };
}

/** One finding for each rule and object: the first of those that are worst. */
export function worstOfEach(findings: readonly Finding[]): Finding[] {
  return [...groupBy(findings, findingKey).values()].map((own) =>
    own.reduce((worst, each) => (isWorse(each, worst) ? each : worst)),
  );
}

export function inReportOrder(findings: readonly Finding[]): Finding[] {
  const order = RULES.map(({ name }) => name);
  return findings.toSorted(
    (a, b) =>
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      Number(b.important ?? false) - Number(a.important ?? false) ||
      order.indexOf(a.rule) - order.indexOf(b.rule) ||
      compareText(a.object.namespace, b.object.namespace) ||
      compareText(a.object.name, b.object.name) ||
      compareText(a.object.kind, b.object.kind),
  );
}

export function countBySeverity(findings: readonly Finding[]): { errors: number; warnings: number; notes: number } {
  const of = (severity: Severity): number => findings.filter((finding) => finding.severity === severity).length;
  return { errors: of('error'), warnings: of('warning'), notes: of('note') };
}
