import { FieldError, fields, list, mapOf, oneOf, quantity, text } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import type { Document, Documents } from '../../model/document.ts';
import type { KubeObject, Labels, ObjectMeta, Toleration } from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labels, metadata } from '../../model/schema/metadata.ts';
import { tolerations } from '../../model/schema/pod.ts';
import { parseLabels } from '../../model/selector.ts';
import { HYPERSHIFT } from '../../placement/hosted-profile.ts';

export type HostedCluster = KubeObject<{
  controllerAvailabilityPolicy?: 'HighlyAvailable' | 'SingleReplica';
  nodeSelector?: Labels;
  tolerations?: Toleration[];
  labels?: Labels;
  platform?: { type?: string };
  etcd?: { managementType?: string };
  olmCatalogPlacement?: string;
  capabilities?: { disabled?: string[] };
  configuration?: { authentication?: { type?: string } };
}>;

export const REQUEST_OVERRIDE = `resource-request-override.${HYPERSHIFT}/`;
export const COMPONENT_LABEL = `${HYPERSHIFT}/control-plane-component`;

const READ_ANNOTATIONS =
  /^hypershift\.openshift\.io\/(topology|request-serving-node-additional-selector|[a-z-]+-priority-class)$/;
const lenient = { unknown: 'drop' } as const;

const ownAnnotations = fields<{ annotations?: Labels }>(
  { annotations: mapOf(text, '', (key) => READ_ANNOTATIONS.test(key) || key.startsWith(REQUEST_OVERRIDE)) },
  lenient,
);

const hostedMetadata: Decoder<ObjectMeta> = (value) => {
  const [common, { annotations = {} }] = [metadata(value), ownAnnotations(value)];
  for (const key of Object.keys(annotations).filter((each) => each.startsWith(REQUEST_OVERRIDE))) {
    try {
      list(quantity)(Object.values(parseLabels(annotations[key]!)));
    } catch {
      throw new FieldError('expected requests such as cpu=2,memory=4Gi', 'annotations', key);
    }
  }
  return { ...common, annotations: { ...common.annotations, ...annotations } };
};

export const HOSTED_CLUSTER_KIND: Kind = defineKind(`HostedCluster.${HYPERSHIFT}`, 'Namespaced', {
  metadata: hostedMetadata,
  spec: fields({
    controllerAvailabilityPolicy: oneOf('HighlyAvailable', 'SingleReplica'),
    nodeSelector: labels,
    tolerations,
    labels,
    platform: fields({ type: text }, lenient),
    etcd: fields({ managementType: text }, lenient),
    olmCatalogPlacement: text,
    capabilities: fields({ disabled: list(text) }, lenient),
    configuration: fields({ authentication: fields({ type: text }, lenient) }, lenient),
  }),
});

export function hostedClustersIn(documents: Documents): readonly Document<HostedCluster>[] {
  return documents.of(HOSTED_CLUSTER_KIND.kind, HOSTED_CLUSTER_KIND.group);
}

/** The namespace of its control plane. This is also the value of the label and taint on its dedicated nodes. */
export function controlPlaneNamespace({ metadata: { namespace, name } }: KubeObject): string {
  return `${namespace}-${name.replaceAll('.', '-')}`;
}

export function annotationOf(cluster: HostedCluster, name: string): string | undefined {
  return cluster.metadata.annotations?.[`${HYPERSHIFT}/${name}`];
}

export function isolatesRequestServing(cluster: HostedCluster): boolean {
  return annotationOf(cluster, 'topology') === 'dedicated-request-serving-components';
}

/** The labels that its request-serving nodes must have besides the two usual ones. */
export function requestServingSelector(cluster: HostedCluster): Labels {
  return parseLabels(annotationOf(cluster, 'request-serving-node-additional-selector') ?? '');
}
