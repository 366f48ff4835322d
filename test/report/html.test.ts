import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { picture } from '../../src/commands/picture.ts';
import { check } from '../../src/index.ts';
import { reportHtml } from '../../src/report/html/page.ts';
import { apart, pdb, deployment, inputOf, node, pod, running, workers, workload } from '../support/objects.ts';

function pageOf(objects: any[], options = {}) {
  const input = inputOf(objects);
  return reportHtml(input, options, check(input, options));
}

describe('the picture', () => {
  const owned = pod('catalog', { nodeName: 'w1' });
  owned.metadata.ownerReferences = [{ kind: 'CatalogSource', name: 'operators' }];
  const { zones } = picture(
    inputOf([
      workers(2),
      running(deployment('web', 2), ['w1', 'w2']),
      running(deployment('apart', 2, apart('apart')), ['w1', 'w2']),
      running(deployment('single', 1), ['w1']),
      running(deployment('guarded', 1), ['w1']),
      running(workload('StatefulSet', 'db', 1), ['w1']),
      running(workload('DaemonSet', 'agent', undefined), ['w1', 'w2']),
      pdb('guarded', { minAvailable: 1 }),
      pod('bare', { nodeName: 'w1' }),
      owned,
    ]),
  );
  const impacts = (action: 'drain' | 'loss') =>
    Object.fromEntries(zones[0]!.boxes[0]![action]!.effects.map((each) => [each.workload.ref.name, each.impact]));
  const alike = { web: 'holds', apart: 'degraded', single: 'gap', bare: 'down', catalog: 'gap' };

  test('tells what a drain does to each workload', () => {
    expect(impacts('drain')).toEqual({ ...alike, guarded: 'blocks', db: 'gap' });
  });

  test('tells what a loss does, which no budget holds up and no StatefulSet mends', () => {
    expect(impacts('loss')).toEqual({ ...alike, guarded: 'gap', db: 'down' });
  });

  test('lets a node that cannot drain stand for its pool in a large cluster', () => {
    const web = running(deployment('web', 2), ['w1', 'w1']);
    const db = [running(deployment('db', 1), ['w9']), pdb('db', { minAvailable: 1 })];
    const { boxes } = picture(inputOf([workers(601), web, db])).zones[0]!;
    expect(boxes.map(({ node: { name }, nodes }) => [name, nodes.length])).toEqual([['w9', 601]]);
  });

  test('has no drain where the platform never drains', () => {
    expect(picture(inputOf([]), { topology: 'single' }).zones[0]!.boxes[0]!.drain).toBeUndefined();
  });
});

describe('the page', () => {
  test('allows its own script and style, and nothing else', () => {
    const page = pageOf([], { topology: 'arbiter' });
    const hash = (tag: string) => {
      const [, source] = new RegExp(`<${tag}>([^]*)</${tag}>`).exec(page)!;
      return `'sha256-${createHash('sha256').update(source!).digest('base64')}'`;
    };
    const policy = /Content-Security-Policy" content="([^"]*)"/.exec(page)![1]!.replaceAll('&#39;', "'");
    expect(policy).toContain(`default-src 'none'; script-src ${hash('script')}; style-src ${hash('style')};`);
    expect(page).not.toMatch(/ (src|style|on\w+)=|href="[^#]|url\(/);
  });

  test('keeps markup, quotes and terminal escapes as text', () => {
    const name = `<img>"'&\u001b[2J`;
    const page = pageOf([
      node(name, { zone: name }),
      node('w2', { zone: 'b' }),
      running(deployment(name, 1), [name]),
      pdb(name, { minAvailable: 1 }),
    ]);
    expect(page).toContain('&#60;img&#62;&#34;&#39;&#38;\\u001b[2J');
    expect([page.includes('<img'), page.includes('\u001b')]).toEqual([false, false]);
  });

  test('gives a proved fix, and what it costs', () => {
    const page = pageOf([workers(2), deployment('db', 1), pdb('db', { minAvailable: 1 })]);
    expect(page).toMatch(/Deployment default\/db.*Proved fix.*Trade-off/);
  });

  test('is the same for the same input', () => {
    expect(pageOf([], { topology: 'ha' })).toBe(pageOf([], { topology: 'ha' }));
  });

  test('lists findings even without nodes', () => {
    expect(pageOf([deployment('db', 1), pdb('db', { minAvailable: 1 })])).toMatch(/no nodes[^]*drain-blocked/);
  });
});
