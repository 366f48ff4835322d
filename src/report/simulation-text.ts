import type { Simulation } from '../engine/simulation.ts';
import { count, duration } from '../model/words.ts';
import { caveatLines, findingsLines } from './findings-text.ts';
import { joinLines, textStyle, wrap } from './terminal.ts';
import type { TextStyle } from './terminal.ts';

const CERTAINTY = {
  always: 'Every run ends so.',
  sometimes: 'Runs differ; this is the worst that was found.',
  unknown: 'Every run that was tried ends so, but that is not proved.',
};
const MOST_STEPS = 200;

export function simulationText(simulation: Simulation, style: TextStyle = textStyle()): string {
  const { bold, red, green, yellow } = style.colors;
  const { completes, pendingAfter, certainty, steps, findings, coverage, notModelled } = simulation;
  const paint = !completes ? red : pendingAfter > 0 ? yellow : green;
  const verdict = `${completes ? 'Completes' : 'Does not complete'}, with ${pendingAfter === 0 ? 'no pod' : count(pendingAfter, 'pod')} left Pending.`;
  const skipped = style.verbose ? 0 : Math.max(0, steps.length - MOST_STEPS);
  const digits = String(steps.length).length;
  return joinLines([
    `${bold(paint(verdict))} ${CERTAINTY[certainty]}`,
    '',
    ...(skipped > 0 ? [`The first ${count(skipped, 'step')} are left out; --verbose lists them.`] : []),
    ...steps.slice(skipped).flatMap(({ message, atSeconds }, at) => {
      const lead = `${String(skipped + at + 1).padStart(digits + 2)}. `;
      return wrap(atSeconds ? `After ${duration(atSeconds)}, ${message}` : message, style, lead);
    }),
    ...findingsLines(findings, style),
    ...caveatLines(coverage, notModelled, style),
  ]);
}
