import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import { Documents } from '../model/document.ts';
import type { Input } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { Node } from '../model/node.ts';
import { listOf } from '../model/words.ts';
import { annotatedPool, nodesInPool, poolOf } from '../platforms/node-pool.ts';
import { installConfigsIn } from '../platforms/openshift/installer/install-config.ts';
import { designIn, topologiesIn } from '../platforms/topology/design.ts';
import { countOf, roleOf } from '../platforms/topology/topology.ts';
import type { Design, Pool } from '../platforms/topology/topology.ts';
import { prepare, requireNodes } from '../prepare/prepare.ts';
import type { Options, Preparation, Prepared } from '../prepare/prepare.ts';
import { clonedPool } from './cloned-pool.ts';
import type { NodeSize, SizeOptions } from './sizing.ts';
import { clusterConfig, withRelease } from '../platforms/openshift/config.ts';
import { SITE_KINDS } from '../platforms/openshift/installer/site.ts';
import { countsOf } from '../platforms/topology/derive.ts';
import { type Size, supportedSize } from '../platforms/topology/sizes.ts';

/** A node pool whose node count and node size can be changed. */
export interface ResizablePool {
  current: number;
  /** The minimum node count: one, or the number of nodes that have a pod tied to them. */
  least: number;
  /** The cluster before any pod is scheduled, with every zone and kind of node that the pool has. */
  survey: World;
  has: (node: Node) => boolean;
  /** The smallest machine that the platform supports in this pool. */
  minimum?: Size;
  /** The input with that many nodes in the pool, each of the given capacity. */
  prepare: (count: number, size?: NodeSize) => Prepared;
}

/** Resizes a Topology's pool. The cluster is regenerated for each count, as the platform's components depend on it. */
function designedPool(input: Input, options: Options, design: Design, pool: Pool): ResizablePool {
  const given = new Documents(input.documents);
  const sites = SITE_KINDS.flatMap(({ kind, group }) => given.of(kind, group));
  const replaced = new Set<unknown>([...topologiesIn(given), ...installConfigsIn(given), ...sites]);
  const others = input.documents.filter((document) => !replaced.has(document));
  const { spec } = design.object;
  const resize: ResizablePool['prepare'] = (count, size) => {
    const pools = spec.pools.map((each) => (each === pool ? { ...pool, ...size, count } : each));
    const object = { ...design.object, spec: { ...spec, pools }, status: undefined };
    return prepare(
      { ...input, documents: [{ object, source: design.source }, ...others] },
      { ...options, compared: options.compared ?? design.object.status.preset !== undefined },
    );
  };
  return {
    current: countOf(pool),
    least: 1,
    minimum:
      spec.platform === 'OpenShift'
        ? supportedSize(
            roleOf(pool),
            countsOf(spec.pools),
            clusterConfig(new Documents(withRelease(others, options.openshiftVersion))).version,
          )
        : undefined,
    survey: resize(Math.max(1, countOf(pool), pool.zones?.length ?? 0)).world,
    has: (node) => annotatedPool(node) === pool.name,
    prepare: resize,
  };
}

/** A preset's pools are cloned for a count, and built anew only for a size. */
function designedPools(design: Design | undefined, nodes: readonly Node[], { resources }: SizeOptions): Pool[] {
  return design && (!design.object.status.preset || resources) && nodes.every(annotatedPool)
    ? design.object.spec.pools
    : [];
}

export function findPool(input: Input, options: SizeOptions & Preparation, name: string): ResizablePool {
  const { world, documents, platform } = prepare(input, options);
  const { groups } = platform.nodeGroups;
  const { nodes } = world.cluster;
  const design = designIn(documents);
  const pools = designedPools(design, nodes, options);
  const members = nodesInPool(nodes, name, groups);
  const names = pools.some((pool) => pool.name === name) ? [name] : unique(members.map(annotatedPool));
  const pool = pools.find((each) => each.name === names[0]);
  if (design && pool && names.length === 1) return designedPool(input, options, design, pool);
  requireNodes(world);
  if (pool || members.length === 0) {
    const known = listOf(
      unique([
        ...[...pools, ...groups.filter((each) => each.members.length > 0)].map((each) => each.name),
        ...nodes.map(poolOf),
      ]),
      8,
    );
    throw new InputError(
      `${pool ? `${name} is more than one pool` : `there is no pool ${name}`}; the pools are ${known}`,
    );
  }
  const unsized = members.find(({ sized }) => !sized);
  if (unsized) throw new InputError(`the input does not say how large ${unsized.name} is, so its pool cannot be sized`);
  return clonedPool(input, options, world, members);
}
