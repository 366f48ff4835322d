// Counts the findings of a periodic check, for the operator's metrics.
import { check } from '../check/check.ts';
import { SEVERITIES } from '../check/findings.ts';
import type { RequirementVerdict } from '../check/requirements.ts';
import { type Input, refKey } from '../model/document.ts';
import { RULES } from '../rules/index.ts';
import type { CheckResult } from './messages.ts';

function messageOf({ verdict, violations: [first, ...others] }: RequirementVerdict): string {
  if (!first)
    return verdict === 'holds' ? 'It holds in every run.' : 'It is not proved; `stowage check --live` says why.';
  return `${refKey(first.object)}: ${first.message}${others.length > 0 ? ` And ${others.length} more.` : ''}`;
}

/** Each rule has a count at its own severity even when it is 0, so that an alert has a series to compare. */
export function countFindings(input: Input): CheckResult {
  const report = check(input);
  const findings = RULES.flatMap(({ name: rule, severity: usual }) =>
    SEVERITIES.map((severity) => {
      const count = report.findings.filter((each) => each.rule === rule && each.severity === severity).length;
      return { rule, severity, count };
    }).filter(({ severity, count }) => count > 0 || severity === usual),
  );
  const requirements = report.requirements.map((each) => ({
    name: each.name,
    verdict: each.verdict,
    message: messageOf(each),
  }));
  return { findings, requirements, complete: report.coverage.complete };
}
