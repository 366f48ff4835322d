// Draws the cluster: its zones, their nodes and the pods on each.
import type { Box, Picture, Zone } from '../../commands/picture.ts';
import { isMovable } from '../../commands/picture-failure.ts';
import type { PlayedFailure } from '../../commands/picture-failure.ts';
import { compareText, groupBy, sum, unique } from '../../model/collections.ts';
import { podName } from '../../model/pod.ts';
import type { Pod, Workload } from '../../model/pod.ts';
import { formatTaint } from '../../model/taints.ts';
import { count, listOf } from '../../model/words.ts';
import type { Platform } from '../../platforms/platform.ts';
import { markup } from './markup.ts';
import type { Content, Markup } from './markup.ts';
import { idOf, nameOf, shortName, sign, verdictOf, zoneName } from './words.ts';

/** How a node is drawn: with its pods by name, with a square for each pod, as a tile, or as part of its pool. */
export type Scale = 'named' | 'squares' | 'tiles' | 'pools';

export function scaleOf({ zones, summarised }: Picture): Scale {
  const boxes = zones.flatMap((zone) => zone.boxes);
  if (summarised) return 'pools';
  if (boxes.length <= 9) return 'named';
  return boxes.length <= 36 ? 'squares' : 'tiles';
}

const MOST_LABELS = 20;

const percent = (share: number): string => `${Math.round(share * 100)}%`;

function gauge(label: string, share: number | undefined): Content {
  if (share === undefined) return undefined;
  return markup`<span class="gauge"><span>${label}</span>
    <svg aria-hidden="true"><rect width="${percent(Math.min(1, share))}" height="100%"/></svg><b>${percent(share)}</b></span>`;
}

function taintsOf(nodes: readonly Box[]): string[] {
  const taints = nodes.flatMap((box) => box.nodes.flatMap((node) => node.taints.map(formatTaint)));
  return unique(taints).map((taint) => taint.replace(/^node(-role)?\.kubernetes\.io\//, ''));
}

function statesOf({ nodes, members, cordoned, down }: Box): string[] {
  const states = Object.entries({ etcd: members, cordoned, 'not Ready': down }).filter(([, some]) => some > 0);
  return states.map(([state, some]) => (nodes.length > 1 ? `${some} ${state}` : state));
}

/** A pod without a label is drawn as a square. */
export function chip(label: string | undefined, attributes?: Markup): Markup {
  return markup`<i${label === undefined && markup` class="dot"`}${attributes}>${label}</i>`;
}

function podsOf({ node }: Box, scale: Scale, { owns }: Platform): Content {
  const workloadOf = (pod: Pod): Workload => pod.template.workload;
  // The user's pods come before the platform's, and replicated ones first, as those are what a reader looks for.
  const rank = (pod: Pod): number => 2 * Number(owns(workloadOf(pod))) + Number(workloadOf(pod).replicas <= 1);
  const pods = node.pods.toSorted((a, b) => rank(a) - rank(b) || compareText(a.name, b.name));
  const labels = scale === 'named' ? MOST_LABELS : 0;
  const draw = (pod: Pod, isNamed: boolean): Markup =>
    chip(
      isNamed ? nameOf(workloadOf(pod)).replace(`-${node.name}`, '') : undefined,
      markup` id="pod-${pod.id}" title="${podName(pod)}"`,
    );
  const namesFit = pods.length <= (pods.some(isMovable) ? labels / 2 : labels);
  const fixed = pods.filter((pod) => !isMovable(pod)).map((pod) => draw(pod, namesFit));
  const movable = pods.filter(isMovable).map((pod, at) => draw(pod, at < labels));
  return markup`<span class="pods">${movable}<span class="arrivals"></span></span>
    ${fixed.length > 0 && markup`<span class="fixed"><span>${fixed.length} tied to the node</span>${fixed}</span>`}`;
}

function verdictSign(label: string, failure: PlayedFailure | undefined): Content {
  return failure && markup`<span>${sign(verdictOf(failure).tone)}${label}</span>`;
}

/** What a screen reader says of a box, and the tooltip of a tile. */
function describe(box: Box): string {
  const { node, pool, pods, cpu, memory, drain, loss } = box;
  const fullness = [cpu !== undefined && `cpu ${percent(cpu)}`, memory !== undefined && `memory ${percent(memory)}`];
  const name = box.nodes.length > 1 ? count(box.nodes.length, 'node') : node.name;
  const details = [pool, ...statesOf(box), count(pods, 'pod'), ...fullness].filter(Boolean).join(', ');
  return `${name}: ${details}.${drain ? ` Drain: ${verdictOf(drain).words}.` : ''} Loss: ${verdictOf(loss).words}.`;
}

function boxButton(box: Box, scale: Scale, content: Content): Markup {
  const { node, drain, loss } = box;
  const label = describe(box);
  return markup`<button class="node" id="node-${node.index}" aria-pressed="false" aria-label="${label}"
    ${scale === 'tiles' && markup` title="${label}"`}
    ${drain && markup` data-drain="${idOf(drain)}"`} data-show="${idOf(loss)}">${content}<span class="badge"></span></button>`;
}

function card(box: Box, scale: Scale, platform: Platform): Markup {
  const { node, nodes, pool, pods } = box;
  const pooled = scale === 'pools';
  const tags = [...(pooled ? [count(pods, 'pod')] : [pool]), ...statesOf(box)];
  return boxButton(
    box,
    scale,
    markup`<span class="name" title="${node.name}">${pooled ? `${nodes.length} × ${pool}` : shortName(node.name)}</span>
      <span class="tags">${tags.map((tag, at) => markup`<span class="${at === 0 ? 'role' : 'state'}">${tag}</span>`)}
      ${taintsOf([box]).map((taint) => markup`<span class="taint" title="Taint">⊘ ${taint}</span>`)}</span>
      ${gauge('CPU', box.cpu)}${gauge('Memory', box.memory)}${!pooled && podsOf(box, scale, platform)}
      <span class="outlook">${verdictSign('drain', box.drain)}${verdictSign('loss', box.loss)}</span>`,
  );
}

function tile(box: Box): Markup {
  const full = Math.min(1, Math.max(box.cpu ?? 0, box.memory ?? 0));
  const tones = [box.drain, box.loss].map((failure) => failure && verdictOf(failure).tone);
  const tone = (['bad', 'warn'] as const).find((each) => tones.includes(each));
  const mark = box.down + box.cordoned > 0 ? sign('info', '⊘') : tone && sign(tone);
  const level = markup`<svg aria-hidden="true"><rect y="${percent(1 - full)}" width="100%" height="100%"/></svg>`;
  return boxButton(box, 'tiles', [level, mark]);
}

function poolOfTiles(pool: string, boxes: readonly Box[]): Markup {
  const members = sum(boxes, (box) => box.members);
  return markup`<div class="pool"><span class="tags"><span class="role">${boxes.length} × ${pool}</span>
    ${members > 0 && markup`<span class="state">${members} etcd</span>`}
    ${taintsOf(boxes).map((taint) => markup`<span class="taint" title="Taint">⊘ ${taint}</span>`)}</span>
    <div class="nodes">${boxes.map(tile)}</div></div>`;
}

function zoneSection({ name, boxes, loss }: Zone, scale: Scale, { platform, zones }: Picture): Markup {
  const size = `${count(
    sum(boxes, ({ nodes }) => nodes.length),
    'node',
  )} · ${count(
    sum(boxes, ({ pods }) => pods),
    'pod',
  )}`;
  const title = markup`<b>${name === undefined ? (zones.length === 1 ? 'Nodes' : 'No zone') : zoneName(name)}</b><span>${size}</span>`;
  const head = loss
    ? markup`<button class="head" aria-pressed="false" data-show="${idOf(loss)}">${title}${verdictSign('loss', loss)}</button>`
    : markup`<div class="head">${title}</div>`;
  const body =
    scale === 'tiles'
      ? [...groupBy(boxes, ({ pool }) => pool)].map(([pool, members]) => poolOfTiles(pool, members))
      : markup`<div class="nodes">${boxes.map((box) => card(box, scale, platform))}</div>`;
  return markup`<div class="zone">${head}${body}</div>`;
}

const KEYS: Record<Scale, string> = {
  named: 'Each label or square is a pod. Bars show requests against what is allocatable.',
  squares: 'Each square is a pod. Bars show requests against what is allocatable.',
  tiles:
    'Each tile is a node, filled as far as its CPU or memory is requested. A sign marks a node whose drain or loss causes a problem, and ⊘ one that is cordoned or down.',
  pools:
    'Each card is a pool in one zone. Drains and losses are simulated for one of its nodes: one that cannot be drained, or else the busiest.',
};

export function clusterMap(picture: Picture): Markup {
  const { zones, pending } = picture;
  const scale = scaleOf(picture);
  const waiting = [...pending].map(([workload, pods]) => `${nameOf(workload)} (${pods})`);
  return markup`<div class="map ${scale}"><div class="zones" role="group" aria-label="Zones and nodes" data-arrows>
    ${zones.map((zone) => zoneSection(zone, scale, picture))}</div>
    ${waiting.length > 0 && markup`<p class="unplaced">${sign('bad')}<b>Without a node:</b> ${listOf(waiting, 8)}</p>`}
    <p class="key">${KEYS[scale]} Arrow keys move between nodes, and Escape clears the choice.</p></div>`;
}
