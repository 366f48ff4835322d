import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { folder, stowage } from '../support/cli.ts';
import { apart, pdb, deployment, node, running } from '../support/objects.ts';

const onPath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((directory) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(directory, name)));
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));

const MASTER = { labels: { 'node-role.kubernetes.io/control-plane': '' } };
const CLUSTER = [
  node('a1', { zone: 'a', ...MASTER }),
  node('a2', { zone: 'a', ...MASTER }),
  node('b1', { zone: 'b', ...MASTER }),
  running(deployment('web', 3, apart('web')), ['a1', 'a2', 'b1']),
  running(deployment('api', 1, { nodeSelector: { 'topology.kubernetes.io/zone': 'a' } }), ['a1']),
  running(deployment('db', 1), ['b1']),
  pdb('db', { minAvailable: 1 }),
];

describe.skipIf(!executablePath)('the HTML report in Chromium (needs chromium on PATH, or CHROMIUM)', () => {
  let browser: Browser;
  beforeAll(async () => {
    const chromiumSandbox = process.getuid?.() !== 0;
    browser = await chromium.launch({ executablePath, chromiumSandbox, args: ['--disable-background-networking'] });
  });
  afterAll(() => browser?.close());

  /** The built command's page, which must load nothing and raise no error. */
  async function open(objects: any[], { colorScheme = 'light' as 'light' | 'dark', hash = '' } = {}) {
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat(2) });
    const { stdout, stderr } = stowage(['check', '-', '-o', 'html'], { input });
    expect(stdout, stderr).toMatch(/^<!doctype html>/);
    const file = join(folder(), 'report.html');
    writeFileSync(file, stdout);
    const page = await browser.newPage({ colorScheme, offline: true });
    const trouble: string[] = [];
    page.on('console', (message) => trouble.push(message.text()));
    page.on('pageerror', (error) => trouble.push(error.message));
    page.on('request', (request) => request.isNavigationRequest() || trouble.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(trouble).toEqual([]);
    });
    await page.goto(pathToFileURL(file).href + hash);
    return page;
  }

  const nodeButton = (page: Page, name: string) => page.locator(`.node[aria-label^="${name}:"]`);
  const panel = (page: Page) => page.locator('#panel').innerText();
  const focused = (page: Page) => page.locator(':focus').getAttribute('aria-label');

  test('choosing a node shows what moves where and what is stranded', async () => {
    const page = await open(CLUSTER);
    expect(await panel(page)).toMatch(/Node drains\s+2 of 3/);
    await nodeButton(page, 'a1').click();
    expect(await panel(page)).toMatch(/Lose a1[^]*etcd keeps its quorum[^]*1 left Pending[^]*1 → a2 after 5 min 50 s/);
    expect(await nodeButton(page, 'a1').locator('.badge').innerText()).toBe('LOST');
    expect(await nodeButton(page, 'a1').locator('[data-mark=waits]').innerText()).toBe('web');
    expect(await nodeButton(page, 'a2').locator('.arrivals').innerText()).toBe('api');

    await page.locator('#panel').getByRole('button', { name: 'Drain' }).click();
    await nodeButton(page, 'b1').click();
    expect(await panel(page)).toMatch(/Drain b1[^]*never ends[^]*PodDisruptionBudget default\/db/);
    expect(await page.locator('.arrivals i').count()).toBe(0);
    expect(await page.locator('.node[aria-pressed=true]').count()).toBe(1);
  });

  test('choosing a zone shows whether the quorum holds, and a link leads to the same view', async () => {
    const page = await open(CLUSTER);
    await page.getByRole('button', { name: /^zone a/i }).click();
    expect(await panel(page)).toMatch(/etcd loses its quorum: 1 of 3/);
    const again = await open(CLUSTER, { hash: new URL(page.url()).hash });
    expect(await panel(again)).toBe(await panel(page));
  });

  test('a cell of the grid opens its failure, and the findings give their fixes', async () => {
    const page = await open(CLUSTER);
    await page.getByRole('button', { name: 'Drain b1: db. Blocks the drain' }).click();
    expect(await panel(page)).toContain('Drain b1');
    expect(await page.locator('#findings').innerText()).toMatch(/Deployment default\/db[^]*fix/i);
  });

  test('the keyboard reaches every node, and Escape clears the choice', async () => {
    const page = await open(CLUSTER);
    await page.locator('#theme').focus();
    for (const key of ['Tab', 'ArrowDown']) await page.keyboard.press(key);
    expect(await focused(page)).toMatch(/^a1:/);
    for (const key of ['ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    expect([await focused(page), await panel(page)]).toEqual([
      expect.stringMatching(/^b1:/),
      expect.stringContaining('Lose b1'),
    ]);
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    expect(await panel(page)).toContain('Drain b1');
    await page.keyboard.press('Escape');
    expect(await page.locator('[data-mark]').count()).toBe(0);
  });

  test('it follows the dark setting, and the button switches', async () => {
    const page = await open(CLUSTER, { colorScheme: 'dark' });
    const red = async () => Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor')));
    expect(await red()).toBeLessThan(50);
    await page.locator('#theme').click();
    expect(await red()).toBeGreaterThan(200);
  });

  test.each([
    [500, 500, 'Lose n499'],
    [700, 2, 'Lose n1'],
  ])('%i nodes are drawn as %i boxes', async (nodes, boxes, title) => {
    const all = Array.from({ length: nodes }, (_, at) => node(`n${at}`, { zone: `z${at % 2}` }));
    const page = await open([all, running(deployment('web', 2), ['n0', 'n1'])]);
    expect(await page.locator('.node').count()).toBe(boxes);
    await page.locator('.node').last().click();
    expect(await panel(page)).toContain(title);
    expect(await page.locator('.map button[tabindex="0"]').count()).toBe(1);
  });

  test('names that hold markup stay text', async () => {
    const hostile = `</template></script><img src=x onerror="document.title='taken'">'\u001b[31m`;
    const taints = [{ key: hostile, effect: 'PreferNoSchedule' }];
    const page = await open([
      node(hostile, { zone: hostile, taints, labels: { [`node-role.kubernetes.io/${hostile}`]: '' } }),
      node('plain', { zone: 'b' }),
      running(deployment(hostile, 1), [hostile]),
      pdb(hostile, { minAvailable: 1 }),
    ]);
    for (const button of await page.locator('.map button, td button').all()) {
      await button.click();
      expect(await page.locator('img').count()).toBe(0);
    }
    expect(await panel(page)).toContain('<img src=x onerror=');
    expect([await page.title(), await page.locator('script').count()]).toEqual([expect.stringMatching(/^Stowage/), 1]);
  });
});
