// Joins the results of many clusters into one report, with each cause told once.
import { compareText, groupBy } from '../model/collections.ts';
import { listOf } from '../model/words.ts';
import { API_VERSION, type Coverage } from '../prepare/prepare.ts';
import { type Baseline, type KnownFinding, lastingKey, newFindings } from './baseline.ts';
import type { Report } from './check.ts';
import { countBySeverity, type Finding, inReportOrder } from './findings.ts';

export interface FleetCluster {
  name: string;
  /** Both are absent if it could not be read. */
  summary?: Report['summary'];
  coverage?: Coverage;
  /** How many questions were left undecided, if any. */
  undecided?: number;
  /** With `simulate --upgrade`. */
  upgrade?: { verdict: 'go' | 'no-go' | 'undecided'; duration: { minSeconds: number; maxSeconds: number } };
  error?: string;
}

/** The message, nodes and source are those of the first of its clusters. */
export type FleetFinding = Finding & { clusters: string[] };

export interface FleetReport {
  apiVersion: typeof API_VERSION;
  kind: 'FleetReport';
  clusters: FleetCluster[];
  findings: FleetFinding[];
  /** How many findings a baseline held back, over all clusters. */
  baselined?: number;
}

export type ClusterResult = FleetCluster & { findings: Finding[] };

/** A finding with `clusters` is known only on those. */
export interface FleetBaseline extends Baseline {
  findings: readonly (KnownFinding & { clusters?: string[] })[];
}

function sinceKnown(result: ClusterResult, baseline: FleetBaseline): ClusterResult {
  const known = baseline.findings.filter(({ clusters }) => clusters?.includes(result.name) ?? true);
  const findings = newFindings(result.findings, { findings: known });
  // A fleet's report tells the pods of one cause once.
  const keys = new Set(known.flatMap((each) => (each.clusters ? `${each.severity} ${lastingKey(each)}` : [])));
  const left = findings.filter((each) => !keys.has(`${each.severity} ${lastingKey(each)}`));
  return { ...result, findings: left, summary: result.summary && { ...result.summary, ...countBySeverity(left) } };
}

export function joinFleet(given: readonly ClusterResult[], baseline?: FleetBaseline): FleetReport {
  const all = given.toSorted((a, b) => compareText(a.name, b.name));
  const results = baseline ? all.map((each) => sinceKnown(each, baseline)) : all;
  const flat = (some: readonly ClusterResult[]): { name: string; finding: Finding }[] =>
    some.flatMap(({ name, findings }) => findings.map((finding) => ({ name, finding })));
  const causes = groupBy(flat(results), ({ finding }) => `${finding.severity} ${lastingKey(finding)}`);
  const findings = [...causes.values()].map((own) => ({
    ...own[0]!.finding,
    clusters: [...new Set(own.map(({ name }) => name))],
  }));
  return {
    apiVersion: API_VERSION,
    kind: 'FleetReport',
    clusters: results.map(({ findings: _findings, ...cluster }) => cluster),
    findings: inReportOrder(findings) as FleetFinding[],
    ...(baseline && { baselined: flat(all).length - flat(results).length }),
  };
}

/** The results that a saved FleetReport was made from. */
export function splitFleet({ clusters, findings }: FleetReport): ClusterResult[] {
  return clusters.map((cluster) => ({
    ...cluster,
    findings: findings.flatMap(({ clusters: names, ...finding }) => (names.includes(cluster.name) ? finding : [])),
  }));
}

/** The fleet as one Report, for the formats that take one. Each message names its clusters. */
export function fleetAsReport({ clusters, findings, baselined }: FleetReport, mostNames = 5): Report {
  const total = (field: 'nodes' | 'pods' | 'workloads'): number =>
    clusters.reduce((all, { summary }) => all + (summary?.[field] ?? 0), 0);
  const lacks = clusters.flatMap(({ name, error, coverage, undecided }) =>
    [
      ...(error ? [error] : []),
      ...(coverage?.gaps ?? []),
      ...(undecided ? ['Some questions are undecided; check it alone to see them.'] : []),
    ].map((gap) => ({ name, gap })),
  );
  const gaps = [...groupBy(lacks, ({ gap }) => gap)].map(
    ([gap, own]) =>
      `${listOf(
        own.map(({ name }) => name),
        mostNames,
      )}: ${gap}`,
  );
  return {
    apiVersion: API_VERSION,
    kind: 'Report',
    summary: {
      nodes: total('nodes'),
      pods: total('pods'),
      workloads: total('workloads'),
      ...countBySeverity(findings),
    },
    findings: findings.map(({ clusters: names, ...each }) => ({
      ...each,
      message: `On ${listOf(names, mostNames)}: ${each.message}`,
    })),
    requirements: [],
    undecided: [],
    coverage: { complete: gaps.length === 0, gaps },
    notModelled: [],
    waived: [],
    notices: [],
    ...(baselined !== undefined && { baselined }),
  };
}
