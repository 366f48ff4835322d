// Answers `size --pool`: how many nodes the pool needs.
import { etcdNodes, etcdQuorum } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { leastThat } from '../model/bisect.ts';
import { memo, sum, unique } from '../model/collections.ts';
import { CLUSTER_REF } from '../model/document.ts';
import { MAX_NODES } from '../model/limits.ts';
import { count } from '../model/words.ts';
import { measuresOf, provedShortOf, worstLoss } from './capacity.ts';
import { couldMoreNodesHelp } from './more-nodes.ts';
import type { ResizablePool } from './pool.ts';
import { attemptOn, describeShortfall, explainLimit } from './sizing.ts';
import type { Attempt, SizeAnswer, SizeSettings } from './sizing.ts';
import type { Survive } from './trial.ts';

/** Estimates the node count from a perfect packing onto the pool's average node. The search starts there. */
function idealCount(pool: ResizablePool, survive: Survive): number {
  const { survey } = pool;
  const members = survey.cluster.nodes.filter(pool.has);
  const zones = unique(members.map(({ zone }) => zone)).length;
  const byZone = survive === 'zone' && zones > 1;
  const lost = worstLoss(survey, survive);
  const counts = measuresOf(survey).map((measure) => {
    const own = sum(members, ({ index }) => measure.offers[index]!);
    const elsewhere = sum(measure.offers, (offer) => offer) - own;
    // A zone's share of the pool grows with the pool, whereas a node's does not.
    const wanted = byZone
      ? ((measure.need - elsewhere) * zones) / (zones - 1)
      : measure.need - elsewhere + lost(measure);
    return own > 0 ? Math.ceil((wanted * members.length) / own - 1e-9) : 0;
  });
  return Math.max(1, ...counts);
}

/** Whether the pool holds etcd, with too few members to lose one. Nothing is rescheduled without a quorum. */
function lacksSpareEtcdMember(world: World, pool: ResizablePool, survive: Survive): boolean {
  const member = survive === 'none' ? undefined : etcdNodes(world).find(pool.has);
  // A Topology that is resized to two control-plane nodes gets fencing, which makes it another design.
  const gainsFencing = world.hooks.fenced === true && !pool.survey.hooks.fenced;
  return (
    member !== undefined &&
    (gainsFencing || etcdNodes(world).length < 2 || !etcdQuorum(world, (node) => node === member).holds)
  );
}

/** Why there can be no fewer nodes, where no pod would lack one. */
function floorOf(nodes: number, failure: Attempt['failure']): [string, string] {
  if (failure) return [failure.limitedBy, `With ${count(nodes - 1, 'node')}, losing one loses etcd's quorum.`];
  if (nodes === 0) return ['nothing', 'The other nodes are enough without it.'];
  return nodes > 1
    ? ['pods tied to nodes', `Each of ${count(nodes, 'node')} has a pod that can run nowhere else.`]
    : ['nothing', 'One node is the least that a pool can have.'];
}

/** More control-plane nodes are a poor way to gain capacity, and OpenShift installs at most five. */
function cautionOnEtcd({ survey, has, current }: ResizablePool, nodes: number): string {
  return nodes > Math.max(current, 3) && etcdNodes(survey).some(has)
    ? ' These are control-plane nodes, so each one that is added is an etcd member. Make them larger instead, as --resources shows, or add a pool of workers.'
    : '';
}

function leastEnough(
  { current, least }: ResizablePool,
  isEnough: (nodes: number) => boolean,
  range: { most: number; start: number },
): number | undefined {
  // The first worker makes OpenShift's control plane unschedulable, so zero workers can be enough where one is not.
  return current === 0 && isEnough(0) ? 0 : leastThat(isEnough, { least, ...range });
}

/** The fewest nodes of the pool with which the scheduler places everything, before and after each loss. */
export function fewestNodes(pool: ResizablePool, settings: SizeSettings): SizeAnswer {
  const { survive } = settings;
  const { survey } = pool;
  const classify = couldMoreNodesHelp(pool);
  const trials = new Map<number, Attempt>();
  const attempt = (nodes: number): Attempt =>
    memo(trials, nodes, () => {
      const prepared = pool.prepare(nodes);
      const trial = attemptOn(prepared, settings, classify);
      if (lacksSpareEtcdMember(prepared.world, pool, survive))
        trial.failure = { object: CLUSTER_REF, loss: null, limitedBy: 'etcd quorum', reason: '' };
      return trial;
    });
  // One node for each pod, plus two spare nodes in each zone, is the most that could ever help.
  const ample = sum(survey.cluster.workloads, ({ replicas }) => replicas) + 2 * survey.cluster.nodes.length + 1;
  const most = Math.min(ample, MAX_NODES - survey.cluster.nodes.length);
  if (survey.requirements.all.size > 0) attempt(most);
  const found = leastEnough(pool, (nodes) => !attempt(nodes).failure, { most, start: idealCount(pool, survive) });

  const { failure, hopeless, excused, caveats } = attempt(found ?? most);
  const common = {
    ...caveats,
    current: pool.current,
    beyondHelp: failure ? [failure] : [...(settings.requirements.beyondHelp ?? []), ...hopeless],
  };
  const [obstacle] = common.beyondHelp;
  if (obstacle) {
    return {
      ...common,
      count: null,
      countForTheRest: found,
      holds: false,
      limitedBy: obstacle.limitedBy,
      // Affinity and spread depend on where other pods are, so another scheduling order might succeed.
      certainty: failure || /affinity|spread|Requirement/.test(obstacle.limitedBy) ? 'unknown' : 'always',
      reason: `${failure ? `Even with ${count(most, 'node')}` : 'At any count'}, ${describeShortfall(obstacle)}.`,
    };
  }
  const nodes = found!;
  const fewer = nodes > pool.least ? attempt(nodes - 1).failure : undefined;
  const step = count(nodes - 1, 'node');
  if (fewer && fewer.object !== CLUSTER_REF) {
    const limit = explainLimit(step, fewer, provedShortOf(pool.prepare(nodes - 1).world, survive, excused));
    return { ...common, count: nodes, ...limit, reason: limit.reason + cautionOnEtcd(pool, nodes) };
  }
  const [limitedBy, reason] = floorOf(nodes, fewer);
  return { ...common, count: nodes, limitedBy, certainty: 'always', reason };
}
