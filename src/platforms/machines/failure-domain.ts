// How Cluster API picks the failure domain for a new control-plane machine, and the machine to remove.
import { compareText } from '../../model/collections.ts';

/** The properties of a control-plane machine that these choices depend on. An absent flag is false. */
export interface ControlPlaneMachine {
  name: string;
  /** `spec.failureDomain`. Cluster API counts machines by this field only. */
  domain?: string;
  /** Where it really runs, if its status or its Node tells. */
  zone?: string;
  /** The creation time, in milliseconds since the epoch. */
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

/** Unreadable machines differ from an empty list, for which every failure domain would look equally good. */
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

/** The domains with the lowest or highest count of machines in the first list. Later lists break ties. */
function topRanked(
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

/** Picks the failure domain of the next machine. `domains` are those marked `controlPlane`. */
export function pickFailureDomain(domains: readonly string[], machines: MachineList): DomainPick {
  if ('unreadable' in machines) return { outcome: 'unreadable', reason: machines.unreadable };
  if (domains.length === 0) return { outcome: 'no-failure-domains' };
  const staying = machines.filter(({ outdated, deleting }) => !outdated && !deleting);
  return { outcome: 'picked', domains: topRanked(domains, Math.min, staying, machines) };
}

const REMOVAL_ORDER: ((machine: ControlPlaneMachine) => boolean | undefined)[] = [
  ({ outdated, marked }) => outdated && marked,
  ({ marked }) => marked,
  ({ outdated, unhealthy }) => outdated && unhealthy,
  ({ outdated }) => outdated,
];

/** Picks the machine to remove next. If domains tie, it returns one machine for each, sorted by name. */
export function pickMachineToRemove(
  domains: readonly string[],
  machines: readonly ControlPlaneMachine[],
): ControlPlaneMachine[] {
  const isEligible = REMOVAL_ORDER.find((test) => machines.some(test)) ?? (() => true);
  const eligible = machines.filter(isEligible).sort(oldestFirst);
  const outsideDomains = eligible.find(({ domain }) => domain === undefined || !domains.includes(domain));
  if (outsideDomains) return [outsideDomains];
  return topRanked(domains, Math.max, eligible, machines)
    .flatMap((fullest) => eligible.find(({ domain }) => domain === fullest) ?? [])
    .sort((a, b) => compareText(a.name, b.name));
}
