import { getsNewNode } from '../control-plane/autoscaler/obstacle.ts';
import { graceSeconds, staysSeconds } from '../control-plane/controllers/node-lifecycle.ts';
import { etcdQuorum } from '../control-plane/etcd-quorum.ts';
import { quorumOf } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { singleNodeClaims } from '../model/attachment.ts';
import { unique } from '../model/collections.ts';
import { type Node, NodeState } from '../model/node.ts';
import { type Pod, staysOnNode, type Workload } from '../model/pod.ts';
import { duration } from '../model/words.ts';
import type { Premise } from '../prepare/assumptions.ts';
import { whyNotReplaced } from '../scenario/loss.ts';
import {
  COLLECTION_SECONDS,
  FORCED_DETACH_SECONDS,
  type LostNodes,
  removeNode,
  repairSecondsOf,
  replaceNode,
} from '../scenario/node-removal.ts';
import { recording } from '../scenario/run.ts';
import type { Rule, Violation } from './shared/rule.ts';
import { type FailureDomain, lossKind, zonesOf } from './shared/scenarios.ts';
import { stakeIn } from './shared/stakes.ts';
import { degradedViolations } from './shared/survivor-load.ts';
import { fencingFreesPods } from '../control-plane/hooks.ts';

/** Whether selectors, taints or a volume keep the pod's replacement off every surviving node. */
function hasNowhereElse(world: World, pod: Pod, isLost: (node: Node) => boolean, zone: string | undefined): boolean {
  const { cluster, scheduler, controllers } = world;
  const successor = controllers.admittedSuccessor(pod);
  if (!successor || successor.nodeName !== undefined) return true;
  const volumesReach = scheduler.volumesReach(successor);
  const survives = scheduler.candidates(successor).some((index) => {
    const node = cluster.nodes[index]!;
    return !isLost(node) && !cluster.is(node, NodeState.Unschedulable) && volumesReach(index);
  });
  if (survives || cluster.nodeGroups.all.length === 0) return !survives;
  return world.trial(() => {
    if (zone !== undefined) cluster.loseZone(zone);
    else if (repairSecondsOf(world, pod.node!) !== undefined) {
      removeNode(world, pod.node!);
      recording(world, () => replaceNode(world, pod.node!));
    }
    return (
      !cluster.added.some(({ index }) => scheduler.volumesReach(successor)(index)) && !getsNewNode(world, successor)
    );
  });
}

const STAYS_ATTACHED = 'stays attached until the node returns, is deleted or is tainted out-of-service';
const NOWHERE_ELSE = 'indefinitely, as no other node can take it';

/** What an outage that `lasts` so long rests on. A single replica is lost with its node, wherever that is. */
export function outagePremises({ replicas }: Workload, lasts: string): Premise[] {
  const premises: Premise[] = ['replacement', 'scheduling'];
  if (replicas > 1) premises.push('placement');
  if (lasts === NOWHERE_ELSE) premises.push('nodes');
  if (lasts.endsWith(STAYS_ATTACHED)) premises.push('attachment');
  return premises;
}

/** What is lost. A node that is lost alone may be deleted by its platform. */
export interface Lost {
  has: (node: Node) => boolean;
  zone?: string;
  lostNodes?: LostNodes;
}

export function howLong(world: World, pod: Pod, { has, zone, lostNodes }: Lost): string {
  if (!etcdQuorum(world, has).holds) return 'until etcd has a quorum again';
  const fenced = fencingFreesPods(world.hooks);
  const repair = repairSecondsOf(world, pod.node!, lostNodes ?? (zone === undefined ? undefined : 'stay'));
  const reason = whyNotReplaced(world, pod);
  if (reason && (repair === undefined || pod.template.workload.controller.bare)) return `indefinitely, as ${reason}`;
  if (hasNowhereElse(world, pod, has, zone)) return NOWHERE_ELSE;
  const [held] = fenced ? [] : singleNodeClaims(world.cluster, pod);
  if (repair !== undefined)
    return afterRepair(world, pod, repair, { waits: reason !== undefined, detaches: held !== undefined });
  if (held) return `indefinitely, as the ReadWriteOnce volume of claim ${held.name} ${STAYS_ATTACHED}`;
  return `for at least ${duration(graceSeconds(world) + (fenced ? 0 : staysSeconds(pod)))}`;
}

function afterRepair(
  world: World,
  pod: Pod,
  repair: number,
  { waits, detaches }: { waits: boolean; detaches: boolean },
): string {
  const collected = repair + COLLECTION_SECONDS;
  if (detaches)
    return `for about ${duration(collected + FORCED_DETACH_SECONDS)}, until its platform has deleted the node and the volume is detached`;
  if (waits) return `for about ${duration(collected)}, until its platform has deleted the node`;
  return `for at least ${duration(Math.min(collected, graceSeconds(world) + staysSeconds(pod)))}`;
}

/** The one node, or else the one zone, that holds all of these nodes. */
function soleFailureDomain(world: World, nodes: readonly Node[]): Omit<FailureDomain, 'nodes'> | undefined {
  const [first] = nodes;
  if (!first) return undefined;
  if (nodes.length === 1) return { label: first.name, has: (node) => node === first };
  return world.derived(zonesOf).find((zone) => nodes.every(zone.has));
}

function singleReplica(pod: Pod, place: string, lasts: string): Omit<Violation, 'about' | 'certainty'> {
  const limit = staysSeconds(pod) === Infinity ? ' Set tolerationSeconds on its NoExecute toleration.' : '';
  return {
    severity: 'note',
    message: `Its only replica${pod.template.workload.spec ? '' : ' in the input'} is on ${place}. Losing that node stops it ${lasts}.`,
    remedy:
      pod.template.workload.spec?.operated?.singleRemedy ??
      `If that downtime matters, run 2 replicas on different nodes${lasts.endsWith(STAYS_ATTACHED) ? ', each with a volume of its own' : ''}.${limit}`,
    anyPlacement: true,
  };
}

function outageViolation(world: World, workload: Workload): Violation | undefined {
  const pods = [...workload.pods].filter((pod) => pod.ready);
  const nodes = unique(pods.map((pod) => pod.node!));
  const domain = soleFailureDomain(world, nodes);
  if (!domain) return undefined;
  const lasts = howLong(world, pods[0]!, domain);
  const shared = {
    about: workload,
    restsOn: outagePremises(workload, lasts),
    certainty: 'always' as const,
    during: lossKind(domain),
    nodes: nodes.map(({ name }) => name),
  };
  if (workload.replicas <= 1) return { ...shared, ...singleReplica(pods[0]!, domain.label, lasts) };
  const [preposition, unit, key] =
    nodes.length === 1 ? ['on', 'node', 'kubernetes.io/hostname'] : ['in', 'zone', 'topology.kubernetes.io/zone'];
  const running = pods.some((pod) => pod.source)
    ? ' Then evict one replica, because Kubernetes does not move running pods.'
    : '';
  return {
    ...shared,
    severity: world.cluster.nodes.length === 1 ? 'note' : 'warning',
    message: `Every ready replica is ${preposition} ${domain.label}. Losing that ${unit} stops it ${lasts}.`,
    remedy: `${lasts.endsWith(STAYS_ATTACHED) ? 'Give each replica a volume of its own, or use a ReadWriteMany volume. ' : ''}Keep replicas apart with topologySpreadConstraints (DoNotSchedule) or a required podAntiAffinity on ${key}.${running}`,
  };
}

/** Whether other workloads serve in its place. */
function hasStandIns(world: World, workload: Workload): boolean {
  return workload.spec?.operated?.redundant === true || (quorumOf(world, workload)?.members.length ?? 0) > 1;
}

export const outage: Rule = {
  name: 'outage',
  severity: 'warning',
  summary: 'Losing one node or zone stops every replica',
  needs: 'pods',
  *check(context) {
    yield* degradedViolations(context);
    for (const workload of context.workloads) {
      if (staysOnNode(workload) || workload.controller.runsToCompletion) continue;
      if (hasStandIns(context.world, workload)) continue;
      const violation = outageViolation(context.world, workload);
      const stake = violation?.severity === 'note' && stakeIn(context, workload);
      if (stake) yield { ...violation, message: `${violation.message} ${stake}`, important: true };
      else if (violation) yield violation;
    }
  },
};
