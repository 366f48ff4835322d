import { count } from '../model/words.ts';
import { usesDefaultScheduler } from './shared/advice.ts';
import type { Rule } from './shared/rule.ts';
import { survivorLoadViolations } from './shared/survivor-load.ts';

export const noFailoverRoom: Rule = {
  name: 'no-failover-room',
  severity: 'warning',
  summary: 'The survivors of a loss cannot hold what must move to them',
  needs: 'pods',
  *check(context) {
    yield* survivorLoadViolations(context);
    for (const { problems, domain, certainty, events } of context.scenarios.shortfalls()) {
      const { workload, unplaced } = problems[0]!;
      if (!usesDefaultScheduler(workload)) continue;
      yield {
        about: workload,
        nodes: [...workload.pods].flatMap(({ node }) => (node && domain.has(node) ? node.name : [])),
        message: `Losing ${domain.label} leaves ${count(problems.length, 'pod')} with no room to move to: ${unplaced.reason}.`,
        remedy:
          'Add capacity, lower requests, or give it a priority above that of pods which can wait. `stowage size` says how many nodes are enough.',
        certainty,
        events,
      };
    }
  },
};
