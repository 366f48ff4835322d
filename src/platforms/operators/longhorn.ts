// Longhorn keeps a PodDisruptionBudget on each node's instance manager, and deletes it once no volume depends on the node.
import type { Cluster } from '../../model/cluster.ts';
import { groupBy, unique } from '../../model/collections.ts';
import { anyText, type Decoder, text } from '../../model/decode.ts';
import type { Documents } from '../../model/document.ts';
import type { KubeObject } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { listOf } from '../../model/words.ts';
import type { Budget, OperatorKind, ResourceContext } from './operator-kind.ts';
import { ownersOfPods } from './related.ts';

type Replica = KubeObject<
  { nodeID?: string; volumeName?: string; healthyAt?: string; failedAt?: string },
  { currentState?: string }
>;

const GROUP = 'longhorn.io';
const MANAGER = 'InstanceManager';

/** Other settings can name backup targets and the like, and are not kept. */
const setting: Decoder = (value) =>
  /^(block-|allow-if-|always-allow$|true$|false$)/.test(String(value)) ? String(value) : undefined;

function settingOf(documents: Documents, name: string): unknown {
  return valueAt(documents.of('Setting', GROUP).find(({ object }) => object.metadata.name === name)?.object, ['value']);
}

function managedNodes(documents: Documents): Set<string> {
  return new Set(
    documents.of<KubeObject<{ nodeID?: string }>>(MANAGER, GROUP).flatMap(({ object }) => object.spec?.nodeID ?? []),
  );
}

/** For each node, the volumes with data there, each with the nodes of its healthy replicas. */
function volumesByNode(documents: Documents): Map<string | undefined, { volume: string; healthy: string[] }[]> {
  const replicas = documents.of<Replica>('Replica', GROUP).map(({ object }) => object);
  const byVolume = groupBy(replicas, ({ spec }) => spec?.volumeName);
  const skipsStopped = settingOf(documents, 'node-drain-policy') === 'allow-if-replica-is-stopped';
  const holding = replicas.filter(
    ({ spec, status }) => (spec?.healthyAt || spec?.failedAt) && !(skipsStopped && status?.currentState === 'stopped'),
  );
  const healthyOf = (volume: string): string[] =>
    unique(byVolume.get(volume)!.flatMap(({ spec }) => (spec?.healthyAt && !spec.failedAt ? (spec.nodeID ?? []) : [])));
  return new Map(
    [...groupBy(holding, ({ spec }) => spec?.nodeID)].map(([node, own]) => [
      node,
      unique(own.flatMap(({ spec }) => spec?.volumeName ?? [])).map((volume) => ({
        volume,
        healthy: healthyOf(volume),
      })),
    ]),
  );
}

function isProtected(cluster: Cluster, name: string): boolean {
  const node = cluster.node(name);
  return node?.pods.some(({ ready, template }) => ready && template.workload.ref.kind === MANAGER) ?? false;
}

function budgets({ object }: ResourceContext): Budget[] {
  const { nodeID, type } = managerOf(object);
  const matchLabels = {
    'longhorn.io/component': 'instance-manager',
    'longhorn.io/node': nodeID,
    ...(type && { 'longhorn.io/instance-manager-type': type }),
  };
  return [{ name: object.metadata.name, spec: { minAvailable: 1, selector: { matchLabels } } }];
}

function managerOf({ spec }: KubeObject): { nodeID: string; type?: string } {
  return { nodeID: '', ...(spec as object | undefined) };
}

function duringDrain(present: Budget[], { object, documents }: ResourceContext): Budget[] {
  const { nodeID, type } = managerOf(object);
  const policy = settingOf(documents, 'node-drain-policy');
  const volumes = documents.derived(volumesByNode).get(nodeID) ?? [];
  const nodes = documents.derived(managedNodes);
  if (policy === 'always-allow' || type === 'engine' || volumes.length === 0) return [];
  const blocked = (names: string[], cause: string, remedy: string): Budget[] =>
    present.map((each) => ({
      ...each,
      cause: `Longhorn keeps the PodDisruptionBudget of its instance manager, as ${cause} ${listOf(names)}`,
      remedy,
    }));
  if (policy === 'block-for-eviction' && settingOf(documents, 'replica-soft-anti-affinity') !== 'true') {
    const full = volumes.filter(({ healthy }) => healthy.length >= nodes.size).map(({ volume }) => volume);
    const remedy =
      'Add a Longhorn node, or set the Setting node-drain-policy to block-for-eviction-if-contains-last-replica.';
    if (full.length > 0) return blocked(full, 'no other node can take a replica of volume', remedy);
  }
  // These policies have Longhorn copy the replicas to other nodes first.
  if (String(policy).startsWith('block-for-eviction') && nodes.size > 1) return [];
  const last = volumes.filter(({ healthy }) => healthy.every((node) => node === nodeID)).map(({ volume }) => volume);
  if (last.length > 0)
    return blocked(
      last,
      `${nodeID} has the last healthy replica of volume`,
      `Set spec.numberOfReplicas to 2 or more in the Longhorn Volume ${listOf(last)}, or set the Setting node-drain-policy to block-for-eviction-if-contains-last-replica.`,
    );
  const others = volumes.map(({ healthy }) => healthy.filter((node) => node !== nodeID));
  return present.map((each) => ({
    ...each,
    cause:
      'Longhorn keeps the PodDisruptionBudget of its instance manager, as the other replicas of a volume are on nodes that are drained or down',
    remedy: 'Bring the other nodes back first, or raise spec.numberOfReplicas in the Longhorn Volumes.',
    lifts: (_, cluster) => others.every((names) => names.some((name) => isProtected(cluster, name))),
    outAtOnce: others.flat().every((name) => nodes.has(name))
      ? { most: others.reduce((least, { length }) => Math.min(least, length), Infinity), among: nodes }
      : undefined,
  }));
}

function gaps(documents: Documents): string[] {
  const hasVolumes = documents
    .of('PersistentVolume')
    .some(({ object }) => valueAt(object, ['spec', 'csi', 'driver']) === 'driver.longhorn.io');
  if (!hasVolumes || documents.of(MANAGER, GROUP).length === 0 || documents.of('Replica', GROUP).length > 0) return [];
  return [
    `The input lacks Longhorn's Replicas. Longhorn blocks the drain of a node that has a volume's last replica, and that was not checked. Collect them: kubectl get replicas.${GROUP},settings.${GROUP},instancemanagers.${GROUP} -A -o json > longhorn.json`,
  ];
}

export const LONGHORN: OperatorKind[] = [
  {
    group: GROUP,
    kind: MANAGER,
    ignore: true,
    nodeBound: true,
    reads: { 'spec.nodeID': text, 'spec.type': text },
    impliedBy: (pods) =>
      ownersOfPods(pods, { apiVersion: `${GROUP}/v1beta2`, kind: MANAGER }, ([pod]) => ({
        nodeID: pod!.spec?.nodeName,
        type: pod!.metadata.labels?.['longhorn.io/instance-manager-type'],
      })),
    budgets,
    duringDrain,
    gaps,
  },
  {
    group: GROUP,
    kind: 'Replica',
    ignore: true,
    reads: {
      'spec.nodeID': text,
      'spec.volumeName': text,
      'spec.healthyAt': anyText,
      'spec.failedAt': anyText,
      'status.currentState': anyText,
    },
  },
  { group: GROUP, kind: 'Setting', ignore: true, reads: { value: setting } },
];
