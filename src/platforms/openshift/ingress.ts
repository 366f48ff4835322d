import { fields, integer, text } from '../../model/decode.ts';
import { refOf } from '../../model/document.ts';
import type { Document, Documents } from '../../model/document.ts';
import { HOSTNAME, ROLE_PREFIX, ZONE } from '../../model/objects.ts';
import type { KubeObject, LabelSelector, PodSpec, Toleration } from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labelSelector } from '../../model/schema/metadata.ts';
import { tolerations } from '../../model/schema/pod.ts';
import { labelsOf, selectsWorkload } from '../../placement/target.ts';
import type { Owner } from '../../placement/target.ts';
import { namesake, pdbFor, reconcileOperand } from '../operated.ts';
import type { Deployment, Operand, Reconciled } from '../operated.ts';
import { isCloud } from '../topology/roles.ts';
import { workloadsIn } from '../workload-kinds.ts';
import { clusterConfig } from './config.ts';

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

function routerOf(documents: Documents, { metadata: { name }, spec = {}, status }: IngressController): Operand {
  const cluster = clusterConfig(documents);
  const onMasters = cluster.ingressPlacement === 'ControlPlane';
  const single = (onMasters ? cluster.controlPlaneTopology : cluster.infrastructureTopology) === 'SingleReplica';
  const replicas = spec.replicas ?? (single ? 1 : 2);
  const labels = { [`${PREFIX}/deployment-ingresscontroller`]: name };
  const metadata = {
    name: `router-${name}`,
    namespace: ROUTER_NAMESPACE,
    labels: { [`${PREFIX}/owning-ingresscontroller`]: name },
  };
  const present = namesake(documents.of<Deployment>('Deployment', 'apps'), { apiVersion: '', kind: '', metadata });
  const presentPod = present?.object.spec.template.spec;
  const publishing = { ...status?.endpointPublishingStrategy, ...spec.endpointPublishingStrategy };
  const byDefault = presentPod
    ? presentPod.containers?.some(({ ports }) => ports?.some(({ hostPort }) => hostPort)) || presentPod.hostNetwork
    : !isCloud(cluster.provider);
  const onHost = publishing.type ? publishing.type === 'HostNetwork' : byDefault;
  const { httpPort, httpsPort, statsPort } = publishing.hostNetwork ?? {};
  const ports = [httpPort || 80, httpsPort || 443, statsPort || 1936].map((each) => ({
    containerPort: each,
    hostPort: each,
  }));
  const { nodeSelector, tolerations: tolerated } = spec.nodePlacement ?? {};
  // The operator tells revisions apart by a hash label of its own, to the same effect.
  const peers = { labelSelector: { matchLabels: labels }, matchLabelKeys: ['pod-template-hash'] };
  const pod: PodSpec = {
    containers: [
      { name: 'router', resources: { requests: { cpu: '125m', memory: '320Mi' } }, ...(onHost && { ports }) },
    ],
    hostNetwork: Boolean(onHost),
    nodeSelector: nodeSelector?.matchLabels ?? {
      'kubernetes.io/os': 'linux',
      [ROLE_PREFIX + (onMasters ? 'master' : 'worker')]: '',
    },
    tolerations: tolerated,
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway', ...peers }],
    priorityClassName: 'system-cluster-critical',
    terminationGracePeriodSeconds: 3600,
  };
  const apart = !onHost && !single;
  if (apart) {
    pod.affinity = {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, ...peers }] },
    };
  }
  const rollingUpdate = { maxSurge: onHost ? 0 : '25%', maxUnavailable: apart && replicas < 4 ? '50%' : '25%' };
  const deployment: Deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      replicas,
      selector: { matchLabels: labels },
      strategy: { type: 'RollingUpdate', rollingUpdate },
      template: { metadata: { labels }, spec: pod },
    },
  };
  const maxUnavailable = spec.replicas === undefined ? '50%' : replicas === 2 ? 1 : '25%';
  const given = { replicas: spec.replicas, nodeSelector: nodeSelector?.matchLabels, tolerations: tolerated };
  return {
    deployment,
    pdb: replicas > 1 ? pdbFor(deployment, { maxUnavailable }) : undefined,
    stated: (['replicas', 'nodeSelector', 'tolerations'] as const).filter((field) => given[field] !== undefined),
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
    const reconciled = reconcileOperand(documents, document, (object) => routerOf(documents, object));
    if (!document.object.spec?.nodePlacement?.nodeSelector?.matchExpressions?.length) return reconciled;
    const reason = 'the ingress operator does not support matchExpressions in its node selector, so they are left out';
    return { ...reconciled, notModelled: [{ object: refOf(document.object), reason }] };
  });
}
