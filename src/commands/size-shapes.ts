// Answers `size --resources` for whole designs: the smallest supported machines of each shape, and how it then fares.
import { check } from '../check/check.ts';
import type { Simulation } from '../check/simulation.ts';
import { simulate } from './simulate.ts';
import { sum, unique } from '../model/collections.ts';
import { Documents, type Input, type ObjectRef } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { amountOf } from '../model/quantity.ts';
import { annotatedPool } from '../platforms/node-pool.ts';
import { topologiesIn } from '../platforms/topology/design.ts';
import { countOf, type Pool } from '../platforms/topology/topology.ts';
import { API_VERSION, type Coverage, prepare } from '../prepare/prepare.ts';
import { simulateUpgrade, type Verdict } from '../upgrade/simulate-upgrade.ts';
import { size } from '../size/index.ts';
import type { SizeOptions } from '../size/sizing.ts';

export interface SizedPool {
  name: string;
  count: number;
  /** Whole CPUs, and GiB, of each machine. Null if no size is enough. */
  cpu: number | null;
  memory: number | null;
  limitedBy: string;
  /** What the loss of one of its nodes does to your own workloads, at worst. */
  loss: { apiSurvives: boolean; down: ObjectRef[]; staysDown: ObjectRef[] };
}

export interface SizedShape {
  name: string;
  pools: SizedPool[];
  cpu: number;
  memory: number;
  /** The errors that `check` still finds at these sizes, which no size removes. */
  errors: { rule: string; object: ObjectRef }[];
  upgrade: Verdict;
}

export interface ShapeSizing {
  apiVersion: typeof API_VERSION;
  kind: 'ShapeSizing';
  shapes: SizedShape[];
  coverage: Coverage;
}

const AMPLE = { cpu: 256, memory: 1024 };
const MOST_LOSSES = 3;

type Sizes = Map<string, { cpu: number; memory: number }>;

function withSizes(input: Input, pools: readonly Pool[], sizes: Sizes): Input {
  const [written] = topologiesIn(new Documents(input.documents)).filter(({ generated }) => !generated);
  const sized = pools.map((pool) => {
    const { cpu, memory } = sizes.get(pool.name) ?? AMPLE;
    const own = written?.object.spec.pools.find(({ name }) => name === pool.name);
    return { ...(own ?? { name: pool.name, role: pool.role }), instanceType: undefined, cpu, memory: `${memory}Gi` };
  });
  const { apiVersion = API_VERSION, metadata = { name: 'sizes' }, spec } = written?.object ?? {};
  const object = { apiVersion, kind: 'Topology', metadata, spec: { ...spec, pools: sized } };
  const others = input.documents.filter((each) => each !== written);
  return { ...input, documents: [{ object, source: written?.source ?? { file: '<sizes>', line: 1 } }, ...others] };
}

function worstLoss(losses: readonly Simulation[]): SizedPool['loss'] {
  const each = losses.map(({ completes, impact }) => {
    const down = impact.filter(({ partOf, mayGoDown, downSeconds }) => !partOf && !mayGoDown && downSeconds !== 0);
    const staysDown = down.filter(({ downSeconds }) => downSeconds === null);
    return {
      apiSurvives: completes,
      down: down.map(({ object }) => object),
      staysDown: staysDown.map(({ object }) => object),
    };
  });
  return each.toSorted((a, b) => b.staysDown.length - a.staysDown.length || b.down.length - a.down.length)[0]!;
}

function sizedShape(input: Input, options: SizeOptions): SizedShape {
  const { platform, world } = prepare(input, options);
  const { nodes } = world.cluster;
  if (!platform.design || !nodes.every(annotatedPool))
    throw new InputError(
      '--resources without --pool sizes a design; give --topology, a Topology or an install-config, and no nodes',
    );
  const pools = platform.design.object.spec.pools.filter((pool) => countOf(pool) > 0);
  const survive = nodes.length === 1 ? 'none' : options.survive;
  const sizes: Sizes = new Map();
  const limits = new Map<string, string>();
  // The pools that cost least come first, so that the others are left with what those do not take.
  for (const { name } of pools.toSorted((a, b) => Number(b.role === 'Arbiter') - Number(a.role === 'Arbiter'))) {
    const { resources, limitedBy } = size(withSizes(input, pools, sizes), {
      ...options,
      pool: name,
      resources: true,
      survive,
    });
    limits.set(name, limitedBy);
    if (resources)
      sizes.set(name, {
        cpu: Math.ceil(amountOf('cpu', resources.cpu) / 1000),
        memory: Math.ceil(amountOf('memory', resources.memory) / 2 ** 30),
      });
  }
  const sized = withSizes(input, pools, sizes);
  const rows = pools.map((pool): SizedPool => {
    const { name } = pool;
    const lost = nodes.filter((node) => annotatedPool(node) === name).slice(0, MOST_LOSSES);
    const loss = worstLoss(lost.map((node) => simulate(sized, { ...options, disruptions: [{ lose: node.name }] })));
    return {
      name,
      count: countOf(pool),
      cpu: null,
      memory: null,
      ...sizes.get(name),
      limitedBy: limits.get(name)!,
      loss,
    };
  });
  return {
    name: options.topology ?? platform.design.object.metadata.name,
    pools: rows,
    cpu: sum(rows, ({ count, cpu }) => count * (cpu ?? 0)),
    memory: sum(rows, ({ count, memory }) => count * (memory ?? 0)),
    errors: check(sized, options).findings.flatMap(({ severity, rule, object }) =>
      severity === 'error' ? { rule, object } : [],
    ),
    upgrade: simulateUpgrade(sized, options).upgrade.verdict,
  };
}

/** Sizes every pool of each preset or, with none, of the input's own design. */
export function sizeShapes(input: Input, options: SizeOptions, topologies: readonly string[] = []): ShapeSizing {
  const each =
    topologies.length > 0
      ? unique(topologies).map((topology) => ({ ...options, topology, compared: true }))
      : [options];
  return {
    apiVersion: API_VERSION,
    kind: 'ShapeSizing',
    shapes: each.map((own) => sizedShape(input, own)),
    coverage: prepare(input, each[0]).coverage,
  };
}
