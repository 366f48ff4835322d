// Lowers the certainty of the findings and simulations that rest on something that is not modelled.
import type { NotModelled } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import { asListed, assumedFor } from '../prepare/assumptions.ts';
import type { Assumption, Premise } from '../prepare/assumptions.ts';
import type { Run } from '../scenario/run.ts';
import type { Certainty } from '../verify/explore.ts';
import { toFinding } from './findings.ts';
import type { Candidate, Finding } from './findings.ts';

/** No more than `unknown` where anything is assumed. */
export function capped(certainty: Certainty, assumed: readonly NotModelled[]): Certainty {
  return certainty === 'always' && assumed.length > 0 ? 'unknown' : certainty;
}

function assumedBy(assumptions: readonly Assumption[], { about, restsOn = [] }: Candidate): Assumption[] {
  return 'controller' in about ? assumedFor(assumptions, about as Workload, restsOn) : [];
}

/** The finding, with the assumptions that it rests on. */
export function findingUnder(assumptions: readonly Assumption[], candidate: Candidate): Finding {
  const finding = toFinding(candidate);
  const assumed = assumedBy(assumptions, candidate);
  if (assumed.length === 0) return finding;
  const severity = finding.severity === 'error' ? 'warning' : finding.severity;
  const remedy = [...assumed.flatMap(({ caution }) => caution ?? []), finding.remedy].join(' ');
  return {
    ...finding,
    severity,
    certainty: capped(finding.certainty, assumed),
    remedy,
    assumptions: asListed(assumed),
  };
}

/** Whether the model had to choose a node for some of its pods before any scenario began. */
function isPartlyUnplaced({ pods, replicas }: Workload): boolean {
  return [...pods].filter(({ node }) => node).length < replicas;
}

/** The assumptions that bear on moving these workloads' pods to other nodes. With `evicts`, a drain moves them. */
export function assumedInMoving(
  assumptions: readonly Assumption[],
  moved: Iterable<Workload>,
  evicts: boolean,
): Assumption[] {
  const premises: Premise[] = ['replacement', 'scheduling', ...(evicts ? (['eviction', 'leaving'] as const) : [])];
  return [...moved].flatMap((workload) => assumedFor(assumptions, workload, premises));
}

/** What the result of these runs rests on: what their problems do, and what bears on the pods that they moved. */
export function assumedInRuns(
  assumptions: readonly Assumption[],
  runs: readonly Run[],
  problems: readonly Candidate[],
): NotModelled[] {
  if (assumptions.length === 0) return [];
  const evicts = runs.some(({ events }) => events.some(({ action }) => action === 'evict'));
  const moved = new Set<Workload>();
  for (const { outcome } of runs) {
    for (const [workload, { lost, placed }] of outcome.workloads())
      if (lost.size + placed.size > 0) moved.add(workload);
  }
  return asListed([
    ...problems.flatMap((problem) => assumedBy(assumptions, problem)),
    ...assumedInMoving(assumptions, moved, evicts),
    // Such a pod could be on any node, or on none.
    ...assumptions.filter(
      ({ doubts, bearsOn }) =>
        doubts.includes('scheduling') && typeof bearsOn !== 'function' && isPartlyUnplaced(bearsOn),
    ),
  ]);
}
