import type { World } from '../../control-plane/world.ts';
import { TEMPLATE_HASH } from '../../model/controller.ts';
import { activePods, someTemplate } from '../../model/pod.ts';
import type { Spread, Workload } from '../../model/pod.ts';
import { rollingLimits } from '../../scenario/rollout/deployment.ts';
import { rollingStrategy, Rollout } from '../../scenario/rollout/rollout.ts';
import { recording } from '../../scenario/run.ts';
import { isHard } from '../../scheduler/spread-domains.ts';
import type { Effort } from '../../verify/explore.ts';
import { search } from '../../verify/search.ts';
import type { Violation } from './rule.ts';

/** The one domain that holds every pod, if there is one. */
function soleDomain(workload: Workload, { topology }: Spread): string | undefined {
  const domains = new Set(activePods(workload).map(({ node }) => (node ? topology.domainOf[node.index]! : -1)));
  const [domain] = domains;
  return domains.size === 1 ? topology.values[domain!] : undefined;
}

/** A hard spread counts old pods while new ones are scheduled, so a rollout can end with every replica in one domain. */
export function rolloutSkewViolations(
  world: World,
  workload: Workload,
  { steps, strict }: Effort,
  onUndecided?: () => void,
): Violation[] {
  const strategy = rollingStrategy(workload);
  const template = someTemplate(workload);
  if (workload.controller.rollout !== 'replica-sets' || strategy?.type !== 'RollingUpdate' || !template) return [];
  const { replicas } = workload;
  const { surge } = rollingLimits(strategy, replicas);
  const hard = template.spread.filter(isHard);
  return hard.flatMap((spread) => {
    const { maxSkew, matchLabelKeys, topologyKey } = spread.constraint;
    if (!spread.self || replicas <= maxSkew || matchLabelKeys?.includes(TEMPLATE_HASH)) return [];
    // When the last new pod is scheduled, every other domain must hold enough old ones to hide the skew.
    const others = world.scheduler.spreadDomains.of(template, spread, hard).count - 1;
    if (others * (replicas - maxSkew) > surge || soleDomain(workload, spread) !== undefined) return [];
    const found: Violation[] = [];
    const covered = recording(world, (events) =>
      search(
        world,
        [new Rollout(world, workload)],
        { breadth: strict ? 'feasible' : 'possible', steps },
        ({ completes }) => {
          const domain = completes ? soleDomain(workload, spread) : undefined;
          if (domain === undefined) return true;
          found.push({
            about: workload,
            // A small surge needs several ties in a row to fall the same way.
            severity: surge >= replicas ? 'warning' : 'note',
            certainty: 'sometimes',
            restsOn: ['scheduling', 'placement'],
            message: `A rollout can end with all ${replicas} replicas in ${topologyKey}=${domain}, as old pods count towards the skew while new ones are scheduled.`,
            remedy: `Add ${TEMPLATE_HASH} to the constraint's matchLabelKeys.`,
            events: events.slice(),
          });
          return false;
        },
      ),
    );
    if (!covered && found.length === 0) onUndecided?.();
    return found;
  });
}
