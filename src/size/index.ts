import { etcdQuorum } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import { CLUSTER_REF } from '../model/document.ts';
import type { Input, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { nodesInPool } from '../platforms/node-pool.ts';
import { API_VERSION, prepare, type Prepared, requireNodes } from '../prepare/prepare.ts';
import { PENDING_FITS } from '../prepare/unmodelled.ts';
import { fewestNodes } from './count.ts';
import { mostThatFit } from './fit.ts';
import { findPool } from './pool.ts';
import { SizeRequirements } from './requirements.ts';
import { smallestNodes } from './resources.ts';
import { removableNodes } from './shrink.ts';
import type { SizeAnswer, SizeOptions, SizeSettings, Sizing } from './sizing.ts';
import { lossesOf } from './trial.ts';
import type { Survive } from './trial.ts';

export type { SizeOptions, Sizing };

/** Rejects a loss that cannot happen to these nodes, and returns a caveat if a loss would break etcd's quorum. */
function checkLoss(world: World, survive: Survive): NotModelled[] {
  requireNodes(world);
  if (survive === 'zone' && unique(world.cluster.nodes.flatMap(({ zone }) => zone ?? [])).length < 2)
    throw new InputError('to survive the loss of a zone, the nodes must lie in at least two zones');
  const fatal = lossesOf(world, survive).find(({ nodes }) => !etcdQuorum(world, (node) => nodes.includes(node)).holds);
  const reason = `losing ${fatal?.label} loses etcd's quorum as things stand; pods are counted as if they were still rescheduled`;
  return fatal ? [{ object: CLUSTER_REF, reason }] : [];
}

/** Whether an autoscaler sizes any node of the pool. */
function isAutoscaled({ world, platform: { nodeGroups } }: Prepared, name: string): boolean {
  const names = new Set(nodesInPool(world.cluster.nodes, name, nodeGroups.groups).map((node) => node.name));
  return nodeGroups.groups.some(
    (group) => group.autoscaling && (group.name === name || group.members.some((each) => names.has(each))),
  );
}

function poolAnswer(input: Input, settings: SizeSettings, name: string): [SizeAnswer, NotModelled[]] {
  const pool = findPool(input, settings, name);
  const assumed = checkLoss(pool.survey, settings.survive);
  if (settings.shrink) return [{ pool: name, ...removableNodes(prepare(input, settings), name, settings) }, assumed];
  if (settings.resources) return [{ pool: name, ...smallestNodes(pool, settings) }, assumed];
  const countAt = (replicasAt: 'minimum' | 'maximum'): number | null => {
    const { count, countForTheRest } = fewestNodes(findPool(input, { ...settings, replicasAt }, name), settings);
    return count ?? countForTheRest ?? null;
  };
  const range = pool.survey.cluster.nodeGroups.all.length > 0 &&
    isAutoscaled(prepare(input, settings), name) && { minCount: countAt('minimum'), maxCount: countAt('maximum') };
  return [{ pool: name, ...fewestNodes(pool, settings), ...range }, assumed];
}

function answer(input: Input, settings: SizeSettings): [SizeAnswer, NotModelled[]] {
  const { pool: name, fit, resources, shrink, survive } = settings;
  if (shrink && (resources || name === undefined))
    throw new InputError('--shrink goes with --pool, and not with --resources');
  if (name !== undefined && fit === undefined) return poolAnswer(input, settings, name);
  if (fit === undefined || name !== undefined) throw new InputError('give either --pool or --fit');
  if (resources) throw new InputError('--resources goes with --pool');
  const prepared = prepare(input, settings);
  const assumed = checkLoss(prepared.world, survive);
  return [mostThatFit(input, prepared, fit, settings), assumed];
}

/** The fewest or smallest nodes of a pool, or the most replicas of a workload, that survive a loss. */
export function size(input: Input, options: SizeOptions): Sizing {
  const { survive = 'node', seed = 0, waivers } = options;
  const settings = { ...options, survive, seed, fixedNodes: true, requirements: new SizeRequirements(seed, waivers) };
  const [{ pool, fit, count, limitedBy, certainty, reason, coverage, notModelled, ...rest }, assumed] = answer(
    input,
    settings,
  );
  return {
    apiVersion: API_VERSION,
    kind: 'Sizing',
    ...(fit ? { fit } : { pool }),
    survive: settings.survive,
    count,
    limitedBy,
    certainty,
    reason,
    ...rest,
    // Where the count is fixed, a Requirement that is missed anyway is no part of the answer.
    leftOut: [
      ...rest.leftOut,
      ...(settings.requirements.beyondHelp ?? []).filter((each) => !rest.beyondHelp.includes(each)),
    ],
    coverage,
    // Sizing a pool takes every pod off its node, so none was Pending in the input for that reason.
    notModelled: [...assumed, ...notModelled.filter((each) => fit ?? each.reason !== PENDING_FITS)],
  };
}
