import { createHash } from 'node:crypto';
import type { CheckOptions, Report } from '../../check/check.ts';
import { findingKey } from '../../check/findings.ts';
import { picture } from '../../commands/picture.ts';
import type { Picture } from '../../commands/picture.ts';
import { fix } from '../../fix/fix.ts';
import type { Input } from '../../model/document.ts';
import { count } from '../../model/words.ts';
import { findingsSection, limitsSection, SEVERITY_TONES } from './findings.ts';
import type { ProvedFixes } from './findings.ts';
import { grid } from './grid.ts';
import { clusterMap } from './map.ts';
import { Markup, markup } from './markup.ts';
import { panel } from './panel.ts';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';
import { sign } from './words.ts';

/** Proving a fix takes another check, so a larger cluster gets fewer proved fixes, and the largest get none. */
const PROOFS = { most: 16, podsInAll: 10_000 };

function provedFixes(input: Input, options: CheckOptions, { summary }: Report): ProvedFixes {
  const checks = Math.min(PROOFS.most, Math.floor(PROOFS.podsInAll / (summary.pods + summary.nodes + 1)));
  if (checks < 2 || summary.errors + summary.warnings === 0) return new Map();
  const { fixes } = fix(input, { ...options, checks });
  return new Map(fixes.flatMap((each) => each.mends.map((finding) => [findingKey(finding), each])));
}

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

/** The page may run its own script and style, and load nothing. */
function policy(): string {
  return `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; base-uri 'none'; form-action 'none'`;
}

function heading({ platform, zones }: Picture, { summary }: Report): string {
  const named = zones.filter(({ name }) => name !== undefined).length;
  const release = platform.version?.split('.').slice(0, 2).join('.');
  const name = release ? `${platform.name} ${release}` : platform.name;
  if (summary.nodes === 0) return `${name} manifests`;
  return `${name} on ${count(summary.nodes, 'node')}${named > 1 ? ` in ${named} zones` : ''}`;
}

function header(title: string, { summary, kubernetes, coverage, undecided }: Report): Markup {
  const counts = { error: summary.errors, warning: summary.warnings, note: summary.notes };
  const links = (['error', 'warning', 'note'] as const).map(
    (severity) =>
      markup`<a href="#findings">${counts[severity] > 0 && sign(SEVERITY_TONES[severity])}${count(counts[severity], severity)}</a>`,
  );
  return markup`<header><div><p class="brand">Stowage report</p><h1>${title}</h1>
    <p>${count(summary.workloads, 'workload')} · ${count(summary.pods, 'pod')}${kubernetes && ` · judged as Kubernetes ${kubernetes.version}`}</p></div>
    <nav aria-label="Summary">${links}${!coverage.complete && markup`<a href="#limits">${sign('warn')}Partial input</a>`}
    ${undecided.length > 0 && markup`<a href="#limits">${sign('warn')}${count(undecided.length, 'question')} undecided</a>`}
    <button id="theme">Light / dark</button></nav></header>`;
}

/** One self-contained page. `report` is the check of the same input and options. */
export function reportHtml(input: Input, options: CheckOptions, report: Report): string {
  const drawn = picture(input, options);
  const fixes = provedFixes(input, options, report);
  const title = heading(drawn, report);
  const overview =
    drawn.zones.length > 0
      ? markup`<section class="stage" aria-label="The cluster">${clusterMap(drawn)}${panel(drawn)}</section>`
      : markup`<p>The input has no nodes, so there is no cluster to draw. Add a dump, or a shape with --topology.</p>`;
  const page = markup`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy()}">
    <meta name="viewport" content="width=device-width, initial-scale=1"><title>Stowage: ${title}</title>
    <style>${new Markup(STYLE)}</style></head><body>${header(title, report)}
    <main>${overview}${grid(drawn)}${findingsSection(report, fixes)}${limitsSection(report)}</main>
    <script>${new Markup(SCRIPT)}</script></body></html>`;
  return `${page.source}\n`;
}
