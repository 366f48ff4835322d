import { autoscaledKeys } from '../model/autoscaler.ts';
import { groupBy, sum } from '../model/collections.ts';
import { refKey } from '../model/document.ts';
import type { Document, Documents } from '../model/document.ts';
import { allocatableOf, makeNode } from '../model/node.ts';
import { ROLE_PREFIX } from '../model/objects.ts';
import type { KubeObject, NodeObject, PodObject, PodSpec } from '../model/objects.ts';
import { milli } from '../model/quantity.ts';
import { hasLabels, parseLabels, selects, selectsNode } from '../model/selector.ts';
import { barringTaints, isConditionTaint } from '../model/taints.ts';
import type { WorkloadSpec } from '../model/workload-spec.ts';
import type { Draft } from './draft.ts';
import type { PlacementSpec } from './placement.ts';
import type { PlacementPool } from './pool.ts';
import type { Remarks } from './steer.ts';
import type { Target } from './target.ts';

type Infrastructure = KubeObject<unknown, { infrastructureTopology?: string }>;

const NOT_WORKERS = ['master', 'control-plane', 'arbiter'].map((role) => ROLE_PREFIX + role);
const NAMESPACE_SELECTORS = ['openshift.io/node-selector', 'scheduler.alpha.kubernetes.io/node-selector'];

function hostPorts({ containers = [], hostNetwork }: PodSpec): string[] {
  return containers
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort, containerPort, protocol }) => {
      const port = hostPort || (hostNetwork && containerPort);
      return port ? `${protocol || 'TCP'}/${port}` : [];
    });
}

function requested({ containers = [] }: PodSpec, name: string): number {
  return sum(containers, ({ resources }) => Number(milli(resources?.requests?.[name] ?? resources?.limits?.[name])));
}

/** Whether the pod fits beside those that it could not preempt. */
function hasCapacity(node: NodeObject, spec: PodSpec, others: PodSpec[]): boolean {
  const ports = hostPorts(spec);
  if (ports.length > 0 && others.some((other) => hostPorts(other).some((port) => ports.includes(port)))) return false;
  const size = allocatableOf(node);
  if (Object.keys(size).length === 0) return true;
  if (size.pods !== undefined && (others.length + 1) * 1000 > milli(size.pods)) return false;
  return (spec.containers ?? [])
    .flatMap(({ resources }) => Object.keys({ ...resources?.requests, ...resources?.limits }))
    .every((name) => {
      const amount = requested(spec, name);
      return amount === 0 || amount + sum(others, (other) => requested(other, name)) <= milli(size[name]);
    });
}

/** Sets replica counts. `current` returns a node with the Placements' taints and labels applied. */
export class Scaler {
  readonly #documents: Documents;
  readonly #current: (node: Document<NodeObject>) => NodeObject;
  readonly #countCordoned: boolean;
  readonly #autoscaled: Set<string>;
  #pods: Map<string | undefined, Document<PodObject>[]> | undefined;

  constructor(documents: Documents, current: (node: Document<NodeObject>) => NodeObject, countCordoned: boolean) {
    this.#documents = documents;
    this.#current = current;
    this.#countCordoned = countCordoned;
    this.#autoscaled = autoscaledKeys(documents);
  }

  scale(draft: Draft, target: Target, pool: PlacementPool, { warn }: Remarks): void {
    const { replicas } = pool.spec;
    if (replicas === undefined) return;
    const [name, workload] = [refKey(target.ref), target.workloadOf?.(draft.object)];
    if (!workload) return warn(`replicas is not set: ${name} decides the counts of its own components`);
    if (!target.paths.replicas) {
      if (replicas === 0) warn(`${name} has no replica count, so it is not turned off`);
      return;
    }
    if (this.#isAutoscaled(target, workload)) {
      return warn(`the replicas of ${name} are left to its HorizontalPodAutoscaler`);
    }
    const wanted = this.#count(replicas, pool, workload);
    if (wanted === undefined) {
      return warn(`replicas: ${replicas} needs the nodes in the input, so ${name} keeps its count`);
    }
    draft.set(target.paths.replicas, wanted);
    if (replicas !== 'PerNode') return;
    if (wanted === 0) warn(`no matching node can take a pod of ${name}, so it has 0 replicas`);
    allowOneUnavailable(draft, target, workload, wanted);
  }

  #isAutoscaled(target: Target, workload: WorkloadSpec): boolean {
    return this.#autoscaled.has(refKey(target.ref)) || this.#autoscaled.has(refKey(workload.ref));
  }

  /** Undefined if the count depends on nodes that the input lacks. */
  #count(
    replicas: NonNullable<PlacementSpec['replicas']>,
    pool: PlacementPool,
    workload: WorkloadSpec,
  ): number | undefined {
    if (replicas === 'PerNode') return this.#perNode(pool, workload);
    return replicas === 'Topology' ? this.#byTopology() : replicas;
  }

  #byTopology(): number | undefined {
    const [infrastructure] = this.#documents.of<Infrastructure>('Infrastructure', 'config.openshift.io');
    const stated = infrastructure?.object.status?.infrastructureTopology;
    if (stated) return stated === 'SingleReplica' ? 1 : 2;
    const nodes = this.#documents.of<NodeObject>('Node');
    const workers = nodes.filter(({ object }) => !object.spec?.taints?.some(({ key }) => NOT_WORKERS.includes(key)));
    return nodes.length === 0 ? undefined : workers.length > 1 ? 2 : 1;
  }

  #perNode(pool: PlacementPool, workload: WorkloadSpec): number | undefined {
    const all = this.#documents.of<NodeObject>('Node');
    const nodes = pool.selector ? pool.nodes : all;
    // A preset's nodes lack the user's labels, so finding no match there says nothing about the real cluster.
    if (nodes.length === 0 && all.every(({ generated }) => generated)) return undefined;
    const namespace = this.#documents
      .of('Namespace')
      .find(({ object }) => object.metadata.name === workload.ref.namespace);
    const namespaceSelector = parseLabels(
      NAMESPACE_SELECTORS.map((key) => namespace?.object.metadata.annotations?.[key]).join(),
    );
    return nodes.filter(
      (node) => hasLabels(namespaceSelector, node.object.metadata.labels ?? {}) && this.#canTake(node, workload),
    ).length;
  }

  #canTake(document: Document<NodeObject>, { ref, selector, template: { spec = {} } }: WorkloadSpec): boolean {
    const object = this.#current(document);
    const node = makeNode({ ...document, object }, 0);
    // A drained node often reboots before it is uncordoned, and is not Ready meanwhile.
    const draining = Boolean(object.spec?.unschedulable);
    if (draining ? !this.#countCordoned : !node.ready) return false;
    const taints = draining ? node.taints.filter((taint) => !isConditionTaint(taint)) : node.taints;
    if (!selectsNode(spec, node) || barringTaints(spec.tolerations, taints).length > 0) return false;
    this.#pods ??= groupBy(this.#documents.of<PodObject>('Pod'), (pod) => pod.object.spec?.nodeName);
    const pods = (this.#pods.get(node.name) ?? [])
      .map((pod) => pod.object)
      .filter(({ status, metadata }) => !metadata.deletionTimestamp && !/Succeeded|Failed/.test(status?.phase ?? ''));
    if (pods.some(({ metadata }) => metadata.namespace === ref.namespace && selects(selector, metadata.labels)))
      return true;
    const critical = spec.priorityClassName?.startsWith('system-');
    const staying = pods.map((pod) => pod.spec ?? {}).filter((other) => !critical || (other.priority ?? 0) >= 2e9);
    return hasCapacity(object, spec, staying);
  }
}

/** If every node has a pod and two cannot share a node, a maxUnavailable that rounds down to 0 stalls each rollout. */
function rolloutWouldStall({ strategy, template: { spec = {} } }: WorkloadSpec, replicas: number): boolean {
  const hasAntiAffinity = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length;
  if (strategy?.type !== 'RollingUpdate' || !(hasAntiAffinity || hostPorts(spec).length > 0)) return false;
  const share = typeof strategy.maxUnavailable === 'string' ? parseInt(strategy.maxUnavailable, 10) * replicas : 0;
  return share > 0 && share < 100;
}

function allowOneUnavailable(draft: Draft, { paths }: Target, workload: WorkloadSpec, replicas: number): void {
  if (paths.maxUnavailable && rolloutWouldStall(workload, replicas)) draft.set(paths.maxUnavailable, 1);
}
