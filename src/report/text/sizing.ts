import { unique } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import { count, listOf } from '../../model/words.ts';
import type { Sizing } from '../../size/index.ts';
import { describeShortfall } from '../../size/sizing.ts';
import type { Shortfall } from '../../size/trial.ts';
import { caveatLines, releaseLines } from './findings.ts';
import { joinLines, moreLine, textStyle, wrap } from './terminal.ts';
import type { TextStyle } from './terminal.ts';
import { describeAssumption } from './wording.ts';

const TERMS = {
  node: 'with every pod placed, and still placed after the loss of any node',
  zone: 'with every pod placed, and still placed after the loss of any zone',
  none: 'with every pod placed',
};
const MOST_LISTED = 5;

function moreOf({ fit }: Sizing, amount: number): string {
  return fit?.kind === 'HostedCluster' ? count(amount, 'more copy', 'more copies') : count(amount, 'more replica');
}

function verdict(sizing: Sizing): string {
  const { pool, fit, count: amount, current, resources, survive } = sizing;
  const terms = TERMS[survive];
  if (fit)
    return `There is capacity for ${moreOf(sizing, amount ?? 0)} of ${refKey(fit)}, in addition to the current ${current}, ${terms}.`;
  if (sizing.remove)
    return `${sizing.remove.length === 0 ? 'No node' : count(sizing.remove.length, 'node')} of the ${current} in pool ${pool} can be removed, ${terms}.`;
  if (sizing.countForTheRest !== undefined) {
    const others = count(unique(sizing.beyondHelp.map(({ object }) => refKey(object))).length, 'workload');
    return `Pool ${pool} needs ${count(sizing.countForTheRest, 'node')}, ${terms}, except for ${others} that no size can help. It has ${current} now.`;
  }
  if (amount === null) return `No size of pool ${pool} is enough, ${terms}.`;
  if (!resources) return `Pool ${pool} needs ${count(amount, 'node')}, ${terms}. It has ${current} now.`;
  const { cpu, memory, allocatable } = resources;
  const usable =
    allocatable.cpu === cpu && allocatable.memory === memory
      ? ''
      : ` (${allocatable.cpu} and ${allocatable.memory} allocatable)`;
  return `At ${count(amount, 'node')}, each node of pool ${pool} needs ${cpu} CPU and ${memory} of memory${usable}, ${terms}.`;
}

function drainsVerdict({ assumptions, coverage }: Sizing): string {
  if (assumptions)
    return `The drains are not proved to complete. Assumed: ${assumptions.slice(0, MOST_LISTED).map(describeAssumption).join('; ')}.`;
  return coverage.complete
    ? 'Each drain is proved to complete.'
    : 'What the input lacks could block a drain or need these nodes, so collect it before you remove one.';
}

function detailLines(sizing: Sizing, style: TextStyle): string[] {
  const { remove = [], removeByZone = {}, minCount, maxCount } = sizing;
  const zones = Object.entries(removeByZone).map(([zone, nodes]) => `${nodes} in zone ${zone}`);
  const order = `Cordon them all, then drain them in this order${zones.length > 0 ? ` (${listOf(zones, 9)})` : ''}: ${remove.join(', ')}. ${drainsVerdict(sizing)}`;
  const range = `For its autoscaler, a minimum of ${minCount} and a maximum of ${maxCount} are enough, with each HorizontalPodAutoscaler at its own minimum and maximum.`;
  return [...(remove.length > 0 ? wrap(order, style) : []), ...(minCount && maxCount ? wrap(range, style) : [])];
}

function proof({ fit, resources, remove, count: amount, certainty }: Sizing): string[] {
  if (remove || amount === null) return [];
  const step = fit ? 'One more' : resources ? 'Anything less' : 'One fewer';
  return [
    certainty === 'always' ? `${step} is proved impossible.` : `${step} was not found, but is not proved impossible.`,
  ];
}

function shortfallLines(title: string, shortfalls: readonly Shortfall[], style: TextStyle): string[] {
  if (shortfalls.length === 0) return [];
  const shown = style.verbose ? shortfalls : shortfalls.slice(0, MOST_LISTED);
  return [
    '',
    ...wrap(title, style).map(style.colors.bold),
    ...shown.flatMap((shortfall) => wrap(describeShortfall(shortfall), style, '  ', '    ')),
    ...moreLine(shown, shortfalls),
  ];
}

export function sizingText(sizing: Sizing, style: TextStyle = textStyle()): string {
  const { bold, green, red } = style.colors;
  const { holds, limitedBy, reason, countForTheRest: rest, beyondHelp, leftOut, coverage, notModelled } = sizing;
  const isLed = rest !== undefined && !sizing.fit;
  const title = isLed
    ? 'No size can help these'
    : `If these may stay Pending, there is capacity for ${moreOf(sizing, rest ?? 0)}`;
  const cause = limitedBy === 'nothing' ? [] : wrap([`Limited by ${limitedBy}.`, ...proof(sizing)].join(' '), style);
  const limit = ['', ...cause, ...wrap(reason, style)];
  return joinLines([
    ...wrap(verdict(sizing), style).map((line) => bold((holds ? green : red)(line))),
    ...(coverage.complete ? [] : wrap('The input is partial, and what it lacks is not counted.', style)),
    ...detailLines(sizing, style),
    ...(isLed ? [] : limit),
    ...shortfallLines(title, rest === undefined ? [] : beyondHelp, style),
    ...shortfallLines('Left out, because the size is not the cause', leftOut, style),
    ...caveatLines(coverage, notModelled, style),
    ...releaseLines(sizing.kubernetes, style),
  ]);
}
