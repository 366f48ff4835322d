import { compareText } from '../../model/collections.ts';

/** What the ranking knows of a control-plane machine. Every flag is false unless given. */
export interface ControlPlaneMachine {
  name: string;
  /** `spec.failureDomain`, the only one that Cluster API counts by. */
  domain?: string;
  /** Where it really runs, if its status or its Node tells. */
  zone?: string;
  /** Milliseconds. */
  created?: number;
  outdated?: boolean;
  deleting?: boolean;
  /** It has the `delete-machine` annotation. */
  marked?: boolean;
  /** One of its control-plane components reports a fault. */
  unhealthy?: boolean;
  /** Its etcd member does not vote. */
  etcdDown?: boolean;
}

/** Machines that could not be read are not an empty list: a pick among none would favour any domain. */
export type MachineList = readonly ControlPlaneMachine[] | { unreadable: string };

export type DomainPick =
  /** Every tied domain, sorted. Cluster API takes any of them. */
  | { outcome: 'picked'; domains: string[] }
  | { outcome: 'no-failure-domains' }
  | { outcome: 'unreadable'; reason: string };

export function oldestFirst(a: ControlPlaneMachine, b: ControlPlaneMachine): number {
  return (a.created ?? 0) - (b.created ?? 0) || compareText(a.name, b.name);
}

export function locationOf({ zone, domain }: ControlPlaneMachine): string | undefined {
  return zone ?? domain;
}

/** The domains that come first when ranked by their count in each list in turn. */
function leaders(
  domains: readonly string[],
  extreme: (...counts: number[]) => number,
  ...lists: (readonly ControlPlaneMachine[])[]
): string[] {
  return lists.reduce((tied, machines) => {
    const counts = tied.map((domain) => machines.filter((machine) => machine.domain === domain).length);
    const best = extreme(...counts);
    return tied.filter((_, at) => counts[at] === best);
  }, domains.toSorted(compareText));
}

/** Where the next machine goes. `domains` are those marked `controlPlane`. */
export function pickFailureDomain(domains: readonly string[], machines: MachineList): DomainPick {
  if ('unreadable' in machines) return { outcome: 'unreadable', reason: machines.unreadable };
  if (domains.length === 0) return { outcome: 'no-failure-domains' };
  const staying = machines.filter(({ outdated, deleting }) => !outdated && !deleting);
  return { outcome: 'picked', domains: leaders(domains, Math.min, staying, machines) };
}

const REMOVAL_ORDER: ((machine: ControlPlaneMachine) => boolean | undefined)[] = [
  ({ outdated, marked }) => outdated && marked,
  ({ marked }) => marked,
  ({ outdated, unhealthy }) => outdated && unhealthy,
  ({ outdated }) => outdated,
];

/** The machine that goes next: one for each tied domain, sorted by name. */
export function pickMachineToRemove(
  domains: readonly string[],
  machines: readonly ControlPlaneMachine[],
): ControlPlaneMachine[] {
  const isEligible = REMOVAL_ORDER.find((test) => machines.some(test)) ?? (() => true);
  const eligible = machines.filter(isEligible).sort(oldestFirst);
  const stray = eligible.find(({ domain }) => domain === undefined || !domains.includes(domain));
  if (stray) return [stray];
  return leaders(domains, Math.max, eligible, machines)
    .flatMap((fullest) => eligible.find(({ domain }) => domain === fullest) ?? [])
    .sort((a, b) => compareText(a.name, b.name));
}
