// Says why no node group supplies a node for a Pending pod, by the group that came closest.
import { refKey } from '../../model/document.ts';
import { type GroupTemplate, labelsFor, type NodeLimit } from '../../model/node-group.ts';
import type { Node } from '../../model/node.ts';
import type { Pod } from '../../model/pod.ts';
import { formatAmount } from '../../model/quantity.ts';
import { formatRequirement, meets, requiredNodeTerms, requirementsOf } from '../../model/selector.ts';
import { barringTaints, formatTaint } from '../../model/taints.ts';
import { listOf } from '../../model/words.ts';
import type { World } from '../world.ts';
import {
  isInLostZone,
  limitInTheWay,
  mayGetNewNode,
  onNewNode,
  outranksCutoff,
  sizesFor,
  zoneOfTemplate,
} from './launch.ts';

export interface Obstacle {
  /** A clause, as in "no node is added, as …". */
  reason: string;
  /** Absent where the pod is the one to change. */
  remedy?: string;
  limit?: NodeLimit;
}

/** The further a template gets through these tests, the closer it came. */
const Stage = { Label: 0, Taint: 1, Priority: 2, Constraint: 3, Zone: 4, Size: 5, Limit: 6 } as const;

type Miss = Obstacle & { stage: number };

function labelMiss({ template: { spec } }: Pod, template: GroupTemplate): Miss {
  const { name, declaredIn, members } = template.group;
  const labels = labelsFor(template, '');
  const wanted = [
    ...requirementsOf({ matchLabels: spec.nodeSelector }),
    ...(requiredNodeTerms(spec)?.[0]?.matchExpressions ?? []),
  ];
  const lacking = wanted.filter((each) => !meets(each, labels[each.key]));
  const what = listOf(lacking.map(formatRequirement)) || 'its node affinity';
  // A group that has no node may well give the label, without the autoscaler knowing.
  const place =
    members.length === 0 && lacking.every(({ key }) => labels[key] === undefined) ? declaredIn?.labels : undefined;
  return {
    stage: Stage.Label + 1 / (lacking.length + (place ? 1 : 2) + 1),
    reason: `a new node of the group ${name} would not match ${what}${place ? `, which is missing from ${place}` : ''}`,
    remedy: place && `If the nodes of ${name} are meant for it, add ${what} to ${place}.`,
  };
}

function limitMiss({ group }: GroupTemplate, limit: NodeLimit): Miss {
  const { resource, most, field, object } = limit;
  const amount =
    resource === 'nodes' ? `${most} ${most === 1 ? 'node' : 'nodes'}` : `${formatAmount(resource, most)} ${resource}`;
  return {
    stage: Stage.Limit,
    reason: `the group ${group.name} is at its limit of ${amount} (${field} of ${refKey(object)})`,
    remedy: `Raise the ${field.replace(/^spec\./, 'limit spec.')} of ${refKey(object)}.`,
    limit,
  };
}

function missOf(world: World, pod: Pod, template: GroupTemplate): Miss | undefined {
  const { future, willSelect } = world.scheduler.nodeSets.of(pod.template);
  const { name, declaredIn } = template.group;
  if (!willSelect[template.id]) return labelMiss(pod, template);
  if (!future.includes(template)) {
    const taints = listOf(barringTaints(pod.template.spec.tolerations, template.taints).map(formatTaint));
    return { stage: Stage.Taint, reason: `it does not tolerate ${taints}, which the nodes of the group ${name} have` };
  }
  if (!outranksCutoff(pod, template))
    return { stage: Stage.Priority, reason: "its priority is below the autoscaler's threshold" };
  const rejection =
    template.sizes.length > 0 ? onNewNode(world, template, (node) => rejectionOn(world, pod, node)) : undefined;
  if (rejection) return { stage: Stage.Constraint, reason: `on a new node of the group ${name}, ${rejection}` };
  if (isInLostZone(world, template))
    return {
      stage: Stage.Zone,
      reason: `the only new nodes that would do are in the lost zone ${zoneOfTemplate(template)}`,
    };
  const sizes = sizesFor(world, template, pod);
  if (sizes.length === 0) {
    const reason =
      template.sizes.length > 0
        ? `no node of the group ${name} is large enough for it and the DaemonSets`
        : `the size of the nodes of the group ${name} is not known`;
    return {
      stage: Stage.Size,
      reason,
      remedy: declaredIn?.sizes && `Lower its resources.requests, or allow a larger node in ${declaredIn.sizes}.`,
    };
  }
  return sizes.every((size) => limitInTheWay(world, template, size))
    ? limitMiss(template, limitInTheWay(world, template, sizes[0]!)!)
    : undefined;
}

/** What keeps the pod off the node, apart from its size. */
function rejectionOn({ scheduler }: World, pod: Pod, node: Node): string | undefined {
  const filters = scheduler.filters(pod, ({ tests }) => tests !== 'capacity');
  if ('refusal' in filters) return filters.refusal;
  return filters
    .find(({ passes }) => !passes(node.index))
    ?.reject(node)
    .details()
    .join(' and ');
}

function missesOf(world: World, pod: Pod): (Miss | undefined)[] {
  return mayGetNewNode(pod) ? world.cluster.nodeGroups.autoscaled.map((template) => missOf(world, pod, template)) : [];
}

/** Whether an autoscaler would add a node for the pod now. */
export function getsNewNode(world: World, pod: Pod): boolean {
  return mayGetNewNode(pod) && world.cluster.nodeGroups.autoscaled.some((template) => !missOf(world, pod, template));
}

/** Undefined if no group is autoscaled, or if one would supply a node. */
export function obstacleToGrowth(world: World, pod: Pod): Obstacle | undefined {
  const misses = missesOf(world, pod);
  return misses.includes(undefined) ? undefined : (misses as Miss[]).sort((a, b) => b.stage - a.stage)[0];
}
