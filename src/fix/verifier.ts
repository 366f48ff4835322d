import { check } from '../check/check.ts';
import type { CheckOptions, Report } from '../check/check.ts';
import { POD_RULES } from '../check/checker.ts';
import { findingKey, isWorse } from '../check/findings.ts';
import type { Finding } from '../check/findings.ts';
import type { Input } from '../model/document.ts';

/** A report, by finding. */
export class CheckedReport {
  readonly report: Report;
  readonly #findings: Map<string, Finding>;

  constructor(report: Report) {
    this.report = report;
    this.#findings = new Map(report.findings.map((finding) => [findingKey(finding), finding]));
  }

  /** The finding as it is now, or undefined if it is gone. An error or warning that is now a note counts as gone. */
  remains(finding: Finding): Finding | undefined {
    const now = this.#findings.get(findingKey(finding));
    return now?.severity === 'note' && finding.severity !== 'note' ? undefined : now;
  }

  /** The errors and warnings that are new, or worse than they were. */
  regressionsFrom(before: CheckedReport): Finding[] {
    return this.report.findings.filter((finding) => {
      return isWorse(finding, before.#findings.get(findingKey(finding)) ?? { severity: 'note' });
    });
  }
}

/** How many nodes and pods may be checked in all, and the fewest and most checks that this comes to. */
const WORK = { all: 20_000, least: 8, most: 400 };

/** A check takes longer with each finding that it must search runs for, as on a cluster that is too full. */
function allowanceFor({ summary, findings }: Report): number {
  const simulated = new Set(POD_RULES.map(({ name }) => name));
  const searched = findings.filter(({ rule, severity }) => severity !== 'note' && simulated.has(rule)).length;
  const work = (summary.nodes + summary.pods + 1) * (1 + searched / 2);
  return Math.max(WORK.least, Math.min(WORK.most, Math.floor(WORK.all / work)));
}

/** Runs checks, and counts them against an allowance that shrinks as the input grows. */
export class FixVerifier {
  readonly first: CheckedReport;
  readonly allowance: number;
  readonly #options: CheckOptions;
  #used = 0;

  constructor(input: Input, options: CheckOptions, report = check(input, options), allowance?: number) {
    this.#options = options;
    this.first = new CheckedReport(report);
    this.allowance = allowance ?? allowanceFor(report);
  }

  get left(): number {
    return this.allowance - this.#used;
  }

  /** A quarter is kept back, to learn what hardware would do for the findings that are left. */
  get leftForEdits(): number {
    return this.left - Math.floor(this.allowance / 4);
  }

  check(input: Input): CheckedReport {
    const doing = `Proving fixes (check ${++this.#used})`;
    const onProgress = (): void => this.#options.onProgress?.(doing, 0, 1);
    return new CheckedReport(check(input, { ...this.#options, onProgress }));
  }
}
