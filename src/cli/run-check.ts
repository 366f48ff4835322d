import { type KnownFinding, newFindings, sinceBaseline } from '../check/baseline.ts';
import { check, type CheckOptions, isComplete, type Report } from '../check/check.ts';
import { type Finding, isWorse } from '../check/findings.ts';
import { checkShapes } from '../check/matrix.ts';
import { loadBaseline } from '../input/files/baseline.ts';

import { checkText } from '../report/text/check.ts';
import type { Severity } from '../rules/shared/rule.ts';
import type { FleetFlags, InputFlags, OutputFlags, SearchFlags } from './flags.ts';
import { emit, engineOptions, notify, readInput, readWaivers, write } from './io.ts';
import { showProgress } from './progress.ts';
import { VERSION } from './version.ts';
import { fleetAsReport } from '../check/fleet.ts';
import type { Input } from '../model/document.ts';
import type { PageReport } from '../report/html/page-data.ts';

export interface CheckFlags extends InputFlags, OutputFlags, FleetFlags, SearchFlags {
  failOn: Severity | 'never';
  requireComplete?: boolean;
  waivers?: string;
  baseline?: string;
}

function isFailing({ severity }: Finding, { failOn }: CheckFlags): boolean {
  return failOn !== 'never' && !isWorse({ severity: failOn }, { severity });
}

function fails(report: Report, flags: CheckFlags): boolean {
  return (
    (flags.requireComplete === true && !isComplete(report)) || report.findings.some((each) => isFailing(each, flags))
  );
}

interface Checked {
  input: Input;
  options: CheckOptions;
  report: PageReport;
  resolved?: KnownFinding[];
}

/** The formats other than text, JSON and YAML. Each is loaded only when it is asked for. */
async function formatted(
  { input, options, report, resolved }: Checked,
  flags: CheckFlags,
): Promise<string | undefined> {
  if (flags.output === 'html') return (await import('../report/html/page.ts')).reportHtml(input, options, report);
  if (flags.output === 'markdown') return (await import('../report/data/markdown.ts')).toMarkdown(report, resolved);
  if (flags.output === 'junit')
    return (await import('../report/data/junit.ts')).toJunit(report, (each) => isFailing(each, flags));
  if (flags.output !== 'sarif') return undefined;
  const anchor = input.documents.findLast(({ source }) => !source.file.startsWith('<'))?.source.file;
  return (await import('../report/data/sarif.ts')).toSarif(report, { version: VERSION, anchor });
}

async function checkFleet(paths: string[], flags: CheckFlags): Promise<void> {
  const { fleetStatus, judgeFleet } = await import('./run-fleet.ts');
  const fleet = await judgeFleet(paths, flags);
  const report = { ...fleetAsReport(fleet), clusters: fleet.clusters };
  const text = await formatted({ input: { documents: [], gaps: [], notices: [] }, options: {}, report }, flags);
  if (text) write(text);
  else await emit(fleet, flags, async (style) => (await import('../report/text/fleet.ts')).fleetText(fleet, style));
  process.exitCode = fleetStatus(fleet, () => fails(report, flags));
}

export async function runCheck(paths: string[], flags: CheckFlags): Promise<void> {
  if (flags.fleet !== undefined || flags.allContexts) return checkFleet(paths, flags);
  const waivers = await readWaivers(flags);
  const baseline = flags.baseline === undefined ? undefined : await loadBaseline(flags.baseline);
  const input = await readInput(paths, flags);
  const shapes = flags.topology ?? [];
  const compared = shapes.length > 1;
  const options = {
    ...engineOptions({ ...flags, topology: shapes.slice(0, 1) }),
    compared,
    waivers,
    onProgress: showProgress,
  };
  const whole = compared ? checkShapes(input, options, shapes) : check(input, options);
  const report = baseline ? sinceBaseline(whole, baseline) : whole;
  notify(report.notices);
  const resolved = baseline && newFindings(baseline.findings, whole);
  const text = await formatted({ input, options, report, resolved }, flags);
  // Tables are slow to load, and only a report of several shapes has one.
  if (text) write(text);
  else
    await emit(report, flags, async (style) =>
      (compared ? (await import('../report/text/report.ts')).reportText : checkText)(report, style),
    );
  process.exitCode = fails(report, flags) ? 1 : 0;
}
