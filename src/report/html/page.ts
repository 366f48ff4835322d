import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { gzipSync } from 'node:zlib';
import { h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import type { CheckOptions } from '../../check/check.ts';
import type { Input } from '../../model/document.ts';
import { StaticPage } from './app/summary.tsx';
import { toDifferences } from './differences.ts';
import type { EmbeddedCluster, PageReport, PagePart } from './page-data.ts';

function built(name: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#page/${name}`), 'utf8');
}

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

/** Base64 holds no markup, so nothing in the input can end its element. */
function packed(id: PagePart, text: string): string {
  return `<script type="application/gzip" id="${id}">${gzipSync(text, { level: 4 }).toString('base64')}</script>`;
}

/** One self-contained page. `report` is the check of the same input and options. */
export function reportHtml({ documents, gaps }: Input, options: CheckOptions, report: PageReport): string {
  const [script, style] = [built('app.js'), built('style.css')];
  // The documents hold only the fields that Stowage reads, and so no secret.
  const cluster: EmbeddedCluster = { documents: toDifferences(documents), gaps, options };
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; worker-src blob:; base-uri 'none'; form-action 'none'`;
  const canPlay = report.summary.nodes > 0 && !report.clusters;
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1"><title>Stowage report</title>',
    `<style>${style}</style></head><body><div id="page">${renderToString(h(StaticPage, { report }))}</div>`,
    packed('report', JSON.stringify(report)),
    ...(report.clusters ? [] : [packed('engine', built('engine.js')), packed('cluster', JSON.stringify(cluster))]),
    `<script data-plays="${canPlay}">${script}</script></body></html>\n`,
  ].join('\n');
}
