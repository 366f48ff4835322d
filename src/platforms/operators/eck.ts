// Elastic Cloud on Kubernetes: an Elasticsearch has a StatefulSet for each node set, and a Kibana one Deployment.
import { sum } from '../../model/collections.ts';
import { type Decoder, fields, intOrPercent, text } from '../../model/decode.ts';
import { qualifiedName } from '../../model/document.ts';
import { type KubeObject, type PdbSpec, ZONE } from '../../model/objects.ts';
import type { Operated } from '../../model/operated.ts';
import { valueAt } from '../../model/patch.ts';
import { labelSelector } from '../../model/schema/metadata.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';
import type { Budget, OperatorKind, ResourceContext } from './operator-kind.ts';
import { keptApart, withOperated, withPodLabels, withPodSpec } from './read.ts';

interface NodeSet {
  count?: number;
  config?: { roles?: string[] };
  zoneAwareness?: { topologyKey?: string };
}

const PREFIX = 'elasticsearch.k8s.elastic.co';
const ROLES = ['master', 'data', 'ingest'];
const MEMORY = { requests: { memory: '2Gi' }, limits: { memory: '2Gi' } };

/** A node's settings may hold secrets, so only its roles are kept. Their keys may be nested or dotted. */
const roles: Decoder = (config) => {
  const setting = (name: string): unknown => valueAt(config, [`node.${name}`]) ?? valueAt(config, ['node', name]);
  const written = (setting('roles') ?? valueAt(config, ['roles'])) as string | string[] | undefined;
  const has = (role: string): boolean =>
    written === undefined ? String(setting(role)) !== 'false' : String(written).includes(role);
  return { roles: ROLES.filter(has) };
};

function quorumOf({ metadata, spec }: KubeObject): Operated['quorum'] {
  const { nodeSets = [] } = spec as { nodeSets?: NodeSet[] };
  const masters = sum(nodeSets, ({ count = 0, config }) => ((config?.roles ?? ROLES).includes('master') ? count : 0));
  const recognised = 'Of two master-eligible nodes only one votes, and the input does not say which.';
  return { name: `Elasticsearch ${metadata.name}`, ...(masters === 2 && { recognised }) };
}

function withDataClaim({ stateful, template }: WorkloadSpec): WorkloadSpec['stateful'] {
  const data = {
    metadata: { name: 'elasticsearch-data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const hasData =
    stateful!.claims.length > 0 || template.spec?.volumes?.some((volume) => volume.name === data.metadata.name);
  return hasData ? stateful : { ...stateful!, claims: [data] };
}

function refine(declared: WorkloadSpec, { object, item }: ResourceContext & { item: unknown }): WorkloadSpec {
  const { config: { roles: own = ROLES } = {}, zoneAwareness } = item as NodeSet;
  const { name } = object.metadata;
  const { affinity, topologySpreadConstraints: written = [] } = declared.template.spec!;
  const topologyKey = zoneAwareness?.topologyKey ?? ZONE;
  const spreads = zoneAwareness && written.every((each) => each.topologyKey !== topologyKey);
  const byZone = {
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule' as const,
    labelSelector: declared.selector,
  };
  const steered = withPodSpec(declared, {
    affinity: affinity ?? { podAntiAffinity: keptApart({ [`${PREFIX}/cluster-name`]: name }, false) },
    ...(spreads && { topologySpreadConstraints: [...written, byZone] }),
  });
  const labels = Object.fromEntries(ROLES.map((role) => [`${PREFIX}/node-${role}`, String(own.includes(role))]));
  const workload = withPodLabels(steered, { ...labels, 'common.k8s.elastic.co/type': 'elasticsearch' });

  return {
    ...withOperated(workload, { quorum: own.includes('master') ? quorumOf(object) : undefined }),
    stateful: withDataClaim(workload),
  };
}

function budgets({ object, workloads }: ResourceContext & { workloads: WorkloadSpec[] }): Budget[] {
  const written = (object.spec as KubeObject<{ podDisruptionBudget?: { spec?: PdbSpec } }>['spec'])
    ?.podDisruptionBudget;
  const name = `${object.metadata.name}-es-default`;
  const selector = { matchLabels: { [`${PREFIX}/cluster-name`]: object.metadata.name } };
  const resource = `Elasticsearch ${qualifiedName(object.metadata)}`;
  if (written) {
    const remedy = `Let spec.podDisruptionBudget.spec of ${resource} allow one disruption.`;
    return written.spec ? [{ name, spec: { selector, ...written.spec }, remedy }] : [];
  }
  const pods = (role?: string): number =>
    sum(workloads, ({ replicas = 0, template }) =>
      !role || template.metadata?.labels?.[`${PREFIX}/node-${role}`] === 'true' ? replicas : 0,
    );
  const single = pods() > 1 ? ROLES.find((role) => pods(role) === 1) : undefined;
  if (!single) return [{ name, spec: { selector, minAvailable: Math.max(0, pods() - 1) } }];
  const cause = `ECK's PodDisruptionBudget allows no eviction while the cluster has a single ${single} node`;
  const remedy = `Raise the count of a node set with the ${single} role in spec.nodeSets of ${resource}. If it may be down during a drain, set spec.podDisruptionBudget: {} instead.`;
  return [{ name, spec: { selector, minAvailable: pods() }, cause, remedy }];
}

export const ECK: OperatorKind[] = [
  {
    group: PREFIX,
    kind: 'Elasticsearch',
    plural: 'elasticsearches',
    components: [
      {
        forEach: 'spec.nodeSets',
        name: 'item.name',
        identity: 'Stable',
        replicas: 'item.count',
        defaultReplicas: 0,
        template: 'item.podTemplate',
        volumeClaimTemplates: 'item.volumeClaimTemplates',
        container: 'elasticsearch',
        defaultResources: MEMORY,
        podName: '{name}-es-{component}',
        labels: { [`${PREFIX}/cluster-name`]: '{name}', [`${PREFIX}/statefulset-name`]: '{name}-es-{component}' },
      },
    ],
    reads: {
      'spec.nodeSets[].config': roles,
      'spec.nodeSets[].zoneAwareness.topologyKey': text,
      'spec.podDisruptionBudget.spec': fields({
        selector: labelSelector,
        minAvailable: intOrPercent,
        maxUnavailable: intOrPercent,
      }),
    },
    refine,
    budgets,
  },
  {
    group: 'kibana.k8s.elastic.co',
    kind: 'Kibana',
    replicas: 'spec.count',
    template: 'spec.podTemplate',
    container: 'kibana',
    defaultResources: MEMORY,
    labels: { 'kibana.k8s.elastic.co/name': '{name}' },
  },
];
