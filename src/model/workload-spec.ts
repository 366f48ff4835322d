import type * as api from './objects.ts';
import { groupOf, refOf } from './document.ts';
import type { FieldPath, ObjectRef } from './document.ts';

export type Controller = 'Deployment' | 'ReplicaSet' | 'StatefulSet' | 'DaemonSet' | 'Job';

export interface Strategy {
  type: 'RollingUpdate' | 'Recreate' | 'OnDelete';
  maxSurge: api.IntOrPercent;
  maxUnavailable: api.IntOrPercent;
  partition: number;
}

export interface ClaimTemplate {
  metadata?: Partial<api.ObjectMeta>;
  spec?: api.ClaimSpec;
}

/** What an object asks for, with the differences between the workload kinds taken out. */
export interface WorkloadSpec {
  ref: ObjectRef;
  /** Whose rules make and replace the pods. Absent for a bare Pod. */
  controller?: Controller;
  labels: api.Labels;
  template: api.PodTemplateSpec;
  selector?: api.LabelSelector;
  /** As written. The API server makes an absent count 1. */
  replicas?: number;
  /** Absent where a change of template replaces no pod. */
  strategy?: Strategy;
  stateful?: { name: string; ordered: boolean; start: number; claims: ClaimTemplate[] };
  /** Where these fields lie in the object, for edits. */
  paths: { podSpec: FieldPath; podMetadata: FieldPath; replicas?: FieldPath; strategy?: FieldPath };
}

interface RawStrategy {
  type?: string;
  rollingUpdate?: Partial<Strategy>;
  rollingParams?: Partial<Strategy>;
}

interface RawSpec extends api.PodSpec {
  replicas?: number;
  template?: api.PodTemplateSpec;
  selector?: api.LabelSelector;
  strategy?: RawStrategy;
  updateStrategy?: RawStrategy;
  podManagementPolicy?: string;
  ordinals?: { start?: number };
  volumeClaimTemplates?: ClaimTemplate[];
  parallelism?: number;
  completions?: number;
  suspend?: boolean;
  jobTemplate?: { spec?: RawSpec };
  install?: { spec?: { deployments?: { name: string; label?: api.Labels; spec: RawSpec }[] } };
  shards?: number;
  image?: string;
  podMetadata?: api.PodTemplateSpec['metadata'];
  storage?: { volumeClaimTemplate?: ClaimTemplate };
}

type Base = Pick<WorkloadSpec, 'ref' | 'labels'>;

function strategyOf(raw: RawStrategy = {}, maxSurge: api.IntOrPercent, maxUnavailable: api.IntOrPercent): Strategy {
  const type = raw.type === 'Recreate' || raw.type === 'OnDelete' ? raw.type : 'RollingUpdate';
  return { type, maxSurge, maxUnavailable, partition: 0, ...raw.rollingUpdate, ...raw.rollingParams };
}

function templated(base: Base, controller: Controller, spec: RawSpec, at: FieldPath): WorkloadSpec {
  const paths: WorkloadSpec['paths'] = {
    podSpec: [...at, 'template', 'spec'],
    podMetadata: [...at, 'template', 'metadata'],
  };
  const workload: WorkloadSpec = { ...base, controller, template: spec.template ?? {}, selector: spec.selector, paths };
  if (controller === 'Job') {
    workload.replicas = spec.suspend ? 0 : Math.min(spec.parallelism ?? 1, spec.completions ?? Infinity);
    return workload;
  }
  if (controller !== 'DaemonSet') [workload.replicas, paths.replicas] = [spec.replicas, [...at, 'replicas']];
  if (controller === 'Deployment') {
    [workload.strategy, paths.strategy] = [strategyOf(spec.strategy, '25%', '25%'), [...at, 'strategy']];
  } else if (controller !== 'ReplicaSet') {
    [workload.strategy, paths.strategy] = [strategyOf(spec.updateStrategy, 0, 1), [...at, 'updateStrategy']];
  }
  if (controller === 'StatefulSet') {
    const [ordered, start] = [spec.podManagementPolicy !== 'Parallel', spec.ordinals?.start ?? 0];
    workload.stateful = { name: base.ref.name, ordered, start, claims: spec.volumeClaimTemplates ?? [] };
  }
  return workload;
}

/** The Prometheus operator's kinds: the prefix of the StatefulSet that each becomes, and its main container. */
const MONITORING: Record<string, { prefix: string; app: string; container: string }> = {
  Prometheus: { prefix: 'prometheus', app: 'prometheus', container: 'prometheus' },
  PrometheusAgent: { prefix: 'prom-agent', app: 'prometheus-agent', container: 'prometheus' },
  Alertmanager: { prefix: 'alertmanager', app: 'alertmanager', container: 'alertmanager' },
  ThanosRuler: { prefix: 'thanos-ruler', app: 'thanos-ruler', container: 'thanos-ruler' },
};

function monitoring(base: Base, spec: RawSpec): WorkloadSpec[] {
  const names = MONITORING[base.ref.kind];
  if (!names) return [];
  const { prefix, app, container } = names;
  const { name } = base.ref;
  const own = { 'app.kubernetes.io/name': app, 'app.kubernetes.io/instance': name, [app]: name };
  const labels = { 'app.kubernetes.io/managed-by': 'prometheus-operator', ...spec.podMetadata?.labels, ...own };
  const reloader = { cpu: '10m', memory: '50Mi' };
  const builtIn: api.Container[] = [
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
      ...base,
      controller: 'StatefulSet',
      template: {
        metadata: { labels, annotations: spec.podMetadata?.annotations },
        spec: { ...placement, containers, initContainers: spec.initContainers, volumes: spec.volumes },
      },
      selector: { matchLabels: own },
      replicas: (spec.replicas ?? 1) * (spec.shards || 1),
      strategy: strategyOf({}, 0, 1),
      stateful: { name: `${prefix}-${name}`, ordered: false, start: 0, claims },
      paths: { podSpec: ['spec'], podMetadata: ['spec', 'podMetadata'], replicas: ['spec', 'replicas'] },
    },
  ];
}

/** The workloads that an object holds: none, one, or for a ClusterServiceVersion several. */
export function workloadsIn(object: api.KubeObject): WorkloadSpec[] {
  const base = { ref: refOf(object), labels: object.metadata.labels ?? {} };
  const spec = (object.spec ?? {}) as RawSpec;
  const group = groupOf(object);
  if (group === 'monitoring.coreos.com') return monitoring(base, spec);
  switch (`${object.kind}.${group}`) {
    case 'Pod.':
      return [
        {
          ...base,
          template: { metadata: object.metadata, spec },
          paths: { podSpec: ['spec'], podMetadata: ['metadata'] },
        },
      ];
    case 'Deployment.apps':
    case 'ReplicaSet.apps':
    case 'StatefulSet.apps':
    case 'DaemonSet.apps':
    case 'Job.batch':
      return [templated(base, object.kind as Controller, spec, ['spec'])];
    case 'CronJob.batch':
      return [
        templated(base, 'Job', { ...spec.jobTemplate?.spec, suspend: spec.suspend }, ['spec', 'jobTemplate', 'spec']),
      ];
    case 'ReplicationController.':
    case 'DeploymentConfig.apps.openshift.io': {
      const selector = { matchLabels: (spec.selector as api.Labels | undefined) ?? spec.template?.metadata?.labels };
      return [templated(base, group ? 'Deployment' : 'ReplicaSet', { ...spec, selector }, ['spec'])];
    }
    case 'ClusterServiceVersion.operators.coreos.com':
      return (spec.install?.spec?.deployments ?? []).map(({ name, label = {}, spec: own }, at) => {
        const embedded = { ref: { ...base.ref, kind: 'Deployment', name }, labels: label };
        return templated(embedded, 'Deployment', own, ['spec', 'install', 'spec', 'deployments', at, 'spec']);
      });
    default:
      return [];
  }
}
