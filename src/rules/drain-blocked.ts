import { describeRefusal, evictionRefusal, type EvictionRefusal } from '../control-plane/apiserver/eviction.ts';
import { pdbsBrokenByNextRun } from '../control-plane/controllers/cron-jobs.ts';
import type { UnschedulableReason } from '../control-plane/unschedulable-reason.ts';
import { qualifiedName, refKey } from '../model/document.ts';
import type { Pdb } from '../model/pdb.ts';
import { staysOnNode, type Workload } from '../model/pod.ts';
import { listOf } from '../model/words.ts';
import type { Premise } from '../prepare/assumptions.ts';
import type { Problem } from '../scenario/outcome.ts';
import { adviceFor, finalizerRemedy, RECOVER_NODE } from './shared/advice.ts';
import { replacementPremises, verifiedViolation } from './shared/premises.ts';
import type { Described, Rule, RuleContext, Violation } from './shared/rule.ts';

/** Whether the PDB refuses even when every pod that it expects is healthy. */
export function refusesAlways(refusal: EvictionRefusal): boolean {
  if (refusal.cause !== 'pdb') return refusal.cause !== 'node-down' && refusal.cause !== 'migration';
  if (refusal.pdb.lifts) return false;
  return refusal.status.expected === 0 || refusal.status.desired >= refusal.status.expected;
}

function computableRemedy({ ref }: Pdb): string {
  return `Set spec.minAvailable to a whole number on PodDisruptionBudget ${qualifiedName(ref)}, or narrow its spec.selector to workloads that can be scaled.`;
}

function remedyFor(workload: Workload, refusal: EvictionRefusal, waiting: UnschedulableReason | undefined): string {
  if (refusal.cause === 'node-down') return RECOVER_NODE;
  if (refusal.cause === 'finalizer') return finalizerRemedy(refusal.pod);
  if (refusal.cause === 'operator') return refusal.remedy;
  if (refusal.cause === 'migration')
    return `Keep room for it on a second node. ${waiting ? adviceFor(waiting) : 'Let the API server admit a second pod: leave room for one in each ResourceQuota.'}`;
  if (refusal.cause === 'several-pdbs') {
    const names = listOf(refusal.pdbs.map(({ ref }) => qualifiedName(ref)));
    return `Narrow spec.selector on PodDisruptionBudgets ${names}, so that each pod matches only one. In a running cluster, then change any annotation on those that you did not edit, as the overlap can leave their status stale.`;
  }
  const { operator } = refusal.pdb.document;
  if (operator && (operator.lifts || refusesAlways(refusal))) return operator.remedy;
  if (operator) return waiting ? adviceFor(waiting) : 'Fix the pods that are not Ready.';
  return pdbRemedy(workload, refusal, waiting);
}

function pdbRemedy(
  workload: Workload,
  refusal: Extract<EvictionRefusal, { cause: 'pdb' }>,
  waiting: UnschedulableReason | undefined,
): string {
  const { status, ready } = refusal;
  const { minAvailable, maxUnavailable } = refusal.pdb.spec;
  const pdb = `PodDisruptionBudget ${qualifiedName(refusal.pdb.ref)}`;
  const allowOne = `spec.maxUnavailable: 1 on ${pdb}${minAvailable === undefined ? '' : ', in place of spec.minAvailable'}`;
  if (minAvailable === undefined && maxUnavailable === undefined) return `Set ${allowOne}.`;
  if (status.expected === 0) return computableRemedy(refusal.pdb);
  if (!ready) return `Set spec.unhealthyPodEvictionPolicy: AlwaysAllow on ${pdb}, and fix the pods that are not Ready.`;
  if (waiting) return adviceFor(waiting);
  if (!refusesAlways(refusal)) return `Fix the pods that are not Ready, or let ${pdb} allow more disruptions.`;
  if (workload.replicas > 1) return `Set ${allowOne}.`;
  return `Set ${allowOne}. To avoid downtime during a drain, also run 2 replicas (raise minReplicas if it has an autoscaler).`;
}

function causeOf(refusal: EvictionRefusal, waiting: UnschedulableReason | undefined): string {
  const cause = describeRefusal(refusal);
  if (refusal.cause === 'migration' && waiting) return `${cause}, but that pod stays Pending: ${waiting.reason}`;
  if (refusal.cause !== 'pdb') return cause;
  if (!refusal.ready) return `${cause}, and it protects even the pods that are not Ready`;
  return waiting ? `${cause}, because a replacement stays Pending: ${waiting.reason}` : cause;
}

function premisesOf(refusal: EvictionRefusal, waiting: UnschedulableReason | undefined): Premise[] {
  if (refusal.cause === 'node-down' || refusal.cause === 'finalizer') return [];
  if (refusal.cause === 'operator') return ['eviction'];
  // An operator lifts only a PodDisruptionBudget of its own, and would not have written one that never works.
  if (
    refusal.cause === 'pdb' &&
    refusal.status.unscalable &&
    !refusal.pdb.document.object.metadata.ownerReferences?.length
  )
    return ['eviction'];
  return ['eviction', 'pdb', ...(waiting && !refusesAlways(refusal) ? replacementPremises(waiting) : [])];
}

function* violationsWithoutNodes({ workloads }: RuleContext): Generator<Violation> {
  for (const workload of workloads) {
    const refusal = staysOnNode(workload)
      ? undefined
      : [...workload.pods].map((pod) => evictionRefusal(pod, true)).find(Boolean);
    if (!refusal) continue;
    const message = `A node that runs it can never be drained: ${causeOf(refusal, undefined)}.`;
    yield {
      about: workload,
      certainty: 'always',
      message,
      remedy: remedyFor(workload, refusal, undefined),
      restsOn: premisesOf(refusal, undefined),
    };
  }
}

function* violationsAtNextRun({ world, workloads }: RuleContext): Generator<Violation> {
  for (const { cronJob, pdb, lasts } of world.hooks.neverDrains ? [] : pdbsBrokenByNextRun(world)) {
    const guarded = [...pdb.workloads.keys()].filter((workload) => !staysOnNode(workload));
    const when = lasts ? 'From its next run on' : 'While it runs';
    for (const about of [cronJob, ...guarded].filter((workload) => workloads.includes(workload))) {
      const pods = (about === cronJob ? guarded : [about]).flatMap((workload) => [...workload.pods]);
      yield {
        about,
        certainty: lasts && guarded.length > 0 ? 'always' : 'sometimes',
        nodes: pods.flatMap(({ node, template }) => (node && template.pdbs.includes(pdb) ? node.name : [])),
        message: `PodDisruptionBudget ${qualifiedName(pdb.ref)} selects the pods of ${refKey(cronJob.ref)}, which has no scale subresource. ${when}, the PodDisruptionBudget cannot be computed and allows no eviction.`,
        remedy: computableRemedy(pdb),
        anyPlacement: true,
      };
    }
  }
}

export function blockedViolation({
  workload,
  node,
  refusal,
  waiting,
}: Extract<Problem, { kind: 'blocked' }>): Described {
  return {
    about: workload,
    nodes: [node.name],
    message: `Draining ${node.name} never ends: ${causeOf(refusal, waiting)}.`,
    remedy: remedyFor(workload, refusal, waiting),
    restsOn: premisesOf(refusal, waiting),
    anyPlacement: refusesAlways(refusal) && !waiting,
  };
}

export const drainBlocked: Rule = {
  name: 'drain-blocked',
  severity: 'error',
  summary: 'A drain never ends',
  needs: 'pods',
  withoutNodes: true,
  *check(context) {
    yield* violationsAtNextRun(context);
    if (context.cluster.nodes.length === 0) return yield* violationsWithoutNodes(context);
    for (const verified of context.scenarios.drains('blocked')) yield verifiedViolation(verified, blockedViolation);
  },
};
