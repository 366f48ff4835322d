import { check } from '../engine/check.ts';
import { SEVERITIES } from '../engine/findings.ts';
import { loadWaivers } from '../input/waivers.ts';
import { reportText } from '../report/report-text.ts';
import type { Severity } from '../rules/rule.ts';
import type { InputFlags, OutputFlags } from './flags.ts';
import { emit, engineOptions, notify, readInput } from './io.ts';
import { showProgress } from './progress.ts';

export interface CheckFlags extends InputFlags, OutputFlags {
  failOn: Severity | 'never';
  strict?: boolean;
  waivers?: string;
  baseline?: string;
}

export async function runCheck(paths: string[], flags: CheckFlags): Promise<void> {
  const waivers = flags.waivers === undefined ? [] : await loadWaivers(flags.waivers);
  const input = await readInput(paths, flags);
  const report = check(input, { ...engineOptions(flags), waivers, onProgress: showProgress });
  notify(report.notices);
  await emit(report, flags, (style) => reportText(report, style));
  const failing = flags.failOn === 'never' ? [] : SEVERITIES.slice(0, SEVERITIES.indexOf(flags.failOn) + 1);
  process.exitCode = report.findings.some(({ severity }) => failing.includes(severity)) ? 1 : 0;
}
