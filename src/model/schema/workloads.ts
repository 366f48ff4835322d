import * as pod from './pod.ts';
import { FieldError, fields, flag, integer, intOrPercent, list, oneOf, text } from '../decode.ts';
import type { Decoder } from '../decode.ts';
import type { IntOrPercent, LabelSelector, PodTemplateSpec } from '../objects.ts';
import { selects } from '../selector.ts';
import { defineKind } from './kind.ts';
import type { Kind } from './kind.ts';
import { conditions, labels, labelSelector, metadata, resources } from './metadata.ts';

const replicas = integer(0);
const template = pod.podTemplate;

/** The API server refuses this, and every budget and spread that goes by the selector would miss the pods. */
function checkSelector({
  selector,
  template: written,
}: {
  selector?: LabelSelector;
  template?: PodTemplateSpec;
}): void {
  if (
    written &&
    (selector?.matchLabels ?? selector?.matchExpressions) &&
    !selects(selector, written.metadata?.labels)
  ) {
    throw new FieldError('does not match the labels of the pod template', 'selector');
  }
}

function specOf(shape: Record<string, Decoder>, required = ['template']): Decoder {
  const misplaced = { names: pod.SCHEDULING_FIELDS, home: ['spec', 'template', 'spec'] };
  return fields({ template, minReadySeconds: integer(0), ...shape }, { required, misplaced, check: checkSelector });
}

const rollingUpdate = fields<{ maxSurge?: IntOrPercent; maxUnavailable?: IntOrPercent }>(
  { maxSurge: intOrPercent, maxUnavailable: intOrPercent, partition: integer(0) },
  {
    check: ({ maxSurge, maxUnavailable }) => {
      if ([maxSurge, maxUnavailable].every((value) => value === 0 || value === '0%')) {
        throw new FieldError('maxSurge and maxUnavailable cannot both be 0');
      }
    },
  },
);
const updateStrategy = fields({ type: oneOf('RollingUpdate', 'OnDelete'), rollingUpdate });
const claimTemplate = fields({ metadata, spec: pod.claimSpec });

const deploymentSpec = specOf({
  replicas,
  selector: labelSelector,
  paused: flag,
  strategy: fields({ type: oneOf('RollingUpdate', 'Recreate'), rollingUpdate }),
});

const jobSpec = specOf({
  parallelism: replicas,
  completions: replicas,
  suspend: flag,
  podReplacementPolicy: text,
});

const monitoringSpec = fields(
  {
    replicas,
    shards: replicas,
    image: text,
    podMetadata: pod.podMetadata,
    resources,
    containers: pod.containers,
    initContainers: pod.containers,
    nodeSelector: labels,
    affinity: pod.affinity,
    tolerations: pod.tolerations,
    topologySpreadConstraints: pod.topologySpreadConstraints,
    priorityClassName: text,
    hostNetwork: flag,
    volumes: pod.volumes,
    storage: fields({ volumeClaimTemplate: claimTemplate }),
  },
  { ignored: ['volumeMounts'] },
);

const installedDeployments = list(
  fields({ name: text, label: labels, spec: deploymentSpec }, { required: ['name', 'spec'] }),
);

function workload(name: string, spec: Decoder, status?: Decoder): Kind {
  const misplaced = { names: pod.SCHEDULING_FIELDS, home: ["the pod's spec"] };
  return defineKind(name, 'Namespaced', status ? { spec, status } : { spec }, { required: ['spec'], misplaced });
}

export const WORKLOAD_KINDS: Kind[] = [
  workload('Pod', pod.podSpec, pod.podStatus),
  workload('Deployment.apps', deploymentSpec),
  workload('ReplicaSet.apps', specOf({ replicas, selector: labelSelector }, [])),
  workload('ReplicationController', specOf({ replicas, selector: labels }, [])),
  workload('DaemonSet.apps', specOf({ selector: labelSelector, updateStrategy })),
  workload(
    'StatefulSet.apps',
    specOf({
      replicas,
      selector: labelSelector,
      updateStrategy,
      podManagementPolicy: oneOf('OrderedReady', 'Parallel'),
      ordinals: fields({ start: integer(0) }),
      volumeClaimTemplates: list(claimTemplate),
    }),
  ),
  workload('Job.batch', jobSpec, fields({ succeeded: integer(0), conditions: conditions('Complete', 'Failed') })),
  workload(
    'CronJob.batch',
    fields(
      { suspend: flag, jobTemplate: fields({ spec: jobSpec }, { required: ['spec'] }) },
      { required: ['jobTemplate'] },
    ),
  ),
  workload(
    'DeploymentConfig.apps.openshift.io',
    specOf({
      replicas,
      selector: labels,
      paused: flag,
      strategy: fields({ type: text, rollingParams: rollingUpdate }),
    }),
  ),
  workload(
    'ClusterServiceVersion.operators.coreos.com',
    fields({ install: fields({ spec: fields({ deployments: installedDeployments }) }) }, { unknown: 'drop' }),
    fields({ phase: text }),
  ),
  ...['Prometheus', 'PrometheusAgent', 'Alertmanager', 'ThanosRuler'].map((kind) =>
    workload(`${kind}.monitoring.coreos.com`, monitoringSpec),
  ),
];
