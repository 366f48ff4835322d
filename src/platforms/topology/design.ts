// Decides which Topology is in effect, from the files, install-configs, inventories and preset that were given.
import { CLUSTER_REF, refOf } from '../../model/document.ts';
import type { Document, Documents, NotModelled } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { listOf } from '../../model/words.ts';
import { clusterConfig } from '../openshift/config.ts';
import { agentConfigIn, installConfigsIn } from '../openshift/installer/install-config.ts';
import { installTopology } from '../openshift/installer/install-topology.ts';
import type { PlatformOptions } from '../platform.ts';
import { deriveStatus } from './derive.ts';
import { presetTopology } from './presets.ts';
import { countOf, roleOf } from './topology.ts';
import type { Design, Pool, Topology, TopologySpec } from './topology.ts';
import { siteTopologies } from '../openshift/installer/site.ts';

export function topologiesIn(documents: Documents): readonly Document<Topology>[] {
  return documents.of<Topology>('Topology', 'stowage.dev');
}

/** The Topology that `withShape` resolved, if it has run. */
export function designIn(documents: Documents): Design | undefined {
  return topologiesIn(documents).find((document): document is Design => document.object.status !== undefined);
}

function atMostOne<T extends Document>(documents: readonly T[]): T | undefined {
  const [first, second] = documents;
  if (!first || !second) return first;
  throw new InputError(
    `this and ${first.source.file}:${first.source.line} each describe a cluster; give one at a time`,
    second.source,
  );
}

function matchingPool(pools: readonly Pool[], given: Pool): Pool | undefined {
  const role = roleOf(given);
  const isUnique = role === 'ControlPlane' || role === 'Arbiter';
  return pools.find(({ name }) => name === given.name) ?? pools.find((pool) => isUnique && roleOf(pool) === role);
}

/** The pools of an install-config or inventory, with what a Topology adds to them. Counts and roles do not change. */
function mergedPools(base: readonly Pool[], { object, source }: Document<Topology>, assumed: NotModelled[]): Pool[] {
  const pools = [...base];
  const assume = (reason: string): number => assumed.push({ object: refOf(object), reason });
  for (const [at, given] of object.spec.pools.entries()) {
    const pool = matchingPool(pools, given);
    if (pool) {
      const count = countOf(pool);
      if ((given.count ?? count) !== count) assume(`pool ${pool.name} keeps its installed count of ${count}`);
      const [labels, taints] = [{ ...pool.labels, ...given.labels }, [...(pool.taints ?? []), ...(given.taints ?? [])]];
      pools[pools.indexOf(pool)] = { ...pool, ...given, name: pool.name, role: roleOf(pool), count, labels, taints };
    } else if (given.count === undefined && given.hosts === undefined) {
      const names = listOf(base.map(({ name }) => name));
      const problem = `there is no pool ${given.name} to add sizes to, only ${names}; a new pool needs a count`;
      throw new InputError(problem, source, ['spec', 'pools', at, 'name']);
    } else {
      assume(`pool ${given.name} is assumed to be added after the installation`);
      pools.push(given);
    }
  }
  return pools;
}

/** The Topology made from an install-config or inventory, and the one that the user wrote. */
function topologySources(
  documents: Documents,
  assumed: NotModelled[],
): Partial<Record<'installed' | 'written', Document<Topology>>> {
  const topologies = topologiesIn(documents);
  const agent = agentConfigIn(documents)?.object;
  const installs = installConfigsIn(documents).map((install) => installTopology(install, agent, assumed));
  return {
    installed: atMostOne([
      ...installs,
      ...siteTopologies(documents),
      ...topologies.filter(({ generated }) => generated),
    ]),
    written: atMostOne(topologies.filter(({ generated }) => !generated)),
  };
}

/** The name of the preset to use. A preset applies only if nothing in the input describes the nodes. */
function presetInUse(preset: string | undefined, hasNodes: boolean, assumed: NotModelled[]): string | undefined {
  if (preset === undefined || !hasNodes) return preset;
  assumed.push({ object: CLUSTER_REF, reason: `--topology ${preset} is not used, as the input has its own nodes` });
  return undefined;
}

/** The `--platform` flag and the cluster's own configuration objects override what a Topology says or implies. */
function withOverrides(
  given: TopologySpec,
  documents: Documents,
  { platform }: PlatformOptions,
): Pick<Design['object'], 'spec' | 'status'> {
  const config = clusterConfig(documents);
  const spec: TopologySpec = { platform: 'OpenShift', ...given };
  if (platform) spec.platform = platform === 'openshift' ? 'OpenShift' : 'Kubernetes';
  spec.provider = config.provider ?? spec.provider ?? 'None';
  const derived = deriveStatus(spec);
  const status = {
    ...derived,
    controlPlaneTopology: config.controlPlaneTopology ?? derived.controlPlaneTopology,
    infrastructureTopology: config.infrastructureTopology ?? derived.infrastructureTopology,
    mastersSchedulable: config.mastersSchedulable ?? derived.mastersSchedulable,
  };
  return { spec, status };
}

/** A preset's pools with the user's sizes. Its counts and zones stay, as they are what makes the shape. */
function sizedPools(preset: readonly Pool[], given: readonly Pool[]): Pool[] {
  const sized = preset.map((pool) => {
    const { hosts: _hosts, ...own } = given.find((each) => matchingPool(preset, each) === pool) ?? pool;
    const { name, role, count, zones } = pool;
    return { ...pool, ...own, name, role, count, zones, labels: { ...pool.labels, ...own.labels } };
  });
  const isExtra = (pool: Pool): boolean =>
    !matchingPool(preset, pool) &&
    pool.name !== 'worker' &&
    roleOf(pool) !== 'ControlPlane' &&
    roleOf(pool) !== 'Arbiter';
  return [...sized, ...given.filter(isExtra)];
}

function onPreset(
  name: string,
  { installed, written }: ReturnType<typeof topologySources>,
  assumed: NotModelled[],
): Document<Topology> {
  const preset = presetTopology(name);
  const given =
    installed && written
      ? mergedPools(installed.object.spec.pools, written, assumed)
      : (installed ?? written)?.object.spec.pools;
  const { spec } = preset.object;
  const { cpuPartitioningMode } = { ...written?.object.spec, ...installed?.object.spec };
  const own = {
    ...spec,
    ...(cpuPartitioningMode && { cpuPartitioningMode }),
    pools: sizedPools(spec.pools, given ?? []),
  };
  return { ...preset, object: { ...preset.object, spec: own } };
}

/** Whether the input says which nodes there are, and not only how large they are. */
function describesNodes({ installed, written }: ReturnType<typeof topologySources>): boolean {
  return (
    installed !== undefined ||
    (written?.object.spec.pools.some(({ count, hosts }) => count !== undefined || hosts) ?? false)
  );
}

/** Merges everything that describes the cluster into one Topology. */
export function resolveDesign(
  documents: Documents,
  options: PlatformOptions,
  assumed: NotModelled[],
): Design | undefined {
  const sources = topologySources(documents, assumed);
  const { installed, written } = sources;
  const hasNodes = documents.of('Node').length > 0 || (!options.compared && describesNodes(sources));
  const preset = presetInUse(options.topology, hasNodes, assumed);
  const base = preset === undefined ? (installed ?? written) : onPreset(preset, sources, assumed);
  if (!base) return undefined;

  // The installer derives the status from its own pools, so it is computed before a Topology adds any.
  const { spec, status } = withOverrides({ ...written?.object.spec, ...base.object.spec }, documents, options);
  if (preset !== undefined) status.preset = preset;
  else if (installed && written) spec.pools = mergedPools(spec.pools, written, assumed);
  const metadata = (written ?? base).object.metadata;
  return { object: { ...base.object, metadata, spec, status }, source: base.source, generated: true };
}
