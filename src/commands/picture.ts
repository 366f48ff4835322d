// Gathers the data for the HTML report's map of the cluster: its zones and nodes, and the effect of each failure.
import { evictionRefusal } from '../control-plane/apiserver/eviction.ts';
import { etcdNodes } from '../control-plane/etcd-quorum.ts';
import type { World } from '../control-plane/world.ts';
import { CPU, MEMORY } from '../model/cluster.ts';
import { compareText, groupBy, sum } from '../model/collections.ts';
import type { Input } from '../model/document.ts';
import { NodeState } from '../model/node.ts';
import type { Node } from '../model/node.ts';
import type { Workload } from '../model/pod.ts';
import { seeded } from '../model/random.ts';
import { describeRoles } from '../platforms/node-pool.ts';
import type { Platform } from '../platforms/platform.ts';
import { prepare } from '../prepare/prepare.ts';
import type { Options } from '../prepare/prepare.ts';
import { zonesOf } from '../rules/shared/scenarios.ts';
import type { Progress } from '../rules/shared/scenarios.ts';
import { convergence } from '../scenario/converge.ts';
import { drainable } from '../scenario/drain.ts';
import { play } from '../scenario/run.ts';
import { playFailure } from './picture-failure.ts';
import type { FailureTarget, PlayedFailure } from './picture-failure.ts';

/** A node or, in a large cluster, all the nodes of one pool in one zone. */
export interface Box {
  nodes: Node[];
  /** The node to drain and lose: the one with the most pods, preferring a node with a pod that cannot be evicted. */
  node: Node;
  /** Its nodes' roles. */
  pool: string;
  /** How many of its nodes hold an etcd member, are cordoned, or are not Ready. */
  members: number;
  cordoned: number;
  down: number;
  /** Requests as a share of what is allocatable. Undefined where the input gives no size. */
  cpu: number | undefined;
  memory: number | undefined;
  pods: number;
  /** Undefined where the platform never drains, or the node is down already. */
  drain: PlayedFailure | undefined;
  loss: PlayedFailure;
}

export interface Zone {
  name: string | undefined;
  boxes: Box[];
  /** The effect of losing the zone. Undefined unless the nodes are in at least two zones. */
  loss: PlayedFailure | undefined;
}

/** The cluster as `plan` leaves it, and what each drain and loss then does. */
export interface Picture {
  platform: Platform;
  zones: Zone[];
  /** Whether boxes stand for pools rather than nodes. */
  summarised: boolean;
  /** How many pods of each workload have no node. */
  pending: Map<Workload, number>;
}

interface PictureOptions extends Options {
  onProgress?: Progress;
}

const MOST_NODES = 600;

function boxOf(world: World, nodes: Node[], fail: (target: FailureTarget) => PlayedFailure): Box {
  const { cluster, hooks } = world;
  const blocking = nodes.filter((each) => drainable(each).some((pod) => evictionRefusal(pod)));
  const node = (blocking.length > 0 ? blocking : nodes).reduce((most, each) =>
    each.pods.length > most.pods.length ? each : most,
  );
  const sized = nodes.filter((each) => each.sized);
  const share = (resource: number): number | undefined => {
    const { allocatable, requested } = cluster.resources[resource]!;
    const all = sum(sized, ({ index }) => allocatable[index]!);
    return all > 0 ? sum(sized, ({ index }) => requested[index]!) / all : undefined;
  };
  const target = { name: node.name, isZone: false, nodes: [node] };
  return {
    nodes,
    node,
    pool: describeRoles(node),
    members: nodes.filter((each) => etcdNodes(world).includes(each)).length,
    cordoned: nodes.filter((each) => cluster.is(each, NodeState.Cordoned)).length,
    down: nodes.filter(({ ready }) => !ready).length,
    cpu: share(CPU),
    memory: share(MEMORY),
    pods: sum(nodes, ({ pods }) => pods.length),
    drain: hooks.neverDrains || !node.ready ? undefined : fail({ ...target, action: 'drain' }),
    loss: fail({ ...target, action: 'lose' }),
  };
}

export function picture(input: Input, options: PictureOptions = {}): Picture {
  const { seed = 0, onProgress } = options;
  const { world, platform } = prepare(input, options);
  const { nodes, pending } = world.cluster;
  if (nodes.length > 0) play(world, convergence(world), { random: seeded(seed) });
  const summarised = nodes.length > MOST_NODES;
  const fail = (target: FailureTarget): PlayedFailure => playFailure(world, target, seed);
  const byZone = [...groupBy(nodes, ({ zone }) => zone)].sort(([a = '~'], [b = '~']) => compareText(a, b));
  const zones = byZone.map(([name, members], at): Zone => {
    onProgress?.('Drawing the cluster', at, byZone.length);
    const groups = groupBy(members, (node) => (summarised ? describeRoles(node) : node.name));
    const boxes = [...groups.values()].map((group) => boxOf(world, group, fail));
    const canBeLost = name !== undefined && world.derived(zonesOf).length > 0;
    return {
      name,
      boxes: boxes.sort(
        (a, b) =>
          b.members - a.members || +(a.pool === 'arbiter') - +(b.pool === 'arbiter') || compareText(a.pool, b.pool),
      ),
      loss: canBeLost ? fail({ action: 'lose', name, isZone: true, nodes: members }) : undefined,
    };
  });
  const waiting = [...groupBy(pending, ({ template }) => template.workload)];
  return { platform, zones, summarised, pending: new Map(waiting.map(([workload, pods]) => [workload, pods.length])) };
}
