// Decides whether a Pending pod shows that a pool has too few nodes, or would be Pending at any node count.
import { etcdNodes } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { sum } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { HOSTNAME } from '../model/objects.ts';
import type { Pod } from '../model/pod.ts';
import { isComponent, isRunningComponent } from '../platforms/openshift/workloads.ts';
import { antiAffinityConflicts } from '../scheduler/plugins/inter-pod-affinity.ts';
import { countByDomain, isHard, leastCount } from '../scheduler/spread-domains.ts';
import { openNodes } from '../verify/bounds/packing.ts';
import type { ResizablePool } from './pool.ts';
import { isNodeAgent } from './trial.ts';
import type { PendingClassifier, PendingVerdict, SizedLoss } from './trial.ts';

/** Whether the pod's requests would fit on the node if only the pods that `stays` accepts remained there. */
function couldHold({ cluster }: World, node: Node, { template }: Pod, stays: (other: Pod) => boolean): boolean {
  const kept = node.pods.filter(stays).flatMap((other) => other.template.requests);
  return template.requests.every(({ resource, amount }) => {
    const taken = sum(kept, (request) => (request.resource === resource ? request.amount : 0));
    return cluster.resources[resource]!.allocatable[node.index]! - taken >= amount;
  });
}

/** Classifies a pod that no node count can place. If it is from a running cluster, it does not count against the pool. */
function neverPlaced({ source, template: { workload } }: Pod): PendingVerdict {
  const isFromCluster =
    source !== undefined && (!workload.controller.bare || workload.document?.object.status !== undefined);
  return isFromCluster ? 'aside' : 'hopeless';
}

/**
 * Whether anti-affinity or topology spread over a multi-node domain, such as a zone, rejects a node. Such a rule would
 * reject every copy of that node too.
 */
function rejectedByDomainRules({ cluster, scheduler }: World, { template }: Pod): (node: Node) => boolean {
  const hard = template.spread.filter(isHard);
  const conflicts = antiAffinityConflicts(cluster, template)
    .filter(({ term }) => term.topology.key !== HOSTNAME)
    .map(({ term: { topology }, occupied }) => {
      const closed = new Set([...occupied.keys()].map(({ index }) => topology.domainOf[index]!));
      return ({ index }: Node): boolean => topology.domainOf[index]! >= 0 && closed.has(topology.domainOf[index]!);
    });
  const skews = hard
    .filter(({ topology }) => topology.key !== HOSTNAME)
    .map((spread) => {
      const domains = scheduler.spreadDomains.of(template, spread, hard);
      const counts = countByDomain(spread, domains);
      const most = leastCount(spread, domains, counts) + spread.constraint.maxSkew - spread.self;
      return ({ index }: Node): boolean =>
        spread.topology.domainOf[index]! < 0 || (counts.get(spread.topology.domainOf[index]!) ?? 0) > most;
    });
  return (node) => [...conflicts, ...skews].some((rejects) => rejects(node));
}

/**
 * Whether it is a platform component that has a replica on each control-plane node that is left, and can run nowhere
 * else. The platform is designed to run so, and its API servers gain a replica with each node that is added.
 */
function fillsControlPlane(world: World, pod: Pod): boolean {
  const { workload } = pod.template;
  const open = isComponent(workload) || isRunningComponent(workload) ? openNodes(world, pod) : [];
  const isFilled = (node: Node): boolean =>
    etcdNodes(world).includes(node) && node.pods.some(({ template }) => template.workload === workload);
  return open.length > 0 && open.every(isFilled);
}

/** Classifies a Pending pod by whether more nodes in the pool could help it. */
export function couldMoreNodesHelp(pool: ResizablePool): PendingClassifier {
  const { survey } = pool;
  const surveyed = new Map(survey.cluster.workloads.map((workload) => [refKey(workload.ref), workload]));
  const usable = (world: World, pod: Pod): Node[] =>
    openNodes(world, pod).filter((node) => pool.has(node) && couldHold(world, node, pod, isNodeAgent));
  /** The zones in which the pool can take such a pod at all. */
  const zonesFor = ({ template: { workload, spec } }: Pod): Set<string | undefined> => {
    const sameWorkload = surveyed.get(refKey(workload.ref));
    const specimen = sameWorkload && ([...sameWorkload.pods].at(-1) ?? survey.controllers.specimen(sameWorkload));
    const isSchedulable = specimen && !('rejected' in specimen) && !spec.schedulingGates?.length;
    return new Set(isSchedulable ? usable(survey, specimen).map(({ zone }) => zone) : []);
  };
  const isCrowdedOut = (world: World, pod: Pod): boolean => {
    const stays = (other: Pod): boolean =>
      other.source !== undefined || isNodeAgent(other) || !openNodes(world, other).some(pool.has);
    return openNodes(world, pod).some((node) => !pool.has(node) && couldHold(world, node, pod, stays));
  };

  /** For a pod that no node of the pool can run. It counts only if pods that could use the pool have taken its place. */
  const outsidePool: PendingClassifier = (world, pod, loss, unplaced) => {
    const open = openNodes(world, pod);
    if (open.length > 0 && unplaced().lacksCapacity && isCrowdedOut(world, pod)) return 'fails';
    if (loss) return 'unrelated';
    return open.some((node) => !pool.has(node) && couldHold(world, node, pod, isNodeAgent))
      ? 'aside'
      : neverPlaced(pod);
  };
  /** For a pod that the pool can run in these zones. It counts unless a rule would reject every added node too. */
  const insidePool = (
    world: World,
    pod: Pod,
    loss: SizedLoss | undefined,
    zones: Set<string | undefined>,
  ): PendingVerdict => {
    if (loss?.isZone) zones.delete(loss.nodes[0]!.zone);
    const filters = world.scheduler.filters(pod, ({ tests }) => tests?.startsWith('volume'));
    if ('refusal' in filters) return loss ? 'aside' : neverPlaced(pod);
    const nodes = usable(world, pod);
    // At this count one of the pod's zones has no node, so a larger count might help.
    if ([...zones].some((zone) => nodes.every((node) => node.zone !== zone))) return 'fails';
    const lacksVolume = ({ index }: Node): boolean => filters.some(({ passes }) => !passes(index));
    const isRejected = rejectedByDomainRules(world, pod);
    if (!nodes.every((node) => lacksVolume(node) || isRejected(node))) return 'fails';
    if (!loss) return neverPlaced(pod);
    return pod.template.claims.length > 0 && nodes.every(lacksVolume) ? 'aside' : 'hopeless';
  };

  return (world, pod, loss, unplaced) => {
    const tiedTo = world.cluster.node(pod.pinnedTo ?? pod.nodeName);
    if (tiedTo) return pool.has(tiedTo) ? neverPlaced(pod) : 'aside';
    if (pod.pinnedTo !== undefined) return 'unrelated';
    if (loss && fillsControlPlane(world, pod) && !unplaced().lacksCapacity) return 'unrelated';
    const zones = pod.nodeName === undefined ? zonesFor(pod) : undefined;
    return zones?.size ? insidePool(world, pod, loss, zones) : outsidePool(world, pod, loss, unplaced);
  };
}
