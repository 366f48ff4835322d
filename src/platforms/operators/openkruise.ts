// OpenKruise's CloneSet, and its own StatefulSet and DaemonSet.
import { fields, intOrPercent, list, text } from '../../model/decode.ts';
import type { IntOrPercent, KubeObject, LabelSelector } from '../../model/objects.ts';
import { scaled } from '../../model/quantity.ts';
import { labelSelector } from '../../model/schema/metadata.ts';
import { claimTemplate } from '../../model/schema/workloads.ts';
import type { ClaimTemplate, Strategy, WorkloadSpec } from '../../model/workload-spec.ts';
import type { OperatorKind, ResourceContext } from './operator-kind.ts';
import { withDirectPods, withPodSpec } from './read.ts';

interface Limits {
  maxSurge?: IntOrPercent;
  maxUnavailable?: IntOrPercent;
}

interface KruiseSpec {
  selector?: LabelSelector;
  podManagementPolicy?: string;
  volumeClaimTemplates?: ClaimTemplate[];
  /** A CloneSet of v1alpha1 has the limits here, and not under `rollingUpdate`. */
  updateStrategy?: Limits & { type?: string; rollingUpdate?: Limits & { podUpdatePolicy?: string } };
}

const specOf = (object: KubeObject): KruiseSpec => (object.spec ?? {}) as KruiseSpec;
const limits = { maxSurge: intOrPercent, maxUnavailable: intOrPercent };

function strategyOf(object: KubeObject, defaults: Strategy): Strategy {
  const { updateStrategy: written = {} } = specOf(object);
  const { maxSurge, maxUnavailable } = { ...defaults, ...written, ...written.rollingUpdate };
  const stays = [written.type, written.rollingUpdate?.podUpdatePolicy].some(
    (each) => each === 'InPlaceOnly' || each === 'OnDelete',
  );
  return { ...defaults, maxSurge, maxUnavailable, type: stays ? 'OnDelete' : 'RollingUpdate' };
}

function refine(workload: WorkloadSpec, { object }: ResourceContext): WorkloadSpec {
  const { selector = workload.selector, podManagementPolicy } = specOf(object);
  const stateful = workload.stateful && { ...workload.stateful, ordered: podManagementPolicy !== 'Parallel' };
  return { ...withDirectPods(workload), selector, stateful, strategy: strategyOf(object, workload.strategy!) };
}

/** Its claims go with their pod, as those of ephemeral volumes do. Without a surge, `maxUnavailable` is rounded up. */
function refineCloneSet(declared: WorkloadSpec, context: ResourceContext): WorkloadSpec {
  const workload = refine(declared, context);
  const { volumeClaimTemplates = [] } = specOf(context.object);
  const claims = volumeClaimTemplates.map(({ metadata, spec }) => ({
    name: metadata?.name,
    ephemeral: { volumeClaimTemplate: { spec } },
  }));
  const volumes = [...claims, ...(workload.template.spec?.volumes ?? [])];
  const { replicas = 1, strategy, paths } = workload;
  const round = scaled(strategy!.maxSurge, replicas, 'up') > 0 ? 'down' : 'up';
  const at = ['spec', 'updateStrategy'];
  return {
    ...withPodSpec(workload, { volumes }),
    strategy: { ...strategy!, maxUnavailable: scaled(strategy!.maxUnavailable, replicas, round) },
    paths: context.object.apiVersion.endsWith('v1alpha1')
      ? { ...paths, strategy: ['spec'], rolling: at }
      : { ...paths, strategy: at, rolling: [...at, 'rollingUpdate'] },
  };
}

const SHARED = {
  group: 'apps.kruise.io',
  template: 'spec.template',
  refine,
  reads: {
    'spec.selector': labelSelector,
    'spec.podManagementPolicy': text,
    'spec.volumeClaimTemplates': list(claimTemplate),
    'spec.updateStrategy': fields(
      { type: text, ...limits, rollingUpdate: fields({ ...limits, podUpdatePolicy: text }, { unknown: 'drop' }) },
      { unknown: 'drop' },
    ),
  },
};

export const OPENKRUISE: OperatorKind[] = [
  {
    ...SHARED,
    kind: 'CloneSet',
    replicas: 'spec.replicas',
    rollout: { maxSurge: 0, maxUnavailable: '20%' },
    refine: refineCloneSet,
  },
  {
    ...SHARED,
    kind: 'StatefulSet',
    replicas: 'spec.replicas',
    identity: 'Stable',
    volumeClaimTemplates: 'spec.volumeClaimTemplates',
  },
  { ...SHARED, kind: 'DaemonSet', identity: 'PerNode' },
];
