// Answers `size --pool --resources`: how much CPU and memory each node of the pool needs.
import type { World } from '../control-plane/world.ts';
import { leastThat } from '../model/bisect.ts';
import { CPU, MEMORY } from '../model/cluster.ts';
import { memo } from '../model/collections.ts';
import { InputError } from '../model/errors.ts';
import { amountOf, formatAmount } from '../model/quantity.ts';
import { provedShortOf } from './capacity.ts';
import type { ResizablePool } from './pool.ts';
import { attemptOn, describeShortfall, explainLimit } from './sizing.ts';
import type { Attempt, NodeSize, SizeAnswer, SizeSettings } from './sizing.ts';
import type { PendingClassifier, Trial } from './trial.ts';

const MI = 2 ** 20;
/** Sizes go in steps of 100m and 128Mi, up to 2,048 CPUs and 32Ti. */
const STEP = { cpu: 100, memory: 128 * MI };
const MAX_STEPS: Steps = { cpu: 20_480, memory: 262_144 };

type Sized = Attempt & { allocatable: NodeSize };
type Steps = Record<keyof NodeSize, number>;

function quantities(cpu: number, bytes: number): NodeSize {
  const mebibytes = Math.floor(bytes / MI);
  return { cpu: formatAmount('cpu', cpu), memory: mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi` };
}

function sizeOf({ cpu, memory }: Steps): NodeSize {
  return quantities(cpu * STEP.cpu, memory * STEP.memory);
}

/** A Pending pod fails the trial if only insufficient resources keep it off a node of the pool. */
function couldLargerNodesHelp(pool: ResizablePool): PendingClassifier {
  return (world, pod, loss) => {
    const { cluster, scheduler } = world;
    const miss = scheduler.nearestMiss(pod);
    const full = 'filter' in miss && miss.filter.plugin.tests === 'capacity' ? [...miss.nodes] : [];
    const wanted =
      pod.nodeName === undefined ? full.map((index) => cluster.nodes[index]!) : [cluster.node(pod.nodeName)];
    if (wanted.some((node) => node && pool.has(node))) return 'fails';
    return !loss || scheduler.candidates(pod).some((index) => pool.has(cluster.nodes[index]!)) ? 'aside' : 'unrelated';
  };
}

/** Finds an overcommitted node. Pods that are already bound never become Pending, so they need this separate check. */
function overcommittedNode({ cluster }: World, pool: ResizablePool): Trial['failure'] {
  for (const { name, allocatable, requested } of [cluster.resources[CPU]!, cluster.resources[MEMORY]!]) {
    const node = cluster.nodes.find((each) => pool.has(each) && requested[each.index]! > allocatable[each.index]!);
    const reason = `${node?.name} is too small for the pods that are tied to it`;
    if (node) return { object: node.pods[0]!.template.workload.ref, loss: null, limitedBy: name, reason };
  }
  return undefined;
}

/** Finds the least CPU, and then the least memory, that each node of the pool needs at the current node count. */
export function smallestNodes(pool: ResizablePool, settings: SizeSettings): SizeAnswer {
  const { current } = pool;
  if (current === 0) throw new InputError('the pool has no nodes, so there is no size to find; give it a count');
  const classify = couldLargerNodesHelp(pool);
  const trials = new Map<string, Sized>();
  const attempt = (steps: Steps): Sized =>
    memo(trials, `${steps.cpu} ${steps.memory}`, () => {
      const prepared = pool.prepare(current, sizeOf(steps));
      const { world } = prepared;
      const trial = attemptOn(prepared, settings, classify);
      const least = (resource: number): number =>
        Math.min(
          ...world.cluster.nodes
            .filter(pool.has)
            .map(({ index }) => world.cluster.resources[resource]!.allocatable[index]!),
        );
      const failure = trial.failure ?? overcommittedNode(world, pool);
      return { ...trial, failure, allocatable: quantities(least(CPU), least(MEMORY)) };
    });
  const ample = attempt(MAX_STEPS);
  const common = { current, beyondHelp: ample.failure ? [ample.failure] : [] };
  if (ample.failure) {
    const reason = `At any size, ${describeShortfall(ample.failure)}.`;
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
  const size = { ...MAX_STEPS };
  const { cpu: cpus = 0, memory: gibibytes = 0 } = pool.minimum ?? {};
  const least: Steps = { cpu: Math.max(1, 10 * cpus), memory: Math.max(1, 8 * gibibytes) };
  const shrink = (resource: keyof NodeSize): void => {
    const start = Math.ceil(amountOf(resource, (status?.capacity ?? status?.allocatable)?.[resource]) / STEP[resource]);
    const holds = (steps: number): boolean => !attempt({ ...size, [resource]: steps }).failure;
    size[resource] = leastThat(holds, {
      least: least[resource],
      most: size[resource],
      start: Math.max(start, least[resource]),
    })!;
  };
  // Node scores depend on both sizes, so the CPU is searched again with the memory that was found.
  for (const resource of ['cpu', 'memory', 'cpu'] as const) shrink(resource);

  const { caveats, allocatable, excused } = attempt(size);
  const limits = (['cpu', 'memory'] as const).flatMap((resource) => {
    const less = { ...size, [resource]: size[resource] - 1 };
    if (pool.minimum && size[resource] === least[resource])
      return {
        limitedBy: 'the supported minimum',
        certainty: 'always',
        reason: `OpenShift supports no less than ${sizeOf(size)[resource]} of ${resource} here.`,
      };
    const failure = less[resource] > 0 && attempt(less).failure;
    if (!failure) return [];
    const short = provedShortOf(pool.prepare(current, sizeOf(less)).world, settings.survive, excused);
    return explainLimit(`${sizeOf(less)[resource]} of ${resource}`, failure, short);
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
