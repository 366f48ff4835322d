// A lost zone still counts as a domain with no pods, so a hard spread can keep replacements out of the other zones.
import type { World } from '../../control-plane/world.ts';
import { groupBy, memo, unique } from '../../model/collections.ts';
import { type Pod, type Spread, staysOnNode } from '../../model/pod.ts';
import { seeded } from '../../model/random.ts';
import { count } from '../../model/words.ts';
import { Loss } from '../../scenario/loss.ts';
import type { Problem, ProblemOf } from '../../scenario/outcome.ts';
import { tryRun } from '../../scenario/run.ts';
import { isHard } from '../../scheduler/spread-domains.ts';
import { type Certainty, certaintyOf, type Effort, explore } from '../../verify/explore.ts';
import { adviceFor, usesDefaultScheduler } from './advice.ts';
import { replacementPremises } from './premises.ts';
import type { RuleContext, Violation } from './rule.ts';
import { type FailureDomain, zonesOf } from './scenarios.ts';

/** Each search takes a whole zone down, so only this many are made. */
const MOST_SEARCHES = 30;

const newDomains = (): Map<string, number[]> => new Map();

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
  const { id, candidates, selected } = world.scheduler.nodeSets.of(pod.template);
  if (!pods.every(({ node }) => selected[node!.index]) || !byDomain.get(lost)?.every(({ node }) => zone.has(node!)))
    return false;
  const others = memo(world.derived(newDomains), `${id} ${topology.key} ${zone.label}`, () =>
    unique(
      Array.from(
        candidates.filter((index) => !zone.has(world.cluster.nodes[index]!)),
        (index) => topology.domainOf[index]!,
      ),
    ),
  );
  return others.every(
    (domain) => domain < 0 || (domain !== lost && (byDomain.get(domain)?.length ?? 0) + self > constraint.maxSkew),
  );
}

function searchedCertainty(world: World, zone: FailureDomain, lost: readonly Pod[], effort: Effort): Certainty {
  const [pod] = lost as [Pod];
  const exploration = explore(world, [new Loss(world, zone.nodes, { only: new Set(lost), zone: zone.zone })], effort);
  return certaintyOf(exploration, ({ problems }) =>
    problems.some(({ workload }) => workload === pod.template.workload),
  );
}

function violationOf(
  world: World,
  { zone, lost }: { zone: FailureDomain; lost: readonly Pod[] },
  problems: readonly ProblemOf<'pending'>[],
  certainty: Certainty,
): Violation {
  const { workload, unplaced, serving, outOfService: out } = problems[0]!;
  const anyPlacement = !out && world.scheduler.spreadDomains.areAllFilled(lost[0]!.template);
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

function isHeld(problem: Problem): problem is ProblemOf<'pending'> {
  return problem.kind === 'pending' && problem.unplaced.plugin === 'PodTopologySpread';
}

/** The pods of other workloads that its hard spread counts, and that are lost with the zone. */
function lostAndCounted({ template }: Pod, zone: FailureDomain): Pod[] {
  return template.spread
    .filter(isHard)
    .flatMap(({ group }) => group?.templates ?? [])
    .filter(({ workload }) => workload !== template.workload && !staysOnNode(workload))
    .flatMap(({ placed }) => [...placed].filter(({ node }) => zone.has(node!)));
}

/** The result depends on whether the `counted` pods move before or after the workload's own, so every order is verified. */
function* amongOthers(
  { world, scenarios }: RuleContext,
  zone: FailureDomain,
  lost: readonly Pod[],
  counted: readonly Pod[],
): Generator<Violation> {
  const { workload } = lost[0]!.template;
  const verified = scenarios.lossOf([...lost, ...counted], zone);
  for (const { problems, variants, certainty, events } of verified) {
    const held = [...problems, ...variants].filter((each) => each.workload === workload && isHeld(each));
    if (held.length > 0) yield { ...violationOf(world, { zone, lost }, held, certainty), events };
  }
}

export function* spreadAfterLossViolations(context: RuleContext): Generator<Violation> {
  const { world, workloads, effort } = context;
  const spreading = workloads
    .filter(usesDefaultScheduler)
    .flatMap(({ pods }) => [...pods].filter(({ node, template }) => node?.ready && template.spread.some(isHard)));
  let searches = 0;
  for (const zone of spreading.length > 0 ? world.derived(zonesOf) : []) {
    const lost = spreading.filter(({ node }) => zone.has(node!));
    if (lost.length === 0) continue;
    const { outcome, events } = tryRun(world, [new Loss(world, zone.nodes, { only: new Set(lost), zone: zone.zone })], {
      random: seeded(0),
    });
    const held = groupBy(outcome.problems.filter(isHeld), ({ workload }) => workload);
    for (const [workload, own] of groupBy(lost, ({ template }) => template.workload)) {
      const counted = lostAndCounted(own[0]!, zone);
      const races = counted.length > 0;
      if (races && ++searches <= MOST_SEARCHES) {
        yield* amongOthers(context, zone, own, counted);
        continue;
      }
      const problems = held.get(workload);
      if (races && !problems) context.scenarios.leaveUndecided(`lose ${zone.label}`, workload);
      if (!problems) continue;
      const isProved = own[0]!.template.spread.some((spread) => closesOtherZones(world, own[0]!, spread, zone));
      const unproved = (): Certainty =>
        ++searches > MOST_SEARCHES ? 'unknown' : searchedCertainty(world, zone, own, effort);
      const certainty = isProved ? 'always' : unproved();
      const shown =
        certainty === 'sometimes' ? events.filter(({ pod }) => !pod || pod.template.workload === workload) : undefined;
      yield { ...violationOf(world, { zone, lost: own }, problems, certainty), events: shown };
    }
  }
}
