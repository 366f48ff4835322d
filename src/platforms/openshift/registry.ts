// Models the image registry operator, which turns its Config into the registry's Deployment.
import { fields, integer, text } from '../../model/decode.ts';
import { refOf } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import { HOSTNAME, ROLE_PREFIX, ZONE } from '../../model/objects.ts';
import type { KubeObject, PodSpec, TopologySpreadConstraint } from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labels } from '../../model/schema/metadata.ts';
import { resources } from '../../model/schema/resources.ts';
import { affinity, tolerations, topologySpreadConstraints } from '../../model/schema/pod.ts';
import { selectsWorkload } from '../../model/selector.ts';
import { type Owner, targetsIn } from '../../placement/target.ts';
import { ALWAYS_ALLOW, pdbFor, reconcileOperand } from '../operated.ts';
import type { Deployment, Operand, Reconciled } from '../operated.ts';
import { KNOWN_WORKLOADS, workloadsIn } from '../workload-kinds.ts';
import { clusterConfig, isBefore } from './config.ts';

type Config = KubeObject<PodSpec & { managementState?: string; replicas?: number; rolloutStrategy?: string }>;

export const REGISTRY_NAMESPACE = 'openshift-image-registry';
const NAME = 'image-registry';
const LABELS = { 'docker-registry': 'default' };
const SETTINGS = ['nodeSelector', 'tolerations', 'affinity', 'topologySpreadConstraints'] as const;

export const REGISTRY_CONFIG_KIND: Kind = defineKind('Config.imageregistry.operator.openshift.io', 'Cluster', {
  spec: fields({
    managementState: text,
    replicas: integer(0),
    rolloutStrategy: text,
    nodeSelector: labels,
    tolerations,
    affinity,
    topologySpreadConstraints,
    resources,
  }),
});

function configsIn(documents: Documents): readonly Document<Config>[] {
  return documents.of(REGISTRY_CONFIG_KIND.kind, REGISTRY_CONFIG_KIND.group);
}

/** The operator leaves the Deployment of an Unmanaged registry alone. */
function managedIn(documents: Documents): Document<Config>[] {
  return configsIn(documents).filter(({ object }) => object.spec?.managementState !== 'Unmanaged');
}

function isEarly(documents: Documents): boolean {
  return isBefore(clusterConfig(documents).version, 23);
}

function defaultSpread(documents: Documents): TopologySpreadConstraint[] {
  const zoned = documents.of('Node').some(({ object }) => object.metadata.labels?.[ZONE] !== undefined);
  return [HOSTNAME, `${ROLE_PREFIX}worker`, ...(zoned ? [ZONE] : [])].map((topologyKey) => ({
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: LABELS },
    ...(!isEarly(documents) && { matchLabelKeys: ['pod-template-hash'], nodeTaintsPolicy: 'Honor' }),
  }));
}

function registryPod(documents: Documents, spec: PodSpec, replicas: number): PodSpec {
  const onePerNode = { labelSelector: { matchLabels: LABELS }, topologyKey: HOSTNAME };
  return {
    containers: [{ name: 'registry', resources: spec.resources ?? { requests: { cpu: '100m', memory: '256Mi' } } }],
    nodeSelector: { 'kubernetes.io/os': 'linux', ...spec.nodeSelector },
    tolerations: spec.tolerations,
    affinity:
      spec.affinity ??
      (replicas === 2
        ? { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [onePerNode] } }
        : undefined),
    topologySpreadConstraints:
      spec.topologySpreadConstraints ?? (spec.nodeSelector ? undefined : defaultSpread(documents)),
    priorityClassName: 'system-cluster-critical',
  };
}

function registryOf(documents: Documents, { spec = {} }: Config): Operand {
  const removed = spec.managementState === 'Removed';
  const replicas = removed ? 0 : (spec.replicas ?? 1);
  const pod = registryPod(documents, spec, replicas);
  const rollingUpdate =
    replicas === 2
      ? { maxSurge: 1, maxUnavailable: 1 }
      : { maxSurge: '25%', maxUnavailable: Math.max(0, replicas - 1) };
  const deployment: Deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: NAME, namespace: REGISTRY_NAMESPACE, labels: LABELS },
    spec: {
      replicas,
      selector: { matchLabels: LABELS },
      strategy: spec.rolloutStrategy === 'Recreate' ? { type: 'Recreate' } : { type: 'RollingUpdate', rollingUpdate },
      template: { metadata: { labels: LABELS }, spec: pod },
    },
  };
  const stated: Operand['stated'] = SETTINGS.filter((field) => spec[field] !== undefined);
  if (removed || spec.replicas !== undefined) stated.push('replicas');
  return {
    deployment,
    pdb: pdbFor(deployment, { minAvailable: replicas > 1 ? 1 : 0, ...(!isEarly(documents) && ALWAYS_ALLOW) }),
    stated,
  };
}

function defaultConfig(replicas: number | undefined): Config {
  const { group, kind } = REGISTRY_CONFIG_KIND;
  return { apiVersion: `${group}/v1`, kind, metadata: { name: 'cluster' }, spec: { replicas } };
}

/** The registry of a new cluster. */
export function defaultRegistry(documents: Documents, replicas: number): Operand {
  return registryOf(documents, defaultConfig(replicas));
}

/** The operators revert an edit to these, and the Config's placement does not apply to them. */
const BESIDE_REGISTRY = new Set(['node-ca', 'image-pruner', 'cluster-image-registry-operator']);

export function unplaceableBesideRegistry(documents: Documents): Owner[] {
  return [documents.of('DaemonSet', 'apps'), documents.of('Deployment', 'apps'), documents.of('CronJob', 'batch')]
    .flat()
    .filter(
      ({ object: { metadata } }) => metadata.namespace === REGISTRY_NAMESPACE && BESIDE_REGISTRY.has(metadata.name),
    )
    .flatMap((document) => targetsIn(document, KNOWN_WORKLOADS))
    .map((target) => ({ ...target, isSelectedBy: () => false, owns: (document) => document === target.document }));
}

export function registryOwners(documents: Documents): Owner[] {
  return managedIn(documents).map((document) => ({
    document,
    ref: refOf(document.object),
    namespace: REGISTRY_NAMESPACE,
    paths: {
      nodeSelector: ['spec', 'nodeSelector'],
      tolerations: ['spec', 'tolerations'],
      affinity: ['spec', 'affinity'],
      spread: ['spec', 'topologySpreadConstraints'],
      replicas: ['spec', 'replicas'],
    },
    isSelectedBy: (spec) => selectsWorkload(spec, REGISTRY_NAMESPACE, LABELS, document.object.metadata.labels ?? {}),
    workloadOf: (object) => workloadsIn(registryOf(documents, object as Config).deployment)[0]!,
    owns: ({ object }) => object.kind === 'Deployment' && object.metadata.name === NAME,
  }));
}

/** The Config that a described cluster would have, so that a Placement acts as it would on a real one. */
export function impliedRegistryConfig(documents: Documents): Document[] {
  const registry = documents.of<Deployment>('Deployment', 'apps').find(({ generated, object: { metadata } }) => {
    return generated && metadata.namespace === REGISTRY_NAMESPACE && metadata.name === NAME;
  });
  if (!registry || configsIn(documents).length > 0) return [];
  return [{ ...registry, object: defaultConfig(registry.object.spec.replicas) }];
}

export function reconcileRegistry(documents: Documents): Reconciled[] {
  return managedIn(documents).map((config) =>
    reconcileOperand(documents, config, (object) => registryOf(documents, object)),
  );
}
