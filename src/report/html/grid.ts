// The table of the HTML report that shows what each drain and loss does to each workload.
import type { Picture } from '../../commands/picture.ts';
import { IMPACTS } from '../../commands/picture-failure.ts';
import type { Impact, PlayedFailure } from '../../commands/picture-failure.ts';
import { compareText, groupBy, memo } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import type { Workload } from '../../model/pod.ts';
import { count } from '../../model/words.ts';
import { markup } from './markup.ts';
import type { Content, Markup } from './markup.ts';
import { idOf, IMPACT_MARKS, nameOf, shortName, sign, titleOf } from './words.ts';

/** A column shows one drain or loss, or the worst among those of a pool's nodes. */
interface Column {
  group: string;
  label: string;
  failures: PlayedFailure[];
}

type Row = Map<Column, { impact: Impact; failure: PlayedFailure }>;

const MOST_NODE_COLUMNS = 9;
const ROWS = { shown: 12, most: 400 };

function columnsOf({ zones, summarised }: Picture): Column[] {
  const boxes = zones.flatMap((zone) => zone.boxes);
  const singly = !summarised && boxes.length <= MOST_NODE_COLUMNS;
  const sets = [...groupBy(boxes, ({ node, pool }) => (singly ? node.name : pool))];
  const byNode = (group: string, action: 'drain' | 'loss'): Column[] =>
    sets.map(([name, members]) => ({
      group,
      label: singly ? shortName(name) : `${summarised ? 'sampled' : 'any'} ${name}`,
      failures: members.flatMap((box) => box[action] ?? []),
    }));
  const byZone = zones.flatMap(({ loss }) =>
    loss ? { group: 'Lose a zone', label: loss.name, failures: [loss] } : [],
  );
  return [...byNode('Drain a node', 'drain'), ...byNode('Lose a node', 'loss'), ...byZone].filter(
    ({ failures }) => failures.length > 0,
  );
}

function rowsOf(columns: readonly Column[]): [Workload, Row][] {
  const rows = new Map<Workload, Row>();
  const rank = (impact: Impact | undefined): number => (impact ? IMPACTS.indexOf(impact) : IMPACTS.length);
  const cases = columns.flatMap((column) => column.failures.map((failure) => ({ column, failure })));
  for (const { column, failure } of cases) {
    for (const { workload, impact } of failure.effects) {
      const row = memo(rows, workload, () => new Map());
      if (rank(impact) < rank(row.get(column)?.impact)) row.set(column, { impact, failure });
    }
  }
  // When etcd loses its quorum every affected workload stays down, so those failures do not count in the order.
  const harm = ([{ replicas }, row]: [Workload, Row]): number => {
    const own = [...row.values()].filter(({ failure }) => failure.quorum.holds);
    return Math.min(
      IMPACTS.length,
      ...own.map(({ impact }) => rank(impact === 'gap' && replicas <= 1 ? undefined : impact)),
    );
  };
  return [...rows].sort((a, b) => harm(a) - harm(b) || compareText(refKey(a[0].ref), refKey(b[0].ref)));
}

function cell(workload: Workload, entry: ReturnType<Row['get']>, opensGroup: boolean): Markup {
  const edge = opensGroup && markup` class="edge"`;
  if (!entry) return markup`<td${edge}></td>`;
  const { sign: glyph, words, tone } = IMPACT_MARKS[entry.impact];
  const label = `${titleOf(entry.failure)}: ${nameOf(workload)}. ${words}`;
  return markup`<td${edge}><button class="${tone}" data-show="${idOf(entry.failure)}" title="${label}" aria-label="${label}">${glyph}</button></td>`;
}

/** Workloads against failures, worst first. */
export function grid(picture: Picture): Content {
  const columns = columnsOf(picture);
  const rows = rowsOf(columns);
  if (rows.length === 0) return undefined;
  const groups = [...groupBy(columns, ({ group }) => group)];
  const firsts = new Set(groups.map(([, [first]]) => first));
  const body = rows.slice(0, ROWS.most).map(([workload, row], at) => {
    const { kind, namespace } = workload.ref;
    return markup`<tr${at >= ROWS.shown && markup` class="more"`}>
      <th scope="row" title="${kind}"><b>${nameOf(workload)}</b> <small>${namespace} · ${count(workload.replicas, 'pod')}</small></th>
      ${columns.map((column) => cell(workload, row.get(column), firsts.has(column)))}</tr>`;
  });
  const key = IMPACTS.map((impact) => {
    const { sign: glyph, words, tone } = IMPACT_MARKS[impact];
    return markup`<span>${sign(tone, glyph)}${words}</span>`;
  });
  const all = rows.length > ROWS.most ? `the ${ROWS.most} worst of ${rows.length}` : `all ${rows.length}`;
  return markup`<section id="workloads"><h2>Effect of each failure on each workload</h2>
    <p class="legend">${key}<span>Blank: not affected</span></p><div class="scroll"><table data-arrows>
    <thead><tr><th rowspan="2" scope="col">Workload, worst first</th>
    ${groups.map(([group, { length }]) => markup`<th class="edge" scope="colgroup" colspan="${length}">${group}</th>`)}</tr>
    <tr>${columns.map((column) => markup`<th scope="col" class="${firsts.has(column) ? 'label edge' : 'label'}"><span>${column.label}</span></th>`)}</tr>
    </thead><tbody>${body}</tbody></table></div>
    ${rows.length > ROWS.shown && markup`<label class="all"><input type="checkbox"> Show ${all} workloads</label>`}</section>`;
}
