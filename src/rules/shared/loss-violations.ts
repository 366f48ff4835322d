import { etcdNodes, etcdQuorum } from '../../control-plane/etcd-quorum.ts';
import { type Quorum, quorumOf, quorumSize } from '../../control-plane/quorum.ts';
import type { World } from '../../control-plane/world.ts';
import { sum, unique } from '../../model/collections.ts';
import { CLUSTER_REF } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { type Pod, staysOnNode, type Workload } from '../../model/pod.ts';
import { seeded } from '../../model/random.ts';
import { selects } from '../../model/selector.ts';
import { count } from '../../model/words.ts';
import { Loss } from '../../scenario/loss.ts';
import { tryRun } from '../../scenario/run.ts';
import { howLong, type Lost, outage, outagePremises } from '../outage.ts';
import { aboutQuorum, quorumLost, quorumPremises, quorumSeverity } from '../quorum-lost.ts';
import type { Described, Rule, Violation } from './rule.ts';
import { lossKind } from './scenarios.ts';

type Finding = Omit<Described, 'about'> & Partial<Described>;

function etcdViolations(world: World, lost: readonly Node[], isLost: (node: Node) => boolean): Violation[] {
  const { holds, left, members, needed } = etcdQuorum(world, isLost);
  if (holds) return [];
  return [
    {
      certainty: 'always',
      about: { ref: CLUSTER_REF, source: lost[0]!.document.source },
      nodes: etcdNodes(world)
        .filter(isLost)
        .map(({ name }) => name),
      message: `etcd loses its quorum: ${left} of ${count(members, 'member')} left, ${needed} needed. The API stops, and no pod is rescheduled meanwhile.`,
      remedy: 'Place the members so that a majority lies outside what is lost.',
    },
  ];
}

function lostQuorum(workload: Workload, quorum: Quorum, voting: number): Finding {
  return {
    about: quorum.members[0]!,
    severity: quorum.size > 1 ? quorumSeverity(quorum) : 'note',
    message: `It loses its quorum: ${voting} of ${count(quorum.size, 'member')} left, ${quorum.needed} needed.${aboutQuorum(quorum)}`,
    remedy: 'Spread the members so that a majority lies outside what is lost.',
    restsOn: quorumPremises(workload),
  };
}

function stopped(world: World, pod: Pod, lost: Lost): Finding {
  const { workload } = pod.template;
  const lasts = howLong(world, pod, lost);
  return {
    severity: workload.replicas > 1 ? undefined : 'note',
    message: `It loses every replica, and stops ${lasts}.`,
    remedy: workload.spec?.operated?.singleRemedy ?? 'Keep a replica outside what is lost.',
    restsOn: outagePremises(workload, lasts),
  };
}

/** What its operator says of the loss of these pods, such as that of a primary. */
function interrupted({ spec }: Workload, taken: readonly Pod[]): Finding | undefined {
  const onLoss = spec?.operated?.onLoss;
  if (!onLoss || !taken.some(({ template }) => selects({ matchLabels: onLoss.labels }, template.labels)))
    return undefined;
  return {
    severity: 'note',
    message: onLoss.message,
    remedy: 'No change is needed if its clients reconnect.',
    restsOn: ['placement'],
  };
}

/** The outages and lost quorums of one given loss. Their rules ask the same of every node and zone. */
export function lossViolations(
  world: World,
  nodes: readonly Node[],
  how: Omit<Lost, 'has'> = {},
): [Rule, Violation[]][] {
  const gone = new Set(nodes);
  const lost = { ...how, has: (node: Node) => gone.has(node) };
  const outages: Violation[] = [];
  const quorums = etcdViolations(world, nodes, lost.has);
  // With no pod to move, the run ends at the moment of the loss.
  const outcomes = tryRun(world, [new Loss(world, nodes, { only: new Set() })], {
    random: seeded(0),
  }).outcome.workloads();
  const serving = [...outcomes].filter(
    ([each, { lost: pods }]) => pods.size > 0 && !staysOnNode(each) && !each.controller.runsToCompletion,
  );
  for (const [workload, { lost: pods, lowest }] of serving) {
    const taken = [...pods.keys()];
    const shared = {
      about: workload,
      certainty: 'always' as const,
      during: lossKind(how),
      nodes: unique(taken.map(({ node }) => node!.name)),
    };
    const quorum = quorumOf(world, workload);
    const voting = sum(quorum?.members ?? [], (each) => outcomes.get(each)?.lowest ?? each.ready);
    const isDown = lowest === 0 && quorumSize(world, workload) === undefined;
    const found = isDown ? stopped(world, taken[0]!, lost) : interrupted(workload, taken);
    if (quorum && voting < quorum.needed) quorums.push({ ...shared, ...lostQuorum(workload, quorum, voting) });
    else if (found) outages.push({ ...shared, ...found });
  }
  return [
    [outage, outages],
    [quorumLost, quorums],
  ];
}
