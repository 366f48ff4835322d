import { onWorkload } from './proposal.ts';
import type { FixContext, Move, Proposer, Subject } from './proposal.ts';
import { avoidArbiter, confine, raisePriority, renameLabels, taintArbiter, useScheduler } from './proposals/nodes.ts';
import { addSpare, hasUnreadyPods, loosenPdb, releaseUnready, separatePdbs } from './proposals/pdbs.ts';
import { addMember } from './proposals/replicas.ts';
import { makeWay } from './proposals/rollout.ts';
import {
  correctKeys,
  correctSelectors,
  countOwnRevision,
  countUsableNodes,
  keepApart,
  soften,
} from './proposals/spread.ts';
import {
  leaveNodes,
  limitStay,
  nameTaints,
  respectConditions,
  respectCordon,
  tolerateNamedNodes,
  tolerateOwnNodes,
} from './proposals/tolerations.ts';
import { exemptNamespace } from './proposals/webhooks.ts';

/** What may give a Pending pod a node. */
const findNode = onWorkload(
  countUsableNodes,
  renameLabels,
  correctKeys,
  tolerateOwnNodes,
  raisePriority,
  soften,
  useScheduler,
);

/** The model takes a new template's pods to be healthy, so any edit to it would seem to cure a crash loop. */
function ifHealthy(propose: Proposer): Proposer {
  return (context) => (hasUnreadyPods(context.scene.workload(context.finding.object)) ? [] : propose(context));
}

/** A node agent is right to tolerate every other taint, so it keeps its tolerations. */
const leaveArbiter: Proposer<Subject> = (subject) => (subject.workload.controller.perNode ? [] : nameTaints(subject));

/** The rules that are not here are about nodes or the cluster's shape, which no edit to a manifest changes. */
const PROPOSERS: Record<string, Proposer[]> = {
  unschedulable: [findNode],
  'would-not-return': [findNode],
  'drain-blocked': [separatePdbs, releaseUnready, addSpare, loosenPdb, ifHealthy(findNode)],
  'drain-loops': [onWorkload(respectCordon, nameTaints, useScheduler)],
  'drain-strands': [findNode],
  'rollout-stalls': [ifHealthy(onWorkload(countOwnRevision, makeWay)), ifHealthy(findNode)],
  outage: [onWorkload(countOwnRevision, correctSelectors, correctKeys, keepApart, useScheduler)],
  'quorum-lost': [onWorkload(correctSelectors, correctKeys, keepApart), addMember],
  'webhook-deadlock': [exemptNamespace],
  'ineffective-spread': [onWorkload(correctSelectors, correctKeys, countOwnRevision, keepApart)],
  'tolerates-cordon': [onWorkload(respectCordon, nameTaints)],
  'tolerates-everything': [onWorkload(nameTaints)],
  'never-evicted': [onWorkload(limitStay, nameTaints)],
  'tolerates-condition': [onWorkload(respectConditions)],
  'not-confined': [onWorkload(confine, nameTaints, leaveNodes)],
  'not-exclusive': [onWorkload(nameTaints, leaveNodes)],
  'daemonset-gap': [onWorkload(tolerateNamedNodes, raisePriority)],
  'on-arbiter': [taintArbiter, onWorkload(leaveArbiter, avoidArbiter, useScheduler)],
};

/** The edits that might mend a finding. A note is not worth giving anything up for. */
export function candidatesFor(context: FixContext): Move[] {
  const { rule, severity } = context.finding;
  return (PROPOSERS[rule] ?? [])
    .flatMap((propose) => propose(context))
    .filter((move): move is Move => move !== undefined && (severity !== 'note' || !move.tradeOff));
}
