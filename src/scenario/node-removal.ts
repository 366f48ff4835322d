// A Node object is deleted, and a group that keeps a count of nodes replaces it.
import { assumeSupply, isInLostZone, startNode, zoneOfTemplate } from '../control-plane/autoscaler/launch.ts';
import { whyUnschedulable } from '../control-plane/unschedulable-reason.ts';
import type { World } from '../control-plane/world.ts';
import type { Launch } from '../model/node-group.ts';
import type { Node } from '../model/node.ts';
import { type Pod, podName, staysOnNode } from '../model/pod.ts';

/** What becomes of lost nodes, where that is not left to their platform. */
export type LostNodes = 'stay' | 'deleted';

/** The cloud controller deletes the Node of a terminated instance as soon as it is not Ready. */
const RECLAIMED_SECONDS = 60;
/** The pod garbage collector's delay once a Node is gone. */
export const COLLECTION_SECONDS = 60;

/** How long the attach-detach controller then waits for an unmount that never comes. */
export const FORCED_DETACH_SECONDS = 360;

/** How long after its loss the node is deleted. Undefined if it stays. */
export function repairSecondsOf({ cluster }: World, node: Node, asked?: LostNodes): number | undefined {
  if (asked) return asked === 'deleted' ? RECLAIMED_SECONDS : undefined;
  return cluster.nodeGroups.of(node)?.repairSeconds;
}

/** Deletes the node with whatever pods are still on it. Their controllers replace those that can move. */
export function removeNode({ cluster, controllers }: World, node: Node): void {
  const pods = node.pods.slice();
  cluster.deleteNode(node);
  for (const pod of pods) if (pod.exists) controllers.delete(pod, !staysOnNode(pod.template.workload));
  for (const pod of [...cluster.pending]) if (pod.pinnedTo === node.name) cluster.remove(pod);
}

/** The new node that is most like this one, in the given zone. */
export function launchLike({ cluster }: World, node: Node, zone = node.zone): Launch | undefined {
  const own = cluster.nodeGroups.templates.filter(
    (each) => each.group === cluster.nodeGroups.of(node) && each.sizes.length > 0,
  );
  const inZone = own.filter((each) => zoneOfTemplate(each) === zone);
  const cpu = String(node.document.object.status?.capacity?.['cpu']);
  const launches = (inZone.length > 0 ? inZone : own).flatMap((template) =>
    template.sizes.map((size) => ({ template, size })),
  );
  return launches.find(({ size }) => String(size.capacity['cpu']) === cpu) ?? launches[0];
}

export function addNode(world: World, launch: Launch): Node {
  const unfit: Pod[] = [];
  const node = startNode(world, launch, (pod) => unfit.push(pod));
  world.log({ action: 'add-node', node });
  for (const pod of world.events ? unfit : [])
    world.log({
      action: 'pending',
      pod,
      message: `${podName(pod)} stays Pending: ${whyUnschedulable(world, pod).reason}`,
    });
  assumeSupply(world, launch.template);
  return node;
}

/** An autoscaler that keeps no count adds a node only once a pod needs it. */
export function replaceNode(world: World, node: Node): void {
  const launch = launchLike(world, node);
  if (launch && !launch.template.group.autoscaling?.onDemand && !isInLostZone(world, launch.template))
    addNode(world, launch);
}
