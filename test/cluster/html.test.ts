// The HTML report, in Chromium and Firefox.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import axe from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { check, load, parse, plan, reportHtml, simulate } from '../../src/index.ts';
import { harmOf, impactSentence } from '../../src/report/text/impact.ts';
import { endingSentence } from '../../src/report/text/simulation.ts';
import { launchChromium, launchFirefox } from '../support/browser.ts';
import { folder } from '../support/cli.ts';
import { fixture } from '../support/fixtures.ts';
import { deployment, pdb, running, workers } from '../support/objects.ts';
import { SHARED, shared } from '../support/shared.ts';

const ZONE = 'topology.kubernetes.io/zone';
const shop = () => load(['examples/shop', 'examples/shop-change.yaml']);
const htmlOf = (input: any, options = {}) => reportHtml(input, options, check(input, options));

function big() {
  const apps = Array.from({ length: 300 }, (_, at) => running(deployment(`app-${at}`, 1), [`w${1 + (at % 3)}`]));
  return fixture([workers(60), apps, pdb('app-50', { minAvailable: 1 })]);
}

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

async function open(html: string, settings = {}, own = browser) {
  const page = await own.newPage(settings);
  const errors: string[] = [];
  page.on('pageerror', ({ message }) => errors.push(message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.setDefaultTimeout(30_000);
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(pathToFileURL(join(folder({ 'report.html': html }), 'report.html')).href);
  return page;
}

const answer = (page: Page) => page.locator('#answer');
const settled = (page: Page) =>
  page.waitForFunction(() => document.querySelector('.brand button') && !document.querySelector('.working'));

async function go(page: Page, view: Record<string, string>) {
  await page.evaluate(() => document.querySelector('#answer')?.setAttribute('data-old', ''));
  await page.evaluate((hash) => void (location.hash = hash), new URLSearchParams(view).toString());
  await page.locator('#answer:not([data-old])').waitFor();
  await settled(page);
}

async function agreesWithSimulate(input: any, options = {}, own = browser) {
  const page = await open(htmlOf(input, options), {}, own);
  const { nodes } = plan(input, options);
  const zones = [...new Set(nodes.flatMap(({ zone }) => zone ?? []))].map((zone) => ({ lose: `${ZONE}=${zone}` }));
  for (const step of [...nodes.flatMap(({ name }) => [{ drain: name }, { lose: name }]), ...zones]) {
    await go(page, step as Record<string, string>);
    const expected = simulate(input, { ...options, disruptions: [step] });
    const text = await page.locator('.outcome').textContent();
    for (const sentence of [impactSentence(expected), endingSentence(expected)])
      expect(text, JSON.stringify(step)).toContain(sentence);
    const down = expected.impact.filter((row) => harmOf(row) === 'down').length;
    expect(await page.locator('[data-harm=down] h3').allTextContents()).toEqual(
      down > 0 ? [`✕Goes down: ${down}`] : [],
    );
  }
}

describe('every drain and loss agrees with simulate', () => {
  test('on the shop', async () => agreesWithSimulate(await shop()));
  test('where a pod goes back to the lost node', () => agreesWithSimulate(fixture('page/lands-on-lost-node.json')));
  test('on two nodes', () => agreesWithSimulate(fixture(), { topology: 'two-node' }));
  test.each([
    ['arbiter-site', { topology: 'arbiter' }],
    ['arbiter', {}],
    ['node-groups', {}],
  ])('on examples/%s', async (name, options) => agreesWithSimulate(await load([`examples/${name}`]), options));
  test.skipIf(!SHARED).each(SHARED ? readdirSync(shared('samples/clusters')) : ['each'])(
    'on the sample %s',
    async (name) => agreesWithSimulate(await load([shared(`samples/clusters/${name}`)])),
  );
  test('in Firefox, from a file', async () => {
    const firefox = await launchFirefox();
    onTestFinished(() => firefox.close());
    await agreesWithSimulate(await shop(), {}, firefox);
  });
});

test('without scripts, it gives the verdict and the worst finding', async () => {
  const page = await open(htmlOf(await shop()), { javaScriptEnabled: false });
  expect(await page.locator('header').textContent()).toMatch(
    /2 problems will break routine work.*The worst: Deployment shop\/checkout/,
  );
  expect(await page.locator('main').textContent()).toContain('Its next rollout stops');
});

test('a marked node opens its blocked drain, which leads to the finding, the command and back', async () => {
  const page = await open(htmlOf(big()));
  await page.locator('.node.error').click();
  await answer(page).getByText('Does not complete').waitFor();
  await answer(page).getByRole('link', { name: 'Deployment default/app-50' }).first().click();
  expect(await answer(page).locator('pre').first().textContent()).toMatch(/kubectl patch|maxUnavailable|replicas/);
  await answer(page).getByRole('button', { name: 'Back' }).click();
  await answer(page).getByText('Does not complete').waitFor();
});

test('any workload is found, and a long list can be read to its end', async () => {
  const page = await open(htmlOf(big()));
  await page.getByRole('searchbox').fill('app-299');
  await page.locator('#cluster-map').getByRole('link', { name: 'Deployment default/app-299' }).click();
  await answer(page)
    .getByText(/Lose w3: down for/)
    .waitFor();
  await go(page, { lose: 'w1' });
  await page.locator('[data-harm=down]').getByRole('button', { name: 'Show all 100' }).click();
  await expect.poll(() => page.locator('[data-harm=down] li').count()).toBe(100);
});

test('several nodes, a rollout and the upgrade can be played', async () => {
  const page = await open(htmlOf(await shop()));
  await go(page, { lose: 'worker-a' });
  await page.getByRole('checkbox').check();
  await page.locator('.node', { hasText: 'worker-b' }).click();
  await answer(page).getByRole('heading', { name: 'Lose worker-a, then lose worker-b' }).waitFor();
  await go(page, { rollout: 'Deployment/shop/web' });
  expect(await page.locator('.outcome').textContent()).toContain('Does not complete');
  await go(page, { upgrade: '' });
  expect(await page.locator('.outcome').textContent()).toContain('No-go');
});

test('history works, by name', async () => {
  const page = await open(htmlOf(await shop()));
  for (const name of ['worker-a', 'worker-b', 'worker-c']) await go(page, { lose: name });
  await page.goBack();
  await answer(page).getByRole('heading', { name: 'Lose worker-b' }).waitFor();
  await page.reload();
  await answer(page).getByRole('heading', { name: 'Lose worker-b' }).waitFor();
  expect(page.url()).toMatch(/#lose=worker-b$/);
});

test('a fix for a manifest is YAML', async () => {
  const page = await open(htmlOf(await shop()));
  await go(page, { finding: 'rollout-stalls Deployment shop/web' });
  expect(await answer(page).locator('pre').textContent()).toMatch(/^spec:\n {2}strategy:\n[^]*maxUnavailable: 1/);
});

test('names with dots stay distinct', async () => {
  const input = fixture('page/dotted-names.json');
  const page = await open(htmlOf(input));
  await settled(page);
  expect((await page.locator('.node b').allTextContents()).sort()).toEqual(
    plan(input)
      .nodes.map(({ name }) => name)
      .sort(),
  );
});

test('on a phone and by keyboard, the answer comes into view and takes the focus', async () => {
  const page = await open(htmlOf(await shop()), { viewport: { width: 375, height: 667 } });
  await page.locator('.node').last().press('Enter');
  await expect.poll(() => page.evaluate(() => document.activeElement?.parentElement?.id)).toBe('answer');
  expect((await answer(page).boundingBox())!.y).toBeLessThan(100);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);
});

test('paper gets everything, in dark text', async () => {
  const page = await open(htmlOf(big()));
  await page.getByRole('button', { name: 'Light or dark' }).click();
  await page.emulateMedia({ media: 'print' });
  await page.evaluate(() => dispatchEvent(new Event('beforeprint')));
  await page.getByText('Deployment default/app-299', { exact: true }).waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.body).color)).toBe('rgb(27, 35, 48)');
});

test.each(['light', 'dark'])('axe finds no violation in the %s theme', async (colorScheme) => {
  const page = await open(htmlOf(await shop()), { colorScheme });
  await page.evaluate(axe.source);
  for (const view of [{ lose: `${ZONE}=a` }, { finding: 'drain-blocked Deployment shop/checkout' }, { upgrade: '' }]) {
    await go(page, view as Record<string, string>);
    expect(
      await page.evaluate(
        'axe.run({ preload: false }).then(({ violations }) => violations.map(({ id, nodes }) => id + nodes[0].html))',
      ),
    ).toEqual([]);
  }
});

test('no secret is in the page, and markup stays text', async () => {
  const web = deployment('web', 1, { nodeSelector: { a: '</script><img src=x>' } });
  Object.assign(web.spec.template.spec.containers[0], { env: [{ name: 'A', value: 'CANARY' }], args: ['CANARY'] });
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, stringData: { a: 'CANARY' } };
  const text = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...workers(1), web, secret] });
  const html = htmlOf(parse(text, { keepOriginals: true }));
  const packed = [...html.matchAll(/application\/gzip" id="\w+">([^<]*)/g)].map(([, data]) =>
    gunzipSync(Buffer.from(data!, 'base64')).toString(),
  );
  expect([packed.length, [html, ...packed].join().includes('CANARY')]).toEqual([3, false]);
  const page = await open(html);
  await settled(page);
  expect([await page.locator('img').count(), await page.locator('header').textContent()]).toEqual([
    0,
    expect.stringContaining('</script><img src=x>'),
  ]);
});

test("the package's browser bundle checks a cluster", async () => {
  const page = await open('<!doctype html>');
  const texts = [
    readFileSync('dist/browser.js', 'utf8'),
    ['nodes', 'workloads'].map((name) => readFileSync(`examples/shop/${name}.yaml`, 'utf8')).join('\n---\n'),
  ];
  const run = `(async ([code, text]) => { const { check, parse } = await import(URL.createObjectURL(new Blob([code], { type: 'text/javascript' }))); return check(parse(text)).summary; })(${JSON.stringify(texts)})`;
  expect(await page.evaluate(run)).toEqual(check(await load(['examples/shop'])).summary);
});
