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

export function topologiesIn(documents: Documents): readonly Document<Topology>[] {
  return documents.of<Topology>('Topology', 'stowage.dev');
}

/** The Topology that `withShape` settled on, if it has run. */
export function designIn(documents: Documents): Design | undefined {
  return topologiesIn(documents).find((document): document is Design => document.object.status !== undefined);
}

function theOnly<T extends Document>(documents: readonly T[]): T | undefined {
  const [first, second] = documents;
  if (!first || !second) return first;
  throw new InputError(
    `this and ${first.source.file}:${first.source.line} each describe a cluster; give one at a time`,
    second.source,
  );
}

function counterpart(pools: readonly Pool[], given: Pool): Pool | undefined {
  const role = roleOf(given);
  const isUnique = role === 'ControlPlane' || role === 'Arbiter';
  return pools.find(({ name }) => name === given.name) ?? pools.find((pool) => isUnique && roleOf(pool) === role);
}

/** The pools of an install-config or inventory, with what a Topology adds to them. Their counts and roles stand. */
function refinedPools(base: readonly Pool[], { object, source }: Document<Topology>, assumed: NotModelled[]): Pool[] {
  const pools = [...base];
  const assume = (reason: string): number => assumed.push({ object: refOf(object), reason });
  for (const [at, given] of object.spec.pools.entries()) {
    const pool = counterpart(pools, given);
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
      assume(`pool ${given.name} is taken to be added after the installation`);
      pools.push(given);
    }
  }
  return pools;
}

/** Joins all that describes the cluster into one Topology. `preset` is used only when nothing else does. */
export function resolveDesign(
  documents: Documents,
  { topology: preset, platform }: PlatformOptions,
  assumed: NotModelled[],
): Design | undefined {
  const topologies = topologiesIn(documents);
  const agent = agentConfigIn(documents)?.object;
  const installs = installConfigsIn(documents).map((install) => installTopology(install, agent, assumed));
  const installed = theOnly([...installs, ...topologies.filter(({ generated }) => generated)]);
  const written = theOnly(topologies.filter(({ generated }) => !generated));
  const usesPreset = preset !== undefined && !installed && !written && documents.of('Node').length === 0;
  if (preset !== undefined && !usesPreset) {
    assumed.push({ object: CLUSTER_REF, reason: `--topology ${preset} is not used, as the input has its own nodes` });
  }
  const base = usesPreset ? presetTopology(preset) : (installed ?? written);
  if (!base) return undefined;

  const config = clusterConfig(documents);
  const { pools } = base.object.spec;
  const spec: TopologySpec = { platform: 'OpenShift', ...written?.object.spec, ...base.object.spec };
  if (platform) spec.platform = platform === 'openshift' ? 'OpenShift' : 'Kubernetes';
  spec.provider = config.provider ?? spec.provider ?? 'None';
  // The installer decides from its own pools, so one that is added later changes nothing here.
  const derived = deriveStatus(spec);
  const status = {
    ...derived,
    controlPlaneTopology: config.controlPlaneTopology ?? derived.controlPlaneTopology,
    infrastructureTopology: config.infrastructureTopology ?? derived.infrastructureTopology,
    mastersSchedulable: config.mastersSchedulable ?? derived.mastersSchedulable,
    ...(usesPreset && { preset }),
  };
  if (installed && written) spec.pools = refinedPools(pools, written, assumed);
  const metadata = (written ?? base).object.metadata;
  return { object: { ...base.object, metadata, spec, status }, source: base.source, generated: true };
}
