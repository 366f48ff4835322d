import type { ExplainedNode, ExplainedPod, Explanation } from '../../commands/explain.ts';
import { groupBy } from '../../model/collections.ts';
import { count, listOf, safe } from '../../model/words.ts';
import { caveatLines } from './findings.ts';
import { table } from './table.ts';
import { joinLines, moreLine, textStyle, type TextStyle, wrap } from './terminal.ts';

const MOST_ROWS = 20;

/** Nodes that reject the pod for the same reason share a row, which has the details of the first. */
function rowsOf({ nodes, best }: ExplainedPod, { verbose }: TextStyle): string[][] {
  const fitting = nodes.filter(({ reasons }) => reasons.length === 0).sort((a, b) => (b.total ?? 0) - (a.total ?? 0));
  const scored = ({ name, scores, total }: ExplainedNode): string[] => {
    const parts = Object.entries(scores).map(([plugin, score]) => `${plugin} ${score}`);
    return [
      name,
      best.includes(name) ? 'best' : 'yes',
      total === null ? 'the only feasible node' : `${total} = ${parts.join(' + ')}`,
    ];
  };
  const others = nodes.filter(({ reasons }) => reasons.length > 0);
  const rejected = [...groupBy(others, ({ name, reasons }) => (verbose ? name : reasons.join())).values()].map(
    (own) => {
      const { name, reasons, details } = own[0]!;
      const isAlike = own.every((each) => each.details.join() === details.join());
      const why = (details.length > 0 ? details : reasons).join('; ');
      return [
        listOf(
          own.map((each) => each.name),
          2,
        ),
        'no',
        isAlike ? why : `${reasons.join('; ')} (on ${name}, ${why})`,
      ];
    },
  );
  return [...fitting.map(scored), ...rejected];
}

function headOf({ namespace, name, node, feasible, best, cause, action }: ExplainedPod, style: TextStyle): string[] {
  const { bold, red, green } = style.colors;
  const subject = `${namespace}/${name}${node && !cause ? ` (now on ${node})` : ''}`;
  if (!cause)
    return [bold(green(safe(`${subject} fits ${count(feasible.length, 'node')}; the best: ${listOf(best)}.`)))];
  const state = feasible.length === 0 && !node ? 'fits no node' : 'does not run';
  return [bold(red(safe(`${subject} ${state}: ${cause}.`))), ...wrap(action ?? '', style, 'Next: ')];
}

function podLines(pod: ExplainedPod, alike: number, style: TextStyle): string[] {
  const { message, preemption, cause, node } = pod;
  // Other nodes do not bear on a pod that has one and does not start.
  const rows = cause && node && pod.feasible.length > 0 && !style.verbose ? [] : rowsOf(pod, style);
  const shown = style.verbose ? rows : rows.slice(0, MOST_ROWS);
  return [
    ...headOf(pod, style),
    ...(alike > 0 ? [`  The same holds for ${count(alike, 'more pod')} of its workload.`] : []),
    ...(message ? [`  ${safe(message)}`] : []),
    ...preemption.slice(0, 3).map((choice) => safe(`  It can preempt ${listOf(choice.victims)} on ${choice.node}.`)),
    ...(shown.length > 0 ? table(['NODE', 'FITS', 'WHY'], shown, style, '  ') : []),
    ...moreLine(shown, rows),
    '',
  ];
}

/** The text in pieces, each for a set of pods that fare alike. */
export function* explanationPieces(
  sets: Iterable<{ pod: ExplainedPod; names: string[] }>,
  notModelled: () => Explanation['notModelled'],
  style: TextStyle = textStyle(),
): Generator<string> {
  let gap = '';
  for (const { pod, names } of sets) {
    yield gap + joinLines(podLines(pod, names.length - 1, style));
    gap = '\n';
  }
  const caveats = caveatLines({ complete: true, gaps: [] }, notModelled(), style);
  if (!gap) yield 'Every pod has a node. Name one with --pod NAMESPACE/NAME to see where else it could go.\n';
  else if (caveats.length > 0) yield joinLines(caveats);
}
