import type { World } from '../../control-plane/world.ts';
import type { Workload } from '../../model/pod.ts';
import { amountOf } from '../../model/quantity.ts';
import { quotaUnit } from '../../model/quota-usage.ts';
import { addCharges, type QuotaLimit, quotaName, type QuotaObject } from '../../model/quota.ts';
import { groupBy } from '../../model/collections.ts';
import { listOf } from '../../model/words.ts';
import { autoscaled } from '../../prepare/hpa.ts';
import { missingPods, workloadsUnder } from '../../scenario/quota-room.ts';
import { rollingStrategy } from '../../scenario/rollout/rollout.ts';
import { createsFirst } from '../../verify/bounds/rollout.ts';
import { Cost, type FixContext, type Proposal } from '../proposal.ts';

/** The least quantity that is at least `amount`, in a unit that a person would write. */
function quantityOf({ name }: QuotaLimit, amount: number): string {
  const unit = quotaUnit(name);
  if (unit === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (!/^(memory|storage|ephemeral-storage|hugepages-.*)$/.test(unit)) return String(amount);
  const mebibytes = Math.ceil(amount / 2 ** 20);
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`;
}

/** For each limit that the workload's pods use, the use once every pod of the namespace exists and a rollout can begin. */
function needsOf(world: World, workload: Workload): [QuotaLimit, number][] {
  const pod = world.controllers.specimen(workload);
  if ('rejected' in pod || !pod.template.quotas) return [];
  const more = new Map<QuotaLimit, number>();
  const own = new Set(pod.template.charges.keys());
  for (const { template } of workloadsUnder(world, pod.template.quotas).flatMap((each) => missingPods(world, each))) {
    const charges = world.quotas.chargesOf(template);
    addCharges(more, charges);
    if (template.workload === workload) for (const limit of charges.keys()) own.add(limit);
  }
  const { since } = world.revisions.of(workload);
  for (const old of [...workload.pods].filter(({ id, terminating }) => id < since && !terminating))
    for (const [limit, amount] of pod.template.charges)
      addCharges(more, new Map([[limit, Math.max(0, amount - (old.template.charges.get(limit) ?? 0))]]));
  if (rollingStrategy(workload) && createsFirst(workload)) addCharges(more, pod.template.charges);
  return [...own].map((limit) => [limit, limit.used + (more.get(limit) ?? 0)]);
}

/** Raises `spec.hard` as far as the workload needs at its autoscaler's maximum, and no further. A limit of 0 is a ban, and stays. */
export function raiseQuota({ finding, inputIndex, draft }: FixContext): Proposal[] {
  const workload = inputIndex.workload(finding.object);
  const { world, documents } = inputIndex.prepared;
  if (!workload || !world.cluster.quotas.has(workload.ref.namespace)) return [];
  const needs = world.trial(() => {
    const range = autoscaled(documents, world).find((each) => each.workload === workload);
    if (range) world.cluster.scale(workload, range.maximum);
    return needsOf(world, workload);
  });
  const raises = needs.flatMap(([limit, need]) => {
    const document = inputIndex.written(limit.document);
    const written = document && draft.objectOf<QuotaObject>(document).spec?.hard?.[limit.name];
    const hard = amountOf(quotaUnit(limit.name), written);
    return document && hard > 0 && need > hard ? { document, limit, value: quantityOf(limit, need) } : [];
  });
  if (raises.length === 0) return [];
  const byQuota = [...groupBy(raises, ({ document }) => document)];
  const changes = byQuota.map(
    ([, own]) =>
      `${listOf(
        own.map(({ limit, value }) => `${limit.name} to ${value}`),
        6,
      )} in ${quotaName(own[0]!.limit)}`,
  );
  const patches = byQuota.map(([document, own]) => ({
    document,
    edits: own.map(({ limit, value }) => ({ op: 'set' as const, path: ['spec', 'hard', limit.name], value })),
  }));
  const tradeOff = `The namespace ${workload.ref.namespace} may then use more of the cluster than its quota was set to allow.`;
  return [{ summary: `Raise ${listOf(changes)}`, cost: Cost.Expense, tradeOff, patches }];
}
