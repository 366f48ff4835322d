import { etcdNodes, majority } from '../control-plane/etcd-quorum.ts';
import { type Quorum, QUORUM_ANNOTATION, quorumOf } from '../control-plane/quorum.ts';
import type { World } from '../control-plane/world.ts';
import { groupBy, unique } from '../model/collections.ts';
import { CLUSTER_REF, refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Workload } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import type { Premise } from '../prepare/assumptions.ts';
import { rollingStrategy } from '../scenario/rollout/rollout.ts';
import { readyPodsOf } from '../verify/bounds/ready-pods.ts';
import { MinReadyProver, readyIn } from '../verify/min-ready.ts';
import { rolloutScenario } from '../verify/single-scenario.ts';
import { SMALL_ETCD_BY_DESIGN } from './shared/advice.ts';
import { missedAtRest, missedIn } from './shared/breaches.ts';
import { machineQuorumViolations } from './shared/machine-quorum.ts';
import type { Rule, RuleContext, Severity, Violation } from './shared/rule.ts';
import { zonesOf } from './shared/scenarios.ts';

interface Weakness {
  /** The nodes or zones, the loss of any one of which breaks the quorum. */
  places: string[];
  isZone: boolean;
  nodes: string[];
  left: number;
}

/** `members` has a node once for each healthy member on it. */
function weakness(world: World, members: readonly Node[], needed: number): Weakness | undefined {
  const fatal = (keyOf: (node: Node) => string | undefined): [string | undefined, Node[]][] =>
    [...groupBy(members, keyOf)].filter(([key, lost]) => key !== undefined && members.length - lost.length < needed);
  const byNode = fatal(({ name }) => name);
  const byZone = world.derived(zonesOf).length > 0 ? fatal(({ zone }) => zone) : [];
  const [first, ...others] = byNode.length > 0 ? byNode : byZone;
  if (!first) return undefined;
  const isZone = byNode.length === 0;
  return {
    places: [first, ...others].map(([key]) => (isZone ? `zone ${key}` : key!)),
    isZone,
    nodes: unique([...byNode, ...byZone].flatMap(([, lost]) => lost.map(({ name }) => name))),
    left: members.length - first[1].length,
  };
}

function losing({ places }: Weakness): string {
  return `Losing ${places.length > 1 ? 'any one of ' : ''}${listOf(places)}`;
}

function* etcd({ world, cluster }: RuleContext): Generator<Violation> {
  const members = etcdNodes(world);
  const up = members.filter((node) => cluster.isUp(node));
  const needed = majority(members.length);
  const weak = weakness(world, up, needed);
  if (!weak) return;
  const shared = {
    about: { ref: CLUSTER_REF, source: members[0]!.document.source },
    nodes: weak.nodes,
    certainty: 'always' as const,
    anyPlacement: true,
  };
  if (members.length === 1 || world.hooks.fenced) {
    const message = world.hooks.fenced
      ? 'With two etcd members, losing one leaves no majority, so the other continues only after it has fenced the failed node.'
      : `${losing(weak)} stops the control plane, as it holds the only etcd member.`;
    return yield {
      ...shared,
      severity: 'note',
      message,
      remedy: SMALL_ETCD_BY_DESIGN,
    };
  }
  const down = members.length - up.length;
  const state = `${weak.left} of ${count(members.length, 'member')} left, ${needed} needed${down > 0 ? `, as ${down} is down already` : ''}`;
  yield {
    ...shared,
    message: `${losing(weak)} loses etcd's quorum: ${state}. The API stops, and no pod is rescheduled meanwhile.`,
    remedy:
      down > 0
        ? 'Bring back the control-plane node that is down.'
        : weak.isZone
          ? 'Put the members in three zones. With two, one of them always holds at least half of the members.'
          : 'Add a third control-plane node, or an arbiter.',
  };
}

/** What it rests on that a workload's members are where the model has them. */
export function quorumPremises({ pods }: Workload): Premise[] {
  return [...pods].every(({ source }) => source) ? ['placement'] : ['placement', 'scheduling'];
}

/** Sentences on the other workloads that vote in the quorum, and on why it is taken for one. */
export function aboutQuorum({ members, recognised }: Quorum): string {
  const others = members.slice(1).map(({ ref }) => refKey(ref));
  const voters = others.length > 0 ? ` The members include the pods of ${listOf(others)}.` : '';
  return recognised ? `${voters} ${recognised} The annotation ${QUORUM_ANNOTATION}: "false" turns this off.` : voters;
}

/** A quorum that nobody declared may not be one. */
export function quorumSeverity({ recognised }: Quorum): Severity {
  return recognised ? 'warning' : 'error';
}

function lossViolation({ world, cluster }: RuleContext, quorum: Quorum): Violation | undefined {
  const { members, size, needed } = quorum;
  const workload = members[0]!;
  const ready = readyPodsOf(members).map((pod) => pod.node!);
  const weak = weakness(world, ready, needed);
  if (!weak) return undefined;
  const domains = weak.isZone ? world.derived(zonesOf) : cluster.nodes;
  const unit = weak.isZone ? 'zone' : 'node';
  return {
    about: workload,
    // No layout of two members, or over two domains, survives every loss.
    restsOn: Math.min(size, domains.length) < 3 ? [] : quorumPremises(workload),
    certainty: 'always',
    during: weak.isZone ? 'ZoneLoss' : 'NodeLoss',
    nodes: weak.nodes,
    severity: size === 1 || cluster.nodes.length === 1 ? 'note' : quorumSeverity(quorum),
    message: `${losing(weak)} loses its quorum: ${weak.left} of ${count(size, 'member')} left, ${needed} needed.${aboutQuorum(quorum)}`,
    remedy:
      needed === majority(size)
        ? `Run an odd number of members, kept apart by topologySpreadConstraints (DoNotSchedule) over at least three ${unit}s.`
        : `Raise spec.replicas, and keep them apart by topologySpreadConstraints (DoNotSchedule), so that ${needed} lie outside any one ${unit}.`,
  };
}

/** An annotation is a promise, so it must hold with nothing failing and through a rollout too. */
function annotationViolation({ world, effort }: RuleContext, { members, size, needed }: Quorum): Violation | undefined {
  const about = members[0]!;
  if (!world.quorumMarks.has(about)) return undefined;
  const minimum = { name: QUORUM_ANNOTATION, members, minReady: needed, through: [] };
  const who = `its annotation ${QUORUM_ANNOTATION}`;
  if (size > 0 && size < needed) return { ...missedAtRest(minimum, who), about };
  if (size <= 1 || readyIn(minimum) < needed || !rollingStrategy(about)) return undefined;
  const scenario = rolloutScenario(world, about);
  if (readyIn(minimum) - scenario.mostTaken(members, []) >= needed) return undefined;
  const dip = new MinReadyProver(world, effort).judge(minimum, scenario, []);
  return typeof dip === 'string' ? undefined : { ...missedIn(minimum, who, scenario, dip), about };
}

function* markedWorkloads(context: RuleContext): Generator<Violation> {
  for (const workload of context.workloads) {
    const quorum = quorumOf(context.world, workload);
    if (quorum?.members[0] !== workload) continue;
    const [loss, promised] = [lossViolation(context, quorum), annotationViolation(context, quorum)];
    const worst = quorum.size < quorum.needed || loss?.severity !== 'error' ? (promised ?? loss) : loss;
    if (worst) yield worst;
  }
}

export const quorumLost: Rule = {
  name: 'quorum-lost',
  severity: 'error',
  summary: 'Losing one node or zone takes a majority of etcd, or of another quorum',
  needs: 'pods',
  withoutNodes: true,
  *check(context) {
    yield* machineQuorumViolations(context);
    if (context.cluster.nodes.length === 0) return;
    yield* etcd(context);
    yield* markedWorkloads(context);
  },
};
