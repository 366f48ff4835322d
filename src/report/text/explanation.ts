import type { ExplainedNode, ExplainedPod, Explanation } from '../../commands/explain.ts';
import { count, listOf, safe } from '../../model/words.ts';
import { caveatLines } from './findings.ts';
import { table } from './table.ts';
import { joinLines, moreLine, textStyle } from './terminal.ts';
import type { TextStyle } from './terminal.ts';

const MOST_NODES = 20;

function row({ name, reasons, details, scores, total }: ExplainedNode, best: readonly string[]): string[] {
  if (reasons.length > 0) return [name, 'no', (details.length > 0 ? details : reasons).join('; ')];
  const parts = Object.entries(scores).map(([plugin, score]) => `${plugin} ${score}`);
  return [
    name,
    best.includes(name) ? 'best' : 'yes',
    total === null ? 'the only feasible node' : `${total} = ${parts.join(' + ')}`,
  ];
}

function podLines(pod: ExplainedPod, style: TextStyle): string[] {
  const { bold, red, green } = style.colors;
  const { namespace, name, node, feasible, best, message, preemption, nodes } = pod;
  const subject = `${namespace}/${name}${node ? ` (now on ${node})` : ''}`;
  const head =
    feasible.length > 0
      ? green(safe(`${subject} fits ${count(feasible.length, 'node')}; the best: ${listOf(best)}.`))
      : red(safe(`${subject} fits no node.`));
  const ranked = nodes.toSorted(
    (a, b) => Number(a.reasons.length > 0) - Number(b.reasons.length > 0) || (b.total ?? 0) - (a.total ?? 0),
  );
  const shown = style.verbose ? ranked : ranked.slice(0, MOST_NODES);
  return [
    bold(head),
    ...(message ? [`  ${safe(message)}`] : []),
    ...preemption.slice(0, 3).map((choice) => safe(`  It can preempt ${listOf(choice.victims)} on ${choice.node}.`)),
    ...(shown.length > 0
      ? table(
          ['NODE', 'FITS', 'WHY'],
          shown.map((each) => row(each, best)),
          style,
          '  ',
        )
      : []),
    ...moreLine(shown, nodes),
    '',
  ];
}

export function explanationText({ pods, notModelled }: Explanation, style: TextStyle = textStyle()): string {
  if (pods.length === 0)
    return 'Every pod has a node. Name one with --pod NAMESPACE/NAME to see where else it could go.\n';
  return joinLines([
    ...pods.flatMap((pod) => podLines(pod, style)).slice(0, -1),
    ...caveatLines({ complete: true, gaps: [] }, notModelled, style),
  ]);
}
