// Shows by counting that a ResourceQuota cannot change how a scenario ends. A false answer only means doubt.
import type { World } from '../control-plane/world.ts';
import { makePod } from '../model/cluster.ts';
import { groupBy, tally } from '../model/collections.ts';
import type { Pod, Template, Workload } from '../model/pod.ts';
import { POD_OBJECTS } from '../model/quota-usage.ts';
import { addCharges, exceededBy, type NamespaceQuotas, type QuotaLimit } from '../model/quota.ts';

const newVerdicts = (): Map<NamespaceQuotas, { version: number; fits: boolean }> => new Map();

function workloadsByQuotas({ cluster }: World): Map<NamespaceQuotas | undefined, Workload[]> {
  return groupBy(cluster.workloads, ({ ref }) => cluster.quotas.get(ref.namespace));
}

/** The workloads that share these quotas. */
export function workloadsUnder(world: World, quotas: NamespaceQuotas): readonly Workload[] {
  return world.derived(workloadsByQuotas).get(quotas) ?? [];
}

/** The pods that the workload's controller has yet to create. */
export function missingPods({ controllers, quotas }: World, workload: Workload): Pod[] {
  const { spec, replicas, pods } = workload;
  const refused = quotas.waiting.get(workload);
  if (!spec?.stateful) {
    const next = refused
      ? makePod({ ...refused, pinnedTo: undefined })
      : spec?.controller && controllers.specimen(workload);
    if (!next || 'rejected' in next) return [];
    return workload.controller.perNode
      ? controllers.uncovered(workload).map(({ name }) => ({ ...next, pinnedTo: name }))
      : Array<Pod>(controllers.missing(workload)).fill(next);
  }
  const present = new Set([...pods].map(({ ordinal }) => ordinal));
  const ordinals = Array.from({ length: replicas }, (_, at) => spec.stateful!.start + at);
  return ordinals.flatMap((ordinal) => {
    const pod = present.has(ordinal) ? undefined : controllers.specimen(workload, { ordinal });
    return pod && !('rejected' in pod) ? pod : [];
  });
}

/** Adds what `fresh` needs beyond what `old` gives back. A limit that is overdrawn refuses even a growth of 0. */
function addGrowth(total: Map<QuotaLimit, number>, old: Template, fresh: Template, times: number): void {
  for (const [limit, amount] of fresh.charges)
    total.set(limit, (total.get(limit) ?? 0) + times * Math.max(0, amount - (old.charges.get(limit) ?? 0)));
}

/** A StatefulSet creates its next pod once the one before is Ready, which any scenario may bring about. */
export function addMissingPods(world: World, quotas: NamespaceQuotas, total: Map<QuotaLimit, number>): void {
  for (const workload of workloadsUnder(world, quotas)) {
    if (!workload.spec?.stateful || workload.pods.size >= workload.replicas) continue;
    for (const { template } of missingPods(world, workload))
      for (const [limit, amount] of world.quotas.chargesOf(template)) tally(total, limit, amount);
  }
}

function replacementsFit(world: World, quotas: NamespaceQuotas): boolean {
  const total = new Map<QuotaLimit, number>();
  for (const [template, pods] of quotas.members) {
    const pod = template.placed.values().next().value ?? makePod({ name: '', template });
    const successor = world.controllers.admittedSuccessor(pod)?.template ?? template;
    addGrowth(total, template, successor, pods);
    // The object of a pod that is terminating still counts, and on a lost node does so for good.
    for (const limit of template.charges.keys())
      if (limit.name === POD_OBJECTS) total.set(limit, (total.get(limit) ?? 0) + pods);
  }
  addMissingPods(world, quotas, total);
  return exceededBy(total).length === 0;
}

/** Whether every pod under these quotas is replaced at once, whichever others are deleted. */
export function isSteady(world: World, quotas: NamespaceQuotas | undefined): boolean {
  if (!quotas) return true;
  if (world.quotas.waitingIn(quotas).length > 0) return false;
  const verdicts = world.derived(newVerdicts);
  let verdict = verdicts.get(quotas);
  if (verdict?.version !== quotas.version)
    verdicts.set(quotas, (verdict = { version: quotas.version, fits: replacementsFit(world, quotas) }));
  return verdict.fits;
}

/** What a rollout needs beyond today's use. One that deletes no pod first needs room for one more. */
export function rolloutCharges(
  old: readonly Pod[],
  fresh: readonly Pod[],
  createsFirst: boolean,
): Map<QuotaLimit, number> {
  const total = new Map<QuotaLimit, number>();
  for (const [at, { template }] of old.entries()) addGrowth(total, template, fresh[at]!.template, 1);
  if (createsFirst && fresh[0]) addCharges(total, fresh[0].template.charges);
  return total;
}

/** The workloads whose quotas may not take these new pods, or the replacements of those that exist. */
export function shortOfQuota(world: World, arrivals: readonly Pod[]): Workload[] {
  const own = groupBy(arrivals, ({ template }) => template.quotas);
  return [...world.cluster.quotas.values()].flatMap((quotas) => {
    const total = new Map<QuotaLimit, number>();
    for (const pod of own.get(quotas) ?? []) if (!pod.exists) addCharges(total, world.quotas.chargesOf(pod.template));
    return exceededBy(total).length === 0 && isSteady(world, quotas) ? [] : workloadsUnder(world, quotas);
  });
}
