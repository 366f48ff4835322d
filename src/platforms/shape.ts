// Generates the nodes and platform components of a cluster that is only described, and does not exist yet.
import { CLUSTER_REF, Documents } from '../model/document.ts';
import type { Document, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { makeNode } from '../model/node.ts';
import { listOf } from '../model/words.ts';
import { GPU, INSTANCE_TYPE, instanceType } from './node-groups/instance-types.ts';
import { type Resized, withResizedGroups } from './node-groups/what-if.ts';
import { componentsOf } from './openshift/components.ts';
import { clusterConfig, withRelease } from './openshift/config.ts';
import { agentConfigIn, installConfigsIn } from './openshift/installer/install-config.ts';
import { inProfile } from './openshift/profiles.ts';
import { withSchedulableMasters } from './openshift/schedulable-masters.ts';
import type { Expansion, PlatformOptions } from './platform.ts';
import { countsOf } from './topology/derive.ts';
import { designIn, resolveDesign, topologiesIn } from './topology/design.ts';
import { topologyNodes } from './topology/nodes.ts';
import { withOwnNeeds } from './topology/own-labels.ts';
import { minimumSize } from './topology/sizes.ts';
import { countOf, roleOf } from './topology/topology.ts';
import type { Design, Pool } from './topology/topology.ts';
import { withNodeSettings } from './openshift/node-settings.ts';
import { statedRelease } from './openshift/release.ts';
import { identityOf } from '../model/overlay.ts';
import { generatedFrom } from './operated.ts';
import { cloudAgents } from './topology/clouds.ts';

function assumedSizes({ object: { spec } }: Design): string[] {
  const counts = countsOf(spec.pools);
  const sizes = spec.pools.flatMap((pool) => {
    const { cpu, memory } = minimumSize(roleOf(pool), counts);
    const missing = [pool.cpu === undefined && `${cpu} CPUs`, pool.memory === undefined && `${memory}Gi`];
    const size = missing.filter(Boolean).join(', ');
    return size && countOf(pool) > 0 ? `${pool.name} (${size})` : [];
  });
  if (sizes.length === 0) return [];
  return [`no size is given, so the documented minimum is used for ${listOf(sizes)}; a Topology can give sizes`];
}

/** Generates the design's nodes and, on OpenShift, its components. */
function generateCluster(design: Design, given: Document[], assumed: NotModelled[]): Document[] {
  const { spec, status } = design.object;
  const reasons = assumedSizes(design);
  if (status.fenced && spec.fencing === undefined)
    reasons.push('its two control-plane nodes are assumed to have fencing');
  const openshift = spec.platform === 'OpenShift';
  if (openshift)
    reasons.push("OpenShift's own components are counted, and no add-on whose resource is not in the input");
  assumed.unshift(...reasons.map((reason) => ({ object: CLUSTER_REF, reason })));
  const identities = new Set(given.map(({ object }) => identityOf(object)));
  const agents = cloudAgents(status.preset).filter((agent) => !identities.has(identityOf(agent)));
  const plain = topologyNodes(design, clusterConfig(new Documents(given)).version);
  const nodes = status.preset ? withOwnNeeds(plain, given, assumed) : plain;
  return [
    ...nodes,
    ...(openshift ? componentsOf(design, nodes.map(makeNode), new Documents(given)) : generatedFrom(design, agents)),
  ];
}

/** Gives each pool that names an instance type its size. */
function withInstanceSizes(design: Design): Design {
  const pools = design.object.spec.pools.map((pool, at): Pool => {
    const type = instanceType(pool.instanceType);
    if (pool.instanceType === undefined) return pool;
    if (!type && !(pool.cpu && pool.memory))
      throw new InputError(
        `the size of ${pool.instanceType} does not follow from its name; give cpu and memory too`,
        design.source,
        ['spec', 'pools', at, 'instanceType'],
      );
    const size = type && {
      cpu: type.cpu,
      memory: `${type.memory}Gi`,
      architecture: type.architecture,
      ...(type.gpus > 0 && { resources: { [GPU]: type.gpus } }),
    };
    return { ...size, ...pool, labels: { [INSTANCE_TYPE]: pool.instanceType, ...pool.labels } };
  });
  return { ...design, object: { ...design.object, spec: { ...design.object.spec, pools } } };
}

/** Adds the nodes and components that a preset, Topology or install-config describes, then resizes node groups as asked. */
export function withShape(all: Document[], options: PlatformOptions & { keepsLeaving?: boolean }): Resized {
  const designed = withDesign(withRelease(all, statedRelease(options.openshiftVersion)), options);
  const resized = withResizedGroups(withNodeSettings(new Documents(designed.documents)), options.keepsLeaving);
  return {
    ...resized,
    gaps: [...designed.gaps, ...resized.gaps],
    notModelled: [...designed.notModelled, ...resized.notModelled],
  };
}

function withDesign(all: Document[], options: PlatformOptions): Expansion {
  const documents = new Documents(all);
  if (designIn(documents)) return { documents: all, gaps: [], notModelled: [] };
  const notModelled: NotModelled[] = [];
  const resolved = resolveDesign(documents, options, notModelled);
  const design = resolved && withInstanceSizes(resolved);
  const hasNodes = documents.of('Node').length > 0;
  if (design && hasNodes) {
    const reason = `the input has nodes of its own, so ${design.source.file} adds none`;
    notModelled.splice(0, Infinity, { object: CLUSTER_REF, reason });
  }
  const controlPlane = design?.object.status.controlPlaneTopology ?? clusterConfig(documents).controlPlaneTopology;
  const joined = new Set<Document>(topologiesIn(documents));
  const given = inProfile(withSchedulableMasters(documents), controlPlane, notModelled).filter(
    (document) => !joined.has(document),
  );
  const gaps =
    agentConfigIn(documents) && installConfigsIn(documents).length === 0
      ? ['The agent-config has no install-config beside it, so its hosts are not used. Add install-config.yaml.']
      : [];
  if (!design) return { documents: given, gaps, notModelled };
  return {
    documents: [design, ...(hasNodes ? [] : generateCluster(design, given, notModelled)), ...given],
    gaps,
    notModelled,
  };
}
