// The Prometheus operator's custom resources, each of which becomes a StatefulSet for each shard.
import { integer } from '../../model/decode.ts';
import type { KubeObject } from '../../model/objects.ts';
import { podMetadata } from '../../model/schema/pod.ts';
import { claimTemplate } from '../../model/schema/workloads.ts';
import type { ClaimTemplate, WorkloadSpec } from '../../model/workload-spec.ts';
import type { OperatorKind } from './operator-kind.ts';
import { withPodLabels, withPodSpec } from './read.ts';

interface MonitoringSpec {
  shards?: number;
  podMetadata?: WorkloadSpec['template']['metadata'];
  storage?: { volumeClaimTemplate?: ClaimTemplate };
}

const SHARD = 'operator.prometheus.io/shard';
const RELOADER = { cpu: '10m', memory: '50Mi' };

function completed(workload: WorkloadSpec, object: KubeObject): WorkloadSpec {
  const { storage, podMetadata: written } = (object.spec ?? {}) as MonitoringSpec;
  const [main, ...others] = workload.template.spec!.containers!;
  const given = others.find(({ name }) => name === 'config-reloader');
  const reloader = { name: 'config-reloader', resources: { requests: RELOADER, limits: RELOADER }, ...given };
  const containers = [main!, reloader, ...others.filter((each) => each !== given)];
  const stateful = workload.stateful!;
  const claim = storage?.volumeClaimTemplate;
  const claims = claim ? [{ ...claim, metadata: { name: `${stateful.name}-db`, ...claim.metadata } }] : [];
  const { template } = withPodLabels(withPodSpec(workload, { containers }), {
    'app.kubernetes.io/managed-by': 'prometheus-operator',
  });
  const metadata = { ...template.metadata, annotations: written?.annotations };
  return { ...workload, template: { ...template, metadata }, stateful: { ...stateful, claims } };
}

/** Each shard holds other data, so each is a workload of its own. */
function sharded(workload: WorkloadSpec, object: KubeObject): WorkloadSpec[] {
  const shards = (object.spec as MonitoringSpec | undefined)?.shards || 1;
  const { ref, stateful, selector, operated } = workload;
  return Array.from({ length: shards }, (_, shard) => {
    const own = withPodLabels(workload, { [SHARD]: String(shard), 'operator.prometheus.io/name': ref.name });
    if (shards === 1) return own;
    const selected = { matchLabels: { ...selector?.matchLabels, [SHARD]: String(shard) } };
    return {
      ...own,
      ref: shard === 0 ? ref : { ...ref, component: `shard-${shard}` },
      selector: selected,
      stateful: { ...stateful!, name: shard === 0 ? stateful!.name : `${stateful!.name}-shard-${shard}` },
      operated: { ...operated!, adopts: selected },
    };
  });
}

function monitoringKind(kind: string, prefix: string, app: string, more: Partial<OperatorKind> = {}): OperatorKind {
  const hasShards = kind.startsWith('Prometheus');
  return {
    group: 'monitoring.coreos.com',
    kind,
    identity: 'Stable',
    replicas: 'spec.replicas',
    podSpec: 'spec',
    fields: { resources: 'spec.resources', image: 'spec.image', labels: 'spec.podMetadata.labels' },
    container: hasShards ? 'prometheus' : app,
    podName: `${prefix}-{name}`,
    labels: {
      'app.kubernetes.io/name': app,
      'app.kubernetes.io/instance': '{name}',
      ...(kind !== 'PrometheusAgent' && { [app]: '{name}' }),
    },
    reads: {
      'spec.shards': integer(0, 1000),
      'spec.podMetadata': podMetadata,
      'spec.storage.volumeClaimTemplate': claimTemplate,
    },
    placeable: true,
    refine: (workload, { object }) =>
      hasShards ? sharded(completed(workload, object), object) : completed(workload, object),
    ...more,
  };
}

export const PROMETHEUS_OPERATOR: OperatorKind[] = [
  monitoringKind('Prometheus', 'prometheus', 'prometheus'),
  monitoringKind('PrometheusAgent', 'prom-agent', 'prometheus-agent'),
  monitoringKind('Alertmanager', 'alertmanager', 'alertmanager', {
    defaultResources: { requests: { memory: '200Mi' } },
  }),
  monitoringKind('ThanosRuler', 'thanos-ruler', 'thanos-ruler', {
    defaultResources: { requests: { memory: '200Mi' } },
  }),
];
