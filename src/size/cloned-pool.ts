// Resizes a pool of existing nodes, such as those of a cluster dump, by removing nodes or adding copies of them.
import type { World } from '../control-plane/world.ts';
import { cloneNode } from '../model/clone-node.ts';
import { CPU } from '../model/cluster.ts';
import { groupBy, unique } from '../model/collections.ts';
import { qualifiedName } from '../model/document.ts';
import type { Document, Input } from '../model/document.ts';
import type { Node } from '../model/node.ts';
import type { NodeObject, PodObject, ResourceList } from '../model/objects.ts';
import { podName, someTemplate } from '../model/pod.ts';
import type { Pod } from '../model/pod.ts';
import { amountOf } from '../model/quantity.ts';
import { withShape } from '../platforms/shape.ts';
import { prepare } from '../prepare/prepare.ts';
import type { Prepared } from '../prepare/prepare.ts';
import type { ResizablePool } from './pool.ts';
import type { NodeSize, SizeOptions } from './sizing.ts';
import { isNodeAgent, isTiedToNode } from './trial.ts';

function interleave<T>(lists: Iterable<T[]>): T[] {
  const ranked = [...lists].flatMap((items) => items.map((item, rank) => ({ item, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

/**
 * Groups the nodes by zone. Within a zone, different kinds of node alternate, so that the first few are representative.
 */
function byZone({ cluster, scheduler }: World, nodes: readonly Node[]): Node[][] {
  const templates = cluster.workloads.flatMap((workload) => someTemplate(workload) ?? []);
  const sets = unique(templates.map((template) => scheduler.nodeSets.of(template))).filter(
    ({ candidates }) => candidates.length > 1,
  );
  const kindOf = ({ index }: Node): string =>
    `${cluster.resources[CPU]!.allocatable[index]} ${sets.map(({ selected }) => selected[index]).join('')}`;
  return [...groupBy(nodes, ({ zone }) => zone).values()].map((own) => interleave(groupBy(own, kindOf).values()));
}

/**
 * Chooses `count` nodes: first the `kept` ones, then each from the zone that has the fewest. Copy 0 is the node itself.
 * Unless the zones must be `even`, all existing nodes are used before any is copied.
 */
function layout(zones: readonly Node[][], kept: ReadonlySet<Node>, count: number, even: boolean): [Node, number][] {
  const chosen = [...kept].map((node): [Node, number] => [node, 0]);
  const turns = zones.map((own) => ({
    nodes: own.toSorted((a, b) => Number(kept.has(b)) - Number(kept.has(a))),
    taken: own.filter((node) => kept.has(node)).length,
  }));
  while (chosen.length < count) {
    const unspent = even ? [] : turns.filter(({ nodes, taken }) => taken < nodes.length);
    const zone = (unspent.length > 0 ? unspent : turns).reduce((a, b) => (b.taken < a.taken ? b : a));
    chosen.push([zone.nodes[zone.taken % zone.nodes.length]!, Math.floor(zone.taken++ / zone.nodes.length)]);
  }
  return chosen;
}

/** The nodes that are copied when the pool grows by that many. */
export function nodesToCopy(world: World, members: readonly Node[], more: number): Node[] {
  const chosen = layout(byZone(world, members), new Set(), members.length + more, false);
  return chosen.flatMap(([node, copy]) => (copy > 0 ? node : []));
}

/** Gives a node a new capacity, keeping the amount that is reserved for the system. */
function resized({ capacity, allocatable = capacity }: NonNullable<NodeObject['status']>, size: NodeSize): object {
  const left = (resource: keyof NodeSize): number => {
    const reserved =
      amountOf(resource, (capacity ?? allocatable)?.[resource]) - amountOf(resource, allocatable?.[resource]);
    return Math.max(0, amountOf(resource, size[resource]) - reserved);
  };
  const usable: ResourceList = { ...allocatable, cpu: `${left('cpu')}m`, memory: left('memory') };
  return { capacity: { ...capacity, ...size }, allocatable: usable };
}

/** Copies the node's document under the given name, and with the given size if there is one. */
function nodeAs(document: Document<NodeObject>, name: string, size: NodeSize | undefined): Document<NodeObject> {
  const clone = cloneNode(document.object, name);
  const { status = {} } = clone;
  const object = { ...clone, status: { ...status, ...(size && resized(status, size)) } };
  return { ...document, object, previous: undefined };
}

/** Copies the pod onto the given node or, without a node, makes it Pending. */
function podAs(document: Document<PodObject>, node?: string): Document<PodObject> {
  const { metadata, spec } = document.object;
  const object: PodObject = node
    ? {
        ...document.object,
        metadata: { ...metadata, name: `${metadata.name}-${node}` },
        spec: { ...spec, nodeName: node, affinity: undefined },
      }
    : { ...document.object, spec: { ...spec, nodeName: undefined }, status: { phase: 'Pending' } };
  return { ...document, object, previous: undefined };
}

/** Builds a resizable pool from existing nodes. At each size, every pod that can move is scheduled again. */
export function clonedPool(input: Input, options: SizeOptions, world: World, members: readonly Node[]): ResizablePool {
  const shaped = withShape(input.documents, options);

  const anchored = new Set(
    members.filter(({ pods }) => pods.some((pod) => !isNodeAgent(pod) && isTiedToNode(world, pod))),
  );
  const zones = byZone(world, members);
  const names = new Set(members.map(({ name }) => name));
  const running = new Map(members.flatMap(({ pods }) => pods).map((pod) => [podName(pod), pod]));

  const others: Document[] = [];
  const nodes = new Map<string, Document<NodeObject>>();
  const staying: [Document<PodObject>, Pod][] = [];
  for (const document of shaped.documents) {
    const { kind, apiVersion, metadata } = document.object;
    const pod = kind === 'Pod' ? running.get(qualifiedName(metadata)) : undefined;
    if (kind === 'Node' && apiVersion === 'v1' && names.has(metadata.name))
      nodes.set(metadata.name, document as Document<NodeObject>);
    else if (!pod?.source) others.push(document);
    else if (isTiedToNode(world, pod)) staying.push([document as Document<PodObject>, pod]);
    else if (!pod.terminating) others.push(podAs(document as Document<PodObject>));
  }
  const stayingOn = groupBy(staying, ([, pod]) => pod.node);

  const documentsOf = (node: Node, copy: number, size: NodeSize | undefined): Document[] => {
    const isCopy = copy > 0;
    const name = isCopy ? `${node.name}-copy-${copy}` : node.name;
    names.add(name);
    const pods = (stayingOn.get(node) ?? []).flatMap(([document, pod]) =>
      isCopy ? (isNodeAgent(pod) ? podAs(document, name) : []) : document,
    );
    return [nodeAs(nodes.get(node.name)!, name, size), ...pods];
  };
  const resize = (count: number, even: boolean, size?: NodeSize): Prepared => {
    const own = layout(zones, anchored, count, even).flatMap(([node, copy]) => documentsOf(node, copy, size));
    const prepared = prepare(
      { ...input, documents: [...others, ...own], gaps: [...input.gaps, ...shaped.gaps] },
      options,
    );
    const reasons = new Set(shaped.notModelled.map(({ reason }) => reason));
    const notModelled = (): typeof shaped.notModelled => [
      ...shaped.notModelled,
      ...prepared.notModelled().filter(({ reason }) => !reasons.has(reason)),
    ];
    return { ...prepared, notModelled };
  };
  return {
    current: members.length,
    least: Math.max(1, anchored.size),
    survey: resize(members.length, false).world,
    has: ({ name }) => names.has(name),
    prepare: (count, size) => resize(count, options.survive === 'zone' && !size, size),
  };
}
