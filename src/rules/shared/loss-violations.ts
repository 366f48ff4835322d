import { etcdNodes, etcdQuorum } from '../../control-plane/etcd-quorum.ts';
import { quorumOf } from '../../control-plane/quorum.ts';
import type { World } from '../../control-plane/world.ts';
import { sum, unique } from '../../model/collections.ts';
import { CLUSTER_REF } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { staysOnNode } from '../../model/pod.ts';
import { selects } from '../../model/selector.ts';
import { seeded } from '../../model/random.ts';
import { count } from '../../model/words.ts';
import { Loss } from '../../scenario/loss.ts';
import { tryRun } from '../../scenario/run.ts';
import { howLong, outage, outagePremises } from '../outage.ts';
import { aboutQuorum, quorumLost, quorumPremises, quorumSeverity } from '../quorum-lost.ts';
import type { Rule, Violation } from './rule.ts';

/** The outages and lost quorums of one given loss. Their rules ask the same of every node and zone. */
export function lossViolations(world: World, lost: readonly Node[]): [Rule, Violation[]][] {
  const gone = new Set(lost);
  const isLost = (node: Node): boolean => gone.has(node);
  const outages: Violation[] = [];
  const quorums: Violation[] = [];
  const etcd = etcdQuorum(world, isLost);
  if (!etcd.holds) {
    quorums.push({
      certainty: 'always',
      about: { ref: CLUSTER_REF, source: lost[0]!.document.source },
      nodes: etcdNodes(world)
        .filter(isLost)
        .map(({ name }) => name),
      message: `etcd loses its quorum: ${etcd.left} of ${count(etcd.members, 'member')} left, ${etcd.needed} needed. The API stops, and no pod is rescheduled meanwhile.`,
      remedy: 'Place the members so that a majority lies outside what is lost.',
    });
  }
  // With no pod to move, the run ends at the moment of the loss.
  const { outcome } = tryRun(world, [new Loss(world, lost, { only: new Set() })], { random: seeded(0) });
  for (const [workload, { lost: pods, lowest: left }] of outcome.workloads()) {
    const taken = [...pods.keys()];
    if (!taken[0] || staysOnNode(workload) || workload.controller.runsToCompletion) continue;
    const quorum = quorumOf(world, workload);
    const voting = sum(quorum?.members ?? [], (each) => outcome.workloads().get(each)?.lowest ?? each.ready);
    const onLoss = workload.spec?.operated?.onLoss;
    const shared = {
      about: workload,
      certainty: 'always' as const,
      nodes: unique(taken.map(({ node }) => node!.name)),
      severity: workload.replicas > 1 ? undefined : ('note' as const),
    };
    if (quorum && voting < quorum.needed) {
      const message = `It loses its quorum: ${voting} of ${count(quorum.size, 'member')} left, ${quorum.needed} needed.${aboutQuorum(quorum)}`;
      quorums.push({
        ...shared,
        about: quorum.members[0]!,
        severity: quorum.size > 1 ? quorumSeverity(quorum) : 'note',
        message,
        remedy: 'Spread the members so that a majority lies outside what is lost.',
        restsOn: quorumPremises(workload),
      });
    } else if (left === 0 && !quorum && !workload.spec?.operated?.redundant) {
      const lasts = howLong(world, taken[0], isLost);
      const message = `It loses every replica, and stops ${lasts}.`;
      outages.push({
        ...shared,
        message,
        remedy: workload.spec?.operated?.singleRemedy ?? 'Keep a replica outside what is lost.',
        restsOn: outagePremises(workload, lasts),
      });
    } else if (onLoss && taken.some(({ template }) => selects({ matchLabels: onLoss.labels }, template.labels))) {
      const remedy = 'No change is needed if its clients reconnect.';
      outages.push({ ...shared, severity: 'note', message: onLoss.message, remedy, restsOn: ['placement'] });
    }
  }
  return [
    [outage, outages],
    [quorumLost, quorums],
  ];
}
