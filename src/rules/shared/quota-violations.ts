// What the rules say of pods that a ResourceQuota has no room for.
import { quotaRefusal } from '../../control-plane/apiserver/resource-quota.ts';
import type { Rejected } from '../../control-plane/hooks.ts';
import type { World } from '../../control-plane/world.ts';
import { aboutOf } from '../../model/document.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { addCharges, exceededBy, type QuotaLimit, quotaAmount, quotaName } from '../../model/quota.ts';
import { count } from '../../model/words.ts';
import type { ProblemOf } from '../../scenario/outcome.ts';
import { missingPods, workloadsUnder } from '../../scenario/quota-room.ts';
import { SATISFY_ADMISSION } from './advice.ts';
import type { Described, Violation } from './rule.ts';

/** Whether its missing pods would not fit even if no other workload's new pod had been created. */
function losesEveryRace(world: World, workload: Workload, missing: readonly Pod[]): boolean {
  const total = new Map<QuotaLimit, number>();
  for (const { template } of missing) addCharges(total, world.quotas.chargesOf(template));
  const others = workloadsUnder(world, missing[0]!.template.quotas!).filter((other) => other !== workload);
  if (others.some(({ spec, pods }) => spec?.stateful?.claims.length && [...pods].some(({ source }) => !source)))
    return false;
  const wanted = new Set(total.keys());
  for (const { source, template } of others.flatMap(({ pods }) => [...pods]))
    if (!source) addCharges(total, template.charges, -1);
  return exceededBy(total).some((limit) => wanted.has(limit));
}

export function uncreatedViolation(world: World, workload: Workload): Violation | undefined {
  const refusal = world.quotas.refusalOf(workload);
  const missing = refusal ? missingPods(world, workload) : [];
  if (!refusal || missing.length === 0) return undefined;
  const all = count(missing.length + workload.pods.size, 'pod');
  return {
    about: workload,
    certainty: 'always',
    message: `${missing.length} of ${all} cannot be created: ${refusal.rejected}.`,
    remedy: refusal.remedy!,
    anyPlacement: losesEveryRace(world, workload, missing),
  };
}

/** Which of the objects is refused depends on the order in which they are applied, so this is about the quota. */
export function overdrawnViolations({ quotas }: World): Violation[] {
  return quotas.overdrawn.map(([limit, used]) => ({
    about: aboutOf(limit.document),
    certainty: 'always',
    message: `The objects that are yet to be applied take ${limit.name} to ${quotaAmount(limit, used)}, above its limit of ${quotaAmount(limit, limit.hard)}, so the API server refuses some of them.`,
    remedy: `Raise ${limit.name} in spec.hard of ${quotaName(limit)}, or apply fewer of them.`,
    anyPlacement: true,
  }));
}

/** Why a quota would have no room for the successor even once the pod is gone, as after a quota was lowered. */
export function refusalOnceGone({ quotas }: World, pod: Pod, successor: Pod): Rejected | undefined {
  const { charges } = successor.template;
  const short = [...charges].filter(
    ([limit, amount]) => limit.used - (pod.template.charges.get(limit) ?? 0) + amount > limit.hard,
  );
  // New objects that overdraw a quota are refused themselves, and take nothing from what runs.
  return short.some(([limit]) => quotas.overdrawn.every(([other]) => other !== limit))
    ? quotaRefusal(new Map(short))
    : undefined;
}

export function refusedViolation({ workload, refusal, missing, drained }: ProblemOf<'refused'>): Described {
  return {
    about: workload,
    nodes: drained && [drained.name],
    severity: 'warning',
    message: `The API server refuses to replace ${missing} of its pods: ${refusal.rejected}.`,
    remedy: refusal.remedy ?? SATISFY_ADMISSION,
    restsOn: ['replacement'],
  };
}
