// How a ControlPlaneMachineSet maps machine indexes to failure domains, and replaces the machines at each index.
import { compareText, groupBy, unique } from '../../model/collections.ts';
import { oldestFirst } from './failure-domain.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';
import type { Sequence } from './failure-domain-sequence.ts';

/** One machine index of a ControlPlaneMachineSet. */
export interface Slot {
  index: number;
  /** Undefined where the set has no failure domains. */
  domain: string | undefined;
  /** The machines with this index, newest first. There are two while one replaces the other. */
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

function currentMachine({ machines }: Slot): ControlPlaneMachine | undefined {
  return machines.find(({ deleting }) => !deleting);
}

/** Gives each index its failure domain as OpenShift does: deterministically, and moving as few machines as possible. */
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
  const assigned = unique(slots.map(({ domain }) => domain));
  const maxPerDomain = Math.ceil(slots.length / assigned.length);

  const undecided = new Set(slots);
  for (const slot of slots) {
    const own = currentMachine(slot)?.domain;
    const match = [slot, ...undecided].find(({ domain }) => domain === own);
    if (!match) continue;
    [match.domain, slot.domain] = [slot.domain, own];
    undecided.delete(slot);
  }
  for (const slot of undecided) {
    const own = currentMachine(slot)?.domain;
    const sharing = slots.filter(
      (other) => (undecided.has(other) ? currentMachine(other)?.domain : other.domain) === own,
    );
    if (assigned.includes(own) && sharing.length <= maxPerDomain) slot.domain = own;
    undecided.delete(slot);
  }
  return slots;
}

/** The machine that stays at this index, unless it is outdated or in the wrong failure domain and so is replaced. */
function machineToKeep(slot: Slot, onDelete: boolean): ControlPlaneMachine | undefined {
  const current = currentMachine(slot);
  const misplaced = slot.domain !== undefined && current?.domain !== slot.domain;
  return onDelete || !(misplaced || current?.outdated) ? current : undefined;
}

/**
 * Fills the empty indexes, then replaces machines one index at a time, adding the new one before removing the old. With
 * `onDelete`, outdated machines are not replaced.
 */
export function fillIndexes(sequence: Sequence, slots: readonly Slot[], onDelete: boolean): void {
  for (const slot of slots) if (slot.machines.length === 0 && !sequence.add(slot.domain)) return;
  for (const slot of slots.filter(({ machines }) => machines.length > 0)) {
    const kept = machineToKeep(slot, onDelete);
    if (!kept && !sequence.add(slot.domain, { replacing: slot.machines[0] })) return;
    for (const machine of slot.machines.toReversed()) if (machine !== kept && !sequence.remove(machine)) return;
  }
}
