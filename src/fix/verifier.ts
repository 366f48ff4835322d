import { check } from '../check/check.ts';
import type { CheckOptions, Report } from '../check/check.ts';
import { findingKey, isWorse } from '../check/findings.ts';
import type { Finding } from '../check/findings.ts';
import { joinShapes } from '../check/matrix.ts';
import { memo } from '../model/collections.ts';
import type { Input } from '../model/document.ts';
import type { Undecided } from '../verify/undecided.ts';
import { isSimulated, newlyUndecided, questionsOn } from './doubts.ts';

/** The shapes on which a finding occurs, if several were checked. */
export function shapesOf(finding: Finding & { topologies?: string[] }): string[] | undefined {
  return finding.topologies;
}

function byKey({ findings }: Report): Map<string, Finding> {
  return new Map(findings.map((finding) => [findingKey(finding), finding]));
}

/** A report whose findings can be looked up and compared with those of another report. */
export class CheckedReport {
  readonly report: Report;
  readonly #findings: Map<string, Finding>;
  readonly #byShape: Map<string, Finding>[];
  readonly #opened = new WeakMap<CheckedReport, Undecided[]>();

  /** `parts` are the reports on each shape that `report` joins. */
  constructor(report: Report, parts: readonly Report[] = [report]) {
    this.report = report;
    this.#findings = byKey(report);
    this.#byShape = parts.map(byKey);
  }

  /** The finding as it is now, or undefined if it is gone. An error or warning that is now a note counts as gone. */
  remains(finding: Finding): Finding | undefined {
    const now = this.#findings.get(findingKey(finding));
    return now?.severity === 'note' && finding.severity !== 'note' ? undefined : now;
  }

  /** As `remains`, but a finding is not gone if the search may only have missed it this time. */
  unresolved(finding: Finding, before: CheckedReport): Finding | undefined {
    const now = this.remains(finding);
    if (now) return now;
    const opened = (): Undecided[] => memo(this.#opened, before, () => newlyUndecided(this.report, before.report));
    const open = finding.certainty === 'sometimes' ? this.report.undecided : opened();
    return questionsOn(finding, open).length > 0 ? finding : undefined;
  }

  /** A DaemonSet that lacks room on a node can get it only by preempting, which its fix states as the trade-off. */
  #isMeantToPreempt({ rule, object }: Finding): boolean {
    const lackedRoom = (name: string): boolean => this.#findings.has(findingKey({ rule: name, object }));
    return rule === 'preempts' && object.kind === 'DaemonSet' && ['unschedulable', 'daemonset-gap'].some(lackedRoom);
  }

  /** The errors and warnings that are new on some shape, or worse than they were on it. */
  regressionsFrom(before: CheckedReport): Finding[] {
    return this.report.findings.filter(
      (finding) =>
        !before.#isMeantToPreempt(finding) &&
        this.#byShape.some((findings, at) => {
          const key = findingKey(finding);
          const now = findings.get(key);
          return now && isWorse(now, before.#byShape[at]!.get(key) ?? { severity: 'note' });
        }),
    );
  }
}

/** The work limit: the total of nodes and pods over all checks, and the minimum and maximum number of checks. */
const WORK = { all: 20_000, least: 8, most: 400 };

/** Chooses how many checks to allow. Each finding that needs simulation slows a check, as on a cluster that is full. */
function checkLimitFor({ summary, findings }: Report): number {
  const searched = findings.filter((finding) => finding.severity !== 'note' && isSimulated(finding)).length;
  const work = (summary.nodes + summary.pods + 1) * (1 + searched / 2);
  return Math.max(WORK.least, Math.min(WORK.most, Math.floor(WORK.all / work)));
}

type Shapes = readonly (string | undefined)[];

function checkOn(input: Input, options: CheckOptions, shapes: Shapes): CheckedReport {
  const reports = shapes.map((topology) => check(input, { ...options, topology }));
  if (shapes.length === 1) return new CheckedReport(reports[0]!);
  const columns = reports.map((report, at) => ({ topology: shapes[at]!, report }));
  return new CheckedReport(joinShapes(input, columns), reports);
}

/** Runs checks on every shape, and counts them against a limit that shrinks as the input grows. */
export class FixVerifier {
  readonly first: CheckedReport;
  readonly limit: number;
  readonly #options: CheckOptions;
  readonly #shapes: Shapes;
  #used = 0;

  constructor(input: Input, options: CheckOptions & { report?: Report; checks?: number }, shapes: readonly string[]) {
    this.#options = options;
    this.#shapes = shapes.length > 0 ? shapes : [options.topology];
    const known = shapes.length > 1 ? undefined : options.report;
    this.first = known ? new CheckedReport(known) : checkOn(input, options, this.#shapes);
    this.limit = options.checks ?? checkLimitFor(this.first.report);
  }

  get left(): number {
    return this.limit - this.#used;
  }

  /** A quarter of the checks is reserved for estimating the nodes that would resolve the remaining findings. */
  get leftForEdits(): number {
    return this.left - Math.floor(this.limit / 4);
  }

  check(input: Input, shapes = this.#shapes): CheckedReport {
    const doing = `Verifying fixes (check ${++this.#used})`;
    const onProgress = (): void => this.#options.onProgress?.(doing, 0, 1);
    return checkOn(input, { ...this.#options, onProgress }, shapes);
  }
}
