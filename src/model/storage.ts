import { compareText, groupBy } from './collections.ts';
import { isExported, qualifiedName } from './document.ts';
import type { Document, Documents } from './document.ts';
import type { ClaimSpec, KubeObject, LabelSelector, NodeSelectorTerm, Quantity, ResourceList } from './objects.ts';
import { claimKey } from './pod.ts';
import type { ClaimUse, Pod } from './pod.ts';
import { ATTACHED_IN_TREE, attachesByName, IN_TREE_PLUGINS, inTreePluginOf } from './volume-drivers.ts';

export type ClaimObject = KubeObject<ClaimSpec, { phase?: string }>;

export type VolumeObject = KubeObject<
  Omit<ClaimSpec, 'resources' | 'selector' | 'volumeName'> & {
    capacity?: ResourceList;
    claimRef?: { namespace?: string; name: string };
    nodeAffinity?: { required?: { nodeSelectorTerms: NodeSelectorTerm[] } };
    csi?: { driver?: string };
  } & Partial<Record<(typeof ATTACHED_IN_TREE)[number], object>>,
  { phase?: string }
>;

export interface StorageClassObject extends KubeObject {
  provisioner?: string;
  volumeBindingMode?: string;
  allowedTopologies?: { matchLabelExpressions?: { key: string; values?: string[] }[] }[];
}

interface CapacityObject extends KubeObject {
  storageClassName?: string;
  nodeTopology?: LabelSelector;
  capacity?: Quantity;
  maximumVolumeSize?: Quantity;
}

export interface NodeDriver {
  name: string;
  topologyKeys?: string[];
  allocatable?: { count?: number };
}

interface AttachmentSpec {
  attacher?: string;
  nodeName?: string;
  source?: { persistentVolumeName?: string };
}

const STORAGE = 'storage.k8s.io';

/**
 * The cluster's PersistentVolumeClaims, PersistentVolumes and StorageClasses. Scheduling a pod binds its unbound
 * claims. The binding is recorded in the cluster's journal, so that it can be undone.
 */
export class Storage {
  readonly claims: Map<string, ClaimObject>;
  readonly volumes: Map<string, VolumeObject>;
  readonly classes: Map<string, StorageClassObject>;
  readonly volumesOfClass: Map<string, VolumeObject[]>;
  readonly capacities: CapacityObject[];
  /** The CSI drivers that publish their storage capacity. */
  readonly capacityDrivers: Set<string>;
  readonly driversOfNode: Map<string, NodeDriver[]>;
  readonly attachmentsOfNode: Map<string | undefined, AttachmentSpec[]>;
  /** The bindings made during simulation, by claim. A dynamically provisioned volume matches the pod's node. */
  readonly bindings = new Map<string, VolumeObject>();
  readonly reserved = new Map<VolumeObject, string>();
  /** Whether claims were read from a cluster, so that a missing one is really missing. */
  readonly listsClaims: boolean;
  /** The drivers that ask for their pods to be kept off a node that lacks them. */
  readonly requiredDrivers: Set<string>;
  /** True for the pods that have a node and wait for a volume there. See `attachment.ts`. */
  readonly awaited = new Map<Pod, boolean>();
  /** The claims that running pods of the input use on several nodes, which shows that their volumes allow it. */
  readonly seenOnSeveralNodes = new Set<string>();
  /** By driver, as its CSIDriver or its VolumeAttachments show. */
  readonly #attaches: Map<string | undefined, boolean>;
  readonly #classDocuments: readonly Document[];
  readonly #defaultClass: string | undefined;

  constructor(documents: Documents) {
    const all = <T>(kind: string, group = ''): T[] => documents.of<T>(kind, group).map(({ object }) => object);
    const named = <T extends KubeObject>(kind: string, group = ''): Map<string, T> =>
      new Map(all<T>(kind, group).map((object) => [qualifiedName(object.metadata), object]));

    this.claims = named('PersistentVolumeClaim');
    this.volumes = named('PersistentVolume');
    this.classes = named('StorageClass', STORAGE);
    this.volumesOfClass = groupBy(this.volumes.values(), (volume) => volume.spec?.storageClassName ?? '');
    this.capacities = all('CSIStorageCapacity', STORAGE);
    const drivers = all<
      KubeObject<{ storageCapacity?: boolean; preventPodSchedulingIfMissing?: boolean; attachRequired?: boolean }>
    >('CSIDriver', STORAGE);
    this.capacityDrivers = new Set(
      drivers.filter(({ spec }) => spec?.storageCapacity).map(({ metadata }) => metadata.name),
    );
    this.requiredDrivers = new Set(
      drivers.filter(({ spec }) => spec?.preventPodSchedulingIfMissing).map(({ metadata }) => metadata.name),
    );
    const csiNodes = all<KubeObject<{ drivers?: NodeDriver[] }>>('CSINode', STORAGE);
    this.driversOfNode = new Map(csiNodes.map(({ metadata, spec }) => [metadata.name, spec?.drivers ?? []]));
    const attachments = all<KubeObject<AttachmentSpec>>('VolumeAttachment', STORAGE).map(({ spec }) => spec ?? {});
    this.attachmentsOfNode = groupBy(attachments, (attachment) => attachment.nodeName);
    this.#attaches = new Map([
      ...attachments.map(({ attacher }) => [attacher, true] as const),
      ...drivers.map(({ metadata, spec }) => [metadata.name, spec?.attachRequired ?? true] as const),
    ]);
    this.#classDocuments = documents.of('StorageClass', STORAGE);
    this.listsClaims = [...this.claims.values()].some(isExported);
    this.#defaultClass = [...this.classes.values()]
      .map(({ metadata }) => metadata)
      .filter(({ annotations = {} }) =>
        Object.entries(annotations).some(([key, on]) => key.endsWith('/is-default-class') && on === 'true'),
      )
      .sort(
        (a, b) => compareText(b.creationTimestamp ?? '', a.creationTimestamp ?? '') || compareText(a.name, b.name),
      )[0]?.name;
  }

  /** An ephemeral volume's claim is made with its pod. */
  claimOf(pod: Pod, use: ClaimUse): ClaimObject | undefined {
    const claim = this.claims.get(claimKey(pod, use));
    if (claim || !use.ephemeral) return claim;
    const metadata = { namespace: pod.template.namespace, name: `${pod.name}-${use.name}` };
    return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: use.ephemeral };
  }

  /** Returns undefined if the claim names no StorageClass and no default class is known. */
  classNameOf(claim: ClaimObject): string | undefined {
    const written =
      claim.metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? claim.spec?.storageClassName;
    return written ?? (isExported(claim) ? '' : this.#defaultClass);
  }

  classOf(claim: ClaimObject): StorageClassObject | undefined {
    return this.classes.get(this.classNameOf(claim) ?? '');
  }

  volumeOf(claim: ClaimObject): VolumeObject | undefined {
    return this.bindings.get(qualifiedName(claim.metadata)) ?? this.volumes.get(claim.spec?.volumeName ?? '');
  }

  documentOf(storageClass: StorageClassObject): Document | undefined {
    return this.#classDocuments.find(({ object }) => object === storageClass);
  }

  /** In-tree volumes and provisioners are translated to the CSI driver that serves them. */
  driverOf(claim: ClaimObject): string | undefined {
    const volume = this.volumeOf(claim);
    if (volume) return volume.spec?.csi?.driver ?? inTreePluginOf(volume.spec)?.driver;
    const provisioner = this.classOf(claim)?.provisioner;
    return IN_TREE_PLUGINS.find((plugin) => plugin.provisioner === provisioner)?.driver ?? provisioner;
  }

  /** Whether only one node at a time can have the claim's volume. Undefined if that is up to a driver that is not known. */
  attachesToOneNode(claim: ClaimObject): boolean | undefined {
    const volume = this.volumeOf(claim);
    const modes = volume?.spec?.accessModes ?? claim.spec?.accessModes ?? [];
    if (modes.length === 0 || modes.some((mode) => mode.endsWith('Many'))) return false;
    if (this.seenOnSeveralNodes.has(qualifiedName(claim.metadata))) return false;
    const driver = this.driverOf(claim);
    if (driver) return this.#attaches.get(driver) ?? attachesByName(driver);
    return volume && ATTACHED_IN_TREE.some((field) => volume.spec?.[field] !== undefined);
  }
}
