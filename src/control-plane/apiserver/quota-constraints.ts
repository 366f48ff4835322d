// What the ResourceQuota admission plugin demands of a pod, however much room there is.
import { unique } from '../../model/collections.ts';
import type { Container, PodSpec } from '../../model/objects.ts';
import type { Workload } from '../../model/pod.ts';
import { computeField, podInScopes } from '../../model/quota-usage.ts';
import { type QuotaLimit, quotaName } from '../../model/quota.ts';
import { allContainers } from '../../model/requests.ts';
import { listOf } from '../../model/words.ts';
import type { Rejected } from '../hooks.ts';
import type { World } from '../world.ts';
import { mapContainers } from './pod-defaults.ts';

/** Under a quota on cpu or memory every container must state its own, unless the pod does so as a whole. */
function unstated(limits: readonly QuotaLimit[], spec: PodSpec): Rejected | undefined {
  if (Object.keys({ ...spec.resources?.requests, ...spec.resources?.limits }).length > 0) return undefined;
  const gaps = limits.flatMap((limit) => {
    const { side, resource } = computeField(limit.name) ?? {};
    if (!side || (resource !== 'cpu' && resource !== 'memory')) return [];
    const lacking = allContainers(spec).filter(({ resources }) => resources?.[side]?.[resource] === undefined);
    return lacking.map(({ name = '' }) => ({ limit, field: `${side}.${resource}`, container: name }));
  });
  if (!gaps[0]) return undefined;
  const fields = unique(gaps.map(({ field }) => field));
  const containers = listOf(unique(gaps.map(({ container }) => container)));
  return {
    rejected: `under ${quotaName(gaps[0].limit)} every container must specify ${listOf(fields, 4)}, which is not so for ${containers}`,
    remedy: `Set ${listOf(
      fields.map((field) => `resources.${field}`),
      4,
    )} on ${containers}, or give the namespace a LimitRange with defaults.`,
  };
}

function uncovered(
  world: World,
  workload: Workload,
  limits: readonly QuotaLimit[],
  spec: PodSpec,
): Rejected | undefined {
  const { priorityClassName: name } = spec;
  const { namespace } = workload.ref;
  if (!name || !world.hooks.needsPriorityQuota?.(namespace, name)) return undefined;
  if (limits.some(({ scopes }) => scopes.some(({ scopeName }) => scopeName === 'PriorityClass'))) return undefined;
  // A pod that runs with this class shows that the cluster admits it.
  if (world.revisions.seen(workload)?.spec.priorityClassName === name) return undefined;
  return {
    rejected: `this platform admits the PriorityClass ${name} only in a namespace with a ResourceQuota for it, and ${namespace} has none`,
    remedy: `Create a ResourceQuota in ${namespace} with spec.hard.pods and a scopeSelector for PriorityClass In [${name}], or set priorityClassName to a class of your own.`,
  };
}

/** Fills in the requests and limits that a container lacks from its namesake in `donor`, except those that `written` has. */
function withResourcesOf(spec: PodSpec, donor: PodSpec, written: PodSpec = {}): PodSpec {
  return mapContainers(spec, (container) => {
    const namesake = (other: PodSpec): Container['resources'] =>
      allContainers(other).find(({ name }) => name === container.name)?.resources;
    const [requests, limits] = (['requests', 'limits'] as const).map((side) => {
      const given = Object.entries(namesake(donor)?.[side] ?? {});
      const added = given.filter(([name]) => namesake(written)?.[side]?.[name] === undefined);
      return { ...Object.fromEntries(added), ...container.resources?.[side] };
    });
    return { ...container, resources: { requests, limits } };
  });
}

/**
 * Admits a pod as far as quotas go, apart from their room. The input may lack the LimitRange or webhook that completes
 * a template, so what a running pod has gained is taken to be added again. The copy of an old pod gets today's defaults.
 */
export function withQuotaConstraints(
  world: World,
  workload: Workload,
  spec: PodSpec,
  isCopy: boolean,
): PodSpec | Rejected {
  const { namespace } = workload.ref;
  const all = world.cluster.quotas.get(namespace)?.limits ?? [];
  const refusal = (pod: PodSpec): Rejected | undefined => {
    const limits = all.filter(({ scopes }) => podInScopes(scopes, pod));
    return unstated(limits, pod) ?? uncovered(world, workload, limits, pod);
  };
  if (!refusal(spec)) return spec;
  const written = (workload.previous ?? workload.spec)?.template.spec;
  const completed = isCopy
    ? world.admission.withDefaultResources(namespace, withResourcesOf(spec, written ?? {}))
    : withResourcesOf(spec, world.revisions.seen(workload)?.spec ?? {}, written);
  return 'rejected' in completed ? completed : (refusal(completed) ?? completed);
}
