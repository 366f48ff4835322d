// The head of an upgrade's text: the verdict, how long it takes, and the pools.
import { sum } from '../../model/collections.ts';
import { count, listOf, roughly } from '../../model/words.ts';
import type { Range } from '../../upgrade/duration.ts';
import type { UpgradedPool, UpgradeSimulation } from '../../upgrade/simulate-upgrade.ts';
import { table } from './table.ts';
import { type TextStyle, wrap } from './terminal.ts';

const MOST_PARTS = 2;

export function describeRange({ minSeconds, maxSeconds }: Range): string {
  const [least, most] = [roughly(minSeconds), roughly(maxSeconds)];
  return least === most ? `about ${most}` : `${least} to ${most}`;
}

function whyNotGo({ completes, findings, coverage, requirements, upgrade }: UpgradeSimulation): string {
  const has = (name: string): boolean => findings.some(({ rule }) => rule === name);
  if (!completes && upgrade.stopsAt.length > 0) return `the upgrade stops at ${listOf(upgrade.stopsAt)}`;
  if (!completes) return has('upgrade-blocked') ? 'the upgrade is blocked' : 'the upgrade stops';
  if (has('requirement-violated')) return 'the upgrade completes, but violates a Requirement';
  if (!coverage.complete) return 'the input is partial. Nothing in it stops the upgrade';
  return upgrade.certainty === 'always' && requirements.length > 0
    ? 'the upgrade completes, but a Requirement is not proved'
    : 'the upgrade was seen to complete';
}

export function upgradeVerdict(simulation: UpgradeSimulation): string {
  const { verdict, pools } = simulation.upgrade;
  const nodes = `${sum(pools, ({ updated }) => updated)} of ${count(
    sum(pools, (pool) => pool.nodes.length),
    'node',
  )} updated`;
  const isGated = !simulation.completes && simulation.upgrade.stopsAt.length === 0;
  const label = { go: 'Go', 'no-go': 'No-go', undecided: 'Undecided' }[verdict];
  return `${label}: ${verdict === 'go' ? 'the upgrade completes' : whyNotGo(simulation)}${isGated ? '' : `, with ${nodes}`}.`;
}

export function durationLines({ completes, upgrade: { duration } }: UpgradeSimulation, style: TextStyle): string[] {
  const parts = duration.parts
    .slice(0, style.verbose ? undefined : MOST_PARTS)
    .map((part) => `${part.what} (${describeRange(part)})`);
  const most = parts.length > 0 ? ` Most of that is ${parts.join(', and then ')}.` : '';
  return wrap(
    `${completes ? 'It takes' : 'Once nothing stops it, it takes'} ${describeRange(duration)}.${most}`,
    style,
  );
}

/** A partial input looks emptier than the cluster is, so it gets no advice. */
export function fastestLines({ coverage, completes, upgrade }: UpgradeSimulation, style: TextStyle): string[] {
  const { nodes, proved, unsafeAt, limitedBy, setting, duration } = upgrade.mostAtOnce;
  const others = upgrade.pools.filter(({ controlPlane, paused }) => !controlPlane && !paused);
  if (!coverage.complete || !duration || (!completes && upgrade.stopsAt.length === 0)) return [];
  const where = others.length > 1 ? 'each pool outside the control plane' : `the ${others[0]!.name} pool`;
  const safely = `The fastest safe setting for ${where} is ${setting}: ${nodes}${proved ? '' : ', in every run that was tried'}. It takes ${describeRange(duration)}.`;
  const all = others.every((pool) => pool.nodes.length <= nodes);
  return [
    '',
    ...wrap(
      limitedBy ? `${safely} With ${unsafeAt}, ${limitedBy}.` : all ? safely : `${safely} More were not tried.`,
      style,
    ),
  ];
}

export function poolLines(pools: readonly UpgradedPool[], style: TextStyle): string[] {
  const rows = pools.map(({ name, nodes, strategy, maxSurge, maxUnavailable, blockedDrain, paused, updated }) => [
    name,
    strategy,
    String(maxSurge),
    String(maxUnavailable),
    blockedDrain,
    `${updated} of ${nodes.length}${paused ? ', paused' : ''}`,
  ]);
  return ['', ...table(['POOL', 'STRATEGY', 'SURGE', 'UNAVAILABLE', 'A BLOCKED DRAIN', 'UPDATED'], rows, style, '  ')];
}
