import * as pod from './pod.ts';
import { FieldError, fields, flag, integer, intOrPercent, list, oneOf, text } from '../decode.ts';
import type { Decoder } from '../decode.ts';
import type { IntOrPercent, LabelSelector, PodTemplateSpec } from '../objects.ts';
import { selects } from '../selector.ts';
import { defineKind } from './kind.ts';
import type { Kind } from './kind.ts';
import { conditions, labels, labelSelector, metadata } from './metadata.ts';

const replicas = integer(0);
const template = pod.podTemplate;

/** The API server refuses this, and every PDB and spread constraint that uses the selector would miss the pods. */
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

export function templatedSpec(shape: Record<string, Decoder>, required = ['template']): Decoder {
  const misplaced = { names: pod.SCHEDULING_FIELDS, home: ['spec', 'template', 'spec'] };
  return fields({ template, minReadySeconds: integer(0), ...shape }, { required, misplaced, check: checkSelector });
}

export const rollingUpdate = fields<{ maxSurge?: IntOrPercent; maxUnavailable?: IntOrPercent }>(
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
export const claimTemplate = fields({ metadata, spec: pod.claimSpec });

export const deploymentSpec = templatedSpec({
  replicas,
  selector: labelSelector,
  paused: flag,
  strategy: fields({ type: oneOf('RollingUpdate', 'Recreate'), rollingUpdate }),
});

const failureRule = fields({
  action: text,
  onExitCodes: fields({ operator: text, values: list(integer()) }),
  onPodConditions: list(fields({ type: text, status: text })),
});

const jobSpec = templatedSpec({
  parallelism: replicas,
  completions: replicas,
  suspend: flag,
  podReplacementPolicy: text,
  backoffLimit: integer(0),
  backoffLimitPerIndex: integer(0),
  ttlSecondsAfterFinished: integer(0),
  podFailurePolicy: fields({ rules: list(failureRule) }),
});

export function defineWorkload(name: string, spec: Decoder, status?: Decoder): Kind {
  const misplaced = { names: pod.SCHEDULING_FIELDS, home: ["the pod's spec"] };
  return defineKind(name, 'Namespaced', status ? { spec, status } : { spec }, { required: ['spec'], misplaced });
}

export const WORKLOAD_KINDS: Kind[] = [
  defineWorkload('Pod', pod.podSpec, pod.podStatus),
  defineWorkload('Deployment.apps', deploymentSpec),
  defineWorkload('ReplicaSet.apps', templatedSpec({ replicas, selector: labelSelector }, [])),
  defineWorkload('ReplicationController', templatedSpec({ replicas, selector: labels }, [])),
  defineWorkload('DaemonSet.apps', templatedSpec({ selector: labelSelector, updateStrategy })),
  defineWorkload(
    'StatefulSet.apps',
    templatedSpec({
      replicas,
      selector: labelSelector,
      updateStrategy: fields({ type: oneOf('RollingUpdate', 'OnDelete', 'Recreate'), rollingUpdate }),
      podManagementPolicy: oneOf('OrderedReady', 'Parallel'),
      ordinals: fields({ start: integer(0) }),
      volumeClaimTemplates: list(claimTemplate),
    }),
  ),
  defineWorkload(
    'Job.batch',
    jobSpec,
    fields({ succeeded: integer(0), failed: integer(0), conditions: conditions('Complete', 'Failed') }),
  ),
  defineWorkload(
    'CronJob.batch',
    fields(
      {
        suspend: flag,
        successfulJobsHistoryLimit: integer(0),
        jobTemplate: fields({ spec: jobSpec }, { required: ['spec'] }),
      },
      { required: ['jobTemplate'] },
    ),
  ),
];
