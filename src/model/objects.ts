/** The fields of Kubernetes objects that placement reads, under Kubernetes' own names. */

export type Labels = Record<string, string>;
export type Quantity = string | number;
export type ResourceList = Record<string, Quantity>;
export type IntOrPercent = number | string;

export interface OwnerReference {
  apiVersion?: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  labels?: Labels;
  annotations?: Labels;
  ownerReferences?: OwnerReference[];
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
}

export interface KubeObject<Spec = unknown, Status = unknown> {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: Spec;
  status?: Status;
}

export interface SelectorRequirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: SelectorRequirement[];
}

export type TaintEffect = 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';

export interface Taint {
  key: string;
  value?: string;
  effect: TaintEffect;
}

export interface Toleration {
  key?: string;
  operator?: 'Exists' | 'Equal' | 'Gt' | 'Lt' | '';
  value?: string;
  effect?: TaintEffect | '';
  tolerationSeconds?: number;
}

export interface NodeSelectorTerm {
  matchExpressions?: SelectorRequirement[];
  matchFields?: SelectorRequirement[];
}

export interface NodeAffinity {
  requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms: NodeSelectorTerm[] };
  preferredDuringSchedulingIgnoredDuringExecution?: { weight: number; preference: NodeSelectorTerm }[];
}

export interface PodAffinityTerm {
  labelSelector?: LabelSelector;
  namespaces?: string[];
  namespaceSelector?: LabelSelector;
  topologyKey: string;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

export interface PodAffinity {
  requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[];
  preferredDuringSchedulingIgnoredDuringExecution?: { weight: number; podAffinityTerm: PodAffinityTerm }[];
}

export interface Affinity {
  nodeAffinity?: NodeAffinity;
  podAffinity?: PodAffinity;
  podAntiAffinity?: PodAffinity;
}

export interface TopologySpreadConstraint {
  maxSkew: number;
  topologyKey: string;
  whenUnsatisfiable: 'DoNotSchedule' | 'ScheduleAnyway';
  labelSelector?: LabelSelector;
  minDomains?: number;
  nodeAffinityPolicy?: 'Honor' | 'Ignore';
  nodeTaintsPolicy?: 'Honor' | 'Ignore';
  matchLabelKeys?: string[];
}

export interface Resources {
  requests?: ResourceList;
  limits?: ResourceList;
}

export interface ContainerPort {
  containerPort?: number;
  hostPort?: number;
  hostIP?: string;
  protocol?: string;
}

/** Only the settings that are in force and that tell which operating system a pod is for. */
export type SecurityContext = Record<string, unknown>;

export interface Container {
  securityContext?: SecurityContext;
  name?: string;
  image?: string;
  resources?: Resources;
  ports?: ContainerPort[];
  restartPolicy?: string;
  /** Each is kept only if it has an initial delay. */
  readinessProbe?: { initialDelaySeconds?: number };
  startupProbe?: { initialDelaySeconds?: number };
  /** Only the `--nodes` flags of a cluster autoscaler. */
  command?: string[];
  args?: string[];
}

export interface ClaimSpec {
  accessModes?: string[];
  storageClassName?: string;
  volumeName?: string;
  volumeMode?: string;
  volumeAttributesClassName?: string;
  selector?: LabelSelector;
  resources?: Resources;
}

export interface Volume {
  name?: string;
  persistentVolumeClaim?: { claimName: string };
  ephemeral?: { volumeClaimTemplate?: { spec?: ClaimSpec } };
  hostPath?: { path?: string };
  /** Only one that is on disk. */
  emptyDir?: object;
  image?: { reference?: string };
  csi?: { driver?: string };
  awsElasticBlockStore?: { volumeID?: string };
  gcePersistentDisk?: { pdName?: string; readOnly?: boolean };
  iscsi?: { iqn?: string; readOnly?: boolean };
  rbd?: { monitors?: string[]; pool?: string; image?: string; readOnly?: boolean };
}

export interface PodSpec {
  containers?: Container[];
  initContainers?: Container[];
  nodeName?: string;
  nodeSelector?: Labels;
  affinity?: Affinity;
  tolerations?: Toleration[];
  topologySpreadConstraints?: TopologySpreadConstraint[];
  priority?: number;
  priorityClassName?: string;
  preemptionPolicy?: string;
  schedulerName?: string;
  schedulingGates?: { name: string }[];
  resourceClaims?: { name: string }[];
  runtimeClassName?: string;
  overhead?: ResourceList;
  resources?: Resources;
  hostNetwork?: boolean;
  os?: { name?: string };
  hostPID?: boolean;
  hostIPC?: boolean;
  securityContext?: SecurityContext;
  volumes?: Volume[];
  terminationGracePeriodSeconds?: number;
  /** Kept only where it is `Never`. */
  restartPolicy?: string;
  activeDeadlineSeconds?: number;
}

export interface PodTemplateSpec {
  metadata?: { labels?: Labels; annotations?: Labels };
  spec?: PodSpec;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
}

export interface ContainerStatus {
  name?: string;
  resources?: Resources;
  allocatedResources?: ResourceList;
  /** Kept only for a container that fails to start, and of the message only the words that blame the platform. */
  state?: { waiting?: { reason?: string; message?: string } };
}

export interface PodStatus {
  phase?: string;
  conditions?: Condition[];
  startTime?: string;
  nominatedNodeName?: string;
  containerStatuses?: ContainerStatus[];
  initContainerStatuses?: ContainerStatus[];
}

export type PodObject = KubeObject<PodSpec, PodStatus>;

export type NodeObject = KubeObject<
  { unschedulable?: boolean; taints?: Taint[] },
  {
    allocatable?: ResourceList;
    capacity?: ResourceList;
    conditions?: Condition[];
    images?: { names?: string[]; sizeBytes?: number }[];
    nodeInfo?: { kubeletVersion?: string };
  }
>;

export interface PdbSpec {
  selector?: LabelSelector;
  minAvailable?: IntOrPercent;
  maxUnavailable?: IntOrPercent;
  unhealthyPodEvictionPolicy?: string;
}

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';
export const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone';
export const BETA_REGION = 'failure-domain.beta.kubernetes.io/region';
export const ROLE_PREFIX = 'node-role.kubernetes.io/';
