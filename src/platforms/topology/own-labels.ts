// A preset cannot know a user's node labels and devices, so it is assumed to have those that the manifests need.
import { unique } from '../../model/collections.ts';
import type { Document, NotModelled } from '../../model/document.ts';
import type {
  Labels,
  NodeObject,
  NodeSelectorTerm,
  PodSpec,
  ResourceList,
  SelectorRequirement,
} from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import { allContainers } from '../../model/requests.ts';
import { formatRequirement, requiredNodeTerms, requirementsOf, selects } from '../../model/selector.ts';
import { listOf } from '../../model/words.ts';
import { namespaceSelectorsIn } from '../openshift/admission.ts';
import { workloadsIn } from '../workload-kinds.ts';
import { ARBITER, CONTROL_PLANE, MASTER, WORKER } from './roles.ts';

type Nodes = readonly Document<NodeObject>[];

const ROLE_LABELS = new Set([MASTER, CONTROL_PLANE, ARBITER, WORKER]);
const NOT_THE_ARBITER: SelectorRequirement = { key: ARBITER, operator: 'DoesNotExist' };

/** Whether a requirement is on a label that a preset cannot know of, and that none of its nodes meets. */
function isAssumedMet(nodes: Nodes, requirement: SelectorRequirement): boolean {
  if (ROLE_LABELS.has(requirement.key) || /^(beta\.)?kubernetes\.io\/(os|arch)$/.test(requirement.key)) return false;
  return !nodes.some(
    ({ object: { metadata } }) =>
      metadata.labels?.[ARBITER] === undefined && selects({ matchExpressions: [requirement] }, metadata.labels),
  );
}

function nodeRequirements(spec: PodSpec): SelectorRequirement[] {
  const matchExpressions = requiredNodeTerms(spec)?.flatMap((term) => term.matchExpressions ?? []);
  return requirementsOf({ matchLabels: spec.nodeSelector, matchExpressions });
}

/** The labels that an exclusive Placement selects. If every node had one, the Placement would taint them all. */
function exclusiveKeys({ object }: Document): string[] {
  if (object.kind !== 'Placement' || valueAt(object, ['spec', 'exclusive']) !== true) return [];
  return requirementsOf(valueAt(object, ['spec', 'nodes']) ?? {}).map(({ key }) => key);
}

function extendedResources(spec: PodSpec): string[] {
  const names = allContainers(spec).flatMap(({ resources }) =>
    Object.keys({ ...resources?.requests, ...resources?.limits }),
  );
  return unique(names.filter((name) => name.includes('/') || name.startsWith('hugepages-')));
}

/** An arbiter runs no ordinary workloads, so it gets nothing. */
function withAdded(node: Document<NodeObject>, labels: Labels, resources: ResourceList): Document<NodeObject> {
  const { metadata, status } = node.object;
  if (metadata.labels?.[ARBITER] !== undefined) return node;
  const object = {
    ...node.object,
    metadata: { ...metadata, labels: { ...labels, ...metadata.labels } },
    status: { ...status, allocatable: { ...status?.allocatable, ...resources } },
  };
  return { ...node, object };
}

function addLabels(labels: Labels, requirements: SelectorRequirement[], reserved: Set<string>): void {
  for (const { key, values } of requirements) if (!reserved.has(key)) labels[key] ??= values?.[0] ?? '';
}

/**
 * A preset's nodes, with the extended resources that the manifests request and the labels that DaemonSets select.
 * Other pods have their selectors relaxed at admission instead, because two of them may want different values.
 */
export function withOwnNeeds(nodes: Nodes, documents: readonly Document[], assumed: NotModelled[]): Nodes {
  const reserved = new Set(documents.flatMap(exclusiveKeys));
  const labels: Labels = {};
  const resources: ResourceList = {};
  const assumeMet = (object: NotModelled['object'], requirements: SelectorRequirement[]): SelectorRequirement[] => {
    const unknown = requirements.filter((requirement) => isAssumedMet(nodes, requirement));
    const selector = listOf(unique(unknown.map(formatRequirement)));
    if (selector) assumed.push({ object, reason: `its node selector on ${selector} is taken as met on a preset` });
    return unknown;
  };
  for (const [object, matchLabels] of namespaceSelectorsIn(documents))
    assumeMet(object, requirementsOf({ matchLabels }));
  for (const { ref, controller, template } of documents.flatMap(({ object }) => workloadsIn(object))) {
    const unknown = assumeMet(ref, nodeRequirements(template.spec ?? {}));
    if (controller?.perNode) addLabels(labels, unknown, reserved);
    for (const name of extendedResources(template.spec ?? {})) {
      resources[name] = '1Ti';
      assumed.push({ object: ref, reason: `a preset's nodes are assumed to have enough ${name}` });
    }
  }
  return nodes.map((node) => withAdded(node, labels, resources));
}

/** Replaces the requirements that a preset is assumed to meet with one that every node but the arbiter meets. */
export function easedSelectors(spec: PodSpec, nodes: Nodes): PodSpec {
  const isKept = (requirement: SelectorRequirement): boolean => !isAssumedMet(nodes, requirement);
  if (nodeRequirements(spec).every(isKept)) return spec;
  const kept = requirementsOf({ matchLabels: spec.nodeSelector }).filter(isKept);
  const nodeSelector = Object.fromEntries(kept.map(({ key, values }) => [key, values![0]!]));
  const nodeSelectorTerms = (requiredNodeTerms(spec) ?? [{}]).map((term): NodeSelectorTerm => {
    const own = term.matchExpressions?.filter(isKept) ?? [];
    const stated = [...kept, ...own].find(({ key }) => key === ARBITER);
    return { ...term, matchExpressions: unique([...own, stated ?? NOT_THE_ARBITER]) };
  });
  const requiredDuringSchedulingIgnoredDuringExecution = { nodeSelectorTerms };
  const nodeAffinity = { ...spec.affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution };
  return { ...spec, nodeSelector, affinity: { ...spec.affinity, nodeAffinity } };
}
