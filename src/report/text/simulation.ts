import type { Simulation } from '../../check/simulation.ts';
import type { Step } from '../../control-plane/events.ts';
import { groupBy } from '../../model/collections.ts';
import { count, duration, listOf } from '../../model/words.ts';
import type { UpgradeSimulation } from '../../upgrade/simulate-upgrade.ts';
import {
  assumptionLines,
  caveatLines,
  findingsLines,
  releaseLines,
  requirementLines,
  waivedLines,
} from './findings.ts';
import { harmOf, impactLines, impactSentence } from './impact.ts';
import { joinLines, textStyle, type TextStyle, wrap } from './terminal.ts';
import { durationLines, fastestLines, poolLines, upgradeVerdict } from './upgrade.ts';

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
    wrap(
      atSeconds ? `After ${duration(atSeconds)}, ${message}` : message,
      style,
      `${String(at + 1).padStart(digits + 2)}. `,
    ),
  );
  return ['', style.colors.bold('Steps'), ...lines];
}

function addedLines({ nodesAdded }: Simulation, style: TextStyle): string[] {
  const groups = [...groupBy(nodesAdded, ({ group }) => group)].map(
    ([group, own]) => `${count(own.length, 'node')} in ${group}`,
  );
  return groups.length > 0 ? wrap(`${listOf(groups)}.`, style, 'New nodes: ') : [];
}

export function certaintySentence(
  { completes, certainty, assumptions }: Simulation | UpgradeSimulation,
  upgrade: Upgrade | undefined,
): string {
  if (upgrade?.certainty !== 'always' || certainty === 'always')
    return assumptions && certainty === 'unknown'
      ? 'That rests on something that is not modelled.'
      : CERTAINTY[certainty];
  return `Every run ${completes ? 'completes' : 'stops'}; the details are from ${certainty === 'sometimes' ? 'the worst' : 'one'} run.`;
}

export function isClear({ pendingAfter, coverage, assumptions, impact }: Simulation): boolean {
  return (
    impact.every((row) => ['none', 'fewer'].includes(harmOf(row))) &&
    pendingAfter === 0 &&
    coverage.complete &&
    !assumptions
  );
}

function pendingOf({ pendingAfter }: Simulation): string {
  return pendingAfter === 0 ? 'no pod' : count(pendingAfter, 'pod');
}

export function endingSentence(simulation: Simulation): string {
  if (
    !simulation.completes &&
    simulation.findings.some(({ rule, object }) => rule === 'quorum-lost' && object.kind === 'Cluster')
  )
    return 'The control plane stops, as etcd loses its quorum.';
  return `${simulation.completes ? 'Completes' : 'Does not complete'}, with ${pendingOf(simulation)} left Pending.`;
}

function scenarioLines(simulation: Simulation, style: TextStyle): string[] {
  const { bold, red, green, yellow } = style.colors;
  const { completes, coverage } = simulation;
  const paint = !completes ? red : isClear(simulation) ? green : yellow;
  const partial = coverage.complete ? '' : ' The input is partial: see what is missing, below.';
  const ending = endingSentence(simulation);
  const gist = impactSentence(simulation);
  return [
    bold(paint(completes ? gist : `${ending} ${gist}`)),
    ...wrap(`${completes ? `${ending} ` : ''}${certaintySentence(simulation, undefined)}${partial}`, style),
    ...remarkLines(simulation, style),
    ...impactLines(simulation, style),
    ...findingsLines(simulation.findings, style),
  ];
}

function remarkLines(simulation: Simulation, style: TextStyle): string[] {
  return [
    ...requirementLines(simulation.requirements, style),
    ...addedLines(simulation, style),
    ...assumptionLines(simulation.assumptions ?? [], style),
  ];
}

/** What stops it comes before what it takes down. */
function upgradeLines(simulation: UpgradeSimulation, style: TextStyle): string[] {
  const { upgrade, pendingAfter, coverage } = simulation;
  const { bold, red, green, yellow } = style.colors;
  const paint = { go: green, 'no-go': red, undecided: yellow }[upgrade.verdict];
  const pending = pendingAfter > 0 ? ` It leaves ${pendingOf(simulation)} Pending.` : '';
  const howSure =
    coverage.complete || !simulation.completes ? certaintySentence(simulation, upgrade) : 'See what is missing, below.';
  return [
    ...wrap(upgradeVerdict(simulation), style).map((line) => bold(paint(line))),
    ...wrap(`${howSure}${pending}`, style),
    ...durationLines(simulation, style),
    ...remarkLines(simulation, style),
    ...findingsLines(simulation.findings, style),
    ...impactLines(simulation, style, true),
    ...fastestLines(simulation, style),
    ...poolLines(upgrade.pools, style),
  ];
}

export function simulationText(simulation: Simulation | UpgradeSimulation, style: TextStyle = textStyle()): string {
  return joinLines([
    ...('upgrade' in simulation ? upgradeLines(simulation, style) : scenarioLines(simulation, style)),
    ...waivedLines(simulation.waived, style),
    ...stepLines(simulation.steps, style),
    ...caveatLines(simulation.coverage, simulation.notModelled, style),
    ...releaseLines(simulation.kubernetes, style),
  ]);
}
