// The Prometheus operator's custom resources, each of which becomes a StatefulSet.
import { CONTROLLERS } from '../../model/controller.ts';
import { fields, flag, integer, text } from '../../model/decode.ts';
import type { Container, KubeObject, PodSpec, PodTemplateSpec } from '../../model/objects.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labels } from '../../model/schema/metadata.ts';
import { resources } from '../../model/schema/resources.ts';
import {
  affinity,
  containers,
  podMetadata,
  tolerations,
  topologySpreadConstraints,
  volumes,
} from '../../model/schema/pod.ts';
import { claimTemplate, defineWorkload } from '../../model/schema/workloads.ts';
import type { WorkloadReader } from '../../model/workload-kinds.ts';
import { strategyOf, workloadIdentity } from '../../model/workload-spec.ts';
import type { ClaimTemplate, WorkloadSpec } from '../../model/workload-spec.ts';

interface MonitoringSpec extends PodSpec {
  replicas?: number;
  shards?: number;
  image?: string;
  podMetadata?: PodTemplateSpec['metadata'];
  storage?: { volumeClaimTemplate?: ClaimTemplate };
}

/** The Prometheus operator's kinds: the prefix of the StatefulSet that each becomes, and its main container. */
const MONITORING: Record<string, { prefix: string; app: string; container: string }> = {
  Prometheus: { prefix: 'prometheus', app: 'prometheus', container: 'prometheus' },
  PrometheusAgent: { prefix: 'prom-agent', app: 'prometheus-agent', container: 'prometheus' },
  Alertmanager: { prefix: 'alertmanager', app: 'alertmanager', container: 'alertmanager' },
  ThanosRuler: { prefix: 'thanos-ruler', app: 'thanos-ruler', container: 'thanos-ruler' },
};

function read(object: KubeObject): WorkloadSpec[] {
  const spec = (object.spec ?? {}) as MonitoringSpec;
  const { prefix, app, container } = MONITORING[object.kind]!;
  const { name } = object.metadata;
  const own = { 'app.kubernetes.io/name': app, 'app.kubernetes.io/instance': name, [app]: name };
  const labels = { 'app.kubernetes.io/managed-by': 'prometheus-operator', ...spec.podMetadata?.labels, ...own };
  const reloader = { cpu: '10m', memory: '50Mi' };
  const builtIn: Container[] = [
    { name: container, image: spec.image, resources: spec.resources },
    { name: 'config-reloader', resources: { requests: reloader, limits: reloader } },
  ];
  const given = spec.containers ?? [];
  const containers = [
    ...builtIn.map((each) => ({ ...each, ...given.find((override) => override.name === each.name) })),
    ...given.filter((each) => builtIn.every((other) => other.name !== each.name)),
  ];
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName, hostNetwork } = spec;
  const placement = { nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName, hostNetwork };
  const claim = spec.storage?.volumeClaimTemplate;
  const claims = claim ? [{ ...claim, metadata: { name: `${prefix}-${name}-db`, ...claim.metadata } }] : [];
  return [
    {
      ...workloadIdentity(object),
      controller: CONTROLLERS.StatefulSet,
      template: {
        metadata: { labels, annotations: spec.podMetadata?.annotations },
        spec: { ...placement, containers, initContainers: spec.initContainers, volumes: spec.volumes },
      },
      selector: { matchLabels: own },
      replicas: (spec.replicas ?? 1) * (spec.shards || 1),
      strategy: strategyOf(CONTROLLERS.StatefulSet),
      stateful: { name: `${prefix}-${name}`, ordered: false, start: 0, claims },
      paths: { podSpec: ['spec'], podMetadata: ['spec', 'podMetadata'], replicas: ['spec', 'replicas'] },
    },
  ];
}

const monitoringSpec = fields(
  {
    replicas: integer(0),
    shards: integer(0),
    image: text,
    podMetadata: podMetadata,
    resources,
    containers: containers,
    initContainers: containers,
    nodeSelector: labels,
    affinity: affinity,
    tolerations: tolerations,
    topologySpreadConstraints: topologySpreadConstraints,
    priorityClassName: text,
    hostNetwork: flag,
    volumes: volumes,
    storage: fields({ volumeClaimTemplate: claimTemplate }),
  },
  { ignored: ['volumeMounts'] },
);

const GROUP = 'monitoring.coreos.com';

export const PROMETHEUS_KINDS: Kind[] = Object.keys(MONITORING).map((kind) =>
  defineWorkload(`${kind}.${GROUP}`, monitoringSpec),
);

export const PROMETHEUS_READERS: WorkloadReader[] = Object.keys(MONITORING).map((kind) => ({
  kind,
  group: GROUP,
  read,
  makes: 'StatefulSet',
  runsThroughChild: true,
}));
