import { sinceBaseline } from '../check/baseline.ts';
import { check, isComplete, type Report } from '../check/check.ts';
import { SEVERITIES } from '../check/findings.ts';
import { checkShapes } from '../check/matrix.ts';
import { loadBaseline } from '../input/files/baseline.ts';

import { checkText } from '../report/text/check.ts';
import type { Severity } from '../rules/shared/rule.ts';
import type { FleetFlags, InputFlags, OutputFlags } from './flags.ts';
import { emit, engineOptions, notify, readInput, readWaivers, write } from './io.ts';
import { showProgress } from './progress.ts';
import { VERSION } from './version.ts';
import { fleetAsReport } from '../check/fleet.ts';

export interface CheckFlags extends InputFlags, OutputFlags, FleetFlags {
  failOn: Severity | 'never';
  strict?: boolean;
  requireComplete?: boolean;
  waivers?: string;
  baseline?: string;
}

function fails(report: Report, { failOn, requireComplete }: CheckFlags): boolean {
  if (requireComplete && !isComplete(report)) return true;
  const failing = failOn === 'never' ? [] : SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1);
  return report.findings.some(({ severity }) => failing.includes(severity));
}

async function checkFleet(paths: string[], flags: CheckFlags): Promise<void> {
  const { fleetStatus, judgeFleet } = await import('./run-fleet.ts');
  const fleet = await judgeFleet(paths, flags);
  if (flags.output === 'sarif') write((await import('../report/data/sarif.ts')).toSarif(fleetAsReport(fleet), { version: VERSION }));
    else if (flags.output === 'html') write((await import('../report/html/page.ts')).reportHtml({ documents: [], gaps: [], notices: [] }, {}, { ...fleetAsReport(fleet), clusters: fleet.clusters }));
else await emit(fleet, flags, async (style) => (await import('../report/text/fleet.ts')).fleetText(fleet, style));
  process.exitCode = fleetStatus(fleet, (report) => fails(report, flags));
}

export async function runCheck(paths: string[], flags: CheckFlags): Promise<void> {
  if (flags.fleet !== undefined || flags.allContexts) return checkFleet(paths, flags);
  const waivers = await readWaivers(flags);
  const baseline = flags.baseline === undefined ? undefined : await loadBaseline(flags.baseline);
  const input = await readInput(paths, flags);
  const shapes = flags.topology ?? [];
  const options = { ...engineOptions({ ...flags, topology: shapes.slice(0, 1) }), compared: shapes.length > 1, waivers, onProgress: showProgress };
  const whole = shapes.length > 1 ? checkShapes(input, options, shapes) : check(input, options);
  const report = baseline ? sinceBaseline(whole, baseline) : whole;
  notify(report.notices);
  if (flags.output === 'sarif') write((await import('../report/data/sarif.ts')).toSarif(report, { version: VERSION }));
  else if (flags.output === 'html') write((await import('../report/html/page.ts')).reportHtml(input, options, report));
  else {
    // Tables are slow to load, and only a report of several shapes has one.
    const text = shapes.length > 1 ? (await import('../report/text/report.ts')).reportText : checkText;
    await emit(report, flags, (style) => text(report, style));
  }
  process.exitCode = fails(report, flags) ? 1 : 0;
}
