import { qualifiedName } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { count } from '../model/words.ts';
import { isMild, type Problem } from '../scenario/outcome.ts';
import { adviceFor, usesDefaultScheduler } from './shared/advice.ts';
import { replacementPremises, verifiedViolation } from './shared/premises.ts';
import { refusedViolation } from './shared/quota-violations.ts';
import type { Described, Rule } from './shared/rule.ts';
import { cannotReturn } from './would-not-return.ts';

export function strandedViolation(problem: Extract<Problem, { kind: 'pending' }>, node: Node, pods: number): Described {
  const { workload, unplaced, serving, fitsOnReturn, outOfService } = problem;
  const waits = fitsOnReturn ? 'until the node returns' : 'even after the node returns';
  const others =
    serving === 0 ? 'the other members keep' : `${serving} other ${serving === 1 ? 'pod keeps' : 'pods keep'}`;
  const service = !outOfService ? `${others} serving` : serving > 0 ? 'its quorum is lost' : 'it is down meanwhile';
  const secondDrain = problem.spends
    ? ` PodDisruptionBudget ${qualifiedName(problem.spends.ref)} then allows 0 disruptions, so draining another node that runs its pods blocks until ${pods === 1 ? 'this pod is' : 'these pods are'} Ready.`
    : '';
  return {
    about: workload,
    nodes: [node.name],
    during: 'Drain',
    severity: isMild(problem) ? 'note' : 'warning',
    message: `Draining ${node.name} leaves ${count(pods, 'pod')} Pending ${waits}, and ${service}: ${unplaced.reason}.${secondDrain}`,
    remedy: adviceFor(unplaced),
    restsOn: ['eviction', ...replacementPremises(unplaced)],
  };
}

export const drainStrands: Rule = {
  name: 'drain-strands',
  severity: 'warning',
  summary: 'A drain ends with pods Pending',
  needs: 'pods',
  *check({ world, cluster, scenarios }) {
    // Draining the only node leaves every pod Pending, which is not worth reporting.
    if (cluster.nodes.length === 1) return;
    const blocked = new Set(
      scenarios
        .drains('blocked')
        .filter(({ certainty }) => certainty !== 'sometimes')
        .map(({ problems, node }) => `${problems[0]!.workload.id} ${node.index}`),
    );
    for (const verified of scenarios.drains('pending')) {
      const { problems, node } = verified;
      const { workload, fitsOnReturn } = problems[0]!;
      if (blocked.has(`${workload.id} ${node.index}`) || !usesDefaultScheduler(workload)) continue;
      if (fitsOnReturn ? workload.spec?.operated?.redundant : cannotReturn(world, workload)) continue;
      yield verifiedViolation(verified, (problem) => strandedViolation(problem, node, problems.length));
    }
    // A pod that already waits for a quota can take the room that an evicted one leaves.
    for (const { problems, node, certainty, events } of scenarios.drains('refused')) {
      const { workload } = problems[0]!;
      if (blocked.has(`${workload.id} ${node.index}`) || cannotReturn(world, workload)) continue;
      yield { ...refusedViolation(problems[0]!), certainty, events };
    }
  },
};
