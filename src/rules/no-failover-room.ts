import { count } from '../model/words.ts';
import { adviceFor, usesDefaultScheduler } from './shared/advice.ts';
import { replacementPremises } from './shared/premises.ts';
import type { Rule } from './shared/rule.ts';
import { spreadAfterLossViolations } from './shared/spread-after-loss.ts';
import { survivorLoadViolations } from './shared/survivor-load.ts';

export const noFailoverRoom: Rule = {
  name: 'no-failover-room',
  severity: 'warning',
  summary: 'After a node or zone fails, the remaining nodes lack capacity for its pods',
  needs: 'pods',
  *check(context) {
    yield* survivorLoadViolations(context);
    for (const { problems, domain, certainty, events } of context.scenarios.shortfalls()) {
      const { workload, unplaced } = problems[0]!;
      if (!usesDefaultScheduler(workload)) continue;
      yield {
        about: workload,
        restsOn: replacementPremises(unplaced),
        nodes: [...workload.pods].flatMap(({ node }) => (node && domain.has(node) ? node.name : [])),
        message: `Losing ${domain.label} leaves ${count(problems.length, 'pod')} Pending, because the remaining nodes lack capacity: ${unplaced.reason}.`,
        remedy:
          unplaced.tooLarge || unplaced.localVolume
            ? adviceFor(unplaced)
            : 'Add capacity, lower its resources.requests, or set a priorityClassName above that of pods which can wait. `stowage size` says how many nodes are enough.',
        certainty,
        events,
      };
    }
    yield* spreadAfterLossViolations(context);
  },
};
