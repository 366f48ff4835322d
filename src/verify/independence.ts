import type { World } from '../control-plane/world.ts';
import type { Cluster } from '../model/cluster.ts';
import { groupBy, memo } from '../model/collections.ts';
import type { PodGroup } from '../model/groups.ts';
import { NodeState } from '../model/node.ts';
import type { Pod, Template } from '../model/pod.ts';
import { antiAffinityConflicts, attractionOf } from '../scheduler/plugins/inter-pod-affinity.ts';
import { isHard } from '../scheduler/spread-domains.ts';

/** With this few Pending pods, a full run simply tries them all again. */
const FEW_PENDING = 50;

/** The groups whose pods can decide whether a node is feasible for this template. */
function watchedGroups(cluster: Cluster, template: Template): PodGroup[] {
  const groups = template.spread.filter(isHard).flatMap(({ group }) => group ?? []);
  for (const { own, term } of antiAffinityConflicts(cluster, template)) groups.push(own ?? term.group);
  const attraction = attractionOf(cluster, template);
  return attraction ? [...groups, attraction.group] : groups;
}

/** Tokens such that two pods with none in common bear on each other only by taking room. */
function tokensOf(cluster: Cluster, template: Template, watched: ReadonlySet<PodGroup>): unknown[] {
  const { workload, pdbs, groups, ports, claims, disks } = template;
  return [
    workload,
    ...pdbs,
    ...watchedGroups(cluster, template),
    ...groups.filter((group) => watched.has(group)),
    ...ports.map(({ key }) => key),
    ...(claims.length + disks.length > 0 ? ['volumes'] : []),
  ];
}

/** Splits pods into sets that bear on each other only by taking room. */
export function components(cluster: Cluster, pods: readonly Pod[]): Pod[][] {
  const templates = [...new Set(pods.map((pod) => pod.template))];
  const watched = new Set(templates.flatMap((template) => watchedGroups(cluster, template)));
  const parent = new Map<unknown, unknown>();
  const root = (token: unknown): unknown => {
    let top = token;
    while (parent.has(top)) top = parent.get(top);
    if (top !== token) parent.set(token, top);
    return top;
  };
  for (const template of templates) {
    for (const token of tokensOf(cluster, template, watched)) {
      const [own, other] = [root(template), root(token)];
      if (own !== other) parent.set(own, other);
    }
  }
  return [...groupBy(pods, (pod) => root(pod.template)).values()];
}

/** The Pending pods that some node could ever take. */
export function hopefuls({ cluster, scheduler }: World): Pod[] {
  return [...cluster.pending].filter((pod) => pod.nodeName !== undefined || scheduler.candidates(pod).length > 0);
}

/** The Pending pods for which taking these pods off a closed node might open another. */
export function wokenBy(world: World, leaving: readonly Pod[]): Pod[] {
  const { cluster, scheduler } = world;
  if (cluster.pending.size === 0) return [];
  const moved = new Set(
    leaving.flatMap(({ template }) => [...template.groups, ...template.terms.map(({ group }) => group)]),
  );
  const freesClaims = leaving.some(({ template }) => template.claims.length > 0);
  const mayOpen = (template: Template): boolean =>
    (scheduler.nodeSets.of(template).barredBy & NodeState.Cordoned) === 0 ||
    (freesClaims && template.claims.length > 0) ||
    template.spread.some((spread) => isHard(spread) && spread.constraint.nodeTaintsPolicy === 'Honor') ||
    watchedGroups(cluster, template).some((group) => moved.has(group));
  const known = new Map<Template, boolean>();
  return hopefuls(world).filter(
    ({ template, nodeName }) =>
      nodeName !== undefined || (known.get(template) ?? memo(known, template, () => mayOpen(template))),
  );
}

/** The older Pending pods that a drain or loss schedules, within `only` if that is given. */
export function retried(world: World, leaving: readonly Pod[], only: ReadonlySet<Pod> | undefined): Set<Pod> {
  const { pending } = world.cluster;
  if (only) return new Set([...only].filter((pod) => !pod.node));
  return new Set(pending.size <= FEW_PENDING ? pending : wokenBy(world, leaving));
}

/** Whether a pod bears on other nodes than its own while it terminates. */
export function lingers({ terms, groups }: Template): boolean {
  return [...terms, ...groups.flatMap((group) => group.terms)].some(
    (term) => !term.topology.perNode || (term.required && !term.anti),
  );
}
