import { anyText, fields, flag, integer, intOrPercent, list, mapOf, oneOf, text } from '../../model/decode.ts';
import type { Decoder } from '../../model/decode.ts';
import type { Condition, IntOrPercent, KubeObject } from '../../model/objects.ts';
import { defineKind } from '../../model/schema/kind.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { conditions } from '../../model/schema/metadata.ts';

export const CLUSTER_API = 'cluster.x-k8s.io';
export const KUBEADM = 'controlplane.cluster.x-k8s.io';
export const MACHINE_API = 'machine.openshift.io';

export const POD_CONDITIONS = ['APIServerPodHealthy', 'ControllerManagerPodHealthy', 'SchedulerPodHealthy'];
export const ETCD_CONDITIONS = ['EtcdPodHealthy', 'EtcdMemberHealthy'];

/** This limit is far above any real control plane, and low enough to keep a sequence of replacements short. */
export const MAX_MACHINES = 99;

interface Reference {
  kind?: string;
  name?: string;
}

interface FailureDomain {
  name: string;
  controlPlane?: boolean;
}

interface Rolling {
  rollingUpdate?: { maxSurge?: IntOrPercent };
}

export type ClusterObject = KubeObject<
  { paused?: boolean; controlPlaneRef?: Reference; topology?: { controlPlane?: { replicas?: number } } },
  {
    /** The decoder turns this into a list, whichever API version it was written in. */
    failureDomains?: FailureDomain[];
    controlPlane?: { replicas?: number };
    controlPlaneReady?: boolean;
    initialization?: { controlPlaneInitialized?: boolean };
  }
>;

export type KubeadmObject = KubeObject<
  {
    replicas?: number;
    version?: string;
    machineTemplate?: { infrastructureRef?: Reference; spec?: { infrastructureRef?: Reference } };
    kubeadmConfigSpec?: { clusterConfiguration?: { etcd?: { external?: object } } };
    rollout?: { strategy?: Rolling; after?: string; before?: { certificatesExpiryDays?: number } };
    rolloutStrategy?: Rolling;
    rolloutAfter?: string;
    rolloutBefore?: { certificatesExpiryDays?: number };
  },
  { replicas?: number }
>;

export type MachineObject = KubeObject<
  { clusterName?: string; failureDomain?: string; version?: string },
  {
    failureDomain?: string;
    nodeRef?: Reference;
    phase?: string;
    certificatesExpiryDate?: string;
    conditions?: Condition[];
    v1beta2?: { conditions?: Condition[] };
  }
>;

/** Each provider has its own field for a zone, which is the same in a Machine and in a ControlPlaneMachineSet. */
export interface Zoned {
  placement?: { availabilityZone?: string };
  zone?: string;
  availabilityZone?: string;
  failureDomain?: { name?: string };
  name?: string;
}

export type OpenShiftMachineObject = KubeObject<
  { providerSpec?: { value?: Zoned } },
  { nodeRef?: Reference; phase?: string }
>;

export const ZONED_PLATFORMS = ['aws', 'azure', 'gcp', 'openstack', 'vsphere', 'nutanix'] as const;

export type MachineSetObject = KubeObject<
  {
    replicas?: number;
    state?: 'Active' | 'Inactive';
    strategy?: { type?: string };
    template?: {
      machines_v1beta1_machine_openshift_io?: {
        failureDomains?: Partial<Record<(typeof ZONED_PLATFORMS)[number], Zoned[]>>;
      };
    };
  },
  { replicas?: number }
>;

const part = <T>(shape: Record<string, Decoder>): Decoder<T> => fields<T>(shape, { unknown: 'drop' });
const name: Decoder<string | undefined> = (value) => text(value) || undefined;
const reference = part({ kind: text, name: text });
const counted = part({ replicas: integer(0) });

/** A clusterctl template leaves the count as `${VARIABLE}`. */
const replicas: Decoder<number | undefined> = (value) =>
  typeof value === 'string' && value.startsWith('${') ? undefined : integer(0, MAX_MACHINES)(value);

const domainList = list(fields<FailureDomain>({ name: text, controlPlane: flag }, { required: ['name'] }));
const domainMap = mapOf(fields<Omit<FailureDomain, 'name'>>({ controlPlane: flag }), {});
const failureDomains: Decoder<FailureDomain[]> = (value) =>
  Array.isArray(value)
    ? domainList(value)
    : Object.entries(domainMap(value)).map(([key, own]) => ({ name: key, ...own }));

const rolling = part({
  rollingUpdate: part({ maxSurge: (value) => intOrPercent(value === '0' || value === '1' ? Number(value) : value) }),
});
const expiry = part({ certificatesExpiryDays: integer(0) });
const health = conditions('UpToDate', ...POD_CONDITIONS, ...ETCD_CONDITIONS);
const zone = { placement: part({ availabilityZone: name }), zone: anyText, availabilityZone: name };

export const MACHINE_KINDS: Kind[] = [
  defineKind(`Cluster.${CLUSTER_API}`, 'Namespaced', {
    spec: part({ paused: flag, controlPlaneRef: reference, topology: part({ controlPlane: part({ replicas }) }) }),
    status: part({
      failureDomains,
      controlPlane: counted,
      controlPlaneReady: flag,
      initialization: part({ controlPlaneInitialized: flag }),
    }),
  }),
  defineKind(`KubeadmControlPlane.${KUBEADM}`, 'Namespaced', {
    spec: part({
      replicas,
      version: anyText,
      machineTemplate: part({ infrastructureRef: reference, spec: part({ infrastructureRef: reference }) }),
      kubeadmConfigSpec: part({ clusterConfiguration: part({ etcd: part({ external: part({}) }) }) }),
      rollout: part({ strategy: rolling, after: anyText, before: expiry }),
      rolloutStrategy: rolling,
      rolloutAfter: anyText,
      rolloutBefore: expiry,
    }),
    status: counted,
  }),
  defineKind(`Machine.${CLUSTER_API}`, 'Namespaced', {
    spec: fields({ clusterName: text, failureDomain: name, version: anyText }),
    status: part({
      failureDomain: name,
      nodeRef: reference,
      phase: text,
      certificatesExpiryDate: anyText,
      conditions: health,
      v1beta2: part({ conditions: health }),
    }),
  }),
  defineKind(`Machine.${MACHINE_API}`, 'Namespaced', {
    spec: part({ providerSpec: part({ value: part({ ...zone, failureDomain: part({ name }) }) }) }),
    status: part({ nodeRef: reference, phase: text }),
  }),
  defineKind(`ControlPlaneMachineSet.${MACHINE_API}`, 'Namespaced', {
    spec: part({
      replicas,
      state: oneOf('Active', 'Inactive'),
      strategy: part({ type: text }),
      template: part({
        machines_v1beta1_machine_openshift_io: part({
          failureDomains: part(
            Object.fromEntries(ZONED_PLATFORMS.map((platform) => [platform, list(part({ ...zone, name }))])),
          ),
        }),
      }),
    }),
    status: counted,
  }),
];
