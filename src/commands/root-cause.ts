// The one reason why a pod does not run, and the next thing to do about it.
import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import { unique } from '../model/collections.ts';
import { nearMiss } from '../model/decode.ts';
import { type Documents, refKey } from '../model/document.ts';
import type { KubeObject, PodObject } from '../model/objects.ts';
import type { Pod, Template, Workload } from '../model/pod.ts';
import type { EventObject } from '../model/schema/event.ts';
import { listOf } from '../model/words.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { adviceFor, SATISFY_ADMISSION } from '../rules/shared/advice.ts';
import { claimsOf, reaches } from '../scheduler/claims.ts';
import type { World } from '../control-plane/world.ts';

export interface RootCause {
  cause: string;
  action: string;
}

type Claim = KubeObject<{ storageClassName?: string; volumeName?: string }>;

function unboundCause(documents: Documents, claim: Claim): RootCause | undefined {
  const { name, namespace } = claim.metadata;
  const classes = documents
    .of<KubeObject & { provisioner?: string }>('StorageClass', 'storage.k8s.io')
    .map(({ object }) => object);

  const wanted = claim.spec?.storageClassName;
  const found = classes.find(({ metadata }) => metadata.name === wanted);
  const node = claim.metadata.annotations?.['volume.kubernetes.io/selected-node'];
  if (wanted && !found && classes.length > 0)
    return {
      cause: `its claim ${name} names the StorageClass ${wanted}, which does not exist`,
      action: `Create that StorageClass, or create PersistentVolumeClaim ${name} again with the storageClassName ${listOf(classes.map(({ metadata }) => metadata.name)).replace(' and ', ' or ')}.`,
    };
  if (node)
    return {
      cause: `the scheduler chose ${node}, but the provisioner ${found?.provisioner ?? 'of its StorageClass'} has not made the volume for its claim ${name}`,
      action: `Check that the CSI driver's controller runs, and read the claim's events: kubectl describe pvc ${name} -n ${namespace}`,
    };
  return undefined;
}

function claimCause({ documents }: Prepared, { template: { spec, namespace } }: Pod): RootCause | undefined {
  const names = spec.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []) ?? [];
  const claims = names.flatMap(
    (name) => documents.named<Claim>('PersistentVolumeClaim', '', namespace, name)?.object ?? [],
  );
  return claims
    .filter((claim) => !claim.spec?.volumeName)
    .map((claim) => unboundCause(documents, claim))
    .find(Boolean);
}

function selectorCause({ world, platform }: Prepared, { template }: Pod): RootCause | undefined {
  const { nodes } = world.cluster;
  const [key, value] =
    Object.entries(template.spec.nodeSelector ?? {}).find(([name, wanted]) =>
      nodes.every(({ labels }) => labels[name] !== wanted),
    ) ?? [];
  if (key === undefined || value === undefined) return undefined;
  const present = unique(nodes.flatMap(({ labels }) => labels[key] ?? []));
  const meant =
    nearMiss(value, present) ?? present.find((each) => each.replace(/\W/g, '') === value.replace(/\W/g, ''));
  const cause = `no node has the label ${key}=${value} of its nodeSelector${present.length > 0 ? `; they have ${listOf(present)}` : ''}`;
  if (meant) return { cause, action: `Set ${key}: ${meant} in the nodeSelector of ${refKey(template.workload.ref)}.` };
  const lacksPools =
    key === 'karpenter.sh/nodepool' && !platform.nodeGroups.groups.some(({ autoscaling }) => autoscaling);
  return lacksPools ? nodePoolCause(world, template, value, cause) : undefined;
}

function nodePoolCause(world: World, template: Template, value: string, cause: string): RootCause {
  const [device] = template.requests
    .map(({ resource }) => world.cluster.resources[resource]!.name)
    .filter((name) => name.endsWith('/gpu'));
  const isTolerated = template.spec.tolerations?.some((each) => each.key === device || !each.key);
  const suspect =
    device && !isTolerated
      ? `, and it does not tolerate the taint ${device} that such a pool usually has`
      : ', and Karpenter has added none, as when a NodePool is at its limit';
  return {
    cause: cause + suspect,
    action: `See the limits and taints of NodePool ${value}, or add it to the input: kubectl get nodepools.karpenter.sh -o json`,
  };
}

/** A bound volume is often why only a few nodes are left. */
function volumeConfinement({ world: { cluster } }: Prepared, pod: Pod): string {
  const claims = pod.template.claims.length > 0 ? claimsOf(cluster.storage, pod) : undefined;
  const volume =
    claims && !('refusal' in claims)
      ? claims.bound.find((each) => cluster.nodes.some((node) => !reaches(each, node)))
      : undefined;
  const zones = unique(cluster.nodes.flatMap((node) => (volume && reaches(volume, node) ? (node.zone ?? []) : [])));
  return zones.length === 1 ? `its volume ${volume!.metadata.name} is in zone ${zones[0]}, and ` : '';
}

/** Undefined if some node can take it. */
export function whyPending(prepared: Prepared, pod: Pod, fits: boolean): RootCause | undefined {
  const own = claimCause(prepared, pod);
  if (own && (!fits || pod.source)) return own;
  if (fits) return undefined;
  const unplaced = whyUnschedulable(prepared.world, pod);
  const confinement = unplaced.lacksCapacity ? volumeConfinement(prepared, pod) : '';
  const general = { cause: confinement + unplaced.reason, action: adviceFor(unplaced, pod.template.workload) };
  const selector = selectorCause(prepared, pod);
  return selector && (!unplaced.growth || selector.action.startsWith('Set')) ? selector : general;
}

const START_FAILURES: [RegExp, string, string][] = [
  [
    /IP address|allocate for range/i,
    'the network plugin has no IP address for it',
    "Add addresses to the node's subnet or pod CIDR, or lower the node's maxPods.",
  ],
  [/SandBox/, 'its sandbox cannot be created', "Check the network plugin's pod on that node."],
  [
    /Multi-Attach/,
    'its volume is still attached to another node',
    'End the pod that holds the volume, or taint its lost node out-of-service.',
  ],
  [
    /not found|ConfigError/,
    'a Secret or ConfigMap that it needs is missing',
    'Create it, or correct its name in the pod.',
  ],
  [/FailedMount|FailedAttach/, 'a volume cannot be mounted', "Check the CSI driver's pod on that node."],
  [/Image/, 'its image cannot be pulled', 'Correct the image or its imagePullSecrets.'],
  [
    /CrashLoop|RunContainer|CreateContainer/,
    'its container fails to start, or keeps exiting',
    "Read the container's previous log.",
  ],
];

/** For a pod that has a node. Undefined if it runs. */
export function whyNotStarted(
  { documents }: Prepared,
  { name, node, ready, template: { namespace } }: Pod,
): RootCause | undefined {
  const status = documents.named<PodObject>('Pod', '', namespace, name)?.object.status;
  if (ready || !status) return undefined;
  const events = documents
    .of<EventObject>('Event')
    .map(({ object }) => object)
    .filter(
      ({ metadata, type, involvedObject }) =>
        type === 'Warning' && metadata.namespace === namespace && involvedObject?.name === name,
    );
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const said = [
    ...events.map(({ reason, message }) => `${reason} ${message}`),
    ...containers.map(({ state }) => state?.waiting?.reason),
  ].join(' ');
  const [, cause, action] = START_FAILURES.find(([pattern]) => pattern.test(said)) ?? [];
  if (cause && action) return { cause: `it is scheduled on ${node!.name}, but ${cause}`, action };
  if (status.phase !== 'Pending') return undefined;
  return {
    cause: `it is scheduled on ${node!.name}, so placement is not the cause, but the kubelet has not started it. The usual reasons are no free IP address, a volume that does not mount, and an image that is being pulled`,
    action: `Read its events, or add them to the input: kubectl get events -n ${namespace} -o json`,
  };
}

export function whyNotCreated({ world }: Prepared, workload: Workload): RootCause | undefined {
  const refusal = world.controllers.refusalOf(workload);
  return (
    refusal && {
      cause: `the API server refuses its pods: ${refusal.rejected}`,
      action: refusal.remedy ?? SATISFY_ADMISSION,
    }
  );
}
