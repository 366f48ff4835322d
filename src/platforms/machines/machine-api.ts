// Reads the control plane from OpenShift's Machine and ControlPlaneMachineSet objects.
import { compareText, unique } from '../../model/collections.ts';
import { CLUSTER_REF, refOf } from '../../model/document.ts';
import type { Documents } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import { labelOf } from '../../model/selector.ts';
import { count } from '../../model/words.ts';
import { domainOfZone, machineLifecycle, missingMachines } from './control-plane.ts';
import type { ControlPlane, Machine } from './control-plane.ts';
import { MACHINE_API, ZONED_PLATFORMS } from './kinds.ts';
import type { MachineSetObject, OpenShiftMachineObject, Zoned } from './kinds.ts';

const ROLES = ['master', 'control-plane', 'arbiter'];

function zoneIn({ placement, zone, availabilityZone, failureDomain, name }: Zoned = {}): string | undefined {
  return placement?.availabilityZone ?? (zone || undefined) ?? availabilityZone ?? failureDomain?.name ?? name;
}

function label({ metadata }: OpenShiftMachineObject, key: string): string | undefined {
  return labelOf(metadata.labels, `${MACHINE_API}/${key}`) || undefined;
}

function domainOf(machine: OpenShiftMachineObject): string | undefined {
  // An Insights archive masks some values with a run of x.
  return [zoneIn(machine.spec?.providerSpec?.value), label(machine, 'zone')].find(
    (zone) => zone && !/^x{4,}$/.test(zone),
  );
}

function isControlPlane(machine: OpenShiftMachineObject): boolean {
  return ROLES.includes(label(machine, 'cluster-api-machine-role') ?? label(machine, 'cluster-api-machine-type') ?? '');
}

/** The set's failure domains, unless they cannot be matched to its machines: vSphere names them only in the set. */
function listedDomains({ spec }: MachineSetObject, inUse: readonly string[]): string[] | undefined {
  const listed = spec?.template?.machines_v1beta1_machine_openshift_io?.failureDomains ?? {};
  const domains = ZONED_PLATFORMS.flatMap((platform) => listed[platform] ?? []).flatMap((each) => zoneIn(each) ?? []);
  return listed.vsphere && !domains.some((domain) => inUse.includes(domain)) ? undefined : domains;
}

function missingNodes(machines: readonly Machine[], nodes: readonly Node[]): string | undefined {
  const running = nodes.filter(({ roles }) => roles.includes('master') || roles.includes('control-plane'));
  if (running.length <= machines.length || machines.every(({ node }) => !node)) return undefined;
  return `it has ${count(running.length, 'control-plane node')}, but the input has ${count(machines.length, 'such machine')}; add the output of \`kubectl get machines.${MACHINE_API} -A -o yaml\``;
}

type Management = Pick<ControlPlane, 'ref' | 'manager' | 'replicas' | 'unreadable' | 'notes'>;

function managedBySet(set: MachineSetObject, machines: readonly Machine[]): Management {
  const { replicas = 3, state, strategy } = set.spec ?? {};
  const [active, onDelete] = [state === 'Active', strategy?.type === 'OnDelete'];
  const notes = [
    !active && 'The ControlPlaneMachineSet is Inactive, so it adds and replaces nothing until its state is Active.',
    active && onDelete && 'The strategy is OnDelete, so a machine is replaced only once you delete it.',
  ];
  return {
    ref: refOf(set),
    manager: { kind: 'ControlPlaneMachineSet', active, onDelete },
    replicas,
    unreadable: missingMachines(set.status?.replicas, machines.length, `machines.${MACHINE_API}`),
    notes: notes.filter((note) => typeof note === 'string'),
  };
}

function managedByHand(machines: readonly Machine[], nodes: readonly Node[]): Management {
  return {
    ref: CLUSTER_REF,
    manager: { kind: 'None' },
    replicas: Math.max(1, machines.filter(({ deleting }) => !deleting).length),
    unreadable: missingNodes(machines, nodes),
    notes: ['There is no ControlPlaneMachineSet, so these machines are added and removed only by hand.'],
  };
}

/** An OpenShift cluster's own control plane, if its Machines or its ControlPlaneMachineSet are in the input. */
export function machineApiPlanes(documents: Documents, nodes: readonly Node[]): ControlPlane[] {
  const all = documents.of<OpenShiftMachineObject>('Machine', MACHINE_API);
  const masters = all.filter(({ object }) => isControlPlane(object));
  const [set] = documents.of<MachineSetObject>('ControlPlaneMachineSet', MACHINE_API);
  const first = set ?? masters[0];
  if (!first) return [];
  const inUse = all.flatMap(({ object }) => domainOf(object) ?? []);
  const listed = set && listedDomains(set.object, inUse);
  const domains = unique(listed ?? inUse).sort(compareText);
  const machines = masters.map(({ object }): Machine => {
    const { metadata, status } = object;
    const node = nodes.find(({ name }) => name === status?.nodeRef?.name);
    const domain = domainOf(object);
    const etcdDown = status?.phase === 'Failed' || node?.ready === false;
    const zone = domain ?? domainOfZone(node?.zone, domains) ?? node?.zone;
    return { ...machineLifecycle(metadata, status?.phase), node, domain, zone, unhealthy: etcdDown, etcdDown };
  });
  const management = set ? managedBySet(set.object, machines) : managedByHand(machines, nodes);
  if (!listed && domains.length > 0)
    management.notes.push('The failure domains are assumed to be the zones that hold any Machine.');
  return [{ ...management, source: first.source, stacked: true, domains, machines }];
}
