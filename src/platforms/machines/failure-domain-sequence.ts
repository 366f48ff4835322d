import { compareText, groupBy } from '../../model/collections.ts';
import { locationOf, oldestFirst, pickFailureDomain, pickMachineToRemove } from './failure-domain.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';
import { spreadOf } from './failure-domain-spread.ts';
import type { MachineSpread } from './failure-domain-spread.ts';

/** `add` is null where the cluster has no failure domains. */
export type MachineStep = ({ add: string | null; machine: string } | { remove: string; domain: string | null }) & {
  /** The other domains or machines that rank the same. */
  ties: string[];
  after: MachineSpread;
};

/** Records machines being added and removed one at a time. No step is taken while another machine is unhealthy. */
export class Sequence {
  readonly domains: readonly string[];
  readonly stacked: boolean;
  readonly steps: MachineStep[] = [];
  machines: readonly ControlPlaneMachine[];
  /** The unhealthy machines at which the sequence has stopped. */
  waitsFor: string[] = [];
  #made = 0;

  constructor(start: { domains: readonly string[]; stacked: boolean; machines: readonly ControlPlaneMachine[] }) {
    this.domains = start.domains;
    this.stacked = start.stacked;
    this.machines = start.machines;
  }

  /** `replacing` is the machine being replaced, which does not block this step even if it is unhealthy. */
  add(
    domain: string | undefined,
    { ties = [], replacing }: { ties?: string[]; replacing?: ControlPlaneMachine } = {},
  ): boolean {
    if (this.#waits(replacing)) return false;
    const created = Math.max(0, ...this.machines.map((machine) => machine.created ?? 0)) + 1;
    const name = `(new ${++this.#made})`;
    this.machines = [...this.machines, { name, domain, created }];
    this.steps.push({ add: domain ?? null, machine: name, ties, after: spreadOf(this, this.machines) });
    return true;
  }

  remove(machine: ControlPlaneMachine, ties: string[] = []): boolean {
    if (this.#waits(machine)) return false;
    this.machines = this.machines.filter((other) => other !== machine);
    const after = spreadOf(this, this.machines);
    this.steps.push({ remove: machine.name, domain: locationOf(machine) ?? null, ties, after });
    return true;
  }

  #waits(except: ControlPlaneMachine | undefined): boolean {
    if (this.waitsFor.length > 0) return true;
    const { quorum } = spreadOf(this, this.machines);
    // Without a quorum, etcd accepts no membership change.
    const isExempt = (machine: ControlPlaneMachine): boolean => quorum && (machine === except || !!machine.deleting);
    this.waitsFor = this.machines
      .filter((machine) => (machine.unhealthy || machine.etcdDown) && !isExempt(machine))
      .map(({ name }) => name)
      .sort(compareText);
    return this.waitsFor.length > 0;
  }
}

/**
 * Adds and removes machines as a KubeadmControlPlane does, until it has `replicas` up-to-date machines. Ties are broken
 * by name.
 */
export function converge(sequence: Sequence, replicas: number, maxSurge: number): void {
  const { domains } = sequence;
  const step = (): boolean => {
    const { machines } = sequence;
    const leaving = machines.length > 1 && machines.find(({ deleting }) => deleting);
    if (leaving) return sequence.remove(leaving);
    const rolling = machines.some(({ outdated, deleting }) => outdated || deleting);
    // The last machine is never removed before another has been added.
    if (machines.length < (rolling ? Math.max(2, replicas + maxSurge) : replicas)) {
      const pick = pickFailureDomain(domains, machines);
      const [domain, ...ties] = pick.outcome === 'picked' ? pick.domains : [];
      return sequence.add(domain, { ties });
    }
    if (!rolling && machines.length === replicas) return false;
    const [machine, ...ties] = pickMachineToRemove(domains, machines);
    return sequence.remove(
      machine!,
      ties.map(({ name }) => name),
    );
  };
  while (step());
}

function inReplacementOrder(a: ControlPlaneMachine, b: ControlPlaneMachine): number {
  const urgency = ({ unhealthy, marked, outdated }: ControlPlaneMachine): number =>
    unhealthy ? 3 : marked ? 2 : Number(outdated ?? false);
  return urgency(b) - urgency(a) || oldestFirst(a, b);
}

/** The fewest machines to replace so that all lie in failure domains, and no two domains differ by more than one. */
export function replacements(
  domains: readonly string[],
  machines: readonly ControlPlaneMachine[],
): { machine: ControlPlaneMachine; domain: string }[] {
  if (domains.length === 0) return [];
  const byLocation = groupBy(machines.toSorted(inReplacementOrder), locationOf);
  const machinesIn = (domain: string): ControlPlaneMachine[] => byLocation.get(domain) ?? [];
  // Giving the remainder to the domains that have the most machines already needs the fewest replacements.
  const shares = domains
    .toSorted((a, b) => machinesIn(b).length - machinesIn(a).length || compareText(a, b))
    .map((domain, at) => ({ domain, share: Math.ceil((machines.length - at) / domains.length) }));
  const kept = new Set(shares.flatMap(({ domain, share }) => machinesIn(domain).toReversed().slice(0, share)));
  const vacancies = shares
    .flatMap(({ domain, share }) => Array.from({ length: share }, (_, position) => ({ domain, position })))
    .filter(({ domain, position }) => position >= machinesIn(domain).length)
    .sort((a, b) => a.position - b.position || compareText(a.domain, b.domain));
  return machines
    .filter((machine) => !kept.has(machine))
    .sort(inReplacementOrder)
    .map((machine, at) => ({ machine, domain: vacancies[at]!.domain }));
}

export function rebalance(sequence: Sequence): void {
  for (const { machine, domain } of replacements(sequence.domains, sequence.machines)) {
    if (!sequence.add(domain) || !sequence.remove(machine)) return;
  }
}
