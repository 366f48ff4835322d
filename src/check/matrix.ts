import { isHelmTest } from '../control-plane/controllers/owners.ts';
import { compareText, groupBy, unique } from '../model/collections.ts';
import { Documents, controllerOf, refKey } from '../model/document.ts';
import type { Input, ObjectRef } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { listOf } from '../model/words.ts';
import { workloadKindsIn } from '../platforms/workload-kinds.ts';
import { check } from './check.ts';
import type { CheckOptions, Report } from './check.ts';
import { countBySeverity, findingKey, inReportOrder, SEVERITIES } from './findings.ts';
import type { Finding } from './findings.ts';
import { joinVerdicts } from './requirements.ts';
import { prepare } from '../prepare/prepare.ts';

export interface MatrixCell {
  topology: string;
  /** The worst that was found. Notes count as `ok`. */
  verdict: 'ok' | 'warning' | 'error' | 'not installed';
  /** The rules that gave an error or a warning, worst first. */
  rules: string[];
}

export interface Matrix {
  topologies: ({ name: string } & Report['summary'])[];
  /** Each workload of the input, and anything else with an error or a warning. */
  rows: { object: ObjectRef; cells: MatrixCell[] }[];
}

export interface ShapesReport extends Report {
  /** `topologies` are the shapes on which the finding is this severe. */
  findings: (Finding & { topologies: string[] })[];
  matrix: Matrix;
}

export interface ShapeColumn {
  topology: string;
  report: Report;
  /** The keys of the workloads that the shape has. */
  installed?: ReadonlySet<string>;
}

function distinct<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

function joinedFindings(columns: readonly ShapeColumn[]): ShapesReport['findings'] {
  const all = columns.flatMap(({ topology, report }) => report.findings.map((finding) => ({ topology, finding })));
  const joined = [...groupBy(all, ({ finding }) => findingKey(finding)).values()].map((group) => {
    const severity = SEVERITIES.find((each) => group.some(({ finding }) => finding.severity === each));
    const worst = group.filter(({ finding }) => finding.severity === severity);
    const topologies = worst.map(({ topology }) => topology);
    const { finding, topology } = worst[0]!;
    const alike = worst.every((each) => each.finding.message === finding.message);
    const where = alike ? listOf(topologies, 6) : `${topology} (also on ${listOf(topologies.slice(1), 6)})`;
    const nodes = unique(worst.flatMap((each) => each.finding.nodes)).sort(compareText);
    return { ...finding, nodes, message: `On ${where}: ${finding.message}`, topologies };
  });
  return inReportOrder(joined) as ShapesReport['findings'];
}

function ownWorkloads({ documents }: Input): ObjectRef[] {
  const kinds = workloadKindsIn(new Documents(documents));
  return documents.flatMap(({ object }) => {
    const isMade = ['Pod', 'ReplicaSet', 'ReplicationController', 'Job'].includes(object.kind) && controllerOf(object);
    return isMade || isHelmTest(object) ? [] : kinds.workloadsIn(object).map(({ ref }) => ref);
  });
}

function matrixOf(input: Input, columns: readonly ShapeColumn[]): Matrix {
  const serious = columns.map(({ report }) => report.findings.filter(({ severity }) => severity !== 'note'));
  const byObject = serious.map((findings) => groupBy(findings, ({ object }) => refKey(object)));
  const objects = [...ownWorkloads(input), ...serious.flat().map(({ object }) => object)];
  const workloads = new Set([
    ...ownWorkloads(input).map(refKey),
    ...columns.flatMap(({ installed = [] }) => [...installed]),
  ]);
  const rows = [...new Map(objects.map((object) => [refKey(object), object]))].map(([key, object]) => ({
    object,
    cells: columns.map(({ topology, installed }, at): MatrixCell => {
      const found = byObject[at]!.get(key) ?? [];
      if (found.length === 0 && workloads.has(key) && installed?.has(key) === false)
        return { topology, verdict: 'not installed', rules: [] };
      const verdict = found.length === 0 ? 'ok' : found[0]!.severity === 'error' ? 'error' : 'warning';
      return { topology, verdict, rules: found.map(({ rule }) => rule) };
    }),
  }));
  return {
    topologies: columns.map(({ topology, report }) => ({ name: topology, ...report.summary })),
    rows: rows.sort(
      ({ object: a }, { object: b }) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name),
    ),
  };
}

/** Checks the same manifests on each preset. The summary's sizes are those of the largest. */
export function checkShapes(input: Input, options: CheckOptions, topologies: readonly string[]): ShapesReport {
  const columns = unique(topologies).map((topology) => {
    const own = { ...options, topology, compared: topologies.length > 1 };
    const { documents } = prepare(input, own);
    return {
      topology,
      report: check(input, own),
      installed: new Set(ownWorkloads({ ...input, documents: [...documents.all] }).map(refKey)),
    };
  });
  return joinShapes(input, columns);
}

export function joinShapes(input: Input, columns: readonly ShapeColumn[]): ShapesReport {
  if (!columns[0]) throw new InputError('give at least one shape');
  const reports = columns.map(({ report }) => report);
  const findings = joinedFindings(columns);
  const most = (field: keyof Report['summary']): number => Math.max(...reports.map(({ summary }) => summary[field]));
  const gaps = unique(reports.flatMap(({ coverage }) => coverage.gaps));
  return {
    ...columns[0].report,
    summary: { nodes: most('nodes'), pods: most('pods'), workloads: most('workloads'), ...countBySeverity(findings) },
    findings,
    requirements: joinVerdicts(reports.flatMap(({ requirements }) => requirements)),
    undecided: distinct(reports.flatMap(({ undecided }) => undecided)),
    coverage: { complete: gaps.length === 0, gaps },
    notModelled: distinct(reports.flatMap(({ notModelled }) => notModelled)),
    waived: distinct(reports.flatMap(({ waived }) => waived)),
    notices: unique(reports.flatMap(({ notices }) => notices)),
    matrix: matrixOf(input, columns),
  };
}
