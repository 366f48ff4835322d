// OpenShift's logging: a LokiStack stores what the collectors of a ClusterLogForwarder send.
import { flag, list, oneOf, someFields, text, integer } from '../../../model/decode.ts';
import { valueAt } from '../../../model/patch.ts';
import type { WorkloadSpec } from '../../../model/workload-spec.ts';
import { MASTER } from '../../topology/roles.ts';
import type { OperatorKind, ResourceContext } from '../operator-kind.ts';
import { withNodeSelector, withPodSpec } from '../read.ts';
import type { PodsDeclaration } from '../workload-kind.ts';
import { withDefaultRequests } from './requests.ts';

const SIZES = ['1x.pico', '1x.extra-small', '1x.small', '1x.medium'];

/** Each component's field, replicas, and cores/GiB at each of the sizes. */
const LOKI: Record<string, [string, number, string]> = {
  ingester: ['ingester', 3, '.5/3 1/5.25 2.5/13.25 6/30'],
  querier: ['querier', 2, '.75/1.5 1.5/3 4/4 6/10'],
  distributor: ['distributor', 2, '.5/500Mi 1/1 2/2 2/2'],
  'query-frontend': ['queryFrontend', 2, '.5/500Mi 1/1 4/2.5 4/2.5'],
  gateway: ['gateway', 2, '.5/500Mi .5/500Mi 1/1 1/1'],
  'index-gateway': ['indexGateway', 2, '.15/250Mi .5/1 1/2 1/2'],
  compactor: ['compactor', 1, '.5/500Mi 1/2 2/4 2/4'],
  ruler: ['ruler', 2, '.5/1 1/2 4/8 8/16'],
};
const STATEFUL = new Set(['ingester', 'index-gateway', 'compactor', 'ruler']);

function lokiComponent([name, [field, defaultReplicas]]: [string, [string, number, string]]): PodsDeclaration & {
  name: string;
} {
  const at = `spec.template.${field}`;
  return {
    name,
    replicas: `${at}.replicas`,
    defaultReplicas,
    labels: {
      'app.kubernetes.io/name': 'lokistack',
      'app.kubernetes.io/instance': '{name}',
      'app.kubernetes.io/component': name === 'gateway' ? 'lokistack-gateway' : name,
    },
    fields: {
      nodeSelector: `${at}.nodeSelector`,
      tolerations: `${at}.tolerations`,
      podAntiAffinity: `${at}.podAntiAffinity`,
    },
    antiAffinity: 'Preferred',
    ...(STATEFUL.has(name) && {
      identity: 'Stable',
      storage: [{ name: 'storage', storageClassName: 'spec.storageClassName', defaultSize: '10Gi' }],
    }),
    ...(name !== 'compactor' && { podDisruptionBudget: { maxUnavailable: 1 } }),
    ...(name === 'ruler' && { when: 'spec.rules.enabled' }),
  };
}

interface LokiSpec {
  size?: string;
  replication?: { zones?: { maxSkew?: number; topologyKey: string }[] };
}

function replicasAt(size: string, name: string): number {
  if (size === '1x.demo') return name === 'gateway' ? 2 : 1;
  return size === '1x.medium' && name === 'querier' ? 3 : LOKI[name]![1];
}

function sizedLoki(workload: WorkloadSpec, { object }: ResourceContext): WorkloadSpec {
  const { size = '1x.demo', replication } = (object.spec ?? {}) as LokiSpec;
  const name = workload.ref.component!;
  const topologySpreadConstraints = replication?.zones?.map(({ maxSkew = 1, topologyKey }) => ({
    maxSkew,
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule' as const,
    labelSelector: workload.selector,
  }));
  const sized = withDefaultRequests(workload, LOKI[name]![2].split(' ')[SIZES.indexOf(size)]);
  const replicas = (valueAt(object, workload.paths.replicas!) as number | undefined) || replicasAt(size, name);
  return {
    ...withNodeSelector(withPodSpec(sized, { topologySpreadConstraints }), { 'kubernetes.io/os': 'linux' }),
    replicas,
  };
}

const ALWAYS_TOLERATED = [MASTER, 'node.kubernetes.io/disk-pressure'].map((key) => ({
  key,
  operator: 'Exists' as const,
  effect: 'NoSchedule' as const,
}));

function collector(workload: WorkloadSpec): WorkloadSpec {
  const tolerations = [...ALWAYS_TOLERATED, ...(workload.template.spec?.tolerations ?? [])];
  return withNodeSelector(withPodSpec(workload, { tolerations, priorityClassName: 'system-node-critical' }), {
    'kubernetes.io/os': 'linux',
  });
}

export const LOGGING: OperatorKind[] = [
  {
    group: 'loki.grafana.com',
    kind: 'LokiStack',
    components: Object.entries(LOKI).map(lokiComponent),
    reads: {
      'spec.size': oneOf('1x.demo', ...SIZES),
      'spec.rules.enabled': flag,
      'spec.replication.zones': list(someFields({ maxSkew: integer(1), topologyKey: text })),
    },
    refine: sizedLoki,
  },
  {
    group: 'observability.openshift.io',
    kind: 'ClusterLogForwarder',
    identity: 'PerNode',
    container: 'collector',
    labels: { 'app.kubernetes.io/component': 'collector', 'app.kubernetes.io/instance': '{name}' },
    fields: Object.fromEntries(
      ['resources', 'nodeSelector', 'affinity', 'tolerations'].map((part) => [part, `spec.collector.${part}`]),
    ),
    defaultResources: { requests: { cpu: '500m', memory: '64Mi' } },
    rollout: { maxUnavailable: '100%' },
    refine: collector,
  },
];
