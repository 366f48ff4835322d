// Counts the findings of a periodic check, for the operator's metrics.
import { check } from '../check/check.ts';
import { SEVERITIES } from '../check/findings.ts';
import type { Input } from '../model/document.ts';
import { RULES } from '../rules/index.ts';
import type { CheckResult } from './messages.ts';

/** Each rule has a count at its own severity even when it is 0, so that an alert has a series to compare. */
export function countFindings(input: Input): CheckResult {
  const report = check(input);
  const findings = RULES.flatMap(({ name: rule, severity: usual }) =>
    SEVERITIES.map((severity) => {
      const count = report.findings.filter((each) => each.rule === rule && each.severity === severity).length;
      return { rule, severity, count };
    }).filter(({ severity, count }) => count > 0 || severity === usual),
  );
  return { findings, complete: report.coverage.complete };
}
