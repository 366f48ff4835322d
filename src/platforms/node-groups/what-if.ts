// Gives each node group the nodes, labels and taints that a new or changed object asks for.
import { compareText, groupBy } from '../../model/collections.ts';
import { controllerOf, type Document, Documents, type NotModelled, refKey } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { MAX_NODES } from '../../model/limits.ts';
import { launchedNode, type NodeTemplate } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import { type NodeObject, type PodObject, ZONE } from '../../model/objects.ts';
import { applyEdits } from '../../model/patch.ts';
import { count, listOf } from '../../model/words.ts';
import type { Expansion } from '../platform.ts';
import { POOL_ANNOTATION } from '../topology/nodes.ts';
import { type ManagedGroup, nodesOf, withTaints } from './group.ts';
import { nodeGroupsDeclaredIn, nodeGroupsIn } from './groups.ts';

export interface Resized extends Expansion {
  /** The nodes that go, in order. */
  leaving: string[];
}

/** Each new node goes to the zone that has the fewest. */
function addedNodes(group: ManagedGroup, members: readonly Node[], taken: Set<string>): Document<NodeObject>[] {
  const templates = group.templates.filter(({ sizes }) => sizes.length > 0);
  const zones = members.map(({ zone }) => zone);
  const crowd = ({ labels }: NodeTemplate): number => zones.filter((zone) => zone === labels[ZONE]).length;
  const added: Document<NodeObject>[] = [];
  for (let index = 0; templates[0] && zones.length < group.wanted!.count; index++) {
    const name = `${group.name}-${index}`;
    if (taken.size === taken.add(name).size) continue;
    const template = templates.reduce((best, each) => (crowd(each) < crowd(best) ? each : best));
    const size =
      template.sizes.find((each) => members.some(({ labels }) => Object.values(labels).includes(each.name ?? ''))) ??
      template.sizes[0]!;
    const { object, ...rest } = launchedNode({ template: { ...template, id: 0, group }, size }, name);
    added.push({
      ...rest,
      object: { ...object, metadata: { ...object.metadata, annotations: { [POOL_ANNOTATION]: group.name } } },
    });
    zones.push(template.labels[ZONE]);
  }
  return added;
}

/** The newest go, from the zones that have the most. */
function leavingNodes(members: readonly Node[], wanted: number): Node[] {
  const age = ({ document, name }: Node): string => `${document.object.metadata.creationTimestamp ?? ''} ${name}`;
  const zones = [
    ...groupBy(
      members.toSorted((a, b) => compareText(age(a), age(b))),
      ({ zone }) => zone,
    ).values(),
  ];
  return Array.from({ length: Math.max(0, members.length - wanted) }, () =>
    zones.reduce((most, each) => (each.length >= most.length ? each : most)).pop()!,
  );
}

/** A pod of a node that goes is scheduled again, unless it belongs to that node. */
function unbound(document: Document<PodObject>): Document[] {
  const {
    metadata: { uid: _uid, creationTimestamp: _created, ...metadata },
    spec,
    status,
  } = document.object;
  const owner = controllerOf(document.object);
  if (
    !owner ||
    ['DaemonSet', 'Node'].includes(owner.kind) ||
    metadata.deletionTimestamp ||
    ['Succeeded', 'Failed'].includes(status?.phase ?? '')
  )
    return [];
  return [
    {
      ...document,
      object: { ...document.object, metadata, spec: { ...spec, nodeName: undefined }, status: { phase: 'Pending' } },
    },
  ];
}

function relabelled(documents: Documents, groups: readonly ManagedGroup[], changes: Map<Document, Document[]>): void {
  for (const {
    object: {
      metadata,
      spec: { template: { labels, taints } = {} },
    },
  } of nodeGroupsDeclaredIn(documents)) {
    const members = (labels ?? taints) ? groups.find(({ name }) => name === metadata.name)!.members : [];
    for (const name of members) {
      const document = documents.named<NodeObject>('Node', '', undefined, name)!;
      const { object } = (changes.get(document)?.[0] as Document<NodeObject> | undefined) ?? document;
      const spec = { ...object.spec, taints: withTaints(object.spec?.taints ?? [], taints) };
      changes.set(document, [
        {
          ...document,
          object: {
            ...object,
            spec,
            metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...labels } },
          },
        },
      ]);
    }
  }
}

function describeChange(added: number, leaving: readonly Node[]): string[] {
  if (added > 0)
    return [
      `${count(added, 'node')} ${added === 1 ? 'is' : 'are'} added to it, and the cloud is assumed to supply ${added === 1 ? 'that' : 'them'}`,
    ];
  const names = listOf(leaving.map(({ name }) => name));
  return leaving.length > 0
    ? [
        `it is taken to lose its newest ${leaving.length === 1 ? 'node' : 'nodes'}, ${names}, after a drain; its platform may choose others`,
      ]
    : [];
}

function removeNodes(documents: Documents, gone: ReadonlySet<string>, changes: Map<Document, Document[]>): void {
  for (const name of gone) changes.set(documents.named('Node', '', undefined, name)!, []);
  for (const pod of gone.size > 0 ? documents.of<PodObject>('Pod') : [])
    if (gone.has(pod.object.spec?.nodeName ?? '')) changes.set(pod, unbound(pod));
}

/** With `keepsLeaving`, the nodes that go are only named, so that their drains can be played. A second pass changes nothing. */
export function withResizedGroups(given: Document[], keepsLeaving = false): Resized {
  const documents = new Documents(given);
  const result: Resized = { documents: given, gaps: [], notModelled: [], leaving: [] };
  const mayAsk = given.some(({ object: { kind } }) => /^(NodeGroup|NodePool|Machine(Set|Deployment))$/.test(kind));
  const nodes = mayAsk ? documents.derived(nodesOf) : [];
  if (nodes.length === 0) return result;
  const { groups } = documents.derived(nodeGroupsIn);
  const changes = new Map<Document, Document[]>();
  relabelled(documents, groups, changes);
  const taken = new Set(nodes.map(({ name }) => name));
  for (const group of groups.filter(({ wanted }) => wanted)) {
    const { count: wanted, field, document } = group.wanted!;
    if (nodes.length + wanted > MAX_NODES)
      throw new InputError(`makes more than the limit of ${MAX_NODES} nodes`, document.source, ['spec', field]);
    const members = nodes.filter(({ name }) => group.members.includes(name));
    const [added, leaving] = [addedNodes(group, members, taken), leavingNodes(members, wanted)];
    if (members.length + added.length < wanted)
      result.gaps.push(
        `The size of the nodes of ${refKey(group.ref)} is not known, so they are not counted. Give it in the spec.template of a NodeGroup named ${group.name}.`,
      );
    const asked = (object: Document['object']): Document['object'] =>
      applyEdits(object, [{ op: 'remove', path: ['spec', field] }]);
    changes.set(document, [{ ...document, object: asked(document.object) }, ...added]);
    result.notModelled.push(
      ...describeChange(added.length, leaving).map((reason): NotModelled => ({ object: group.ref, reason })),
    );
    result.leaving.push(...leaving.map(({ name }) => name));
  }
  if (!keepsLeaving) removeNodes(documents, new Set(result.leaving), changes);
  return changes.size === 0
    ? result
    : { ...result, documents: given.flatMap((document) => changes.get(document) ?? document) };
}
