import { fstatSync, writeFileSync } from 'node:fs';
import type { Waiver } from '../check/waivers.ts';
import { load } from '../input/load.ts';
import type { Loaded, LoadOptions } from '../input/load.ts';
import { isExported } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { WORKLOAD_KINDS } from '../model/schema/workloads.ts';
import { safe } from '../model/words.ts';
import type { Options } from '../prepare/prepare.ts';
import { toJson, toYaml } from '../report/data/data.ts';
import { textStyle } from '../report/text/terminal.ts';
import type { TextStyle } from '../report/text/terminal.ts';
import type { InputFlags, OutputFlags, SearchFlags } from './flags.ts';
import { clearProgress, showProgress } from './progress.ts';
import { hasPipedInput } from './stdin.ts';

export function notify(notices: readonly string[]): void {
  clearProgress();
  for (const notice of notices) process.stderr.write(`stowage: ${safe(notice)}\n`);
}

/** CI jobs and shell loops leave a pipe open too, so one is only mentioned if no path gives a workload's manifest. */
function mayLackPipe(paths: readonly string[], flags: InputFlags, { documents }: Loaded): boolean {
  const named: unknown[] = [...paths, ...Object.values(flags)];
  if (['-', '/dev/stdin', '/dev/fd/0'].some((name) => named.includes(name))) return false;
  return !documents.some(
    ({ object }) => !isExported(object) && WORKLOAD_KINDS.some(({ kind }) => kind === object.kind),
  );
}

export function loadOptions({
  namespace,
  skipInvalid,
  values,
  set,
  releaseName,
  kubernetesVersion,
  openshiftVersion,
}: InputFlags): LoadOptions {
  return { namespace, skipInvalid, chart: { values, set, releaseName, kubernetesVersion, openshiftVersion } };
}

/** The paths alone, which may be none. */
export async function readPaths(paths: readonly string[], flags: InputFlags, more: LoadOptions = {}): Promise<Loaded> {
  const input = await load(paths, { ...loadOptions(flags), onProgress: showProgress, ...more });
  notify(input.notices);
  return input;
}

/**
 * Reads the paths. They are applied over the live cluster with --live, and with no other input that cluster is read.
 */
export async function readInput(
  paths: readonly string[],
  flags: InputFlags,
  more: Pick<LoadOptions, 'keepOriginals'> = {},
): Promise<Loaded> {
  const live = flags.live || (paths.length === 0 && !flags.topology);
  const beneath = live ? await (await import('../input/live/read.ts')).readCluster(flags) : undefined;
  const input = await readPaths(paths, flags, { beneath, refuseEmpty: !flags.topology && !live, ...more });
  if (mayLackPipe(paths, flags, input) && (await hasPipedInput())) {
    notify(['the pipe on standard input was not read; to read it, add - as a path']);
  }
  return input;
}

export function engineOptions(flags: InputFlags & SearchFlags): Options {
  const { topology = [], platform, openshiftVersion, kubernetesVersion, seed, strict, effort } = flags;
  if (topology.length > 1) throw new InputError('only check, fix and size --resources take more than one --topology');
  return { topology: topology[0], platform, openshiftVersion, kubernetesVersion, seed, strict, effort };
}

export function styleOf({ verbose }: Pick<OutputFlags, 'verbose'>): TextStyle {
  const { isTTY, columns } = process.stdout;
  const color = isTTY && !process.env['NO_COLOR'] && process.env['TERM'] !== 'dumb';
  // Piped output is not wrapped, so that each message stays on one line for grep.
  return textStyle({ color, width: isTTY && columns > 40 ? Math.min(columns, 140) : Infinity, verbose });
}

export function write(text: string): void {
  clearProgress();
  if (!fstatSync(process.stdout.fd).isFile()) return void process.stdout.write(text);
  // Node's stream ignores a short write to a file, so a disk that fills up would cut the output in silence.
  try {
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}

/** Writes a result as JSON, YAML or text. */
export async function emit(
  document: unknown,
  flags: OutputFlags,
  asText: (style: TextStyle) => string | Promise<string>,
): Promise<void> {
  write(
    flags.output === 'json'
      ? toJson(document)
      : flags.output === 'yaml'
        ? toYaml(document)
        : await asText(styleOf(flags)),
  );
}

export async function readWaivers({ waivers }: { waivers?: string }): Promise<Waiver[]> {
  return waivers === undefined ? [] : (await import('../input/files/waivers.ts')).loadWaivers(waivers);
}
