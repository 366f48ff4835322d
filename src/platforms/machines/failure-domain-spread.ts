import { compareText, groupBy } from '../../model/collections.ts';
import { locationOf } from './failure-domain.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';

/** How machines are spread over failure domains, and whether the control plane survives the loss of one domain. */
export interface MachineSpread {
  /** The number of machines that really run in each failure domain. Empty domains are listed too. */
  domains: Record<string, number>;
  /** The number of machines whose failure domain is unknown. */
  unlocated: number;
  members: number;
  healthy: number;
  /** The healthy members needed: a majority, or 1 if etcd is external. */
  needed: number;
  quorum: boolean;
  /** The domains whose loss leaves fewer than are needed. */
  fatalDomains: string[];
  /** Null if the answer depends on where the unlocated machines are. */
  survivesDomainLoss: boolean | null;
}

export function spreadOf(
  { domains, stacked }: { domains: readonly string[]; stacked: boolean },
  machines: readonly ControlPlaneMachine[],
): MachineSpread {
  const byLocation = groupBy(machines, locationOf);
  const names = [...new Set([...domains, ...byLocation.keys()])].filter((name) => name !== undefined).sort(compareText);
  const voters = (some: readonly ControlPlaneMachine[] = []): number => some.filter(({ etcdDown }) => !etcdDown).length;
  const healthy = voters(machines);
  const needed = stacked ? Math.floor(machines.length / 2) + 1 : 1;
  const votersByDomain = names.map((name) => voters(byLocation.get(name)));
  const fatalDomains = names.filter((_, at) => votersByDomain[at]! > 0 && healthy - votersByDomain[at]! < needed);
  const safe = healthy - Math.max(0, ...votersByDomain) - voters(byLocation.get(undefined)) >= needed;
  return {
    domains: Object.fromEntries(names.map((name) => [name, byLocation.get(name)?.length ?? 0])),
    unlocated: byLocation.get(undefined)?.length ?? 0,
    members: machines.length,
    healthy,
    needed,
    quorum: healthy >= needed,
    fatalDomains,
    survivesDomainLoss: safe ? true : fatalDomains.length > 0 || healthy < needed ? false : null,
  };
}

/** Formats the spread as `2+1`, largest domain first. Unlocated machines count as one group. */
export function shapeOf({ domains, unlocated }: MachineSpread): string {
  const counts = [...Object.values(domains), unlocated].filter((machines) => machines > 0);
  return counts.sort((a, b) => b - a).join('+') || '0';
}

/** Formats the spread as `2 in a, 1 in b, 0 in c`. */
export function describeSpread({ domains, unlocated }: MachineSpread): string {
  const located = Object.entries(domains).map(([domain, machines]) => `${machines} in ${domain}`);
  return [...located, ...(unlocated > 0 ? [`${unlocated} with no domain`] : [])].join(', ');
}
