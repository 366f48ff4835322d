import type { World } from '../control-plane/world.ts';
import { count } from '../model/words.ts';
import { repairSecondsOf } from '../scenario/node-removal.ts';
import { adviceFor, usesDefaultScheduler } from './shared/advice.ts';
import { replacementPremises } from './shared/premises.ts';
import type { Rule } from './shared/rule.ts';
import { type FailureDomain, lossKind } from './shared/scenarios.ts';
import { spreadAfterLossViolations } from './shared/spread-after-loss.ts';
import { survivorLoadViolations } from './shared/survivor-load.ts';

function isReplaced(world: World, { zone, nodes }: FailureDomain): boolean {
  return zone === undefined && repairSecondsOf(world, nodes[0]!) !== undefined;
}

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
        during: lossKind(domain),
        nodes: [...workload.pods].flatMap(({ node }) => (node && domain.has(node) ? node.name : [])),
        message: `Losing ${domain.label} leaves ${count(problems.length, 'pod')} Pending${isReplaced(context.world, domain) ? ' until the node is replaced' : ''}, because the remaining nodes lack capacity: ${unplaced.reason}.`,
        remedy:
          unplaced.tooLarge || unplaced.localVolume || unplaced.growth?.remedy
            ? adviceFor(unplaced)
            : 'Add capacity, lower its resources.requests, or set a priorityClassName above that of pods which can wait. `stowage size` says how many nodes are enough.',
        certainty,
        events,
      };
    }
    yield* spreadAfterLossViolations(context);
  },
};
