// The HTML report: what it costs to write, and how soon it answers in Chromium.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../test/support/browser.ts';
import { atMost, type Figure, inTurn, seconds, stowage } from './measure.ts';

async function timed(name: string, most: number, work: () => Promise<unknown>): Promise<Figure> {
  const start = performance.now();
  await work();
  const taken = { seconds: (performance.now() - start) / 1000 };
  return { name, value: seconds(taken), goal: `at most ${most} s`, met: taken.seconds <= most };
}

export async function browserFigures(file: string): Promise<Figure[]> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(300_000);
    const opened = await timed('the page of 5,000 nodes, until its nodes are drawn', 5, async () => {
      await page.goto(pathToFileURL(file).href);
      await page.locator('.node').first().waitFor();
    });
    const drain = new URLSearchParams({ drain: (await page.locator('.node b').last().textContent())! }).toString();
    const drained = await timed("a node's drain, right after that", 1, async () => {
      await page.evaluate((hash) => void (location.hash = hash), drain);
      await page.locator('.outcome').waitFor();
    });
    return [opened, drained];
  } finally {
    await browser.close();
  }
}

export async function pageFigures(folder: string, small: string, large: string): Promise<Figure[]> {
  const [page, text] = inTurn([() => stowage(['check', small, '-o', 'html']), () => stowage(['check', small])], 3);
  const mebibytes = Buffer.byteLength(page!.stdout) / 2 ** 20;
  const file = join(folder, 'page.html');
  writeFileSync(file, stowage(['check', large, '-o', 'html']).stdout);
  return [
    atMost('the page of 500 nodes, against the text report', page!, text!, 1.3),
    { name: 'its size', value: `${mebibytes.toFixed(1)} MiB`, goal: 'under 3 MiB', met: mebibytes < 3 },
    ...(await browserFigures(file)),
  ];
}
