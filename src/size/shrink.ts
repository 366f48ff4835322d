// Answers `size --shrink`: which nodes can be drained and removed, with every other pod left where it runs.
import { assumedInMoving } from '../check/assumed.ts';
import { etcdNodes } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { bisect } from '../model/bisect.ts';
import { CPU } from '../model/cluster.ts';
import { compareText, groupBy } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import { seeded } from '../model/random.ts';
import { nodesInPool } from '../platforms/node-pool.ts';
import { asListed } from '../prepare/assumptions.ts';
import { effortOf, type Prepared } from '../prepare/prepare.ts';
import { violationOfProblems } from '../rules/shared/problems.ts';
import { convergence } from '../scenario/converge.ts';
import { drainsOf } from '../scenario/drain.ts';
import { removeNode } from '../scenario/node-removal.ts';
import { play } from '../scenario/run.ts';
import { surelyDrains } from '../verify/bounds/node-changes.ts';
import { explore } from '../verify/explore.ts';
import { STEPS } from '../verify/limits.ts';
import { describeShortfall, type SizeAnswer, type SizeSettings } from './sizing.ts';
import { isNodeAgent, runTrial } from './trial.ts';

type Obstacle = Pick<SizeAnswer, 'limitedBy' | 'certainty' | 'reason'>;

/** How many nodes are tried one by one, once no more can go in their turn. */
const STRAGGLERS = 12;

/** The emptiest first, each from the zone that then has the most. */
function inRemovalOrder({ cluster }: World, nodes: readonly Node[], members: readonly Node[]): Node[] {
  const load = ({ index }: Node): number => cluster.resources[CPU]!.requested[index]!;
  const sorted = nodes.toSorted((a, b) => load(a) - load(b) || compareText(a.name, b.name));
  const ranked = [...groupBy(sorted, ({ zone }) => zone)].flatMap(([zone, own]) => {
    const size = members.filter((node) => node.zone === zone).length;
    return own.map((node, at) => ({ node, left: size - at }));
  });
  return ranked.sort((a, b) => b.left - a.left || load(a.node) - load(b.node)).map(({ node }) => node);
}

class Shrinking {
  readonly #prepared: Prepared;
  readonly #world: World;
  readonly #settings: SizeSettings;
  /** The workloads that a loss leaves Pending already, for another reason than capacity. */
  readonly #excused: Set<string>;

  constructor(prepared: Prepared, settings: SizeSettings) {
    const { world } = prepared;
    settings.requirements.failureIn(prepared);
    this.#prepared = prepared;
    this.#world = world;
    this.#settings = settings;
    const { aside } = world.trial(() =>
      runTrial(world, settings.survive, settings.seed, (_, __, ___, unplaced) =>
        unplaced().lacksCapacity ? 'unrelated' : 'aside',
      ),
    );
    this.#excused = new Set(aside.map(({ object }) => refKey(object)));
  }

  obstacleToDrain(nodes: readonly Node[]): Obstacle | undefined {
    const world = this.#world;
    if (surelyDrains(world, nodes)) return undefined;
    const { runs, exhaustive } = explore(world, drainsOf(world, nodes), effortOf(this.#settings, STEPS.check.most));
    const bad = runs.filter(({ outcome }) => outcome.problems.length > 0 || outcome.preemptions.length > 0);
    const name = nodes.at(-1)!.name;
    if (!bad[0])
      return exhaustive
        ? undefined
        : {
            limitedBy: 'the proof',
            certainty: 'unknown',
            reason: `No drain of ${name} that was tried goes wrong, but that could not be proved.`,
          };
    const certainty = bad.length < runs.length ? 'sometimes' : exhaustive ? 'always' : 'unknown';
    const [problem] = bad[0].outcome.problems;
    if (!problem) return { limitedBy: 'preemption', certainty, reason: `Draining ${name} preempts running pods.` };
    const [rule, { message }] = violationOfProblems([problem]);
    return { limitedBy: rule.name, certainty, reason: `${refKey(problem.workload.ref)}: ${message}` };
  }

  /** What stops these nodes from going together: a drain, or the loss that the rest must survive. */
  obstacleTo(nodes: readonly Node[]): Obstacle | undefined {
    const world = this.#world;
    const { survive, seed, requirements } = this.#settings;
    const classify = requirements.lenient(this.#prepared, (_, pod) =>
      this.#excused.has(refKey(pod.template.workload.ref)) ? 'unrelated' : 'fails',
    );
    const shortfall = (): Obstacle | undefined =>
      world.trial(() => {
        play(world, drainsOf(world, nodes), { random: seeded(seed) });
        for (const node of nodes) removeNode(world, node);
        const failure = runTrial(world, survive, seed, classify).failure ?? requirements.failureIn(this.#prepared);
        return (
          failure && {
            limitedBy: failure.limitedBy,
            certainty: 'unknown',
            reason: `Without ${nodes.at(-1)!.name}, ${describeShortfall(failure)}.`,
          }
        );
      });
    return this.obstacleToDrain(nodes) ?? shortfall();
  }
}

function assumedInDrains({ assumptions }: Prepared, nodes: readonly Node[]): Pick<SizeAnswer, 'assumptions'> {
  const evicted = nodes.flatMap(({ pods }) => pods).filter((pod) => !isNodeAgent(pod));
  const assumed = assumedInMoving(assumptions(), new Set(evicted.map(({ template }) => template.workload)), true);
  return assumed.length > 0 ? { assumptions: asListed(assumed) } : {};
}

export function removableNodes(prepared: Prepared, name: string, settings: SizeSettings): SizeAnswer {
  const { world, platform, coverage, notModelled } = prepared;
  const { groups } = platform.nodeGroups;
  play(world, convergence(world), { random: seeded(settings.seed) });
  const members = nodesInPool(world.cluster.nodes, name, groups);
  const least = Math.max(1, groups.find((group) => group.name === name)?.minCount ?? 0);
  const shrinking = new Shrinking(prepared, settings);
  const alone = new Map(
    members.map((node) => [
      node,
      etcdNodes(world).includes(node)
        ? { limitedBy: 'etcd', certainty: 'always' as const, reason: `${node.name} is a member of etcd.` }
        : shrinking.obstacleToDrain([node]),
    ]),
  );
  const order = inRemovalOrder(
    world,
    members.filter((node) => !alone.get(node)),
    members,
  );
  const most = Math.max(0, Math.min(order.length, members.length - least));
  const { low } = bisect(
    (count) => shrinking.obstacleTo(order.slice(0, count)) !== undefined,
    {
      low: 0,
      high: most + 1,
    },
    (ends) => Math.floor((ends.low + ends.high) / 2),
  );
  const remove = order.slice(0, low);
  let obstacle: Obstacle | undefined;
  for (const node of order.slice(low, low + STRAGGLERS)) {
    if (remove.length === most) break;
    const own = shrinking.obstacleTo([...remove, node]);
    if (!own) remove.push(node);
    obstacle ??= own;
  }
  const atMinimum: Obstacle = {
    limitedBy: 'its minimum',
    certainty: 'always',
    reason: `The pool keeps at least ${least}.`,
  };
  const byZone = groupBy(remove, ({ zone }) => zone ?? '');
  return {
    ...(members.length - remove.length <= least ? atMinimum : (obstacle ?? [...alone.values()].find(Boolean)!)),
    count: members.length - remove.length,
    current: members.length,
    holds: true,
    remove: remove.map((node) => node.name),
    removeByZone: Object.fromEntries([...byZone].flatMap(([zone, own]) => (zone ? [[zone, own.length]] : []))),
    ...assumedInDrains(prepared, remove),
    beyondHelp: [],
    leftOut: [],
    coverage,
    kubernetes: platform.kubernetes,
    notModelled: notModelled(),
  };
}
