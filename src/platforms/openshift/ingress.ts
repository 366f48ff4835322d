// Models the ingress operator, which turns each IngressController into a router Deployment.
import { fields, integer, text } from '../../model/decode.ts';
import { refOf } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import { HOSTNAME, ROLE_PREFIX, ZONE } from '../../model/objects.ts';
import type {
  Affinity,
  KubeObject,
  Labels,
  LabelSelector,
  PodSpec,
  SelectorRequirement,
  Toleration,
} from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labelSelector } from '../../model/schema/metadata.ts';
import { tolerations } from '../../model/schema/pod.ts';
import { requirementsOf, selectsWorkload } from '../../model/selector.ts';
import { labelsOf } from '../../placement/target.ts';
import type { Owner } from '../../placement/target.ts';
import { ALWAYS_ALLOW, findByName, pdbFor, reconcileOperand } from '../operated.ts';
import type { Deployment, Operand, Reconciled } from '../operated.ts';
import { isCloud } from '../topology/roles.ts';
import { workloadsIn } from '../workload-kinds.ts';
import { clusterConfig, isBefore } from './config.ts';

interface Publishing {
  type?: string;
  hostNetwork?: { httpPort?: number; httpsPort?: number; statsPort?: number };
}

type IngressController = KubeObject<
  {
    replicas?: number;
    nodePlacement?: { nodeSelector?: LabelSelector; tolerations?: Toleration[] };
    endpointPublishingStrategy?: Publishing;
  },
  { endpointPublishingStrategy?: Publishing }
>;

export const ROUTER_NAMESPACE = 'openshift-ingress';
const OPERATOR_NAMESPACE = 'openshift-ingress-operator';
const PREFIX = 'ingresscontroller.operator.openshift.io';

const port = integer(0, 65535);
const lenient = { unknown: 'drop' } as const;
const endpointPublishingStrategy = fields(
  { type: text, hostNetwork: fields({ httpPort: port, httpsPort: port, statsPort: port }, lenient) },
  lenient,
);

export const INGRESS_CONTROLLER_KIND: Kind = defineKind('IngressController.operator.openshift.io', 'Namespaced', {
  spec: fields(
    {
      replicas: integer(0),
      nodePlacement: fields({ nodeSelector: labelSelector, tolerations }),
      endpointPublishingStrategy,
    },
    { misplaced: { names: ['nodeSelector', 'tolerations'], home: ['spec', 'nodePlacement'] } },
  ),
  status: fields({ endpointPublishingStrategy }, lenient),
});

function controllersIn(documents: Documents): readonly Document<IngressController>[] {
  return documents.of(INGRESS_CONTROLLER_KIND.kind, INGRESS_CONTROLLER_KIND.group);
}

function routerLabels(name: string): Labels {
  return { [`${PREFIX}/deployment-ingresscontroller`]: name };
}

function routerMetadata(name: string): KubeObject['metadata'] {
  return {
    name: `router-${name}`,
    namespace: ROUTER_NAMESPACE,
    labels: { [`${PREFIX}/owning-ingresscontroller`]: name },
  };
}

/** Where no publishing strategy is given, the existing Deployment tells. Without one, the provider's default applies. */
function defaultsToHostNetwork(documents: Documents, name: string): boolean {
  const router = { apiVersion: '', kind: '', metadata: routerMetadata(name) };
  const pod = findByName(documents.of<Deployment>('Deployment', 'apps'), router)?.object.spec.template.spec;
  if (!pod) return !isCloud(clusterConfig(documents).provider);
  return Boolean(pod.containers?.some(({ ports }) => ports?.some(({ hostPort }) => hostPort)) || pod.hostNetwork);
}

/** The ports that the router binds on its node, or undefined if it does not use the host network. */
function hostPortsOf(documents: Documents, { metadata, spec, status }: IngressController): number[] | undefined {
  const { type, hostNetwork } = { ...status?.endpointPublishingStrategy, ...spec?.endpointPublishingStrategy };
  const onHost = type ? type === 'HostNetwork' : defaultsToHostNetwork(documents, metadata.name);
  const { httpPort, httpsPort, statsPort } = hostNetwork ?? {};
  return onHost ? [httpPort || 80, httpsPort || 443, statsPort || 1936] : undefined;
}

/** What the ingress operator decides from the cluster's topology and the publishing strategy. */
interface RouterLayout {
  onMasters: boolean;
  hostPorts: number[] | undefined;
  /** Whether required anti-affinity keeps the replicas on separate nodes. */
  antiAffinity: boolean;
  replicas: number;
  /** Whether the release is older than 4.23. */
  isEarly: boolean;
}

function layoutOf(documents: Documents, controller: IngressController): RouterLayout {
  const cluster = clusterConfig(documents);
  const onMasters = cluster.ingressPlacement === 'ControlPlane';
  const single = (onMasters ? cluster.controlPlaneTopology : cluster.infrastructureTopology) === 'SingleReplica';
  const hostPorts = hostPortsOf(documents, controller);
  return {
    onMasters,
    hostPorts,
    antiAffinity: !hostPorts && !single,
    replicas: controller.spec?.replicas ?? (single ? 1 : 2),
    isEarly: isBefore(cluster.version, 23),
  };
}

const isPlain = ({ operator, values }: SelectorRequirement): boolean => operator === 'In' && values?.length === 1;

/** The operator turns the selector into a map, which only `In` with one value allows. */
function selectorOf({ spec }: IngressController): Labels | undefined {
  const selector = spec?.nodePlacement?.nodeSelector;
  if (!selector?.matchLabels && !selector?.matchExpressions) return undefined;
  return Object.fromEntries(
    requirementsOf(selector)
      .filter(isPlain)
      .map(({ key, values }) => [key, values![0]!]),
  );
}

const NOT_REMOTE: Affinity['nodeAffinity'] = {
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [
      { matchExpressions: [{ key: 'node.openshift.io/remote-worker', operator: 'NotIn', values: [''] }] },
    ],
  },
};

function routerPod(
  controller: IngressController,
  { onMasters, hostPorts, antiAffinity, isEarly }: RouterLayout,
): PodSpec {
  const { metadata, spec } = controller;
  const selector = selectorOf(controller);
  const requests = isEarly ? { cpu: '100m', memory: '256Mi' } : { cpu: '125m', memory: '320Mi' };
  const ports = hostPorts?.map((each) => ({ containerPort: each, hostPort: each }));
  const placement = spec?.nodePlacement ?? {};
  // The operator tells revisions apart by a hash label of its own, which has the same effect as this one.
  const peers = { labelSelector: { matchLabels: routerLabels(metadata.name) }, matchLabelKeys: ['pod-template-hash'] };
  return {
    containers: [{ name: 'router', resources: { requests }, ...(ports && { ports }) }],
    hostNetwork: hostPorts !== undefined,
    nodeSelector: selector ?? {
      'kubernetes.io/os': 'linux',
      [ROLE_PREFIX + (onMasters ? 'master' : 'worker')]: '',
    },
    tolerations: placement.tolerations,
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway', ...peers }],
    priorityClassName: 'system-cluster-critical',
    terminationGracePeriodSeconds: 3600,
    affinity: {
      ...(!selector && { nodeAffinity: NOT_REMOTE }),
      ...(antiAffinity && {
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, ...peers }] },
      }),
    },
  };
}

function statedFields(controller: IngressController): Operand['stated'] {
  const { spec = {} } = controller;
  const placement = spec.nodePlacement ?? {};
  const given = {
    replicas: spec.replicas,
    nodeSelector: selectorOf(controller),
    tolerations: placement.tolerations,
  };
  return (['replicas', 'nodeSelector', 'tolerations'] as const).filter((field) => given[field] !== undefined);
}

function routerOf(documents: Documents, controller: IngressController): Operand {
  const layout = layoutOf(documents, controller);
  const { replicas, hostPorts, antiAffinity } = layout;
  const labels = routerLabels(controller.metadata.name);
  const rollingUpdate = {
    maxSurge: hostPorts ? 0 : '25%',
    maxUnavailable: antiAffinity && replicas < 4 ? '50%' : '25%',
  };
  const deployment: Deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: routerMetadata(controller.metadata.name),
    spec: {
      replicas,
      selector: { matchLabels: labels },
      strategy: { type: 'RollingUpdate', rollingUpdate },
      template: { metadata: { labels }, spec: routerPod(controller, layout) },
    },
  };
  const maxUnavailable = controller.spec?.replicas === undefined ? '50%' : replicas === 2 ? 1 : '25%';
  return {
    deployment,
    pdb: replicas > 1 ? pdbFor(deployment, { maxUnavailable, ...(!layout.isEarly && ALWAYS_ALLOW) }) : undefined,
    stated: statedFields(controller),
  };
}

function defaultController(replicas?: number): IngressController {
  const metadata = { name: 'default', namespace: OPERATOR_NAMESPACE };
  return { apiVersion: 'operator.openshift.io/v1', kind: 'IngressController', metadata, spec: { replicas } };
}

/** The router of a new cluster. */
export function defaultRouter(documents: Documents): Operand {
  return routerOf(documents, defaultController());
}

/** A Placement selects a router by its Deployment or its pods, or by the IngressController's own labels. */
export function ingressOwners(documents: Documents): Owner[] {
  return controllersIn(documents).map((document) => {
    const workloadOf: NonNullable<Owner['workloadOf']> = (object) =>
      workloadsIn(routerOf(documents, object as IngressController).deployment)[0]!;
    const router = workloadOf(document.object);
    const labels = [...labelsOf(router), document.object.metadata.labels ?? {}];
    return {
      document,
      ref: refOf(document.object),
      namespace: ROUTER_NAMESPACE,
      paths: {
        nodeSelector: ['spec', 'nodePlacement', 'nodeSelector', 'matchLabels'],
        tolerations: ['spec', 'nodePlacement', 'tolerations'],
        replicas: ['spec', 'replicas'],
      },
      isSelectedBy: (spec) => selectsWorkload(spec, ROUTER_NAMESPACE, ...labels),
      workloadOf,
      owns: ({ object }) => object.kind === 'Deployment' && object.metadata.name === router.ref.name,
    };
  });
}

/** The IngressController that a described cluster would have, so that a Placement acts as it would on a real one. */
export function impliedIngressController(documents: Documents): Document[] {
  const router = documents
    .of<Deployment>('Deployment', 'apps')
    .find(({ generated, object: { metadata } }) => generated && metadata.namespace === ROUTER_NAMESPACE);
  if (!router || controllersIn(documents).some(({ object }) => object.metadata.name === 'default')) return [];
  return [{ ...router, object: defaultController(router.object.spec.replicas) }];
}

export function reconcileRouters(documents: Documents): Reconciled[] {
  return controllersIn(documents).map((document) => {
    const expressions = document.object.spec?.nodePlacement?.nodeSelector?.matchExpressions ?? [];
    if (expressions.every(isPlain))
      return reconcileOperand(documents, document, (object) => routerOf(documents, object));
    const reason =
      'of matchExpressions the ingress operator takes only In with one value, so it fails to reconcile this and leaves the router as it is; use spec.nodePlacement.nodeSelector.matchLabels';
    return { notModelled: [{ object: refOf(document.object), reason }] };
  });
}
