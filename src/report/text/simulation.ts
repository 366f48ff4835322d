import type { Simulation } from '../../check/simulation.ts';
import type { Step } from '../../control-plane/events.ts';
import { groupBy, sum } from '../../model/collections.ts';
import { count, duration, listOf } from '../../model/words.ts';
import type { UpgradeSimulation } from '../../upgrade/simulate-upgrade.ts';
import { assumptionLines, caveatLines, findingsLines, releaseLines, requirementLines, waivedLines } from './findings.ts';
import { harmOf, impactLines, impactSentence } from './impact.ts';
import { table } from './table.ts';
import { joinLines, textStyle, type TextStyle, wrap } from './terminal.ts';

type Upgrade = UpgradeSimulation['upgrade'];

const CERTAINTY = {
  always: 'Every run ends this way.',
  sometimes: 'Runs differ; this is the worst that was found.',
  unknown: 'Every run that was tried ends this way, but that is not proved.',
};


function stepLines(steps: readonly Step[], style: TextStyle): string[] {
  if (!style.verbose) return ['', `--verbose lists the ${count(steps.length, 'step')} of the run.`];
  const digits = String(steps.length).length;
  const lines = steps.flatMap(({ message, atSeconds }, at) =>
    wrap(atSeconds ? `After ${duration(atSeconds)}, ${message}` : message, style, `${String(at + 1).padStart(digits + 2)}. `),
  );
  return ['', style.colors.bold('Steps'), ...lines];
}

function addedLines({ nodesAdded }: Simulation, style: TextStyle): string[] {
  const groups = [...groupBy(nodesAdded, ({ group }) => group)].map(([group, own]) => `${count(own.length, 'node')} in ${group}`);
  return groups.length > 0 ? wrap(`${listOf(groups)}.`, style, 'New nodes: ') : [];
}

function maxUnavailableSentence({ pools, mostAtOnce: { nodes, proved, unsafeAt, limitedBy } }: Upgrade): string[] {
  const others = pools.filter(({ controlPlane, paused }) => !controlPlane && !paused);
  if (nodes === 0 || others.length === 0) return [];
  const where = others.length > 1 ? 'each pool outside the control plane' : `the ${others[0]!.name} pool`;
  const safely = `${nodes > 1 ? `Up to ${nodes} nodes` : 'Only 1 node'} of ${where} can safely be upgraded at once${proved ? '' : ', in every run that was tried'}.`;
  const all = others.every((pool) => pool.nodes.length <= nodes);
  return [limitedBy ? `${safely} With ${unsafeAt}, ${limitedBy}.` : all ? safely : `${safely} More were not tried.`];
}

function upgradeLines(upgrade: Upgrade, style: TextStyle): string[] {
  const rows = upgrade.pools.map(({ name, nodes, maxUnavailable, paused, updated }) => [
    name,
    String(maxUnavailable),
    `${updated} of ${nodes.length}${paused ? ', paused' : ''}`,
  ]);
  return [
    ...maxUnavailableSentence(upgrade).flatMap((sentence) => wrap(sentence, style)),
    '',
    ...table(['POOL', 'AT ONCE', 'UPDATED'], rows, style, '  '),
  ];
}

function upgradeVerdict(completes: boolean, { pools, stopsAt }: Upgrade): string {
  const all = sum(pools, ({ nodes }) => nodes.length);
  const updated = `${sum(pools, (pool) => pool.updated)} of ${count(all, 'node')} updated`;
  if (completes) return `The upgrade completes, with ${updated} and`;
  return `The upgrade stops${stopsAt.length > 0 ? ` at ${listOf(stopsAt)}` : ''}, with ${updated} and`;
}

function certaintySentence(
  { completes, certainty, assumptions }: Simulation | UpgradeSimulation,
  upgrade: Upgrade | undefined,
): string {
  if (upgrade?.certainty !== 'always' || certainty === 'always')
    return assumptions && certainty === 'unknown'
      ? 'That rests on something that is not modelled.'
      : CERTAINTY[certainty];
  return `Every run ${completes ? 'completes' : 'stops'}; the details are from ${certainty === 'sometimes' ? 'the worst' : 'one'} run.`;
}

function isClear({ pendingAfter, coverage, assumptions, impact }: Simulation): boolean {
  return impact.every((row) => ['none', 'fewer'].includes(harmOf(row))) && pendingAfter === 0 && coverage.complete && !assumptions;
}

export function simulationText(simulation: Simulation | UpgradeSimulation, style: TextStyle = textStyle()): string {
  const { bold, red, green, yellow } = style.colors;
  const { completes, pendingAfter, steps, findings, coverage, notModelled } = simulation;
  const upgrade = 'upgrade' in simulation ? simulation.upgrade : undefined;
  const paint = !completes ? red : isClear(simulation) ? green : yellow;
  const outcome = upgrade
    ? upgradeVerdict(completes, upgrade)
    : `${completes ? 'Completes' : 'Does not complete'}, with`;
  const verdict = `${outcome} ${pendingAfter === 0 ? 'no pod' : count(pendingAfter, 'pod')} left Pending.`;
  const howSure = certaintySentence(simulation, upgrade);
  const partial = coverage.complete ? '' : ' The input is partial: see what is missing, below.';
  return joinLines([
    bold(paint(impactSentence(simulation))),
    ...wrap(`${verdict} ${howSure}${partial}`, style),
    ...requirementLines(simulation.requirements, style),
    ...addedLines(simulation, style),
    ...assumptionLines(simulation.assumptions ?? [], style),
    ...(upgrade ? upgradeLines(upgrade, style) : []),
    ...impactLines(simulation, style),
    ...findingsLines(findings, style),
    ...waivedLines(simulation.waived, style),
    ...stepLines(steps, style),
    ...caveatLines(coverage, notModelled, style),
    ...releaseLines(simulation.kubernetes, style),
  ]);
}
