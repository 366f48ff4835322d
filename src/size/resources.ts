import type { World } from '../control-plane/world.ts';
import { CPU, MEMORY } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { InputError } from '../model/errors.ts';
import { amountOf, formatAmount } from '../model/quantity.ts';
import { NODE_RESOURCES_FIT } from '../scheduler/plugins/node-resources-fit.ts';
import { leastThat } from '../model/bisect.ts';
import { provedShortOf } from './capacity.ts';
import type { Resizable } from './pool.ts';
import { attemptOn, describe, limitOf } from './sizing.ts';
import type { Attempt, NodeSize, SizeAnswer, Terms } from './sizing.ts';
import type { PendingClassifier, Trial } from './trial.ts';

const MI = 2 ** 20;
/** Sizes go in steps of 100m and 128Mi, up to 2,048 CPUs and 32Ti. */
const STEP = { cpu: 100, memory: 128 * MI };
const MOST: Steps = { cpu: 20_480, memory: 262_144 };

type Sized = Attempt & { allocatable: NodeSize };
type Steps = Record<keyof NodeSize, number>;

function quantities(cpu: number, bytes: number): NodeSize {
  const mebibytes = Math.floor(bytes / MI);
  return { cpu: formatAmount('cpu', cpu), memory: mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi` };
}

function sizeOf({ cpu, memory }: Steps): NodeSize {
  return quantities(cpu * STEP.cpu, memory * STEP.memory);
}

/** A pod counts if a node of the pool would take it but for its size. */
function couldLargerNodesHelp(pool: Resizable): PendingClassifier {
  return (world, pod, loss) => {
    const { cluster, scheduler } = world;
    const miss = scheduler.nearestMiss(pod);
    const full = 'filter' in miss && miss.filter.plugin === NODE_RESOURCES_FIT ? [...miss.nodes] : [];
    const wanted =
      pod.nodeName === undefined ? full.map((index) => cluster.nodes[index]!) : [cluster.node(pod.nodeName)];
    if (wanted.some((node) => node && pool.has(node))) return 'fails';
    return !loss || scheduler.candidates(pod).some((index) => pool.has(cluster.nodes[index]!)) ? 'aside' : 'unrelated';
  };
}

/** Pods that are already bound are never refused, so a node can be too small for them with nothing Pending. */
function overfull({ cluster }: World, pool: Resizable): Trial['failure'] {
  for (const { name, allocatable, requested } of [cluster.resources[CPU]!, cluster.resources[MEMORY]!]) {
    const node = cluster.nodes.find((each) => pool.has(each) && requested[each.index]! > allocatable[each.index]!);
    const reason = `${node?.name} is too small for the pods that are tied to it`;
    if (node) return { object: node.pods[0]!.template.workload.ref, loss: null, limitedBy: name, reason };
  }
  return undefined;
}

/** The least CPU, and then the least memory beside it, that each node of the pool needs at its present count. */
export function smallestNodes(pool: Resizable, terms: Terms): SizeAnswer {
  const { current } = pool;
  if (current === 0) throw new InputError('the pool has no nodes, so there is no size to find; give it a count');
  const judge = couldLargerNodesHelp(pool);
  const trials = new Map<string, Sized>();
  const attempt = (steps: Steps): Sized =>
    memo(trials, `${steps.cpu} ${steps.memory}`, () => {
      const prepared = pool.prepare(current, sizeOf(steps));
      const { world } = prepared;
      const trial = attemptOn(prepared, terms, judge);
      const least = (resource: number): number =>
        Math.min(
          ...world.cluster.nodes
            .filter(pool.has)
            .map(({ index }) => world.cluster.resources[resource]!.allocatable[index]!),
        );
      const failure = trial.failure ?? overfull(world, pool);
      return { ...trial, failure, allocatable: quantities(least(CPU), least(MEMORY)) };
    });
  const ample = attempt(MOST);
  const common = { current, beyondHelp: ample.failure ? [ample.failure] : [] };
  if (ample.failure) {
    const reason = `At any size, ${describe(ample.failure)}.`;
    return {
      ...ample.caveats,
      ...common,
      count: null,
      holds: false,
      limitedBy: ample.failure.limitedBy,
      certainty: 'unknown',
      reason,
    };
  }

  const { status } = pool.survey.cluster.nodes.find(pool.has)!.document.object;
  const size = { ...MOST };
  const shrink = (resource: keyof NodeSize): void => {
    const start = Math.ceil(amountOf(resource, (status?.capacity ?? status?.allocatable)?.[resource]) / STEP[resource]);
    const holds = (steps: number): boolean => !attempt({ ...size, [resource]: steps }).failure;
    size[resource] = leastThat(holds, { least: 1, most: size[resource], start })!;
  };
  // Scores turn on both sizes, so the CPU is looked at again beside the memory that was found.
  for (const resource of ['cpu', 'memory', 'cpu'] as const) shrink(resource);

  const { caveats, allocatable, excused } = attempt(size);
  const limits = (['cpu', 'memory'] as const).flatMap((resource) => {
    const less = { ...size, [resource]: size[resource] - 1 };
    const failure = less[resource] > 0 && attempt(less).failure;
    if (!failure) return [];
    const short = provedShortOf(pool.prepare(current, sizeOf(less)).world, terms.survive, excused);
    return limitOf(`${sizeOf(less)[resource]} of ${resource}`, failure, short);
  });
  return {
    ...caveats,
    ...common,
    count: current,
    resources: { ...sizeOf(size), allocatable },
    limitedBy: [...new Set(limits.map(({ limitedBy }) => limitedBy))].join(' and ') || 'nothing',
    certainty: limits.every(({ certainty }) => certainty === 'always') ? 'always' : 'unknown',
    reason: limits.map(({ reason }) => reason).join(' ') || 'No pod asks for more.',
  };
}
