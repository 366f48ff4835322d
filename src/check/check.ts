import { memo } from '../model/collections.ts';
import type { Input, NotModelled } from '../model/document.ts';
import type { KubernetesRelease } from '../platforms/kubernetes-release.ts';
import { API_VERSION, type Coverage, type Options, prepare } from '../prepare/prepare.ts';
import { RULES } from '../rules/index.ts';
import type { Progress } from '../rules/shared/scenarios.ts';
import type { Outcome } from '../scenario/outcome.ts';
import type { Undecided } from '../verify/undecided.ts';
import { findingUnder } from './assumed.ts';
import { Checker, type Found } from './checker.ts';
import {
  type Candidate,
  countBySeverity,
  type Finding,
  findingKey,
  inReportOrder,
  isWorse,
  worstOfEach,
} from './findings.ts';
import { atAutoscalerLimits } from './hpa-limits.ts';
import { leavingFindings } from './leaving-nodes.ts';
import { INITIAL_PLACEMENT } from './placements.ts';
import { judgeRequirements, type RequirementVerdict } from './requirements.ts';
import { waive, type Waived, type Waiver } from './waivers.ts';
import { forTheOwner } from './platform-findings.ts';

export interface CheckOptions extends Options {
  waivers?: readonly Waiver[];
  onProgress?: Progress;
}

export interface Report {
  apiVersion: typeof API_VERSION;
  kind: 'Report';
  summary: { nodes: number; pods: number; workloads: number; errors: number; warnings: number; notes: number };
  findings: Finding[];
  requirements: RequirementVerdict[];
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
export function isComplete({ coverage, undecided, requirements }: Report): boolean {
  return coverage.complete && undecided.length === 0 && requirements.every(({ verdict }) => verdict !== 'undecided');
}

const presetFindings = new Map<string, Map<string, Finding>>();

/** Leaves out what the preset has by itself, as no change to the manifests bears on that. */
function causedByInput(findings: readonly Finding[], options: Options): Finding[] {
  const { topology, platform, openshiftVersion, kubernetesVersion, strict } = options;
  const own = { topology, platform, openshiftVersion, kubernetesVersion, strict };
  const known = memo(
    presetFindings,
    JSON.stringify(own),
    () =>
      new Map(check({ documents: [], gaps: [], notices: [] }, own).findings.map((each) => [findingKey(each), each])),
  );
  return findings.filter((finding) => {
    const given = known.get(findingKey(finding));
    return !given || isWorse(finding, given) || given.source.file !== finding.source.file;
  });
}

/** Places what is not placed, drains and loses each node, loses each zone, rolls each workload and applies every rule. */
export function check(input: Input, options: CheckOptions = {}): Report {
  const prepared = prepare(input, options);
  const { world, coverage } = prepared;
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
  const unplaced = checker.doubts.about(INITIAL_PLACEMENT);
  const judged = judgeRequirements(world, {
    findings: [...once.values(), ...withPods.values(), ...scaled].map((each) => findingUnder(assumptions, each)),
    isInDoubt: ({ name, members }) =>
      nodes.length === 0 || checker.doubts.requirements.has(name) || members.some((each) => unplaced.has(each)),
    assumptions,
  });
  const leaving = prepared.leaving.length > 0 ? leavingFindings(input, options) : [];
  const all = inReportOrder(forTheOwner(prepared, worstOfEach([...judged.findings, ...leaving])));
  const isOnPreset = input.documents.length > 0 && prepared.platform.design?.object.status.preset;
  const { findings, waived, notices } = waive(
    prepared,
    isOnPreset ? causedByInput(all, options) : all,
    options.waivers,
  );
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
    requirements: judged.requirements,
    undecided: checker.doubts.list(),
    coverage,
    kubernetes: prepared.platform.kubernetes,
    notModelled,
    waived,
    notices,
    ...(input.documents.length === 0 && options.topology !== undefined && { presetOnly: true }),
  };
}
