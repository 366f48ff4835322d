import type { Document, Documents } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { HOSTNAME, ZONE } from '../../model/objects.ts';
import type { KubeObject, Labels, TopologySpreadConstraint } from '../../model/objects.ts';
import { identityOf } from '../../model/overlay.ts';
import { EXTERNAL, SINGLE_REPLICA } from '../topology/derive.ts';
import { isArbiter, isCloud, isMaster, isOnPremises, MASTER, WORKER } from '../topology/roles.ts';
import type { Design } from '../topology/topology.ts';
import * as catalog from './catalog.ts';
import { budgetObject, controlledObjects, NODE_CRITICAL, nodePod } from './component.ts';
import type { Component, Controlled } from './component.ts';
import { clusterConfig, CONFIG_GROUP } from './config.ts';
import { installConfigsIn } from './install-config.ts';
import type { InstallConfig } from './install-config.ts';
import { platformOf } from './install-topology.ts';

const INFRA_NAMESPACES: Record<string, string> = { BareMetal: 'kni' };

const replicasFor = (topology: string): number => (topology === SINGLE_REPLICA ? 1 : 2);

function spreadOver(topologyKey: string, matchLabels: Labels, hard: boolean): TopologySpreadConstraint {
  const whenUnsatisfiable = hard ? 'DoNotSchedule' : 'ScheduleAnyway';
  return { maxSkew: 1, topologyKey, whenUnsatisfiable, labelSelector: { matchLabels } };
}

function router(replicas: number, role: string, inCloud: boolean): Controlled {
  const labels = { 'ingresscontroller.operator.openshift.io/deployment-ingresscontroller': 'default' };
  return {
    id: 'ingress/router-default',
    requests: [125, 320],
    capability: 'Ingress',
    replicas,
    labels,
    pod: {
      nodeSelector: { ...catalog.LINUX, [role]: '' },
      topologySpreadConstraints: [spreadOver(ZONE, labels, false)],
    },
    budget: { maxUnavailable: 1 },
    ...(inCloud ? { apart: true, rollout: ['25%', '50%'] } : { hostPorts: [80, 443, 1936], rollout: [0, '25%'] }),
  };
}

function registry(replicas: number, zoned: boolean): Controlled {
  const labels = { 'docker-registry': 'default' };
  const topologySpreadConstraints = [HOSTNAME, WORKER, ...(zoned ? [ZONE] : [])].map((key) => ({
    ...spreadOver(key, labels, true),
    matchLabelKeys: ['pod-template-hash'],
  }));
  return {
    id: 'image-registry/image-registry',
    requests: [100, 256],
    capability: 'ImageRegistry',
    replicas,
    labels,
    apart: true,
    pod: { nodeSelector: catalog.LINUX, topologySpreadConstraints },
    rollout: [1, replicas - 1],
    budget: { minAvailable: 1 },
  };
}

/** A static pod on each node and, where there are several, guards whose budget lets one node drain at a time. */
function guarded(component: Component, nodes: readonly Node[]): KubeObject[] {
  const pods = nodes.map(({ name }) => nodePod(component, name));
  if (nodes.length < 2) return pods;
  const guard: Component = { id: `${component.id}-guard`, requests: [10, 5] };
  const labels = { app: 'guard' };
  const budget = budgetObject(guard, `${guard.id.split('/')[1]}-pdb`, labels, { minAvailable: nodes.length - 1 });
  return [...pods, ...nodes.map(({ name }) => nodePod(guard, name, labels)), budget];
}

function onPremisesPods(provider: string, nodes: readonly Node[], install: InstallConfig | undefined): KubeObject[] {
  const namespace = `${INFRA_NAMESPACES[provider] ?? provider.toLowerCase()}-infra`;
  const on = (name: string, hosts: readonly Node[]): KubeObject[] =>
    hosts.map((node) =>
      nodePod({ id: `${namespace}/${name}`, requests: [200, 400], priority: NODE_CRITICAL }, node.name),
    );
  const balanced = install && platformOf(install)[1].loadBalancer?.type === 'UserManaged' ? [] : nodes;
  return [
    ...on('coredns', nodes),
    ...on(
      'keepalived',
      balanced.filter((node) => !isArbiter(node)),
    ),
    ...on('haproxy', balanced.filter(isMaster)),
  ];
}

function staticPods(provider: string, nodes: readonly Node[], install: InstallConfig | undefined): KubeObject[] {
  const masters = nodes.filter(isMaster);
  return [
    ...guarded(catalog.ETCD, [...masters, ...nodes.filter(isArbiter)]),
    ...catalog.CONTROL_PLANE_PODS.flatMap((component) => guarded(component, masters)),
    ...nodes.map(({ name }) => nodePod(catalog.CRIO_PROXY, name)),
    ...(isOnPremises(provider) ? onPremisesPods(provider, nodes, install) : []),
  ];
}

function isEnabled({ capability }: Component, install: InstallConfig | undefined): boolean {
  const { baselineCapabilitySet, additionalEnabledCapabilities = [] } = install?.capabilities ?? {};
  return !capability || baselineCapabilitySet !== 'None' || additionalEnabledCapabilities.includes(capability);
}

/** The objects that the installer leaves in a cluster of this design. The input's own take the place of any. */
export function componentsOf(design: Design, nodes: readonly Node[], input: Documents): Document[] {
  const { controlPlaneTopology, infrastructureTopology, mastersSchedulable } = design.object.status;
  const { provider = 'None' } = design.object.spec;
  const install = installConfigsIn(input)[0]?.object;
  const masters = nodes.filter(isMaster).length;
  const hosted = controlPlaneTopology === EXTERNAL || masters === 0;
  const inCloud = isCloud(provider);
  const infra = replicasFor(infrastructureTopology);
  // The router has no toleration for a master, so it goes there only while that is untainted.
  const alone = provider === 'None' && controlPlaneTopology === SINGLE_REPLICA && mastersSchedulable;
  const defaultPlacement = clusterConfig(input).ingressPlacement ?? (alone ? 'ControlPlane' : 'Workers');
  const zoned = nodes.some(({ zone }) => zone !== undefined);
  const controlled = [
    ...catalog.NODE_AGENTS.filter(({ id }) => !hosted || !id.startsWith('machine-config')),
    ...(hosted ? [] : catalog.controlPlaneComponents(masters)),
    ...catalog.consoleComponents(hosted ? infra : replicasFor(controlPlaneTopology), hosted),
    defaultPlacement === 'ControlPlane'
      ? router(replicasFor(controlPlaneTopology), MASTER, inCloud)
      : router(infra, WORKER, inCloud),
    ...(inCloud ? [registry(infra, zoned)] : []),
    ...catalog.monitoringComponents(infra, hosted),
  ];
  const config = (kind: string, body: object): KubeObject[] => [
    { apiVersion: `${CONFIG_GROUP}/v1`, kind, metadata: { name: 'cluster' }, ...body },
  ];
  const given = new Set(input.all.map(({ object }) => identityOf(object)));
  const isGiven = (object: KubeObject): boolean => given.has(identityOf(object));
  const groups = [
    config('Infrastructure', {
      status: { controlPlaneTopology, infrastructureTopology, platformStatus: { type: provider } },
    }),
    config('Scheduler', { spec: { mastersSchedulable } }),
    config('Ingress', { status: { defaultPlacement } }),
    ...staticPods(provider, nodes, install).map((object) => [object]),
    ...controlled.filter((component) => isEnabled(component, install)).map(controlledObjects),
  ];
  // A budget goes with its workload, as it would not select the pods of the one that replaces it.
  return groups
    .filter(([first]) => !isGiven(first!))
    .flatMap((objects) => objects.filter((object) => !isGiven(object)))
    .map((object) => ({ object, source: design.source, generated: true }));
}
