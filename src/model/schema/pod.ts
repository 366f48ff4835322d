import { anyText, FieldError, fields, flag, integer, isRecord, list, oneOf, text, validated } from '../decode.ts';
import type { Decoder } from '../decode.ts';
import type { Container, ContainerStatus, PodSpec, Resources, Toleration, Volume } from '../objects.ts';
import { milli } from '../quantity.ts';
import { WHOLE_NUMBER } from '../taints.ts';
import { annotations, conditions, labels, labelSelector, requirements, resourceList, texts } from './metadata.ts';
import { containerState, onlyTrue, podOs, securityContext } from './os-settings.ts';
import { checkPodResources, claimResources, containerAmounts, podResources, resources } from './resources.ts';

export const SCHEDULING_FIELDS = [
  'tolerations',
  'nodeSelector',
  'affinity',
  'topologySpreadConstraints',
  'priorityClassName',
];
export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] as const;

function checkToleration({ key, operator, value, effect, tolerationSeconds }: Toleration): void {
  if (!key && operator !== 'Exists') throw new FieldError('a toleration without a key needs operator Exists');
  if (operator === 'Exists' && value) throw new FieldError('must be empty when the operator is Exists', 'value');
  if ((operator === 'Gt' || operator === 'Lt') && !WHOLE_NUMBER.test(value ?? ''))
    throw new FieldError(`must be a whole number when the operator is ${operator}`, 'value');
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    throw new FieldError('is allowed only with effect NoExecute', 'tolerationSeconds');
  }
}

export const tolerations = list(
  fields<Toleration>(
    {
      key: text,
      operator: oneOf('Exists', 'Equal', 'Gt', 'Lt', ''),
      value: text,
      effect: oneOf(...TAINT_EFFECTS, ''),
      tolerationSeconds: integer(),
    },
    { check: checkToleration },
  ),
);

export const taints = list(
  fields({ key: text, value: text, effect: oneOf(...TAINT_EFFECTS) }, { required: ['key', 'effect'] }),
);

const nodeTerm = fields(
  { matchExpressions: requirements('Gt', 'Lt'), matchFields: requirements() },
  { unknown: 'refuse' },
);
export const nodeSelectorTerms = fields({ nodeSelectorTerms: list(nodeTerm) }, { required: ['nodeSelectorTerms'] });

const podTerm = fields(
  {
    labelSelector,
    namespaces: texts,
    namespaceSelector: labelSelector,
    topologyKey: text,
    matchLabelKeys: texts,
    mismatchLabelKeys: texts,
  },
  { required: ['topologyKey'] },
);

function affinityOf(required: Decoder, name: string, term: Decoder): Decoder {
  const weighted = fields({ weight: integer(1, 100), [name]: term }, { required: ['weight', name] });
  return fields(
    {
      requiredDuringSchedulingIgnoredDuringExecution: required,
      preferredDuringSchedulingIgnoredDuringExecution: list(weighted),
    },
    { unknown: 'refuse' },
  );
}

export const nodeAffinityRules = affinityOf(nodeSelectorTerms, 'preference', nodeTerm);
const podAffinity = affinityOf(list(podTerm), 'podAffinityTerm', podTerm);
export const affinity = fields(
  { nodeAffinity: nodeAffinityRules, podAffinity, podAntiAffinity: podAffinity },
  { unknown: 'refuse' },
);

export const topologySpreadConstraints = list(
  fields(
    {
      maxSkew: integer(1),
      topologyKey: text,
      whenUnsatisfiable: oneOf('DoNotSchedule', 'ScheduleAnyway'),
      labelSelector,
      minDomains: integer(1),
      nodeAffinityPolicy: oneOf('Honor', 'Ignore'),
      nodeTaintsPolicy: oneOf('Honor', 'Ignore'),
      matchLabelKeys: texts,
    },
    { required: ['maxSkew', 'topologyKey', 'whenUnsatisfiable'] },
  ),
);

/** The first resource whose request is above its limit, which the API server rejects. */
export function requestAboveLimit({ requests, limits }: Resources = {}): string | undefined {
  for (const name in limits) if (milli(requests?.[name]) > milli(limits[name])) return name;
  return undefined;
}

const port = integer(0, 65535);
/** Arguments can hold secrets, so only those that give a cluster autoscaler its node groups are kept. */
const nodeGroupFlags: Decoder<string[] | undefined> = (value) => {
  const kept = Array.isArray(value)
    ? value.filter((each): each is string => typeof each === 'string' && /^--nodes=\d+:\d+:[\w./:-]+$/.test(each))
    : [];
  return kept.length > 0 ? kept : undefined;
};

const probeFields = fields<{ initialDelaySeconds?: number }>({ initialDelaySeconds: integer(0) }, { unknown: 'drop' });

function probe(value: unknown): Container['readinessProbe'] {
  const decoded = probeFields(value);
  return decoded.initialDelaySeconds ? decoded : undefined;
}

export const containers = list(
  fields<Container>(
    {
      name: anyText,
      image: anyText,
      resources,
      ports: list(fields({ containerPort: port, hostPort: port, hostIP: text, protocol: text })),
      securityContext,
      restartPolicy: text,
      readinessProbe: probe,
      startupProbe: probe,
      command: nodeGroupFlags,
      args: nodeGroupFlags,
    },
    {
      misplaced: { names: SCHEDULING_FIELDS, home: ["the pod's spec"] },
      mistaken: { requests: 'resources.requests', limits: 'resources.limits' },
      check: (container) => {
        const name = requestAboveLimit(container.resources);
        if (name) throw new FieldError('must not be above its limit', 'resources', 'requests', name);
      },
    },
  ),
);

export const claimSpec = fields({
  accessModes: texts,
  storageClassName: text,
  volumeName: text,
  volumeMode: text,
  volumeAttributesClassName: text,
  selector: labelSelector,
  resources: claimResources,
});

const volume = fields<Volume>({
  name: anyText,
  persistentVolumeClaim: fields({ claimName: text }, { required: ['claimName'] }),
  ephemeral: fields({ volumeClaimTemplate: fields({ spec: claimSpec }) }),
  hostPath: fields({ path: anyText }),
  emptyDir: (value) => (isRecord(value) && value['medium'] === 'Memory' ? undefined : {}),
  image: fields({ reference: anyText }),
  csi: fields({ driver: text }),
  awsElasticBlockStore: fields({ volumeID: text }),
  gcePersistentDisk: fields({ pdName: text, readOnly: flag }),
  iscsi: fields({ iqn: text, readOnly: flag }),
  rbd: fields({ monitors: texts, pool: text, image: text, readOnly: flag }),
});

/** Secrets, ConfigMaps and tokens do not affect scheduling, and their names differ from pod to pod. */
export const volumes = list((value, manifest) => {
  const decoded = volume(value, manifest);
  return Object.keys(decoded).some((key) => key !== 'name') ? decoded : undefined;
});

const named = list(fields({ name: text }));
const podFields = fields<PodSpec>(
  {
    containers,
    initContainers: containers,
    nodeName: (value) => text(value) || undefined,
    nodeSelector: labels,
    affinity,
    tolerations,
    topologySpreadConstraints,
    priority: integer(),
    priorityClassName: text,
    preemptionPolicy: text,
    schedulerName: text,
    schedulingGates: named,
    resourceClaims: named,
    runtimeClassName: text,
    overhead: containerAmounts,
    resources: podResources,
    hostNetwork: flag,
    os: podOs,
    hostPID: onlyTrue,
    hostIPC: onlyTrue,
    securityContext,
    volumes,
    terminationGracePeriodSeconds: integer(),
    restartPolicy: (value) => (value === 'Never' ? value : undefined),
    activeDeadlineSeconds: integer(),
  },
  {
    misplaced: { names: ['nodeAffinity', 'podAffinity', 'podAntiAffinity'], home: ['affinity'] },
    mistaken: {
      antiAffinity: 'affinity.podAntiAffinity',
      priorityClass: 'priorityClassName',
      runtimeClass: 'runtimeClassName',
      scheduler: 'schedulerName',
      selector: 'nodeSelector',
      taints: 'tolerations',
      tolerances: 'tolerations',
      topologySpread: 'topologySpreadConstraints',
    },
  },
);
export const podSpec = validated(podFields, checkPodResources);

export const podMetadata = fields(
  { labels, annotations },
  { misplaced: { names: SCHEDULING_FIELDS, home: ["the pod's spec"] } },
);
export const podTemplate = fields(
  { metadata: podMetadata, spec: podSpec },
  { misplaced: { names: SCHEDULING_FIELDS, home: ['template', 'spec'] } },
);

const containerStatus = fields<ContainerStatus>({
  name: anyText,
  resources,
  allocatedResources: resourceList,
  state: containerState,
});
const containerStatuses = list((value) => {
  const status = containerStatus(value);
  if (status.resources) return status;
  return status.state && { name: status.name, state: status.state };
});

export const podStatus = fields({
  phase: text,
  conditions: conditions('Ready', 'PodResizePending'),
  startTime: anyText,
  nominatedNodeName: anyText,
  containerStatuses,
  initContainerStatuses: containerStatuses,
});
