import { quorumSize } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import type { Node } from '../model/node.ts';
import { count } from '../model/words.ts';
import type { Problem } from '../scenario/phase.ts';
import { adviceFor, usesDefaultScheduler } from './shared/advice.ts';
import type { Rule, Violation } from './shared/rule.ts';
import { cannotReturn } from './would-not-return.ts';

export function strandedViolation(
  world: World,
  problem: Extract<Problem, { kind: 'pending' }>,
  node: Node,
  pods: number,
): Violation {
  const { workload, unplaced, serving, fitsOnReturn } = problem;
  const holds = serving >= (quorumSize(world, workload) ?? 1);
  const waits = fitsOnReturn ? 'until the node returns' : 'even after the node returns';
  const service = holds
    ? `${serving} more keep${serving === 1 ? 's' : ''} serving`
    : serving > 0
      ? 'its quorum is lost'
      : 'it is down meanwhile';
  const spent = problem.spends
    ? ` That spends the budget ${problem.spends.ref.name}, so a second drain would hang meanwhile.`
    : '';
  return {
    about: workload,
    nodes: [node.name],
    severity: holds && fitsOnReturn ? 'note' : 'warning',
    message: `Draining ${node.name} leaves ${count(pods, 'pod')} Pending ${waits}, and ${service}: ${unplaced.reason}.${spent}`,
    remedy: adviceFor(unplaced),
  };
}

export const drainStrands: Rule = {
  name: 'drain-strands',
  severity: 'warning',
  summary: 'A drain ends with pods Pending',
  needs: 'pods',
  *check({ world, cluster, scenarios }) {
    // Draining the only node strands everything, and nobody needs telling.
    if (cluster.nodes.length === 1) return;
    const blocked = new Set(
      scenarios
        .drains('blocked')
        .filter(({ certainty }) => certainty !== 'sometimes')
        .map(({ problems, node }) => `${problems[0]!.workload.id} ${node.index}`),
    );
    for (const { problems, node, certainty, events } of scenarios.drains('pending')) {
      const { workload, fitsOnReturn } = problems[0]!;
      if (blocked.has(`${workload.id} ${node.index}`) || !usesDefaultScheduler(workload)) continue;
      if (!fitsOnReturn && cannotReturn(world, workload)) continue;
      yield { ...strandedViolation(world, problems[0]!, node, problems.length), certainty, events };
    }
  },
};
