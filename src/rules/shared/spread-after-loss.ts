// A lost zone still counts as a domain with no pods, so a hard spread can keep replacements out of the other zones.
import { quorumSize } from '../../control-plane/quorum.ts';
import type { World } from '../../control-plane/world.ts';
import { groupBy } from '../../model/collections.ts';
import type { Pod, Spread, Workload } from '../../model/pod.ts';
import { seeded } from '../../model/random.ts';
import { count } from '../../model/words.ts';
import { Loss } from '../../scenario/loss.ts';
import type { ProblemOf } from '../../scenario/outcome.ts';
import { tryRun } from '../../scenario/run.ts';
import { isHard } from '../../scheduler/spread-domains.ts';
import { type Certainty, certaintyOf, type Effort, explore } from '../../verify/explore.ts';
import { adviceFor, usesDefaultScheduler } from './advice.ts';
import { replacementPremises } from './premises.ts';
import type { RuleContext, Violation } from './rule.ts';
import { type FailureDomain, zonesOf } from './scenarios.ts';

/** Above this many pods, a search for each workload and zone would cost more than a note is worth. */
const SEARCHED_UP_TO = 300;

/** Whether the workload is down, or has lost its quorum, with so many pods Ready. */
export function isOutOfService(world: World, workload: Workload, serving: number): boolean {
  return serving < (quorumSize(world, workload) ?? 1);
}

/** Whether the constraint refuses the pod on every other node once the zone is empty. More pods there only add skew. */
function closesOtherZones(world: World, pod: Pod, spread: Spread, zone: FailureDomain): boolean {
  const { group, topology, constraint, self } = spread;
  if (!group || !isHard(spread) || constraint.nodeTaintsPolicy === 'Honor' || topology.perNode) return false;
  const { workload } = pod.template;
  const lost = topology.domainOf[pod.node!.index]!;
  const members = group.templates.filter(({ placed }) => placed.size > 0);
  if (lost < 0 || members.some((each) => each.workload !== workload)) return false;
  const pods = members.flatMap(({ placed }) => [...placed]).filter(({ terminating }) => !terminating);
  const byDomain = groupBy(pods, ({ node }) => topology.domainOf[node!.index]!);
  const { candidates, selected } = world.scheduler.nodeSets.of(pod.template);
  if (!pods.every(({ node }) => selected[node!.index]) || !byDomain.get(lost)?.every(({ node }) => zone.has(node!)))
    return false;
  return candidates.every((index) => {
    const domain = topology.domainOf[index]!;
    if (zone.has(world.cluster.nodes[index]!) || domain < 0) return true;
    return domain !== lost && (byDomain.get(domain)?.length ?? 0) + self > constraint.maxSkew;
  });
}

function certaintyFor(world: World, zone: FailureDomain, lost: readonly Pod[], effort: Effort): Certainty {
  const [pod] = lost as [Pod];
  if (pod.template.spread.some((spread) => closesOtherZones(world, pod, spread, zone))) return 'always';
  if (world.cluster.podCount > SEARCHED_UP_TO) return 'unknown';
  const exploration = explore(world, [new Loss(world, zone.nodes, { only: new Set(lost) })], effort);
  return certaintyOf(exploration, ({ problems }) =>
    problems.some(({ workload }) => workload === pod.template.workload),
  );
}

/** Whether it holds wherever the pods are first scheduled: a skew of 1 then puts a pod in every zone. */
function fillsEveryZone({ template: { spread, workload } }: Pod): boolean {
  return spread.some(
    (each) => isHard(each) && each.constraint.maxSkew === 1 && workload.replicas >= each.topology.values.length,
  );
}

function violationOf(
  world: World,
  { zone, lost }: { zone: FailureDomain; lost: readonly Pod[] },
  problems: readonly ProblemOf<'pending'>[],
  certainty: Certainty,
): Violation {
  const { workload, unplaced, serving } = problems[0]!;
  const out = isOutOfService(world, workload, serving);
  const anyPlacement = !out && fillsEveryZone(lost[0]!);
  const asGiven = [...workload.pods].every(({ source }) => source);
  const stopped = serving > 0 ? 'its quorum is lost' : 'it is down';
  const service = out ? stopped : `it keeps serving with ${serving} of ${count(workload.replicas, 'pod')}`;
  return {
    about: workload,
    severity: out ? 'warning' : 'note',
    during: 'ZoneLoss',
    certainty: certainty === 'always' && !asGiven && !anyPlacement ? 'unknown' : certainty,
    anyPlacement,
    nodes: lost.map(({ node }) => node!.name),
    message: `Losing ${zone.label} leaves ${count(problems.length, 'pod')} Pending behind its topologySpreadConstraints, and ${service}: ${unplaced.reason}.`,
    remedy: adviceFor(unplaced),
    restsOn: replacementPremises(unplaced),
  };
}

export function* spreadAfterLossViolations({ world, workloads, effort }: RuleContext): Generator<Violation> {
  const spreading = workloads
    .filter(usesDefaultScheduler)
    .flatMap(({ pods }) => [...pods].filter(({ node, template }) => node?.ready && template.spread.some(isHard)));

  for (const zone of spreading.length > 0 ? world.derived(zonesOf) : []) {
    const lost = spreading.filter(({ node }) => zone.has(node!));
    if (lost.length === 0) continue;
    const { outcome, events } = tryRun(world, [new Loss(world, zone.nodes, { only: new Set(lost) })], {
      random: seeded(0),
    });
    const held = outcome.problems.filter(
      (problem): problem is ProblemOf<'pending'> =>
        problem.kind === 'pending' && problem.unplaced.plugin === 'PodTopologySpread',
    );
    const lostBy = groupBy(lost, ({ template }) => template.workload);
    for (const [workload, problems] of groupBy(held, (problem) => problem.workload)) {
      const own = lostBy.get(workload);
      if (!own) continue;
      const certainty = certaintyFor(world, zone, own, effort);
      const shown =
        certainty === 'sometimes' ? events.filter(({ pod }) => !pod || pod.template.workload === workload) : undefined;
      yield { ...violationOf(world, { zone, lost: own }, problems, certainty), events: shown };
    }
  }
}
