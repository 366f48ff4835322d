import type { Budget, BudgetStatus } from '../../model/budget.ts';
import { qualifiedName, refKey } from '../../model/document.ts';
import type { Pod } from '../../model/pod.ts';
import { count, listOf } from '../../model/words.ts';

/** Why a pod does not leave its node. */
export type EvictionRefusal =
  | { cause: 'budgets'; budgets: Budget[] }
  | { cause: 'budget'; budget: Budget; status: BudgetStatus; ready: boolean }
  | { cause: 'node-down' };

/** The eviction API's answer; undefined means yes. */
export function evictionRefusal(pod: Pod, running = pod.node !== undefined): EvictionRefusal | undefined {
  const { budgets } = pod.template;
  const [budget] = budgets;
  if (!budget || !running || pod.starting || pod.terminating) return undefined;
  if (budgets.length > 1) return { cause: 'budgets', budgets };
  const status = budget.status();
  const met = status.healthy >= status.desired && status.desired > 0;
  if (!pod.ready && (met || budget.spec.unhealthyPodEvictionPolicy === 'AlwaysAllow')) return undefined;
  return status.allowed > 0 ? undefined : { cause: 'budget', budget, status, ready: pod.ready };
}

export function describeRefusal(refusal: EvictionRefusal): string {
  if (refusal.cause === 'node-down') return 'the node does not answer, so its pods never finish terminating';
  if (refusal.cause === 'budgets') {
    const names = listOf(refusal.budgets.map(({ ref }) => ref.name));
    return `its pods match the budgets ${names}, and the eviction API refuses a pod with more than one`;
  }
  const { budget, status } = refusal;
  const name = `the budget ${qualifiedName(budget.ref)}`;
  if (status.unscalable)
    return `${name} cannot be computed, as it selects pods of ${refKey(status.unscalable.ref)}, which has no scale`;
  if (status.expected > 0) return `${name} needs ${count(status.desired, 'healthy pod')} and has ${status.healthy}`;
  const unset = budget.spec.minAvailable === undefined && budget.spec.maxUnavailable === undefined;
  return `${name} allows no eviction, as ${unset ? 'it sets neither minAvailable nor maxUnavailable' : 'its pods have no controller to count by'}`;
}
