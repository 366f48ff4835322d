// Lists, for each rule, the kinds of edit that might fix its findings.
import type { Finding } from '../check/findings.ts';
import { onWorkload } from './proposal.ts';
import type { FixContext, Proposal, Proposer, WorkloadContext } from './proposal.ts';
import { allowShutdown } from './proposals/eviction.ts';
import { ignoreDisruptions } from './proposals/jobs.ts';
import { addReplicasForMinimum, slowRollout, tightenPdb } from './proposals/min-ready.ts';
import { limitTermination, raiseLimit } from './proposals/node-groups.ts';
import { avoidArbiter, confine, raisePriority, renameLabels, taintArbiter, useScheduler } from './proposals/nodes.ts';
import {
  addSpareReplicas,
  allowUnhealthyEviction,
  hasUnreadyPods,
  leaveOutJobs,
  loosenPdb,
  separatePdbs,
} from './proposals/pdbs.ts';
import { selectPlatform } from './proposals/platform.ts';
import { raiseQuota } from './proposals/quota.ts';
import { addMember, addOperatedReplicas } from './proposals/replicas.ts';
import { deleteOldPodFirst, resumeRollouts } from './proposals/rollout.ts';
import {
  correctKeys,
  correctSelectors,
  countOwnRevision,
  countUsableNodes,
  relaxConstraints,
  requireSpread,
} from './proposals/spread.ts';
import {
  leaveNodes,
  limitTolerationSeconds,
  replaceKeylessTolerations,
  respectConditions,
  respectCordon,
  tolerateNamedNodes,
  tolerateOwnNodes,
} from './proposals/tolerations.ts';
import { bindLate } from './proposals/volumes.ts';
import { exemptNamespace } from './proposals/webhooks.ts';

/** The edits that may let a Pending pod be scheduled. */
const makeSchedulable = onWorkload(
  countUsableNodes,
  renameLabels,
  correctKeys,
  tolerateOwnNodes,
  raisePriority,
  relaxConstraints,
  useScheduler,
);

/**
 * Skips workloads with pods that are never Ready. The model assumes that a new template's pods are healthy, so any edit
 * would seem to cure a crash loop.
 */
function ifHealthy(propose: Proposer): Proposer {
  return (context) => (hasUnreadyPods(context.inputIndex.workload(context.finding.object)) ? [] : propose(context));
}

/** A DaemonSet is right to tolerate every other taint, so it keeps its tolerations. */
const leaveArbiter: Proposer<WorkloadContext> = (target) =>
  target.workload.controller.perNode ? [] : replaceKeylessTolerations(target);

/** A note of this kind needs no edit: the workload keeps serving, and keeps its spread. */
function isBehindSpread({ severity, message }: Finding): boolean {
  return severity !== 'note' && message.includes('topologySpreadConstraints');
}

/** The rules that are not here are about nodes or the cluster's shape, which no edit to a manifest changes. */
const PROPOSERS: Record<string, Proposer[]> = {
  unschedulable: [bindLate, makeSchedulable, raiseQuota, raiseLimit],
  'would-not-return': [makeSchedulable, raiseQuota, raiseLimit],
  'drain-blocked': [
    separatePdbs,
    leaveOutJobs,
    allowUnhealthyEviction,
    addSpareReplicas,
    addOperatedReplicas,
    onWorkload(allowShutdown),
    loosenPdb,
    ifHealthy(makeSchedulable),
    raiseLimit,
  ],
  'drain-loops': [onWorkload(respectCordon, replaceKeylessTolerations, useScheduler)],
  'drain-strands': [makeSchedulable, raiseLimit],
  'node-pinned': [limitTermination],
  'pod-lost': [onWorkload(ignoreDisruptions)],
  'rollout-stalls': [
    ifHealthy(onWorkload(resumeRollouts, countOwnRevision, deleteOldPodFirst)),
    ifHealthy(makeSchedulable),
    raiseQuota,
    raiseLimit,
  ],
  outage: [onWorkload(countOwnRevision, correctSelectors, correctKeys, requireSpread, useScheduler)],
  'quorum-lost': [
    onWorkload(correctSelectors, correctKeys, requireSpread, addReplicasForMinimum, slowRollout),
    addMember,
  ],
  'requirement-violated': [
    onWorkload(correctSelectors, correctKeys, requireSpread, addReplicasForMinimum, slowRollout, tightenPdb),
    ifHealthy(onWorkload(countUsableNodes)),
  ],
  'no-failover-room': [
    raiseLimit,
    (context) => (isBehindSpread(context.finding) ? onWorkload(countUsableNodes)(context) : []),
  ],
  preempts: [
    (context) => (context.finding.message.includes('next rollout') ? onWorkload(deleteOldPodFirst)(context) : []),
  ],
  'wrong-platform': [onWorkload(selectPlatform)],
  'webhook-deadlock': [exemptNamespace],
  'ineffective-spread': [onWorkload(correctSelectors, correctKeys, countOwnRevision, requireSpread)],
  'tolerates-cordon': [onWorkload(respectCordon, replaceKeylessTolerations)],
  'tolerates-everything': [onWorkload(replaceKeylessTolerations)],
  'never-evicted': [onWorkload(limitTolerationSeconds, replaceKeylessTolerations)],
  'tolerates-condition': [onWorkload(respectConditions)],
  'not-confined': [onWorkload(confine, replaceKeylessTolerations, leaveNodes)],
  'not-exclusive': [onWorkload(replaceKeylessTolerations, leaveNodes)],
  'daemonset-gap': [onWorkload(tolerateNamedNodes, raisePriority)],
  'on-arbiter': [taintArbiter, onWorkload(leaveArbiter, avoidArbiter, useScheduler)],
};

/** Returns the edits that might fix a finding. For a note, only edits without a trade-off are offered. */
export function candidatesFor(context: FixContext): Proposal[] {
  const { rule, severity } = context.finding;
  return (PROPOSERS[rule] ?? [])
    .flatMap((propose) => propose(context))
    .filter((proposal): proposal is Proposal => proposal !== undefined && (severity !== 'note' || !proposal.tradeOff));
}
