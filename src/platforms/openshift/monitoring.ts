// Models the cluster monitoring operator, which steers its workloads as two ConfigMaps say.
import { type Decoder, FieldError, fields, flag, isRecord } from '../../model/decode.ts';
import { type Document, type Documents, type FieldPath, isExported } from '../../model/document.ts';
import type { KubeObject, PodSpec, Resources } from '../../model/objects.ts';
import { sameValue, valueAt } from '../../model/patch.ts';
import { defineKind, type Kind } from '../../model/schema/kind.ts';
import { labels } from '../../model/schema/metadata.ts';
import { tolerations, topologySpreadConstraints } from '../../model/schema/pod.ts';
import { resources } from '../../model/schema/resources.ts';
import { claimTemplate } from '../../model/schema/workloads.ts';
import { selectsWorkload } from '../../model/selector.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';
import { Draft } from '../../placement/draft.ts';
import { labelsOf, type Owner } from '../../placement/target.ts';
import { STATUS_GROUP } from '../node-groups/kinds.ts';
import { generatedFrom, type Reconciled } from '../operated.ts';
import { workloadsIn } from '../workload-kinds.ts';
import { LINUX, userWorkloadMonitoring } from './catalog.ts';
import { controlledObjects } from './component.ts';
import { clusterConfig } from './config.ts';

const [PLATFORM, USER] = ['openshift-monitoring', 'openshift-user-workload-monitoring'];

/** The name of the ConfigMap in each namespace. */
export const MONITORING_CONFIGS: ReadonlyMap<string, string> = new Map([
  [PLATFORM, 'cluster-monitoring-config'],
  [USER, 'user-workload-monitoring-config'],
]);

const WEBHOOK = 'prometheusOperatorAdmissionWebhook';
const DEPLOYMENTS = [
  ...['thanosQuerier', 'metricsServer', 'monitoringPlugin', 'kubeStateMetrics', 'openshiftStateMetrics'],
  ...['telemeterClient', 'prometheusOperator', WEBHOOK],
];

/** By `kind namespace/name`, the key of each workload in config.yaml. */
const KEYS = new Map([
  [`Prometheus ${PLATFORM}/k8s`, 'prometheusK8s'],
  [`Alertmanager ${PLATFORM}/main`, 'alertmanagerMain'],
  [`Deployment ${PLATFORM}/prometheus-adapter`, 'k8sPrometheusAdapter'],
  [`Deployment ${PLATFORM}/grafana`, 'grafana'],
  [`DaemonSet ${PLATFORM}/node-exporter`, 'nodeExporter'],
  ...DEPLOYMENTS.map((key) => [`Deployment ${PLATFORM}/${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`, key] as const),
  [`Prometheus ${USER}/user-workload`, 'prometheus'],
  [`ThanosRuler ${USER}/user-workload`, 'thanosRuler'],
  [`Alertmanager ${USER}/user-workload`, 'alertmanager'],
  [`Deployment ${USER}/prometheus-operator`, 'prometheusOperator'],
]);

type Settings = PodSpec & { enabled?: boolean; volumeClaimTemplate?: unknown };
type Config = KubeObject<Record<string, Settings | undefined> & { enableUserWorkload?: boolean }>;

const settings = fields({
  enabled: flag,
  nodeSelector: labels,
  tolerations,
  topologySpreadConstraints,
  resources,
  volumeClaimTemplate: claimTemplate,
});
const known = fields({
  enableUserWorkload: flag,
  ...Object.fromEntries([...KEYS.values()].map((key) => [key, settings])),
});
const spec: Decoder = (value, manifest) => {
  if (!isRecord(value)) throw new FieldError('the config.yaml of this ConfigMap is not a valid YAML map');
  return known(value, manifest);
};

/** The config.yaml of one of the two ConfigMaps, with only what steers or sizes pods. */
export const MONITORING_CONFIG_KIND: Kind = defineKind(`MonitoringConfig.${STATUS_GROUP}`, 'Namespaced', { spec });

function configsIn(documents: Documents): readonly Document<Config>[] {
  return documents.of(MONITORING_CONFIG_KIND.kind, STATUS_GROUP);
}

export function monitoringKeyOf({
  kind,
  namespace,
  name,
}: {
  kind: string;
  namespace?: string;
  name: string;
}): string | undefined {
  return KEYS.get(`${kind} ${namespace}/${name}`);
}

function keyOf({ object: { kind, metadata } }: Document): string | undefined {
  return monitoringKeyOf({ kind, ...metadata });
}

function managedIn(documents: readonly Document[], namespace: string | undefined): Document[] {
  return documents.filter((each) => each.object.metadata.namespace === namespace && keyOf(each));
}

/** The webhook is placed with the operator, and the node exporter runs everywhere. */
function settingsOf({ spec = {} }: Config, key: string): Settings {
  const own = spec[key] ?? {};
  if (key === 'nodeExporter') return { resources: own.resources };
  const { nodeSelector, tolerations: tolerated } = (key === WEBHOOK ? spec['prometheusOperator'] : own) ?? {};
  return { ...own, nodeSelector, tolerations: tolerated };
}

function pathsOf({ kind }: KubeObject): Record<string, FieldPath> {
  const isBuiltIn = kind === 'Deployment' || kind === 'DaemonSet';
  const pod = isBuiltIn ? ['spec', 'template', 'spec'] : ['spec'];
  return {
    ...Object.fromEntries(
      ['nodeSelector', 'tolerations', 'topologySpreadConstraints'].map((each) => [each, [...pod, each]]),
    ),
    resources: isBuiltIn ? [...pod, 'containers', 0, 'resources'] : ['spec', 'resources'],
    ...(!isBuiltIn && { volumeClaimTemplate: ['spec', 'storage', 'volumeClaimTemplate'] }),
  };
}

/** Each setting replaces the default. One that was there before and is gone now gives way to it. */
function configured({ object }: Document, now: Settings, before: Settings): Draft {
  const draft = new Draft(object);
  for (const [name, path] of Object.entries(pathsOf(object))) {
    const [wanted, had] = [now, before].map((each) => valueAt(each, [name]));
    const usual =
      name === 'nodeSelector' ? LINUX : name === 'resources' ? (valueAt(object, path) as Resources) : undefined;
    if (!sameValue(wanted, had)) draft.set(path, wanted ?? usual);
  }
  return draft;
}

export function monitoringOwners(documents: Documents): Owner[] {
  return configsIn(documents).flatMap((document) => {
    const { namespace = '', name } = document.object.metadata;
    return managedIn(documents.all, namespace).flatMap((managed): Owner | Owner[] => {
      const key = keyOf(managed)!;
      const isChild = ({ object: { metadata } }: Document): boolean =>
        metadata.ownerReferences?.some(
          (owner) => owner.kind === managed.object.kind && owner.name === managed.object.metadata.name,
        ) ?? false;
      const workloadOf = (object: KubeObject): WorkloadSpec =>
        workloadsIn(configured(managed, settingsOf(object as Config, key), {}).object)[0]!;
      const isSteered = key !== WEBHOOK && key !== 'nodeExporter';
      return {
        document,
        ref: { kind: 'ConfigMap', namespace, name, component: key },
        namespace,
        paths: {
          nodeSelector: ['spec', key, 'nodeSelector'],
          tolerations: ['spec', key, 'tolerations'],
          spread: ['spec', key, 'topologySpreadConstraints'],
        },
        isSelectedBy: (wanted) =>
          isSteered && selectsWorkload(wanted, namespace, ...labelsOf(workloadOf(document.object))),
        workloadOf,
        // The operator itself has no setting, and the cluster version operator would undo an edit.
        owns: (each) =>
          each === managed || isChild(each) || each.object.metadata.name === 'cluster-monitoring-operator',
      };
    });
  });
}

/** The empty ConfigMap of a cluster that has none, for a Placement to fill in. */
export function impliedMonitoringConfig(documents: Documents, namespace: string): Document[] {
  const name = MONITORING_CONFIGS.get(namespace);
  const [managed] = name ? managedIn(documents.all, namespace) : [];
  if (!managed || configsIn(documents).some(({ object }) => object.metadata.namespace === namespace)) return [];
  const object = {
    apiVersion: `${STATUS_GROUP}/v1`,
    kind: MONITORING_CONFIG_KIND.kind,
    metadata: { name: name!, namespace },
    spec: {},
  };
  return [{ object, source: { ...managed.source }, generated: true }];
}

/** What `enableUserWorkload` adds to a cluster that does not run it yet. */
function userWorkloads(documents: Documents): Document[] {
  const [main, user] = [PLATFORM, USER].map((namespace) =>
    configsIn(documents).find(({ object }) => object.metadata.namespace === namespace),
  );
  if (!main?.object.spec?.enableUserWorkload || managedIn(documents.all, USER).length > 0) return [];
  if (isExported(main.object) && (main.previous ?? main.object).spec?.enableUserWorkload) return [];
  const { infrastructureTopology, controlPlaneTopology } = clusterConfig(documents);
  const components = userWorkloadMonitoring(
    infrastructureTopology === 'SingleReplica' ? 1 : 2,
    controlPlaneTopology === 'External',
  );
  const wanted = components.filter(
    ({ kind }) => kind !== 'Alertmanager' || user?.object.spec?.['alertmanager']?.enabled,
  );
  return generatedFrom(main, wanted.flatMap(controlledObjects));
}

function reconciled({ object, previous, source, generated }: Document<Config>, document: Document): Reconciled {
  const key = keyOf(document)!;
  const now = settingsOf(object, key);
  if (!document.generated) {
    const running = previous ?? (isExported(object) ? object : undefined);
    return {
      patches: [{ document, edits: configured(document, now, running ? settingsOf(running, key) : {}).take() }],
    };
  }
  if (now.enabled === false) return { removed: [document] };
  const draft = configured(document, now, {});
  // A finding then leads to the ConfigMap, which is what a person can edit.
  return draft.take().length > 0
    ? { removed: [document], added: [{ ...document, object: draft.object, ...(!generated && { source }) }] }
    : {};
}

export function reconcileMonitoring(documents: Documents): Reconciled[] {
  const user = userWorkloads(documents);
  const steps = configsIn(documents).flatMap((config) =>
    managedIn([...documents.all, ...user], config.object.metadata.namespace).map((each) => reconciled(config, each)),
  );
  return [...steps, { added: user.filter((each) => !steps.some(({ removed }) => removed?.includes(each))) }];
}
