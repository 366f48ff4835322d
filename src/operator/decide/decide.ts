// Decides which writes apply the Placements, and holds back those that would harm a running workload.
import { unique } from '../../model/collections.ts';
import { type Document, refKey, refOf } from '../../model/document.ts';
import { listOf } from '../../model/words.ts';
import type { PlacementResult } from '../../placement/policy.ts';
import { AcceptedAdditions, type PlannedWrite } from './accepted.ts';
import { by, sameIntent } from './additions.ts';
import { compareAdditions, type ManagedObject } from './compare-additions.ts';
import { newHarm } from './harm.ts';
import {
  findLeftAlone,
  type LeftAlone,
  lostToleration,
  nameOf,
  type WriteObstacle,
  type OtherWriters,
  podPath,
} from './left-alone.ts';
import { awaitedPods, nodesNeededBy, nodesNeededByPod } from './needed-nodes.ts';
import { releasesDaemonSet } from './release.ts';

export type { PlannedWrite } from './accepted.ts';

export interface PlacementVerdict extends PlacementResult {
  /** Why some or all of it is held back. */
  harms: string[];
  /** The objects that get nothing from it, because others control their fields. */
  obstacles: WriteObstacle[];
  /** Whether it waits as a whole, because it is new and can place none of its workloads. */
  placesNothing: boolean;
}

export interface PlacementStates extends OtherWriters {
  /** Placements that exist, yet cannot be read. What they added stays. */
  unreadable: ReadonlySet<string>;
  /** Placements whose current spec has been applied once. A new spec goes in whole or not at all. */
  established: ReadonlySet<string>;
}

/** Accepts as much of a Placement as does no harm, and says why it holds back the rest. */
function acceptHarmless(
  accepted: AcceptedAdditions,
  { name, placement, warnings }: PlacementResult,
  mayApplyInPart: boolean,
): string[] {
  const reasons = new Map<string, string>();
  const mayStop = placement.object.spec.replicas === 0;
  let subjects = accepted.differing(name);
  while (subjects.length > 0) {
    const harms = newHarm(accepted.preview(name, []), accepted.preview(name, subjects), mayStop, (doubt) =>
      warnings.push(doubt),
    );
    if (harms.length === 0) break;
    for (const { object, message } of harms) if (!reasons.has(refKey(object))) reasons.set(refKey(object), message);
    const harmless = subjects.filter(({ document: { object }, wanted }) =>
      object.kind === 'Node' ? by(name, wanted).length === 0 : !reasons.has(refKey(refOf(object))),
    );
    subjects = mayApplyInPart && harmless.length < subjects.length ? harmless : [];
  }
  accepted.accept(name, subjects);
  return [...reasons.values()];
}

function isWhole(name: string, { applied, wanted }: ManagedObject): boolean {
  return by(name, wanted).length > 0 && sameIntent(by(name, applied), by(name, wanted));
}

/** Returns the warning that says so. */
function keepTaintOff(accepted: AcceptedAdditions, name: string, nodes: ManagedObject[], why: string): string {
  accepted.withdraw(name, nodes);
  return `the taint is kept off ${listOf(nodes.map(({ document }) => document.object.metadata.name))}, because ${why}`;
}

/** Lets in the pods that a StatefulSet made while its toleration was reset, as the operator deletes no pod. */
function admitAwaitedPods(
  accepted: AcceptedAdditions,
  { name, workloads }: PlacementResult,
  documents: readonly Document[],
): string[] {
  const owners = new Set(workloads.filter(({ kind }) => kind === 'StatefulSet').map(refKey));
  const nodes = owners.size > 0 ? accepted.pool(name) : [];
  return (nodes.length > 0 ? awaitedPods(owners, documents) : []).flatMap((pod) => {
    const needed = nodesNeededByPod(pod.spec ?? {}, { name, nodes, documents });
    const why = `${refKey(refOf(pod))} is Pending without the toleration, and its StatefulSet waits for it`;
    return needed.length > 0 ? keepTaintOff(accepted, name, needed, why) : [];
  });
}

/** Keeps the taint off the nodes that workloads without the toleration need, and says so. */
function spareNodes(
  accepted: AcceptedAdditions,
  name: string,
  workloads: readonly ManagedObject[],
  documents: readonly Document[],
): string[] {
  const pool = workloads.length > 0 ? accepted.pool(name) : [];
  if (pool.length === 0) return [];
  const spare = (nodes: ManagedObject[], why: string): string => keepTaintOff(accepted, name, nodes, why);
  const warnings = workloads.flatMap((workload) => {
    const needed = nodesNeededBy(workload, { name, nodes: pool, documents });
    return needed.length > 0 ? spare(needed, `${nameOf(workload)} must run there and does not tolerate it`) : [];
  });
  // Other nodes may match a workload and yet have no room for it.
  const tainted = pool.filter((node) => accepted.has(name, node));
  if (tainted.length === 0) return warnings;
  const names = new Set(workloads.map(nameOf));
  const harms = newHarm(accepted.previewWithout(name, tainted), accepted.preview(name, []), false);
  const harm = harms.find(({ object }) => names.has(refKey(object)));
  return harm ? [...warnings, spare(tainted, harm.message.replace(/^In/, 'in'))] : warnings;
}

/** The harm of giving a Placement to the pods of these workloads, as the webhook does unless it is held back. */
function harmOfSteering(accepted: AcceptedAdditions, result: PlacementResult, workloads: ManagedObject[]): string[] {
  const { name } = result;
  const steerable = workloads.filter(({ wanted }) => by(name, wanted).some(({ path }) => path.includes('affinity')));
  if (steerable.length === 0) return [];
  const steered = accepted.preview(name, steerable, ({ path }) => podPath(path) !== undefined);
  const harms = newHarm(accepted.preview(name, []), steered, false).toReversed();
  const first = new Map(harms.map(({ object, message }) => [refKey(object), message]));
  return [...first.values()].map((message) => `If the webhook steered its pods, ${message.replace(/^In/, 'in')}`);
}

/** Decides one valid Placement, of which the objects in `left` get nothing. */
function judge(
  accepted: AcceptedAdditions,
  result: PlacementResult,
  left: readonly LeftAlone[],
  { documents, isEstablished }: { documents: readonly Document[]; isEstablished: boolean },
): PlacementVerdict {
  const { name, warnings } = result;
  const workloads = left.map(({ subject }) => subject).filter(({ document }) => document.object.kind !== 'Node');
  const obstacles = left.filter(({ steered }) => !steered);
  for (const { subject } of left.filter(({ steered }) => steered)) {
    warnings.push(`${nameOf(subject)} is left alone, and the webhook steers its pods`);
  }
  const unplaced = new Set(obstacles.map(({ subject }) => nameOf(subject)));
  const placesNothing =
    !isEstablished && result.workloads.length > 0 && result.workloads.every((ref) => unplaced.has(refKey(ref)));
  if (placesNothing) accepted.withdraw(name, accepted.pool(name));
  else
    warnings.push(
      ...spareNodes(accepted, name, workloads, documents),
      ...admitAwaitedPods(accepted, result, documents),
    );
  const harms = harmOfSteering(accepted, result, workloads);
  if (!placesNothing && (isEstablished || harms.length === 0))
    harms.push(...acceptHarmless(accepted, result, isEstablished));
  return { ...result, harms, obstacles: obstacles.map(({ reason, message }) => ({ reason, message })), placesNothing };
}

/** Works out the writes that bring the cluster in line with its Placements. It does no I/O. */
export function decide(
  documents: readonly Document[],
  states: PlacementStates,
): { changes: PlannedWrite[]; verdicts: PlacementVerdict[] } {
  const { results, subjects } = compareAdditions(documents, states.appliers);
  const accepted = new AcceptedAdditions(documents, subjects);
  const existing = new Set([...states.unreadable, ...results.map(({ name }) => name)]);
  // Deleting a Placement only restores what the objects' owners wrote, so it is never held back. Nor is a withdrawal.
  for (const name of unique(subjects.flatMap(({ applied }) => applied.map((addition) => addition.by)))) {
    if (!existing.has(name)) accepted.accept(name, accepted.differing(name));
  }
  const leftAlone = findLeftAlone(documents, subjects, states);
  for (const { subject, placements } of leftAlone) for (const name of placements) accepted.withdraw(name, [subject]);
  for (const { name, errors } of results) {
    if (errors.length > 0) continue;
    accepted.accept(
      name,
      accepted.differing(name).filter((each) => releasesDaemonSet(name, each)),
    );
  }
  const verdicts = results.map((result): PlacementVerdict => {
    if (result.errors.length > 0) return { ...result, harms: [], obstacles: [], placesNothing: false };
    const left = leftAlone.filter(({ placements }) => placements.includes(result.name));
    return judge(accepted, result, left, { documents, isEstablished: states.established.has(result.name) });
  });
  // A Placement that is invalid or held back cannot put back a toleration, so the rest of it comes off too.
  for (const name of existing) {
    const halves = subjects.filter(
      (each) => accepted.isUndecided(name, each) && lostToleration(name, each) && !isWhole(name, each),
    );
    accepted.withdraw(name, halves);
    const warnings = spareNodes(accepted, name, halves, documents);
    verdicts.find((verdict) => verdict.name === name)?.warnings.push(...warnings);
  }
  return { changes: accepted.changes(), verdicts };
}
