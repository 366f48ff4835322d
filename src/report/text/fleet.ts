import { type FleetCluster, type FleetReport, fleetAsReport } from '../../check/fleet.ts';
import { count, listOf, safe } from '../../model/words.ts';
import { caveatLines, findingsLines } from './findings.ts';
import { joinLines, type TextStyle, wrap } from './terminal.ts';
import { describeRange } from './upgrade.ts';

const STATES = [
  'Could not be read',
  'No-go',
  'Errors',
  'Undecided',
  'Warnings',
  'Partial',
  'Go',
  'No findings',
] as const;

export function stateOfCluster({
  error,
  upgrade,
  summary,
  coverage,
  undecided,
}: FleetCluster): (typeof STATES)[number] {
  if (error !== undefined || !summary) return 'Could not be read';
  if (upgrade) return ({ go: 'Go', 'no-go': 'No-go', undecided: 'Undecided' } as const)[upgrade.verdict];
  if (summary.errors + summary.warnings > 0) return summary.errors > 0 ? 'Errors' : 'Warnings';
  return undecided ? 'Undecided' : coverage?.complete ? 'No findings' : 'Partial';
}

export function fleetVerdict({ clusters, baselined }: Pick<FleetReport, 'clusters' | 'baselined'>): string {
  const having = (state: string): number => clusters.filter((each) => stateOfCluster(each) === state).length;
  const lead = clusters.some(({ upgrade }) => upgrade)
    ? `${having('Go')} of ${count(clusters.length, 'cluster')} can go.`
    : `${having('Errors')} of ${count(clusters.length, 'cluster')} ${having('Errors') === 1 ? 'has' : 'have'} ${baselined === undefined ? '' : 'new '}errors.`;
  const unread = having('Could not be read');
  return unread > 0 ? `${lead} ${unread} could not be read.` : lead;
}

export function fleetText(fleet: FleetReport, style: TextStyle): string {
  const most = style.verbose ? Infinity : 10;
  const { findings, coverage } = fleetAsReport(fleet, style.verbose ? Infinity : 5);
  const named = ({ name, upgrade }: FleetCluster): string =>
    upgrade?.verdict === 'go' ? `${name} (${describeRange(upgrade.duration)})` : name;
  return joinLines([
    style.colors.bold(safe(fleetVerdict(fleet))),
    ...STATES.flatMap((state) => {
      const own = fleet.clusters.filter((each) => stateOfCluster(each) === state);
      return own.length > 0 ? wrap(listOf(own.map(named), most), style, `  ${state}: `) : [];
    }),
    ...findingsLines(findings, style),
    ...caveatLines(coverage, [], style),
  ]);
}
