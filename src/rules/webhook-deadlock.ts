import { unique } from '../model/collections.ts';
import type { Workload } from '../model/pod.ts';
import { listOf } from '../model/words.ts';
import type { ProblemOf } from '../scenario/outcome.ts';
import type { Described, Rule } from './shared/rule.ts';

function remedyFor({ ref }: Workload): string {
  return `Exempt the namespace ${ref.namespace} in the webhook's namespaceSelector. Then run 2 replicas on different nodes, with a PodDisruptionBudget.`;
}

export function deadlockViolation({ workload, webhook, nodes }: ProblemOf<'deadlocked'>): Described {
  return {
    about: workload,
    nodes: nodes.map(({ name }) => name),
    message: `It serves the fail-closed webhook ${webhook}, and has no pod left. The API server then creates no pod that the webhook covers, including its own replacement.`,
    remedy: remedyFor(workload),
    restsOn: ['replacement'],
  };
}

export const webhookDeadlock: Rule = {
  name: 'webhook-deadlock',
  severity: 'error',
  summary: 'A fail-closed webhook must admit its own replacement',
  needs: 'objects',
  *check({ world }) {
    const { webhooks } = world;
    for (const { object, reason } of webhooks.skipped) world.assume(object, reason);
    for (const served of webhooks.deadlocking()) {
      const own = webhooks.covering(served.backends);
      const through = own.includes(served)
        ? 'must admit its own pods'
        : `must admit the pods of ${listOf(own.map(({ webhook }) => webhook.name ?? ''))}, which must admit its own`;
      for (const workload of served.workloads.filter(({ pods }) => pods.size > 0)) {
        const nodes = unique([...workload.pods].flatMap(({ node }) => node?.name ?? []));
        const when = nodes.length === 1 ? `Draining or losing ${nodes[0]}` : 'Losing all its replicas at once';
        yield {
          about: workload,
          certainty: 'always',
          nodes,
          message: `It serves the fail-closed webhook ${served.webhook.name}, which ${through}. ${when} stops the creation of every pod that it covers, including its own replacement.`,
          remedy: remedyFor(workload),
        };
      }
    }
  },
};
