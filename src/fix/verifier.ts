import { check } from '../check/check.ts';
import type { CheckOptions, Report } from '../check/check.ts';
import { POD_RULES } from '../check/checker.ts';
import { findingKey, isWorse } from '../check/findings.ts';
import type { Finding } from '../check/findings.ts';
import type { Input } from '../model/document.ts';

/** A report whose findings can be looked up and compared with those of another report. */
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

/** The work limit: the total of nodes and pods over all checks, and the minimum and maximum number of checks. */
const WORK = { all: 20_000, least: 8, most: 400 };

/** Chooses how many checks to allow. Each finding that needs simulation slows a check, as on a cluster that is full. */
function checkLimitFor({ summary, findings }: Report): number {
  const simulated = new Set(POD_RULES.map(({ name }) => name));
  const searched = findings.filter(({ rule, severity }) => severity !== 'note' && simulated.has(rule)).length;
  const work = (summary.nodes + summary.pods + 1) * (1 + searched / 2);
  return Math.max(WORK.least, Math.min(WORK.most, Math.floor(WORK.all / work)));
}

/** Runs checks, and counts them against a limit that shrinks as the input grows. */
export class FixVerifier {
  readonly first: CheckedReport;
  readonly limit: number;
  readonly #options: CheckOptions;
  #used = 0;

  constructor(input: Input, options: CheckOptions, report = check(input, options), limit?: number) {
    this.#options = options;
    this.first = new CheckedReport(report);
    this.limit = limit ?? checkLimitFor(report);
  }

  get left(): number {
    return this.limit - this.#used;
  }

  /** A quarter of the checks is reserved for estimating the nodes that would resolve the remaining findings. */
  get leftForEdits(): number {
    return this.left - Math.floor(this.limit / 4);
  }

  check(input: Input): CheckedReport {
    const doing = `Verifying fixes (check ${++this.#used})`;
    const onProgress = (): void => this.#options.onProgress?.(doing, 0, 1);
    return new CheckedReport(check(input, { ...this.#options, onProgress }));
  }
}
