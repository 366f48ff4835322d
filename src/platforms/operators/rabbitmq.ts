// The RabbitMQ cluster operator's RabbitmqCluster, which becomes one StatefulSet.
import { majority } from '../../control-plane/etcd-quorum.ts';
import { type KubeObject, type PdbSpec, ZONE } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { milli } from '../../model/quantity.ts';
import { selects } from '../../model/selector.ts';
import type { WorkloadSpec } from '../../model/workload-spec.ts';
import type { Budget, OperatorKind, ResourceContext } from './operator-kind.ts';
import { withOperated, withPodLabels, withPodSpec } from './read.ts';

function refine(declared: WorkloadSpec, { object }: ResourceContext): WorkloadSpec {
  const { name, annotations } = object.metadata;
  const spreads = annotations?.['rabbitmq.com/disable-default-topology-spread-constraints'] !== 'true';
  const labelSelector = { matchLabels: { 'app.kubernetes.io/name': name } };
  const byZone = { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway' as const, labelSelector };
  const topologySpreadConstraints =
    declared.template.spec?.topologySpreadConstraints ?? (spreads ? [byZone] : undefined);
  const workload = withPodLabels(withPodSpec(declared, { topologySpreadConstraints }), {
    'app.kubernetes.io/part-of': 'rabbitmq',
  });
  const size = valueAt(object, ['spec', 'persistence', 'storage']) as string | undefined;
  const claims = size !== undefined && milli(size) === 0n ? [] : workload.stateful!.claims;
  const quorum = {
    name: `RabbitmqCluster ${name}`,
    recognised: 'Quorum queues and streams need a majority of the nodes.',
  };
  return { ...withOperated(workload, { quorum }), stateful: { ...workload.stateful!, claims } };
}

/** It has no PodDisruptionBudget, but a pod does not end while that would cost a queue its majority. That acts as one. */
function duringDrain(
  present: Budget[],
  { object, documents, workloads }: ResourceContext & { workloads: WorkloadSpec[] },
): Budget[] {
  const { replicas = 1, selector, template } = workloads[0]!;
  const { name, namespace } = object.metadata;
  const isGuarded = documents
    .of<KubeObject<PdbSpec>>('PodDisruptionBudget', 'policy')
    .some(
      ({ object: pdb }) =>
        pdb.metadata.namespace === namespace && selects(pdb.spec?.selector, template.metadata?.labels),
    );
  if (replicas < 3 || isGuarded) return present;
  const cause =
    "RabbitMQ's preStop hook waits, for a week by default, until its quorum queues keep a majority without the pod";
  return [{ name: `${name}-prestop`, spec: { selector, minAvailable: majority(replicas) }, cause }];
}

export const RABBITMQ: OperatorKind[] = [
  {
    group: 'rabbitmq.com',
    kind: 'RabbitmqCluster',
    identity: 'Stable',
    replicas: 'spec.replicas',
    podName: '{name}-server',
    container: 'rabbitmq',
    template: 'spec.override.statefulSet.spec.template',
    labels: { 'app.kubernetes.io/name': '{name}', 'app.kubernetes.io/component': 'rabbitmq' },
    fields: {
      resources: 'spec.resources',
      image: 'spec.image',
      affinity: 'spec.affinity',
      tolerations: 'spec.tolerations',
    },
    defaultResources: { requests: { cpu: '1', memory: '2Gi' }, limits: { cpu: '2', memory: '2Gi' } },
    storage: [
      {
        name: 'persistence',
        size: 'spec.persistence.storage',
        storageClassName: 'spec.persistence.storageClassName',
        defaultSize: '10Gi',
      },
    ],
    refine,
    duringDrain,
  },
];
