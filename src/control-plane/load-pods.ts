import { isExported } from '../model/document.ts';
import type { Document } from '../model/document.ts';
import type { Container, Labels, PodObject, PodSpec, PodStatus, ResourceList } from '../model/objects.ts';
import type { Template, Workload } from '../model/pod.ts';
import { milli } from '../model/quantity.ts';
import { labelOf, NO_LABELS, requiredNodeTerms } from '../model/selector.ts';
import { count } from '../model/words.ts';
import { mapContainers } from './apiserver/pod-defaults.ts';
import { isHelmTest } from './controllers/owners.ts';
import type { Owners } from './controllers/owners.ts';
import type { World } from './world.ts';

/** Splits off the one term with which the DaemonSet controller names a pod's node. */
function unpinned(spec: PodSpec, workload: Workload): { spec: PodSpec; pinnedTo?: string } {
  const terms = workload.controller.perNode ? requiredNodeTerms(spec) : undefined;
  const field = terms?.length === 1 && !terms[0]?.matchExpressions?.length ? terms[0]?.matchFields?.[0] : undefined;
  if (field?.operator !== 'In' || field.values?.length !== 1) return { spec };
  const nodeAffinity = { ...spec.affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: undefined };
  return { spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } }, pinnedTo: field.values[0] };
}

/** A container in the middle of a resize holds the larger of what it asks for and what it has. */
function resized(
  spec: PodSpec,
  { containerStatuses = [], initContainerStatuses = [], conditions }: PodStatus,
): PodSpec {
  if (containerStatuses.length + initContainerStatuses.length === 0) return spec;
  const infeasible = conditions?.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible');
  return mapContainers(spec, (container): Container => {
    const status = [...containerStatuses, ...initContainerStatuses].find(({ name }) => name === container.name);
    if (!status) return container;
    const requests: ResourceList = infeasible ? {} : { ...container.resources?.requests };
    for (const held of [status.resources?.requests, status.allocatedResources]) {
      for (const [name, amount] of Object.entries(held ?? {}))
        if (milli(amount) > milli(requests[name])) requests[name] = amount;
    }
    return { ...container, resources: { ...container.resources, requests } };
  });
}

/** The reader shares equal values between one pod and the next, so this spots most repeats. */
function sameFields(a: PodSpec, b: PodSpec): boolean {
  const fields = Object.keys(a) as (keyof PodSpec)[];
  return fields.length === Object.keys(b).length && fields.every((field) => a[field] === b[field]);
}

function isReady({ phase, conditions }: PodStatus): boolean {
  const condition = conditions?.find(({ type }) => type === 'Ready');
  return condition ? condition.status === 'True' : phase === undefined || phase === 'Running';
}

/** Puts the input's own pods into the cluster. Finished pods are invisible to the scheduler, and are left out. */
export function addPods(world: World, owners: Owners, documents: readonly Document<PodObject>[]): void {
  const { cluster, admission } = world;
  // Completing a spec costs more than looking it up, and most pods repeat an earlier one's.
  const known = new Map<string, Template>();
  let last: { template: Template; labels: Labels; spec: PodSpec } | undefined;
  const described = cluster.nodes.every((node) => node.document.generated);
  const elsewhere = new Map<Workload, number>();

  for (const document of documents) {
    const { metadata, spec: { nodeName, ...written } = {}, status = {} } = document.object;
    if (status.phase === 'Succeeded' || status.phase === 'Failed' || isHelmTest(document.object)) continue;
    const { workload, ownerSelector } = owners.ofPod(document);
    const node = cluster.node(nodeName);
    const exists = isExported(document.object) || status.phase !== undefined;
    if (!workload.spec && !metadata.deletionTimestamp) workload.replicas++;
    if (nodeName && !node && exists && !described) {
      elsewhere.set(workload, (elsewhere.get(workload) ?? 0) + 1);
      continue;
    }

    const labels = metadata.labels ?? NO_LABELS;
    const { spec, pinnedTo } = unpinned(resized(written, status), workload);
    const repeats = last?.template.workload === workload && last.labels === labels && sameFields(last.spec, spec);
    const key = repeats ? '' : `${workload.id} ${JSON.stringify(labels)}${JSON.stringify(spec)}`;
    let template = repeats ? last?.template : known.get(key);
    if (!template) {
      const draft = { namespace: workload.ref.namespace, labels, spec };
      const assume = (reason: string): void => world.assume(workload.ref, reason);
      const admitted = exists || node ? admission.complete(draft, assume) : admission.admit(draft, assume);
      if ('rejected' in admitted) {
        world.controllers.reject(workload, admitted.rejected);
        continue;
      }
      known.set(key, (template = cluster.templates.intern({ workload, labels, spec: admitted, ownerSelector })));
    }

    last = { template, labels, spec };

    if (!nodeName && isExported(document.object)) world.seenPending.add(workload);
    const ready = nodeName !== undefined && isReady(status);
    const tied = workload.controller.replacement === 'never';
    cluster.add({
      name: metadata.name,
      template,
      node,
      ready: ready && node !== undefined && node.ready,
      terminating: metadata.deletionTimestamp !== undefined,
      pinnedTo: workload.controller.perNode ? (pinnedTo ?? nodeName) : undefined,
      nodeName: tied && !(exists && !node) ? nodeName : undefined,
      neverReady: nodeName !== undefined && !ready && (node?.ready ?? true) && !metadata.deletionTimestamp,
      starting: node !== undefined && status.phase === 'Pending',
      ordinal: workload.controller.stableIdentity ? Number(/-(\d+)$/.exec(metadata.name)?.[1] ?? -1) : -1,
      startTime: Date.parse(status.startTime ?? '') || Infinity,
      deletionCost: Number(labelOf(metadata.annotations, 'controller.kubernetes.io/pod-deletion-cost')) || 0,
      nominatedNode: status.nominatedNodeName,
      source: document.source,
    });
  }

  for (const [workload, pods] of elsewhere) {
    workload.replicas = Math.max(0, workload.replicas - pods);
    world.assume(workload.ref, `${count(pods, 'pod')} left out, on nodes that are not in the input`);
  }
}
