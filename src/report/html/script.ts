// The page's script. These functions are written into the page as they stand, so they use nothing from outside this
// file, and name no inner function, which some compilers would wrap in a helper of their own.

/**
 * The parts of the DOM that the script uses. The `dom` library would make `Node` and `Document` global in every file.
 */
interface Element {
  id: string;
  tabIndex: number;
  textContent: string;
  dataset: Record<string, string | undefined>;
  content: Element;
  cloneNode(deep: true): Element;
  closest(selector: string): Element | null;
  contains(other: Element): boolean;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Iterable<Element>;
  replaceChildren(...children: Element[]): void;
  setAttribute(name: string, value: string): void;
  getBoundingClientRect(): { x: number; y: number; width: number; height: number };
  scrollIntoView(options: { block: 'nearest' }): void;
  focus(): void;
}

interface PageEvent {
  target: Element;
  key: string;
  preventDefault(): void;
}

declare const document: Element & {
  documentElement: Element;
  getElementById(id: string): Element | null;
  addEventListener(type: string, listener: (event: PageEvent) => void): void;
};
declare const location: { hash: string };
declare const history: { replaceState(state: null, unused: string, url: string): void };
declare const matchMedia: (query: string) => { matches: boolean };

function clearMap(): void {
  for (const marked of document.querySelectorAll('[data-mark]')) delete marked.dataset['mark'];
  for (const slot of document.querySelectorAll('.arrivals, .badge')) slot.replaceChildren();
}

/** Puts a failure's template into the panel, and marks the map as that template says. */
function showFailure(id: string): void {
  const template = /^(overview|(drain|lose|zone)-\d+)$/.test(id) ? document.getElementById(id) : null;
  const panel = document.getElementById('panel');
  if (!template || !panel) return;
  panel.replaceChildren(template.content.cloneNode(true));
  panel.dataset['showing'] = id;
  history.replaceState(null, '', `#${id}`);
  clearMap();
  markChoice(id);
  markEffects(panel);
}

function markChoice(id: string): void {
  for (const button of document.querySelectorAll('.map [data-show]')) {
    const chosen = button.dataset['show'] === id || button.dataset['drain'] === id;
    button.setAttribute('aria-pressed', String(chosen));
    if (chosen && id.startsWith('zone')) button.closest('.zone')!.dataset['mark'] = 'lost';
  }
}

function markEffects(panel: Element): void {
  for (const entry of panel.querySelector('[data-marks]')?.dataset['marks']?.match(/\S+/g) ?? []) {
    const [target = '', mark = ''] = entry.split(':');
    const marked = document.getElementById(target)!;
    marked.dataset['mark'] = mark;
    const badge = marked.querySelector('.badge');
    if (badge) badge.textContent = mark;
  }
  for (const chips of panel.querySelectorAll('[data-to]'))
    document.querySelector(`#${chips.dataset['to']} .arrivals`)!.replaceChildren(chips);
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset['theme'] ? dataset['theme'] === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset['theme'] = isDark ? 'light' : 'dark';
}

function onPageClick({ target }: PageEvent): void {
  if (target.closest('#theme')) return switchTheme();
  const button = target.closest('[data-show]');
  if (!button) return;
  const panel = document.getElementById('panel')!;
  const wasInPanel = panel.contains(button);
  // When the reader moves to another node, the panel goes on showing drains if it was showing one.
  const drain = panel.dataset['showing']?.startsWith('drain') ? button.dataset['drain'] : undefined;
  showFailure(drain ?? button.dataset['show']!);
  if (wasInPanel) (panel.querySelector('[aria-pressed="true"]') ?? panel).focus();
  else if (!button.closest('.map')) panel.scrollIntoView({ block: 'nearest' });
}

/** The nearest button that lies in a direction, favouring those in line. */
function nearestButton(from: Element, among: Element, across: number, down: number): Element | undefined {
  const start = from.getBoundingClientRect();
  let nearest: Element | undefined;
  let least = Infinity;
  for (const button of among.querySelectorAll('button')) {
    const { x, y, width } = button.getBoundingClientRect();
    const ahead = (x - start.x) * across + (y - start.y) * down;
    const aside = Math.abs((x - start.x) * down) + Math.abs((y - start.y) * across);
    const distance = ahead + 4 * aside;
    if (width > 0 && ahead > 4 && distance < least) [nearest, least] = [button, distance];
  }
  return nearest;
}

function onPageKey(event: PageEvent): void {
  const { key, target } = event;
  if (key === 'Escape') return showFailure('overview');
  const group = key.startsWith('Arrow') && target.closest('[data-arrows]');
  if (!group) return;
  event.preventDefault();
  const across = Number(key === 'ArrowRight') - Number(key === 'ArrowLeft');
  nearestButton(target, group, across, Number(key === 'ArrowDown') - Number(key === 'ArrowUp'))?.focus();
}

/** The map and the grid are each one stop for the Tab key, however many buttons they hold. */
function keepOneStop(stop: Element | null): void {
  for (const button of stop?.closest('[data-arrows]')?.querySelectorAll('button') ?? [])
    button.tabIndex = button === stop ? 0 : -1;
}

function startPage(): void {
  for (const group of document.querySelectorAll('[data-arrows]')) keepOneStop(group.querySelector('button'));
  document.addEventListener('click', onPageClick);
  document.addEventListener('keydown', onPageKey);
  document.addEventListener('focusin', ({ target }) => keepOneStop(target.closest('button')));
  showFailure(location.hash.slice(1));
}

const FUNCTIONS = [
  clearMap,
  showFailure,
  markChoice,
  markEffects,
  switchTheme,
  onPageClick,
  nearestButton,
  onPageKey,
  keepOneStop,
  startPage,
];

export const SCRIPT = `${FUNCTIONS.join('\n')}\n${startPage.name}();`;
