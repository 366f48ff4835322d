import * as catalog from './catalog.ts';
import { Documents } from '../../model/document.ts';
import type { Document } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { KubeObject } from '../../model/objects.ts';
import { identityOf } from '../../model/overlay.ts';
import { generatedFrom } from '../operated.ts';
import { EXTERNAL, SINGLE_REPLICA } from '../topology/derive.ts';
import { isArbiter, isCloud, isMaster, isOnPremises } from '../topology/roles.ts';
import type { Design } from '../topology/topology.ts';
import { controlledObjects, NODE_CRITICAL, nodePod, pdbObject } from './component.ts';
import type { Component, Controlled } from './component.ts';
import { clusterConfig, CONFIG_GROUP, withRelease } from './config.ts';
import { defaultRouter } from './ingress.ts';
import { installConfigsIn } from './installer/install-config.ts';
import type { InstallConfig } from './installer/install-config.ts';
import { platformOf } from './installer/install-topology.ts';
import { defaultRegistry } from './registry.ts';
import { cloudStorage, clusterOperators } from './catalog-operators.ts';

const INFRA_NAMESPACES: Record<string, string> = { BareMetal: 'kni' };

const replicasFor = (topology: string): number => (topology === SINGLE_REPLICA ? 1 : 2);

/** A static pod on each node. With several nodes, it adds guard pods, whose PDB lets one node drain at a time. */
function withGuardPods(component: Component, nodes: readonly Node[]): KubeObject[] {
  const pods = nodes.map(({ name }) => nodePod(component, name));
  if (nodes.length < 2) return pods;
  const guard: Component = { id: `${component.id}-guard`, requests: [10, 5] };
  const labels = { app: 'guard' };
  const pdb = pdbObject(guard, `${guard.id.split('/')[1]}-pdb`, labels, { minAvailable: nodes.length - 1 });
  return [...pods, ...nodes.map(({ name }) => nodePod(guard, name, labels)), pdb];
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
    ...withGuardPods(catalog.ETCD, [...masters, ...nodes.filter(isArbiter)]),
    ...catalog.CONTROL_PLANE_PODS.flatMap((component) => withGuardPods(component, masters)),
    ...nodes.map(({ name }) => nodePod(catalog.CRIO_PROXY, name)),
    ...(isOnPremises(provider) ? onPremisesPods(provider, nodes, install) : []),
  ];
}

function isEnabled(capability: string | undefined, install: InstallConfig | undefined): boolean {
  const { baselineCapabilitySet, additionalEnabledCapabilities = [] } = install?.capabilities ?? {};
  return !capability || baselineCapabilitySet !== 'None' || additionalEnabledCapabilities.includes(capability);
}

function controlledComponents(design: Design, nodes: readonly Node[]): Controlled[] {
  const { controlPlaneTopology, infrastructureTopology } = design.object.status;
  const { provider = 'None' } = design.object.spec;
  const masters = nodes.filter(isMaster).length;
  const hosted = controlPlaneTopology === EXTERNAL || masters === 0;
  const infra = replicasFor(infrastructureTopology);
  return [
    ...catalog.NODE_AGENTS.filter(({ id }) => !hosted || !id.startsWith('machine-config')),
    ...(hosted ? [] : [...catalog.controlPlaneComponents(masters), ...clusterOperators(masters, provider)]),
    ...cloudStorage(provider, masters),
    ...catalog.consoleComponents(hosted ? infra : replicasFor(controlPlaneTopology), hosted),
    ...catalog.monitoringComponents(infra, hosted),
  ];
}

/** The cluster's Infrastructure, Scheduler and Ingress configuration, as the installer writes it. */
function configObjects(design: Design, input: Documents): KubeObject[] {
  const { controlPlaneTopology, infrastructureTopology, mastersSchedulable } = design.object.status;
  const { provider = 'None' } = design.object.spec;
  // The router does not tolerate the control-plane taint, so it runs there only if that node is schedulable.
  const singleNode = provider === 'None' && controlPlaneTopology === SINGLE_REPLICA && mastersSchedulable;
  const defaultPlacement = clusterConfig(input).ingressPlacement ?? (singleNode ? 'ControlPlane' : 'Workers');
  const config = (kind: string, body: object): KubeObject => {
    return { apiVersion: `${CONFIG_GROUP}/v1`, kind, metadata: { name: 'cluster' }, ...body };
  };
  return [
    config('Infrastructure', {
      status: { controlPlaneTopology, infrastructureTopology, platformStatus: { type: provider } },
    }),
    config('Scheduler', { spec: { mastersSchedulable } }),
    config('Ingress', { status: { defaultPlacement } }),
  ];
}

/** The objects that the installer creates in a cluster of this design, except those that the input has already. */
export function componentsOf(design: Design, nodes: readonly Node[], input: Documents): Document[] {
  const { infrastructureTopology } = design.object.status;
  const { provider = 'None' } = design.object.spec;
  const install = installConfigsIn(input)[0]?.object;
  const infra = replicasFor(infrastructureTopology);
  const controlled = controlledComponents(design, nodes);
  const configs = configObjects(design, input);
  const installed = new Documents([
    ...withRelease(generatedFrom(design, configs), clusterConfig(input).version),
    ...nodes.map(({ document }) => document),
  ]);
  const operands = [
    ...(isEnabled('Ingress', install) ? [defaultRouter(installed)] : []),
    ...(isCloud(provider) && isEnabled('ImageRegistry', install) ? [defaultRegistry(installed, infra)] : []),
  ];

  const given = new Set(input.all.map(({ object }) => identityOf(object)));
  const isGiven = (object: KubeObject): boolean => given.has(identityOf(object));
  const groups = [
    ...[...configs, ...staticPods(provider, nodes, install)].map((object) => [object]),
    ...controlled.filter(({ capability }) => isEnabled(capability, install)).map(controlledObjects),
    ...operands.map(({ deployment, pdb }) => (pdb ? [deployment, pdb] : [deployment])),
  ];
  // A PDB is dropped along with its workload, as it would not select the pods of the input's own workload.
  const wanted = groups.filter(([first]) => !isGiven(first!)).flat();
  return generatedFrom(
    design,
    wanted.filter((object) => !isGiven(object)),
  );
}
