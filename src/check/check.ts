import type { Input, NotModelled } from '../model/document.ts';
import type { KubernetesRelease } from '../platforms/kubernetes-release.ts';
import { API_VERSION, type Coverage, type Options, prepare } from '../prepare/prepare.ts';
import { RULES } from '../rules/index.ts';
import type { Progress } from '../rules/shared/scenarios.ts';
import type { Outcome } from '../scenario/outcome.ts';
import type { Undecided } from '../verify/undecided.ts';
import { findingUnder } from './assumed.ts';
import { Checker, type Found } from './checker.ts';
import { type Candidate, countBySeverity, type Finding, findingKey, inReportOrder, isWorse } from './findings.ts';
import { atAutoscalerLimits } from './hpa-limits.ts';
import { leavingFindings } from './leaving-nodes.ts';
import { annotatedWaivers, waive, type Waived, type Waiver } from './waivers.ts';

export interface CheckOptions extends Options {
  waivers?: readonly Waiver[];
  onProgress?: Progress;
}

export interface Report {
  apiVersion: typeof API_VERSION;
  kind: 'Report';
  summary: { nodes: number; pods: number; workloads: number; errors: number; warnings: number; notes: number };
  findings: Finding[];
  /** The questions that were sampled and not settled. */
  undecided: Undecided[];
  coverage: Coverage;
  /** The release whose behaviour it follows. */
  kubernetes?: KubernetesRelease;
  notModelled: NotModelled[];
  waived: Waived[];
  /** Remarks that do not change the verdict, such as a waiver without a reason. */
  notices: string[];
  /** How many findings a baseline held back, if there was one. */
  baselined?: number;
  /** Set when the input was empty, so that the report is only about the preset. */
  presetOnly?: boolean;
}

/** Whether the input was whole, and every question was settled. */
export function isComplete({ coverage, undecided }: Report): boolean {
  return coverage.complete && undecided.length === 0;
}

/** Places what is not placed, drains and loses each node, loses each zone, rolls each workload and applies every rule. */
export function check(input: Input, options: CheckOptions = {}): Report {
  const prepared = prepare(input, options);
  const { world, documents, coverage } = prepared;
  const { nodes, workloads } = world.cluster;
  const checker = new Checker(prepared, options);

  let once: Found = new Map();
  let scaled: Candidate[] = [];
  let pods = 0;
  let notModelled: NotModelled[] = [];
  const first = (settled: Outcome, known: Found): void => {
    once = checker.apply(
      RULES.filter(({ needs }) => needs === 'objects' || (needs === 'nodes' && nodes.length > 0)),
      settled,
    );
    scaled = atAutoscalerLimits(prepared, checker, known);
    pods = world.cluster.podCount;
    notModelled = prepared.notModelled();
  };
  const withPods = checker.overInitialPlacements({ first });

  const assumptions = prepared.assumptions();
  const found = new Map([...once, ...withPods].map(([key, candidate]) => [key, findingUnder(assumptions, candidate)]));
  const leaving = prepared.leaving.length > 0 ? leavingFindings(input, options) : [];
  for (const finding of [...scaled.map((candidate) => findingUnder(assumptions, candidate)), ...leaving]) {
    const known = found.get(findingKey(finding));
    if (!known || isWorse(finding, known)) found.set(findingKey(finding), finding);
  }
  const annotated = annotatedWaivers(documents, world);
  const { findings, waived } = waive(inReportOrder([...found.values()]), annotated.reasons, options.waivers ?? []);
  const owners = workloads.filter(({ ref }) => ref.kind !== 'Pod');
  return {
    apiVersion: API_VERSION,
    kind: 'Report',
    summary: {
      nodes: nodes.length,
      pods,
      workloads: owners.filter(({ controller }) => controller.modelled).length,
      ...countBySeverity(findings),
    },
    findings,
    undecided: checker.doubts.list(),
    coverage,
    kubernetes: prepared.platform.kubernetes,
    notModelled,
    waived,
    notices: annotated.notices,
    ...(input.documents.length === 0 && options.topology !== undefined && { presetOnly: true }),
  };
}
