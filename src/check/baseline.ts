import { groupBy } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import { count } from '../model/words.ts';
import type { Undecided } from '../verify/undecided.ts';
import type { Report } from './check.ts';
import { countBySeverity, type Finding, findingKey, isWorse } from './findings.ts';

export type KnownFinding = Pick<Finding, 'rule' | 'severity' | 'object' | 'nodes'>;

/** What is read of an earlier Report. A whole Report will do. */
export interface Baseline {
  findings: readonly KnownFinding[];
  undecided?: readonly Pick<Undecided, 'objects'>[];
}

/** A random suffix or a template's hash, which Kubernetes writes without vowels, or a CronJob's start time. */
const GENERATED = /(-([bcdfghj-np-tv-z\d]{5,10}|(?=[a-z]*\d)[a-z\d]{5}))+$/;
const NAMED_BY_MACHINE = ['Pod', 'ReplicaSet', 'Job'];

/** The same for a finding whose object was made again under another name. A static pod's name ends in its node's. */
export function lastingKey({ rule, object, nodes }: KnownFinding): string {
  if (!NAMED_BY_MACHINE.includes(object.kind)) return findingKey({ rule, object });
  const node = nodes.find((name) => object.name.endsWith(`-${name}`));
  const name = node === undefined ? object.name.replace(GENERATED, '-*') : `${object.name.slice(0, -node.length)}*`;
  return findingKey({ rule, object: { ...object, name } });
}

/** The findings that the baseline lacks, or has as less severe. Each known finding excuses only one. */
export function newFindings<T extends KnownFinding>(findings: readonly T[], baseline: Baseline): T[] {
  const unused = new Set(baseline.findings);
  const unmatched = (left: readonly T[], keyOf: (finding: KnownFinding) => string): T[] => {
    const known = groupBy(unused, keyOf);
    return left.filter((finding) => {
      const match = known.get(keyOf(finding))?.find((each) => unused.has(each) && !isWorse(finding, each));
      return !match || !unused.delete(match);
    });
  };
  return unmatched(unmatched(findings, findingKey), lastingKey);
}

/** The report with only what is new, and with the number of findings that it leaves out. */
export function sinceBaseline<T extends Report>(report: T, baseline: Baseline): T & { baselined: number } {
  const unseen = newFindings(report.findings, baseline);
  // The baseline may have had such a risk and missed it, so the change is not to blame.
  const doubted = new Set(baseline.undecided?.flatMap(({ objects }) => objects.map(refKey)));
  const findings = unseen.filter(({ certainty, object }) => certainty !== 'sometimes' || !doubted.has(refKey(object)));
  const baselined = report.findings.length - findings.length;
  const [known, possible] = [report.findings.length - unseen.length, unseen.length - findings.length];
  const notices = [
    ...(known > 0 ? [`the baseline hides ${count(known, 'known finding')}`] : []),
    ...(possible > 0
      ? [`the baseline hides ${count(possible, 'finding')} of some runs only, on workloads that it left undecided`]
      : []),
  ];
  return {
    ...report,
    summary: { ...report.summary, ...countBySeverity(findings) },
    findings,
    notices: [...report.notices, ...notices],
    baselined,
  };
}
