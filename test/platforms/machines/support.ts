import { machines } from '../../../src/commands/machines.ts';
import { inputOf } from '../../support/objects.ts';

export const VERSIONS = ['v1beta1', 'v1beta2'];
const words = (text: string) => text.split(' ').filter(Boolean);
const entries = (text: string) =>
  text
    .split(',')
    .map(words)
    .filter((entry) => entry.length > 0);
const born = (at: number) => new Date(Date.UTC(2026, 0, 1 + at)).toISOString();

function reference(version: string, group: string, kind: string, name: string) {
  return { kind, name, ...(version === 'v1beta1' ? { apiVersion: `${group}/v1beta1` } : { apiGroup: group }) };
}

/** `entry` is a domain or `-`, then any of `old`, `del`, `sick`, `deleting` and `@ZONE` for where it really landed. */
function machine(version: string, [domain, ...marks]: string[], at: number) {
  const name = `m${at + 1}`;
  const condition = (type: string, bad: boolean) => ({
    type,
    status: bad ? 'False' : 'True',
    reason: 'Checked',
    message: '',
    lastTransitionTime: born(at),
  });
  const conditions = [
    condition('UpToDate', marks.includes('old')),
    condition('EtcdMemberHealthy', marks.includes('sick')),
  ];
  const failureDomain = marks.find((mark) => mark.startsWith('@'))?.slice(1);
  return {
    apiVersion: `cluster.x-k8s.io/${version}`,
    kind: 'Machine',
    metadata: {
      name,
      namespace: 'default',
      creationTimestamp: born(at),
      deletionTimestamp: marks.includes('deleting') ? born(50) : undefined,
      labels: { 'cluster.x-k8s.io/cluster-name': 'shop', 'cluster.x-k8s.io/control-plane': '' },
      annotations: marks.includes('del') ? { 'cluster.x-k8s.io/delete-machine': '' } : undefined,
    },
    spec: {
      clusterName: 'shop',
      version: 'v1.34.3',
      failureDomain: domain === '-' ? undefined : domain,
      bootstrap: { dataSecretName: name },
      infrastructureRef: reference(version, 'infrastructure.cluster.x-k8s.io', 'DevMachine', name),
    },
    status: {
      nodeRef: { name: `node-${name}` },
      ...(version === 'v1beta1' ? { v1beta2: { conditions } } : { conditions, failureDomain }),
    },
  };
}

/** A Cluster, its KubeadmControlPlane and its Machines, oldest first. A domain written `!b` is not for control planes. */
export function clusterApi(
  domains: string,
  listed: string,
  { version = 'v1beta2', replicas = 3, maxSurge = 1, spec = {} } = {},
): any[] {
  const known = words(domains).map((word) => ({ name: word.replace('!', ''), controlPlane: !word.startsWith('!') }));
  const old = version === 'v1beta1';
  const failureDomains = old ? Object.fromEntries(known.map(({ name, ...rest }) => [name, rest])) : known;
  const own = entries(listed).map((entry, at) => machine(version, entry, at));
  const strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge } };
  const template = {
    infrastructureRef: reference(version, 'infrastructure.cluster.x-k8s.io', 'DevMachineTemplate', 'shop'),
  };
  return [
    {
      apiVersion: `cluster.x-k8s.io/${version}`,
      kind: 'Cluster',
      metadata: { name: 'shop', namespace: 'default' },
      spec: { controlPlaneRef: reference(version, 'controlplane.cluster.x-k8s.io', 'KubeadmControlPlane', 'shop-cp') },
      status: { phase: 'Provisioned', ...(known.length > 0 && { failureDomains }) },
    },
    {
      apiVersion: `controlplane.cluster.x-k8s.io/${version}`,
      kind: 'KubeadmControlPlane',
      metadata: { name: 'shop-cp', namespace: 'default' },
      spec: {
        replicas,
        version: 'v1.34.3',
        kubeadmConfigSpec: { format: 'cloud-config' },
        ...(old
          ? { rolloutStrategy: strategy, machineTemplate: template }
          : { rollout: { strategy }, machineTemplate: { spec: template } }),
        ...spec,
      },
      status: { replicas: own.length },
    },
    ...own,
  ];
}

/** A ControlPlaneMachineSet on AWS and its Machines by index; `none` leaves an index empty. */
export function machineSet(replicas: number, domains: string, listed: string, spec = {}): any[] {
  const metadata = { name: 'cluster', namespace: 'openshift-machine-api' };
  const placed = (availabilityZone: string | undefined) => ({ placement: { availabilityZone } });
  const failureDomains = { platform: 'AWS', aws: words(domains).map(placed) };
  const own = entries(listed).map(([zone, deleting], index) => ({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: {
      ...metadata,
      name: `master-${index}`,
      creationTimestamp: born(index),
      deletionTimestamp: deleting && born(50),
      labels: { 'machine.openshift.io/cluster-api-machine-role': 'master' },
    },
    spec: { providerSpec: { value: placed(zone) } },
  }));
  const template = { machines_v1beta1_machine_openshift_io: { failureDomains } };
  return [
    {
      apiVersion: 'machine.openshift.io/v1',
      kind: 'ControlPlaneMachineSet',
      metadata,
      spec: { replicas, state: 'Active', template, ...spec },
    },
    ...own.filter((each) => each.spec.providerSpec.value.placement.availabilityZone !== 'none'),
  ];
}

export const planOf = (objects: any[], options = {}): any => machines(inputOf(objects), options).controlPlanes[0];

export const trace = ({ steps }: any) =>
  steps.map((step: any) => ('add' in step ? `+${step.add}` : `-${step.remove}`)).join(' ');

/** Name, domains, machines, and every domain that the next machine may go to. */
export const ADDING = [
  ['no machines yet', 'a b c', '', 'a b c'],
  ['one domain empty', 'a b c', 'a, b', 'c'],
  ['all outdated', 'a b c', 'a old, b old, c old', 'a b c'],
  ['one replaced', 'a b c', 'a old, b old, c old, a', 'b c'],
  ['a tie broken by all machines', 'a b c', 'a old, c old, c', 'b'],
  ['up-to-date machines count first', 'a b', 'a old, a old, b', 'a'],
  ['a deleting machine', 'a b', 'a deleting, b', 'a'],
  ['strays count nowhere', 'a b', '-, -, z, a', 'b'],
  ['a domain not for control planes', 'a !b', 'a, a', 'a'],
] as const;

/** Name, machines in the domains a b c, and every machine that may go next. */
export const REMOVING = [
  ['the oldest of the fullest', 'b, a, a, c', 'm2'],
  ['age breaks no tie between domains', 'a, b, c', 'm1 m2 m3'],
  ['a tie broken by all machines', 'a old, b old, c old, b', 'm2'],
  ['eligible machines count first', 'a old, a, a, b old, b old', 'm4'],
  ['a marked one, though it empties its domain', 'a, a, b del', 'm3'],
  ['marked and outdated first', 'a old, b del, c old del', 'm3'],
  ['marked before outdated', 'a old, b del', 'm2'],
  ['outdated and unhealthy', 'a old, a old, b old sick', 'm3'],
  ['unhealthy alone does not count', 'a, a, b sick', 'm1'],
  ['a stray', 'a, a, z', 'm3'],
  ['the oldest stray', 'a, -, z', 'm2'],
  ['a stray that is not eligible', 'a old, z, b old', 'm1 m3'],
] as const;
