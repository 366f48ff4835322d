// The labels, signs and one-line verdicts that the parts of the HTML report share.
import type { Picture } from '../../commands/picture.ts';
import type { Effect, Impact, PlayedFailure } from '../../commands/picture-failure.ts';
import type { Workload } from '../../model/pod.ts';
import { count } from '../../model/words.ts';
import { markup } from './markup.ts';
import type { Markup } from './markup.ts';

export type Tone = 'bad' | 'warn' | 'info' | 'good';

/** Each impact has its own sign and label, so that nothing is conveyed by colour alone. */
export const IMPACT_MARKS: Record<Impact, { sign: string; words: string; tone: Tone }> = {
  blocks: { sign: '■', words: 'Blocks the drain', tone: 'bad' },
  down: { sign: '✕', words: 'Stays down', tone: 'bad' },
  degraded: { sign: '▲', words: 'Serves with fewer pods', tone: 'warn' },
  gap: { sign: '◐', words: 'Down until replaced', tone: 'info' },
  holds: { sign: '✓', words: 'Keeps serving', tone: 'good' },
};

const TONE_SIGNS: Record<Tone, string> = { bad: '✕', warn: '▲', info: '●', good: '✓' };

export function sign(tone: Tone, glyph = TONE_SIGNS[tone]): Markup {
  return markup`<span class="sign ${tone}" aria-hidden="true">${glyph}</span>`;
}

export function idOf({ action, isZone, nodes }: PlayedFailure): string {
  return `${isZone ? 'zone' : action}-${nodes[0]!.index}`;
}

export function zoneName(name: string): string {
  return /^zone/i.test(name) ? name : `zone ${name}`;
}

/** A Prometheus called `k8s` is known by its pods' name. */
export function nameOf({ ref: { kind, name } }: Workload): string {
  return kind === 'Prometheus' || kind === 'Alertmanager' ? `${kind.toLowerCase()}-${name}` : name;
}

export function titleOf({ action, isZone, name }: PlayedFailure): string {
  return `${action === 'drain' ? 'Drain' : 'Lose'} ${isZone ? zoneName(name) : name}`;
}

export function failuresOf({ zones }: Picture): PlayedFailure[] {
  const all = zones.flatMap(({ loss, boxes }) => [loss, ...boxes.flatMap((box) => [box.drain, box.loss])]);
  return all.filter((failure) => failure !== undefined);
}

/** A workload with one replica is expected to be down for a while when its node is drained or lost. */
function isOutage({ impact, workload }: Effect): boolean {
  return impact === 'gap' && workload.replicas > 1;
}

export function verdictOf({ action, quorum, effects, played }: PlayedFailure): { tone: Tone; words: string } {
  const countOf = (wanted: Impact): number => effects.filter(({ impact }) => impact === wanted).length;

  const outages = effects.filter(isOutage).length;
  if (action === 'lose' && !quorum.holds) return { tone: 'bad', words: 'The control plane stops' };
  if (countOf('blocks') > 0) return { tone: 'bad', words: 'The drain never ends' };
  if (countOf('down') > 0)
    return { tone: 'bad', words: `${count(countOf('down'), 'workload stays', 'workloads stay')} down` };
  if (outages > 0)
    return { tone: 'warn', words: `${count(outages, 'workload loses', 'workloads lose')} every replica` };
  if (countOf('degraded') > 0) return { tone: 'good', words: 'The other replicas keep serving' };
  if (!played) return { tone: 'good', words: 'Every replicated workload keeps a pod' };
  return { tone: 'good', words: effects.length > 0 ? 'Every pod finds a node' : 'Nothing has to move' };
}

/** Drops the domain that a cloud puts on every node's name. */
export function shortName(name: string): string {
  return /^[\d.]+$/.test(name) ? name : name.split('.')[0]!;
}
