// The side panel of the HTML report, which describes the chosen drain or loss.
import type { Picture } from '../../commands/picture.ts';
import type { Effect, PlayedFailure } from '../../commands/picture-failure.ts';
import { groupBy, memo, sum } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { count, duration, listOf } from '../../model/words.ts';
import { chip, scaleOf } from './map.ts';
import type { Scale } from './map.ts';
import { markup } from './markup.ts';
import type { Content, Markup } from './markup.ts';
import { failuresOf, idOf, IMPACT_MARKS, nameOf, shortName, sign, titleOf, verdictOf } from './words.ts';

const MOST_EFFECTS = 40;
const MOST_HARMFUL = 6;
const MOST_OPEN = 6;
const MOST_ARRIVALS_NAMED = 8;

function describeEffect({ kept, moved, stranded, blocked, landed, reason, afterSeconds }: Effect): string {
  const targets = [...landed].map(([{ name }, pods]) => `${shortName(name)}${pods > 1 ? ` ×${pods}` : ''}`);
  const when = afterSeconds === undefined ? '' : ` after ${duration(afterSeconds)}`;
  const parts = [
    kept > 0 && `${kept} unaffected`,
    moved.length > 0 && (targets.length > 0 ? `${moved.length} → ${listOf(targets)}${when}` : `${moved.length} lost`),
    stranded.length > 0 && `${stranded.length} left Pending`,
    blocked.length > 0 && `${blocked.length} cannot be evicted`,
  ];
  return `${parts.filter(Boolean).join(', ')}${reason ? `: ${reason}` : ''}`;
}

function effectList({ effects }: PlayedFailure): Content {
  return [...groupBy(effects, ({ impact }) => impact)].map(([impact, alike]) => {
    const { sign: glyph, words, tone } = IMPACT_MARKS[impact];
    const items = alike.slice(0, MOST_EFFECTS).map((effect) => {
      const { workload } = effect;
      return markup`<li><b>${nameOf(workload)}</b> <small>${workload.ref.namespace}</small><p>${describeEffect(effect)}</p></li>`;
    });
    const more = alike.length > items.length && markup`<li>and ${alike.length - items.length} more</li>`;
    const open = (alike.length <= MOST_OPEN || tone === 'bad') && markup` open`;
    return markup`<details${open}><summary>${sign(tone, glyph)}${words} <small>${alike.length}</small></summary>
      <ul>${items}${more}</ul></details>`;
  });
}

function quorumLine({ action, quorum: { members, left, needed, holds } }: PlayedFailure): Content {
  if (members === 0 || (action === 'drain' && !holds)) return undefined;
  const state = `${left} of ${count(members, 'member')} up, ${needed} needed`;
  return markup`<p class="quorum">${sign(holds ? 'good' : 'bad')}<b>etcd ${holds ? 'keeps' : 'loses'} its quorum:</b> ${state}</p>`;
}

/** For each node, the workload's name of each replacement pod that it receives. */
function arrivalsOf(effects: readonly Effect[]): Map<Node, string[]> {
  const arrivals = new Map<Node, string[]>();
  for (const { landed, workload } of effects) {
    for (const [node, pods] of landed)
      memo(arrivals, node, () => []).push(...Array<string>(pods).fill(nameOf(workload)));
  }
  return arrivals;
}

/** What the script adds to the map: a mark on each node and pod that is touched, and the pods that arrive. */
function overlay({ action, nodes, effects, isZone }: PlayedFailure, scale: Scale): Content {
  const arrivals = arrivalsOf(scale === 'pools' ? [] : effects);
  const marks = [...arrivals].map(([{ index }, names]) => `node-${index}:+${names.length}`);
  if (!isZone) marks.push(`node-${nodes[0]!.index}:${action === 'drain' ? 'draining' : 'lost'}`);
  const drawsPods = scale === 'named' || scale === 'squares';
  for (const { impact, moved, stranded, blocked } of drawsPods ? effects : []) {
    for (const [mark, pods] of Object.entries({ moved, blocked, [impact === 'down' ? 'down' : 'waits']: stranded }))
      marks.push(...pods.map(({ id }) => `pod-${id}:${mark}`));
  }
  const labels = scale === 'named' ? MOST_ARRIVALS_NAMED : 0;
  const chips = (drawsPods ? [...arrivals] : []).map(
    ([{ index }, names]) =>
      markup`<span data-to="node-${index}">${names.map((name, at) => chip(at < labels ? name : undefined))}</span>`,
  );
  return markup`<div hidden data-marks="${marks.join(' ')}">${chips}</div>`;
}

function failureTemplate(failure: PlayedFailure, scale: Scale, alternatives: readonly PlayedFailure[]): Markup {
  const { tone, words } = verdictOf(failure);
  const total = (fate: 'moved' | 'stranded' | 'blocked'): number =>
    sum(failure.effects, (effect) => effect[fate].length);
  const figures = failure.played
    ? [
        [total('moved'), 'move'],
        [total('stranded'), 'left Pending'],
        ...(failure.action === 'drain' ? [[total('blocked'), 'cannot be evicted']] : []),
      ]
    : [[total('moved'), 'lost; too many for this page to simulate their replacement']];
  const tabs = alternatives.map(
    (alternative) =>
      markup`<button data-show="${idOf(alternative)}" aria-pressed="${String(alternative === failure)}">${alternative.action === 'drain' ? 'Drain' : 'Lose'}</button>`,
  );
  return markup`<template id="${idOf(failure)}"><div class="tabs">${tabs}<button data-show="overview">Overview</button></div>
    <h3>${titleOf(failure)}</h3><p class="verdict ${tone}">${sign(tone)}${words}</p>${quorumLine(failure)}
    <div class="figures">${figures.map(([pods, label]) => markup`<p><b>${pods}</b> ${label}</p>`)}</div>
    ${effectList(failure)}${overlay(failure, scale)}</template>`;
}

function scoreLine(label: string, failures: readonly PlayedFailure[]): Content {
  if (failures.length === 0) return undefined;
  const tones = failures.map((failure) => verdictOf(failure).tone);
  const tone = (['bad', 'warn'] as const).find((each) => tones.includes(each)) ?? 'good';
  const good = tones.filter((each) => each === 'good').length;
  return markup`<p class="score">${sign(tone)}<span>${label}</span><b>${good} of ${failures.length}</b></p>`;
}

function overview(failures: readonly PlayedFailure[]): Markup {
  const harmful = (['bad', 'warn'] as const).flatMap((tone) =>
    failures.filter((failure) => verdictOf(failure).tone === tone).sort((a, b) => +b.isZone - +a.isZone),
  );
  const buttons = harmful.slice(0, MOST_HARMFUL).map((failure) => {
    const { tone, words } = verdictOf(failure);
    return markup`<button class="harm" data-show="${idOf(failure)}">${sign(tone)}<span><b>${titleOf(failure)}</b>${words}</span></button>`;
  });
  return markup`<h3>What the cluster survives</h3>
    ${scoreLine(
      'Node drains',
      failures.filter(({ action }) => action === 'drain'),
    )}
    ${scoreLine(
      'Node losses',
      failures.filter(({ action, isZone }) => action === 'lose' && !isZone),
    )}
    ${scoreLine(
      'Zone losses',
      failures.filter(({ isZone }) => isZone),
    )}
    ${buttons.length > 0 && markup`<h4>Look first at</h4>${buttons}`}
    <p class="key">Choose a node or a zone to see what its drain or loss does. Each shows one possible run; the findings cover the other runs.</p>`;
}

/** The side panel, and a template of it for each failure. */
export function panel(picture: Picture): Markup {
  const scale = scaleOf(picture);
  const summary = overview(failuresOf(picture));
  const templates = picture.zones.map(({ loss, boxes }) => [
    loss && failureTemplate(loss, scale, []),
    boxes.map((box) => {
      const alternatives = box.drain ? [box.drain, box.loss] : [box.loss];
      return alternatives.map((failure) => failureTemplate(failure, scale, alternatives));
    }),
  ]);
  return markup`<aside id="panel" tabindex="-1" aria-live="polite" aria-label="What happens">${summary}</aside>
    <template id="overview">${summary}</template>${templates}`;
}
