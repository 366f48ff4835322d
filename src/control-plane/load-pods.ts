import { isExported } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { Container, Labels, PodObject, PodSpec, PodStatus, ResourceList } from '../model/objects.ts';
import type { Pod, Template, Workload } from '../model/pod.ts';
import { milli } from '../model/quantity.ts';
import { labelOf, NO_LABELS, requiredNodeTerms } from '../model/selector.ts';
import { count } from '../model/words.ts';
import { mapContainers } from './apiserver/pod-defaults.ts';
import { isHelmTest } from './controllers/owners.ts';
import type { Owners } from './controllers/owners.ts';
import type { World } from './world.ts';

/** The node that a DaemonSet's pod is meant for. The controller names it in a single node affinity term. */
function targetNodeName(spec: PodSpec): string | undefined {
  const terms = requiredNodeTerms(spec);
  const term = terms?.length === 1 ? terms[0] : undefined;
  if (!term || term.matchExpressions?.length) return undefined;
  const field = term.matchFields?.[0];
  return field?.operator === 'In' && field.values?.length === 1 ? field.values[0] : undefined;
}

/** Removes that term, so that all pods of a DaemonSet share one template. */
function unpinned(spec: PodSpec, workload: Workload): { spec: PodSpec; pinnedTo?: string } {
  const pinnedTo = workload.controller.perNode ? targetNodeName(spec) : undefined;
  if (pinnedTo === undefined) return { spec };
  const nodeAffinity = { ...spec.affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: undefined };
  return { spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } }, pinnedTo };
}

/** During an in-place resize, a container counts as the larger of its requested and its allocated resources. */
function resized(
  spec: PodSpec,
  { containerStatuses = [], initContainerStatuses = [], conditions }: PodStatus,
): PodSpec {
  if (containerStatuses.length + initContainerStatuses.length === 0) return spec;
  const infeasible = conditions?.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible');
  return mapContainers(spec, (container): Container => {
    const status = [...containerStatuses, ...initContainerStatuses].find(({ name }) => name === container.name);
    if (!status?.resources) return container;
    const requests: ResourceList = infeasible ? {} : { ...container.resources?.requests };
    for (const held of [status.resources?.requests, status.allocatedResources]) {
      for (const [name, amount] of Object.entries(held ?? {}))
        if (milli(amount) > milli(requests[name])) requests[name] = amount;
    }
    return { ...container, resources: { ...container.resources, requests } };
  });
}

/** The parser reuses equal values from one pod to the next, so comparing references finds most repeated specs. */
function sameFields(a: PodSpec, b: PodSpec): boolean {
  const fields = Object.keys(a) as (keyof PodSpec)[];
  return fields.length === Object.keys(b).length && fields.every((field) => a[field] === b[field]);
}

function isReady({ phase, conditions }: PodStatus): boolean {
  const condition = conditions?.find(({ type }) => type === 'Ready');
  return condition ? condition.status === 'True' : phase === undefined || phase === 'Running';
}

/** Kubernetes' own controllers remove these as soon as the pod has ended. */
const PROMPT_FINALIZERS = new Set(['batch.kubernetes.io/job-tracking', 'foregroundDeletion', 'orphan']);

function finalizersOf({ metadata }: PodObject): string[] {
  return metadata.finalizers?.filter((name) => !PROMPT_FINALIZERS.has(name)) ?? [];
}

function hasEnded({ status }: PodObject): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

function holdOn(object: PodObject): Pod['held'] {
  const finalizers = object.metadata.deletionTimestamp && object.spec?.nodeName ? finalizersOf(object) : [];
  return finalizers.length > 0 ? { finalizers, ended: hasEnded(object) } : undefined;
}

/** A drain waits for a held pod that has ended, but the scheduler no longer sees its requests, labels or terms. */
function withoutFootprint(document: Document<PodObject>): Document<PodObject> {
  const { metadata, spec: { nodeName, priority, tolerations } = {} } = document.object;
  const spec = { nodeName, priority, tolerations, containers: [] };
  return { ...document, object: { ...document.object, metadata: { ...metadata, labels: {} }, spec } };
}

/** Finished pods are invisible to the scheduler, and Helm's test pods are no part of a release. */
function isIgnored(object: PodObject): boolean {
  return (hasEnded(object) && !holdOn(object)) || isHelmTest(object);
}

/** Whether the pod was read from a cluster, rather than from a manifest that has yet to be applied. */
function existsInCluster(object: PodObject): boolean {
  return isExported(object) || object.status?.phase !== undefined;
}

function readinessOf(
  { metadata, spec, status = {} }: PodObject,
  node: Node | undefined,
): { ready: boolean; neverReady: boolean } {
  if (spec?.nodeName === undefined) return { ready: false, neverReady: false };
  if (isReady(status)) return { ready: node !== undefined && node.ready, neverReady: false };
  return { ready: false, neverReady: (node?.ready ?? true) && !metadata.deletionTimestamp };
}

/** A pod that no controller replaces can run only on the node that it names. */
function fixedNodeName(object: PodObject, { controller }: Workload, node: Node | undefined): string | undefined {
  if (controller.replacement !== 'never') return undefined;
  return node || !existsInCluster(object) ? object.spec?.nodeName : undefined;
}

function ordinalOf(name: string, { controller, spec }: Workload): number {
  const member = spec?.stateful?.members?.findIndex((each) => each.name === name) ?? -1;
  if (member >= 0) return spec!.stateful!.start + member;
  return controller.stableIdentity ? Number(/-(\d+)$/.exec(name)?.[1] ?? -1) : -1;
}

type PodOwner = ReturnType<Owners['ofPod']>;

/** What decides which pod a preemption or a scale-down takes first. */
function rankOf({ metadata, status }: PodObject): { startTime: number; deletionCost: number } {
  return {
    startTime: Date.parse(status?.startTime ?? '') || Infinity,
    deletionCost: Number(labelOf(metadata.annotations, 'controller.kubernetes.io/pod-deletion-cost')) || 0,
  };
}

class PodLoader {
  readonly #world: World;
  readonly #owners: Owners;
  readonly #hasRealNodes: boolean;
  /** Admitting a spec costs more than looking it up, and most pods repeat the spec of an earlier one. */
  readonly #templates = new Map<string, Template>();
  #previous: { template: Template; labels: Labels; spec: PodSpec } | undefined;
  /** How many pods of each workload run on nodes that are not in the input. */
  readonly onMissingNodes = new Map<Workload, number>();

  constructor(world: World, owners: Owners) {
    this.#world = world;
    this.#owners = owners;
    this.#hasRealNodes = world.cluster.nodes.some((node) => !node.document.generated);
  }

  load(whole: Document<PodObject>): void {
    const document = hasEnded(whole.object) ? withoutFootprint(whole) : whole;
    const { metadata, spec: { nodeName, ...written } = {}, status = {} } = document.object;
    const owner = this.#owners.ofPod(whole);
    const { workload } = owner;
    const node = this.#world.cluster.node(nodeName);
    const exists = existsInCluster(document.object);
    if (!workload.spec && !metadata.deletionTimestamp) workload.replicas++;
    if (nodeName && !node && exists && this.#hasRealNodes) return this.#leaveOut(workload);

    const { spec, pinnedTo } = unpinned(resized(written, status), workload);
    const template = this.#templateOf(owner, metadata.labels, spec, exists || node !== undefined);
    if (template) this.#add(document, template, node, pinnedTo);
  }

  #leaveOut(workload: Workload): void {
    this.onMissingNodes.set(workload, (this.onMissingNodes.get(workload) ?? 0) + 1);
  }

  /** Returns undefined if admission rejects the pod. */
  #templateOf(owner: PodOwner, ownLabels: Labels | undefined, spec: PodSpec, admitted: boolean): Template | undefined {
    const labels = ownLabels ?? NO_LABELS;
    const previous = this.#previous;
    if (previous?.template.workload === owner.workload && previous.labels === labels && sameFields(previous.spec, spec))
      return previous.template;
    const key = `${owner.workload.id} ${JSON.stringify(labels)}${JSON.stringify(spec)}`;
    let template = this.#templates.get(key);
    if (!template) {
      template = this.#newTemplate(owner, labels, spec, admitted);
      if (!template) return undefined;
      this.#templates.set(key, template);
    }
    this.#previous = { template, labels, spec };
    return template;
  }

  #newTemplate(
    { workload, ownerSelector }: PodOwner,
    labels: Labels,
    written: PodSpec,
    admitted: boolean,
  ): Template | undefined {
    const { admission, cluster, controllers } = this.#world;
    const draft = { namespace: workload.ref.namespace, labels, spec: written };
    const assume = (reason: string): void => this.#world.assume(workload.ref, reason);
    const spec = admitted ? admission.complete(draft, assume) : admission.admit(draft, assume);
    if (!('rejected' in spec)) return cluster.templates.intern({ workload, labels, spec, ownerSelector });
    controllers.reject(workload, spec.rejected);
    return undefined;
  }

  #add(
    { object, source }: Document<PodObject>,
    template: Template,
    node: Node | undefined,
    pinnedTo: string | undefined,
  ): void {
    const { metadata, spec, status = {} } = object;
    const { workload } = template;
    const nodeName = spec?.nodeName;
    if (!nodeName && isExported(object)) this.#world.seenPending.add(workload);
    const { ready, neverReady } = readinessOf(object, node);
    const held = holdOn(object);
    if (metadata.finalizers && !held && finalizersOf(object).length > 0)
      this.#world.finalizers.set(workload, finalizersOf(object));
    this.#world.cluster.add({
      name: metadata.name,
      template,
      node,
      ready: ready && !held,
      held,
      terminating: metadata.deletionTimestamp !== undefined,
      pinnedTo: workload.controller.perNode ? (pinnedTo ?? nodeName) : undefined,
      nodeName: fixedNodeName(object, workload, node),
      neverReady,
      starting: node !== undefined && status.phase === 'Pending',
      ordinal: ordinalOf(metadata.name, workload),
      ...rankOf(object),
      nominatedNode: status.nominatedNodeName,
      source,
    });
  }
}

/** Adds the Pod objects of the input to the cluster. */
export function addPods(world: World, owners: Owners, documents: readonly Document<PodObject>[]): void {
  const loader = new PodLoader(world, owners);
  for (const document of documents) if (!isIgnored(document.object)) loader.load(document);
  for (const [workload, pods] of loader.onMissingNodes) {
    workload.replicas = Math.max(0, workload.replicas - pods);
    world.assume(workload.ref, `${count(pods, 'pod')} left out, on nodes that are not in the input`);
  }
}
