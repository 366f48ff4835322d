// Strimzi's Kafka and its node pools. Each pool becomes a StrimziPodSet, which owns the pods.
import { majority } from '../../control-plane/etcd-quorum.ts';
import { sum } from '../../model/collections.ts';
import { type Decoder, fields, integer, list, quantity, text } from '../../model/decode.ts';
import { type Document, type Documents, qualifiedName } from '../../model/document.ts';
import type { KubeObject, Labels, PodObject, Quantity } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { texts } from '../../model/schema/metadata.ts';
import { webhookConfigurationsIn } from '../../model/webhook.ts';
import type { ClaimTemplate, WorkloadSpec } from '../../model/workload-spec.ts';
import type { Budget, OperatorKind, ResourceContext } from './operator-kind.ts';
import { withDirectPods, withOperated, withPodLabels } from './read.ts';
import { inheriting, ownersOfPods } from './related.ts';
import type { PodsDeclaration } from './workload-kind.ts';

interface Storage {
  type?: string;
  id?: number;
  size?: Quantity;
  class?: string;
  volumes?: Storage[];
}

interface PoolSpec {
  replicas?: number;
  roles?: string[];
  storage?: Storage;
  resources?: object;
  template?: { pod?: object; podDisruptionBudget?: { maxUnavailable?: number } };
}

type BrokerSpec = PoolSpec & { rack?: { topologyKey?: string }; config?: Record<string, number> };

const GROUP = 'kafka.strimzi.io';
const CLUSTER = 'strimzi.io/cluster';
const POD_SET = { apiVersion: 'core.strimzi.io/v1', kind: 'StrimziPodSet' };
const DRAIN_CLEANER = /drain-cleaner\.strimzi\.io$/;
const [REPLICATION, IN_SYNC] = ['default.replication.factor', 'min.insync.replicas'];

const poolSpec = (pool: KubeObject): PoolSpec => (pool.spec ?? {}) as PoolSpec;
const brokerSpec = (kafka: KubeObject | undefined): BrokerSpec =>
  (valueAt(kafka, ['spec', 'kafka']) ?? {}) as BrokerSpec;
const clusterOf = ({ metadata }: KubeObject): string => metadata.labels?.[CLUSTER] ?? '';
const hasRole = (pool: KubeObject, role: string): boolean => poolSpec(pool).roles?.includes(role) ?? false;
const podsIn = (pools: readonly KubeObject[]): number => sum(pools, (pool) => poolSpec(pool).replicas ?? 0);
const nodeLabels = (cluster: string, part = 'kafka'): Labels => ({
  [CLUSTER]: cluster,
  'strimzi.io/name': `${cluster}-${part}`,
});

const disk = { type: text, id: integer(0), size: quantity, class: text };
const storage = fields({ ...disk, volumes: list(fields(disk, { unknown: 'drop' })) }, { unknown: 'drop' });
/** The broker's settings may hold secrets, so only these two numbers are kept. */
const replication: Decoder = (config) =>
  Object.fromEntries([REPLICATION, IN_SYNC].map((key) => [key, Number(valueAt(config, [key])) || 1]));

function poolsOf(documents: Documents, namespace: string | undefined, cluster: string): Document[] {
  return documents
    .of('KafkaNodePool', GROUP)
    .filter(({ object }) => object.metadata.namespace === namespace && clusterOf(object) === cluster);
}

function kafkaOf(documents: Documents, pool: KubeObject): Document | undefined {
  return documents.named('Kafka', GROUP, pool.metadata.namespace, clusterOf(pool));
}

function claimsOf(given: Storage = {}): ClaimTemplate[] {
  return (given.volumes ?? [given])
    .filter(({ type }) => type === 'persistent-claim')
    .map(({ id, size = '1Gi', class: storageClassName }) => ({
      metadata: { name: given.volumes ? `data-${id}` : 'data' },
      spec: { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: size } } },
    }));
}

function replicationOf(documents: Documents, pool: KubeObject): { copies: number; inSync: number; rack: unknown } {
  const { config = {}, rack } = brokerSpec(kafkaOf(documents, pool)?.object);
  const { [REPLICATION]: copies = 1, [IN_SYNC]: inSync = 1 } = config;
  return { copies, inSync, rack };
}

/** Controllers vote across pools. Brokers can spare as many as a partition has replicas beyond those that a write needs. */
function quorumOf(pool: KubeObject, documents: Documents): NonNullable<WorkloadSpec['operated']>['quorum'] {
  const cluster = clusterOf(pool);
  const pools = poolsOf(documents, pool.metadata.namespace, cluster).map(({ object }) => object);
  const { copies, inSync, rack } = replicationOf(documents, pool);
  const brokers = pools.filter((each) => hasRole(each, 'broker'));
  // With racks, a partition's replicas are kept apart, so more brokers than replicas may go together.
  const spare = copies < 2 || (rack && podsIn(brokers) > copies) ? Infinity : copies - inSync;
  if (hasRole(pool, 'controller')) {
    const voters = pools.filter((each) => hasRole(each, 'controller'));
    const isStricter =
      voters.every((each) => brokers.includes(each)) && spare === 0 && podsIn(voters) > majority(podsIn(voters));
    return { name: `${cluster} controllers`, needed: isStricter ? podsIn(voters) : undefined };
  }
  const needed = podsIn(brokers.filter((each) => !hasRole(each, 'controller'))) - spare;
  const recognised = `A partition with ${copies} replicas takes no acks=all writes with fewer than ${IN_SYNC}: ${inSync}.`;
  return needed > 0 ? { name: `${cluster} brokers`, needed, recognised } : undefined;
}

function refinePool(declared: WorkloadSpec, { object, documents }: ResourceContext): WorkloadSpec {
  const cluster = clusterOf(object);
  const name = `${cluster}-${object.metadata.name}`;
  const selector = { matchLabels: { ...nodeLabels(cluster), ...declared.selector?.matchLabels } };
  const roles = Object.fromEntries(
    ['broker', 'controller'].map((role) => [`strimzi.io/${role}-role`, String(hasRole(object, role))]),
  );
  const labelled = withPodLabels(declared, {
    ...selector.matchLabels,
    ...roles,
    'strimzi.io/kind': 'Kafka',
    'strimzi.io/component-type': 'kafka',
    'app.kubernetes.io/name': 'kafka',
    'app.kubernetes.io/instance': cluster,
  });
  const operated = { adopts: selector, through: { kind: POD_SET.kind, name }, quorum: quorumOf(object, documents) };
  const stateful = { ...declared.stateful!, name, claims: claimsOf(poolSpec(object).storage) };
  return { ...withDirectPods(withOperated(labelled, operated)), selector, stateful };
}

function inheritFromKafka(pool: Document, documents: Documents): Document[] {
  const kafka = kafkaOf(documents, pool.object);
  const specOf = (own: KubeObject, from: KubeObject): PoolSpec => ({
    resources: brokerSpec(from).resources,
    ...poolSpec(own),
    template: poolSpec(own).template ?? brokerSpec(from).template,
  });
  return kafka ? [inheriting(pool, kafka, specOf)] : [];
}

/** The scheduler spreads pods by default over the Services that select them. */
function servicesOf({
  object: {
    metadata: { name, namespace },
  },
  source,
}: Document): Document[] {
  const selectors = {
    'kafka-brokers': nodeLabels(name),
    'kafka-bootstrap': { ...nodeLabels(name), 'strimzi.io/broker-role': 'true' },
    'zookeeper-nodes': nodeLabels(name, 'zookeeper'),
  };
  return Object.entries(selectors).map(([suffix, selector]) => ({
    object: {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: `${name}-${suffix}`, namespace },
      spec: { selector },
    },
    source,
    generated: true,
  }));
}

/** A Kafka has brokers of its own only in releases that had no node pools. */
function refineKafka(declared: WorkloadSpec, { object, documents }: ResourceContext): WorkloadSpec | WorkloadSpec[] {
  const { name, namespace } = object.metadata;
  const part = declared.ref.component!;
  if (!declared.stateful) return declared;
  if (part === 'kafka' && poolsOf(documents, namespace, name).length > 0) return [];
  const claims = claimsOf(valueAt(object, ['spec', part, 'storage']) as Storage | undefined);
  const through = { kind: POD_SET.kind, name: `${name}-${part}` };
  return { ...withDirectPods(withOperated(declared, { through })), stateful: { ...declared.stateful, claims } };
}

function budgets({ object, documents, workloads }: ResourceContext & { workloads: WorkloadSpec[] }): Budget[] {
  const { name, namespace } = object.metadata;
  const pooled = podsIn(poolsOf(documents, namespace, name).map((pool) => pool.object));
  const cleans = webhookConfigurationsIn(documents).some((each) =>
    each.object.webhooks?.some((hook) => DRAIN_CLEANER.test(hook.name ?? '')),
  );
  return ['kafka', 'zookeeper'].flatMap((part) => {
    const pods = workloads.find(({ ref }) => ref.component === part)?.replicas ?? (part === 'kafka' ? pooled : 0);
    const path = ['spec', part, 'template', 'podDisruptionBudget', 'maxUnavailable'];
    // The Drain Cleaner has the operator restart the pods, one at a time.
    const spare = cleans ? 1 : ((valueAt(object, path) as number | undefined) ?? 1);
    const spec = { selector: { matchLabels: nodeLabels(name, part) }, minAvailable: Math.max(0, pods - spare) };
    const remedy = `Set ${path.join('.')}: 1 in Kafka ${qualifiedName(object.metadata)}, or install the Strimzi Drain Cleaner.`;
    return pods > 0 ? { name: `${name}-${part}`, spec, remedy } : [];
  });
}

/** The numbers follow from the pools, which a later path may have changed. */
function duringDrain(present: Budget[], context: ResourceContext & { workloads: WorkloadSpec[] }): Budget[] {
  const wanted = budgets(context);
  return present.map((each) => wanted.find(({ name }) => name === each.name) ?? each);
}

function isClaimed({ metadata: { name, namespace } }: KubeObject, documents: Documents): boolean {
  const isPool = ({ object }: Document): boolean =>
    object.metadata.namespace === namespace && `${clusterOf(object)}-${object.metadata.name}` === name;
  const [, cluster, part = ''] = /^(.*)-(kafka|zookeeper)$/.exec(name) ?? [];
  const kafka = documents.named('Kafka', GROUP, namespace, cluster);
  return (
    documents.of('KafkaNodePool', GROUP).some(isPool) ||
    valueAt(kafka?.object, ['spec', part, 'replicas']) !== undefined
  );
}

/** Without its pool, a pod set stands for the pods that it has. */
function refinePodSet(declared: WorkloadSpec, { object, documents }: ResourceContext): WorkloadSpec | WorkloadSpec[] {
  const { name, namespace } = object.metadata;
  const pods = documents
    .of<PodObject>('Pod')
    .filter(
      ({ object: { metadata } }) =>
        metadata.namespace === namespace &&
        metadata.ownerReferences?.some((owner) => owner.kind === POD_SET.kind && owner.name === name),
    );
  if (!pods[0] || isClaimed(object, documents)) return [];
  const {
    metadata: { labels = {} },
    spec: { nodeName: _, ...spec } = {},
  } = pods[0].object;
  const votes = labels['strimzi.io/controller-role'] === 'true' || name.endsWith('-zookeeper');
  const quorum = votes ? { name: `${labels[CLUSTER] ?? name} controllers` } : undefined;
  const pool = labels['strimzi.io/pool-name'];
  const setIn = pool
    ? `spec.template.pod of KafkaNodePool ${namespace}/${pool}`
    : 'the template.pod of the Kafka or KafkaNodePool that makes it';
  return {
    ...withDirectPods(withOperated(declared, { quorum, setIn })),
    replicas: pods.length,
    template: { spec },
    strategy: undefined,
  };
}

function podSetGaps(documents: Documents): string[] {
  const isOfKafka = ({ metadata: { labels = {} } }: KubeObject): boolean =>
    (labels['strimzi.io/kind'] ?? 'Kafka') === 'Kafka';
  const open = documents
    .of(POD_SET.kind, 'core.strimzi.io')
    .find(({ object }) => isOfKafka(object) && !isClaimed(object, documents));
  if (!open) return [];
  return [
    `The input lacks the KafkaNodePool of StrimziPodSet ${qualifiedName(open.object.metadata)}. Its pods are checked as they run now, and its rollouts are not. Collect it: kubectl get kafkas.${GROUP},kafkanodepools.${GROUP} -A -o json > kafka.json`,
  ];
}

function podFields(at: string, container = at): PodsDeclaration['fields'] {
  const parts = ['affinity', 'tolerations', 'topologySpreadConstraints', 'priorityClassName', 'schedulerName'];
  const own = Object.fromEntries(parts.map((part) => [part, `${at}.template.pod.${part}`]));
  return { ...own, labels: `${at}.template.pod.metadata.labels`, resources: `${container}.resources` };
}

const nodesOf = (part: string): PodsDeclaration & { name: string } => ({
  name: part,
  when: `spec.${part}.replicas`,
  identity: 'Stable',
  replicas: `spec.${part}.replicas`,
  container: part,
  labels: nodeLabels('{name}', part),
  fields: podFields(`spec.${part}`),
});

const helperOf = (name: string, at: string, container = at): PodsDeclaration & { name: string } => ({
  name,
  when: at,
  labels: nodeLabels('{name}', name),
  fields: podFields(at, container),
  rollout: { type: 'Recreate' },
});

export const STRIMZI: OperatorKind[] = [
  {
    group: GROUP,
    kind: 'Kafka',
    components: [
      nodesOf('kafka'),
      { ...nodesOf('zookeeper'), quorum: 'Majority' },
      helperOf('entity-operator', 'spec.entityOperator', 'spec.entityOperator.topicOperator'),
      helperOf('cruise-control', 'spec.cruiseControl'),
      helperOf('kafka-exporter', 'spec.kafkaExporter'),
    ],
    reads: {
      'spec.kafka.config': replication,
      'spec.kafka.rack.topologyKey': text,
      'spec.kafka.storage': storage,
      'spec.kafka.template.podDisruptionBudget.maxUnavailable': integer(0),
      'spec.zookeeper.storage': storage,
      'spec.zookeeper.template.podDisruptionBudget.maxUnavailable': integer(0),
    },
    evictionWebhooks: DRAIN_CLEANER,
    reconcile: servicesOf,
    refine: refineKafka,
    budgets,
    duringDrain,
  },
  {
    group: GROUP,
    kind: 'KafkaNodePool',
    identity: 'Stable',
    replicas: 'spec.replicas',
    container: 'kafka',
    labels: { 'strimzi.io/pool-name': '{name}' },
    fields: podFields('spec'),
    reads: { 'spec.roles': texts, 'spec.storage': storage },
    reconcile: inheritFromKafka,
    refine: refinePool,
  },
  {
    group: 'core.strimzi.io',
    kind: POD_SET.kind,
    identity: 'Stable',
    refine: refinePodSet,
    impliedBy: (pods) => ownersOfPods(pods, POD_SET, () => ({})),
    gaps: podSetGaps,
  },
];
