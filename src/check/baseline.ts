import { groupBy } from '../model/collections.ts';
import { count } from '../model/words.ts';
import type { Report } from './check.ts';
import { countBySeverity, findingKey, isWorse } from './findings.ts';
import type { Finding } from './findings.ts';

export type KnownFinding = Pick<Finding, 'rule' | 'severity' | 'object' | 'nodes'>;

/** What is read of an earlier Report. A whole Report will do. */
export interface Baseline {
  findings: readonly KnownFinding[];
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
export function newFindings(findings: readonly Finding[], baseline: Baseline): Finding[] {
  const unused = new Set(baseline.findings);
  const unmatched = (left: readonly Finding[], keyOf: (finding: KnownFinding) => string): Finding[] => {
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
  const findings = newFindings(report.findings, baseline);
  const baselined = report.findings.length - findings.length;
  const notices = baselined > 0 ? [`the baseline hides ${count(baselined, 'known finding')}`] : [];
  return {
    ...report,
    summary: { ...report.summary, ...countBySeverity(findings) },
    findings,
    notices: [...report.notices, ...notices],
    baselined,
  };
}
