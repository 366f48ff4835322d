import { compareText, groupBy, unique } from '../../model/collections.ts';
import { oldestFirst } from './failure-domain.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';
import type { Sequence } from './failure-domain-sequence.ts';

/** One place in a ControlPlaneMachineSet. */
export interface Slot {
  index: number;
  /** Undefined where the set has no failure domains. */
  domain: string | undefined;
  /** Newest first. There are two while one replaces the other. */
  machines: ControlPlaneMachine[];
}

function slotsOf(machines: readonly ControlPlaneMachine[], replicas: number): Slot[] {
  const byIndex = groupBy(machines, ({ name }) => Number(/-(\d+)$/.exec(name)?.[1] ?? -1));
  byIndex.delete(-1);
  for (let index = 0; byIndex.size < replicas; index++) if (!byIndex.has(index)) byIndex.set(index, []);
  return [...byIndex]
    .map(([index, own]) => ({ index, domain: undefined, machines: own.sort(oldestFirst).reverse() }))
    .sort((a, b) => a.index - b.index);
}

function holder({ machines }: Slot): ControlPlaneMachine | undefined {
  return machines.find(({ deleting }) => !deleting);
}

/** The domain that OpenShift gives each machine index. It has no ties, and moves as few machines as it must. */
export function mapIndexes(
  domains: readonly string[],
  machines: readonly ControlPlaneMachine[],
  replicas: number,
): Slot[] {
  const slots = slotsOf(machines, replicas);
  if (domains.length === 0) return slots;
  const isUnused = (domain: string): number => Number(machines.every((machine) => machine.domain !== domain));
  const order = domains.toSorted((a, b) => isUnused(a) - isUnused(b) || compareText(a, b));
  for (const [at, slot] of slots.entries()) slot.domain = order[at % order.length];
  const dealt = unique(slots.map(({ domain }) => domain));
  const cap = Math.ceil(slots.length / dealt.length);

  const open = new Set(slots);
  for (const slot of slots) {
    const own = holder(slot)?.domain;
    const match = [slot, ...open].find(({ domain }) => domain === own);
    if (!match) continue;
    [match.domain, slot.domain] = [slot.domain, own];
    open.delete(slot);
  }
  for (const slot of open) {
    const own = holder(slot)?.domain;
    const sharing = slots.filter((other) => (open.has(other) ? holder(other)?.domain : other.domain) === own);
    if (dealt.includes(own) && sharing.length <= cap) slot.domain = own;
    open.delete(slot);
  }
  return slots;
}

/** The machine that stays at this index, unless it is outdated or in the wrong failure domain and so is replaced. */
function machineToKeep(slot: Slot, onDelete: boolean): ControlPlaneMachine | undefined {
  const current = holder(slot);
  const misplaced = slot.domain !== undefined && current?.domain !== slot.domain;
  return onDelete || !(misplaced || current?.outdated) ? current : undefined;
}

/** Fills the empty indexes, then replaces one index at a time, adding first. `onDelete` leaves outdated machines be. */
export function fillIndexes(sequence: Sequence, slots: readonly Slot[], onDelete: boolean): void {
  for (const slot of slots) if (slot.machines.length === 0 && !sequence.add(slot.domain)) return;
  for (const slot of slots.filter(({ machines }) => machines.length > 0)) {
    const kept = machineToKeep(slot, onDelete);
    if (!kept && !sequence.add(slot.domain, { replacing: slot.machines[0] })) return;
    for (const machine of slot.machines.toReversed()) if (machine !== kept && !sequence.remove(machine)) return;
  }
}
