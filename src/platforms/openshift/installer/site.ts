// Derives a Topology from the resources with which a hub cluster installs a site: a ClusterInstance or a SiteConfig.
import { groupBy } from '../../../model/collections.ts';
import { fields, list, oneOf, someFields, text } from '../../../model/decode.ts';
import type { Document, Documents } from '../../../model/document.ts';
import { InputError } from '../../../model/errors.ts';
import type { KubeObject, Labels } from '../../../model/objects.ts';
import { defineKind, type Kind } from '../../../model/schema/kind.ts';
import { labels } from '../../../model/schema/metadata.ts';
import { type Pool, PROVIDERS, type Topology, type TopologySpec } from '../../topology/topology.ts';

interface Site {
  clusterName?: string;
  platformType?: string;
  cpuPartitioningMode?: TopologySpec['cpuPartitioningMode'];
  nodes?: { hostName: string; role?: string; nodeLabels?: Labels }[];
}

const site = someFields({
  clusterName: text,
  platformType: text,
  cpuPartitioningMode: oneOf('None', 'AllNodes'),
  nodes: list(fields({ hostName: text, role: text, nodeLabels: labels }, { required: ['hostName'], unknown: 'drop' })),
});

export const SITE_KINDS: Kind[] = [
  defineKind('ClusterInstance.siteconfig.open-cluster-management.io', 'Namespaced', { spec: site }),
  defineKind('SiteConfig.ran.openshift.io', 'Namespaced', { spec: someFields({ clusters: list(site) }) }),
];

/** A pool has the labels that all its hosts share. */
function poolsOf({ nodes = [] }: Site, hasArbiters: boolean): Pool[] {
  const nameOf = (role = 'master'): string =>
    role === 'master' || (role === 'arbiter' && hasArbiters) ? role : 'worker';
  return [...groupBy(nodes, ({ role }) => nameOf(role || undefined))].map(([name, own]) => ({
    name,
    hosts: own.map(({ hostName }) => hostName),
    labels: Object.fromEntries(
      Object.entries(own[0]!.nodeLabels ?? {}).filter(([key, value]) =>
        own.every(({ nodeLabels }) => nodeLabels?.[key] === value),
      ),
    ),
  }));
}

/** Beside Nodes they belong to a hub, and describe other clusters than this one. */
export function siteTopologies(documents: Documents): Document<Topology>[] {
  const given = SITE_KINDS.flatMap(({ kind, group }) =>
    documents.of<KubeObject<Site & { clusters?: Site[] }>>(kind, group),
  );
  return (documents.of('Node').length > 0 ? [] : given).map(({ object, source }) => {
    const [own = {}, another] = object.spec?.clusters ?? [object.spec];
    if (another) throw new InputError('it describes several clusters; give each a SiteConfig of its own', source);
    if (!own.nodes?.length) throw new InputError('it lists no nodes', source);
    const provider =
      PROVIDERS.find((each) => each === own.platformType) ?? (own.nodes.length > 1 ? 'BareMetal' : 'None');
    const spec = {
      provider,
      pools: poolsOf(own, object.kind === 'ClusterInstance'),
      cpuPartitioningMode: own.cpuPartitioningMode,
    };
    const metadata = { name: own.clusterName ?? object.metadata.name };
    return { object: { apiVersion: 'stowage.dev/v1', kind: 'Topology', metadata, spec }, source, generated: true };
  });
}
