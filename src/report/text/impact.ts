// The head of a simulation's text: what goes down, what loses its quorum and what serves with fewer pods.
import type { Impact } from '../../check/impact.ts';
import type { Simulation } from '../../check/simulation.ts';
import { groupBy, unique } from '../../model/collections.ts';
import { count, listOf, roughly } from '../../model/words.ts';
import { moreLine, type TextStyle, wrap } from './terminal.ts';
import { objectName } from './wording.ts';

const MOST_LINES = 8;
/** The same workload in so many namespaces is told once. */
const FOLDED_FROM = 3;
/** What a hosted control plane needs to answer its API. */
const SERVING = /^(etcd|kube-apiserver)$/;

export type ImpactKind = 'down' | 'quorum' | 'fewer' | 'none';

export function harmOf({ downSeconds, quorum, lowest, replicas, mayGoDown }: Impact): ImpactKind {
  if (mayGoDown || lowest >= replicas) return 'none';
  if (downSeconds === 0) return 'fewer';
  return quorum !== undefined && quorum > 1 ? 'quorum' : 'down';
}

function howLong(rows: readonly Impact[]): string {
  const seconds = rows.map(({ downSeconds }) => downSeconds ?? Infinity);
  const [least, most] = [Math.min(...seconds), Math.max(...seconds)];
  if (most === Infinity) return `and ${rows.length > 1 ? 'do' : 'does'} not recover`;
  return roughly(least) === roughly(most) ? `for about ${roughly(most)}` : `for ${roughly(least)} to ${roughly(most)}`;
}

/** What happens to like workloads, without their names. */
export function describeImpact(rows: readonly Impact[]): string {
  const { replicas, lowest, after, quorum } = rows[0]!;
  const harm = harmOf({ ...rows[0]!, mayGoDown: undefined });
  if (harm === 'down' && rows[0]!.replacedByOwner && rows[0]!.downSeconds === null)
    return `down until ${rows.length > 1 ? 'their owners replace them' : 'its owner replaces it'}`;
  if (harm === 'down') return `down${rows[0]!.downSeconds === null ? ',' : ''} ${howLong(rows)}`;
  const ready = `${lowest} of ${count(replicas, 'pod')} Ready`;
  if (harm === 'quorum')
    return `${ready} where ${quorum} are needed${rows[0]!.downSeconds === null ? ',' : ''} ${howLong(rows)}`;
  const degraded = Math.max(...rows.map(({ degradedSeconds }) => degradedSeconds ?? 0));
  return after >= replicas
    ? `as few as ${ready}, with some missing for about ${roughly(degraded)}`
    : after === lowest
      ? ready
      : `${ready}, and ${after} in the end`;
}

function likeness({ object, replicas, lowest, after, downSeconds }: Impact): string {
  return [object.kind, object.name, replicas, lowest, after, downSeconds === null].join();
}

function rowLines(rows: readonly Impact[]): string[] {
  return [...groupBy(rows, likeness).values()].flatMap((own) => {
    const { kind, name } = own[0]!.object;
    if (own.length >= FOLDED_FROM) return `${kind} ${name} in ${own.length} namespaces: ${describeImpact(own)}`;
    return own.map((row) => `${objectName(row.object)}: ${describeImpact([row])}`);
  });
}

/** One line for all the platform's workloads that fare alike. */
function platformLines(rows: readonly Impact[], harm: ImpactKind): string[] {
  const alike = groupBy(rows, (row) => harm !== 'fewer' && `${row.downSeconds === null} ${row.replacedByOwner}`);
  return [...alike.values()].map((own) => {
    const names = listOf(
      own.map(({ object }) => object.name),
      2,
    );
    const what =
      harm === 'fewer' ? '' : `: ${harm === 'down' ? describeImpact(own) : `without a quorum ${howLong(own)}`}`;
    return `${own.length} of the platform's workloads (${names})${what}`;
  });
}

function hostedLines(rows: readonly Impact[], total: number): string[] {
  const harmed = rows.filter((row) => ['down', 'quorum'].includes(harmOf(row)));
  const stopped = unique(
    harmed.filter(({ object }) => SERVING.test(object.name)).map(({ object }) => object.namespace),
  );
  const serving = `${total - stopped.length} of ${count(total, 'hosted control plane')} ${total === 1 ? 'keeps' : 'keep'} serving`;
  const lines = [...groupBy(harmed, ({ downSeconds }) => downSeconds === null).values()].map((own) => {
    const names = unique(own.map(({ object }) => object.name));
    const planes = unique(own.map(({ object }) => object.namespace)).length;
    const where = planes === total ? 'each' : `${planes} of them`;
    const some = own.length < names.length * planes ? 'some of ' : '';
    return `In ${where}, ${some}${names.length === 1 ? 'this component is' : `these ${names.length} components are`} down ${howLong(own).replace(/\bdo(es)?\b/, names.length === 1 ? 'does' : 'do')}: ${listOf(names, 4)}.`;
  });
  return [`${serving}${stopped.length > 0 ? `; the API stops in ${listOf(stopped)}` : ''}.`, ...lines];
}

const TITLES = { down: 'Goes down', quorum: 'Loses its quorum', fewer: 'Serves with fewer pods' } as const;

const OWNERS = [
  [undefined, 'workload'],
  ['platform', 'platform workload'],
  ['hosted control plane', 'hosted control plane component'],
] as const;

/** The gist, as a sentence. */
export function impactSentence({ impact }: Pick<Simulation, 'impact'>): string {
  const harms = groupBy(impact, harmOf);
  const clause = (harm: ImpactKind, one: string, many: string): string[] => {
    const rows = harms.get(harm) ?? [];
    const owners = groupBy(rows, ({ partOf }) => partOf);
    const who = OWNERS.flatMap(([partOf, noun]) => (owners.has(partOf) ? count(owners.get(partOf)!.length, noun) : []));
    return rows.length > 0 ? [`${listOf(who)} ${rows.length === 1 ? one : many}`] : [];
  };
  const parts = [
    ...clause('down', 'goes down', 'go down'),
    ...clause('quorum', 'loses its quorum', 'lose their quorum'),
  ];
  return parts.length > 0 ? `${parts.join(', and ')}.` : 'No workload goes down.';
}

/** An upgrade moves every pod, so there a workload that keeps serving is listed only if some pod waits this long. */
const LONG_WAIT_SECONDS = 120;

function isBrief({ degradedSeconds, object, partOf }: Impact): boolean {
  return object.kind === 'DaemonSet' || partOf !== undefined || (degradedSeconds ?? Infinity) < LONG_WAIT_SECONDS;
}

export function impactLines(
  { impact, hostedControlPlanes = 0 }: Simulation,
  style: TextStyle,
  isUpgrade = false,
): string[] {
  const harms = ['down', 'quorum', 'fewer'] as const;
  const isListed = (row: Impact): boolean =>
    harmOf(row) !== 'none' && !(isUpgrade && !style.verbose && harmOf(row) === 'fewer' && isBrief(row));
  const owners = groupBy(
    impact.filter((row) => isListed(row) || row.partOf === 'hosted control plane'),
    ({ partOf }) => (style.verbose && partOf === 'platform' ? undefined : partOf),
  );
  const section = (title: string, lines: readonly string[]): string[] => {
    const shown = style.verbose ? lines : lines.slice(0, MOST_LINES);
    const body = [...shown.flatMap((line) => wrap(line, style, '  ', '    ')), ...moreLine(shown, lines)];
    return lines.length === 0 ? [] : ['', style.colors.bold(title), ...body];
  };
  const of = (partOf: Impact['partOf'], harm: ImpactKind): Impact[] =>
    (owners.get(partOf) ?? []).filter((row) => harmOf(row) === harm);
  const sections = harms.flatMap((harm) => {
    const lines = section(TITLES[harm], rowLines(of(undefined, harm)));
    const platform = platformLines(of('platform', harm), harm);
    return lines.length === 0 ? section(TITLES[harm], platform) : [...lines, ...section('', platform).slice(2)];
  });
  const hosted = owners.get('hosted control plane');
  const rest = impact.filter((row) => row.partOf !== 'hosted control plane' && !row.mayGoDown && !isListed(row)).length;
  const others =
    rest > 0
      ? [
          `${count(rest, sections.length > 0 ? 'other workload' : 'affected workload')} ${rest === 1 ? 'keeps' : 'keep'} serving.`,
        ]
      : [];
  const estimate = impact.some(({ downSeconds }) => downSeconds) ? ['Times are estimates.'] : [];
  const closing = [...others, ...estimate].join(' ');
  return [
    ...sections,
    ...section('Hosted control planes', hosted ? hostedLines(hosted, hostedControlPlanes) : []),
    ...(closing ? ['', ...wrap(closing, style)] : []),
  ];
}
